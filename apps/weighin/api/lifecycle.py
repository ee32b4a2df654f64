"""Rehearsing, opening, pausing and closing a study."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis import scheduling
from weighin.api.access import StudyView
from weighin.api.jobs import JobSerializer
from weighin.api.studies import StudyDetailSerializer, in_detail
from weighin.rehearsal.simulation import MAX_PARTICIPANTS, check_request
from weighin.science.work import MAX_SEED
from weighin.studies import lifecycle
from weighin.studies.models import Role


class RehearsalSerializer(serializers.Serializer[Any]):
    participants = serializers.IntegerField(min_value=1, max_value=MAX_PARTICIPANTS, default=300)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, default=0)


class Rehearse(StudyView):
    roles = {"POST": Role.EDITOR}

    @extend_schema(summary="Rehearse", request=RehearsalSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Fills the study `SLUG-rehearsal` with simulated people, and then queues its analysis.
        While one rehearsal is under way, you get that one's job."""
        given = self.checked(RehearsalSerializer, request.data)
        check_request(self.study, given["participants"])
        return Response(JobSerializer(scheduling.request_rehearsal(self.study, **given)).data, 202)


class Open(StudyView):
    roles = {"POST": Role.EDITOR}

    @extend_schema(summary="Open", request=None, responses=StudyDetailSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Refused while the study has `obstacles`."""
        lifecycle.open_study(self.study, self.user)
        return in_detail(self, self.study)


class Pause(StudyView):
    roles = {"POST": Role.EDITOR}

    @extend_schema(summary="Pause", request=None, responses=StudyDetailSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Newcomers are asked to come back. People under way carry on."""
        lifecycle.pause(self.study, self.user)
        return in_detail(self, self.study)


class Close(StudyView):
    roles = {"POST": Role.EDITOR}

    @extend_schema(summary="Close", request=None, responses=StudyDetailSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """This queues the analysis, whose job is `analysis`."""
        scheduling.close_study(self.study, self.user)
        return in_detail(self, self.study)


class ClosingSerializer(serializers.Serializer[Any]):
    closes_at = serializers.DateTimeField(
        allow_null=True, default=None, help_text="In UTC, unless it has an offset."
    )
    closes_at_target = serializers.BooleanField(
        default=False, help_text="Close once the study's places are filled."
    )


class Closing(StudyView):
    roles = {"PUT": Role.EDITOR}

    @extend_schema(
        summary="Schedule the closing", request=ClosingSerializer, responses=StudyDetailSerializer
    )
    def put(self, request: Request, slug: str) -> Response:
        """Replaces the earlier plan. An empty one leaves the closing to you."""
        given = self.checked(ClosingSerializer, request.data)
        lifecycle.schedule_closing(
            self.study, given["closes_at"], given["closes_at_target"], self.user
        )
        return in_detail(self, self.study)

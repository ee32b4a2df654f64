"""A study's analyses. Each is a job."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.scheduling import STUDY_ANALYSIS, request_analysis
from weighin.api.access import StudyView
from weighin.api.jobs import JobSerializer
from weighin.science.work import MAX_SEED
from weighin.studies.models import Role


class AnalysisSerializer(serializers.Serializer[Any]):
    segments = serializers.IntegerField(
        min_value=1,
        allow_null=True,
        default=None,
        help_text="Leave it out to let the evidence decide.",
    )
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, default=0)
    exclusions = serializers.DictField(
        required=False,
        help_text="Settings of the study file's `exclusions` to override. This makes it exploratory.",
    )
    versions = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Only the people who took these versions, by digest. This makes it exploratory.",
    )


class Analyses(StudyView):
    roles = {"GET": Role.VIEWER, "POST": Role.EDITOR}
    for_rehearsals = ("GET", "POST")

    @extend_schema(summary="List the analyses", responses=JobSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Newest first. Their files are under `/api/jobs/`."""
        return self.paged(
            JobSerializer, self.study.jobs.filter(kind=STUDY_ANALYSIS).order_by("-pk")
        )

    @extend_schema(
        summary="Start an analysis", request=AnalysisSerializer, responses={202: JobSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """If the same analysis is already under way, you get that one's job."""
        job = request_analysis(
            self.study, self.checked(AnalysisSerializer, request.data), self.user
        )
        return Response(JobSerializer(job).data, 202)

"""A study's participants, and the decisions about them. A person's token is never sent."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.erasure import erase
from weighin.api.access import StudyView
from weighin.fieldwork import exclusion
from weighin.fieldwork.models import FLAGS, Answer, Flag, Outcome, Participant
from weighin.fieldwork.monitoring import find_people
from weighin.studies.log import record
from weighin.studies.models import Role

PLATFORM_IDS = ("external_id", "submission_id")


class FlagSerializer(serializers.Serializer[Flag]):
    name = serializers.ChoiceField(list(FLAGS))
    detail = serializers.CharField()


class ParticipantSerializer(serializers.Serializer[Participant]):
    number = serializers.IntegerField(help_text="The `participant` column of an export.")
    outcome = serializers.ChoiceField(Outcome.values, source="status")
    included = serializers.SerializerMethodField()
    exclusion = serializers.ChoiceField(
        list(exclusion.REASONS), allow_blank=True, help_text="The first reason to leave them out."
    )
    overruled = serializers.ChoiceField(Participant.Overruled.values, allow_blank=True)
    flags = FlagSerializer(many=True)
    condition = serializers.CharField()
    platform = serializers.CharField(source="source")
    version = serializers.CharField(source="version.digest")
    captcha_score = serializers.FloatField(allow_null=True)
    started_at = serializers.DateTimeField()
    last_seen_at = serializers.DateTimeField()
    external_id = serializers.CharField(required=False, help_text="Only with `with_ids`.")
    submission_id = serializers.CharField(required=False, help_text="Only with `with_ids`.")

    def get_included(self, person: Any) -> bool:
        return not person.exclusion

    def to_representation(self, instance: Participant) -> dict[str, Any]:
        hidden = () if self.context["view"].with_ids else PLATFORM_IDS
        shown = super().to_representation(instance)
        return {name: value for name, value in shown.items() if name not in hidden}


class AnswerSerializer(serializers.ModelSerializer[Answer]):
    class Meta:
        model = Answer
        fields = ("position", "step", "page", "shown", "given", "seconds", "answered_at")


class ParticipantDetailSerializer(ParticipantSerializer):
    answers = serializers.SerializerMethodField(help_text="Empty for someone who withdrew.")

    @extend_schema_field(AnswerSerializer(many=True))
    def get_answers(self, person: Participant) -> Any:
        if person.outcome == Outcome.WITHDRAWN:
            return []
        return AnswerSerializer(person.answers.order_by("position"), many=True).data


class IdsSerializer(serializers.Serializer[Any]):
    with_ids = serializers.BooleanField(
        default=False, help_text="Adds platform ids. For editors, and logged as an export."
    )


class FilterSerializer(IdsSerializer):
    outcome = serializers.ChoiceField(Outcome.values, required=False)
    included = serializers.BooleanField(allow_null=True, default=None)
    flag = serializers.ChoiceField(list(FLAGS), required=False)
    condition = serializers.CharField(required=False)
    platform = serializers.CharField(required=False, help_text="Its key in the study file.")
    search = serializers.CharField(
        default="",
        help_text="A number. For editors also a submission id, or the start of a platform id.",
    )


class PeopleView(StudyView):
    for_rehearsals = ("GET", "POST", "DELETE")
    with_ids = False

    def options_of(self, kind: type[IdsSerializer]) -> dict[str, Any]:
        given = self.checked(kind, self.request.query_params)
        if given["with_ids"] and self.role < Role.EDITOR:
            raise PermissionDenied("Platform ids are for the study's editors.")
        self.with_ids = given["with_ids"]
        return given

    def note_ids(self, detail: str, number: int | None = None) -> None:
        if self.with_ids:
            record(self.study, self.user, "exported", f"{detail}, with platform ids", number)

    def person(self, number: int) -> Participant:
        return get_object_or_404(_complete(exclusion.judged(self.study)), number=number)  # type: ignore[no-any-return]

    def in_detail(self, number: int) -> Response:
        return Response(
            ParticipantDetailSerializer(self.person(number), context={"view": self}).data
        )


def _complete(people: QuerySet[Any]) -> QuerySet[Any]:
    return people.prefetch_related("version", Prefetch("flags", Flag.objects.order_by("pk")))


class Participants(PeopleView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(
        summary="List the participants",
        parameters=[FilterSerializer],
        responses=ParticipantSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """In order of arrival, without test runs. Filters combine."""
        given = self.options_of(FilterSerializer)
        people = find_people(
            self.study,
            text=given["search"],
            kind={True: "included", False: "excluded", None: ""}[given["included"]],
            by_id=self.role >= Role.EDITOR,
        )
        columns = {"outcome": "status", "condition": "condition", "platform": "source"}
        people = people.filter(**{columns[name]: given[name] for name in columns if name in given})
        if "flag" in given:
            people = people.filter(exclusion.flagged(given["flag"]))
        page = self.paged(ParticipantSerializer, _complete(people).order_by("number"))
        self.note_ids("a page of participants")
        return page


class ErasedSerializer(serializers.Serializer[Any]):
    cleared = serializers.IntegerField(help_text="How many stored results had to go too.")


class OneParticipant(PeopleView):
    roles = {"GET": Role.VIEWER, "DELETE": Role.OWNER}

    @extend_schema(
        summary="Read a participant",
        parameters=[IdsSerializer],
        responses=ParticipantDetailSerializer,
    )
    def get(self, request: Request, slug: str, number: int) -> Response:
        """With what each page showed and recorded."""
        self.options_of(IdsSerializer)
        person = self.in_detail(number)
        self.note_ids("one participant", number)
        return person

    @extend_schema(summary="Erase a participant", responses={200: ErasedSerializer})
    def delete(self, request: Request, slug: str, number: int) -> Response:
        """Deletes their answers, ids and payment records for good, so pay them first."""
        return Response({"cleared": erase(self.person(number), self.user)})


class RulingSerializer(serializers.Serializer[Any]):
    decision = serializers.ChoiceField(
        exclusion.RULINGS, help_text="`rules` undoes an earlier decision."
    )
    reason = serializers.CharField(max_length=1000, help_text="It is kept in the log.")


class Overrule(PeopleView):
    roles = {"POST": Role.EDITOR}

    @extend_schema(
        summary="Overrule the exclusion rules",
        request=RulingSerializer,
        responses=ParticipantDetailSerializer,
    )
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Earlier analyses become `stale`."""
        given = self.checked(RulingSerializer, request.data)
        exclusion.overrule(self.person(number), given["decision"], given["reason"], self.user)
        return self.in_detail(number)

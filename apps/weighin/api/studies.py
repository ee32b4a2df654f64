"""Listing, creating, reading and deleting studies, and their logs."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.erasure import delete_study, strip_ids
from weighin.analysis.scheduling import latest_analysis
from weighin.api.access import AccountView, StudyView
from weighin.api.formats import JSONParser
from weighin.api.versions import FilesSerializer, tables_of
from weighin.errors import InputError
from weighin.fieldwork import links
from weighin.fieldwork.counts import count_participants
from weighin.fieldwork.versions import create_study
from weighin.studies.files import EXAMPLES, STUDY_FILE, StudyFiles, check_uploaded, read_study
from weighin.studies.lifecycle import files_of
from weighin.studies.models import Event, Role, Study
from weighin.studies.readiness import obstacles
from weighin.studies.team import role_of, studies_of

TIMES = ("created_at", "opened_at", "closed_at", "closes_at")


class StudySerializer(serializers.ModelSerializer[Study]):
    version = serializers.CharField(source="version.digest", help_text="The one newcomers get.")
    rehearsal_of = serializers.CharField(
        source="rehearsal_of.slug",
        allow_null=True,
        help_text="Set if every participant is simulated.",
    )

    class Meta:
        model = Study
        fields = (
            "slug",
            "state",
            "version",
            "rehearsal_of",
            *TIMES,
            "closes_at_target",
            "ids_stripped",
        )


class StageSerializer(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    removed = serializers.IntegerField()
    left = serializers.IntegerField()


class AttritionSerializer(serializers.Serializer[Any]):
    condition = serializers.CharField()
    assigned = serializers.IntegerField()
    in_progress = serializers.IntegerField()
    left = serializers.IntegerField(help_text="Abandoned, withdrew, or were screened out.")
    excluded = serializers.IntegerField(help_text="By a quality rule.")
    included = serializers.IntegerField()


class StudyDetailSerializer(StudySerializer):
    title = serializers.CharField(source="definition.title")
    role = serializers.ChoiceField([role.label.lower() for role in Role], help_text="Yours.")
    links = serializers.DictField(child=serializers.CharField(), help_text="For each platform.")
    obstacles = serializers.ListField(
        child=serializers.CharField(), help_text="What keeps it from opening."
    )
    analysis = serializers.IntegerField(
        allow_null=True, help_text="The job of the latest one by the study's own rules."
    )
    outcomes = serializers.DictField(source="counts.outcomes", child=serializers.IntegerField())
    funnel = StageSerializer(source="counts.funnel", many=True)
    conditions = AttritionSerializer(source="counts.conditions", many=True)
    quotas = serializers.DictField(
        source="counts.quotas", child=serializers.IntegerField(), help_text="The places held."
    )

    class Meta:
        model = Study
        fields = (
            *StudySerializer.Meta.fields,
            *("title", "role", "links", "obstacles", "analysis"),
            *("outcomes", "funnel", "conditions", "quotas"),
        )


def in_detail(view: AccountView, study: Study, status: int = 200) -> Response:
    role, latest = role_of(view.user, study), latest_analysis(study)
    origin = view.request.build_absolute_uri("/")
    sources = {} if study.rehearsal_of_id else study.definition.sources
    vars(study).update(
        role=role and role.label.lower(),
        links={key: links.platform_link(study, source, origin) for key, source in sources.items()},
        obstacles=obstacles(study.definition),
        analysis=latest and latest.pk,
        counts=count_participants(study),
    )
    return Response(StudyDetailSerializer(study).data, status)


class NewStudySerializer(FilesSerializer):
    slug = serializers.SlugField(max_length=60, help_text="Its name, which is part of the link.")
    example = serializers.ChoiceField(list(EXAMPLES), required=False)
    copy_of = serializers.SlugField(required=False, help_text="One of your studies.")


class Studies(AccountView):
    parser_classes = (JSONParser, MultiPartParser)

    @extend_schema(summary="List your studies", responses=StudySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Oldest first, with their rehearsals."""
        rows = studies_of(self.user).select_related("rehearsal_of")
        return self.paged(StudySerializer, rows.order_by("pk"))

    @extend_schema(
        summary="Create a study", request=NewStudySerializer, responses={201: StudyDetailSerializer}
    )
    def post(self, request: Request) -> Response:
        """Give one of `example`, `copy_of` and `yaml`. You become its owner."""
        given = self.checked(NewStudySerializer, request.data)
        study = create_study(given["slug"].lower(), self._files(given), self.user)
        return in_detail(self, study, 201)

    def _files(self, given: dict[str, Any]) -> StudyFiles:
        if len(given.keys() & {"example", "copy_of", "yaml"}) != 1:
            raise InputError("Give exactly one of example, copy_of and yaml.")
        if "yaml" in given:
            return check_uploaded(STUDY_FILE, given["yaml"].encode(), tables_of(given))
        if tables_of(given):
            raise InputError(
                "Tables go with yaml. To replace one, create the study and add a version."
            )
        if "example" in given:
            return read_study(EXAMPLES[given["example"]])
        original = studies_of(self.user).filter(rehearsal_of=None, slug=given["copy_of"]).first()
        if not (original and original.version):
            raise InputError(f"You have no study called “{given['copy_of']}” to copy.")
        return files_of(original.version)


class ConfirmationSerializer(serializers.Serializer[Any]):
    confirm = serializers.CharField(
        help_text="The study's slug again, since this cannot be undone."
    )


def _confirm(view: StudyView) -> None:
    if view.request.query_params.get("confirm") != view.study.slug:
        raise InputError(f"Nothing was removed. To confirm, add ?confirm={view.study.slug}.")


class OneStudy(StudyView):
    roles = {"GET": Role.VIEWER, "DELETE": Role.OWNER}
    for_rehearsals = ("GET",)

    @extend_schema(summary="Read a study", responses=StudyDetailSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Its state, entry links, counts and exclusion funnel."""
        return in_detail(self, self.study)

    @extend_schema(
        summary="Delete a study", parameters=[ConfirmationSerializer], responses={204: None}
    )
    def delete(self, request: Request, slug: str) -> Response:
        """With all of its answers. It has to be a draft, or closed."""
        _confirm(self)
        delete_study(self.study, self.user)
        return Response(status=204)


class StrippedSerializer(serializers.Serializer[Any]):
    removed = serializers.IntegerField(help_text="How many people had an id.")


class PlatformIds(StudyView):
    roles = {"DELETE": Role.OWNER}

    @extend_schema(
        summary="Remove the platform ids",
        parameters=[ConfirmationSerializer],
        responses={200: StrippedSerializer},
    )
    def delete(self, request: Request, slug: str) -> Response:
        """Of a closed study whose people are paid. The answers stay, but nobody can be barred."""
        _confirm(self)
        return Response({"removed": strip_ids(self.study, self.user)})


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = ("at", "actor", "action", "detail", "participant")
        extra_kwargs = {"actor": {"help_text": "Empty for a command, or the server itself."}}


class Log(StudyView):
    roles = {"GET": Role.VIEWER}
    for_rehearsals = ("GET",)

    @extend_schema(summary="Read the log", responses=EventSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Who changed, exported or deleted what, newest first."""
        return self.paged(EventSerializer, self.study.events.order_by("-pk"))

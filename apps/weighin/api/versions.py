"""A study's versions: reading them, and saving a new one."""

from typing import Any

from django.db import transaction
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.api.access import StudyView
from weighin.api.formats import ZIP, JSONParser
from weighin.api.problems import ProblemSerializer
from weighin.dashboard.downloads import zip_download
from weighin.errors import InputError
from weighin.fieldwork.editing import Edit
from weighin.studies.files import STUDY_FILE
from weighin.studies.lifecycle import files_of
from weighin.studies.merging import ConflictError
from weighin.studies.models import Role, Study, Version
from weighin.studies.rewriting import text_of


class FilesSerializer(serializers.Serializer[Any]):
    yaml = serializers.CharField(required=False, trim_whitespace=False, help_text="The study file.")
    tables = serializers.ListField(
        child=serializers.FileField(max_length=255),
        required=False,
        help_text="The tables that it names. Send these as `multipart/form-data`.",
    )


def tables_of(given: dict[str, Any]) -> dict[str, bytes]:
    return {file.name: file.read() for file in given.get("tables", ())}


class VersionSerializer(serializers.ModelSerializer[Version]):
    class Meta:
        model = Version
        fields = ("digest", "created_at")


class VersionDetailSerializer(serializers.Serializer[Any]):
    digest = serializers.CharField()
    created_at = serializers.DateTimeField()
    yaml = serializers.CharField(help_text="The study file, as it was saved.")
    tables = serializers.ListField(child=serializers.CharField(), help_text="Their names.")


def _in_detail(version: Version, status: int = 200) -> Response:
    files = files_of(version)
    content = {"yaml": text_of(files), "tables": sorted(files.files.keys() - {STUDY_FILE})}
    return Response(VersionSerializer(version).data | content, status)


class NewVersionSerializer(FilesSerializer):
    base = serializers.CharField(help_text="The digest of the version that you edited.")
    overrides = serializers.CharField(
        required=False, help_text="After a 409, its `newest`, to let your changes prevail."
    )


class ConflictSerializer(ProblemSerializer):
    newest = serializers.CharField(help_text="The digest of the version that yours conflicts with.")


@transaction.atomic
def _saved(edit: Edit, text: str) -> Version:
    version = edit.replace_text(text).version
    assert version is not None
    for name in edit.new_files.keys() - (files_of(version).files.keys() - {STUDY_FILE}):
        raise InputError(f"The study file names no table “{name}”. Check the file's name.")
    return version


class Versions(StudyView):
    roles = {"GET": Role.VIEWER, "POST": Role.EDITOR}
    parser_classes = (JSONParser, MultiPartParser)

    @extend_schema(summary="List the versions", responses=VersionSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Newest first."""
        return self.paged(VersionSerializer, self.study.versions.order_by("-pk"))

    @extend_schema(
        summary="Save a new version",
        request=NewVersionSerializer,
        responses={201: VersionDetailSerializer, 409: ConflictSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Give `yaml`, `tables` or both. What others have saved since `base` is merged in, unless
        you both changed the same setting. People under way keep the version they began."""
        given = self.checked(NewVersionSerializer, request.data)
        if not self.study.versions.filter(digest=given["base"]).exists():
            raise InputError("base: this study has no such version. Give the whole digest.")
        tables = tables_of(given)
        if not (tables or "yaml" in given):
            raise InputError("Give yaml, tables or both.")
        edit = Edit(self.study, self.user, given["base"], given.get("overrides", ""), tables)
        try:
            return _in_detail(_saved(edit, given.get("yaml") or text_of(edit.base_files())), 201)
        except ConflictError as error:
            # Its first and last lines speak of a page in the dashboard.
            lines = [
                "Someone else has changed the same settings since your base version.",
                *str(error).splitlines()[1:-1],
                "To put yours in their place, send this again with “newest” as “overrides”.",
            ]
            newest = Study.objects.values_list("version__digest", flat=True).get(pk=self.study.pk)
            return Response({"detail": "\n".join(lines), "newest": newest}, 409)


class OneVersion(StudyView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(summary="Read a version", responses=VersionDetailSerializer)
    def get(self, request: Request, slug: str, digest: str) -> Response:
        """The text to edit, and the names of its tables."""
        return _in_detail(get_object_or_404(self.study.versions, digest=digest))


class VersionArchive(StudyView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(summary="Download a version", responses=ZIP)
    def get(self, request: Request, slug: str, digest: str) -> StreamingHttpResponse:
        """The study file and its tables."""
        files = files_of(get_object_or_404(self.study.versions, digest=digest)).files
        return zip_download(
            f"{slug}-{digest[:12]}", ((name, [data]) for name, data in files.items())
        )

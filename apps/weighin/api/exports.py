"""A study's tidy tables."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from weighin.api.formats import ZIP
from weighin.api.participants import IdsSerializer, PeopleView
from weighin.dashboard.downloads import zip_download
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import FORMATS, export_files
from weighin.studies.log import record
from weighin.studies.models import Role


class ExportSerializer(IdsSerializer):
    format = serializers.ChoiceField(list(FORMATS), default="csv")
    everyone = serializers.BooleanField(
        default=False, help_text="Keeps excluded people in the trial tables."
    )


class Export(PeopleView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(summary="Export the data", parameters=[ExportSerializer], responses=ZIP)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """The tables and their codebook. Every export is logged."""
        options = self.options_of(ExportSerializer)
        files = export_files(Snapshot(self.study), **options)
        record(self.study, self.user, "exported", "data" + ", with platform ids" * self.with_ids)
        return zip_download(f"{slug}-data", files)

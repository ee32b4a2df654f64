"""A study's tidy tables."""

from collections.abc import Iterator
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.request import Request

from weighin.api.formats import ZIP
from weighin.api.participants import IdsSerializer, PeopleView
from weighin.dashboard.downloads import sending_already, zip_download
from weighin.dashboard.export import BUSY, EXPORTED, FAILED
from weighin.errors import InputError
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import FORMATS, export_files, export_in_words
from weighin.studies.log import record
from weighin.studies.models import Role

RETRY_SECONDS = 5


class ExportSerializer(IdsSerializer):
    format = serializers.ChoiceField(list(FORMATS), default="csv")
    everyone = serializers.BooleanField(
        default=False, help_text="Keeps excluded people in the trial tables."
    )


class Export(PeopleView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(summary="Export the data", parameters=[ExportSerializer], responses=ZIP)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """The tables and their codebook. Every export is logged. While the server is sending
        another download, the answer is 429."""
        options = self.options_of(ExportSerializer)
        if sending_already():
            raise Throttled(RETRY_SECONDS, BUSY)
        files = export_files(Snapshot(self.study), **options)
        record(self.study, self.user, EXPORTED, export_in_words(**options))
        response = zip_download(f"{slug}-data", files)
        response.streaming_content = self._failure_logged(response.streaming_content)
        return response

    def _failure_logged(self, chunks: Any) -> Iterator[bytes]:
        """The status has been sent by now, so the client sees only a broken download."""
        try:
            yield from chunks
        except Exception as error:
            reason = error if isinstance(error, InputError) else "The server's log has the details."
            record(self.study, self.user, FAILED, str(reason))
            raise

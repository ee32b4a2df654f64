"""A study's tidy tables."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.request import Request

from weighin.api.formats import ZIP
from weighin.api.participants import IdsSerializer, PeopleView
from weighin.dashboard.downloads import sending_already
from weighin.dashboard.export import BUSY, data_download
from weighin.exports.tidy import FORMATS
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
        return data_download(self.study, self.user, options)

"""The Export page."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path

from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.downloads import zip_download
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import export_files
from weighin.studies.log import record
from weighin.studies.models import Role


@study_view("export", get=Role.VIEWER)
def export(request: StudyRequest) -> HttpResponse:
    return page(request, "export")


@study_view("export", get=Role.VIEWER)
def download(request: StudyRequest) -> StreamingHttpResponse:
    options: dict[str, Any] = {name: name in request.GET for name in ("everyone", "with_ids")}
    if options["with_ids"] and request.role < Role.EDITOR:
        raise PermissionDenied("Platform ids are for the study's editors.")
    record(
        request.study,
        request.user,
        "exported",
        "data" + ", with platform ids" * options["with_ids"],
    )
    return zip_download(
        f"{request.study.slug}-data", export_files(Snapshot(request.study), **options)
    )


study_patterns = [path("", export, name="export"), path("data/", download, name="export-data")]

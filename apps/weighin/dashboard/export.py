"""The Export page."""

import json
from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import path

from weighin.analysis.bundle import BUNDLE, COMMAND
from weighin.analysis.scheduling import latest_analysis
from weighin.analysis.settings import settings_in_words
from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.downloads import output_of, sending_already, zip_response
from weighin.errors import InputError
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import FORMATS, export_files, export_in_words
from weighin.jobs.models import Job
from weighin.studies.log import record
from weighin.studies.models import Role, Study
from weighin.tables.folder import zip_chunks

EXPORTED, FAILED = "exported", "export failed"
QUICK_EXPORT = 100
"""People whose export takes less time than starting a process for it."""
BUSY = (
    "Another download is being sent, and participants come first. Try again when it has finished."
)


@study_view("export", get=Role.VIEWER)
def export(request: StudyRequest) -> HttpResponse:
    study = request.study
    analysis = latest_analysis(study, state=Job.State.DONE)
    own = study.events.filter(actor=request.user.get_username(), action__in=[EXPORTED, FAILED])
    return page(
        request,
        "export",
        has_people=study.participants.filter(is_test=False).exists(),
        tables={table.name for step in study.definition.steps for table in step.trial_tables()},
        analysis=analysis,
        settings=analysis and settings_in_words(analysis.arguments),
        bundle=BUNDLE if analysis and BUNDLE in analysis.output_names() else None,
        command=COMMAND,
        recent=own.order_by("-pk")[:5],
    )


@study_view("export", get=Role.VIEWER)
def download(request: StudyRequest) -> HttpResponseBase:
    study = request.study
    options: dict[str, Any] = {name: name in request.GET for name in ("everyone", "with_ids")}
    options["format"] = request.GET.get("format", "csv")
    if options["with_ids"] and request.role < Role.EDITOR:
        raise PermissionDenied("Platform ids are for the study's editors.")
    if sending_already():
        messages.error(request, BUSY)
        return redirect("export", study.slug)
    return data_download(study, request.user, options)


def data_download(study: Study, user: User, options: dict[str, Any]) -> StreamingHttpResponse:
    def failure_logged(chunks: Iterator[bytes]) -> Iterator[bytes]:
        """By now the client can be told only that the download broke off, and not why."""
        try:
            yield from chunks
        except Exception as error:
            reason = error if isinstance(error, InputError) else "The server's log has the details."
            record(study, user, FAILED, str(reason))
            raise

    if study.participants.count() > QUICK_EXPORT and options["format"] in FORMATS:
        chunks = output_of("weighin.site.export_process", study.slug, json.dumps(options))
    else:
        chunks = export_chunks(study, options)
    record(study, user, EXPORTED, export_in_words(**options))
    return zip_response(f"{study.slug}-data", failure_logged(chunks))


def export_chunks(study: Study, options: dict[str, Any]) -> Iterator[bytes]:
    return zip_chunks(export_files(Snapshot(study), **options))


study_patterns = [path("", export, name="export"), path("data/", download, name="export-data")]

"""The Export page."""

import json
import logging
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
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

logger = logging.getLogger(__name__)
EXPORTED, SENT, FAILED = "exported", "export sent", "export failed"
QUICK_EXPORT = 100
"""People whose export takes less time than starting a process for it."""
BUSY = (
    "Another download is being sent, and participants come first. Try again when it has finished."
)


@study_view("export", get=Role.VIEWER)
def export(request: StudyRequest) -> HttpResponse:
    study = request.study
    analysis = latest_analysis(study, state=Job.State.DONE)
    own = study.events.filter(actor=request.user.get_username()).order_by("-pk")
    recent = list(own.filter(action__in=[EXPORTED, SENT, FAILED])[:6])
    return page(
        request,
        "export",
        has_people=study.participants.filter(is_test=False).exists(),
        tables={table.name for step in study.definition.steps for table in step.trial_tables()},
        analysis=analysis,
        settings=analysis and settings_in_words(analysis.arguments),
        bundle=BUNDLE if analysis and BUNDLE in analysis.output_names() else None,
        command=COMMAND,
        recent=recent,
        ended=own.filter(action__in=[SENT, FAILED]).first(),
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
    response = data_download(study, request.user, options)
    chunks = iter(response)
    try:
        # Until something has been sent, a failure can still be shown as a page.
        first = next(chunks)
    except Exception as error:
        if not isinstance(error, InputError):
            logger.exception("The export of %s failed", study.slug)
        messages.error(request, f"The export failed. {_reason(error)}")
        return redirect("export", study.slug)
    response.streaming_content = _ending_logged(chain([first], chunks), study, request.user)
    return response


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else "The server's log has the details."


def _ending_logged(chunks: Iterator[bytes], study: Study, user: User) -> Iterator[bytes]:
    """The Export page watches the log for it."""
    size = 0
    try:
        for chunk in chunks:
            size += len(chunk)
            yield chunk
    except GeneratorExit:
        record(study, user, FAILED, "It was cancelled, or the connection was lost.")
        raise
    record(study, user, SENT, filesizeformat(size))


def data_download(study: Study, user: User, options: dict[str, Any]) -> StreamingHttpResponse:
    def failure_logged(chunks: Iterator[bytes]) -> Iterator[bytes]:
        """By now the client can be told only that the download broke off, and not why."""
        try:
            yield from chunks
        except Exception as error:
            record(study, user, FAILED, _reason(error))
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

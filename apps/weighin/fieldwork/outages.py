"""When the database fails, a participant keeps their answer and can send it again."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from weighin.fieldwork import pages
from weighin.steps.wording import shipped
from weighin.studies.models import definition_of

QUICK_SECONDS = 1
RETRY_SECONDS = 5
View = Callable[..., HttpResponse]
logger = logging.getLogger(__name__)


def surviving_outages(view: View) -> View:
    """Every participant's request can be repeated without harm."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        started = time.monotonic()
        # A kept connection fails at once if the database has restarted. A new one may work.
        for _ in range(2):
            try:
                return view(request, *args, **kwargs)
            except Error as error:
                # Only its first line: the rest can quote what the participant sent.
                logger.error("The database failed: %s", str(error).partition("\n")[0])
                if connection.in_atomic_block or time.monotonic() - started > QUICK_SECONDS:
                    break
                connection.close()
        return _retry_page(request)

    return guarded


def _retry_page(request: HttpRequest) -> HttpResponse:
    form = dict(request.POST.lists())
    words, language = shipped("en"), "en"
    # Any version that this process has served is still in memory.
    with suppress(Error, IndexError):
        if (digest := request.POST.get("_version", "")).isalnum():
            words, language = definition_of(digest).wording, definition_of(digest).language
    if "_shown" in form:
        form["_shown"] = [pages.stopped_stamp(form)]
    context = {
        "words": words,
        "language": language,
        "heading": words["outage_heading"],
        "is_answer": request.method == "POST",
        "address": request.get_full_path(),
        "fields": [(name, value) for name, values in form.items() for value in values],
    }
    headers = {"Cache-Control": "no-store", "Retry-After": str(RETRY_SECONDS)}
    return HttpResponse(
        render_to_string("fieldwork/outage.html", context), status=503, headers=headers
    )

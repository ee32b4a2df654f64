"""Renders what participants see."""

import hmac
import time
from collections.abc import Mapping
from typing import cast

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare

from weighin.fieldwork.journey import Page
from weighin.steps.base import Ending, Form, Json, posted
from weighin.steps.wording import Phrase
from weighin.studies.definition import Definition
from weighin.studies.recruitment import EndPage, Recruitment

REDIRECT_SECONDS = 5


def respond(
    definition: Definition, template: str, context: Json, status: int = 200
) -> HttpResponse:
    context = {
        "study": definition,
        "words": definition.wording,
        "language": definition.language,
    } | context
    context["right_to_left"] = definition.language.split("-")[0] in settings.LANGUAGES_BIDI
    response = HttpResponse(render_to_string(template, context), status=status)
    # Going back then fetches the page that is due, never a stale copy.
    response["Cache-Control"] = "no-store"
    return response


def _signature(milliseconds: str) -> str:
    return hmac.digest(
        settings.SECRET_KEY.encode(), f"shown {milliseconds}".encode(), "sha256"
    ).hex()[:16]


def _stamp(*moments: float) -> str:
    milliseconds = "-".join(str(int(moment * 1000)) for moment in moments)
    return f"{milliseconds}.{_signature(milliseconds)}"


def _shown_and_answered(form: Form) -> list[float]:
    milliseconds, _, signature = posted(form, "_shown").partition(".")
    if not constant_time_compare(signature, _signature(milliseconds)):
        return []
    return [*(int(moment) / 1000 for moment in milliseconds.split("-")), time.time()][:2]


def seconds_on_page(form: Form) -> float | None:
    moments = _shown_and_answered(form)
    return round(moments[1] - moments[0], 3) if moments else None


def stopped_stamp(form: Form) -> str:
    """Waiting for the server is not time spent on the page."""
    moments = _shown_and_answered(form)
    return _stamp(*moments) if moments else ""


def step_page(
    definition: Definition, page: Page, form: Form, problems: Mapping[str, Phrase], **extra: object
) -> HttpResponse:
    errors = {
        name: definition.wording.say(key, **values) for name, (key, values) in problems.items()
    }
    context = {
        "step": page.step,
        "heading": page.step.title,
        "position": str(page.position),
        "percent": str(100 * page.position // len(definition.pages)),
        # A rejected form keeps its clock running.
        "stamp": posted(form, "_shown") or _stamp(time.time()),
        "errors": errors,
        "summary": list(errors.items()),
        **extra,
    }
    context |= page.step.context(page.visit, page.shown, form, errors)
    return respond(definition, page.step.template, context)


def platform_label(definition: Definition, source: Recruitment) -> str:
    return definition.wording.get(f"platform_{source.name}", source.platform.label)


def end_page(
    definition: Definition,
    source: Recruitment,
    outcome: str,
    external_id: str = "",
    submission_id: str = "",
    *,
    own_code: str = "",
    is_test: bool = False,
) -> HttpResponse:
    ending, words = cast(Ending, outcome), definition.wording
    way = source.exit(ending)
    if source.platform.personal_codes and outcome == "complete":
        way = way.model_copy(update={"code": own_code})
    address = way.address(external_id, submission_id)
    if not external_id and "{id}" in (way.url or ""):
        address = None
    # Someone with no platform id did not come from the platform, so is not sent there. Nor is
    # anyone who may have to copy their code first.
    by_hand = not external_id if source.id_name else bool(way.code and source.platform.return_url)
    redirects = address and not is_test and not by_hand
    context = {
        "heading": words[f"{outcome}_heading"],
        "text": definition.endings.get(ending, EndPage()).text or words[f"{outcome}_text"],
        "code": way.code,
        "address": address,
        "return_label": words.say("return", platform=platform_label(definition, source)),
        "redirects": redirects,
        "is_test": is_test,
    }
    response = respond(definition, "fieldwork/end.html", context)
    if redirects:
        response["Refresh"] = f"{REDIRECT_SECONDS}; url={address}"
    return response


def message_page(definition: Definition, reason: str, status: int) -> HttpResponse:
    context: Json = {part: definition.wording[f"{reason}_{part}"] for part in ("heading", "text")}
    # A draft's title is not public yet.
    context |= {"study": None} if reason == "draft" else {}
    return respond(definition, "fieldwork/end.html", context, status)

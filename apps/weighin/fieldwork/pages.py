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
from weighin.studies.definition import Definition, EndPage

REDIRECT_SECONDS = 5
WORDING = {
    "complete": ("Thank you", "You have finished, and your answers are saved."),
    "no_consent": ("You are not taking part", "Thank you for considering this study."),
    "screened_out": (
        "This study is not a match",
        "It needs other participants. Thank you for your time.",
    ),
    "failed_check": (
        "The study has ended",
        "A check was not passed, so you cannot go on. Thank you for your time.",
    ),
    "full": ("This study is closed to new participants", "Thank you for your interest."),
    "withdrawn": ("You have withdrawn", "Your answers will not be analysed or shared."),
}


def respond(template: str, context: Json, status: int = 200) -> HttpResponse:
    response = HttpResponse(render_to_string(template, context), status=status)
    # Going back then fetches the page that is due, never a stale copy.
    response["Cache-Control"] = "no-store"
    return response


def _signature(milliseconds: str) -> str:
    return hmac.digest(
        settings.SECRET_KEY.encode(), f"shown {milliseconds}".encode(), "sha256"
    ).hex()[:16]


def seconds_on_page(form: Form) -> float | None:
    milliseconds, _, signature = posted(form, "_shown").partition(".")
    if not constant_time_compare(signature, _signature(milliseconds)):
        return None
    return round(time.time() - int(milliseconds) / 1000, 3)


def step_page(
    definition: Definition, page: Page, form: Form, errors: Mapping[str, str], **extra: object
) -> HttpResponse:
    now = str(int(time.time() * 1000))
    context = {
        "study": definition,
        "step": page.step,
        "heading": page.step.title,
        "position": str(page.position),
        "percent": str(100 * page.position // len(definition.pages)),
        # A rejected form keeps its clock running.
        "stamp": posted(form, "_shown") or f"{now}.{_signature(now)}",
        "errors": errors,
        "summary": list(errors.items()),
        **extra,
    }
    context |= page.step.context(page.visit, page.shown, form, errors)
    return respond(page.step.template, context)


def end_page(
    definition: Definition,
    outcome: str,
    external_id: str = "",
    submission_id: str = "",
    *,
    is_test: bool = False,
) -> HttpResponse:
    ending = definition.endings.get(cast(Ending, outcome), EndPage())
    heading, text = WORDING[outcome]
    address = ending.address(external_id, submission_id)
    # Someone with no platform id did not come from the platform, so is not sent there.
    redirects = address and not is_test and (external_id or not definition.platform.id_name)
    response = respond(
        "fieldwork/end.html",
        {
            "study": definition,
            "heading": heading,
            "text": ending.text or text,
            "code": ending.code,
            "address": address,
            "redirects": redirects,
            "is_test": is_test,
        },
    )
    if redirects:
        response["Refresh"] = f"{REDIRECT_SECONDS}; url={address}"
    return response


def message_page(
    definition: Definition | None, heading: str, text: str, status: int
) -> HttpResponse:
    return respond(
        "fieldwork/end.html", {"study": definition, "heading": heading, "text": text}, status
    )

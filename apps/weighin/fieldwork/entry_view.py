"""The entry link. Fetching it spends nothing; the first post takes a place."""

import secrets
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from weighin.fieldwork import connections, gate, pages
from weighin.fieldwork.arrival import (
    Arrival,
    FullError,
    TurnedAwayError,
    admit,
    read_link,
    refuse_unless_open,
    study_behind,
    token_to_resume,
)
from weighin.fieldwork.journey import Journey
from weighin.fieldwork.links import preview_key
from weighin.fieldwork.outages import surviving_outages
from weighin.fieldwork.progress import find_standing
from weighin.fieldwork.views import to_participant_page
from weighin.platforms import recaptcha, signed_link
from weighin.steps.base import Form, RejectedError, posted
from weighin.steps.wording import Phrase
from weighin.studies.models import Study

RESUME_COOKIE = "weighin_resume"
RESUME_DAYS = 30


# Participants have no session to ride on, and their pages have to work without cookies.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
@surviving_outages
def enter(request: HttpRequest, slug: str) -> HttpResponse:
    if (study := study_behind(slug)) is None:
        raise Http404
    form: Form = dict(request.POST.lists())
    query = {name: values[-1] for name, values in request.GET.lists()}
    try:
        arrival = read_link(study.definition, query, posted(form, "_id"))
        if constant_time_compare(request.GET.get("preview", ""), preview_key(study)):
            arrival = replace(arrival, is_test=True)
        return _arrive(request, study, arrival, form)
    except RejectedError as rejected:
        return _consent_page(request, study, arrival, form, rejected.messages)
    except TurnedAwayError as away:
        if away.reason == Study.State.CLOSED:
            ids = arrival.external_id, arrival.submission_id
            return pages.end_page(study.definition, arrival.source, "full", *ids)
        return pages.message_page(study.definition, away.reason, away.status)


def _arrive(request: HttpRequest, study: Study, arrival: Arrival, form: Form) -> HttpResponse:
    # Only people without an id get a cookie: nothing else could bring them back to their page.
    by_cookie = not (
        arrival.external_id or arrival.is_test or arrival.unfilled or "new" in request.GET
    )
    token = token_to_resume(study, arrival)
    if by_cookie and (remembered := request.COOKIES.get(RESUME_COOKIE, "")).isalnum():
        standing = find_standing(remembered)
        token = remembered if standing and standing.study_id == study.pk else None
    if token:
        return to_participant_page(token)
    if not arrival.is_test:
        refuse_unless_open(study)
        if arrival.source.signed_link:
            if signed_link.PARAMETER in request.GET:
                address = gate.exchange_signature(request, study, arrival)
                return HttpResponse(status=303, headers={"Location": address})
            arrival = gate.with_pass(request, study, arrival)
    if request.method != "POST":
        return _consent_page(request, study, arrival, {}, {})

    _check(study, arrival, form)
    token = _admit(study, gate.with_captcha(request, study, arrival, form), form)
    response = to_participant_page(token)
    if by_cookie and posted(form, "consent") == "yes":
        response.set_cookie(
            RESUME_COOKIE,
            token,
            max_age=RESUME_DAYS * 86_400,
            path=request.path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


def _admit(study: Study, arrival: Arrival, form: Form) -> str:
    attempt = partial(
        admit,
        study,
        arrival,
        form,
        token=gate.participant_token(study, arrival, _ticket(form)),
        seed=secrets.randbits(62),
        seconds=pages.seconds_on_page(form),
    )
    try:
        return attempt(raise_if_full=True)
    except FullError:
        # A platform sends a replacement the moment someone returns, and does not tell us.
        connections.look_for_returns(study)
        return attempt()


def _ticket(form: Form) -> str:
    return posted(form, "_ticket")[:64] or secrets.token_hex(16)


def _check(study: Study, arrival: Arrival, form: Form) -> None:
    definition = study.definition
    seen = posted(form, "_version")
    outdated = study.version and seen.isalnum() and seen != study.version.digest
    earlier = study.versions.filter(digest=seen).first() if outdated else None
    if earlier and earlier.definition.terms != definition.terms:
        raise RejectedError({"consent": Phrase("consent_changed")})
    needs_id = arrival.source.needs_id and not arrival.is_test
    if (
        (needs_id or posted(form, "_id"))
        and not arrival.external_id
        and posted(form, "consent") != "no"
    ):
        label = pages.platform_label(definition, arrival.source)
        raise RejectedError({"_id": Phrase("id_missing", {"platform": label})})


def _consent_page(
    request: HttpRequest, study: Study, arrival: Arrival, form: Form, errors: dict[str, Phrase]
) -> HttpResponse:
    definition, ticket = study.definition, _ticket(form)
    lacks_id = arrival.source.needs_id and not arrival.external_id
    asks_id = not arrival.is_test and (arrival.unfilled or lacks_id or "_id" in form)
    captcha = definition.captcha.kind if definition.captcha else ""
    label = pages.platform_label(definition, arrival.source)
    response = pages.step_page(
        definition,
        Journey(definition, seed=0).page(0),
        form,
        errors,
        action=request.get_full_path(),
        ticket=ticket,
        digest=study.digest,
        id_label=asks_id and definition.wording.say("id_label", platform=label),
        typed_id=posted(form, "_id"),
        is_test=arrival.is_test,
        captcha=captcha,
        puzzle=captcha == "altcha" and gate.puzzle(study, ticket),
    )
    if captcha == "recaptcha":
        response["Content-Security-Policy"] = settings.CONTENT_SECURITY_POLICY.replace(
            "default-src", f"default-src {' '.join(recaptcha.SOURCES)}"
        )
    return response

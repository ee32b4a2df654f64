"""The entry link. Fetching it spends nothing; the first post takes a place."""

import secrets
from dataclasses import replace

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import get_object_or_404
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from weighin.fieldwork import pages
from weighin.fieldwork.arrival import (
    AlreadyBegunError,
    Arrival,
    ClosedError,
    TooManyArrivalsError,
    admit,
    read_link,
    token_to_resume,
)
from weighin.fieldwork.journey import Journey
from weighin.fieldwork.links import preview_key
from weighin.fieldwork.progress import find_standing
from weighin.fieldwork.views import to_participant_page
from weighin.platforms import recaptcha
from weighin.steps.base import Form, RejectedError, posted
from weighin.studies.models import Study

RESUME_COOKIE = "weighin_resume"
RESUME_DAYS = 30


# Participants have no session to ride on, and their pages have to work without cookies.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def enter(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("version"), slug=slug)
    form: Form = dict(request.POST.lists())
    query = {name: values[-1] for name, values in request.GET.lists()}
    arrival = read_link(study.definition.platform, query, posted(form, "_id"))
    if constant_time_compare(request.GET.get("preview", ""), preview_key(study)):
        arrival = replace(arrival, is_test=True)
    try:
        return _arrive(request, study, arrival, form)
    except RejectedError as rejected:
        return _consent_page(request, study, arrival, form, rejected.messages)
    except ClosedError:
        return _closed_page(study, arrival)
    except AlreadyBegunError:
        text = "To carry on, open the same link that you used the first time."
        return pages.message_page(study.definition, "You have already begun this study", text, 200)
    except TooManyArrivalsError:
        text = "Many people are arriving at once. Reload this page in a minute."
        return pages.message_page(study.definition, "Please try again shortly", text, 429)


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
    if request.method != "POST":
        if study.state != Study.State.OPEN and not arrival.is_test:
            raise ClosedError
        return _consent_page(request, study, arrival, {}, {})

    _check(study, arrival, form)
    if study.definition.captcha:
        score = recaptcha.score(
            posted(form, recaptcha.FIELD),
            secret=settings.RECAPTCHA_SECRET,
            hostname=split_domain_port(request.get_host())[0],
            url=settings.RECAPTCHA_VERIFY_URL,
        )
        arrival = replace(arrival, captcha_score=score)
    # The token follows from the form's ticket, so a form posted twice makes one participant.
    ticket = posted(form, "_ticket") or secrets.token_hex(16)
    identity = repr((study.pk, ticket, arrival.external_id, arrival.is_test))
    token = salted_hmac("participant", identity, algorithm="sha256").hexdigest()[:32]
    seconds = pages.seconds_on_page(form)
    token = admit(study, arrival, form, token=token, seed=secrets.randbits(62), seconds=seconds)
    response = to_participant_page(token)
    if by_cookie:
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


def _check(study: Study, arrival: Arrival, form: Form) -> None:
    definition = study.definition
    seen = posted(form, "_version")
    outdated = study.version and seen.isalnum() and seen != study.version.digest
    earlier = study.versions.filter(digest=seen).first() if outdated else None
    if earlier and earlier.definition.steps[0] != definition.steps[0]:
        raise RejectedError({"consent": "This page has just changed. Read it and answer again."})
    needs_id = definition.platform.require_id and not arrival.is_test
    if (
        (needs_id or posted(form, "_id"))
        and not arrival.external_id
        and posted(form, "consent") != "no"
    ):
        raise RejectedError({"_id": f"Enter your id from {definition.platform.platform.label}."})


def _consent_page(
    request: HttpRequest, study: Study, arrival: Arrival, form: Form, errors: dict[str, str]
) -> HttpResponse:
    definition = study.definition
    lacks_id = definition.platform.require_id and not arrival.external_id

    response = pages.step_page(
        definition,
        Journey(definition, seed=0).page(0),
        form,
        errors,
        action=request.get_full_path(),
        ticket=posted(form, "_ticket") or secrets.token_hex(16),
        version=study.version,
        asks_id=not arrival.is_test and (arrival.unfilled or lacks_id or "_id" in form),
        typed_id=posted(form, "_id"),
        is_test=arrival.is_test,
    )
    if definition.captcha:
        response["Content-Security-Policy"] = settings.CONTENT_SECURITY_POLICY.replace(
            "default-src", f"default-src {' '.join(recaptcha.SOURCES)}"
        )
    return response


def _closed_page(study: Study, arrival: Arrival) -> HttpResponse:
    if study.rehearsal_of_id:
        return pages.message_page(
            study.definition, "This is a rehearsal", "Its participants are simulated.", 200
        )
    if study.state == Study.State.DRAFT:
        return pages.message_page(
            None, "This study is not open yet", "Please come back later.", 200
        )
    return pages.end_page(study.definition, "full", arrival.external_id, arrival.submission_id)

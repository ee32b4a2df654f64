"""Checks on a newcomer that need cryptography or an outside service: signed links and captchas."""

import json
from dataclasses import replace

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.utils.crypto import constant_time_compare, salted_hmac

from weighin.fieldwork.arrival import Arrival, TurnedAwayError
from weighin.fieldwork.links import entry_link
from weighin.platforms import proof_of_work, recaptcha, signed_link
from weighin.steps.base import Doubt, Form, posted
from weighin.studies.models import Study

PASS_PARAMETER = "pass"


def _digest(purpose: str, *about: object) -> str:
    return salted_hmac(purpose, repr(about), algorithm="sha256").hexdigest()[:32]


def participant_token(study: Study, arrival: Arrival, ticket: str) -> str:
    """It follows from the form's ticket, so a form posted twice makes one participant."""
    return _digest("participant", study.pk, ticket, arrival.external_id, arrival.is_test)


def _pass(study: Study, arrival: Arrival, verdict: signed_link.Verdict) -> str:
    return _digest("pass", study.pk, arrival.external_id, arrival.submission_id, verdict)


def exchange_signature(request: HttpRequest, study: Study, arrival: Arrival) -> str:
    """The link with our pass in the place of Prolific's token, which lasts only two minutes."""
    source, query = arrival.source, request.GET.copy()
    verdict = signed_link.verify(
        query.pop(signed_link.PARAMETER)[-1],
        origin=settings.PROLIFIC_ORIGIN,
        link=entry_link(study, request.build_absolute_uri("/")),
        submission_id=arrival.submission_id,
        expected={source.id_name: arrival.external_id}
        | ({"workspace_id": source.workspace} if source.workspace else {}),
    )
    if verdict == "invalid" or not arrival.external_id:
        raise TurnedAwayError("unsigned", 403)
    query[PASS_PARAMETER] = _pass(study, arrival, verdict)
    return f"{request.path}?{query.urlencode()}"


def with_pass(request: HttpRequest, study: Study, arrival: Arrival) -> Arrival:
    given = request.GET.get(PASS_PARAMETER, "")
    if constant_time_compare(given, _pass(study, arrival, "unchecked")):
        return replace(arrival, doubts=(*arrival.doubts, Doubt("link_unchecked")))
    if not constant_time_compare(given, _pass(study, arrival, "valid")):
        raise TurnedAwayError("unsigned", 403)
    return arrival


def puzzle(study: Study, ticket: str) -> str:
    return json.dumps(proof_of_work.challenge(_digest("altcha", study.pk), ticket))


def with_captcha(request: HttpRequest, study: Study, arrival: Arrival, form: Form) -> Arrival:
    captcha = study.definition.captcha
    if captcha is None or posted(form, "consent") != "yes":
        return arrival
    if captcha.kind == "altcha":
        sent = posted(form, proof_of_work.FIELD)
        score, nonce = proof_of_work.verify(
            sent, _digest("altcha", study.pk), posted(form, "_ticket")
        )
    else:
        sent, nonce = posted(form, recaptcha.FIELD), ""
        score = recaptcha.score(
            sent,
            secret=settings.RECAPTCHA_SECRET,
            hostname=split_domain_port(request.get_host())[0],
            url=settings.RECAPTCHA_VERIFY_URL,
        )
    unchecked = [Doubt("captcha_unchecked", "" if sent else "nothing was sent")] * (score is None)
    doubts = (*arrival.doubts, *unchecked)
    return replace(arrival, captcha_score=score, captcha_nonce=nonce, doubts=doubts)

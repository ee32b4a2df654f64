"""One participant: what they saw and chose, and the decisions about them."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from weighin.analysis.erasure import erase
from weighin.dashboard.access import StudyRequest, back, page, source_of, study_view
from weighin.dashboard.pay import BonusForm
from weighin.errors import InputError
from weighin.fieldwork import exclusion, replay
from weighin.fieldwork.links import personal_code
from weighin.fieldwork.models import FLAGS, Outcome, Participant
from weighin.payments import bonuses
from weighin.payments.ledger import Ledger, decide
from weighin.payments.rules import VERDICTS
from weighin.studies.models import Role


def framed(response: HttpResponse) -> HttpResponse:
    """Lets the dashboard's own pages show this one in a frame."""
    policy = settings.CONTENT_SECURITY_POLICY
    response["Content-Security-Policy"] = policy.replace("ancestors 'none'", "ancestors 'self'")
    return response


def _find(request: StudyRequest, number: int) -> Participant:
    return get_object_or_404(exclusion.judged(request.study), number=number)  # type: ignore[no-any-return]


def _ledger(request: StudyRequest, person: Participant) -> Ledger:
    return Ledger(request.study, source_of(request.study, person.source))


@study_view("monitor", get=Role.VIEWER)
def person_page(request: StudyRequest, number: int) -> HttpResponse:
    person = _find(request, number)
    definition, ledger = person.version.definition, _ledger(request, person)
    (entry,) = ledger.entries(ledger.people.filter(pk=person.pk))
    answers = [] if person.outcome == Outcome.WITHDRAWN else person.answers.order_by("position")
    rows = []
    for answer in answers:
        step, _ = definition.pages[answer.position]
        rows.append((answer, step, step.describe(answer.given)))
    shown = request.GET.get("page", "")
    return page(
        request,
        "person",
        person=person,
        status=Outcome(entry.facts.status).label,
        exclusion=exclusion.REASONS.get(person.exclusion),  # type: ignore[attr-defined]
        can_include=person.outcome not in exclusion.NEVER_INCLUDED,
        flags=[
            (FLAGS.get(flag.name, flag.name), flag.detail) for flag in person.flags.order_by("pk")
        ],
        source=ledger.source,
        code=ledger.source.platform.personal_codes and personal_code(person.token),
        entry=entry,
        verdict=VERDICTS[entry.assessment.verdict],
        bonuses=[(bonus, bonuses.money(bonus.cents)) for bonus in person.bonuses.order_by("pk")],
        events=request.study.events.filter(participant=number).order_by("pk"),
        answers=rows,
        shown=next((answer for answer, _, _ in rows if str(answer.position) == shown), None),
    )


@study_view("monitor", get=Role.VIEWER)
def answered_page(request: StudyRequest, number: int, position: int) -> HttpResponse:
    person = _find(request, number)
    if person.outcome == Outcome.WITHDRAWN:
        raise Http404
    return framed(
        replay.answered_page(person, get_object_or_404(person.answers, position=position))
    )


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[(name, name) for name in ("yes", "no", "rules")])
    reason = forms.CharField(required=False, max_length=1000)


def _valid(form: forms.Form) -> list[object]:
    if not form.is_valid():
        raise InputError(
            "\n".join(f"{form[name].label}: {texts[0]}" for name, texts in form.errors.items())
        )
    return list(form.cleaned_data.values())


def _to_person(request: StudyRequest, number: int) -> HttpResponse:
    messages.success(request, "Saved.")
    return (
        back(request) if "next" in request.POST else redirect("person", request.study.slug, number)
    )


@study_view("monitor", post=Role.EDITOR)
def overrule(request: StudyRequest, number: int) -> HttpResponse:
    decision, reason = map(str, _valid(DecisionForm(request.POST)))
    ruling = {"yes": "include", "no": "exclude", "rules": ""}[decision]
    exclusion.overrule(_find(request, number), ruling, reason, request.user)
    return _to_person(request, number)


@study_view("pay", post=Role.EDITOR)
def decide_pay(request: StudyRequest, number: int) -> HttpResponse:
    decision, reason = map(str, _valid(DecisionForm(request.POST)))
    decide(_find(request, number), {"yes": True, "no": False}.get(decision), reason, request.user)
    return _to_person(request, number)


@study_view("pay", post=Role.EDITOR)
def grant_bonus(request: StudyRequest, number: int) -> HttpResponse:
    person, form = _find(request, number), BonusForm(request.POST)
    del form.fields["who"]
    _valid(form)
    bonuses.grant(_ledger(request, person), Q(pk=person.pk), **form.cleaned_data, user=request.user)
    return _to_person(request, number)


@study_view("monitor", post=Role.OWNER)
def erase_person(request: StudyRequest, number: int) -> HttpResponse:
    person = _find(request, number)
    if request.POST.get("confirm", "").strip() != str(number):
        raise InputError(
            f"Nothing was erased. To confirm, type the participant's number, {number}."
        )
    count = erase(person, request.user)
    messages.success(
        request, f"Participant {number} is erased. Stored results that were cleared: {count}."
    )
    return redirect("people", request.study.slug)

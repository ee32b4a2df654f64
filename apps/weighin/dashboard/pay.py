"""The Pay page: the hourly rate, matching the platform's records, approvals and bonuses."""

from functools import partial

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters

from weighin.dashboard import readings, staging
from weighin.dashboard.access import StudyRequest, back, page, source_of, study_view
from weighin.dashboard.downloads import attachment
from weighin.dashboard.edits import announce, edit_of
from weighin.errors import InputError
from weighin.fieldwork import connections, recruiting
from weighin.fieldwork.models import Connection
from weighin.payments import bonuses, remote
from weighin.payments.importing import forget, import_table
from weighin.payments.ledger import Ledger
from weighin.payments.lists import LISTS, log_export
from weighin.payments.rate import pay_rate
from weighin.payments.rules import VERDICTS
from weighin.steps.base import Json
from weighin.studies.log import record
from weighin.studies.models import Role

LISTED = 50


class BonusForm(forms.Form):
    who = forms.ChoiceField(
        choices=[(name, label) for name, (label, _) in bonuses.AUDIENCES.items()]
    )
    amount = forms.DecimalField(
        label="Amount each",
        min_value=bonuses.money(1),
        max_value=bonuses.MAX_BONUS,
        decimal_places=2,
    )
    reason = forms.CharField(max_length=50, help_text="Nobody gets two bonuses for one reason.")


def _ledger(request: StudyRequest, key: str) -> Ledger:
    return Ledger(request.study, source_of(request.study, key))


def _connection(request: StudyRequest, key: str) -> Connection:
    connection = request.study.connections.filter(source=key).first()
    if connection is None:
        raise InputError("Connect the study to the platform first.")
    return connection


def _done(request: StudyRequest, key: str, text: str = "") -> HttpResponse:
    if text:
        messages.success(request, text)
    return redirect("pay-source", request.study.slug, key)


@study_view("pay", get=Role.EDITOR)
def pay(request: StudyRequest, key: str = "") -> HttpResponse:
    return _page(request, key or next(iter(request.study.definition.sources)), None)


def _page(request: StudyRequest, key: str, form: BonusForm | None) -> HttpResponse:
    study, ledger = request.study, _ledger(request, key)
    rate, totals = pay_rate(study, ledger.source), ledger.totals()
    rounds, grouped = bonuses.rounds(ledger), _grouped(request)
    top_up = {"amount": rate.top_up, "reason": "top-up"} if rate and rate.top_up else {}
    job = study.jobs.filter(kind__in=remote.HANDLERS, arguments__source=key)
    return page(
        request,
        "pay",
        ledger=ledger,
        source=ledger.source,
        sources=recruiting.sources_to_pay(study).values(),
        rate=rate,
        totals=[
            (label, totals[name])
            for name, label in VERDICTS.items()
            if totals[name] or name == "approve"
        ],
        approvals=totals["approve"],
        open_cases=list(
            ledger.entries(ledger.those(lambda one: one.verdict in ("review", "return")), LISTED)
        ),
        open_count=totals["review"] + totals["return"],
        mismatches=ledger.mismatches(),
        mismatched=list(ledger.entries(ledger.those(lambda one: one.mismatch), LISTED)),
        strangers=ledger.strangers()[:LISTED],
        rounds=rounds,
        states={one.state for one in rounds},
        bonus_form=form or BonusForm(initial=top_up),
        connection=study.connections.filter(source=key).defer("sealed_token").first(),
        job=job.exclude(kind=remote.FETCH, state="failed").order_by("-pk").first(),
        columns=[(name, name in grouped) for name in study.imported_columns],
    )


def _grouped(request: StudyRequest) -> dict[str, str]:
    groups = request.study.definition.groups.items()
    return {grouping.imported: name for name, grouping in groups if grouping.imported}


@study_view("pay", post=Role.EDITOR)
def upload(request: StudyRequest, key: str) -> HttpResponse:
    source = source_of(request.study, key)
    if "forget" in request.POST:
        forget(request.study, source, request.user)
        return _done(
            request, key, "The platform's records are forgotten. Import or fetch them again."
        )
    take_in = partial(import_table, request.study, source, user=request.user)
    if "staged" in request.POST:
        return staging.confirm(request, lambda *file: take_in(*file).effects)
    name, content = staging.uploaded(request)
    effects, reports = take_in(name, content, preview=True)
    reading = readings.of_platform_table(name, reports)
    return staging.preview(request, name, content, effects=effects, readings=[reading])


@study_view("pay", post=Role.EDITOR)
def choose_columns(request: StudyRequest) -> HttpResponse:
    study, grouped = request.study, _grouped(request)
    wanted = [name for name in study.imported_columns if name in request.POST.getlist("column")]

    def change(data: Json) -> None:
        groups = data["groups"] = data.get("groups") or {}
        for column in grouped.keys() - set(wanted):
            groups.pop(grouped[column], None)
        for column in wanted:
            if column not in grouped:
                recruiting.add_imported_group(groups, study, column)

    announce(request, edit_of(request).change(change))
    return back(request)


@study_view("pay", get=Role.EDITOR)
def download(request: StudyRequest, key: str, name: str) -> HttpResponse:
    return list_download(_ledger(request, key), name, request.user)


def list_download(ledger: Ledger, name: str, user: User) -> HttpResponse:
    listing = LISTS[name](ledger)
    log_export(ledger, listing.name, user)
    kind = "text/csv" if listing.name.endswith(".csv") else "text/plain"
    return HttpResponse(listing.content, f"{kind}; charset=utf-8", headers=attachment(listing.name))


@study_view("pay", post=Role.EDITOR)
def grant_bonus(request: StudyRequest, key: str) -> HttpResponse:
    form = BonusForm(request.POST)
    if not form.is_valid():
        return _page(request, key, form)
    who, amount, reason = form.cleaned_data.values()
    count = bonuses.grant(
        _ledger(request, key), bonuses.AUDIENCES[who][1], amount, reason, request.user
    )
    return _done(request, key, f"A bonus is due to {count} more. Nothing has been paid yet.")


@study_view("pay", post=Role.EDITOR)
def settle_bonuses(request: StudyRequest, key: str) -> HttpResponse:
    ledger, given = _ledger(request, key), request.POST
    reason, was, now, seen = (given.get(name, "") for name in ("reason", "state", "to", "people"))
    if now == "listed":
        bonuses.make_list(ledger, request.user)
    else:
        bonuses.settle(ledger, reason, was, now, request.user, seen=seen)
    return _done(request, key)


@sensitive_post_parameters("token")
@study_view("pay", post=Role.OWNER)
def connect(request: StudyRequest, key: str) -> HttpResponse:
    study, source = request.study, source_of(request.study, key)
    if "disconnect" in request.POST:
        study.connections.filter(source=key).delete()
        record(study, request.user, "disconnected", source.title)
        return _done(request, key, "The API token has been deleted.")
    token, ids = (request.POST.get(name, "") for name in ("token", "studies"))
    remote.request_fetch(connections.connect(study, source, token, ids, request.user))
    return _done(request, key)


@study_view("pay", post=Role.EDITOR)
def fetch(request: StudyRequest, key: str) -> HttpResponse:
    remote.request_fetch(_connection(request, key))
    return _done(request, key)


@study_view("pay", get=Role.OWNER, post=Role.OWNER)
def confirm(request: StudyRequest, key: str, what: str) -> HttpResponse:
    ledger, kind = _ledger(request, key), {"approve": remote.APPROVE, "bonuses": remote.BONUS}[what]
    _connection(request, key)
    if request.method == "POST":
        remote.place(ledger, kind, request.POST.get("fingerprint", ""), request.user)
        return _done(request, key)
    return page(
        request, "pay_confirm", order=remote.order(ledger, kind), source=ledger.source, what=what
    )

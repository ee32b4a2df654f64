"""Work on the platform's API, as jobs. Only the platform's own word marks anybody as paid."""

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from hashlib import sha256
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from weighin.errors import InputError
from weighin.fieldwork import connections
from weighin.fieldwork.models import Connection
from weighin.fieldwork.recruiting import find_source
from weighin.jobs.models import Job
from weighin.jobs.queue import enqueue
from weighin.jobs.runner import Handler, Run
from weighin.payments import bonuses
from weighin.payments.ledger import Ledger
from weighin.studies.lifecycle import lock
from weighin.studies.log import record
from weighin.studies.models import Study

FETCH, APPROVE, BONUS = "fetch_submissions", "approve", "pay_bonuses"
FETCH_EVERY = timedelta(minutes=5)


class Order(NamedTuple):
    """What a researcher is asked to confirm."""

    kind: str
    rows: list[int]
    """Participants' numbers, or bonuses' keys."""
    total: Decimal | None

    @property
    def fingerprint(self) -> str:
        """Lets a confirmation stand for exactly the list that was shown."""
        return sha256(repr(self).encode()).hexdigest()[:16]


def order(ledger: Ledger, kind: str) -> Order:
    if kind == BONUS:
        due = [bonus for bonus in bonuses.due(ledger) if bonus.remote_study]
        return Order(kind, [one.pk for one in due], bonuses.money(sum(one.cents for one in due)))
    numbers = [one.number for one in ledger.with_verdict("approve") if one.facts.reported]
    reward = ledger.source.reward
    return Order(kind, numbers, reward and reward * len(numbers))


def place(ledger: Ledger, kind: str, confirmed: str, user: User) -> Job:
    current = order(ledger, kind)
    if current.fingerprint != confirmed or not current.rows:
        raise InputError(
            "The list has changed since you saw it. Nothing was paid. Look at it again."
        )
    arguments = {"source": ledger.source.key, "confirmed": current.rows}
    detail = f"{len(current.rows)} on {ledger.source.title}"
    with transaction.atomic():
        if lock(ledger.study).jobs.filter(kind=kind, state__in=Job.UNFINISHED).exists():
            raise InputError("A payment is under way already. Wait for it to end.")
        record(ledger.study, user, kind.replace("_", " "), detail)
        return enqueue(kind, arguments, study=ledger.study, user=user)


@transaction.atomic
def request_fetch(connection: Connection) -> Job:
    earlier = connection.study.jobs.filter(kind=FETCH, arguments__source=connection.source)
    earlier.exclude(state__in=Job.UNFINISHED).delete()
    return earlier.first() or enqueue(FETCH, {"source": connection.source}, study=connection.study)


def fetch_when_due() -> None:
    """While a study is open, and for a day after: people finish, return and are approved late."""
    now = timezone.now()
    live = Q(study__state__in=[Study.State.OPEN, Study.State.PAUSED])
    recent = Q(study__closed_at__gt=now - timedelta(days=1))
    overdue = (
        Q(tried_at=None) | Q(tried_at__lt=now - FETCH_EVERY) | Q(tried_at__lt=F("study__closed_at"))
    )
    # Newcomers to a large study keep it looking tried, but fetch only its last pages.
    overdue |= Q(problem="", fetched_at__lt=now - FETCH_EVERY)
    for connection in Connection.objects.filter(live | recent, overdue):
        if Connection.objects.filter(pk=connection.pk, tried_at=connection.tried_at).update(
            tried_at=now
        ):
            request_fetch(connection)


def _fetched(run: Run) -> tuple[Ledger, Connection]:
    study, key = run.job.study, run.job.arguments["source"]
    assert study is not None
    connection = study.connections.filter(source=key).first()
    if connection is None:
        raise InputError("The study is no longer connected to the platform.")
    run.progress(0.1, "Fetching the submissions")
    connections.fetch(connection)
    return Ledger(study, find_source(study, key)), connection


def _fetch(run: Run) -> Mapping[str, bytes]:
    _fetched(run)
    return {}


def _approve(run: Run) -> Mapping[str, bytes]:
    ledger, connection = _fetched(run)
    confirmed = set(run.job.arguments["confirmed"])
    run.progress(0.5, "Approving")
    still_due = [one for one in ledger.with_verdict("approve") if one.number in confirmed]
    connections.client(connection).approve([one.submission_id for one in still_due])
    connections.fetch(connection)
    return {}


def _pay_bonuses(run: Run) -> Mapping[str, bytes]:
    if run.job.attempt > 1:
        raise InputError(
            "The payment was interrupted, and is never repeated. Check the bonuses below."
        )
    ledger, connection = _fetched(run)
    run.progress(0.5, "Paying")
    bonuses.send(ledger, connection, run.job.arguments["confirmed"])
    return {}


HANDLERS: dict[str, Handler] = {FETCH: _fetch, APPROVE: _approve, BONUS: _pay_bonuses}

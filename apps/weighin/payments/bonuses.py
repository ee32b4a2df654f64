"""Grants bonuses, and pays each at most once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from weighin.errors import InputError
from weighin.fieldwork.connections import client
from weighin.fieldwork.models import Connection, Outcome
from weighin.payments.ledger import Ledger
from weighin.payments.models import Bonus
from weighin.platforms.prolific import BONUSES_A_CALL, ProlificError
from weighin.studies.lifecycle import lock
from weighin.studies.log import record

AUDIENCES = {
    "complete": ("Everyone who completed", Q(outcome=Outcome.COMPLETE)),
    "screened": (
        "Everyone screened out or over quota",
        Q(outcome__in=[Outcome.SCREENED_OUT, Outcome.OVER_QUOTA]),
    ),
}
MAX_BONUS = 1000


class Due(NamedTuple):
    pk: int
    external_id: str
    submission_id: str
    remote_study: str | None
    cents: int


def money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def of_ledger(ledger: Ledger, state: str | None = None) -> QuerySet[Bonus]:
    bonuses = Bonus.objects.filter(
        participant__study=ledger.study, participant__source=ledger.source.key
    )
    return bonuses.filter(state=state) if state else bonuses


def payable(ledger: Ledger) -> QuerySet[Any]:
    """Once the platform has said who came, an id that it does not know is not paid."""
    known = Q(reported__isnull=False) if ledger.has_table else Q(identified=True)
    by_default = Q(decision=None) & (Q(reported=None) | ~Q(reported__in=["returned", "rejected"]))
    return ledger.people.filter(known).filter(by_default | Q(decision=True))


@transaction.atomic
def grant(ledger: Ledger, who: Q, amount: Decimal, reason: str, user: User | None) -> int:
    """Nobody gets two bonuses for one reason, so granting again reaches only the newcomers."""
    reason = " ".join(reason.split()).casefold()
    people = payable(ledger).filter(who).exclude(bonuses__reason=reason)
    granted = Bonus.objects.bulk_create(
        (
            Bonus(participant_id=person, reason=reason, cents=int(amount * 100))
            for person in people.values_list("pk", flat=True)
        ),
        batch_size=2000,
        ignore_conflicts=True,
    )
    if not granted:
        raise InputError(
            "No bonus was added. They have one for this reason already, or cannot be paid: "
            "a returned or rejected submission first needs your decision to pay it."
        )
    detail = f"{ledger.source.currency} {amount:.2f} each to {len(granted)}: {reason}"
    record(ledger.study, user, "bonus granted", detail)
    return len(granted)


def _due(ledger: Ledger) -> QuerySet[Bonus]:
    return of_ledger(ledger, Bonus.State.DUE).filter(participant__in=payable(ledger).values("pk"))


def due(ledger: Ledger) -> list[Due]:
    return _with_ids(_due(ledger))


def listed(ledger: Ledger) -> list[Due]:
    return _with_ids(of_ledger(ledger, Bonus.State.LISTED))


@transaction.atomic
def make_list(ledger: Ledger, user: User | None) -> None:
    lock(ledger.study)
    if of_ledger(ledger, Bonus.State.LISTED).exists():
        raise InputError("Mark the bonuses on the last list as paid or not paid first.")
    if not move(ledger, _due(ledger), Bonus.State.LISTED, user):
        raise InputError("None of these people can be paid yet. Look at the mismatches.")


def _with_ids(bonuses: QuerySet[Bonus]) -> list[Due]:
    names = ("external_id", "submission_id")
    ids = (Coalesce(f"participant__submission__{name}", f"participant__{name}") for name in names)
    rows = bonuses.values_list("pk", *ids, "participant__submission__remote_study", "cents")
    return list(map(Due._make, rows.order_by("pk")))


def summed(bonuses: Iterable[Due], key: str) -> dict[str, Decimal]:
    cents: Counter[str] = Counter()
    for bonus in bonuses:
        cents[getattr(bonus, key)] += bonus.cents
    return {name: money(total) for name, total in cents.items()}


@transaction.atomic
def move(ledger: Ledger, bonuses: QuerySet[Bonus], state: str | None, user: User | None) -> int:
    """By a researcher's hand. A state of None cancels them."""
    count = bonuses.update(state=state) if state else bonuses.delete()[0]
    record(
        ledger.study, user, f"bonuses marked {state}" if state else "bonuses cancelled", str(count)
    )
    return count


def send(ledger: Ledger, connection: Connection, confirmed: Collection[int]) -> None:
    api, wanted = client(connection), set(confirmed)
    by_study = defaultdict(list)
    for bonus in due(ledger):
        if bonus.pk in wanted and bonus.remote_study:
            by_study[bonus.remote_study].append(bonus)
    for remote_study, bonuses in by_study.items():
        for start in range(0, len(bonuses), BONUSES_A_CALL):
            batch = bonuses[start : start + BONUSES_A_CALL]
            batch_id = api.prepare_bonuses(remote_study, summed(batch, "submission_id"))
            rows = Bonus.objects.filter(pk__in=[bonus.pk for bonus in batch])
            # Committed first, so that neither a crash nor a second worker can pay them again.
            with transaction.atomic():
                if rows.filter(state=Bonus.State.DUE).update(state=Bonus.State.UNSURE) < len(batch):
                    raise InputError(
                        "These bonuses changed while they were being paid. Check them."
                    )
            try:
                api.pay_bonuses(batch_id)
            except ProlificError as error:
                if error.refused:
                    rows.update(state=Bonus.State.DUE)
                    raise InputError(f"{error} These bonuses were not paid.") from error
                raise InputError(
                    f"{error} {len(batch)} bonuses may or may not have been paid. Look on Prolific."
                ) from error
            rows.update(state=Bonus.State.PAID)

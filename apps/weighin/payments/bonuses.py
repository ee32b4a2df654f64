"""Grants bonuses, and pays each at most once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from weighin.errors import InputError
from weighin.fieldwork.connections import client
from weighin.fieldwork.matching import refuse_without_ids
from weighin.fieldwork.models import Connection, Outcome, Participant
from weighin.fieldwork.turns import in_turns
from weighin.payments.ledger import Ledger
from weighin.payments.models import Bonus
from weighin.payments.rules import SCREENED
from weighin.platforms.prolific import BONUSES_A_CALL, ProlificError
from weighin.studies.lifecycle import lock
from weighin.studies.log import record

AUDIENCES = {
    "complete": ("Everyone who completed", Q(outcome=Outcome.COMPLETE)),
    "screened": (
        "Everyone screened out or over quota",
        Q(outcome__in=SCREENED),
    ),
}
MAX_BONUS = 1000
BY_HAND = {"due": ("cancel",), "listed": ("paid", "due"), "unsure": ("paid", "due")}
"""From each state, where a researcher can take a bonus."""


class Due(NamedTuple):
    pk: int
    external_id: str
    submission_id: str
    remote_study: str | None
    cents: int


def money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def _plain(reason: str) -> str:
    return " ".join(reason.replace("\0", "").split()).casefold()[:100]


def of_ledger(ledger: Ledger, state: str | None = None) -> QuerySet[Bonus]:
    bonuses = Bonus.objects.filter(
        participant__study=ledger.study, participant__source=ledger.source.key
    )
    return bonuses.filter(state=state) if state else bonuses


class Round(NamedTuple):
    reason: str
    state: str
    people: int
    total: Decimal


def rounds(ledger: Ledger) -> list[Round]:
    groups = of_ledger(ledger).values_list("reason", "state").order_by("reason", "state")
    return [
        Round(reason, state, people, money(cents))
        for reason, state, people, cents in groups.annotate(Count("pk"), Sum("cents"))
    ]


def payable(ledger: Ledger) -> QuerySet[Any]:
    """Once the platform has said who came, an id that it does not know is not paid."""
    known = Q(reported__isnull=False) if ledger.has_table else Q(identified=True)
    by_default = Q(decision=None) & (Q(reported=None) | ~Q(reported__in=["returned", "rejected"]))
    return ledger.people.filter(known).filter(by_default | Q(decision=True))


def grant(ledger: Ledger, who: Q, amount: Decimal, reason: str, user: User | None) -> int:
    """Nobody gets two bonuses for one reason, so granting again reaches only the newcomers."""
    refuse_without_ids(ledger.study)
    reason, cents, granted = _plain(reason), int(amount * 100), 0
    people = payable(ledger).filter(who).exclude(bonuses__reason=reason)
    for batch in in_turns(list(people.order_by("pk").values_list("pk", flat=True))):
        with transaction.atomic():
            refuse_without_ids(lock(ledger.study))
            # Some may have been erased since, or reached by a second click.
            left = Participant.objects.filter(pk__in=batch).exclude(bonuses__reason=reason)
            keys = left.order_by("pk").values_list("pk", flat=True)
            rows = [Bonus(participant_id=key, reason=reason, cents=cents) for key in keys]
            granted += len(Bonus.objects.bulk_create(rows))
    if not granted:
        raise InputError(
            "No bonus was added. They have one for this reason already, or cannot be paid: "
            "a returned or rejected submission first needs your decision to pay it."
        )
    detail = f"{ledger.source.currency} {amount:.2f} each to {granted}: {reason}"
    record(ledger.study, user, "bonus granted", detail)
    return granted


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
    if not _move(ledger, _due(ledger), Bonus.State.LISTED, user):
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
def settle(
    ledger: Ledger, reason: str, was: str, now: str, user: User | None, *, seen: str | None = None
) -> int:
    """By a researcher's hand. `seen` is the number of people that they were shown."""
    if now not in BY_HAND.get(was, ()):
        raise InputError("Those bonuses cannot be changed in that way.")
    lock(ledger.study)
    rows = of_ledger(ledger, was).filter(reason=_plain(reason))
    if seen not in (None, str(count := rows.count())):
        raise InputError("These bonuses have changed since you saw them. Look at them again.")
    if not count:
        raise InputError(f"No bonus for “{reason}” is {was}.")
    return _move(ledger, rows, None if now == "cancel" else now, user)


def _move(ledger: Ledger, bonuses: QuerySet[Bonus], state: str | None, user: User | None) -> int:
    """A state of None cancels them."""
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
                lock(ledger.study)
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

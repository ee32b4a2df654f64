"""Counts the places that are held, and gives a newcomer a condition and a block of items."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from random import Random, randrange
from time import monotonic
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Count, Q, QuerySet
from django.db.models.sql import Query

from weighin.fieldwork.exclusion import judged, silence_began
from weighin.fieldwork.models import RELEASING, Outcome
from weighin.fieldwork.sql import rows_of
from weighin.studies.definition import Definition
from weighin.studies.models import Study, Version

SETTLED_AT_ONCE = 2000
SETTLE_EVERY = 20
CROWD = 200
"""People under way."""
_SOME_TIME, _SOME_NUMBER = datetime(1970, 1, 1, tzinfo=UTC), 2**31 - 1


class Place(NamedTuple):
    condition: str
    block: int
    quotas: str = ""
    """Their names, separated by spaces."""


def _blocks(definition: Definition) -> range:
    return range(max(step.block_count() for step in definition.steps))


def _is_limited(definition: Definition) -> bool:
    cells = len(definition.conditions) * len(_blocks(definition))
    return bool(definition.places or definition.quotas or cells > 1)


def _holders(people: QuerySet[Any]) -> QuerySet[Any]:
    return people.filter(
        Q(submission=None) | ~Q(submission__status__in=RELEASING),
        status__in=[Outcome.COMPLETE, Outcome.IN_PROGRESS],
        doubt="",
    )


def held_by(study: Study, **people: object) -> Counter[Place]:
    """By usable completions and people in progress. Not counted if nothing depends on it."""
    if not _is_limited(study.definition):
        return Counter()
    counts = (
        _holders(judged(study)).filter(**people).values_list(*Place._fields).annotate(Count("pk"))
    )
    return Counter({Place(*place): count for *place, count in counts})


@lru_cache(maxsize=128)
def _statement(study_id: int, digest: str, **people: object) -> tuple[str, tuple[Any, ...]]:
    """Building it takes longer than running it, and every arrival waits its turn for both."""
    study = Study(pk=study_id, version=Version(digest=digest))
    holders = _holders(judged(study, silent_since=_SOME_TIME)).filter(**people)
    query: Query = holders.values_list(*Place._fields).annotate(Count("pk")).query
    return query.sql_with_params()


def held_lately(study: Study, *, from_number: int | None = None) -> Counter[Place]:
    """By those who are not yet tallied, or else by those from that number on."""
    people = {"tallied": False} if from_number is None else {"number__gte": _SOME_NUMBER}
    statement, values = _statement(study.pk, study.digest, **people)
    adapt = connection.ops.adapt_datetimefield_value
    filled = {adapt(_SOME_TIME): adapt(silence_began(study)), _SOME_NUMBER: from_number}
    rows = rows_of(statement, [filled.get(one, one) for one in values])
    return Counter({Place(*place): count for *place, count in rows})


def _settle(study: Study) -> None:
    """Moves those who have left into the tally on the study's row, where they cost nothing more."""
    recent = study.participants.filter(tallied=False)
    # The silent hold nothing, and their next answer takes them out of the tally again.
    recent.filter(outcome=Outcome.IN_PROGRESS, last_seen_at__lt=silence_began(study)).update(
        tallied=True
    )
    ended = recent.exclude(outcome=Outcome.IN_PROGRESS)
    keys = list(ended.values_list("pk", flat=True)[:SETTLED_AT_ONCE])
    if study.tally is None or len(keys) == SETTLED_AT_ONCE:
        ended.update(tallied=True)
        tally = held_by(study, tallied=True, outcome=Outcome.COMPLETE)
    elif keys:
        tally = _tally(study) + held_by(study, pk__in=keys)
        recent.filter(pk__in=keys).update(tallied=True)
    else:
        return
    study.tally = [[*place, count] for place, count in tally.items()]
    study.save(update_fields=["tally"])


def _tally(study: Study) -> Counter[Place]:
    return Counter({Place(*place): count for *place, count in study.tally or ()})


def places_held(study: Study) -> Counter[Place]:
    """For a locked study. It is exact either way, and settling now and then keeps it quick."""
    if not _is_limited(study.definition):
        return Counter()
    if study.tally is None or randrange(SETTLE_EVERY) == 0:
        _settle(study)
    return _tally(study) + held_lately(study)


class _Count(NamedTuple):
    revision: int
    at: float
    before_number: int
    held: Counter[Place]


_last_counts: dict[int, _Count] = {}


def places_held_before(study: Study, number: int) -> Counter[Place]:
    """For the arrival who gets that number, in a locked study.

    Counting everybody who is under way is most of an arrival's turn. In a crowd, a count is used for a
    second, with the newcomers added. A time-out or a failed check is then noticed that much later.
    """
    last, now = _last_counts.get(study.pk), monotonic()
    if last and last.revision == study.revision and now - last.at < 1:
        return last.held + held_lately(study, from_number=last.before_number)
    held = places_held(study)
    if held.total() - _tally(study).total() >= CROWD:
        _last_counts[study.pk] = _Count(study.revision, now, number, held)
    return held


def reached_target(study: Study) -> bool:
    """For a locked study: whether usable completions alone fill its places."""
    _settle(study)
    return bool(study.definition.places and _tally(study).total() >= study.definition.places)


def full_quotas(study: Study, names: Iterable[str]) -> list[str]:
    held, quotas = places_held(study), study.definition.quotas
    return [
        name
        for name in names
        if name in quotas
        and sum(count for place, count in held.items() if name in place.quotas.split())
        >= quotas[name].places
    ]


def least_filled(definition: Definition, held: Counter[Place], random: Random) -> Place:
    """At random among the least-filled conditions, then among that condition's least-filled blocks."""
    filled: Counter[object] = Counter()
    for (condition, block, _), count in held.items():
        filled.update({condition: count, (condition, block): count})
    condition = min(definition.conditions, key=lambda name: (filled[name], random.random()))
    block = min(_blocks(definition), key=lambda block: (filled[condition, block], random.random()))
    return Place(condition, block)

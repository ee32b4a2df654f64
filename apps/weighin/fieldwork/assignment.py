"""Counts the places that are held, and gives a newcomer a condition and a block of items."""

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from django.db.models import Count, Q

from weighin.fieldwork.exclusion import judged, silent
from weighin.fieldwork.models import RELEASING, Outcome
from weighin.studies.definition import Definition
from weighin.studies.models import Study

SETTLED_AT_ONCE = 2000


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


def held_by(study: Study, **people: object) -> Counter[Place]:
    """By usable completions and people in progress. Not counted if nothing depends on it."""
    if not _is_limited(study.definition):
        return Counter()
    holders = judged(study).filter(
        status__in=[Outcome.COMPLETE, Outcome.IN_PROGRESS], doubt="", **people
    )
    holders = holders.filter(Q(submission=None) | ~Q(submission__status__in=RELEASING))
    counts = holders.values_list(*Place._fields).annotate(Count("pk"))
    return Counter({Place(*place): count for *place, count in counts})


def places_held(study: Study) -> Counter[Place]:
    """For a locked study. Those who have left are counted once, into a tally on the study's row."""
    if not _is_limited(study.definition):
        return Counter()
    recent = study.participants.filter(tallied=False)
    # The silent hold nothing, and their next answer takes them out of the tally again.
    recent.filter(silent(study)).update(tallied=True)
    ended = list(
        recent.exclude(outcome=Outcome.IN_PROGRESS).values_list("pk", flat=True)[:SETTLED_AT_ONCE]
    )
    if study.tally is None:
        tally = held_by(study, tallied=True, outcome=Outcome.COMPLETE)
    else:
        tally = Counter({Place(*place): count for *place, count in study.tally})
    if ended:
        tally += held_by(study, pk__in=ended)
        recent.filter(pk__in=ended).update(tallied=True)
    if ended or study.tally is None:
        study.tally = [[*place, count] for place, count in tally.items()]
        study.save(update_fields=["tally"])
    return tally + held_by(study, tallied=False)


def reached_target(study: Study) -> bool:
    """For a locked study: whether usable completions alone fill its places."""
    places_held(study)
    completed = sum(count for *_, count in study.tally or ())
    return bool(study.definition.places and completed >= study.definition.places)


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

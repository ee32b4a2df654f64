"""Gives a newcomer a condition and a block of items."""

from collections import Counter
from random import Random

from django.db.models import Count

from weighin.fieldwork.exclusion import judged
from weighin.fieldwork.models import Outcome
from weighin.studies.definition import Definition
from weighin.studies.models import Study

Place = tuple[str, int]
"""A condition and a block."""


def _blocks(definition: Definition) -> range:
    return range(max(step.block_count() for step in definition.steps))


def places_held(study: Study, **only: object) -> Counter[Place]:
    """By usable completions and people in progress. Not counted if nothing depends on it."""
    definition = study.definition
    if not definition.places and len(definition.conditions) * len(_blocks(definition)) == 1:
        return Counter()
    holders = judged(study).filter(
        status__in=[Outcome.COMPLETE, Outcome.IN_PROGRESS], doubt="", **only
    )
    counts = holders.values_list("condition", "block").annotate(Count("pk"))
    return Counter({(condition, block): count for condition, block, count in counts})


def least_filled(definition: Definition, held: Counter[Place], random: Random) -> Place:
    """At random among the least-filled conditions, then among that condition's least-filled blocks."""
    filled: Counter[str] = Counter()
    for (condition, _), count in held.items():
        filled[condition] += count
    condition = min(definition.conditions, key=lambda name: (filled[name], random.random()))
    return condition, min(
        _blocks(definition), key=lambda block: (held[condition, block], random.random())
    )

"""Gives a newcomer a place, a condition and a block of items."""

from collections import Counter
from random import Random

from django.db.models import Count

from weighin.fieldwork.exclusion import judged
from weighin.fieldwork.models import Outcome
from weighin.studies.models import Study


def assign(study: Study, random: Random, *, capped: bool, balanced: bool) -> tuple[str, int] | None:
    """At random among the least-filled conditions, then blocks. None if the study is full.

    Usable completions and people in progress fill a place. The caller holds the study's lock.
    """
    definition = study.definition
    conditions = list(definition.conditions)
    blocks = range(max(step.block_count() for step in definition.steps))
    places = definition.places if capped else None
    held: Counter[tuple[str, int]] = Counter()
    if places or (balanced and len(conditions) * len(blocks) > 1):
        holders = judged(study).filter(status__in=[Outcome.COMPLETE, Outcome.IN_PROGRESS], doubt="")
        for condition, block, count in holders.values_list("condition", "block").annotate(
            Count("pk")
        ):
            held[condition, block] = count
    if places and held.total() >= places:
        return None
    filled: Counter[str] = Counter()
    for (condition, _), count in held.items():
        filled[condition] += count
    condition = min(conditions, key=lambda name: (filled[name], random.random()))
    return condition, min(blocks, key=lambda block: (held[condition, block], random.random()))

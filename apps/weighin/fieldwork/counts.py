"""How a study's fieldwork stands."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count

from weighin.fieldwork.exclusion import Stage, funnel, judged
from weighin.fieldwork.models import Outcome
from weighin.studies.models import Study


@dataclass(frozen=True)
class Attrition:
    """What became of the people assigned to one condition. The last four add up to `assigned`."""

    condition: str
    assigned: int
    in_progress: int
    left: int
    """Abandoned, withdrew, or were screened out."""
    excluded: int
    """By a quality rule."""
    included: int


Fates = Counter[tuple[str, str, str]]
"""How many people have each status, exclusion and condition."""


def attrition(conditions: Iterable[str], people: Fates) -> list[Attrition]:
    """Conditions since removed come last."""
    fates: dict[str, Counter[str]] = {name: Counter() for name in conditions if name}
    for (status, exclusion, condition), count in people.items():
        if condition:
            fate = "excluded" if status in (Outcome.COMPLETE, Outcome.FAILED_CHECK) else "left"
            fate = "in_progress" if status == Outcome.IN_PROGRESS else fate
            fates.setdefault(condition, Counter())[fate if exclusion else "included"] += count
    kinds = ("in_progress", "left", "excluded", "included")
    return [
        Attrition(name, count.total(), *(count[kind] for kind in kinds))
        for name, count in fates.items()
    ]


@dataclass(frozen=True)
class Counts:
    outcomes: dict[str, int]
    funnel: list[Stage]
    conditions: list[Attrition]
    quotas: Counter[str]
    """The places held under each."""

    @property
    def began(self) -> int:
        return self.funnel[0].left

    @property
    def included(self) -> int:
        return self.funnel[-1].left


def count_participants(study: Study) -> Counts:
    fates: Fates = Counter()
    statuses, exclusions, quotas = Counter[str](), Counter[str](), Counter[str]()
    groups = (
        judged(study)
        .values_list("status", "exclusion", "condition", "quotas")
        .annotate(Count("pk"))
    )
    for status, exclusion, condition, names, count in groups:
        fates[status, exclusion, condition] += count
        statuses[status] += count
        exclusions[exclusion] += count
        if status == Outcome.IN_PROGRESS or (status == Outcome.COMPLETE and not exclusion):
            quotas.update(dict.fromkeys(names.split(), count))
    return Counts(
        {outcome: statuses[outcome] for outcome in Outcome.values},
        funnel(exclusions),
        attrition(study.definition.conditions, fates),
        quotas,
    )

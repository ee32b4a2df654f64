"""How a study's fieldwork stands."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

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


def attrition(conditions: Iterable[str], people: Iterable[tuple[str, str, str]]) -> list[Attrition]:
    """From each person's status, exclusion and condition. Conditions since removed come last."""
    fates: dict[str, Counter[str]] = {name: Counter() for name in conditions if name}
    for status, exclusion, condition in people:
        if condition:
            fate = "excluded" if status in (Outcome.COMPLETE, Outcome.FAILED_CHECK) else "left"
            fate = "in_progress" if status == Outcome.IN_PROGRESS else fate
            fates.setdefault(condition, Counter())[fate if exclusion else "included"] += 1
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

    @property
    def began(self) -> int:
        return self.funnel[0].left

    @property
    def included(self) -> int:
        return self.funnel[-1].left


def count_participants(study: Study) -> Counts:
    rows = list(judged(study).values_list("status", "exclusion", "condition"))
    statuses = Counter(status for status, _, _ in rows)
    return Counts(
        {outcome: statuses[outcome] for outcome in Outcome.values},
        funnel(exclusion for _, exclusion, _ in rows),
        attrition(study.definition.conditions, rows),
    )

"""How a study's fieldwork stands."""

from collections import Counter
from dataclasses import dataclass

from weighin.fieldwork.exclusion import Stage, funnel, judged
from weighin.fieldwork.models import Outcome
from weighin.studies.models import Study


@dataclass(frozen=True)
class Counts:
    outcomes: dict[str, int]
    funnel: list[Stage]

    @property
    def began(self) -> int:
        return self.funnel[0].left

    @property
    def included(self) -> int:
        return self.funnel[-1].left


def count_participants(study: Study) -> Counts:
    rows = list(judged(study).values_list("status", "exclusion"))
    statuses = Counter(status for status, _ in rows)
    return Counts(
        {outcome: statuses[outcome] for outcome in Outcome.values},
        funnel(exclusion for _, exclusion in rows),
    )

"""A choice study with one planted minority: is it found, and how precise are the utilities?"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.adaptive import Questioner
from weighin.science.choices.analysis import estimate_utilities
from weighin.science.choices.search import MIN_PEOPLE
from weighin.science.choices.simulation import PLANTED_SD, simulate_study, typical_gaps
from weighin.science.planning.power import Trial
from weighin.science.tasks import Design


def is_found(planted: Booleans, segment: Integers, flagged: Booleans) -> bool:
    """Whether one of several segments holds most of the planted people, and is mostly made of them."""
    sizes = np.bincount(segment[~flagged])
    shared = np.bincount(segment[~flagged], planted[~flagged])
    matches = (2 * shared > planted.sum()) & (2 * shared > sizes)
    return bool(np.count_nonzero(sizes) > 1 and matches.any())


@dataclass(frozen=True)
class SegmentScenario:
    usual_runs: ClassVar[int] = 80
    runs_a_part: ClassVar[int] = 10

    design: Design
    questioner: Questioner | None
    metric: str
    """What the segment cares about."""
    share: float
    """Of the people who do not answer at random."""
    strength: float
    """Each group's mean utility for its own metric, per typical gap."""
    random_share: float

    @property
    def usual_metric(self) -> str:
        """What everybody else cares about. With one metric, they want less of it."""
        return next((name for name in self.design.metrics if name != self.metric), self.metric)

    def population(self, people: int, generator: np.random.Generator) -> tuple[Floats, Booleans]:
        """Utilities in the metrics' own units, and who is in the segment."""
        metrics = np.array(self.design.metrics)
        own = 1.0 * (metrics == self.metric)
        usual = 1.0 * (metrics == self.usual_metric) if len(metrics) > 1 else -own
        careful = generator.random(people) >= self.random_share
        planted = careful & (generator.random(people) < self.share)
        means = self.strength * np.where(planted[:, None], own, usual)
        utilities = generator.normal(means, PLANTED_SD) * careful[:, None]
        return utilities / typical_gaps(self.design), planted

    def trial(self, included: int, tasks: int, generator: np.random.Generator) -> Trial:
        """Measures `person_error`, and each metric's `margin_NAME` for its mean, per typical gap."""
        if included < MIN_PEOPLE:
            return Trial({"segment": False})
        utilities, planted = self.population(included, generator)
        choices = simulate_study(self.design, self.questioner, utilities, tasks, generator)
        usable, estimates = estimate_utilities(choices, int(generator.integers(2**32)))
        columns = [self.design.metrics.index(name) for name in usable]
        gaps, mean = typical_gaps(self.design)[columns], estimates.population_mean
        errors = (estimates.utilities - utilities[:, columns]) * gaps
        margins = (mean.high - mean.low) / 2 * gaps
        return Trial(
            {"segment": is_found(planted, estimates.segment, estimates.flagged)},
            {
                "person_error": float(np.sqrt(np.mean(errors**2))),
                "widest_margin": float(margins.max()),
                **{f"margin_{name}": float(one) for name, one in zip(usable, margins, strict=True)},
            },
        )

"""Repeats a simulated study at each size, and counts how often its analysis finds what was planted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from weighin.science.rates import wilson_interval
from weighin.science.work import Progress, Start, ignore_progress, run_here

TARGET = 0.8
FIRST_LOOK = 4
"""Unless the runs are given, one in this many comes first, and the rest only where it leaves doubt."""


class Trial(NamedTuple):
    """One simulated study, after its analysis."""

    found: Mapping[str, bool]
    measured: Mapping[str, float] = {}


class Scenario(Protocol):
    """What is planted, and the analysis that looks for it. It must be picklable."""

    usual_runs: ClassVar[int]
    runs_a_part: ClassVar[int]

    def trial(self, included: int, tasks: int, generator: np.random.Generator) -> Trial: ...


class Chance(NamedTuple):
    hits: int
    runs: int

    @property
    def value(self) -> float:
        return self.hits / self.runs

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. It covers the error of simulating, not that of the assumptions."""
        return wilson_interval(self.value, self.runs, self.runs)

    @property
    def enough(self) -> bool:
        return self.interval[0] >= TARGET

    @property
    def in_doubt(self) -> bool:
        return self.interval[0] < TARGET <= self.interval[1]


@dataclass(frozen=True)
class Point:
    people: int
    """Before exclusions."""
    tasks: int
    trials: Sequence[Trial]

    def chance(self, name: str) -> Chance:
        return Chance(sum(trial.found[name] for trial in self.trials), len(self.trials))

    def typical(self, name: str) -> float:
        """The median over the runs that could measure it."""
        values = np.array([trial.measured.get(name, np.nan) for trial in self.trials])
        return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan


def simulate_grid(
    scenario: Scenario,
    sizes: Sequence[int],
    task_counts: Sequence[int],
    *,
    exclusion_rate: float = 0,
    runs: int | None = None,
    seed: int = 0,
    start: Start = run_here,
    progress: Progress = ignore_progress,
) -> list[Point]:
    """Every run has a seed of its own, so no number depends on the rest of the grid or on `start`."""
    trials: dict[tuple[int, int], list[Trial]] = {key: [] for key in product(sizes, task_counts)}

    def extend(keys: Sequence[tuple[int, int]], total: int, begin: float, end: float) -> None:
        parts: list[tuple[tuple[int, int], Callable[[], list[Trial]]]] = []
        for key in keys:
            for first in range(len(trials[key]), total, scenario.runs_a_part):
                numbers = range(first, min(first + scenario.runs_a_part, total))
                part = partial(_repeat, scenario, *key, exclusion_rate, seed, numbers)
                parts.append((key, start(part)))
        for done, (key, finish) in enumerate(parts):
            progress(begin + (end - begin) * done / len(parts), f"Simulating {key[0]:,} people")
            trials[key] += finish()

    def points() -> list[Point]:
        return [Point(*key, made) for key, made in trials.items()]

    if runs:
        extend(list(trials), runs, 0, 1)
        return points()
    extend(list(trials), scenario.usual_runs // FIRST_LOOK, 0, 0.5)
    doubtful = [
        (point.people, point.tasks)
        for point in points()
        if any(point.chance(name).in_doubt for name in point.trials[0].found)
    ]
    extend(doubtful, scenario.usual_runs, 0.5, 1)
    return points()


def _repeat(
    scenario: Scenario, people: int, tasks: int, exclusion_rate: float, seed: int, numbers: range
) -> list[Trial]:
    generators = (np.random.default_rng([seed, people, tasks, number]) for number in numbers)
    return [
        scenario.trial(int(generator.binomial(people, 1 - exclusion_rate)), tasks, generator)
        for generator in generators
    ]

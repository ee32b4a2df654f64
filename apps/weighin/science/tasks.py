"""Random tasks: a table of cases and two models' predictions for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from weighin.science.metrics import PUBLISHED_METRICS, Case, measure

Item = TypeVar("Item")
MAX_DRAWS = 2000


class ImpossibleDesignError(ValueError):
    """No table with these counts defines every metric and separates the two models."""


@dataclass(frozen=True)
class Design:
    """The defaults are the published job-matching design."""

    metrics: tuple[str, ...] = PUBLISHED_METRICS
    cases: int = 10
    disagreements: int = 2
    shared_error_rate: float = 0.0


@dataclass(frozen=True)
class Task:
    cases: tuple[Case, ...]
    predictions: tuple[tuple[int, ...], tuple[int, ...]]
    values: tuple[tuple[float, ...], tuple[float, ...]]

    def swapped(self) -> "Task":
        return Task(self.cases, self.predictions[::-1], self.values[::-1])

    def reordered(self, rows: Sequence[int]) -> "Task":
        first, second = (tuple(side[row] for row in rows) for side in self.predictions)
        return Task(tuple(self.cases[row] for row in rows), (first, second), self.values)


def shuffled(items: Sequence[Item], random: Random) -> list[Item]:
    """A random order. Of `Random`'s methods only `random()` is stable across Python versions."""
    return sorted(items, key=lambda _: random.random())


_CASES = [Case(code >> 2, code >> 1 & 1, code & 1) for code in range(8)]


def task_of(
    cases: tuple[Case, ...], first: Sequence[int], second: Sequence[int], metrics: Sequence[str]
) -> Task | None:
    """None unless every metric is defined for both models and at least one differs."""
    first_values, second_values = measure(cases, first, metrics), measure(cases, second, metrics)
    if first_values and second_values and first_values != second_values:
        return Task(cases, (tuple(first), tuple(second)), (first_values, second_values))
    return None


def predict(
    design: Design, cases: tuple[Case, ...], error_rates: tuple[float, float], random: Random
) -> Task | None:
    """Two models for these cases. `error_rates` are for negative and for positive cases."""
    first = [case.outcome ^ (random.random() < error_rates[case.outcome]) for case in cases]
    second = first.copy()
    for row in shuffled(range(design.cases), random)[: design.disagreements]:
        first[row] = int(random.random() < 0.5)
        second[row] = 1 - first[row]
    return task_of(cases, first, second, design.metrics)


def draw_task(design: Design, random: Random) -> Task:
    rates = (design.shared_error_rate, design.shared_error_rate)
    for _ in range(MAX_DRAWS):
        cases = tuple(_CASES[int(random.random() * 8)] for _ in range(design.cases))
        if task := predict(design, cases, rates, random):
            return task
    raise ImpossibleDesignError("No task with these counts defines every metric.")

"""Runs a plan's simulations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from weighin.analysis.planning.cost import Tariff
from weighin.analysis.planning.outline import Goal, Outline
from weighin.science.planning.power import Point, simulate_grid
from weighin.science.work import Progress, Start, ignore_progress, run_here


@dataclass(frozen=True)
class Plan(Outline):
    curves: Sequence[tuple[Goal, Sequence[Point]]]

    @cached_property
    def tariff(self) -> Tariff:
        return Tariff(self.definition, self.own_tasks)

    def included(self, people: int) -> float:
        return people * (1 - self.options.exclusion_rate)

    def cheapest(self, points: Sequence[Point], chance: str) -> Point | None:
        """Of those whose whole interval reaches the target."""
        enough = (point for point in points if point.chance(chance).enough)
        return min(enough, key=lambda one: one.people * self.tariff.length(one.tasks), default=None)

    def advised(self, points: Sequence[Point], chance: str) -> Point | None:
        """The study as it is designed comes first, since another task count means editing it."""
        as_designed = [point for point in points if point.tasks == self.own_tasks]
        return self.cheapest(as_designed, chance) or self.cheapest(points, chance)

    @cached_property
    def recommended(self) -> Point | None:
        """For the first chance of the first goal."""
        if not self.curves:
            return None
        goal, points = self.curves[0]
        return self.advised(points, next(iter(goal.chances)))


def make_plan(
    outline: Outline, *, start: Start = run_here, progress: Progress = ignore_progress
) -> Plan:
    options, goals = outline.options, outline.goals

    def simulate(place: int, goal: Goal) -> list[Point]:
        def report(share: float, message: str) -> None:
            progress((place + share) / len(goals), f"{goal.title}: {message.lower()}")

        return simulate_grid(
            goal.scenario,
            outline.sizes,
            goal.task_counts,
            exclusion_rate=options.exclusion_rate,
            runs=options.runs,
            seed=options.seed,
            start=start,
            progress=report,
        )

    curves = [(goal, simulate(place, goal)) for place, goal in enumerate(goals)]
    return Plan(**vars(outline), curves=curves)

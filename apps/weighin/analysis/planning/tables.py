"""A plan's tables: for reading, and as CSV."""

from collections.abc import Iterator, Sequence

import numpy as np

from weighin.analysis.conditions.sample import EVERYONE
from weighin.analysis.document import Cell, Grid
from weighin.analysis.planning.outline import Goal, system_errors
from weighin.analysis.planning.plan import Plan
from weighin.analysis.wording import counted, number, people, percent, percent_between, words
from weighin.science.choices.simulation import typical_gaps
from weighin.science.planning.exposure import Exposure, exposure
from weighin.science.planning.power import Point
from weighin.science.planning.segments import SegmentScenario
from weighin.steps.advised_labelling import AdvisedLabelling
from weighin.tables.writer import csv_bytes

PRECISION = {"person_error": "Personal error", "widest_margin": "Mean's margin"}


def chance_grid(plan: Plan, goal: Goal, points: Sequence[Point]) -> Grid:
    precision = PRECISION if isinstance(goal.scenario, SegmentScenario) else {}

    def row(point: Point) -> Iterator[Cell | str]:
        yield f"{point.people:,}"
        yield from [str(point.tasks)] * bool(point.tasks)
        for chance in map(point.chance, goal.chances):
            yield Cell(
                percent(chance.value), percent_between(*chance.interval), "high" * chance.enough
            )
        yield from (number(point.typical(name)) for name in precision)
        yield from _outlay(plan, point.people, point.tasks).values()
        yield f"{len(point.trials):,}"

    header = [
        "People",
        *[f"{plan.noun.capitalize()}s"] * bool(plan.own_tasks),
        *goal.chances.values(),
        *precision.values(),
        *_outlay(plan, 1, plan.own_tasks),
        "Runs",
    ]
    caption = f"{goal.title}: chances with 95% intervals."
    if precision:
        caption += (
            " The error is the root mean square distance from a person's true utilities. The margin "
            "is half the 95% interval of the population's mean, for the least certain metric. Both "
            "are medians over the runs, per typical gap."
        )
    if plan.effect and "pair" in goal.chances and not precision:
        caption += " The pair is {} and {}.".format(*plan.effect.contrast.pair_names)
    ordered = sorted(points, key=lambda point: (point.tasks, point.people))
    return Grid(caption, header, [list(row(point)) for point in ordered])


def cost_grid(plan: Plan) -> Grid:
    """For a study with nothing to compare."""
    rows = [
        [f"{size:,}", str(tasks), *_outlay(plan, size, tasks).values()]
        for tasks in plan.task_counts
        for size in plan.sizes
    ]
    header = ["People", "Texts", *_outlay(plan, 1, plan.own_tasks)]
    return Grid("What each size would take.", header, rows)


def _outlay(plan: Plan, size: int, tasks: int) -> dict[str, str]:
    tariff, cells = plan.tariff, {"Included": f"{plan.included(size):,.0f}"}
    if minutes := tariff.minutes(tasks):
        cells["Minutes"] = number(minutes, 1)
    if cost := tariff.cost(size, tasks):
        cells[f"Cost, {tariff.source.currency}"] = f"{cost:,.2f}"
    return cells


def margin_grid(plan: Plan, scenario: SegmentScenario, point: Point) -> Grid:
    rows = [
        [words(metric), number(margin), number(margin / gap, None)]
        for metric, gap in zip(scenario.design.metrics, typical_gaps(scenario.design), strict=True)
        for margin in [point.typical(f"margin_{metric}")]
    ]
    caption = (
        f"Half the 95% interval of each mean utility, for {people(point.people)} with "
        f"{counted(point.tasks, plan.noun)}. The planted taste is {scenario.strength:g} per typical gap."
    )
    return Grid(caption, ["Metric", "Per typical gap", "In the metric's units"], rows)


def exposures(plan: Plan) -> dict[int, dict[str, Exposure]]:
    """By number of texts, then condition. Empty for a study without advice."""
    if not plan.definition.step_of_type(AdvisedLabelling):
        return {}
    errors, sizes = system_errors(plan.definition)
    return {
        texts: {
            name or EVERYONE: exposure(own, sizes, texts)
            for name, own in zip(plan.definition.conditions, errors, strict=True)
        }
        for texts in (
            sorted({*plan.task_counts, max(sizes)}) if plan.noun == "text" else [max(sizes)]
        )
    }


def each_condition(plan: Plan, size: int) -> float:
    return plan.included(size) / len(plan.definition.conditions)


def exposure_grid(plan: Plan, size: int) -> Grid:
    by_texts, cell = exposures(plan), each_condition(plan, size)
    header = ["Condition"]
    for texts in by_texts:
        header += [f"Meet no error in {counted(texts, 'text')}", f"Mean errors in {texts}"]
    rows: list[list[Cell | str]] = []
    for name in next(iter(by_texts.values())):
        rows.append([name])
        for errors, spared in (conditions[name] for conditions in by_texts.values()):
            rows[-1] += [
                Cell(f"{spared * cell:,.0f} of {cell:,.0f}", percent(spared)),
                number(errors, 1),
            ]
    caption = (
        f"Included people who meet no system error, if {size:,} take part. This is counted from the "
        "study's stimuli and subsets, not simulated."
    )
    return Grid(caption, header, rows)


def csv_files(plan: Plan) -> dict[str, bytes]:
    files = {"plan.csv": _chances_csv(plan)} if plan.curves else {}
    if by_texts := exposures(plan):
        header = [
            "condition",
            "people",
            "texts",
            "included",
            "mean_errors",
            "no_error_share",
            "no_error_people",
        ]
        rows = [
            [name, size, texts, round(cell, 6), *one, round(one.spared * cell, 6)]
            for texts, conditions in by_texts.items()
            for name, one in conditions.items()
            for size in plan.sizes
            for cell in [each_condition(plan, size)]
        ]
        files["system_errors.csv"] = csv_bytes(header, rows)
    if (point := plan.recommended) and isinstance(plan.goals[0].scenario, SegmentScenario):
        files["tastes.csv"] = _tastes_csv(plan, plan.goals[0].scenario, point)
    return files


def _chances_csv(plan: Plan) -> bytes:
    tariff = plan.tariff
    header = [
        "goal", "test", "people", "tasks", "included", "runs", "found", "chance", "low", "high",
        *PRECISION, "minutes", "pay", "cost", "currency",
    ]  # fmt: skip
    rows = [
        [
            goal.name, name, point.people, point.tasks or None, round(plan.included(point.people), 6),
            chance.runs, chance.hits, chance.value, *chance.interval, *map(point.typical, PRECISION),
            tariff.minutes(point.tasks), pay, pay and pay * point.people, pay and tariff.source.currency,
        ]
        for goal, points in plan.curves
        for name in goal.chances
        for point in points
        for chance, pay in [(point.chance(name), tariff.pay(point.tasks))]
    ]  # fmt: skip
    return csv_bytes(header, rows)


def _tastes_csv(plan: Plan, scenario: SegmentScenario, point: Point) -> bytes:
    """One sample of the included people, for `simulate --tastes`."""
    generator = np.random.default_rng(plan.options.seed)
    utilities, planted = scenario.population(round(plan.included(point.people)), generator)
    rows = (
        [f"{'segment' if planted[place] else 'other'}-{place + 1}", *row]
        for place, row in enumerate(utilities.tolist())
    )
    return csv_bytes(["participant", *scenario.design.metrics], rows)

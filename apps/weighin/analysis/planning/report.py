"""A plan as a report: the recommendation, then the evidence, then what it rests on."""

from collections.abc import Iterator, Sequence

from weighin.analysis.document import Block, Bullets, Figure, Folded, Grid, Report, Section, Text
from weighin.analysis.planning import tables
from weighin.analysis.planning.advice import further_advice, next_step, recommendation
from weighin.analysis.planning.assumptions import assumptions, pay_note
from weighin.analysis.planning.figure import chance_chart
from weighin.analysis.planning.outline import Goal
from weighin.analysis.planning.plan import Plan
from weighin.analysis.wording import percent
from weighin.science.planning.power import TARGET, Point
from weighin.science.planning.segments import SegmentScenario


def plan_report(plan: Plan) -> Report:
    lead, further = recommendation(plan), [*further_advice(plan), *_spared(plan)]
    opening: list[Block] = [
        Text(lead, "lead"),
        *[Bullets(further)] * bool(further),
        Text(pay_note(plan), "" if plan.tariff.source.reward else "caution"),
        Text(next_step(plan)),
    ]
    sections = [
        Section("Recommendation", opening),
        *(
            Section(f"Power: {goal.title}", list(_curve(plan, goal, points)))
            for goal, points in plan.curves
        ),
        Section("Cost", [] if plan.curves else [tables.cost_grid(plan)]),
        Section("Who meets no system error", _exposure(plan)),
        Section("Assumptions", [Bullets(list(assumptions(plan)))]),
    ]
    return Report(sections, tables.csv_files(plan), [lead, *further])


def _curve(plan: Plan, goal: Goal, points: Sequence[Point]) -> Iterator[Block]:
    caption = (
        f"The chance of finding {next(iter(goal.findings.values()))}, with 95% intervals. "
        f"The dashed line is the aim of {percent(TARGET)}."
    )
    yield Figure(f"{goal.name}_chance", caption, chance_chart(goal, points, plan.noun))
    yield tables.chance_grid(plan, goal, points)
    if isinstance(goal.scenario, SegmentScenario):
        margins = tables.margin_grid(plan, goal.scenario, plan.recommended or points[-1])
        yield Folded("The precision of each metric's utility", [margins])


def _shown_size(plan: Plan) -> int:
    return plan.recommended.people if plan.recommended else plan.sizes[-1]


def _exposure(plan: Plan) -> list[Grid]:
    return [tables.exposure_grid(plan, _shown_size(plan))] if tables.exposures(plan) else []


def _spared(plan: Plan) -> Iterator[str]:
    if by_texts := tables.exposures(plan):
        conditions, size = by_texts[max(by_texts)], _shown_size(plan)
        name = max(conditions, key=lambda name: conditions[name].spared)
        cell, spared = tables.each_condition(plan, size), conditions[name].spared
        where = f" in {name}" * (len(conditions) > 1)
        yield (
            f"If {size:,} take part, about {spared * cell:,.0f} of the {cell:,.0f} included{where} "
            f"({percent(spared)}) will meet no system error, and so have no proxy trust or RSR."
            if spared
            else "Everybody will meet at least one system error."
        )

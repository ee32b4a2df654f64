"""A plan's recommendation, in sentences."""

from collections.abc import Iterator, Sequence

from weighin.analysis.planning.outline import Goal
from weighin.analysis.planning.plan import Plan
from weighin.analysis.wording import counted, people, percent, percent_between
from weighin.science.planning.power import TARGET, Chance, Point


def recommendation(plan: Plan) -> str:
    if not plan.curves:
        return "This study has one condition, so there is no comparison to choose a size for."
    goal, points = plan.curves[0]
    name, point = next(iter(goal.chances)), plan.recommended
    if point is None:
        return _not_enough(plan, goal, points, name)
    return (
        f"Recruit {_design(plan, point)}{_price(plan, point)}. The chance of finding "
        f"{goal.findings[name]}{',' * (',' in goal.findings[name])} is then {_chance(point.chance(name))}."
    )


def further_advice(plan: Plan) -> Iterator[str]:
    if point := plan.recommended:
        yield from _alternatives(plan, point)
    others = [(goal, points, name) for goal, points in plan.curves for name in goal.chances]
    for goal, points, name in others[1:]:
        if enough := plan.advised(points, name):
            yield (
                f"To find {goal.findings[name]}, recruit {_design(plan, enough)}"
                f"{_price(plan, enough)}: the chance is {_chance(enough.chance(name))}."
            )
        else:
            yield _not_enough(plan, goal, points, name)


def next_step(plan: Plan) -> str:
    if point := plan.recommended:
        edit = f"change the study to {counted(point.tasks, plan.noun)}, " * (
            point.tasks != plan.own_tasks
        )
        return (
            f"Next, check the assumptions, {edit}and set the places to {plan.included(point.people):,.0f} "
            "under Recruit: places count only the people who are included."
        )
    if plan.curves:
        return "Next, plan again with larger sizes or more runs, or change the design."
    return "To plan a comparison, add a factor under Design."


def _alternatives(plan: Plan, point: Point) -> Iterator[str]:
    goal, points = plan.curves[0]
    name = next(iter(goal.chances))
    smaller = [one for one in points if one.tasks == point.tasks and one.people < point.people]
    if not smaller:
        yield "That is the smallest size tried, so fewer people may do."
    elif (nearest := smaller[-1]).chance(name).in_doubt:
        yield (
            f"{people(nearest.people)} may do, at {_chance(nearest.chance(name))}. "
            "More runs would narrow that."
        )
    cheapest = plan.cheapest(points, name)
    if cheapest and cheapest is not point:
        yield (
            f"Another task count is cheaper: {_design(plan, cheapest)}{_price(plan, cheapest)}. "
            f"The chance is {_chance(cheapest.chance(name))}."
        )


def _not_enough(plan: Plan, goal: Goal, points: Sequence[Point], name: str) -> str:
    best = max(points, key=lambda point: (point.chance(name).value, point.people, point.tasks))
    chance = best.chance(name)
    return (
        f"No size tried is {'clearly ' * chance.in_doubt}enough to find {goal.findings[name]}. "
        f"The best chance is {_chance(chance)}, for {_design(plan, best)}; the aim is {percent(TARGET)}."
    )


def _design(plan: Plan, point: Point) -> str:
    return people(point.people) + f" with {counted(point.tasks, plan.noun)} each" * bool(
        point.tasks
    )


def _price(plan: Plan, point: Point) -> str:
    tariff = plan.tariff
    cost = tariff.money(tariff.cost(point.people, point.tasks))
    return cost and f", for {'at least ' * (not tariff.source.reward)}{cost} plus fees"


def _chance(chance: Chance) -> str:
    return f"{percent(chance.value)} ({percent_between(*chance.interval)})"

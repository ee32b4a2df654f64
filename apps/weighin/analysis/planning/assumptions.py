"""What a plan takes for granted, in sentences."""

from collections.abc import Iterator

from scipy.special import expit

from weighin.analysis.planning.plan import Plan
from weighin.analysis.wording import counted, percent, words
from weighin.science.choices.simulation import PLANTED_SD
from weighin.science.planning.conditions import LEVEL, RateScenario, ScoreScenario
from weighin.science.planning.people import OWN_ACCURACY, USUAL_FOLLOWING
from weighin.science.planning.power import TARGET
from weighin.science.planning.segments import SegmentScenario
from weighin.steps.model_choice import ModelChoice
from weighin.studies.readiness import minimum_hourly


def assumptions(plan: Plan) -> Iterator[str]:
    yield (
        f"{100 * plan.options.exclusion_rate:g}% of those who take part are excluded, at random, and "
        "are paid all the same. Everybody sees every step."
    )
    for goal in plan.goals:
        if isinstance(goal.scenario, SegmentScenario):
            yield from _segment(plan, goal.scenario)
        elif isinstance(goal.scenario, ScoreScenario):
            yield (
                f"People with {_level(plan)} score {goal.scenario.effect:g} standard deviations higher "
                f"on “{goal.title}” than all others, who do not differ. That is the difference in the "
                f"observed score, from {counted(goal.scenario.items, 'item')} of "
                f"{goal.scenario.points} points, so the number of {plan.noun}s does not change its power."
            )
        elif isinstance(goal.scenario, RateScenario):
            yield (
                f"People label {percent(OWN_ACCURACY)} of the texts correctly. They follow advice "
                f"against their own label {percent(USUAL_FOLLOWING)} of the time, or "
                f"{100 * (USUAL_FOLLOWING + goal.scenario.following):g}% with {_level(plan)}, and "
                "differ widely in this. Fewer texts are a random part of each subset."
            )
    if plan.effect:
        yield (
            f"A main effect is found when the report's factorial test gives p < {LEVEL}. A pair is "
            "starred when its test does after Holm's correction over all pairs. Either must point "
            "the right way. Interactions need more people than main effects, and are not planned."
        )
    if plan.curves:
        yield (
            f"A size is enough when the whole 95% interval of its chance is {percent(TARGET)} or more. "
            "The intervals cover the error of simulating, not of these assumptions. "
            f"The seed is {plan.options.seed}."
        )


def pay_note(plan: Plan) -> str:
    tariff, source = plan.tariff, plan.tariff.source
    pay, minutes = tariff.money(tariff.pay(plan.own_tasks)), plan.definition.minutes
    if not pay:
        return "There is no cost, because no reward is set. Set one under Recruit, and plan again."
    basis = f"Cost is the reward on {source.title}, {pay} a person."
    if not source.reward:
        basis = (
            f"No reward is set, so cost is at the minimum for {source.title}, {source.currency} "
            f"{minimum_hourly(source):.2f} an hour: {pay} for {minutes:g} minutes. For your own "
            "figure, set a reward under Recruit and plan again."
        )
    scaled = (
        f" Other numbers of {plan.noun}s keep that hourly rate, if every page and every question "
        "takes equally long."
    ) * (list(plan.task_counts) != [plan.own_tasks])
    return f"{basis}{scaled} The platform's fees and any tax are extra."


def _level(plan: Plan) -> str:
    assert plan.effect is not None
    return f"the {words(plan.effect.contrast.factor)} “{words(plan.effect.contrast.level)}”"


def _segment(plan: Plan, scenario: SegmentScenario) -> Iterator[str]:
    usual = (
        "less of it" if scenario.usual_metric == scenario.metric else words(scenario.usual_metric)
    )
    yield (
        f"{100 * scenario.random_share:g}% of the included answer at random. Of the rest, "
        f"{100 * scenario.share:g}% want {words(scenario.metric)} and all others want {usual}. A "
        "segment that is closer to the others, or one among many, is harder to find."
    )
    yield (
        f"Each group's utility for its metric is {scenario.strength:g} per typical gap: where two "
        f"models differ only by that much, they pick the better {percent(expit(scenario.strength))} "
        f"of the time. People vary around this with an SD of {PLANTED_SD} on every metric."
    )
    yield (
        "The segment is found when the report's own search gives two or more segments, and one of "
        "them both holds over half of the planted people and is over half made of them."
    )
    step = plan.definition.step_of_type(ModelChoice)
    repeats = " Repeated tasks are paid for, but not simulated." * bool(step and step.repeats)
    how = "chosen adaptively" if scenario.questioner else "drawn at random"
    yield f"Tasks are {how}, as in the study. Nobody tires, however many there are.{repeats}"

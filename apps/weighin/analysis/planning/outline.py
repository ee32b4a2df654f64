"""Works out from a study, and a researcher's options, what there is to simulate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from weighin.analysis.conditions.sample import RATE_TITLES
from weighin.analysis.planning.options import OPTIONS, Options, options_from
from weighin.analysis.wording import words
from weighin.errors import InputError, suggest
from weighin.rehearsal.effects import Effect, can_have_effect, find_effect, levels_of, scores_of
from weighin.science.comparisons.analysis import MAX_PAIRED_CONDITIONS
from weighin.science.planning.conditions import RATE_DIRECTIONS, RateScenario, ScoreScenario
from weighin.science.planning.power import Scenario
from weighin.science.planning.segments import SegmentScenario
from weighin.steps.advised_labelling import AdvisedLabelling
from weighin.steps.model_choice import ModelChoice
from weighin.studies.definition import Definition

CHOICE_SIZES = (100, 150, 200, 300, 450, 700)
SIZES_A_CONDITION = (10, 20, 30, 40, 60, 90, 130, 200)
MAX_STUDIES, MAX_ANSWERS = 50_000, 300_000_000
"""Simulated in one plan. They keep a slip of the finger from holding the workers for a day."""


class Goal(NamedTuple):
    """Something that the study should be able to find."""

    name: str
    title: str
    scenario: Scenario
    task_counts: Sequence[int]
    chances: Mapping[str, str]
    """A heading for each of the scenario's chances. The first decides the recommendation."""
    findings: Mapping[str, str]
    """The same, as the object of “to find”."""


@dataclass(frozen=True)
class Outline:
    definition: Definition
    options: Options
    sizes: Sequence[int]
    task_counts: Sequence[int]
    effect: Effect | None
    goals: Sequence[Goal]

    @property
    def own_tasks(self) -> int:
        return _own_tasks(self.definition)

    @property
    def noun(self) -> str:
        """What a task count counts."""
        return "task" if self.definition.step_of_type(ModelChoice) else "text"


def choices_of(definition: Definition) -> dict[str, list[str]]:
    """The options that take a word, with the words that this study allows. The first is the default."""
    step = definition.step_of_type(ModelChoice)
    # A minority that wants fairness is what a study of metrics most often looks for.
    fair = sorted(step.metrics if step else [], key=lambda name: "disparate" not in name)
    return {
        "segment_metric": fair,
        "level": levels_of(definition),
        "scale": list(scores_of(definition)),
        "rate": list(RATE_DIRECTIONS),
    }


def options_for(definition: Definition) -> list[str]:
    """The names of those that bear on this study. Empty if it has nothing to plan."""
    choice = definition.step_of_type(ModelChoice)
    advised = definition.step_of_type(AdvisedLabelling)
    compared = can_have_effect(definition)
    bears = {
        "tasks": choice or advised,
        **dict.fromkeys(("segment_share", "segment_metric", "strength", "random_share"), choice),
        **dict.fromkeys(("effect", "scale"), compared and definition.scales),
        **dict.fromkeys(("following", "rate"), compared and advised),
        "level": compared,
        **dict.fromkeys(("runs", "seed"), compared or choice),
    }
    return [name for name in OPTIONS if bears.get(name, choice or advised or compared)]


def outline_plan(definition: Definition, given: Mapping[str, Any]) -> Outline:
    """`given` holds values from `read_option`. Raises `InputError` if they do not suit the study."""
    _check_names(definition, given)
    defaults = {name: words[0] for name, words in choices_of(definition).items() if words}
    options = options_from(defaults | dict(given))
    choice = definition.step_of_type(ModelChoice)
    advised = definition.step_of_type(AdvisedLabelling)
    task_counts, own = _task_counts(definition, options), [_own_tasks(definition)]
    goals, effect = [_segment_goal(choice, options, task_counts)] if choice else [], None
    if can_have_effect(definition):
        sizes_of_effect = (
            options.effect * bool(definition.scales),
            options.following * bool(advised),
        )
        effect = find_effect(definition, *sizes_of_effect, options.level, options.scale)
        goals += [_score_goal(effect, own)] if effect.score else []
        if advised:
            # Where there are choices too, the task counts are theirs, and everyone sees every text.
            goals.append(
                _rate_goal(definition, effect, options.rate, own if choice else task_counts)
            )
    sizes = options.sizes or _usual_sizes(definition)
    if given.keys() & {"sizes", "tasks", "runs"}:
        _check_work(goals, sizes, options.runs)
    return Outline(definition, options, sizes, task_counts, effect, goals)


def system_errors(definition: Definition) -> tuple[list[list[int]], list[int]]:
    """How many texts the system gets wrong, by condition and then subset; and each subset's size."""
    step = definition.step_of_type(AdvisedLabelling)
    assert step is not None
    subsets = step.source().subsets
    errors = [
        [sum(item.verdicts[system].prediction != item.truth for item in items) for items in subsets]
        for system in map(step.system_for, definition.conditions.values())
    ]
    return errors, list(map(len, subsets))


def _check_names(definition: Definition, given: Mapping[str, Any]) -> None:
    usable, allowed = options_for(definition), choices_of(definition)
    if not usable:
        raise InputError(
            "This study has nothing to plan. Add a model_choice or advised_labelling step, or "
            "factors and a scale."
        )
    for name, value in given.items():
        if name not in usable:
            raise InputError(f"“{words(name)}” has no bearing on this study. Leave it out.")
        if name in allowed and value not in allowed[name]:
            raise InputError(
                f"“{value}” cannot be the {words(name)}. {suggest(value, allowed[name])}"
            )


def _check_work(goals: Sequence[Goal], sizes: Sequence[int], runs: int) -> None:
    counts = [(runs or goal.scenario.usual_runs, n) for goal in goals for n in goal.task_counts]
    studies = len(sizes) * sum(repeats for repeats, _ in counts)
    answers = sum(sizes) * sum(repeats * max(tasks, 1) for repeats, tasks in counts)
    if studies > MAX_STUDIES or answers > MAX_ANSWERS:
        raise InputError(
            f"This would simulate {studies:,} studies with {answers:,} answers, and the limits are "
            f"{MAX_STUDIES:,} and {MAX_ANSWERS:,}. Ask for fewer runs, sizes or task counts."
        )


def _own_tasks(definition: Definition) -> int:
    if choice := definition.step_of_type(ModelChoice):
        return choice.tasks
    advised = definition.step_of_type(AdvisedLabelling)
    return advised.page_count() if advised else 0


def _usual_sizes(definition: Definition) -> Sequence[int]:
    if definition.step_of_type(ModelChoice):
        return CHOICE_SIZES
    sizes = [size * len(definition.conditions) for size in SIZES_A_CONDITION]
    return [size for size in sizes if size <= OPTIONS["sizes"].most]


def _task_counts(definition: Definition, options: Options) -> Sequence[int]:
    own, choice = _own_tasks(definition), definition.step_of_type(ModelChoice)
    least, most = 1, own
    usual, reason = {round(own * 2 / 3), own}, "its largest subset has no more texts"
    if choice:
        usual, most = {round(own / 2), own, round(own * 1.5)}, int(OPTIONS["tasks"].most)
        if questioner := choice.questioner:
            least, most = questioner.random_tasks + 1, min(most, len(questioner.differences))
            reason = "one task must be left to adapt, and none is shown twice"
    if not all(least <= count <= most for count in options.tasks):
        raise InputError(f"Give task counts from {least} to {most} for this study: {reason}.")
    return options.tasks or sorted(count for count in usual if least <= count <= most) or [own]


def _segment_goal(step: ModelChoice, options: Options, task_counts: Sequence[int]) -> Goal:
    scenario = SegmentScenario(
        step.task_design,
        step.questioner,
        options.segment_metric,
        options.segment_share,
        options.strength,
        options.random_share,
    )
    finding = f"a segment of {100 * options.segment_share:g}%"
    heading = {"segment": "Segment found"}
    return Goal(
        "segment", "Finding a segment", scenario, task_counts, heading, {"segment": finding}
    )


def _score_goal(effect: Effect, task_counts: Sequence[int]) -> Goal:
    score = effect.score
    assert score is not None
    scenario = ScoreScenario(effect.contrast, effect.size, len(score.items), effect.points)
    finding = f"an effect of {effect.size:g} SD on “{score.title}”"
    return Goal("ratings", score.title, scenario, task_counts, *_tests(effect, finding))


def _rate_goal(definition: Definition, effect: Effect, rate: str, counts: Sequence[int]) -> Goal:
    every_text = definition.step_of_type(ModelChoice) is not None
    scenario = RateScenario(
        effect.contrast, effect.following, rate, *system_errors(definition), every_text
    )
    finding = f"{100 * effect.following:g} points more following in “{RATE_TITLES[rate]}”"
    return Goal("reliance", RATE_TITLES[rate], scenario, counts, *_tests(effect, finding))


def _tests(effect: Effect, finding: str) -> tuple[dict[str, str], dict[str, str]]:
    contrast = effect.contrast
    chances = {"main_effect": "Main effect found"}
    findings = {"main_effect": f"{finding}, as a main effect of {words(contrast.factor)}"}
    if len(contrast.raised) <= MAX_PAIRED_CONDITIONS:
        chances["pair"] = "Pair starred"
        findings["pair"] = f"{finding}, between {' and '.join(contrast.pair_names)} alone"
    return chances, findings

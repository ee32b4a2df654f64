"""Analyses of files. Commands, uploads and studies all come through here."""

from collections.abc import Mapping, Sequence
from math import inf

from weighin.analysis.attributes import read_attributes
from weighin.analysis.choices.inputs import read_choices
from weighin.analysis.choices.run import Sequel, run_choices
from weighin.analysis.conditions.inputs import Scores, Trials, read_scores, read_trials
from weighin.analysis.conditions.report import Background, conditions_report
from weighin.analysis.conditions.sample import build_sample
from weighin.analysis.document import Origin, Report
from weighin.analysis.wording import people
from weighin.errors import InputError
from weighin.science.work import Progress, Start
from weighin.studies.materials import Note

File = tuple[str, bytes]
"""The name to use in messages, and the content."""


def analyze_choice_files(
    files: dict[str, File],
    origin: Origin,
    *,
    segments: int | None,
    seed: int,
    start: Start,
    progress: Progress,
    sequel: Sequel | None = None,
    adaptive: bool = False,
) -> Report:
    """Takes `choices`, and `attributes` if given, out of `files`, to free their memory."""
    choices = read_choices(*files.pop("choices"))
    attributes = (
        read_attributes(*files.pop("attributes"), choices.participants)
        if "attributes" in files
        else {}
    )
    return run_choices(
        choices,
        attributes,
        origin,
        segments=segments,
        seed=seed,
        start=start,
        progress=progress,
        sequel=sequel,
        adaptive=adaptive,
    )


def _check_scores_match(trials: Trials, scores: Scores | None) -> list[Note]:
    if scores is None:
        return []
    for person, condition in scores.conditions.items():
        if trials.conditions.get(person, condition).casefold() != condition.casefold():
            raise InputError(
                f"Participant “{person}” is in “{trials.conditions[person]}” in the trials "
                f"and “{condition}” in the scores. Correct one."
            )
    absent = [
        person
        for person in trials.conditions
        if not any(person in given for given in scores.values.values())
    ]
    if not absent:
        return []
    return [
        Note(
            f"{len(absent):,} of {people(len(trials.conditions))}, such as “{absent[0]}”, have trials but no scores.",
            caution=True,
        )
    ]


def analyze_reliance_files(
    files: Mapping[str, File], origin: Origin, *, factors: Sequence[str], progress: Progress
) -> Report:
    """`files` has `reliance`, and may have `scores` and `demographics`."""
    trials = read_trials(*files["reliance"])
    scores = read_scores(*files["scores"]) if "scores" in files else None
    progress(0.3, "Comparing the conditions")
    sample = build_sample(trials, scores, factor_names=factors)
    demographics = (
        read_attributes(*files["demographics"], sample.participants, inf)
        if "demographics" in files
        else {}
    )
    progress(0.6, "Drawing the figures")
    return conditions_report(
        sample, Background(demographics, _check_scores_match(trials, scores)), origin
    )

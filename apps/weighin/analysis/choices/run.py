"""From choices to result files. The command and the dashboard both come through here."""

from collections.abc import Callable

from weighin.analysis.choices.findings import cautions, verdict
from weighin.analysis.choices.outputs import result_files
from weighin.analysis.choices.report import sections
from weighin.analysis.document import Origin, Report
from weighin.analysis.wording import people
from weighin.science.choices.analysis import ChoiceAnalysis, analyze_choices
from weighin.science.choices.data import Choices
from weighin.science.choices.lift import Attributes
from weighin.science.work import Progress, Start

Sequel = Callable[[ChoiceAnalysis], Report]
"""Makes more of the fit. Its sections follow the findings."""


def run_choices(
    choices: Choices,
    attributes: Attributes,
    origin: Origin,
    *,
    segments: int | None,
    seed: int,
    start: Start,
    progress: Progress,
    sequel: Sequel | None = None,
    adaptive: bool = False,
) -> Report:
    analysis = analyze_choices(
        choices,
        attributes,
        segments=segments,
        seed=seed,
        adaptive=adaptive,
        start=start,
        progress=progress,
    )
    progress(0.9, "Drawing the figures")
    notes = cautions(analysis)
    rows = zip(choices.participants, *attributes.values(), strict=True)
    if attributes and (unknown := [person for person, *values in rows if not any(values)]):
        notes.append(
            f"{len(unknown):,} of {people(len(choices.participants))}, such as “{unknown[0]}”, have no "
            "attribute values and are left out of the lifts."
        )
    findings, *rest = sections(analysis, origin, notes)
    more = sequel(analysis) if sequel else Report([])
    return Report(
        [findings, *more.sections, *rest],
        {**result_files(analysis), **more.tables},
        [verdict(analysis), *notes, *more.headlines],
    )

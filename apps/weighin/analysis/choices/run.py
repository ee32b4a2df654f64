"""From choices to result files. The command and the dashboard both come through here."""

from weighin.analysis.choices.findings import cautions, verdict
from weighin.analysis.choices.outputs import result_files
from weighin.analysis.choices.report import sections
from weighin.analysis.document import Origin, Results, report_files
from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.data import Choices
from weighin.science.choices.lift import Attributes
from weighin.science.work import Progress, Start


def run_choices(
    choices: Choices,
    attributes: Attributes,
    origin: Origin,
    *,
    segments: int | None,
    seed: int,
    start: Start,
    progress: Progress,
) -> Results:
    analysis = analyze_choices(
        choices, attributes, segments=segments, seed=seed, start=start, progress=progress
    )
    progress(0.9, "Drawing the figures")
    files = report_files(origin, sections(analysis, origin)) | result_files(analysis)
    return Results(files, [verdict(analysis), *cautions(analysis)])

"""What a worker does for each kind of job."""

from collections.abc import Mapping

from weighin.analysis import scheduling
from weighin.analysis.choices.inputs import read_attributes, read_choices
from weighin.analysis.choices.run import run_choices
from weighin.analysis.document import Origin, Report, Section, Text
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import Tidy, groups_table, trial_table
from weighin.jobs.runner import PART_HANDLERS, Handler, Run
from weighin.rehearsal.simulation import rehearse
from weighin.tables.writer import csv_bytes


def _as_file(table: Tidy) -> tuple[str, bytes]:
    """A study is analysed from its own export, so anyone with the export gets the same numbers."""
    return f"{table.name}.csv", csv_bytes([column.name for column in table.columns], table.rows)


def _analyze_choice_files(
    run: Run,
    origin: Origin,
    choices_file: tuple[str, bytes],
    attributes_file: tuple[str, bytes] | None,
) -> Mapping[str, bytes]:
    choices = read_choices(*choices_file)
    attributes = read_attributes(*attributes_file, choices.participants) if attributes_file else {}
    segments, seed = run.job.arguments["segments"], run.job.arguments["seed"]
    return run_choices(
        choices,
        attributes,
        origin,
        segments=segments,
        seed=seed,
        start=run.start,
        progress=run.progress,
    ).files(origin)


def analyze_study(run: Run) -> Mapping[str, bytes]:
    study = run.job.study
    assert study is not None
    run.progress(0.02, "Applying the exclusion rules")
    snapshot = Snapshot(study)
    origin = Origin(snapshot.definition.title, bool(study.rehearsal_of_id), snapshot.funnel())
    if "choices" in snapshot.trial_tables:
        choices = _as_file(trial_table(snapshot, "choices", snapshot.included))
        if choices[1].count(b"\n") > 1:
            return _analyze_choice_files(
                run, origin, choices, _as_file(groups_table(snapshot, snapshot.included))
            )
    text = "No included participant has answered a task, so there is nothing to fit."
    return Report([Section("Findings", [Text(text, "lead")]), *origin.sections()]).files(origin)


def analyze_files(run: Run) -> Mapping[str, bytes]:
    run.progress(0.02, "Reading the files")
    names = run.job.arguments["names"]
    files = {role: (names[role], content) for role, content in run.job.inputs().items()}
    return _analyze_choice_files(
        run, Origin(names["choices"]), files["choices"], files.get("attributes")
    )


def rehearse_study(run: Run) -> Mapping[str, bytes]:
    assert run.job.study is not None
    scheduling.close_study(rehearse(run.job.study, **run.job.arguments, progress=run.progress))
    return {}


HANDLERS: dict[str, Handler] = {
    **PART_HANDLERS,
    scheduling.STUDY_ANALYSIS: analyze_study,
    scheduling.FILE_ANALYSIS: analyze_files,
    scheduling.REHEARSAL: rehearse_study,
}

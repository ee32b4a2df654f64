"""The analysis of a study. It reads the study's own export, so anyone with that gets the same numbers."""

from collections import Counter
from collections.abc import Sequence
from math import inf

import numpy as np

from weighin.analysis.attributes import read_attributes
from weighin.analysis.conditions.inputs import read_scores, read_trials
from weighin.analysis.conditions.people import attrition_blocks
from weighin.analysis.conditions.report import Background, conditions_report
from weighin.analysis.conditions.sample import Sample, build_sample
from weighin.analysis.document import Origin, Report, Section, Text
from weighin.analysis.of_files import File, analyze_choice_files
from weighin.analysis.settings import rules_of
from weighin.exports import tidy
from weighin.exports.scoring import Scoring
from weighin.exports.snapshot import Person, Snapshot
from weighin.exports.table import Tidy
from weighin.fieldwork.counts import Attrition, attrition
from weighin.science.scales import cronbach_alpha
from weighin.science.work import Progress, Start
from weighin.steps.base import Json
from weighin.studies.materials import material_notes
from weighin.studies.models import Study
from weighin.tables.writer import csv_bytes

NOT_ADMITTED = ("no_consent", "not_admitted", "withdrawn")


def _as_file(table: Tidy) -> File | None:
    """None if it has no rows."""
    rows = list(table.rows)
    return (
        (f"{table.name}.csv", csv_bytes([column.name for column in table.columns], rows))
        if rows
        else None
    )


def _trial_file(snapshot: Snapshot, name: str, people: Sequence[Person]) -> File | None:
    return (
        _as_file(tidy.trial_table(snapshot, name, people))
        if name in snapshot.trial_tables
        else None
    )


def analyze_study(
    study: Study, settings: Json, *, start: Start, progress: Progress
) -> tuple[Report, Origin]:
    progress(0.02, "Applying the exclusion rules")
    snapshot = Snapshot(study, rules_of(study, settings), settings.get("versions"))
    segments, seed = settings["segments"], settings["seed"]
    origin = Origin(snapshot.definition.title, bool(study.rehearsal_of_id), snapshot.funnel())
    losses = attrition(
        snapshot.definition.conditions,
        Counter((one.status, one.exclusion, one.condition) for one in snapshot.people),
    )
    reports = []
    if choices := _trial_file(snapshot, "choices", snapshot.included):
        groups = _as_file(tidy.groups_table(snapshot, snapshot.included))
        files = {"choices": choices} | ({"attributes": groups} if groups else {})
        reports.append(
            analyze_choice_files(
                files, origin, segments=segments, seed=seed, start=start, progress=progress
            )
        )
    if sample := _sample(snapshot, snapshot.included):
        progress(0.9 if reports else 0.3, "Comparing the conditions")
        background = _background(snapshot, sample, losses)
        reports.append(conditions_report(sample, background, Origin("") if reports else origin))
        return _joined(reports), origin
    text = "No included participant has answered a task or a scale, so there is nothing to fit."
    report = (
        reports[0]
        if reports
        else Report([Section("Findings", [Text(text, "lead")]), *origin.sections()], {}, [text])
    )
    return report._replace(
        sections=[*report.sections, Section("Attrition by condition", attrition_blocks(losses))]
    ), origin


def _sample(snapshot: Snapshot, people: Sequence[Person]) -> Sample | None:
    definition = snapshot.definition
    trials = _trial_file(snapshot, "reliance", people)
    scores = _as_file(tidy.scores_table(snapshot, people)) if definition.scales else None
    if not (trials or scores):
        return None
    titles = {score.name: (score.title, score.featured) for _, score in Scoring(definition).parts}
    return build_sample(
        trials and read_trials(*trials),
        scores and read_scores(*scores, inf),
        factors=definition.factors,
        titles=titles,
    )


def _background(snapshot: Snapshot, sample: Sample, losses: Sequence[Attrition]) -> Background:
    included, scoring = snapshot.included, Scoring(snapshot.definition)
    known = list(snapshot.known(included))
    alphas = {
        score.name: cronbach_alpha(
            np.array(
                [scoring.ratings(scale, score, person.definition, given) for person, given in known]
            )
        )
        for scale, score in scoring.parts
        if len(score.items) > 1
    }
    table = _as_file(tidy.demographics_table(snapshot, included))
    demographics = read_attributes(*table, sample.participants, inf) if table else {}
    sources = snapshot.definition.sources
    if len(sources) > 1 or any(source.id_name for source in sources.values()):
        demographics["arrived"] = [_arrival(person) for person in included]
    begun = {person.digest: person.definition for person in included}
    admitted = [person for person in snapshot.people if person.exclusion not in NOT_ADMITTED]
    everyone = _sample(snapshot, admitted) if len(admitted) > len(included) else None
    return Background(demographics, material_notes(begun.values()), alphas, losses, everyone)


def _arrival(person: Person) -> str:
    source = person.definition.sources[person.source]
    plain = source.name == "none" or (source.id_name and not person.identified)
    return "by a plain link" if plain else f"from {source.title}"


def _joined(reports: Sequence[Report]) -> Report:
    """A study with both model choices and scales gets one report, with the comparison second."""
    if len(reports) == 1:
        return reports[0]
    choices, conditions = reports
    sections = [Section(f"Conditions: {title}", blocks) for title, blocks in conditions.sections]
    tables = {
        "conditions_" * (name in choices.tables) + name: content
        for name, content in conditions.tables.items()
    }
    return Report(
        [*choices.sections, *sections],
        {**choices.tables, **tables},
        [*choices.headlines, *conditions.headlines],
    )

"""The analysis of a study. It reads only the replication bundle, so anyone with that gets the same numbers."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from math import inf

import numpy as np

from weighin.analysis.attributes import read_attributes
from weighin.analysis.bundle import BUNDLE, Bundle, Manifest, add_results
from weighin.analysis.choices.run import Sequel
from weighin.analysis.conditions.inputs import read_scores, read_trials
from weighin.analysis.conditions.people import attrition_blocks
from weighin.analysis.conditions.report import Background, conditions_report
from weighin.analysis.conditions.sample import Sample, build_sample
from weighin.analysis.document import Origin, Report, Section, Text
from weighin.analysis.gathering import WITHOUT_EXCLUSIONS, bundle_files
from weighin.analysis.of_files import analyze_choice_files
from weighin.analysis.pooling import pooling_blocks, pooling_cautions
from weighin.analysis.questions import question_blocks, question_files, summarise
from weighin.analysis.ranking.report import ranking_report
from weighin.analysis.ranking.result import rank_shortlist
from weighin.analysis.settings import departures_in_words
from weighin.analysis.wording import listed
from weighin.science.choices.analysis import ChoiceAnalysis
from weighin.science.scales import cronbach_alpha
from weighin.science.work import Progress, Start
from weighin.steps.base import Json
from weighin.studies.models import Study
from weighin.tables.folder import zip_chunks
from weighin.tables.reader import read_back

READING_SHARE = 0.15
"""Of the progress bar."""


def analyze_study(
    study: Study, settings: Json, *, start: Start, progress: Progress
) -> tuple[Report, Origin]:
    def reading(share: float, message: str) -> None:
        progress(share * READING_SHARE, message)

    def fitting(share: float, message: str) -> None:
        progress(READING_SHARE + share * (1 - READING_SHARE), message)

    archive = io.BytesIO()
    archive.writelines(zip_chunks(bundle_files(study, settings, reading)))
    bundle = Bundle(study.slug, zipfile.Path(archive))
    report = analyze_bundle(bundle, start=start, progress=fitting)
    add_results(archive, report.tables)
    tables = {**report.tables, BUNDLE: archive.getvalue()}
    return report._replace(tables=tables), bundle.manifest.origin


def analyze_bundle(bundle: Bundle, *, start: Start, progress: Progress) -> Report:
    manifest = bundle.manifest
    report = _fitted(bundle, start, progress)
    _, people = bundle.table("participants") or ("", b"")
    summaries = summarise(
        manifest.questions, (row for row in read_back(people) if row["included"] == "1")
    )
    cautions = [*pooling_cautions(manifest.study_versions), *manifest.cautions]
    label = _exploratory_label(manifest)
    (title, findings), *sections = report.sections
    before, after = ([Text(text, "caution") for text in texts] for texts in (label, cautions))
    methods = next((at for at, one in enumerate(sections) if one.title == "Methods"), len(sections))
    sections[methods:methods] = [
        Section("Answers to the questions", question_blocks(summaries)),
        Section("Versions", pooling_blocks(manifest.study_versions)),
    ]
    return Report(
        [Section(title, [*before, *findings, *after]), *sections],
        {**report.tables, **question_files(summaries)},
        [*label, *report.headlines, *cautions],
    )


def _exploratory_label(manifest: Manifest) -> list[str]:
    phrases = departures_in_words(manifest.settings)
    return [f"Exploratory: unlike the study's own rules, this {listed(phrases)}."] * bool(phrases)


def _fitted(bundle: Bundle, start: Start, progress: Progress) -> Report:
    manifest, origin = bundle.manifest, bundle.manifest.origin
    reports = []
    if "choices" in manifest.tables:
        reports.append(
            analyze_choice_files(
                {name: file for name in ("choices", "attributes") if (file := bundle.table(name))},
                origin,
                segments=manifest.segments,
                seed=manifest.seed,
                start=start,
                progress=progress,
                sequel=_ranking(bundle, progress),
                adaptive=manifest.adaptive,
            )
        )
    if sample := _sample(bundle):
        progress(0.9 if reports else 0.3, "Comparing the conditions")
        background = _background(bundle, sample)
        reports.append(conditions_report(sample, background, Origin("") if reports else origin))
        return _joined(reports)
    text = "No included participant has answered a task or a scale, so there is nothing to fit."
    report = (
        reports[0]
        if reports
        else Report([Section("Findings", [Text(text, "lead")]), *origin.sections()], {}, [text])
    )
    losses = Section("Attrition by condition", attrition_blocks(manifest.attrition))
    return report._replace(sections=[*report.sections, losses])


def _ranking(bundle: Bundle, progress: Progress) -> Sequel | None:
    if (shortlist := bundle.shortlist()) is None:
        return None

    def rank(analysis: ChoiceAnalysis) -> Report:
        progress(0.92, "Ranking the models")
        _, choices = bundle.table("choices") or ("", b"")
        return ranking_report(rank_shortlist(shortlist, choices, analysis))

    return rank


def _sample(bundle: Bundle, suffix: str = "") -> Sample | None:
    trials, scores = bundle.table(f"reliance{suffix}"), bundle.table(f"scores{suffix}")
    if not (trials or scores):
        return None
    return build_sample(
        trials and read_trials(*trials),
        scores and read_scores(*scores, inf),
        factors=bundle.manifest.factors,
        titles=bundle.manifest.scores,
    )


def _background(bundle: Bundle, sample: Sample) -> Background:
    table = bundle.table("demographics")
    return Background(
        read_attributes(*table, sample.participants, inf) if table else {},
        bundle.manifest.materials,
        _alphas(bundle),
        bundle.manifest.attrition,
        _sample(bundle, WITHOUT_EXCLUSIONS),
    )


def _alphas(bundle: Bundle) -> dict[str, tuple[float, int]]:
    _, table = bundle.table("ratings") or ("", b"")
    ratings = defaultdict[str, dict[str, list[float]]](lambda: defaultdict(list))
    for row in read_back(table):
        del row["participant"]
        for column, cell in row.items():
            score, _, item = column.partition(".")
            ratings[score][item].append(float(cell or "nan"))
    return {
        score: cronbach_alpha(np.column_stack(list(items.values())))
        for score, items in ratings.items()
        if len(items) > 1
    }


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

"""What a worker does for each kind of job."""

from collections.abc import Mapping

from django.db import transaction

from weighin.analysis import scheduling
from weighin.analysis.document import Origin, Section, Text
from weighin.analysis.of_files import File, analyze_choice_files, analyze_reliance_files
from weighin.analysis.of_studies import analyze_study
from weighin.analysis.planning import jobs as planning
from weighin.analysis.ranking.storing import example_shortlist, replace_shortlist
from weighin.analysis.stimuli.corpus import DAVIDSON, fetch_davidson, read_corpus
from weighin.analysis.stimuli.report import STIMULI_FILE, run_stimuli
from weighin.fieldwork.versions import swap_table
from weighin.jobs.runner import PART_HANDLERS, Handler, Run
from weighin.payments import remote
from weighin.rehearsal.simulation import rehearse


def _uploads(run: Run) -> dict[str, File]:
    run.progress(0.02, "Reading the files")
    return {
        role: (run.job.arguments["names"][role], content)
        for role, content in run.job.inputs().items()
    }


def _study(run: Run) -> Mapping[str, bytes]:
    assert run.job.study is not None
    report, origin = analyze_study(
        run.job.study, run.job.arguments, start=run.start, progress=run.progress
    )
    return report.files(origin)


def _choices(run: Run) -> Mapping[str, bytes]:
    given = run.job.arguments
    origin = Origin(given["title"])
    settings = {"segments": given["segments"], "seed": given["seed"]}
    return analyze_choice_files(
        _uploads(run), origin, **settings, start=run.start, progress=run.progress
    ).files(origin)


def _reliance(run: Run) -> Mapping[str, bytes]:
    origin, factors = Origin(run.job.arguments["title"]), run.job.arguments["factors"]
    return analyze_reliance_files(
        _uploads(run), origin, factors=factors, progress=run.progress
    ).files(origin)


def _stimuli(run: Run) -> Mapping[str, bytes]:
    given, study = run.job.arguments, run.job.study
    file = _uploads(run).get("corpus") or (DAVIDSON, fetch_davidson())
    corpus = read_corpus(*file, given["text_column"], given["label_column"], given["source"])
    report = run_stimuli(corpus, given["seed"], run.progress)
    if study:
        run.progress(0.95, f"Loading them into {study.slug}")
        swap_table(study, "stimuli", report.tables[STIMULI_FILE], run.job.user)
        (title, blocks), *rest = report.sections
        used = Text(f"New participants in {study.slug} get these stimuli.")
        report = report._replace(sections=[Section(title, [*blocks, used]), *rest])
    return report.files(Origin(given["title"]))


def _rehearsal(run: Run) -> Mapping[str, bytes]:
    assert run.job.study is not None
    given = dict(run.job.arguments)
    with_models = given.pop("example_models", False)
    rehearsal = rehearse(run.job.study, **given, progress=run.progress)
    shortlist = example_shortlist(rehearsal) if with_models else None
    # Together, so that one analysis serves both.
    with transaction.atomic():
        scheduling.close_study(rehearsal)
        if shortlist:
            replace_shortlist(rehearsal, shortlist)
    return {}


HANDLERS: dict[str, Handler] = {
    **PART_HANDLERS,
    **remote.HANDLERS,
    **planning.HANDLERS,
    scheduling.STUDY_ANALYSIS: _study,
    scheduling.CHOICES_ANALYSIS: _choices,
    scheduling.RELIANCE_ANALYSIS: _reliance,
    scheduling.STIMULI: _stimuli,
    scheduling.REHEARSAL: _rehearsal,
}

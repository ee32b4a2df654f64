"""Decides when a study is analysed."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from weighin.jobs.models import Job
from weighin.jobs.queue import enqueue
from weighin.studies import lifecycle
from weighin.studies.models import Study

STUDY_ANALYSIS = "study_analysis"
CHOICES_ANALYSIS = "choices_analysis"
RELIANCE_ANALYSIS = "reliance_analysis"
STIMULI = "stimuli"
REHEARSAL = "rehearsal"


def latest_analysis(study: Study, **filters: object) -> Job | None:
    return study.jobs.filter(kind=STUDY_ANALYSIS, **filters).order_by("-pk").first()


@transaction.atomic
def request_analysis(study: Study, settings: dict[str, int | None] | None = None) -> Job:
    """Without `settings`, the last analysis's are kept, and one still waiting to start will do."""
    study = lifecycle.lock(study)
    latest = latest_analysis(study)
    if settings is None:
        settings = latest.arguments if latest else {"segments": None, "seed": 0}
    if latest and latest.arguments == settings:
        current = latest.revision == study.revision
        if latest.state == Job.State.QUEUED or (current and latest.unfinished):
            return latest
    return enqueue(STUDY_ANALYSIS, settings, study=study)


@transaction.atomic
def close_study(study: Study) -> Job:
    lifecycle.stop_arrivals(study)
    return request_analysis(study)


def refresh_stale_analyses() -> None:
    """A closed study goes stale when someone finishes late or a new version changes the rules."""
    analyses = Job.objects.filter(study=OuterRef("pk"), kind=STUDY_ANALYSIS)
    enough = analyses.filter(Q(state__in=Job.UNFINISHED) | Q(revision__gte=OuterRef("revision")))
    for study in Study.objects.filter(~Exists(enough), state=Study.State.CLOSED):
        request_analysis(study)


@transaction.atomic
def request_rehearsal(study: Study, participants: int, seed: int = 0) -> Job:
    underway = lifecycle.lock(study).jobs.filter(kind=REHEARSAL, state__in=Job.UNFINISHED).first()
    return underway or enqueue(REHEARSAL, {"participants": participants, "seed": seed}, study=study)

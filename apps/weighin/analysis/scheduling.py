"""Decides when a study is analysed."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from weighin.fieldwork.assignment import reached_target
from weighin.jobs.models import Job
from weighin.jobs.queue import enqueue
from weighin.studies import lifecycle
from weighin.studies.models import Study

STUDY_ANALYSIS = "study_analysis"
CHOICES_ANALYSIS = "choices_analysis"
RELIANCE_ANALYSIS = "reliance_analysis"
STIMULI = "stimuli"
REHEARSAL = "rehearsal"
READ_PARTICIPANTS = (STUDY_ANALYSIS,)
"""The kinds of job whose stored results can hold a person's data."""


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
def close_study(study: Study, user: User | None = None) -> Job:
    lifecycle.stop_arrivals(study, user)
    return request_analysis(study)


def close_when_due() -> None:
    live = Study.objects.filter(state__in=[Study.State.OPEN, Study.State.PAUSED])
    for study in live.filter(Q(closes_at__lte=timezone.now()) | Q(closes_at_target=True)):
        with transaction.atomic():
            locked = lifecycle.lock(study)
            overdue = locked.closes_at and locked.closes_at <= timezone.now()
            if locked.state != Study.State.CLOSED and (overdue or reached_target(locked)):
                close_study(locked)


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

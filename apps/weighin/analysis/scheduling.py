"""Decides when a study is analysed."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from weighin.analysis.settings import DEFAULTS, DEPARTURES, checked_settings, is_exploratory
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


def _main_analyses() -> QuerySet[Job]:
    return Job.objects.filter(kind=STUDY_ANALYSIS).exclude(arguments__has_any_keys=DEPARTURES)


def latest_analysis(study: Study, **filters: object) -> Job | None:
    """The newest by the study's own rules. An exploratory one never stands in for it."""
    return _main_analyses().filter(study=study, **filters).order_by("-pk").first()


def analyses_of(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=STUDY_ANALYSIS).order_by("-pk")


@transaction.atomic
def request_analysis(
    study: Study, settings: Mapping[str, Any] | None = None, user: User | None = None
) -> Job:
    """Without `settings`, those of `latest_analysis` are kept. One still waiting to start will do."""
    study = lifecycle.lock(study)
    latest = latest_analysis(study)
    kept = latest.arguments if latest else DEFAULTS
    settings = kept if settings is None else checked_settings(study, settings)
    unfinished = analyses_of(study).filter(state__in=Job.UNFINISHED)
    for job in unfinished if is_exploratory(settings) else filter(None, [latest]):
        current = job.unfinished and job.revision == study.revision
        if job.arguments == settings and (job.state == Job.State.QUEUED or current):
            return job
    return enqueue(STUDY_ANALYSIS, settings, study=study, user=user)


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
    analyses = _main_analyses().filter(study=OuterRef("pk"))
    enough = analyses.filter(Q(state__in=Job.UNFINISHED) | Q(revision__gte=OuterRef("revision")))
    for study in Study.objects.filter(~Exists(enough), state=Study.State.CLOSED):
        request_analysis(study)


@transaction.atomic
def request_rehearsal(
    study: Study,
    participants: int,
    seed: int = 0,
    plant: Mapping[str, Any] | None = None,
    *,
    example_models: bool = False,
) -> Job:
    underway = lifecycle.lock(study).jobs.filter(kind=REHEARSAL, state__in=Job.UNFINISHED).first()
    arguments = {"participants": participants, "seed": seed, "plant": plant}
    if example_models:
        arguments["example_models"] = True
    return underway or enqueue(REHEARSAL, arguments, study=study)

"""Who counts. The funnel, the exports and the balancing of conditions all take it from here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from weighin.fieldwork.models import Flag, Outcome, Participant
from weighin.studies.models import Study

REASONS = {
    "no_consent": "Did not consent",
    "not_admitted": "Screened out, or the study was full",
    "withdrawn": "Withdrew",
    "unfinished": "Did not finish",
    "captcha": "Low captcha score",
    "contradiction": "Contradictory answers",
    "failed_check": "Failed checks",
}


def _flag_count(name: str) -> Coalesce:
    flags = Flag.objects.filter(participant=OuterRef("pk"), name=name).values("participant")
    return Coalesce(Subquery(flags.annotate(count=Count("pk")).values("count")), 0)


def judged(study: Study) -> QuerySet[Any]:
    """The real participants, by the current version's rules, with three annotations.

    `status` is the outcome, or abandoned. `doubt` is the first quality rule they break, and
    `exclusion` the first reason of any kind to leave them out. Both are empty if there is none.
    """
    definition = study.definition
    rules = definition.exclusions
    deadline = timezone.now() - timedelta(minutes=definition.timeout_minutes)
    doubts = [When(contradictions__gt=0, then=Value("contradiction"))] * bool(rules.contradictions)
    if rules.captcha_below is not None:
        doubts.insert(0, When(captcha_score__lt=rules.captcha_below, then=Value("captcha")))
    if rules.failed_checks is not None:
        doubts.append(When(failed_checks__gte=rules.failed_checks, then=Value("failed_check")))
    doubts.append(When(outcome=Outcome.FAILED_CHECK, then=Value("failed_check")))
    reasons = [
        When(outcome__in=[Outcome.NO_CONSENT, Outcome.WITHDRAWN], then=F("outcome")),
        When(outcome__in=[Outcome.SCREENED_OUT, Outcome.FULL], then=Value("not_admitted")),
        *[When(outcome=Outcome.IN_PROGRESS, then=Value("unfinished"))] * rules.unfinished,
    ]
    silent = Q(outcome=Outcome.IN_PROGRESS, last_seen_at__lt=deadline)
    return (
        Participant.objects.filter(study=study, is_test=False)
        .alias(
            failed_checks=_flag_count("failed_check"), contradictions=_flag_count("contradiction")
        )
        .annotate(
            status=Case(When(silent, then=Value(Outcome.ABANDONED.value)), default=F("outcome")),
            doubt=Case(*doubts, default=Value("")),
            exclusion=Case(*reasons, default=F("doubt")),
        )
    )


@dataclass(frozen=True)
class Stage:
    label: str
    removed: int
    left: int


def funnel(exclusions: Iterable[str]) -> list[Stage]:
    """From everyone's `exclusion`. The first three reasons appear only if they removed someone."""
    counts = Counter(exclusions)
    stages = [Stage("Began", 0, counts.total())]
    for place, (reason, label) in enumerate(REASONS.items()):
        if counts[reason] or place >= 3:
            stages.append(Stage(label, counts[reason], stages[-1].left - counts[reason]))
    return stages

"""Who counts. The funnel, the exports and the balancing of conditions all take it from here."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Lower
from django.db.models.lookups import In
from django.utils import timezone

from weighin.errors import InputError
from weighin.fieldwork.models import RELEASING, Flag, Outcome, Participant
from weighin.studies import lifecycle
from weighin.studies.exclusions import Exclusions
from weighin.studies.log import record
from weighin.studies.models import Study

REASONS = {
    "no_consent": "Did not consent",
    "not_admitted": "Screened out, or the study was full",
    "withdrawn": "Withdrew",
    "researcher": "Excluded by a researcher",
    "returned": "Returned, or consent revoked",
    "unfinished": "Did not finish",
    "captcha": "Low captcha score",
    "contradiction": "Contradictory answers",
    "failed_check": "Failed checks",
    "flagged": "Flagged behaviour",
}
RULINGS = (*Participant.Overruled.values, "rules")
ALWAYS_LISTED = ("unfinished", "captcha", "contradiction", "failed_check")
NOT_ADMITTED = (Outcome.SCREENED_OUT, Outcome.OVER_QUOTA, Outcome.BARRED, Outcome.FULL)
NEVER_INCLUDED = (Outcome.NO_CONSENT, Outcome.WITHDRAWN, *NOT_ADMITTED)


def flagged(*names: str, times: int = 1) -> Exists:
    flags = Flag.objects.filter(participant=OuterRef("pk"), name__in=names)
    if times == 1:
        return Exists(flags)
    return Exists(flags.values("participant").annotate(count=Count("pk")).filter(count__gte=times))


def silence_began(study: Study) -> datetime:
    """Someone last seen before this has abandoned the study."""
    return timezone.now() - timedelta(minutes=study.definition.timeout_minutes)


def real_participants(study: Study) -> QuerySet[Participant]:
    people = Participant.objects.filter(study=study, is_test=False)
    # Someone may have tried the study before they were listed.
    for key, source in study.definition.sources.items():
        if testers := [name.lower() for name in source.testers]:
            people = people.exclude(In(Lower("external_id"), testers), source=key)
    return people


def judged(
    study: Study, rules: Exclusions | None = None, silent_since: datetime | None = None
) -> QuerySet[Any]:
    """The real participants, by the current version's rules unless others are given.

    `status` is the outcome, or abandoned. `doubt` is the first quality rule they break, and
    `exclusion` the first reason of any kind to leave them out. Both are empty if there is none.
    """
    rules = rules or study.definition.exclusions

    def cases(*pairs: tuple[object, Q | Exists, str]) -> list[When]:
        return [When(test, then=Value(reason)) for used, test, reason in pairs if used]

    decided = cases(
        (True, Q(overruled=Participant.Overruled.INCLUDE), ""),
        (True, Q(overruled=Participant.Overruled.EXCLUDE), "researcher"),
        (
            rules.returned,
            Q(submission__status="returned") | Q(submission__revoked=True),
            "returned",
        ),
    )
    quality = cases(
        (rules.captcha_below, Q(captcha_score__lt=rules.captcha_below or 0), "captcha"),
        (rules.contradictions, flagged("contradiction"), "contradiction"),
        (
            rules.failed_checks,
            flagged("failed_check", times=rules.failed_checks or 1),
            "failed_check",
        ),
        (True, Q(outcome=Outcome.FAILED_CHECK), "failed_check"),
        (rules.flags, flagged(*rules.flags), "flagged"),
    )
    left = [
        When(outcome__in=[Outcome.NO_CONSENT, Outcome.WITHDRAWN], then=F("outcome")),
        When(outcome__in=NOT_ADMITTED, then=Value("not_admitted")),
    ]
    unfinished = cases((rules.unfinished, Q(outcome=Outcome.IN_PROGRESS), "unfinished"))
    silent = Q(outcome=Outcome.IN_PROGRESS, last_seen_at__lt=silent_since or silence_began(study))
    released = Q(outcome=Outcome.IN_PROGRESS, submission__status__in=RELEASING)
    return real_participants(study).annotate(
        status=Case(*cases((True, silent | released, "abandoned")), default=F("outcome")),
        doubt=Case(*decided, *quality, default=Value("")),
        exclusion=Case(*left, *decided, *unfinished, *quality, default=Value("")),
    )


def find_participant(study: Study, number: int) -> Any:
    """As `judged` gives them."""
    person = judged(study).filter(number=number).first()
    if person is None:
        raise InputError(
            f"“{study.slug}” has no participant {number}. Use a number from participants.csv."
        )
    return person


@transaction.atomic
def overrule(person: Participant, decision: str, reason: str, user: User | None) -> None:
    """`decision` is `include` or `exclude`. Empty, or `rules`, lets the rules decide again."""
    decision = "" if decision == "rules" else decision
    if not reason.strip():
        raise InputError("Give a reason. It is kept in the study's log.")
    if decision == Participant.Overruled.INCLUDE and person.outcome in NEVER_INCLUDED:
        raise InputError("Someone who declined, withdrew or was not admitted cannot be included.")
    lifecycle.mark_rejudged(person.study_id)
    Participant.objects.filter(pk=person.pk).update(overruled=decision)
    action = f"{decision}d by hand" if decision else "left to the rules"
    record(person.study, user, action, reason.strip(), participant=person.number)


@dataclass(frozen=True)
class Stage:
    label: str
    removed: int
    left: int


def funnel(exclusions: Counter[str]) -> list[Stage]:
    """From the count of each `exclusion`. The rarer reasons appear only if they removed someone."""
    stages = [Stage("Began", 0, exclusions.total())]
    for reason, label in REASONS.items():
        if exclusions[reason] or reason in ALWAYS_LISTED:
            stages.append(Stage(label, exclusions[reason], stages[-1].left - exclusions[reason]))
    return stages

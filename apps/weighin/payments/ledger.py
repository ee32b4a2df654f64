"""One platform's participants, each with what is due to them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import (
    BooleanField,
    Count,
    Exists,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    Value,
)
from django.db.models.functions import Coalesce

from weighin.errors import InputError
from weighin.fieldwork.exclusion import judged
from weighin.fieldwork.models import Flag, Outcome, Participant, Submission
from weighin.payments.models import Decision
from weighin.payments.rules import Assessment, Facts, Verdict, assess
from weighin.platforms.catalogue import SHORT_STUDY_MINUTES
from weighin.steps.check import Check
from weighin.studies.log import record
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

NO_RECORD = "On the platform, but there is no record here."
# Those who gave up before the consent page are expected to have no record.
GAVE_UP = ("active", "returned", "timed_out")
# An id comes from a link that anybody can edit, and must not smuggle a second id into a list.
LISTABLE = ~Q(external_id="") & ~reduce(or_, (Q(external_id__contains=mark) for mark in ',; "'))


class Entry(NamedTuple):
    number: int
    external_id: str
    submission_id: str
    facts: Facts
    assessment: Assessment


class Ledger:
    """People with the same facts get the same verdict, so the database only has to group them."""

    def __init__(self, study: Study, source: Recruitment) -> None:
        self.study, self.source = study, source
        self.submissions = study.submissions.filter(source=source.key)

    @cached_property
    def has_table(self) -> bool:
        return self.submissions.exists()

    @cached_property
    def people(self) -> QuerySet[Any]:
        comprehension = [
            step.id
            for version in self.study.versions.filter(
                Exists(Participant.objects.filter(version=OuterRef("pk")))
            )
            for step in version.definition.steps
            if isinstance(step, Check) and step.kind == "comprehension"
        ]
        failed = Flag.objects.filter(name="failed_check")
        attention = failed.exclude(detail__in=comprehension).values("participant")
        limit = self.source.platform.failures_to_reject
        if limit and (self.study.definition.minutes or SHORT_STUDY_MINUTES) < SHORT_STUDY_MINUTES:
            limit = 1
        people: QuerySet[Any] = (
            judged(self.study)
            .filter(source=self.source.key)
            .annotate(
                identified=ExpressionWrapper(LISTABLE, BooleanField()),
                reported=F("submission__status"),
                entered=F("submission__entered"),
                inattentive=Q(
                    pk__in=attention.annotate(count=Count("pk"))
                    .filter(count__gte=limit)
                    .values("participant")
                )
                if limit
                else Value(False),
                misunderstood=Q(
                    pk__in=failed.filter(detail__in=comprehension).values("participant")
                )
                if comprehension
                else Value(False),
                decision=F("pay_decision__pay"),
            )
        )
        return people

    def assess(self, facts: Facts) -> Assessment:
        return assess(facts, self.source, has_table=self.has_table)

    @cached_property
    def _groups(self) -> dict[Facts, int]:
        rows = self.people.values_list(*Facts._fields).annotate(Count("pk"))
        return {Facts(*facts): count for *facts, count in rows}

    def totals(self) -> Counter[Verdict]:
        totals: Counter[Verdict] = Counter()
        for facts, count in self._groups.items():
            totals[self.assess(facts).verdict] += count
        return totals

    def mismatches(self) -> int:
        ours = sum(count for facts, count in self._groups.items() if self.assess(facts).mismatch)
        return ours + self.strangers().count()

    def mismatches_with(self, rows: Sequence[Submission]) -> int:
        """If these were the platform's records, in the place of the stored ones."""
        told = {row.participant_id: (row.status, row.entered) for row in rows}
        groups: Counter[Facts] = Counter()
        for pk, *values in self.people.values_list("pk", *Facts._fields):
            reported, entered = told.get(pk, (None, None))
            groups[Facts(*values)._replace(reported=reported, entered=entered)] += 1
        wrong = (one for one in groups if assess(one, self.source, has_table=True).mismatch)
        strangers = sum(not row.participant_id and row.status not in GAVE_UP for row in rows)
        return sum(groups[facts] for facts in wrong) + strangers

    def strangers(self) -> QuerySet[Submission]:
        return self.submissions.filter(participant=None).exclude(status__in=GAVE_UP).order_by("pk")

    def those(self, wanted: Callable[[Assessment], object]) -> QuerySet[Any]:
        # The stored outcome follows from the status, and lets the database skip most rows at once.
        stored: dict[str, str] = {Outcome.ABANDONED: Outcome.IN_PROGRESS}
        groups = [
            Q(outcome=stored.get(facts.status, facts.status), **facts._asdict())
            for facts in self._groups
            if wanted(self.assess(facts))
        ]
        return self.people.filter(reduce(or_, groups)) if groups else self.people.none()

    def entries(self, people: QuerySet[Any], limit: int | None = None) -> Iterator[Entry]:
        """With the ids as the platform spells them, where it has told us."""
        ids = (Coalesce(f"submission__{name}", name) for name in ("external_id", "submission_id"))
        rows = people.order_by("number").values_list("number", *ids, *Facts._fields)[:limit]
        for number, external_id, submission_id, *values in rows:
            facts = Facts(*values)
            yield Entry(number, external_id, submission_id, facts, self.assess(facts))

    def with_verdict(self, verdict: Verdict, limit: int | None = None) -> list[Entry]:
        return list(self.entries(self.those(lambda one: one.verdict == verdict), limit))


@transaction.atomic
def decide(person: Participant, pay: bool | None, reason: str, user: User | None) -> None:
    """None leaves it to the platform's rules again."""
    if pay is False and not reason.strip():
        raise InputError("Give a reason for withholding someone's pay. It is kept in the log.")
    Decision.objects.filter(participant=person).delete()
    if pay is not None:
        Decision.objects.create(participant=person, pay=pay)
    action = {True: "pay granted", False: "pay withheld", None: "pay left to the rules"}[pay]
    record(person.study, user, action, reason.strip(), participant=person.number)

"""Adds what a platform reports to what is known of its submissions.

The matching is worked out under no lock, and stored a batch at a time, so that participants carry
on meanwhile. Each batch first checks that what it rests on has not changed.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from time import sleep
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import Max
from django.utils.crypto import salted_hmac

from weighin.errors import InputError
from weighin.fieldwork.models import RELEASING, Submission
from weighin.fieldwork.pairing import pair
from weighin.fieldwork.turns import in_turns
from weighin.platforms.submissions import Reported
from weighin.studies import lifecycle
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

# Seconds before each fresh start, so that an import outlasts another that keeps overtaking it.
WAITS = (0, 0, 1, 2, 4, 8, 16, 32)
_STAGES = {
    "active": 1,
    "timed_out": 2,
    "submitted": 3,
    "returned": 4,
    "rejected": 4,
    "part_paid": 5,
    "paid": 6,
}


class _Values(NamedTuple):
    participant_id: int | None
    submission_id: str
    status: str
    code: str
    entered: str
    seconds: float | None
    revoked: bool
    attributes: dict[str, str]
    remote_study: str

    @classmethod
    def of(cls, row: Submission) -> "_Values":
        return cls._make(getattr(row, name) for name in cls._fields)

    @property
    def on_places(self) -> object:
        """What bears on who holds a place, and on who is excluded."""
        bears = self.participant_id and (self.status in RELEASING or self.revoked)
        return (self.participant_id, self.status, self.revoked) if bears else None

    @property
    def on_lift(self) -> object:
        bears = self.participant_id and self.attributes
        return (self.participant_id, self.attributes) if bears else None


_NOTHING = _Values.of(Submission())


class _OvertakenError(Exception):
    """Another import, an arrival or an erasure has changed what a matching rests on."""


class Matching:
    """The records as they would be with these reports added. Bad reports are refused here."""

    def __init__(self, study: Study, source: Recruitment, reports: Sequence[Reported]) -> None:
        self.study, self.source, self._reports = study, source, reports
        self._stored = study.submissions.filter(source=source.key)
        self._work_out()

    def _work_out(self) -> None:
        self.study = study = Study.objects.select_related("version").get(pk=self.study.pk)
        refuse_without_ids(study)
        self._last_number = study.participants.aggregate(last=Max("number", default=0))["last"]
        self.rows = list(self._stored.order_by("pk"))
        self._last_row = self.rows[-1].pk if self.rows else 0
        self._before = {row.pk: _Values.of(row) for row in self.rows}
        self.reported = self._merge()
        """The rows that the reports spoke of."""
        self.columns = sorted({name for row in self.reported for name in row.attributes})
        pair(study, self.source, self.rows)

    def _merge(self) -> list[Submission]:
        study, reported = self.study, []
        by_person = defaultdict(list)
        for row in self.rows:
            by_person[row.external_id.casefold()].append(row)
        testers, erased = set(map(str.casefold, self.source.testers)), set(study.erased_ids)
        mentions = Counter(report.external_id.casefold() for report in self._reports)
        for report in self._reports:
            person = report.external_id.casefold()
            if person in testers or (erased and id_digest(study, person) in erased):
                continue
            found = _row_for(report, by_person[person], alone=mentions[person] == 1)
            if found is None:
                found = Submission(
                    study_id=study.pk, source=self.source.key, external_id=report.external_id
                )
                self.rows.append(found)
                by_person[person].append(found)
            _update(found, report)
            reported.append(found)
        return reported

    def store(self, *, patient: bool = True) -> None:
        """If it breaks off, each row is either as it was or as reported. Doing it again completes it."""
        waits = [wait for wait in WAITS if patient or not wait]
        while True:
            try:
                self._store_changes()
                break
            except (_OvertakenError, IntegrityError) as error:
                if not waits:
                    raise InputError(
                        "Another import is changing these records. When it ends, try again."
                    ) from error
            sleep(waits.pop(0))
            self._work_out()
        self._link_newcomers()

    def _was(self, row: Submission) -> _Values:
        return self._before.get(row.pk, _NOTHING)

    def _store_changes(self) -> None:
        changed = [row for row in self.rows if self._before.get(row.pk) != _Values.of(row)]
        moving = {
            was for row in changed if (was := self._was(row).participant_id) != row.participant_id
        } - {None}

        def is_handover(row: Submission) -> bool:
            return not moving.isdisjoint([row.participant_id, self._was(row).participant_id])

        # A participant changes rows within one batch. Freed places come next, and close together,
        # since each batch that has one makes the next newcomer count the places again.
        changed.sort(key=lambda row: (not is_handover(row), not _Values.of(row).on_places))
        added = {row.external_id.casefold() for row in changed if not row.pk}
        for batch in in_turns(changed, together=sum(map(is_handover, changed))):
            self._store_batch(batch, added)

    @transaction.atomic
    def _store_batch(self, batch: Sequence[Submission], added: set[str]) -> None:
        study = lifecycle.lock(self.study)
        expected = {row.pk: self._was(row) for row in batch if row.pk}
        replaced = Submission.objects.filter(pk__in=list(expected))
        found = {pk: _Values(*rest) for pk, *rest in replaced.values_list("pk", *_Values._fields)}
        foreign = self._stored.filter(pk__gt=self._last_row).values_list("external_id", flat=True)
        if (
            study.ids_stripped
            or study.erased_ids != self.study.erased_ids
            or found != expected
            or not added.isdisjoint(map(str.casefold, foreign))
        ):
            raise _OvertakenError
        changes = [(self._was(row), _Values.of(row)) for row in batch]
        # Written anew, since two rows may swap participants and one row can have each.
        replaced.delete()
        Submission.objects.bulk_create(batch)
        self._last_row = max(self._last_row, *(row.pk for row in batch))
        if any(was.on_places != now.on_places for was, now in changes):
            lifecycle.mark_rejudged(study.pk)
        elif any(was.on_lift != now.on_lift for was, now in changes):
            lifecycle.mark_changed(study.pk)
        if not set(self.columns) <= set(study.imported_columns):
            study.imported_columns = sorted({*self.columns, *study.imported_columns})
            study.save(update_fields=["imported_columns"])

    def _link_newcomers(self) -> None:
        """An arrival looks for its own row, but these came before theirs was stored."""
        newcomers = self.study.participants.filter(
            number__gt=self._last_number, source=self.source.key, is_test=False, submission=None
        )
        unmatched = {
            (row.external_id, row.submission_id): row.pk
            for row in self.rows
            if row.submission_id and not row.participant_id
        }
        for person in newcomers.only("external_id", "submission_id", "study_id"):
            if row := unmatched.get((person.external_id, person.submission_id)):
                with transaction.atomic():
                    lifecycle.mark_rejudged(self.study.pk)
                    if newcomers.filter(pk=person.pk).exists():
                        self._stored.filter(pk=row, participant=None).update(participant=person)


def absorb(
    study: Study, source: Recruitment, reports: Sequence[Reported], *, patient: bool = True
) -> None:
    Matching(study, source, reports).store(patient=patient)


def refuse_without_ids(study: Study) -> None:
    if study.ids_stripped:
        raise InputError(
            "This study's platform ids have been removed, so nobody can be matched or paid."
        )


def id_digest(study: Study, external_id: str) -> str:
    """Lets an erased person be skipped in later tables, without keeping their id."""
    return salted_hmac(f"erased {study.pk}", external_id.casefold(), algorithm="sha256").hexdigest()


def _is_outdated(report: Reported, row: Submission) -> bool:
    """The API speaks of now. A table that takes a submission backwards is an older one."""
    dated = report.status and not report.remote_study
    return bool(dated) and _STAGES.get(report.status, 0) < _STAGES.get(row.status, 0)


def _row_for(report: Reported, own: list[Submission], *, alone: bool) -> Submission | None:
    """Among one person's rows. One table may have submission ids where another has none.

    `alone` says that nothing else is being reported of this person.
    """
    wanted = report.submission_id.casefold()
    if not wanted:
        if len(own) > 1:
            raise InputError(
                f"“{report.external_id}” has several submissions. Use a table with submission ids."
            )
        return next(iter(own), None)
    same = (row for row in own if row.submission_id.casefold() == wanted)
    unnamed = (row for row in own if not row.submission_id)
    return next(same, None) or next(
        (row for row in unnamed if alone or not _is_outdated(report, row)), None
    )


def _update(row: Submission, report: Reported) -> None:
    row.submission_id = row.submission_id or report.submission_id
    row.revoked = row.revoked or report.revoked
    if _is_outdated(report, row):
        # It still knows what the API never tells, such as their age.
        row.attributes = report.attributes | row.attributes
    else:
        row.attributes = row.attributes | report.attributes
        row.status = report.status or row.status
        if report.code or (report.code == "" and not row.code):
            row.code = report.code or "NOCODE"
        row.seconds = row.seconds if report.seconds is None else report.seconds
        row.remote_study = report.remote_study or row.remote_study
    if row.revoked:
        row.attributes = {}

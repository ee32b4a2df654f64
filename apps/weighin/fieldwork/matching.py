"""Pairs a platform's submissions with our participants."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.utils.crypto import salted_hmac

from weighin.errors import InputError
from weighin.fieldwork.links import personal_code
from weighin.fieldwork.models import RELEASING, Outcome, Submission
from weighin.platforms.submissions import Reported
from weighin.studies import lifecycle
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

NO_CODE, WRONG_CODE = "none", "wrong"
_REPORTED = ("submission_id", "status", "code", "seconds", "revoked", "attributes", "remote_study")
_STAGES = {
    "active": 1,
    "timed_out": 2,
    "submitted": 3,
    "returned": 4,
    "rejected": 4,
    "part_paid": 5,
    "paid": 6,
}


class _Ours(NamedTuple):
    pk: int
    external_id: str
    submission_id: str
    token: str
    outcome: str


@dataclass(frozen=True)
class Matched:
    rows: int
    matched: int
    returned: int
    columns: list[str]


@transaction.atomic
def absorb(study: Study, source: Recruitment, reports: Iterable[Reported]) -> Matched:
    """Add to what is known from earlier tables, then match everything afresh."""
    study = lifecycle.lock(study)
    if study.ids_stripped:
        raise InputError("This study's platform ids have been removed, so nothing can be matched.")
    rows = list(study.submissions.filter(source=source.key).order_by("pk"))
    before = {row.pk: _values(row) for row in rows}
    analysed = _bearing_on_analysis(rows)
    by_person = defaultdict(list)
    for row in rows:
        by_person[row.external_id.casefold()].append(row)
    testers, touched = set(map(str.casefold, source.testers)), []
    for report in reports:
        person = report.external_id.casefold()
        if person in testers or (study.erased_ids and id_digest(study, person) in study.erased_ids):
            continue
        if (found := _row_for(report, by_person[person])) is None:
            found = Submission(study=study, source=source.key, external_id=report.external_id)
            rows.append(found)
            by_person[person].append(found)
        touched.append(_update(found, report))
    _pair(study, source, rows)

    changed = [row for row in rows if before.get(row.pk) != _values(row)]
    # Written anew, since two rows may swap participants and one row can have each.
    stale = [row.pk for row in changed if row.pk]
    for start in range(0, len(stale), 5000):
        Submission.objects.filter(pk__in=stale[start : start + 5000]).delete()
    Submission.objects.bulk_create(changed, batch_size=2000)
    if analysed != _bearing_on_analysis(rows):
        lifecycle.mark_rejudged(study.pk)
    columns = sorted({name for row in touched for name in row.attributes})
    if fresh := set(columns) - set(study.imported_columns):
        Study.objects.filter(pk=study.pk).update(
            imported_columns=sorted({*fresh, *study.imported_columns})
        )
    return Matched(
        len(touched),
        sum(row.participant_id is not None for row in touched),
        sum(row.status == "returned" or row.revoked for row in touched),
        columns,
    )


def _values(row: Submission) -> tuple[object, ...]:
    return tuple(getattr(row, name) for name in (*_REPORTED, "participant_id", "entered"))


def _bearing_on_analysis(rows: Iterable[Submission]) -> dict[int, object]:
    return {
        row.participant_id: (row.status in RELEASING and row.status, row.revoked, row.attributes)
        for row in rows
        if row.participant_id and (row.status in RELEASING or row.revoked or row.attributes)
    }


def id_digest(study: Study, external_id: str) -> str:
    """Lets an erased person be skipped in later tables, without keeping their id."""
    return salted_hmac(f"erased {study.pk}", external_id.casefold(), algorithm="sha256").hexdigest()


def _row_for(report: Reported, own: list[Submission]) -> Submission | None:
    """Among one person's rows. One table may have submission ids where another has none."""
    if not report.submission_id and len(own) > 1:
        raise InputError(
            f"“{report.external_id}” has several submissions. Use a table with submission ids."
        )
    wanted = report.submission_id.casefold()
    return next(
        (row for row in own if not wanted or row.submission_id.casefold() in (wanted, "")), None
    )


def _update(row: Submission, report: Reported) -> Submission:
    # The API speaks of now. A table that takes a submission backwards is an older one.
    current = bool(report.remote_study) or not report.status
    if not current and _STAGES.get(report.status, 0) < _STAGES.get(row.status, 0):
        return row
    row.submission_id = row.submission_id or report.submission_id
    row.status = report.status or row.status
    if report.code or (report.code == "" and not row.code):
        row.code = report.code or "NOCODE"
    row.seconds = row.seconds if report.seconds is None else report.seconds
    row.remote_study = report.remote_study or row.remote_study
    row.revoked = row.revoked or report.revoked
    row.attributes = {} if row.revoked else row.attributes | report.attributes
    return row


def _pair(study: Study, source: Recruitment, rows: list[Submission]) -> None:
    people = study.participants.filter(source=source.key, is_test=False).order_by("number")
    by_id: dict[str, list[_Ours]] = defaultdict(list)
    by_code: dict[str, _Ours] = {}
    for one in map(_Ours._make, people.values_list(*_Ours._fields)):
        by_id[one.external_id.casefold()].append(one)
        if source.platform.personal_codes and one.outcome == Outcome.COMPLETE:
            by_code[personal_code(one.token)] = one
    by_submission = {
        one.submission_id.casefold(): one for one in by_id.get("", ()) if one.submission_id
    }
    paired: dict[int, _Ours] = {}
    taken: set[int] = set()
    # The surest evidence first. A person's live submission comes before one they returned.
    order = sorted(range(len(rows)), key=lambda at: rows[at].status in RELEASING)
    for evidence in ("id and code", "both ids", "one id", "code"):
        for at in order:
            row = rows[at]
            theirs, namesakes = (
                row.submission_id.casefold(),
                by_id.get(row.external_id.casefold(), []),
            )
            if evidence == "id and code":
                fitting = [one for one in namesakes if by_code.get(row.code.upper()) == one]
            elif evidence == "both ids":
                fitting = [one for one in namesakes if one.submission_id.casefold() == theirs]
            elif evidence == "one id":
                fitting = [one for one in namesakes if not (one.submission_id and theirs)]
                fitting += filter(None, [by_submission.get(theirs)])
            else:
                fitting = list(filter(None, [by_code.get(row.code.upper())]))
            free = next((one for one in fitting if one.pk not in taken), None)
            if free and at not in paired:
                paired[at] = free
                taken.add(free.pk)
    endings = _endings_by_code(study, source)
    for at, row in enumerate(rows):
        ours = paired.get(at)
        row.participant_id = ours.pk if ours else None
        row.entered = _meaning(row.code.upper(), ours, endings, by_code)


def _endings_by_code(study: Study, source: Recruitment) -> dict[str, list[str]]:
    """Over every version, since a code may have been replaced after someone got it."""
    endings: dict[str, list[str]] = defaultdict(list)
    for version in study.versions.order_by("-pk"):
        for outcome, way in version.definition.sources.get(source.key, source).exits.items():
            endings[(way.code or "").upper()].append(outcome)
    endings.pop("", None)
    return endings


def _meaning(
    code: str, ours: _Ours | None, endings: dict[str, list[str]], personal: dict[str, _Ours]
) -> str:
    if code in ("", "NOCODE"):
        return code and NO_CODE
    if ours and personal.get(code) == ours:
        return Outcome.COMPLETE
    if code not in endings:
        # With only addresses to return to, we never learn what the right codes are.
        return WRONG_CODE if endings or personal else ""
    return ours.outcome if ours and ours.outcome in endings[code] else endings[code][0]

"""Finds the participant behind each of a platform's submissions, and what their code stands for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from weighin.fieldwork.links import personal_code
from weighin.fieldwork.models import RELEASING, Outcome, Submission
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

NO_CODE, WRONG_CODE = "none", "wrong"
# Work that is paid must not be claimed by a second submission, nor live work by one that was returned.
_PRECEDENCE = ("paid", "part_paid", "submitted", "", "unknown", "active", *RELEASING)


class _Ours(NamedTuple):
    pk: int
    external_id: str
    submission_id: str
    token: str
    outcome: str


def pair(study: Study, source: Recruitment, rows: Sequence[Submission]) -> None:
    """Sets each row's `participant_id` and `entered`, and stores nothing."""
    stored = study.participants.filter(source=source.key, is_test=False).order_by("number")
    people = map(_Ours._make, stored.values_list(*_Ours._fields))
    by_id: dict[str, list[_Ours]] = defaultdict(list)
    by_code: dict[str, _Ours] = {}
    # Someone who found the study full may have come again, and completed it.
    for one in sorted(people, key=lambda one: one.outcome == Outcome.FULL):
        by_id[one.external_id.casefold()].append(one)
        if source.platform.personal_codes and one.outcome == Outcome.COMPLETE:
            by_code[personal_code(one.token)] = one
    by_submission = {
        one.submission_id.casefold(): one for one in by_id.get("", ()) if one.submission_id
    }

    def fitting(evidence: str, row: Submission) -> Iterable[_Ours | None]:
        theirs, namesakes = row.submission_id.casefold(), by_id.get(row.external_id.casefold(), ())
        if evidence == "id and code":
            return (one for one in namesakes if by_code.get(row.code.upper()) == one)
        if evidence == "both ids":
            return (one for one in namesakes if theirs and one.submission_id.casefold() == theirs)
        if evidence == "one id":
            undisputed = (one for one in namesakes if not (one.submission_id and theirs))
            return (*undisputed, by_submission.get(theirs))
        return [by_code.get(row.code.upper())]

    paired: dict[int, _Ours] = {}
    taken: set[int] = set()
    order = sorted(range(len(rows)), key=lambda at: _PRECEDENCE.index(rows[at].status))
    # The surest evidence first.
    for evidence in ("id and code", "both ids", "one id", "code"):
        for at in (at for at in order if at not in paired):
            free = (one for one in fitting(evidence, rows[at]) if one and one.pk not in taken)
            if found := next(free, None):
                paired[at] = found
                taken.add(found.pk)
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

"""What a platform says about its participants, whether from a table or from its API."""

import re
from dataclasses import dataclass, field
from typing import Literal

from weighin.errors import InputError
from weighin.tables.numbers import NumberReader
from weighin.tables.reader import (
    FORMULA_ERRORS,
    GAPS,
    MISSING,
    Table,
    clean_id,
    open_table,
    plain_name,
)

Status = Literal[
    "", "active", "submitted", "paid", "part_paid", "returned", "timed_out", "rejected", "unknown"
]
STATUS_LABELS: dict[str, str] = {
    "": "Listed",
    "active": "Still active",
    "submitted": "Awaiting review",
    "paid": "Paid",
    "part_paid": "Paid in part",
    "returned": "Returned",
    "timed_out": "Timed out",
    "rejected": "Rejected",
    "unknown": "Unknown status",
}
_STATUSES: dict[str, Status] = {
    "": "",
    **dict.fromkeys(("active", "reserved", "inprogress"), "active"),
    **dict.fromkeys(
        ("awaitingreview", "submitted", "pending", "completed", "complete"), "submitted"
    ),
    **dict.fromkeys(("approved", "paid"), "paid"),
    **dict.fromkeys(("partiallyapproved", "screenedout"), "part_paid"),
    "returned": "returned",
    "timedout": "timed_out",
    "rejected": "rejected",
}
MAX_ROWS = 500_000
MAX_ID_LENGTH = 200
# A shorter id may be part of any number by chance.
_TELLING_ID_LENGTH = 8
# The first of each that a table has is used.
_PERSON = (
    "participant_id", "participantid", "prolific_pid", "prolific_id", "prolificid", "workerid",
    "worker_id", "respondent_id", "respondentid", "external_id", "survey_id", "id",
)  # fmt: skip
_SUBMISSION = ("submission_id", "session_id", "assignmentid", "assignment_id")
_STATUS = ("status", "assignmentstatus", "submission_status")
_CODE = ("completion_code", "entered_code", "answer.surveycode", "survey_code", "code")
_SECONDS = ("time_taken", "worktimeinseconds")
_NO_VALUE = MISSING | {"consent_revoked", "data_expired", "prefer_not_to_say", "not_applicable"}
_IDENTIFYING = re.compile(
    r"(^|_)(p?ids?|ip|url|login|user|phone|postcode|zip|at)($|_)|name|mail|address|birth_?date"
    r"|date_of_birth|time|ipaddr|latitude|longitude"
    r"|(hit|type|project|worker|assignment|participant|prolific|respon[a-z]+|session|study|user)p?id"
)


@dataclass(frozen=True)
class Reported:
    external_id: str
    submission_id: str = ""
    status: Status = ""
    code: str | None = None
    """What they entered. None if the table has no such column."""
    seconds: float | None = None
    revoked: bool = False
    attributes: dict[str, str] = field(default_factory=dict)
    remote_study: str = ""


def read_status(text: str) -> Status:
    return _STATUSES.get(_squashed(text) or text.strip(), "unknown")


def read_submissions(name: str, data: bytes) -> list[Reported]:
    """Columns that could identify someone are dropped; the rest become attributes."""
    table = open_table(name, data, [_PERSON])
    headings = {plain_name(column): column for column in table.columns}
    squashed = {_squashed(column): column for column in table.columns}
    submission, status, code, seconds = (
        next((squashed[word] for word in map(_squashed, words) if word in squashed), "")
        for words in (_SUBMISSION, _STATUS, _CODE, _SECONDS)
    )
    status = status or _column_of_statuses(table)
    used = {*_PERSON, *map(plain_name, (submission, status, code, seconds))}
    kept = [
        word
        for word in headings
        if word not in used and not _IDENTIFYING.search(word.replace(".", "_"))
    ]
    numbers = NumberReader(table, [seconds] if seconds else [])
    found: dict[tuple[str, str], Reported] = {}
    for row, typed in table.records():
        record = {column: "" if cell in GAPS else cell for column, cell in typed.items()}
        cells = {word: clean_id(record[headings[word]]) for word in kept}
        taken = record.get(seconds, "")
        one = Reported(
            _id(table, row, record[_PERSON[0]], needed=True),
            _id(table, row, record.get(submission, ""), needed=False),
            read_status(record.get(status, "")),
            clean_id(record[code])[:MAX_ID_LENGTH] if code else None,
            None if plain_name(taken) in _NO_VALUE else numbers.cell(seconds, row, taken),
            any(plain_name(cell) == "consent_revoked" for cell in cells.values()),
            {
                word: cell
                for word, cell in cells.items()
                if plain_name(cell) not in _NO_VALUE and cell not in FORMULA_ERRORS
            },
        )
        if found.setdefault((one.external_id.casefold(), one.submission_id.casefold()), one) != one:
            raise table.problem(
                row, f"“{one.external_id}” has an earlier, different row. Keep one."
            )
        if len(found) > MAX_ROWS:
            raise table.problem(row, f"the table has over {MAX_ROWS:,} rows. Split it.")
    if not found:
        raise InputError(f"{name}: there are no rows under the header.")
    reports = list(found.values())
    _drop_copies_of_ids(reports, kept)
    return reports


def _drop_copies_of_ids(reports: list[Reported], columns: list[str]) -> None:
    """Whatever such a column is called, it would outlive the removal of the ids."""
    for column in columns:
        filled = [one for one in reports if column in one.attributes]
        if sum(_holds_an_id(one.attributes[column], one) for one in filled) * 2 > len(filled):
            for one in filled:
                del one.attributes[column]


def _holds_an_id(cell: str, one: Reported) -> bool:
    text = cell.casefold()
    return any(
        name in text if len(name) >= _TELLING_ID_LENGTH else name == text
        for name in (one.external_id.casefold(), one.submission_id.casefold())
    )


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _column_of_statuses(table: Table) -> str:
    """Whatever it is called, since to overlook it would approve people who have returned."""
    telling = {"approved", "returned", "rejected", "awaitingreview", "timedout"}
    for _, record in table.records():
        for column, cell in record.items():
            if _squashed(cell) in telling:
                return column
    return ""


def _id(table: Table, row: int, cell: str, *, needed: bool) -> str:
    if (needed and not cell) or len(cell) > MAX_ID_LENGTH or not cell.isprintable():
        raise table.problem(row, f"give each row an id of up to {MAX_ID_LENGTH} characters.")
    return cell and table.id_in(row, "id", cell)

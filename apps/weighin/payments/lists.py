"""Lists of whom to pay, as each platform takes them."""

from typing import NamedTuple

from django.contrib.auth.models import User

from weighin.payments import bonuses
from weighin.payments.ledger import GAVE_UP, NO_RECORD, Ledger
from weighin.payments.rules import VERDICTS
from weighin.studies.log import record
from weighin.tables.writer import csv_bytes


class Listing(NamedTuple):
    name: str
    content: bytes


def log_export(ledger: Ledger, what: str, user: User | None) -> None:
    record(ledger.study, user, "exported", f"{what} for {ledger.source.key}, with platform ids")


def approve_list(ledger: Ledger) -> Listing:
    entries = ledger.with_verdict("approve")
    kind = ledger.source.platform.approve_format
    if kind == "ids":
        return Listing("approve.txt", ",".join(entry.external_id for entry in entries).encode())
    if kind == "batch":
        rows = [(entry.submission_id, entry.external_id, "x", "") for entry in entries]
        return Listing(
            "approve.csv", csv_bytes(["AssignmentId", "WorkerId", "Approve", "Reject"], rows)
        )
    ids = [(entry.external_id, entry.submission_id) for entry in entries]
    return Listing("approve.csv", csv_bytes(["participant_id", "submission_id"], ids))


def bonus_list(ledger: Ledger) -> Listing:
    amounts = bonuses.summed(bonuses.listed(ledger), "external_id").items()
    if ledger.source.platform.bonus_format == "lines":
        return Listing(
            "bonuses.txt", "\n".join(f"{name},{amount}" for name, amount in amounts).encode()
        )
    return Listing("bonuses.csv", csv_bytes(["participant_id", "amount"], amounts))


def reconciliation(ledger: Ledger) -> Listing:
    header = [
        "participant",
        "external_id",
        "submission_id",
        "outcome",
        "platform_status",
        "payment",
        "why",
        "mismatch",
    ]
    rows: list[list[object]] = [
        [*ids, facts.status, facts.reported, VERDICTS[verdict], why, mismatch]
        for *ids, facts, (verdict, why, mismatch) in ledger.entries(ledger.people)
    ]
    rows += [
        [
            None,
            row.external_id,
            row.submission_id,
            None,
            row.status,
            None,
            None,
            NO_RECORD * (row.status not in GAVE_UP),
        ]
        for row in ledger.submissions.filter(participant=None).order_by("pk")
    ]
    return Listing("reconciliation.csv", csv_bytes(header, rows))


LISTS = {"approve": approve_list, "bonuses": bonus_list, "reconciliation": reconciliation}

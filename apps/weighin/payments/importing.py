"""Takes in a table that was downloaded from the platform."""

from django.contrib.auth.models import User
from django.db import transaction

from weighin.errors import InputError
from weighin.fieldwork.matching import absorb
from weighin.payments.ledger import Ledger
from weighin.platforms.submissions import read_submissions
from weighin.studies.lifecycle import mark_rejudged
from weighin.studies.log import record
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment


@transaction.atomic
def import_table(
    study: Study, source: Recruitment, name: str, content: bytes, user: User | None = None
) -> list[str]:
    """Returns what came of it, in sentences."""
    reports = read_submissions(name, content)
    found = absorb(study, source, reports)
    if not found.matched:
        raise InputError(
            f"{name}: none of its {found.rows:,} ids belongs to someone who came from "
            f"{source.title}. Check that it is this study's table."
        )
    record(study, user, "imported", f"{found.rows} rows for {source.title}")
    fate = "left out of" if study.definition.exclusions.returned else "kept in"
    no_status = "The table has no status column. Anyone new in it counts as awaiting review."
    return [
        *[no_status] * (not any(report.status for report in reports)),
        f"Rows: {found.rows:,}, of which {found.matched:,} match a participant here.",
        f"Returned, or consent revoked: {found.returned:,}. These are {fate} analyses.",
        f"Mismatches in all: {Ledger(study, source).mismatches():,}.",
        f"Columns kept for the lift table: {', '.join(found.columns) or 'none'}.",
    ]


@transaction.atomic
def forget(study: Study, source: Recruitment, user: User | None) -> None:
    """For when the wrong table was imported."""
    mark_rejudged(study.pk)
    if study.ids_stripped:
        raise InputError("Without platform ids, these records could never be matched again.")
    study.submissions.filter(source=source.key).delete()
    record(study, user, "imports forgotten", source.title)

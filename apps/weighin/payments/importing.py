"""Takes in a table that was downloaded from the platform."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from weighin.errors import InputError
from weighin.fieldwork.matching import Matching, refuse_without_ids
from weighin.payments.ledger import Ledger
from weighin.platforms.submissions import Reported, read_submissions
from weighin.studies import lifecycle
from weighin.studies.log import record
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment


class Imported(NamedTuple):
    effects: list[str]
    """What came of it, in sentences."""
    reports: list[Reported]


def import_table(
    study: Study,
    source: Recruitment,
    name: str,
    content: bytes,
    user: User | None = None,
    *,
    preview: bool = False,
) -> Imported:
    """Call it outside any transaction."""
    reports = read_submissions(name, content)
    matching = Matching(study, source, reports)
    if not any(row.participant_id for row in matching.reported):
        raise InputError(
            f"{name}: none of its {len(matching.reported):,} ids belongs to someone who came from "
            f"{source.title}. Check that it is this study's table."
        )
    if not preview:
        matching.store()
        record(study, user, "imported", f"{len(matching.reported)} rows for {source.title}")
    rows = matching.reported
    matched = sum(row.participant_id is not None for row in rows)
    returned = sum(row.status == "returned" or row.revoked for row in rows)
    fate = "left out of" if study.definition.exclusions.returned else "kept in"
    no_status = "The table has no status column. Anyone new in it counts as awaiting review."
    effects = [
        *[no_status] * (not any(report.status for report in reports)),
        f"Rows: {len(rows):,}, of which {matched:,} match a participant here.",
        f"Returned, or consent revoked: {returned:,}. These are {fate} analyses.",
        f"Mismatches in all: {Ledger(study, source).mismatches_with(matching.rows):,}.",
        f"Columns kept for the lift table: {', '.join(matching.columns) or 'none'}.",
    ]
    return Imported(effects, reports)


@transaction.atomic
def forget(study: Study, source: Recruitment, user: User | None) -> None:
    """For when the wrong table was imported."""
    refuse_without_ids(lifecycle.lock(study))
    lifecycle.mark_rejudged(study.pk)
    study.submissions.filter(source=source.key).delete()
    record(study, user, "imports forgotten", source.title)

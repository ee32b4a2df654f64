"""Fills the database with a large job-matching study, by copying a small rehearsal's people.

python benchmarks/crowd.py [PARTICIPANTS]
"""

import sys

import django

from weighin.site.entry import prepare_environment

prepare_environment()
django.setup()

from django.db import connection, transaction  # noqa: E402 - Django first

from weighin.fieldwork.models import Answer, Flag, Participant  # noqa: E402
from weighin.fieldwork.versions import load_study  # noqa: E402
from weighin.rehearsal.simulation import rehearse  # noqa: E402
from weighin.site.commands import migrate  # noqa: E402
from weighin.studies import lifecycle  # noqa: E402
from weighin.studies.files import EXAMPLES, read_study  # noqa: E402
from weighin.studies.models import Study  # noqa: E402

ORIGINALS = 200


def _copy(model, source, **changed):
    """Inserts a row for each in `source`, in which `old` is the row to copy."""
    columns = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(str(changed.get(column, f'old."{column}"')) for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {model._meta.db_table} ({names}) SELECT {values} {source}")


def fill(participants, slug="crowd"):
    """An open study with that many people. One that has them already is used again."""
    migrate()
    study = load_study(slug, read_study(EXAMPLES["job-matching"]))
    if present := study.participants.count():
        if present != participants:
            sys.exit(f"“{slug}” has {present} people already. Use an empty database.")
        return study
    originals = min(ORIGINALS, participants)
    rehearsal = rehearse(study, originals)
    people = Participant._meta.db_table
    with transaction.atomic():
        for before in range(0, participants, originals):
            number = f"(old.number + {before})"
            _copy(
                Participant,
                f"FROM {people} old WHERE study_id = {rehearsal.pk} AND {number} <= {participants}"
                " ORDER BY number",
                study_id=study.pk,
                version_id=study.version_id,
                number=number,
                token=f"'{study.pk}f' || {number}",
                external_id=f"'person-' || (10000000000000000 + {number})",
                submission_id=f"'submission-' || (1000000000000 + {number})",
                tallied="FALSE",
            )
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        for model in (Answer, Flag):
            # SQLite keeps the order of cross joins, and would choose a slow one by itself.
            _copy(
                model,
                f"FROM {people} twin CROSS JOIN {people} one CROSS JOIN {model._meta.db_table} old"
                f" WHERE twin.study_id = {study.pk} AND one.study_id = {rehearsal.pk}"
                f" AND one.number = (twin.number - 1) % {originals} + 1"
                " AND old.participant_id = one.id ORDER BY twin.id",
                participant_id="twin.id",
            )
        rehearsal.delete()
        lifecycle.mark_rejudged(study.pk)
        lifecycle.open_study(study)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    return Study.objects.get(pk=study.pk)


if __name__ == "__main__":
    crowd = fill(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
    answers = Answer.objects.filter(participant__study=crowd).count()
    print(f"{crowd.slug}: {crowd.participants.count():,} people, {answers:,} answers")

"""Replaces the site with a backup in one transaction, so that a failure changes nothing."""

from collections.abc import Callable
from contextlib import ExitStack
from os import environ
from typing import IO, NamedTuple
from zipfile import ZipFile

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import DataError, IntegrityError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from weighin.errors import InputError
from weighin.jobs.models import Job
from weighin.site.accounts import FIRST_USER
from weighin.site.backups import archive, rows, schema, unfinished
from weighin.site.backups.departures import honour, known_departures
from weighin.site.commands import migration_lock
from weighin.studies.log import record
from weighin.studies.models import Event, Study

LOCK_ATTEMPTS = 60
Progress = Callable[[float, str], None]


class Restored(NamedTuple):
    manifest: archive.Manifest
    held_bonuses: int
    key_changed: bool


def restore(file: IO[bytes], name: str, *, replace: bool, progress: Progress) -> Restored:
    backup, manifest = archive.verified(file, name)
    # Refuses a later release's backup before anything is locked.
    schema.last_of(manifest.migrations)
    key_changed = backup.read(archive.SECRET_KEY) != settings.SECRET_KEY.encode()
    if key_changed and environ.get("WEIGHIN_SECRET_KEY"):
        raise InputError(
            "WEIGHIN_SECRET_KEY is not the backup's key, which its links and API tokens need. "
            f"Unset it, or set it to what `unzip -p FILE {archive.SECRET_KEY}` prints."
        )
    with migration_lock(), ExitStack() as secrets:
        # Written now and named after the commit, so that a full disk cannot part key from data.
        for secret in {archive.SECRET_KEY, archive.FIRST_PASSWORD} & set(backup.namelist()):
            kept = secrets.enter_context(archive.replacing(settings.DATA_DIR / secret))
            kept.write(backup.read(secret))
            kept.flush()
        # SQLite changes a schema only with its foreign keys off, which a transaction cannot do.
        with connection.constraint_checks_disabled(), transaction.atomic():
            tables = _lock_tables()
            if not replace and _holds_data(tables):
                raise InputError(
                    "This site holds data. Back it up, then add --replace to overwrite it."
                )
            sent, last_keys = unfinished.bonuses_sent(), schema.last_keys() if tables else {}
            departures = known_departures(tables)
            _drop(tables)
            _migrate(schema.last_of(manifest.migrations))
            _load(backup, manifest, name, last_keys, progress)
            _migrate(None)
            # Nothing is left to apply, but this adds the permissions of newer models.
            call_command("migrate", verbosity=0, skip_checks=True)
            unfinished.restart_jobs()
            honour(departures)
            held = unfinished.hold_bonuses(sent)
            for study in Study.objects.filter(rehearsal_of=None):
                record(study, None, "restored", f"as of {manifest.made_at:%Y-%m-%d %H:%M} UTC")
    return Restored(manifest, held, key_changed)


def _lock_tables() -> list[str]:
    """Ours are found by their app's name, because a later release may have added some."""
    apps = {app for app, _ in MigrationRecorder(connection).applied_migrations()}
    prefixes = tuple(f"{app}_" for app in {"django", *apps})
    tables = [name for name in connection.introspection.table_names() if name.startswith(prefixes)]
    if connection.vendor != "postgresql" or not tables:
        return tables
    with connection.cursor() as cursor:
        for _ in range(LOCK_ATTEMPTS):
            try:
                with transaction.atomic():
                    # Gives way before a deadlock would be settled at an answer's expense.
                    cursor.execute("SET LOCAL lock_timeout = '500ms'")
                    cursor.execute(f"LOCK {', '.join(map(connection.ops.quote_name, tables))}")
                    return tables
            except OperationalError:
                continue
    raise InputError("The database stays busy. Nothing was changed. Stop the site and try again.")


def _holds_data(tables: list[str]) -> bool:
    """The account that a first start makes does not count until it has been used."""
    made = (
        Study.objects.all(),
        Job.objects.all(),
        Event.objects.all(),
        User.objects.exclude(username=FIRST_USER, last_login=None),
    )
    return any(found.model._meta.db_table in tables and found.exists() for found in made)


def _drop(tables: list[str]) -> None:
    with connection.schema_editor() as editor:
        for table in tables:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _migrate(targets: list[schema.Migration] | None) -> None:
    def settle(action: str, *_: object) -> None:
        # PostgreSQL will not alter a table whose rows still wait for their checks.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    executor.migrate(executor.loader.graph.leaf_nodes() if targets is None else targets)


def _load(
    backup: ZipFile,
    manifest: archive.Manifest,
    name: str,
    last_keys: dict[str, int],
    progress: Progress,
) -> None:
    models = schema.models_after(manifest.migrations)
    expected = {table: set(rows.fields_of(model)) for table, model in models.items()}
    if expected != {table: set(saved.columns) for table, saved in manifest.tables.items()}:
        raise InputError(f"{name}: its tables do not fit its migrations. Nothing was changed.")
    place, done = "", 0
    try:
        for place, saved in manifest.tables.items():
            progress(done / len(models), f"Restoring {place}")
            with backup.open(archive.member(place)) as lines:
                if rows.read_rows(models[place], saved.columns, lines) != saved.rows:
                    raise DataError("rows are missing")
            # No key is given out twice: links are signed by key, and a worker may still hold one.
            schema.continue_keys_after(models[place], max(saved.last_key, last_keys.get(place, 0)))
            done += 1
        place = "a reference between tables"
        connection.check_constraints()
    except (DataError, IntegrityError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{name}: the database refuses {place} ({reason}). Nothing was changed."
        ) from error

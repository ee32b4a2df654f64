"""Writes the site as it was at one moment, while people go on answering."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from weighin.errors import InputError
from weighin.site.backups import archive, rows, schema


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        # `atomic` would begin an immediate transaction, and keep every answer waiting.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()


def back_up(path: Path, progress: Callable[[float, str], None]) -> archive.Manifest:
    """Never migrates: a backup is what one makes before an upgrade."""
    if path.exists() and not archive.is_backup(path):
        raise InputError(f"{path} exists and is not a backup. Choose another file name.")
    with (
        archive.replacing(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as backup,
        _snapshot(),
    ):
        migrations = sorted(MigrationRecorder(connection).applied_migrations())
        if not migrations:
            raise InputError("There is no site here. Check WEIGHIN_DATA_DIR and DATABASE_URL.")
        manifest = archive.Manifest(made_at=timezone.now(), migrations=migrations, tables={})
        models, last_keys = schema.models_after(migrations), schema.last_keys()
        for done, (table, model) in enumerate(models.items()):
            progress(done / len(models), f"Saving {table}")
            member: Any = backup.open(archive.member(table), "w", force_zip64=True)
            with BufferedWriter(member, rows.BATCH_BYTES) as lines:
                manifest.tables[table] = archive.Table(
                    columns=list(rows.fields_of(model)),
                    rows=rows.write_rows(model, lines),
                    last_key=last_keys.get(table, 0),
                )
        backup.writestr(archive.SECRET_KEY, settings.SECRET_KEY)
        if (password := settings.DATA_DIR / archive.FIRST_PASSWORD).exists():
            backup.writestr(archive.FIRST_PASSWORD, password.read_bytes())
        backup.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest

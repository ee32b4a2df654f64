"""The file: a zip of a manifest, the secrets, and one JSON line for each row of each table."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import mkstemp
from typing import IO, Literal
from zipfile import BadZipFile, ZipFile, is_zipfile

from pydantic import BaseModel, ValidationError

from weighin.errors import InputError

MANIFEST = "weighin-backup.json"
SECRET_KEY, FIRST_PASSWORD = "secret-key", "first-password"


class Table(BaseModel):
    columns: list[str]
    rows: int
    last_key: int
    """The highest key ever given out, which a deleted row may have had."""


class Manifest(BaseModel):
    format: Literal[1] = 1
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]


def member(table: str) -> str:
    return f"tables/{table}.jsonl"


def is_backup(path: Path) -> bool:
    if not path.is_file() or not is_zipfile(path):
        return False
    with suppress(BadZipFile), ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def verified(file: IO[bytes], name: str) -> tuple[ZipFile, Manifest]:
    """Reads all of it once, so that a bad file is found before the site is locked."""
    try:
        archive = ZipFile(file)
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        needed = {SECRET_KEY, *map(member, manifest.tables)}
        if needed <= set(archive.namelist()) and archive.testzip() is None:
            return archive, manifest
    except ValidationError:
        raise InputError(f"{name}: this release cannot read it. Upgrade Weigh-in.") from None
    # A damaged header can claim encryption, another compression or an impossible offset.
    except (BadZipFile, KeyError, EOFError, zlib.error, RuntimeError, ValueError, OSError):
        pass
    raise InputError(
        f"{name}: this is not a whole Weigh-in backup. Nothing was changed. Copy it again."
    )


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the name only once all of it is on the disk."""
    descriptor, partial = mkstemp(".partial", f".{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        # Some network file systems cannot flush a folder.
        with suppress(OSError):
            os.fsync(folder)
        os.close(folder)

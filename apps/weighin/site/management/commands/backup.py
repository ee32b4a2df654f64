import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from weighin.errors import InputError
from weighin.site.backups.saving import back_up
from weighin.site.commands import WeighinCommand


class Command(WeighinCommand):
    help = "Write the whole site to one file. People can go on answering."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="an earlier backup of that name is replaced")

    def handle(self, *, file: Path, **_: Any) -> None:
        # So that a backup that is stopped removes its partial file.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            manifest = back_up(file, self.progress)
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}. Choose another place.") from error
        except DatabaseError as error:
            raise InputError(f"No backup was made. The database says: {error}".strip()) from error
        count = sum(table.rows for table in manifest.tables.values())
        self.say(f"Wrote {count:,} rows to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
        self.say("It holds every answer and the site's secret key. Keep it private.")

import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.db import DatabaseError

from weighin.errors import InputError
from weighin.site.backups.restoring import restore
from weighin.site.commands import WeighinCommand


def _opened(file: str) -> IO[bytes]:
    if file != "-":
        return Path(file).open("rb")
    # A zip is read from its end, which a pipe does not allow.
    copy = TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115 - the caller closes it
    shutil.copyfileobj(sys.stdin.buffer, copy)
    return copy


class Command(WeighinCommand):
    help = "Make this site what a backup holds, on either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a file from `weighin backup`, or - for standard input")
        parser.add_argument(
            "--replace", action="store_true", help="overwrite a site that holds data"
        )

    def handle(self, *, file: str, replace: bool, **_: Any) -> None:
        try:
            with _opened(file) as backup:
                name = "Standard input" if file == "-" else file
                restored = restore(backup, name, replace=replace, progress=self.progress)
        except OSError as error:
            raise InputError(f"{error.filename or file}: {error.strerror}.") from error
        except DatabaseError as error:
            raise InputError(
                f"Nothing was restored. The database says: {str(error).strip()}\n"
                "If it is damaged, restore into a new data folder or database."
            ) from error
        self.say(f"Restored the site as of {restored.manifest.made_at:%Y-%m-%d %H:%M:%S} UTC.")
        if restored.held_bonuses:
            self.say(
                f"Bonuses that may have been paid since: {restored.held_bonuses:,}. "
                "They are held until you mark them as paid or not paid on the Pay page."
            )
        self.say("Before you grant a bonus again, see on the platform whether it was paid.")
        if restored.key_changed:
            self.say("The secret key is now the backup's. Restart any server or worker that runs.")

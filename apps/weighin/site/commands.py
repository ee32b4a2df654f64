"""What the commands share."""

import time
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from weighin.analysis.document import Origin, Report, for_download
from weighin.science.work import MAX_SEED
from weighin.tables.folder import write_folder

MIGRATION_LOCK = 0x77656967


class WeighinCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip
    _last_progress = 0.0

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def progress(self, share: float, message: str) -> None:
        """At most a line a second, on standard error."""
        if time.monotonic() - self._last_progress > 1:
            self._last_progress = time.monotonic()
            self.stderr.write(f"{share:4.0%} {message}", style_func=str)

    def write_report(self, report: Report, origin: Origin, out: Path | None) -> None:
        self.say("\n".join(report.headlines))
        if out:
            write_folder(out, for_download(report.files(origin).items()))
            self.say(f"The report is {out / 'report.html'}.")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return parse


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, help="default: 0")


@contextmanager
def migration_lock() -> Iterator[None]:
    """Processes that would change the schema take turns."""
    with FileLock(settings.DATA_DIR / "migration.lock"), connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            yield
            return
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            # A lost connection has given up its lock.
            with suppress(Error):
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def migrate() -> None:
    with migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)

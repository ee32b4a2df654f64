from argparse import ArgumentParser
from typing import Any

from weighin.site import supervisor
from weighin.site.commands import WeighinCommand, migrate, whole_number


class Command(WeighinCommand):
    help = "Run Celery workers without a web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--workers", type=whole_number(1, 64), default=1, help="default: 1")

    def handle(self, *, workers: int, **_: Any) -> None:
        migrate()
        self.say("Waiting for jobs. Press Ctrl+C to stop.")
        supervisor.supervise([supervisor.WORKER] * workers, announce=lambda: True)

from typing import Any

from weighin.errors import InputError
from weighin.site.commands import WeighinCommand
from weighin.site.health import worker_problem


class Command(WeighinCommand):
    help = "Fail unless the database and the broker answer, and jobs are being taken."

    def handle(self, **_: Any) -> None:
        if problem := worker_problem():
            raise InputError(problem)
        self.say("The database and the broker answer, and no job is stuck.")

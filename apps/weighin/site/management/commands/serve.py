import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from weighin.site import supervisor
from weighin.site.accounts import sign_in_hint
from weighin.site.commands import WeighinCommand, migrate, whole_number
from weighin.site.processes import usable_cores

# Each keeps three connections, and PostgreSQL allows 100 unless told otherwise.
MOST_PROCESSES = 16


class Command(WeighinCommand):
    help = "Run the web server and a worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
        parser.add_argument(
            "--port", type=whole_number(1, 65535), default=8000, help="default: 8000"
        )
        parser.add_argument(
            "--web-processes",
            type=whole_number(1, 64),
            default=min(usable_cores(), MOST_PROCESSES),
            help=f"default: one a core, up to {MOST_PROCESSES}",
        )
        parser.add_argument(
            "--workers", type=whole_number(0, 64), default=1, help="Celery workers; default: 1"
        )

    def prepare(self, origin: str) -> list[str]:
        """Runs before the server starts, and returns lines to print once it is up."""
        return []

    def handle(self, *, host: str, port: int, web_processes: int, workers: int, **_: Any) -> None:
        supervisor.check_port(host, port)
        migrate()
        reachable = supervisor.EVERY_ADDRESS.get(host, host)
        name = f"[{reachable}]" if ":" in reachable else reachable
        os.environ["WEIGHIN_HOSTS"] = f"{os.environ.get('WEIGHIN_HOSTS', '')} {name}"
        origin = settings.PUBLIC_URL or f"http://{name}:{port}"
        lines = [f"Weigh-in is running at {origin}/", sign_in_hint(), *self.prepare(origin)]
        if reachable != host and not settings.PUBLIC_URL:
            lines.append("To admit other computers, set WEIGHIN_URL to the address they will use.")
        lines.append(f"Its data folder is {settings.DATA_DIR}. Press Ctrl+C to stop.")

        def announce() -> bool:
            if serving := supervisor.is_serving(host, port):
                self.say("\n".join(lines))
            return serving

        web = supervisor.web_command(host, port, web_processes)
        supervisor.supervise([web, *[supervisor.WORKER] * workers], announce)

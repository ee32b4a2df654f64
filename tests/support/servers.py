"""A PostgreSQL and a Redis of a test's own, which it may kill."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg2

from tests.support.site import free_port, wait_for
from weighin.site.supervisor import is_serving


def postgres_program(name):
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return installed[-1] if installed else shutil.which(name)


class Server:
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None

    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="weighin-server-")), free_port()
        if self.user:
            shutil.chown(self.folder, self.user)
        self.options = {
            "cwd": self.folder,
            "user": self.user,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }

    def start(self):
        def up():
            # What a killed server leaves behind can fail the first start.
            if self.process is None or self.process.poll() is not None:
                self.process = subprocess.Popen(self.command(), **self.options)
            return self.is_up()

        self.process = None
        wait_for(up)

    def is_up(self):
        return is_serving("127.0.0.1", self.port)

    def kill(self):
        for pid in [self.process.pid, *descendants(self.process.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Server):
    def __init__(self):
        super().__init__()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        create = [
            postgres_program("initdb"),
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(create, check=True, **self.options)

    def command(self):
        return [
            postgres_program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            self.folder,
        ]

    def is_up(self):
        with suppress(psycopg2.OperationalError):
            psycopg2.connect(self.url).close()
            return True
        return False


class Redis(Server):
    def __init__(self):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


def descendants(pid):
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, path.read_text().split())
    return [one for child in found for one in (child, *descendants(child))]


def running(pid, word):
    """The descendants whose command line has the word, each with its own."""
    named = [one for one in descendants(pid) if word in _command_line(one)]
    return list(dict.fromkeys(one for parent in named for one in (parent, *descendants(parent))))


def _command_line(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text()
    return ""

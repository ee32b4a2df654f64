"""Runs Weigh-in as an operator would, in a folder and database of its own."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import psycopg2
from axe_playwright_python.sync_playwright import Axe

from tests.support.studies import rows_of

ROOT = Path(__file__).parents[2]


def wait_for(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting"
        time.sleep(pause)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def assert_accessible(page):
    page.wait_for_load_state()
    violations = Axe().run(page).response["violations"]
    assert not violations, [(found["id"], found["nodes"][0]["html"]) for found in violations]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


class Site:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.program = [sys.executable, str(ROOT / "manage.py")]
        self.environment = os.environ | {"WEIGHIN_DATA_DIR": str(folder / "data")}
        self.database = f"weighin_live_{secrets.token_hex(4)}"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def administer(self, statement):
        if url := os.environ.get("DATABASE_URL"):
            with closing(psycopg2.connect(url)) as connection:
                connection.autocommit = True
                connection.cursor().execute(statement)
            self.environment["DATABASE_URL"] = urlsplit(url)._replace(path=self.database).geturl()

    def __enter__(self):
        self.administer(f"CREATE DATABASE {self.database}")
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log())
        self.administer(f"DROP DATABASE {self.database} WITH (FORCE)")

    def run(self, *arguments, fails=False):
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert bool(done.returncode) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if fails else done.stdout

    def python(self, code):
        return self.run("shell", "--no-imports", "--command", code).strip()

    def start(self, *arguments):
        with (self.folder / "log").open("a") as log:
            options = {"env": self.environment, "cwd": self.folder, "stdout": log, "stderr": log}
            self.processes.append(
                subprocess.Popen([*self.program, *arguments], start_new_session=True, **options)
            )
        return self.processes[-1]

    def serve(self, command="serve", *arguments):
        before = self.log().count("Ctrl+C to stop")
        process = self.start(command, *arguments, "--port", str(self.port))
        wait_for(
            lambda: (
                (self.log().count("Ctrl+C to stop") > before and "running at" in self.log())
                or process.poll() is not None
            )
        )
        assert urlopen(f"{self.url}/static/weighin/base.css").status == 200

    def kill(self):
        """As a power cut would."""
        while self.processes:
            process = self.processes.pop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def log(self):
        path = self.folder / "log"
        return path.read_text() if path.exists() else ""

    def load(self, text):
        (self.folder / "demo.yaml").write_text(text)
        self.run("study", "load", "demo.yaml")
        self.run("study", "open", "demo")

    def exported(self, slug, table):
        self.run("export", slug, "--out", "export", "--all", "--with-ids")
        return rows_of((self.folder / "export" / f"{table}.csv").read_bytes())

    def job_states(self):
        code = "from weighin.jobs.models import Job; print(*Job.objects.order_by('pk').values_list('state', flat=True))"
        return self.python(code).split()

    def sign_in(self, page):
        page.goto(self.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(self.log().split("Password: ")[1].split()[0])
        page.get_by_role("button", name="Sign in").click()

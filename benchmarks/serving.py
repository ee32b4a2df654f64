"""Answers a second, ours and oTree's in turn, on PostgreSQL. An answer is a post and the next page.

Needs an empty PostgreSQL server at DATABASE_URL, a separate Python environment with otree and
psycopg2-binary, and the job-matching study written as an oTree project.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from html import unescape
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import common
import numpy as np
import psycopg2

from weighin.site.supervisor import is_serving

SECONDS = 15
INPUT = re.compile(r"<(?:input|select|option)\b[^>]*>")
ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


class Browser:
    """The least HTTP client that will do, since it shares the processor with the server."""

    def __init__(self, port):
        self.port, self.streams = port, None

    async def fetch(self, path, body=None):
        if self.streams is None or self.streams[0].at_eof():
            self.streams = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
        if body is not None:
            head += f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}\r\n"
        writer.write(f"{head}\r\n{body or ''}".encode())
        status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {
            name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines)
        }
        assert status.split()[1][0] in "23", status
        if "content-length" in headers:
            content = await reader.readexactly(int(headers["content-length"]))
        else:
            content = await reader.readuntil(b"0\r\n\r\n")
        if "location" in headers:
            return await self.fetch(
                urlsplit(headers["location"])._replace(scheme="", netloc="").geturl()
            )
        return path, content.decode()


def first_answers(html):
    form, select = {}, None
    for tag in INPUT.findall(html):
        given = dict(ATTRIBUTE.findall(tag))
        if tag.startswith("<select"):
            select = given["name"]
        elif tag.startswith("<option"):
            form.update({select: unescape(given["value"])} if given.get("value") else {})
        elif "name" in given:
            form.setdefault(given["name"], unescape(given.get("value", "")) or "18")
    return form


async def drive(port, link, crowd):
    waits, deadline = [], time.perf_counter() + SECONDS

    async def take_part(seat):
        browser, visits = Browser(port), 0
        while time.perf_counter() < deadline:
            visits += 1
            path, html = await browser.fetch(f"{link}{crowd}-{seat}-{visits}")
            for _ in range(24):
                if time.perf_counter() > deadline:
                    return
                started, before = time.perf_counter(), (path, html)
                path, html = await browser.fetch(path, urlencode(first_answers(html)))
                assert (path, html) != before
                assert "Please check your answers" not in html
                waits.append(time.perf_counter() - started)

    started = time.perf_counter()
    await asyncio.gather(*map(take_part, range(crowd)))
    return len(waits) / (time.perf_counter() - started), 1000 * np.quantile(waits, 0.99)


@contextmanager
def installation():
    url = os.environ["DATABASE_URL"]
    with closing(psycopg2.connect(url)) as server, tempfile.TemporaryDirectory() as folder:
        server.autocommit = True
        server.cursor().execute("CREATE DATABASE serving_benchmark")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        try:
            yield (
                Path(folder),
                port,
                {"DATABASE_URL": urlsplit(url)._replace(path="serving_benchmark").geturl()},
            )
        finally:
            server.cursor().execute("DROP DATABASE serving_benchmark WITH (FORCE)")


@contextmanager
def running(commands, port, folder, settings):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options = {"env": os.environ | settings, "cwd": folder, **quiet}
    for command in commands[:-1]:
        subprocess.run(command, check=True, **options)
    process = subprocess.Popen(commands[-1], start_new_session=True, **options)
    try:
        while not is_serving("127.0.0.1", port):
            assert process.poll() is None
            time.sleep(0.2)
        time.sleep(4)
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)


def time_weighin(crowd):
    with installation() as (folder, port, settings):
        steps = [
            ["study", "load", "job-matching"],
            ["study", "open", "job-matching"],
            ["serve", f"--port={port}"],
        ]
        with running(
            [common.WEIGHIN + step for step in steps],
            port,
            folder,
            settings | {"WEIGHIN_DATA_DIR": str(folder)},
        ):
            return asyncio.run(drive(port, "/s/job-matching/?PROLIFIC_PID=", crowd))


def time_otree(crowd, program, project):
    with installation() as (folder, port, settings):
        shutil.copytree(project, folder / "study")
        settings |= {
            "OTREE_PRODUCTION": "1",
            "OTREE_AUTH_LEVEL": "STUDY",
            "OTREE_ADMIN_PASSWORD": "benchmark",
            "OTREE_REST_KEY": "benchmark",
        }
        settings["PATH"] = f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
        commands = [[program, "resetdb", "--noinput"], [program, "prodserver", f"127.0.0.1:{port}"]]
        with running(commands, port, folder / "study", settings):
            body = json.dumps({"session_config_name": "metrics", "num_participants": 550}).encode()
            headers = {"otree-rest-key": "benchmark", "Content-Type": "application/json"}
            session = json.load(
                urlopen(Request(f"http://127.0.0.1:{port}/api/sessions", body, headers))
            )
            return asyncio.run(
                drive(
                    port, urlsplit(session["session_wide_url"]).path + "?participant_label=", crowd
                )
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otree", required=True, help="the otree program")
    parser.add_argument("--project", required=True, help="the oTree project's folder")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rows = []
    for crowd in (16, 256):
        for _ in range(arguments.rounds):
            ours, theirs = (
                time_weighin(crowd),
                time_otree(crowd, arguments.otree, arguments.project),
            )
            speeds = [f"{ours[0]:.0f}", f"{theirs[0]:.0f}", f"{ours[0] / theirs[0]:.1f}×"]
            rows.append([crowd, *speeds, f"{ours[1]:,.0f} / {theirs[1]:,.0f}"])
    common.print_table(
        ["People at once", "Ours a second", "oTree's", "Ratio", "p99 ms, ours / oTree"], rows
    )


if __name__ == "__main__":
    main()

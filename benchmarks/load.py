"""Servers of a benchmark's own on loopback, and a client to load them with."""

import asyncio
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

import common
import psycopg2

from weighin.site.supervisor import is_serving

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


@contextmanager
def installation(database="PostgreSQL"):
    """An empty folder, a free port, and the settings for a new database."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = {"WEIGHIN_DATA_DIR": str(folder), "DATABASE_URL": ""}
        if database == "PostgreSQL":
            url = os.environ["DATABASE_URL"]
            server = stack.enter_context(closing(psycopg2.connect(url)))
            server.autocommit = True
            server.cursor().execute("CREATE DATABASE load_benchmark")
            stack.callback(server.cursor().execute, "DROP DATABASE load_benchmark WITH (FORCE)")
            settings["DATABASE_URL"] = urlsplit(url)._replace(path="load_benchmark").geturl()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        yield folder, port, settings


def serve(example, port):
    steps = [["study", "load", example], ["study", "open", example], ["serve", f"--port={port}"]]
    return [common.WEIGHIN + step for step in steps]


def python(code):
    here = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
    return [*common.WEIGHIN, "shell", "--no-imports", "--command", here + code]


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
        time.sleep(3)
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)

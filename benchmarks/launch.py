"""Launch day: 1,000 arrive in ten seconds, then 2,000 are active, beside an export and an analysis.

python benchmarks/launch.py [PostgreSQL|SQLite ...] [--pause SECONDS]
"""

import argparse
import asyncio
import json
import resource
import time
from collections import Counter
from contextlib import suppress
from http.client import IncompleteRead
from random import Random
from threading import Event, Thread
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import common
import numpy as np
from load import Browser, first_answers, installation, python, running, serve

PEOPLE, ARRIVING_SECONDS, ACTIVE_SECONDS = 2000, 30, 30
PREPARE = """
from crowd import fill
from django.contrib.auth.models import User
from weighin.api.models import Token
fill(5000)
open("token", "w").write(Token.issue(User.objects.create_superuser("benchmark"), "benchmark"))
"""


def api(port, token, path, body=None):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    return urlopen(Request(f"http://127.0.0.1:{port}/api/{path}", data, headers))


def keep_exporting(port, token, stop, done):
    # Stopping the server at the end breaks off the last download.
    with suppress(IncompleteRead):
        while not stop.is_set():
            with api(port, token, "studies/crowd/export/") as download:
                while chunk := download.read1(65536):
                    done["exported bytes"] += len(chunk)


async def crowd(port, pause):
    waits, errors = {"arrival": [], "answer": []}, Counter()
    # Setting up 2,000 people takes this driver a moment, which is not the server's time.
    start = time.perf_counter() + 0.2
    end = start + ARRIVING_SECONDS + ACTIVE_SECONDS

    async def take_part(number):
        browser, random = Browser(port), Random(number)
        # Waits count from when the person acted, so a late driver cannot hide a slow server.
        due = start + np.interp(number, [0, 1000, PEOPLE], [0, 10, ARRIVING_SECONDS])
        await asyncio.sleep(due - time.perf_counter())
        try:
            path, html = await browser.fetch(f"/s/tweet-trust/?PROLIFIC_PID=p{number}")
            kind = "arrival"
            while due < end and "<form" in html:
                await asyncio.sleep(due - time.perf_counter())
                path, html = await browser.fetch(path, urlencode(first_answers(html)))
                waits[kind].append(1000 * (time.perf_counter() - due))
                due, kind = time.perf_counter() + pause * random.lognormvariate(0, 0.5), "answer"
        except (AssertionError, OSError, EOFError) as error:
            errors[repr(error)] += 1

    await asyncio.gather(*map(take_part, range(PEOPLE)))
    return waits, errors


def run(database, pause):
    with installation(database) as (folder, port, settings):
        *prepare, start = serve("tweet-trust", port)
        with running([*prepare, python(PREPARE), start], port, folder, settings):
            token, stop, done = (folder / "token").read_text(), Event(), Counter()
            jobs = [
                json.load(
                    api(port, token, "studies/crowd/analyses/", {"seed": seed, "segments": 5})
                )
                for seed in range(12)
            ]
            exporting = Thread(target=keep_exporting, args=(port, token, stop, done), daemon=True)
            exporting.start()
            waits, errors = asyncio.run(crowd(port, pause))
            assert exporting.is_alive(), "an export broke off"
            stop.set()
            states = Counter(
                json.load(api(port, token, f"jobs/{job['id']}/"))["state"] for job in jobs
            )
            assert not states["failed"]
            assert states["running"] + states["queued"], "the analyses ran out"
            sizes = [
                row["assigned"]
                for row in json.load(api(port, token, "studies/tweet-trust/"))["conditions"]
            ]
    times = [f"{np.median(ms):.0f} / {np.quantile(ms, 0.99):.0f}" for ms in waits.values()]
    background = f"{done['exported bytes'] / 1e6:.0f} MB, {states['done']}"
    return [
        database,
        f"{len(waits['answer']):,}",
        dict(errors) or 0,
        f"{min(sizes)}–{max(sizes)}",
        *times,
        background,
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="*", default=["PostgreSQL", "SQLite"])
    parser.add_argument("--pause", type=float, default=8, help="the median seconds on a page")
    given = parser.parse_args()
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (2 * PEOPLE, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    header = [
        "Database",
        "Answers",
        "Errors",
        "People a condition",
        "Arrival ms, median / p99",
        "Answer ms, median / p99",
        "Exported, analyses finished",
    ]
    common.print_table(header, [run(database, given.pause) for database in given.databases])

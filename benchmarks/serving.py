"""Answers a second, by completing real studies over HTTP. An answer is a post and the next page.

python benchmarks/serving.py otree --otree PROGRAM --project FOLDER | examples | history

Needs a PostgreSQL server at DATABASE_URL. `otree` also needs a separate Python environment with
otree and psycopg2-binary, and the job-matching study written as an oTree project.
"""

import argparse
import asyncio
import json
import os
import shutil
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import common
import numpy as np
from load import Browser, first_answers, installation, python, running, serve

SECONDS = 10


async def drive(port, link, crowd, pages=None):
    waits, deadline = [], time.perf_counter() + SECONDS

    async def take_part(seat):
        browser, visits = Browser(port), 0
        while time.perf_counter() < deadline:
            visits += 1
            path, html = await browser.fetch(f"{link}{crowd}-{seat}-{visits}")
            for _ in range(pages or 100):
                if not pages and "<form" not in html:
                    break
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


def time_weighin(crowd, example="job-matching", database="PostgreSQL"):
    with (
        installation(database) as (folder, port, settings),
        running(serve(example, port), port, folder, settings),
    ):
        return asyncio.run(drive(port, f"/s/{example}/?PROLIFIC_PID=", crowd))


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
                    port,
                    urlsplit(session["session_wide_url"]).path + "?participant_label=",
                    crowd,
                    24,
                )
            )


def otree(arguments):
    rows = []
    for crowd in (16, 256):
        for _ in range(arguments.rounds):
            ours, theirs = (
                time_weighin(crowd),
                time_otree(crowd, arguments.otree, arguments.project),
            )
            speeds = [f"{ours[0]:.0f}", f"{theirs[0]:.0f}", f"{ours[0] / theirs[0]:.1f}×"]
            rows.append([crowd, *speeds, f"{ours[1]:,.0f} / {theirs[1]:,.0f}"])
    header = ["People at once", "Ours a second", "oTree's", "Ratio", "p99 ms, ours / oTree"]
    common.print_table(header, rows)


def examples(_):
    cells = [(database, crowd) for database in ("PostgreSQL", "SQLite") for crowd in (16, 256)]
    rows = (
        [
            name,
            *(
                "{:,.0f} ({:,.0f})".format(*time_weighin(crowd, name, database))
                for database, crowd in cells
            ),
        ]
        for name in ("job-matching", "job-matching-adaptive", "tweet-trust")
    )
    common.print_table(["Study", *(f"{database}, {crowd}" for database, crowd in cells)], rows)


async def _one_by_one(port, rounds=40):
    """Median milliseconds of an arrival and of an answer, in each study by turns."""
    browser, waits = Browser(port), {}
    for turn in range(rounds):
        for slug in ("empty", "crowd"):
            path, html = await browser.fetch(f"/s/{slug}/?PROLIFIC_PID=new-{turn}")
            kind = "arrival"
            while "<form" in html:
                started = time.perf_counter()
                path, html = await browser.fetch(path, urlencode(first_answers(html)))
                waits.setdefault((kind, slug), []).append(1000 * (time.perf_counter() - started))
                kind = "answer"
    return {key: np.median(values) for key, values in sorted(waits.items())}


def history(_):
    """With a target size, so that every arrival has to count the places that are held."""
    fill = python(
        "from crowd import *; from weighin.fieldwork.editing import Edit\n"
        "empty = load_study('empty', read_study(EXAMPLES['job-matching']))\n"
        "lifecycle.open_study(empty)\n"
        "for study in (fill(100_000), empty):\n"
        "    Edit(study, None).change(lambda data: data.update(places='999999'))\n"
        "    study.participants.update(tallied=True)\n"
        # As if they had come over weeks, with the database's own upkeep in between.
        "connection.cursor().execute('VACUUM'); connection.cursor().execute('ANALYZE')"
    )
    rows = []
    for database in ("PostgreSQL", "SQLite"):
        with installation(database) as (folder, port, settings):
            *prepare, start = serve("job-matching", port)
            with running([*prepare, fill, start], port, folder, settings):
                rows.append(
                    [database, *(f"{ms:.1f}" for ms in asyncio.run(_one_by_one(port)).values())]
                )
    header = [
        f"{kind} ms, {size}"
        for kind in ("Answer", "Arrival")
        for size in ("100,000 earlier", "none")
    ]
    common.print_table(["Database", *header], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["otree", "examples", "history"])
    parser.add_argument("--otree", help="the otree program")
    parser.add_argument("--project", help="the oTree project's folder")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    globals()[given.what](given)

"""Seconds from queueing an analysis to its end, with one Celery worker and with two, in turn."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import common
import django
import numpy as np


def timed(content, workers):
    from weighin.analysis.scheduling import CHOICES_ANALYSIS  # noqa: PLC0415 - Django first
    from weighin.jobs.queue import enqueue  # noqa: PLC0415

    arguments = {"title": "", "names": {"choices": ""}, "segments": None, "seed": 0}
    process = subprocess.Popen(
        [*common.WEIGHIN, "worker", f"--workers={workers}"], stdout=subprocess.DEVNULL
    )
    try:
        # The first job warms the workers up.
        for _ in range(2):
            started, job = (
                time.perf_counter(),
                enqueue(CHOICES_ANALYSIS, arguments, inputs={"choices": content}),
            )
            while job.unfinished:
                time.sleep(0.1)
                job.refresh_from_db()
            assert job.state == "done"
        return time.perf_counter() - started
    finally:
        process.terminate()
        process.wait()


with tempfile.TemporaryDirectory() as folder:
    os.environ["WEIGHIN_DATA_DIR"] = folder
    subprocess.run([*common.WEIGHIN, "study", "list"], check=True)
    django.setup()
    rows = []
    for people in (837, 8370):
        common.write_planted(
            path := Path(folder, "choices.csv"), people, np.random.default_rng(people)
        )
        one, two = np.median(
            [[timed(path.read_bytes(), count) for count in (1, 2)] for _ in range(2)], axis=0
        )
        rows.append([f"{people:,}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×"])
common.print_table(["People", "One worker, s", "Two workers, s", "Ratio"], rows)

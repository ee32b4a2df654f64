"""What the benchmarks share. Import it first: it sets the threads before NumPy loads."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from weighin.site.entry import prepare_environment

PEER_ENVIRONMENT = dict(os.environ)
prepare_environment()

import numpy as np  # noqa: E402 - after the threads are set

from weighin.science.choices.simulation import planted_population, task_values  # noqa: E402
from weighin.science.tasks import Design  # noqa: E402

WEIGHIN = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]
DESIGN = Design()
TASKS = 20
# One correlated normal population.
MEANS = np.array([1, 0.7, 0.5, 0.3, 0, -0.3, -0.6])
_SDS = np.linspace(0.9, 0.5, 7)
COVARIANCE = 0.3 ** np.abs(np.subtract.outer(range(7), range(7))) * np.outer(_SDS, _SDS)
_pool = []


def published_tasks(people, generator):
    if not _pool:
        _pool.append(task_values(DESIGN, 100_000, seed=1))
    return _pool[0][generator.integers(len(_pool[0]), size=(people, TASKS))]


def independent_tasks(people, generator):
    return generator.normal(0, 0.5**0.5, (people, TASKS, 2, 7))


def write_choices(path, utilities, values, generator):
    """Logit choices among `values`, as a choices.csv."""
    scores = np.einsum("ptad,pd->pta", values, utilities) + generator.gumbel(size=values.shape[:3])
    chosen = scores == scores.max(axis=2, keepdims=True)
    keys = np.indices(chosen.shape).reshape(3, -1).T + 1
    rows = np.column_stack([keys, chosen.ravel(), values.reshape(-1, 7)])
    header = ",".join(["participant", "task", "alternative", "chosen", *DESIGN.metrics])
    np.savetxt(path, rows, fmt="%.10g", delimiter=",", header=header, comments="")


def write_planted(path, people, generator):
    utilities, _ = planted_population(DESIGN, people, generator)
    write_choices(path, utilities, published_tasks(people, generator), generator)


def run_analysis(choices):
    """Wall seconds, and the peak of the summed memory of all its processes in MB. Linux only."""
    with tempfile.TemporaryDirectory() as out:
        command = [*WEIGHIN, "analyze", "choices", choices, "--out", out]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, env=os.environ | {"WEIGHIN_DATA_DIR": out}, **quiet)
        while True:
            try:
                assert process.wait(0.25) == 0
                return time.perf_counter() - started, peak
            except subprocess.TimeoutExpired:
                peak = max(peak, _megabytes(process.pid))


def _megabytes(pid):
    try:
        proportional = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        children = " ".join(
            path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")
        )
    except (OSError, IndexError):
        return 0
    return int(proportional) / 1024 + sum(map(_megabytes, children.split()))


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

"""Wall seconds of each command, start-up included, at a usual size and at ten times that."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import common
import numpy as np

SIZES = (1000, 10_000)


def write_inputs(folder, people):
    random = np.random.default_rng(people)
    lines = [f"simulated-{number + 1},APPROVED,{20 + number % 50}" for number in range(people)]
    (folder / "platform.csv").write_text("\n".join(["Participant id,Status,Age", *lines]))
    facts = random.integers(2, size=(10 * people, 3))
    scores = 1 / (1 + np.exp(-(2 * facts[:, :1] - 1) - random.normal(size=(len(facts), 3))))
    header = "truth,protected,qualified,first,second,third"
    np.savetxt(
        folder / "models.csv", np.hstack([facts, scores]), "%.4g", ",", header=header, comments=""
    )


def commands(people):
    choice, trust = "job-matching-rehearsal", "tweet-trust-rehearsal"
    return [
        "study list",
        "study check job-matching-adaptive",
        "study load job-matching",
        "study load tweet-trust",
        "study open job-matching",
        f"simulate job-matching --participants {people}",
        f"simulate tweet-trust --participants {people}",
        f"export {choice} --out choices",
        f"export {choice} --out excel --format xlsx",
        f"export {trust} --out trust",
        f"analyze study {choice} --out results",
        "analyze choices choices/choices.csv --out results",
        "analyze reliance trust/reliance.csv --out results",
        f"rank {choice} models.csv --out results",
        f"pay {choice} --table platform.csv --out lists",
        "backup backup.zip",
        "restore backup.zip --replace",
    ]


def measure(people):
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), people)
        settings = os.environ | {"WEIGHIN_DATA_DIR": f"{folder}/data", "DATABASE_URL": ""}
        for command in ["study list", *commands(people)]:
            started = time.perf_counter()
            done = subprocess.run(
                common.WEIGHIN + command.split(),
                cwd=folder,
                env=settings,
                capture_output=True,
                check=False,
            )
            assert not done.returncode, (command, done.stderr)
            yield f"{time.perf_counter() - started:.1f}"


if __name__ == "__main__":
    columns = [list(measure(people))[1:] for people in SIZES]
    names = (f"`{command}`" for command in commands("N"))
    common.print_table(
        ["Command", *(f"{size:,} people" for size in SIZES)], zip(names, *columns, strict=True)
    )

"""Time and peak memory of `weighin export` in each format. Linux only.

python benchmarks/export.py [PARTICIPANTS [FORMAT ...]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A child's peak memory starts from its parent's, so this process imports nothing large.
HERE = Path(__file__).parent


def measure(format):
    with tempfile.TemporaryDirectory() as out:
        command = [HERE.parent / "manage.py", "export", "crowd", "--out", out, "--format", format]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command], **quiet).pid, 0)
        seconds = time.perf_counter() - started
        assert status == 0
        size = sum(path.stat().st_size for path in Path(out).iterdir())
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, size / 1e6


def main(participants="100000", *formats):
    with tempfile.TemporaryDirectory() as data:
        os.environ.setdefault("WEIGHIN_DATA_DIR", data)
        subprocess.run([sys.executable, HERE / "crowd.py", participants], check=True)
        print(
            "| Format | Seconds | CPU seconds | Peak memory, MB | Files, MB |\n"
            + "| --- " * 5
            + "|"
        )
        for format in formats or ("csv", "xlsx", "spss"):
            print(f"| {format} |", *(f"{value:,.0f} |" for value in measure(format)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

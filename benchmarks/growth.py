"""Time and memory of `analyze choices` on the planted population, as it grows."""

import sys
import tempfile
from pathlib import Path

import common
import numpy as np

rows = []
with tempfile.TemporaryDirectory() as folder:
    for people in map(int, sys.argv[1:] or (837, 8370, 100_000)):
        path = Path(folder, "choices.csv")
        common.write_planted(path, people, np.random.default_rng(people))
        seconds, megabytes = common.run_analysis(path)
        rows.append(
            [f"{people:,}", f"{seconds:.1f}", f"{1000 * seconds / people:.2f}", f"{megabytes:,.0f}"]
        )
common.print_table(["People", "Seconds", "ms a person", "Peak MB"], rows)

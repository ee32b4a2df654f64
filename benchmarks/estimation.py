"""Times our fit, xlogit's and bayesm's in turn on the same files, and compares their errors.

Needs R with bayesm, and a separate Python environment with xlogit.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import common
import numpy as np

FITTERS = Path(__file__).parent / "fitters"


def fit(command, choices, environment):
    """Each fitter times its bare fit in a fresh process, and prints the seconds."""
    out = choices.with_name("utilities.csv")
    out.unlink(missing_ok=True)
    printed = subprocess.check_output([*command, choices, out], env=environment, text=True)
    return float(printed.split()[-1]), np.loadtxt(out, delimiter=",") if out.exists() else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xlogit-python", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    peers, rows = common.PEER_ENVIRONMENT, []
    with tempfile.TemporaryDirectory() as folder:
        path, planted = Path(folder, "choices.csv"), Path(folder, "planted.csv")
        for seed in range(arguments.rounds):
            generator = np.random.default_rng(100 + seed)
            truth = generator.multivariate_normal(common.MEANS, common.COVARIANCE, 837)
            common.write_choices(path, truth, common.independent_tasks(837, generator), generator)
            common.write_planted(planted, 837, generator)
            ours, our_utilities = fit([sys.executable, FITTERS / "weighin_fit.py"], path, None)
            xlogit, _ = fit([arguments.xlogit_python, FITTERS / "xlogit_fit.py"], path, peers)
            whole, segmented = common.run_analysis(path)[0], common.run_analysis(planted)[0]
            bayesm, their_utilities = fit(["Rscript", FITTERS / "bayesm_fit.R"], path, peers)
            errors = [
                np.sqrt(np.mean((found - truth) ** 2)) for found in (our_utilities, their_utilities)
            ]
            seconds = [f"{value:.3g}" for value in (ours, xlogit, bayesm)]
            rows.append(
                [
                    *seconds,
                    f"{min(xlogit, bayesm) / ours:.0f}×",
                    f"{errors[0]:.3f} / {errors[1]:.3f}",
                    f"{whole:.2f} ({xlogit / whole:.1f}×)",
                    f"{segmented:.2f} ({xlogit / segmented:.1f}×)",
                ]
            )
    header = ["Our fit, s", "xlogit, s", "bayesm, s", "Faster peer ÷ ours", "RMSE, ours / bayesm"]
    common.print_table([*header, "Command, s", "Command on five segments, s"], rows)


if __name__ == "__main__":
    main()

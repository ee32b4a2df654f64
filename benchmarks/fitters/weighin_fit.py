"""A cold fit: it includes building the look-up table and all the uncertainty."""

import sys
import time
from pathlib import Path

import numpy as np

from weighin.analysis.choices.inputs import read_choices
from weighin.science.choices.estimates import fit_one_population

choices = read_choices("choices", Path(sys.argv[1]).read_bytes())
started = time.perf_counter()
estimates = fit_one_population(choices)
print(time.perf_counter() - started)
np.savetxt(sys.argv[2], estimates.utilities, delimiter=",")

import sys
import time

import numpy as np
from xlogit import MixedLogit

rows = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
names = [f"x{column}" for column in range(rows.shape[1] - 4)]
started = time.perf_counter()
MixedLogit().fit(
    X=rows[:, 4:],
    y=rows[:, 3],
    varnames=names,
    alts=rows[:, 2],
    ids=np.arange(len(rows)) // 2,
    panels=rows[:, 0],
    randvars=dict.fromkeys(names, "n"),
    n_draws=500,
    verbose=0,
)
print(time.perf_counter() - started)

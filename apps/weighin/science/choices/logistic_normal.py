"""The chance of a logit choice whose utility gap is normally distributed.

The integral has no closed form and is needed millions of times a fit. It is tabulated once, in
coordinates where it is nearly flat, and read with a Taylor step from the nearest entry.
"""

from functools import cache

import numpy as np

from weighin.science.arrays import Floats

_SPREAD = np.pi / 8
_REACH = 14
_GAP_STEPS = 24
_GAPS = 2 * _REACH * _GAP_STEPS + 1
_DAMPING_STEPS = 32


@cache
def _table() -> Floats:
    """Five tables over (damping, damped gap): log odds against a coin, and four derivatives."""
    gaps = np.linspace(-_REACH, _REACH, _GAPS)
    log_chance = np.empty((_DAMPING_STEPS, _GAPS))
    for row in range(_DAMPING_STEPS):
        damping = (row + 1) / _DAMPING_STEPS
        sd = np.sqrt((damping**-2 - 1) / _SPREAD)
        # The trapezoid rule converges geometrically here once steps resolve the logistic's bend.
        nodes = np.linspace(-11, 11, 33 + 2 * int(9 * sd))
        weights = np.exp(-(nodes**2) / 2)
        odds_against = np.outer(np.exp(-gaps / damping), np.exp(-np.clip(sd * nodes, -250, 250)))
        log_chance[row] = np.log(2 / (1 + odds_against) @ (weights / weights.sum()))
    slope = np.gradient(log_chance, 1 / _GAP_STEPS, axis=1, edge_order=2)
    bend = np.maximum(-np.gradient(slope, 1 / _GAP_STEPS, axis=1, edge_order=2), 0)
    drifts = np.gradient(np.array([log_chance, slope]), axis=1, edge_order=2)
    return np.stack([log_chance, slope, bend, *drifts]).reshape(5, -1).astype(np.float32)


def logistic_normal(mean: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """log(2 E[sigmoid(gap)]), its derivative in the mean, and minus its second derivative."""
    values, slopes, bends, value_drifts, slope_drifts = _table()
    damping = 1 / np.sqrt(1 + _SPREAD * variance)
    gap = mean * damping
    column = np.rint(np.clip(gap, -_REACH, _REACH) * _GAP_STEPS)
    level = damping * _DAMPING_STEPS
    row = np.clip(np.rint(level), 1, _DAMPING_STEPS)
    entry = (row * _GAPS + column + (_REACH * _GAP_STEPS - _GAPS)).astype(np.intp)
    offset = gap - column / _GAP_STEPS
    level -= row
    tabled_slope = slopes.take(entry, mode="clip") + slope_drifts.take(entry, mode="clip") * level
    bend = bends.take(entry, mode="clip")
    slope = tabled_slope - bend * offset
    value = values.take(entry, mode="clip") + (tabled_slope + slope) * offset / 2
    value += value_drifts.take(entry, mode="clip") * level
    return value, slope * damping, bend * damping * damping

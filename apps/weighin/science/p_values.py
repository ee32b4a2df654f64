"""P-values for skewed statistics, and adjusted for being many.

NaN marks a test that could not be run and is not counted.
"""

import numpy as np
from scipy.special import gammainc, gammaincc, ndtr

from weighin.science.arrays import Floats, Integers


def _ascending(p_values: Floats) -> Integers:
    return np.argsort(p_values, kind="stable")[: np.isfinite(p_values).sum()]


def false_discovery_adjusted(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's step-up adjustment."""
    order, adjusted = _ascending(p_values), np.full(len(p_values), np.nan)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def holm_adjusted(p_values: Floats) -> Floats:
    """Holm's step-down adjustment."""
    order, adjusted = _ascending(p_values), np.full(len(p_values), np.nan)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def skewed_p_value(distance: float, skew: float) -> float:
    """Two-sided, for a statistic `distance` SDs out, on the side towards which `skew` is measured.

    A gamma curve with that skew stands in for the statistic's distribution.
    """
    if abs(skew) < 1e-3:
        return float(2 * ndtr(-distance))
    shape = 4 / skew**2
    point = max(shape + np.sign(skew) * distance * np.sqrt(shape), 0)
    if skew > 0:
        return min(1.0, 2 * float(gammaincc(shape, point)))
    # The gamma curve ends too soon on its short side, so the normal tail caps how small p gets.
    return min(1.0, float(gammainc(shape, point) + ndtr(-distance)))

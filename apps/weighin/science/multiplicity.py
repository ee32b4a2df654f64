"""P-values adjusted for being many. NaN marks a test that could not be run and is not counted."""

import numpy as np

from weighin.science.arrays import Floats, Integers


def _ascending(p_values: Floats) -> Integers:
    return np.argsort(p_values, kind="stable")[: np.isfinite(p_values).sum()]


def false_discovery_adjusted(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's step-up adjustment."""
    order, adjusted = _ascending(p_values), np.full(len(p_values), np.nan)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted

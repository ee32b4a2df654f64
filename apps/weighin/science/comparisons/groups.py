"""One condition's people, summarised for a score or for a rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from weighin.science.arrays import Floats
from weighin.science.rates import wilson_interval


@dataclass(frozen=True)
class Group:
    values: Floats
    """One per person: a score, or their own rate."""
    chances: Floats | None
    """For a rate, each person's denominator."""
    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan
    """The mean's 95% interval."""
    error_variance: float = np.nan

    @property
    def people(self) -> int:
        return len(self.values)

    def sd(self, ddof: int = 1) -> float:
        return float(self.values.std(ddof=ddof)) if self.people > ddof else np.nan


def score_group(values: Floats) -> Group:
    if len(values) < 2:
        return Group(values, None, *values)
    mean, variance = float(values.mean()), float(values.var(ddof=1)) / len(values)
    margin = stdtrit(len(values) - 1, 0.975) * variance**0.5
    return Group(values, None, mean, mean - margin, mean + margin, variance)


def within_person_correlation(groups: Sequence[tuple[Floats, Floats]]) -> float:
    """How alike one person's trials are, from groups of (rates, chances), by the method of moments."""
    excess = pairs = 0.0
    for rates, chances in groups:
        if len(rates) > 1:
            rate = float(rates @ chances / chances.sum())
            squares = ((chances * (rates - rate)) ** 2).sum() * len(rates) / (len(rates) - 1)
            excess += squares - rate * (1 - rate) * chances.sum()
            pairs += rate * (1 - rate) * (chances * (chances - 1)).sum()
    return float(np.clip(excess / pairs, 0, 1)) if pairs else 1.0


def effective_size(chances: Floats, correlation: float) -> float:
    """The number of independent trials that the mean of these people's rates is worth."""
    return float(len(chances) ** 2 / (correlation + (1 - correlation) / chances).sum())


def rate_group(rates: Floats, chances: Floats, correlation: float, overall: float) -> Group:
    """A handful of rare events gives a variance near zero by luck, so it comes from a model."""
    if len(rates) < 2:
        return Group(rates, chances, *rates)
    own = max(correlation, within_person_correlation([(rates, chances)]) if np.ptp(rates) else 0)
    mean, size = float(rates.mean()), effective_size(chances, own)
    # Worth about two of the rarer kind of event.
    weight = 2 / max(min(overall, 1 - overall), 1e-9)
    smoothed = (mean * size + overall * weight) / (size + weight)
    variance = max(smoothed * (1 - smoothed), mean * (1 - mean)) / size
    return Group(rates, chances, mean, *wilson_interval(mean, size, len(rates)), variance)

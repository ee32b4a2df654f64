"""The difference between two conditions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from weighin.science.arrays import Floats
from weighin.science.comparisons.groups import Group, effective_size, within_person_correlation
from weighin.science.p_values import skewed_p_value


@dataclass(frozen=True)
class Pair:
    """First minus second. Intervals are 95%, and not adjusted for there being many."""

    first: int
    second: int
    difference: float
    low: float = np.nan
    high: float = np.nan
    effect: float = np.nan
    """Hedges' g for a score; Cohen's h for a rate."""
    effect_low: float = np.nan
    effect_high: float = np.nan
    p_value: float = np.nan
    """Mann-Whitney's for a score; the beta-binomial test's for a rate."""
    mann_whitney_p: float = np.nan
    holm_p: float = np.nan


def compare_pair(first: int, second: int, one: Group, other: Group, correlation: float) -> Pair:
    from scipy.stats import mannwhitneyu  # noqa: PLC0415 - slow to import

    difference = one.mean - other.mean
    if min(one.people, other.people) < 2:
        return Pair(first, second, difference)
    ranked = (
        float(mannwhitneyu(one.values, other.values).pvalue)
        if np.ptp(np.r_[one.values, other.values])
        else 1.0
    )
    if one.chances is None:
        return Pair(
            first,
            second,
            difference,
            *_welch_interval(one, other),
            *_hedges(one, other),
            ranked,
            ranked,
        )
    means = np.array([[group.low, group.mean, group.high] for group in (one, other)])
    p_value = _rate_p_value(one, other, correlation)
    return Pair(
        first, second, *_combine(*means), *_combine(*2 * np.arcsin(np.sqrt(means))), p_value, ranked
    )


def _combine(one: Floats, other: Floats) -> tuple[float, float, float]:
    """A difference and its limits from two (low, value, high), by Newcombe's square-and-add."""
    difference = one[1] - other[1]
    below, above = (
        np.hypot(one[1] - one[0], other[2] - other[1]),
        np.hypot(one[2] - one[1], other[1] - other[0]),
    )
    return float(difference), float(difference - below), float(difference + above)


def _welch_interval(one: Group, other: Group) -> tuple[float, float]:
    variance = one.error_variance + other.error_variance
    if not variance:
        return np.nan, np.nan
    freedom = variance**2 / sum(
        group.error_variance**2 / (group.people - 1) for group in (one, other)
    )
    margin = stdtrit(freedom, 0.975) * variance**0.5
    return one.mean - other.mean - margin, one.mean - other.mean + margin


def _hedges(one: Group, other: Group) -> tuple[float, float, float]:
    freedom = one.people + other.people - 2
    pooled = np.sqrt(sum(group.sd() ** 2 * (group.people - 1) for group in (one, other)) / freedom)
    if pooled < 1e-12:
        return np.nan, np.nan, np.nan
    effect = (one.mean - other.mean) / pooled * (1 - 3 / (4 * freedom - 1))
    margin = ndtri(0.975) * np.sqrt(
        1 / one.people + 1 / other.people + effect**2 / (2 * freedom + 4)
    )
    return effect, effect - margin, effect + margin


def _rate_p_value(one: Group, other: Group, correlation: float) -> float:
    """A score test of equal mean rates, where people vary and have different numbers of chances.

    A rank test would not do: someone with one chance scores 0 or 1, and someone with fifteen
    scores between, so their ranks differ even when their true rates do not.
    """
    assert one.chances is not None
    assert other.chances is not None
    groups = [(one.values, one.chances), (other.values, other.chances)]
    varied = [group for group in groups if np.ptp(group[0])]
    rho = max(correlation, within_person_correlation(varied) if varied else 0)
    sizes = np.array([effective_size(chances, rho) for _, chances in groups])
    rate = float(sizes @ [one.mean, other.mean] / sizes.sum())
    if not 0 < rate < 1:
        return 1.0
    sd = np.sqrt(rate * (1 - rate) * (1 / sizes).sum())
    # A beta-binomial rate's third cumulant, summed into each group's mean.
    thirds = [
        ((1 + (chances - 1) * rho) * (1 + (2 * chances - 1) * rho) / (1 + rho) / chances**2).sum()
        / len(chances) ** 3
        for _, chances in groups
    ]
    skew = rate * (1 - rate) * (1 - 2 * rate) * (thirds[0] - thirds[1]) / sd**3
    difference = one.mean - other.mean
    distance = -ndtri(stdtr(one.people + other.people - 2, -abs(difference) / sd))
    return skewed_p_value(float(min(distance, 38)), float(skew * np.sign(difference)))

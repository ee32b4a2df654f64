"""Main effects and interactions of crossed factors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.special import fdtrc, ncfdtr, ncfdtrinc

from weighin.science.comparisons.groups import Group

HIGHEST_ORDER = 3


@dataclass(frozen=True)
class Effect:
    factors: tuple[str, ...]
    f: float
    numerator_df: float
    denominator_df: float
    p_value: float
    partial_eta_squared: float
    low: float
    high: float
    """Its 95% interval."""


def factorial_test(groups: Sequence[Group], factors: Mapping[str, Sequence[str]]) -> list[Effect]:
    """The ANOVA-type statistic of Brunner, Dette and Munk (1997), on unweighted cell means.

    It allows unequal cells and variances. With equal cells its F is the classical one. `groups`
    follow the product of the levels, with the last factor changing fastest. The list is empty if
    a cell has under two people, or nothing varies.
    """
    means = np.array([group.mean for group in groups])
    variances = np.array([group.error_variance for group in groups])
    if not np.isfinite(variances).all() or variances.sum() < 1e-20:
        return []
    denominator = (
        variances.sum() ** 2 / (variances**2 / [group.people - 1 for group in groups]).sum()
    )
    varied = [name for name, levels in factors.items() if len(levels) > 1]
    effects = []
    for names in (
        names for order in range(HIGHEST_ORDER) for names in combinations(varied, order + 1)
    ):
        averages = {
            name: np.full((len(levels),) * 2, 1 / len(levels)) for name, levels in factors.items()
        }
        projection = reduce(
            np.kron,
            [
                np.eye(len(mean)) - mean if name in names else mean
                for name, mean in averages.items()
            ],
        )
        scaled = projection * variances
        f = max(float(means @ projection @ means / np.trace(scaled)), 0.0)
        numerator = float(np.trace(scaled) ** 2 / (scaled * scaled.T).sum())
        limits = [_noncentrality(f, numerator, denominator, tail) for tail in (0.975, 0.025)]
        shares = [value / (value + denominator) for value in (f * numerator, *limits)]
        effects.append(
            Effect(
                names,
                f,
                numerator,
                float(denominator),
                float(fdtrc(numerator, denominator, f)),
                *shares,
            )
        )
    return effects


def _noncentrality(f: float, numerator: float, denominator: float, tail: float) -> float:
    if ncfdtr(numerator, denominator, 0, f) <= tail:
        return 0.0
    found = float(ncfdtrinc(numerator, denominator, tail, f))
    # The search gives up at a bound, far beyond any effect that needs a test.
    return found if abs(float(ncfdtr(numerator, denominator, found, f)) - tail) < 1e-3 else np.nan

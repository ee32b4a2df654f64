"""Everything about one measure: each condition, each pair, and the factors."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from weighin.science.arrays import Floats, Integers
from weighin.science.comparisons.factorial import Effect, factorial_test
from weighin.science.comparisons.groups import (
    Group,
    rate_group,
    score_group,
    within_person_correlation,
)
from weighin.science.comparisons.pairs import Pair, compare_pair
from weighin.science.factors import Factors, crossed
from weighin.science.p_values import holm_adjusted

MAX_PAIRED_CONDITIONS = 30


@dataclass(frozen=True)
class Comparison:
    groups: list[Group]
    pairs: list[Pair]
    effects: list[Effect]


def compare(
    values: Floats,
    condition: Integers,
    factors: Factors,
    chances: Floats | None = None,
) -> Comparison:
    """`values` has one entry per person, NaN if missing. `condition` indexes `crossed(factors)`.

    Give `chances` when the values are rates: each person's number of trials.
    """
    present = np.isfinite(values)
    members = [present & (condition == place) for place in range(len(crossed(factors)))]
    correlation = 0.0
    if chances is None:
        groups = [score_group(values[rows]) for rows in members]
    else:
        correlation = within_person_correlation([(values[rows], chances[rows]) for rows in members])
        overall = float(values[present] @ chances[present] / max(chances[present].sum(), 1))
        groups = [rate_group(values[rows], chances[rows], correlation, overall) for rows in members]
    paired = range(len(groups) if len(groups) <= MAX_PAIRED_CONDITIONS else 0)
    pairs = [
        compare_pair(one, other, groups[one], groups[other], correlation)
        for one, other in combinations(paired, 2)
    ]
    adjusted = holm_adjusted(np.array([pair.p_value for pair in pairs]))
    pairs = [replace(pair, holm_p=float(p)) for pair, p in zip(pairs, adjusted, strict=True)]
    return Comparison(groups, pairs, factorial_test(groups, factors))

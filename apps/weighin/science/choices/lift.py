"""Lift: how much likelier a segment is among people with some attribute value than overall."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.p_values import false_discovery_adjusted, skewed_p_value

LOW_MARK, HIGH_MARK = 0.75, 1.25
FALSE_DISCOVERY_RATE = 0.05
INTERVAL_DRAWS = 2000
Attributes = Mapping[str, Sequence[str | None]]
"""Each attribute's value for each person. None leaves the person out of that attribute."""


@dataclass(frozen=True)
class Lift:
    segment: int
    attribute: str
    value: str
    count: int
    """People with this value whose most probable segment this is."""
    lift: float
    low: float
    high: float
    p_value: float
    adjusted_p: float = np.nan

    @property
    def beyond_marks(self) -> bool:
        return self.lift < LOW_MARK or self.lift > HIGH_MARK

    @property
    def supported(self) -> bool:
        return self.adjusted_p < FALSE_DISCOVERY_RATE


def lift_table(
    membership: Floats, attributes: Attributes, *, flagged: Booleans | None = None, seed: int = 0
) -> list[Lift]:
    """Every segment against every value. `membership` is (people, segments) probabilities.

    With memberships of 0 and 1 this is the plain P(segment | value) / P(segment). Uncertain ones
    would pull every lift towards 1, so they are first corrected for the segments' overlap (the
    method of Bolck, Croon and Hagenaars). Flagged people are counted but do not enter the lift.
    """
    generator = np.random.default_rng(seed)
    segment = membership.argmax(axis=1)
    trusted = np.ones(len(segment), dtype=bool) if flagged is None else ~flagged
    sure = membership[trusted]
    weights = membership @ np.linalg.pinv(sure.T @ sure, rcond=1e-9) * sure.sum(axis=0)
    cells = []
    for name in sorted(attributes):
        values = np.array([value or "" for value in attributes[name]], dtype=object)
        usable = trusted & (values != "")
        for value in sorted(set(values) - {""}):
            has_value = values == value
            counts: Integers = np.bincount(segment[has_value], minlength=membership.shape[1])
            for number, column in enumerate(weights[usable].T):
                numbers = _compare(column, has_value[usable], generator)
                cells.append(Lift(number, name, value, int(counts[number]), *numbers))
    adjusted = false_discovery_adjusted(np.array([cell.p_value for cell in cells]))
    cells = [replace(cell, adjusted_p=float(p)) for cell, p in zip(cells, adjusted, strict=True)]
    return sorted(cells, key=lambda cell: (cell.segment, list(attributes).index(cell.attribute)))


def _compare(
    weights: Floats, in_group: Booleans, generator: np.random.Generator
) -> tuple[float, float, float, float]:
    """Lift, its 95% interval and its p-value. `weights` average to a group's segment share."""
    people, size = len(weights), int(in_group.sum())
    if not size or weights.mean() < 1e-9:
        return np.nan, np.nan, np.nan, np.nan
    if size == people or weights.var() < 1e-12:
        return 1.0, 1.0, 1.0, np.nan
    overall, fraction = float(weights.mean()), size / people
    # What uncertain membership adds to the variance of a plain yes-or-no.
    noise = max(float(weights.var()) - overall * (1 - overall), 0)
    shares, draws = [], []
    for part in (weights[in_group], weights[~in_group]):
        share = float(np.clip(part.mean(), 0, 1))
        smoothed = (share * len(part) + 2 * min(overall, 0.99)) / (len(part) + 2)
        effective = len(part) / (1 + noise / (smoothed * (1 - smoothed)))
        shares.append(share)
        draws.append(
            generator.beta(effective * share + 0.5, effective * (1 - share) + 0.5, INTERVAL_DRAWS)
        )
    lift = shares[0] / (fraction * shares[0] + (1 - fraction) * shares[1])
    low, high = np.quantile(
        draws[0] / (fraction * draws[0] + (1 - fraction) * draws[1]), [0.025, 0.975]
    )
    return lift, min(float(low), lift), max(float(high), lift), _permutation_p(weights, in_group)


def _permutation_p(weights: Floats, in_group: Booleans) -> float:
    """Two-sided, from the permutation distribution's first three moments."""
    people, size = len(weights), int(in_group.sum())
    centred = weights - weights.mean()
    spread = size * (people - size) / (people - 1)
    sd = np.sqrt(spread * np.mean(centred**2))
    skew = spread * (people - 2 * size) / max(people - 2, 1) * np.mean(centred**3) / sd**3
    excess = float(centred[in_group].sum())
    return skewed_p_value(max(abs(excess) - 0.5, 0) / sd, skew * np.sign(excess))

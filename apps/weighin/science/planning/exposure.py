"""How many of a system's errors people get to see."""

from collections.abc import Sequence
from math import comb
from statistics import fmean
from typing import NamedTuple


class Exposure(NamedTuple):
    errors: float
    """The mean number that a person meets."""
    spared: float
    """The share of people who meet none."""


def exposure(errors: Sequence[int], sizes: Sequence[int], texts: int) -> Exposure:
    """Exact, for subsets used equally often, of which each person sees `texts` at random."""
    subsets = [(wrong, size, min(texts, size)) for wrong, size in zip(errors, sizes, strict=True)]
    return Exposure(
        fmean(wrong * seen / size for wrong, size, seen in subsets),
        fmean(comb(size - wrong, seen) / comb(size, seen) for wrong, size, seen in subsets),
    )

"""Conditions as crossings of factors. A condition is named by its levels, joined by hyphens."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

Factors = Mapping[str, Sequence[str]]


def crossed(factors: Factors) -> dict[str, dict[str, str]]:
    """Each condition's name and levels, with the last factor changing fastest."""
    return {
        "-".join(cell): dict(zip(factors, cell, strict=True)) for cell in product(*factors.values())
    }


def uncrossed(conditions: Sequence[str]) -> list[list[str]]:
    """The levels of each factor, if the names are a full crossing. Otherwise they are one factor."""
    parts = [name.split("-") for name in conditions]
    if len(set(map(len, parts))) == 1:
        levels = [list(dict.fromkeys(column)) for column in zip(*parts, strict=True)]
        if prod(map(len, levels)) == len(conditions):
            return levels
    return [list(conditions)]

"""People, their conditions and their measures, each compared across the conditions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weighin.analysis.conditions.inputs import Scores, Trials
from weighin.errors import InputError
from weighin.science.arrays import Floats, Integers, natural_order
from weighin.science.comparisons.analysis import Comparison, compare
from weighin.science.factors import Factors, crossed, uncrossed
from weighin.science.rates import Rate, clustered_rate
from weighin.science.reliance import Counts
from weighin.studies.definition import MAX_CONDITIONS

RATE_TITLES = {
    "proxy_trust": "Proxy trust",
    "agreement": "Agreement",
    "switch": "Switching",
    "rair": "RAIR",
    "rsr": "RSR",
}
EVERYONE = "Everyone"


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    featured: bool
    values: Floats
    counts: Counts | None
    """For a rate."""
    comparison: Comparison


@dataclass(frozen=True)
class Sample:
    participants: list[str]
    factors: Factors
    condition: Integers
    """(people,) an index into `conditions`."""
    measures: dict[str, Measure]
    changes: dict[tuple[str, str], Counts]

    @cached_property
    def conditions(self) -> list[str]:
        return list(crossed(self.factors))

    @cached_property
    def labels(self) -> list[str]:
        return [name or EVERYONE for name in self.conditions]

    def pooled(self, counts: Counts) -> list[Rate]:
        """Each condition's events over its chances."""
        members = (self.condition == place for place in range(len(self.conditions)))
        return [clustered_rate(counts.events[rows], counts.chances[rows]) for rows in members]


def _factors(present: Sequence[str], declared: Factors, names: Sequence[str]) -> Factors:
    if declared and crossed(declared).keys() >= set(present):
        return declared
    if len(present) > MAX_CONDITIONS:
        raise InputError(
            f"There are {len(present)} conditions, and the limit is {MAX_CONDITIONS}. Check the “condition” column."
        )
    levels = uncrossed(present)
    if names and len(names) != len(levels):
        raise InputError(
            f"{len(names)} factors were named, but the conditions make {len(levels)}. Name each condition by its "
            "levels joined with hyphens, such as good-faithful, and include every combination."
        )
    usual = (
        [f"factor {place}" for place in range(1, len(levels) + 1)]
        if len(levels) > 1
        else ["condition"]
    )
    return dict(zip(names or usual, levels, strict=True))


def build_sample(
    trials: Trials | None,
    scores: Scores | None,
    *,
    factors: Factors | None = None,
    factor_names: Sequence[str] = (),
    titles: Mapping[str, tuple[str, bool]] | None = None,
) -> Sample:
    """`titles` gives a score's title and whether it is featured. Without `factors`, they are worked out."""
    condition_of = (scores.conditions if scores else {}) | (trials.conditions if trials else {})
    participants = natural_order(condition_of)
    factors = _factors(
        sorted(set(condition_of.values()), key=_with_numbers_in_order), factors or {}, factor_names
    )
    index = {name: place for place, name in enumerate(crossed(factors))}
    condition = np.array([index[condition_of[person]] for person in participants], dtype=int)

    measures = {}
    for name, given in scores.values.items() if scores else ():
        if name in RATE_TITLES or (given and given.keys().isdisjoint(participants)):
            raise InputError(
                f"The scores' column “{name}” cannot be used: rename it, or use the same ids as in the trials."
            )
        values = np.array([given.get(person, np.nan) for person in participants])
        title, featured = (titles or {}).get(name, (name.replace("_", " ").capitalize(), True))
        measures[name] = Measure(
            name, title, featured, values, None, compare(values, condition, factors)
        )

    changes = {}
    if trials:
        places = {person: place for place, person in enumerate(participants)}
        rows = [places[person] for person in trials.reliance.participants]

        def for_everyone(counts: Counts) -> Counts:
            return Counts(*(np.bincount(rows, part, len(participants)) * 1.0 for part in counts))

        changes = {kind: for_everyone(counts) for kind, counts in trials.reliance.changes.items()}
        for name, title in RATE_TITLES.items():
            counts = for_everyone(trials.reliance.measures[name])
            comparison = compare(counts.ratios, condition, factors, counts.chances)
            measures[name] = Measure(
                name, title, name == "proxy_trust", counts.ratios, counts, comparison
            )
    return Sample(participants, factors, condition, measures, changes)


def _with_numbers_in_order(name: str) -> list[tuple[int, str]]:
    return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", name)]

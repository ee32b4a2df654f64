"""What a set of tasks can and cannot tell apart, whatever people chose."""

from dataclasses import dataclass

import numpy as np

from weighin.science.choices.data import Choices

# Loose enough to catch a dependency that was rounded when the file was saved.
EXACT = 1e-6
ENTANGLED_INFLATION = 5.0
RARE_TASKS = 20
EXTREME_RATIO = 100


@dataclass(frozen=True)
class Overlap:
    """An attribute whose differences can be predicted from its partners'."""

    attribute: str
    partners: tuple[str, ...]
    explained: float
    """The share of its variation that the other attributes account for."""


@dataclass(frozen=True)
class Extreme:
    """An attribute's largest gap, when it is so far beyond the rest that it may be a typing error."""

    attribute: str
    participant: str
    gap: float


@dataclass(frozen=True)
class Identification:
    usable: tuple[str, ...]
    constant: tuple[str, ...]
    """Never differs between the two alternatives. Left out of every fit."""
    redundant: tuple[Overlap, ...]
    """An exact combination of usable attributes, which take over its effect. Left out too."""
    entangled: tuple[Overlap, ...]
    """Fitted, but its utility trades off against its partners'."""
    rare: tuple[str, ...] = ()
    """Fitted, but differs in only a few tasks."""
    extreme: tuple[Extreme, ...] = ()


def identify(choices: Choices) -> Identification:
    """Of exactly dependent attributes the alphabetically last is dropped, whatever their order."""
    varying = [
        name for name, scale in zip(choices.attributes, choices.scales, strict=True) if scale
    ]
    constant = tuple(name for name in choices.attributes if name not in varying)
    if not varying:
        return Identification((), constant, (), ())
    correlations = choices.only_attributes(varying).correlations

    def overlap(name: str, others: list[str], least_weight: float) -> Overlap:
        rows = [varying.index(other) for other in others]
        target = correlations[rows, varying.index(name)]
        weights = np.linalg.solve(correlations[np.ix_(rows, rows)], target)
        cut = least_weight * np.abs(weights).max(initial=0)
        partners = [
            other for other, weight in zip(others, weights, strict=True) if abs(weight) > cut
        ]
        return Overlap(name, tuple(partners), float(weights @ target))

    kept: list[str] = []
    redundant = []
    for name in sorted(varying):
        found = overlap(name, kept, least_weight=0.01)
        if found.explained > 1 - EXACT:
            redundant.append(found)
        else:
            kept.append(name)
    overlaps = [overlap(name, [other for other in kept if other != name], 0.3) for name in kept]
    entangled = [found for found in overlaps if found.explained > 1 - 1 / ENTANGLED_INFLATION]
    rare, extreme = [], []
    for name in kept:
        sizes = np.abs(choices.differences[:, choices.attributes.index(name)])
        if np.count_nonzero(sizes) < min(RARE_TASKS, len(sizes) / 10):
            rare.append(name)
        if sizes.max() > EXTREME_RATIO * np.quantile(sizes[sizes > 0], 0.75):
            person = choices.participants[choices.person[sizes.argmax()]]
            extreme.append(Extreme(name, person, float(sizes.max())))
    return Identification(
        tuple(name for name in varying if name in kept),
        constant,
        tuple(redundant),
        tuple(sorted(entangled, key=lambda found: -found.explained)),
        tuple(rare),
        tuple(extreme),
    )

"""Majority rule by pairs, which near-identical candidates cannot split; and Pareto fronts."""

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers


def pairwise_margins(scores: Floats) -> Integers:
    """From (candidates, voters): how many more prefer the row's candidate than the column's."""
    ahead = np.array([np.count_nonzero(row > scores, axis=1) for row in scores], dtype=np.int32)
    return np.asarray(ahead - ahead.T)


def top_cycle(margins: Integers) -> Integers:
    """The smallest set whose members all beat everyone outside it (the Smith set)."""
    order = np.argsort(-np.sign(margins).sum(axis=1), kind="stable")
    size, checked = 1, 0
    while checked < size:
        unbeaten = np.flatnonzero(margins[order[checked], order] <= 0)
        size, checked = max(size, int(unbeaten[-1]) + 1), checked + 1
    return np.sort(order[:size])


def majority_winners(margins: Integers) -> Integers:
    """Whoever beats all the others. In a cycle, those with the strongest chains of wins (Schulze)."""
    members = top_cycle(margins)
    strength = np.maximum(margins[np.ix_(members, members)], 0)
    for through in range(len(members)):
        np.maximum(strength, np.minimum(strength[:, [through]], strength[through]), out=strength)
    return np.asarray(members[(strength >= strength.T).all(axis=1)])


def pareto_front(gains: Floats) -> Booleans:
    """The rows that no other matches in every column and betters in one."""
    return np.array(
        [not ((gains >= row).all(axis=1) & (gains > row).any(axis=1)).any() for row in gains], bool
    )

"""Chooses small sets of texts that resemble the whole test set."""

from collections.abc import Sequence

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.stimuli.texts import Bags

CANDIDATES = 100
DRAWS = 20_000


def draw_candidates(
    traits: Booleans, eligible: Integers, size: int, generator: np.random.Generator
) -> Integers:
    """(candidates, size) rows. `traits` is (texts, traits): the label, and each classifier being right.

    A candidate has each trait as often as the test set would, rounded up or down. If too few such
    sets turn up, the closest make up the number.
    """
    expected = traits.mean(axis=0) * size
    misfits: dict[tuple[int, ...], float] = {}
    fitting = 0
    for _ in range(DRAWS):
        rows = tuple(sorted(generator.choice(eligible, size, replace=False).tolist()))
        if rows not in misfits:
            misfits[rows] = float(np.floor(np.abs(traits[list(rows)].sum(axis=0) - expected)).sum())
            fitting += not misfits[rows]
        if fitting == CANDIDATES:
            break
    return np.array(sorted(misfits, key=misfits.__getitem__)[:CANDIDATES])


def divergences(candidates: Integers, highlighted: Sequence[Bags]) -> Floats:
    """KL(test set ‖ candidate) of the highlighted words, add-one smoothed, summed over classifiers."""
    totals = np.zeros(len(candidates))
    for bags in highlighted:
        matrix = bags.matrix()
        whole = np.asarray(matrix.sum(axis=0))[0]
        used = whole > 0
        reference = (whole[used] + 1) / (whole[used] + 1).sum()
        for place, rows in enumerate(candidates):
            counts = np.asarray(matrix[rows].sum(axis=0))[0, used] + 1
            totals[place] += reference @ np.log(reference * counts.sum() / counts)
    return totals


def lowest_divergence(
    candidates: Integers, totals: Floats, errors: Booleans, count: int
) -> Integers:
    """The best candidates that between them have the good classifier's rate of `errors`.

    Its errors fall on unusual texts, which divergence alone would weed out. Almost nobody would
    then get the chance to follow it into a mistake.
    """
    expected = errors.mean() * candidates.shape[1]
    rounded_up = errors[candidates].sum(axis=1) > expected
    wanted = round(expected % 1 * count)
    order = np.argsort(totals, kind="stable")
    within_quota = np.where(
        rounded_up[order],
        np.cumsum(rounded_up[order]) <= wanted,
        np.cumsum(~rounded_up[order]) <= count - wanted,
    )
    return np.asarray(order[np.sort(np.argsort(~within_quota, kind="stable")[:count])])

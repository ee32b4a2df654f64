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

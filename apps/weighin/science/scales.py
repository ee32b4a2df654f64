"""Scores and reliability of rating scales. Ratings are (people, items), with NaN for missing."""

import numpy as np

from weighin.science.arrays import Floats


def scale_scores(ratings: Floats, minimum_answered: int) -> Floats:
    """Each person's mean over the items they answered, or NaN if those are too few."""
    answered = np.isfinite(ratings).sum(axis=1)
    means = np.nansum(ratings, axis=1) / np.maximum(answered, 1)
    return np.where(answered >= max(minimum_answered, 1), means, np.nan)


def cronbach_alpha(ratings: Floats) -> tuple[float, int]:
    """Alpha among the people who answered every item, and how many they are."""
    complete = ratings[np.isfinite(ratings).all(axis=1)]
    people, items = complete.shape
    if people < 3 or items < 2 or not np.ptp(complete.sum(axis=1)):
        return np.nan, people
    noise = complete.var(axis=0).sum() / complete.sum(axis=1).var()
    return float(items / (items - 1) * (1 - noise)), people

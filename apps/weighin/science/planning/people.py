"""How simulated people rate and follow a system. Plans and rehearsals share these figures."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr, roots_hermitenorm

from weighin.science.arrays import Floats

ATTITUDE_SD, ITEM_SD = 1 / 8, 1 / 7
"""Between people, and between one person's ratings, as shares of the number of points."""
OWN_ACCURACY = 0.8
USUAL_FOLLOWING = 0.2
"""The mean chance of taking advice that goes against one's own label."""
FOLLOWING_CONCENTRATION = 5
"""The sum of the two shapes of the beta distribution that people's own chances come from."""
SLIP_RATE = 0.015
"""The chance of changing a label that the system agrees with."""


def following_shapes(mean: float) -> tuple[float, float]:
    return mean * FOLLOWING_CONCENTRATION, (1 - mean) * FOLLOWING_CONCENTRATION


def draw_ratings(
    attitudes: Floats, items: int, points: int, generator: np.random.Generator
) -> Floats:
    """(people, items), from 1 to `points`. An attitude of zero is the middle of the scale."""
    felt = generator.normal(attitudes[:, None], ITEM_SD, (len(attitudes), items))
    return np.asarray(np.clip(np.round((points + 1) / 2 + points * felt), 1, points))


@lru_cache(maxsize=32)
def attitude_for(effect: float, items: int, points: int) -> float:
    """Groups with this mean attitude and its negative differ by `effect` SDs of the observed score.

    Noisy items, rounding and the scale's ends all shrink a difference, so it is solved for.
    """
    from scipy.optimize import brentq  # noqa: PLC0415 - slow to import

    nodes, weights = roots_hermitenorm(60)
    weights, ratings = weights / weights.sum(), np.arange(1, points + 1)
    edges = np.r_[-np.inf, ratings[:-1] / points - 0.5, np.inf]

    def excess(attitude: float) -> float:
        chances = np.diff(ndtr((edges - (attitude + ATTITUDE_SD * nodes)[:, None]) / ITEM_SD))
        means = chances @ ratings
        mean = weights @ means
        variance = weights @ ((means - mean) ** 2 + (chances @ ratings**2 - means**2) / items)
        return float(2 * mean - (points + 1) - effect * np.sqrt(variance))

    return float(brentq(excess, -0.01, 1))

"""Plain maximum-likelihood logits: one for everybody, or one for each person."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, stdtrit

from weighin.science.arrays import Booleans, Floats
from weighin.science.choices.data import Choices

LIKELIHOOD_BOUND = 1e-8
"""Where no maximum exists, the climb stops once less than this much log likelihood is left."""


def maximum_likelihood(differences: Floats) -> tuple[Floats, Booleans]:
    """Fit a logit to each (tasks, attributes) slice by Newton's method.

    Returns the utilities and whether each maximum is finite. It is not when some utilities never
    contradict a choice (separation): the gaps then keep growing while the likelihood stands still.
    """
    groups, _, size = differences.shape
    utilities, finite = np.zeros((groups, size)), np.zeros(groups, dtype=bool)
    active = np.arange(groups)
    for _ in range(100):
        rows = differences if len(active) == groups else differences[active]
        gaps = (rows @ utilities[active, :, None])[..., 0]
        miss = expit(-gaps)
        gradient = miss[:, None] @ rows
        curvature = (rows.transpose(0, 2, 1) * (miss * (1 - miss))[:, None]) @ rows
        ridge = 1e-13 * (1 + np.trace(curvature, axis1=1, axis2=2))[:, None, None] * np.eye(size)
        step = np.linalg.solve(curvature + ridge, gradient.transpose(0, 2, 1))
        change = (rows @ step)[..., 0]
        height, length = log_expit(gaps).sum(axis=1), np.ones(len(active))
        for _ in range(30):
            worse = log_expit(gaps + change * length[:, None]).sum(axis=1) < height - 1e-9
            if not worse.any():
                break
            length[worse] /= 2
        utilities[active] += step[..., 0] * length[:, None]
        level = (gradient @ step)[:, 0, 0] < LIKELIHOOD_BOUND
        finite[active] = level & (np.abs(change).max(axis=1) < 0.1)
        active = active[~level]
        if not len(active):
            break
    return utilities, finite


@dataclass(frozen=True)
class PooledFit:
    """One set of utilities for everybody, in the units of the input columns."""

    coefficients: Floats
    """NaN where there is no finite estimate."""
    standard_errors: Floats
    """Clustered by person. NaN unless there are more people than attributes."""
    intervals: Floats
    """(2, attributes) 95%, with the usual correction for few clusters."""
    log_likelihood: float


def fit_pooled(choices: Choices) -> PooledFit:
    differences = choices.differences / choices.scales
    (utilities,), _ = maximum_likelihood(differences[None])
    gaps = differences @ utilities
    people, size = len(choices.participants), len(utilities)
    miss = expit(-gaps)
    bread = np.linalg.inv(
        (differences.T * (miss * (1 - miss))) @ differences + 1e-10 * np.eye(size)
    )
    # Under separation the likelihood has no curvature left along the coefficients that run off.
    utilities[bread.diagonal() > 1e5] = np.nan
    errors = margins = np.full(size, np.nan)
    if people > size:
        scores = choices.sum_by_person(differences * miss[:, None]) @ bread
        errors = np.where(np.isnan(utilities), np.nan, np.sqrt((scores**2).sum(axis=0)))
        margins = errors * stdtrit(people - 1, 0.975) * np.sqrt(people / (people - 1))
    return PooledFit(
        utilities / choices.scales,
        errors / choices.scales,
        np.array([utilities - margins, utilities + margins]) / choices.scales,
        float(log_expit(gaps).sum()),
    )


def fit_each_person(choices: Choices) -> tuple[Floats, Booleans]:
    """(people, attributes) utilities from each person's own tasks alone, and which are finite."""
    utilities = np.zeros((len(choices.participants), len(choices.attributes)))
    finite = np.zeros(len(utilities), dtype=bool)
    scales = np.where(choices.scales > 0, choices.scales, 1)
    for people, differences in choices.blocks():
        utilities[people], finite[people] = maximum_likelihood(differences / scales)
    return utilities / scales, finite

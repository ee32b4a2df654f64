"""Chooses the task that tells most about a person, given their answers so far.

The belief about their utilities is normal, and is updated one answer at a time (assumed-density
filtering, with a probit in the place of the logit). It only picks tasks: the analysis never uses it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from weighin.science.arrays import Floats, Integers

LOGIT_VARIANCE = 8 / np.pi
LAPSE_RATE = 0.05
"""Allowing for slips keeps one odd answer from steering all the later tasks."""
OPENING_TASKS, OPENINGS = 2, 16
"""The first tasks come from one of several slices of the pool, or all would see the same ones."""
PRIOR_MEAN, PRIOR_SD = 0.5, 0.85
"""The default prior, per typical gap in each metric."""
_FADING = 0.2
"""How fast a task's worth falls as its answer grows predictable. Its information falls twice as
fast, but pure toss-ups could not expose someone who answers at random."""


class Belief(NamedTuple):
    mean: Floats
    """(people, metrics)"""
    covariance: Floats
    """(people, metrics, metrics)"""

    def after(self, differences: Floats) -> "Belief":
        """`differences` is (people, metrics): the chosen model minus the other."""
        pull = (self.covariance @ differences[:, :, None])[:, :, 0]
        spread = np.sqrt((pull * differences).sum(1) + LOGIT_VARIANCE)
        margin = (self.mean * differences).sum(1) / spread
        density = (1 - LAPSE_RATE) * np.exp(-(margin**2) / 2) / np.sqrt(2 * np.pi)
        slope = density / (LAPSE_RATE / 2 + (1 - LAPSE_RATE) * ndtr(margin))
        pull /= spread[:, None]
        shrinking = pull[:, :, None] * (pull * (slope * (slope + margin))[:, None])[:, None]
        return Belief(self.mean + pull * slope[:, None], self.covariance - shrinking)


@dataclass(frozen=True, eq=False)
class Questioner:
    """All in the metrics' own units."""

    differences: Floats
    """(pool, metrics) the first model minus the second."""
    prior_mean: Floats
    prior_sd: Floats
    moments: Floats
    """(metrics, metrics) of the differences in ordinary tasks: what there is to predict."""
    random_tasks: int = 0

    def is_random(self, task: int, tasks: int) -> bool:
        """The last two, which the analysis holds out; any others are spread over the rest."""
        last = min(self.random_tasks, 2)
        others, span = self.random_tasks - last, tasks - last
        return task >= span or (task + 1) * others // span > task * others // span

    def prior(self, people: int) -> Belief:
        covariance = np.diag(self.prior_sd**2)
        return Belief(np.tile(self.prior_mean, (people, 1)), np.tile(covariance, (people, 1, 1)))

    @cached_property
    def _tables(self) -> tuple[Floats, Floats, Integers, Integers]:
        """The pool and its products, so that a quadratic form of every task is one product."""
        rows, columns = np.triu_indices(self.differences.shape[1])
        pool = np.ascontiguousarray(self.differences.T, dtype=np.float32)
        copies = np.where(rows == columns, 1, 2).astype(np.float32)[:, None]
        return pool, pool[rows] * pool[columns] * copies, rows, columns

    def choose(self, belief: Belief, used: Integers, opening: Integers) -> Integers:
        """(people,) places in the pool. `used` is (people, tasks so far); `opening` is any number."""
        pool, products, rows, columns = self._tables
        mean, covariance = belief
        # Only the utilities' direction orders models, so doubt about their length counts for little.
        along = mean @ self.moments
        length = (along * mean).sum(1) + (covariance * self.moments).sum((1, 2))
        weights = self.moments - along[:, :, None] * along[:, None] / length[:, None, None]
        reduction = covariance @ weights @ covariance
        variance = covariance[:, rows, columns].astype(np.float32) @ products + np.float32(
            LOGIT_VARIANCE
        )
        gaps = mean.astype(np.float32) @ pool
        gains = reduction[:, rows, columns].astype(np.float32) @ products
        gains *= np.exp(np.maximum(-_FADING * gaps * gaps / variance, -60)) / variance
        if used.shape[1] < OPENING_TASKS:
            gains *= (np.arange(pool.shape[1]) + opening[:, None]) % OPENINGS == 0
        np.put_along_axis(gains, used, -np.inf, axis=1)
        return np.asarray(gains.argmax(axis=1))

"""Each person's posterior under each of several normal priors, by expectation propagation.

Every task's logit likelihood is stood in for by a Gaussian "site" in the utility gap (Minka
2001). All sites of all people are updated at once, in single precision, and are kept between
calls, so that a small move of the priors costs a sweep or two.
"""

from dataclasses import dataclass

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.logistic_normal import logistic_normal

MAX_SWEEPS = 100


class Block:
    """Some people's tasks, in both of the layouts that a sweep needs."""

    def __init__(
        self, people: Integers, differences: Floats, set_aside: Booleans | bool = False
    ) -> None:
        self.people, self.set_aside = people, set_aside
        self.differences = differences.astype(np.float32)
        self.transposed = np.ascontiguousarray(self.differences.transpose(0, 2, 1))


@dataclass(frozen=True)
class Posterior:
    """The last two axes are always (people, priors)."""

    log_odds: Floats
    """Log probability of the person's choices, over that of coin flips."""
    shifts: Floats
    """(attributes, people, priors) posterior mean minus prior mean."""
    covariances: Floats
    """(attributes, attributes, people, priors)"""
    settled: bool


def _invert(matrices: Floats) -> Floats:
    """Invert (size, size, count) positive definite matrices in place; return log determinants.

    LAPACK takes one small matrix at a time. Gauss-Jordan across the whole stack is far faster.
    """
    pivots = np.empty(matrices.shape[1:], dtype=matrices.dtype)
    for index in range(len(matrices)):
        pivots[index] = matrices[index, index]
        column = matrices[:, index].copy()
        matrices[:, index] = 0
        matrices[index, index] = 1
        row = matrices[index] / pivots[index]
        matrices -= column[:, None] * row
        matrices[index] = row
    return np.asarray(np.log(pivots).sum(axis=0))


class Sites:
    """The sites of one block, as (people, priors, tasks) precisions and precision-weighted means."""

    def __init__(self, block: Block, priors: int) -> None:
        attributes = block.differences.shape[2]
        self.block = block
        # A first guess, weaker for a task whose gap could be huge.
        reach = np.sqrt(np.maximum((block.differences**2).mean(axis=2) / 4, 1))[:, None]
        self.precision = np.repeat(0.12 / reach**2, priors, axis=1)
        self.pull = np.repeat(0.4 / reach, priors, axis=1)
        self._rows, self._columns = np.triu_indices(attributes)
        self._unpack = np.zeros((attributes, attributes), dtype=np.intp)
        self._unpack[self._rows, self._columns] = np.arange(len(self._rows))
        self._unpack = np.maximum(self._unpack, self._unpack.T)
        self._copies = np.where(self._rows == self._columns, 1, 2).astype(np.float32)[:, None]

    def settle(self, means: Floats, covariance: Floats, tolerance: float) -> Posterior:
        """Sweep until the sites' mean unexplained pull falls under `tolerance`."""
        prior_gaps = means.astype(np.float32) @ self.block.transposed
        prior_precision = np.linalg.inv(covariance).astype(np.float32)[:, :, None]
        prior_log_determinant = np.float32(np.linalg.slogdet(covariance)[1])
        people, priors, tasks = prior_gaps.shape
        attributes = len(covariance)
        # (people, pairs of attributes, tasks). Keeping these would triple a large fit's memory.
        products = self.block.transposed[:, self._rows] * self.block.transposed[:, self._columns]
        step, previous_error = 1.0, np.inf
        for sweep in range(MAX_SWEEPS):
            pull = self.pull - self.precision * prior_gaps
            packed = self.precision @ products.transpose(0, 2, 1)
            covariances = np.ascontiguousarray(packed.reshape(people * priors, -1).T)[self._unpack]
            covariances += prior_precision
            log_determinant = _invert(covariances)
            total_pull = (pull @ self.block.differences).reshape(-1, attributes)
            shifts = np.einsum("ijn,jn->in", covariances, np.ascontiguousarray(total_pull.T))
            weights = covariances[self._rows, self._columns] * self._copies
            variance = np.maximum(_by_person(weights, people) @ products, 0)
            gap = _by_person(shifts, people) @ self.block.transposed

            # The cavity is the posterior of a task's gap without that task's own site.
            widening = 1 / np.maximum(1 - self.precision * variance, 1e-4)
            unpulled = gap - pull * variance
            cavity_gap = unpulled * widening + prior_gaps
            cavity_variance = variance * widening
            log_chance, slope, bend = logistic_normal(cavity_gap, cavity_variance)

            residual = pull - self.precision * gap
            mismatch = slope - residual
            error = float(np.sqrt(np.vdot(mismatch * variance, mismatch) / mismatch.size))
            finished = error < tolerance or sweep == MAX_SWEEPS - 1
            # Simultaneous updates can overshoot when a person's tasks are much alike.
            step = (
                max(step * 0.6, min(0.2, 10 / tasks))
                if error > (1 - 0.4 * step) * previous_error
                else step
            )
            previous_error = error
            sharpening = 1 / np.maximum(1 - bend * cavity_variance, 0.02)
            self.precision += step * (bend * sharpening - self.precision)
            self.pull += step * ((slope + bend * cavity_gap) * sharpening - self.pull)
            if finished:
                break

        own_share = (gap * residual + pull * unpulled) * widening
        per_task = log_chance + (np.log(widening) - own_share + pull * gap) / 2
        volume = (log_determinant + prior_log_determinant).reshape(people, priors)
        summed = per_task.reshape(-1, tasks) @ np.ones(tasks, dtype=np.float32)
        return Posterior(
            summed.reshape(people, priors).astype(float) - volume / 2,
            shifts.reshape(attributes, people, priors),
            covariances.reshape(attributes, attributes, people, priors),
            error < tolerance,
        )


def _by_person(values: Floats, people: int) -> Floats:
    return np.ascontiguousarray(values.T).reshape(people, -1, len(values))

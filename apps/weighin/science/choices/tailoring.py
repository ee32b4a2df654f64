"""Tells from the choices alone whether each person's tasks were picked for them.

A file does not say how its tasks were chosen.
"""

import numpy as np

from weighin.science.arrays import Floats
from weighin.science.choices.fitting import Beliefs, Likelihood
from weighin.science.choices.population import Population
from weighin.science.choices.standardised import Standardised

STANDARD_ERRORS = 4.0
LEAST_NARROWING = 0.1
"""Fixed blocks, or few tasks a person, can seem 6% narrower. Ten adaptive tasks are about 35%."""


def is_tailored(data: Standardised, population: Population) -> bool:
    """Whether people's own tasks are nearer to toss-ups for them than other people's tasks are.

    A person's squared utility gaps are the inner product of their tastes' and their tasks' second
    moments. Its sum is compared with its mean and variance over all ways of dealing out the tasks.
    """
    root = np.linalg.cholesky(data.correlations + 1e-6 * np.eye(data.attributes))
    parts = []
    believed = Likelihood(data.blocks, population.components).beliefs(population)
    for block, beliefs in zip(data.blocks, believed, strict=True):
        # Only directions count, or a few wide tasks and decisive people would decide the test.
        tasks = block.differences @ np.linalg.inv(root).T
        tasks /= np.maximum(np.linalg.norm(tasks, axis=2, keepdims=True), 1e-12)
        moments = tasks.transpose(0, 2, 1) @ tasks, root.T @ _tastes(population, beliefs) @ root
        parts.append([_unit_trace(one[tasks.any(axis=(1, 2))]) for one in moments])
    asked, wanted = map(np.concatenate, zip(*parts, strict=True))
    people = len(asked)
    if people < 2:
        return False
    expected = people * asked.mean(axis=0) @ wanted.mean(axis=0)
    asked, wanted = asked - asked.mean(axis=0), wanted - wanted.mean(axis=0)
    error = np.sqrt(max(np.vdot(asked.T @ asked, wanted.T @ wanted), 0) / (people - 1))
    return bool(-np.vdot(asked, wanted) > max(STANDARD_ERRORS * error, LEAST_NARROWING * expected))


def _tastes(population: Population, beliefs: Beliefs) -> Floats:
    """(people, attributes, attributes) posterior second moments of the utilities."""
    means = beliefs.posterior.shifts + population.means.T[:, None]
    squares = beliefs.posterior.covariances + means[:, None] * means
    return np.asarray(np.einsum("ijpc,pc->pij", squares, beliefs.membership))


def _unit_trace(moments: Floats) -> Floats:
    scaled = moments / np.trace(moments, axis1=1, axis2=2)[:, None, None]
    return np.asarray(scaled.reshape(-1, moments.shape[1] ** 2))

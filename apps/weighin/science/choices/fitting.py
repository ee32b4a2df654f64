"""Finds the population that makes the choices most probable, with utilities integrated out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from weighin.science.arrays import Floats, Integers
from weighin.science.choices.population import Population
from weighin.science.choices.propagation import Block, Posterior, Sites

MAX_STEPS = 200
MAX_MOVE = 1.5
"""The most that any one parameter moves in a step."""
SITE_TOLERANCE = 0.004
FIRST_DAMPING, MAX_DAMPING = 0.01, 1000
"""For each person."""
MAX_LOG_CONDITION = 9.0
"""A flatter covariance than this could not be inverted in single precision."""


@dataclass(frozen=True)
class Beliefs:
    """What one population implies about one block of people."""

    people: Integers
    posterior: Posterior
    log_odds: Floats
    """(people,) over coin flips, with the components summed out."""
    membership: Floats
    """(people, components) given that the person did not answer at random."""
    random: Floats
    """(people,) the probability that they did."""

    @property
    def weights(self) -> Floats:
        """(people, components) the probability of being attentive and in each component."""
        return self.membership * (1 - self.random[:, None])


@dataclass(frozen=True)
class Fit:
    population: Population
    log_odds: float
    """Log likelihood, less that of coin flips."""
    log_posterior: float
    converged: bool


@dataclass(frozen=True)
class _Point:
    population: Population
    log_odds: float
    height: float
    gradient: Floats
    information: Floats


class Likelihood:
    """The marginal likelihood of some blocks, for populations with a given number of components."""

    def __init__(self, blocks: Sequence[Block], components: int) -> None:
        self.sites = [Sites(block, components) for block in blocks]

    def beliefs(
        self, population: Population, tolerance: float = SITE_TOLERANCE
    ) -> Iterator[Beliefs]:
        share = population.random_share
        for sites in self.sites:
            posterior = sites.settle(population.means, population.covariance, tolerance)
            joint = posterior.log_odds + np.log(population.shares)
            peak = joint.max(axis=1, keepdims=True)
            weights = np.exp(joint - peak)
            total = weights.sum(axis=1, keepdims=True)
            log_odds = (peak + np.log(total))[:, 0]
            random = np.zeros(len(joint))
            if share:
                log_odds = np.logaddexp(log_odds + np.log1p(-share), np.log(share))
                random = np.exp(np.log(share) - log_odds)
            random = np.where(sites.block.set_aside, 1, random)
            yield Beliefs(sites.block.people, posterior, log_odds, weights / total, random)

    def derivatives(
        self, population: Population, weights: Floats | None = None
    ) -> tuple[float, Floats, Floats]:
        """The log odds, their gradient, and the sum of the people's squared scores."""
        size = len(population.vector)
        log_odds, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
        for sites, beliefs in zip(self.sites, self.beliefs(population), strict=True):
            weight = np.ones(len(beliefs.people)) if weights is None else weights[beliefs.people]
            weight = np.where(sites.block.set_aside, 0, weight)
            scores = _scores(population, beliefs)
            log_odds += float(weight @ beliefs.log_odds)
            gradient += scores @ weight
            information += (scores * weight) @ scores.T
        return log_odds, gradient, information

    def maximise(
        self, start: Population, tolerance: float = 0.01, weights: Floats | None = None
    ) -> Fit:
        """Climb to the posterior mode, until a step promises less than `tolerance` nats.

        The people's squared scores estimate the curvature (BHHH). Secant updates from the last few
        steps correct that estimate, which matters in small samples and far from the mode.
        """
        centre, precision = start.prior()
        # The likelihood's own error grows with the sample, and steps below it lead nowhere.
        people = sum(len(sites.block.people) for sites in self.sites)
        tolerance *= max(1, people / 2500)

        def evaluate(population: Population) -> _Point:
            log_odds, gradient, information = self.derivatives(population, weights)
            offset = population.vector - centre
            height = log_odds - float(offset @ precision @ offset) / 2
            gradient = gradient - precision @ offset
            return _Point(population, log_odds, height, gradient, information + precision)

        here = evaluate(start)
        secants: list[tuple[Floats, Floats]] = []
        damping, converged = FIRST_DAMPING * people, False
        for _ in range(MAX_STEPS):
            values, vectors = np.linalg.eigh(_corrected(here.information, secants[-6:]))
            slopes = here.gradient @ vectors
            converged = bool(slopes @ (slopes / values) / 2 < tolerance)
            if converged or damping > MAX_DAMPING * people:
                break
            # Levenberg's damping holds back the directions that the data barely sees.
            while np.abs(step := vectors @ (slopes / (values + damping))).max() > MAX_MOVE:
                damping = 2 * damping + 0.1
            moved = here.population.moved(step)
            if moved.log_condition > MAX_LOG_CONDITION:
                damping = 4 * damping + 1
                continue
            there = evaluate(moved)
            change = here.gradient - there.gradient
            if step @ change > 0:
                secants.append((step, change))
            # The height carries noise, so a slight drop is forgiven where the slope is still uphill.
            noise = 10 * tolerance * (step @ there.gradient > 0)
            if there.height > here.height - noise:
                here, damping = there, damping / 2
            else:
                damping = 4 * damping + 1e-4 * people
        converged &= all(beliefs.posterior.settled for beliefs in self.beliefs(here.population))
        return Fit(here.population, here.log_odds, here.height, converged)


def _corrected(curvature: Floats, secants: Sequence[tuple[Floats, Floats]]) -> Floats:
    """BFGS updates, damped as Powell proposed so that the matrix stays well conditioned."""
    for step, seen in secants:
        expected = curvature @ step
        bend, seen_bend = step @ expected, step @ seen
        trust = 1.0 if seen_bend > 0.2 * bend else 0.8 * bend / (bend - seen_bend)
        change = trust * seen + (1 - trust) * expected
        curvature = (
            curvature
            + np.outer(change, change) / (step @ change)
            - np.outer(expected, expected) / bend
        )
    return curvature


def _scores(population: Population, beliefs: Beliefs) -> Floats:
    """(parameters, people): the gradient of each person's log likelihood."""
    attentive = 1 - beliefs.random
    weights = beliefs.weights
    single = weights.astype(np.float32)
    shifts = beliefs.posterior.shifts
    weighted = shifts * single
    mean_scores = np.linalg.inv(population.covariance) @ weighted.transpose(2, 0, 1)
    moments = beliefs.posterior.covariances * single + weighted[:, None] * shifts
    excess = moments.reshape(-1, population.components) @ np.ones(population.components, np.float32)
    excess = excess.reshape(-1, len(attentive)) - population.covariance.reshape(-1, 1) * attentive
    return np.vstack(
        [
            mean_scores.reshape(-1, len(attentive)),
            population.covariance_score_map() @ excess,
            weights.T - np.outer(population.shares, attentive),
            beliefs.random - population.random_share,
        ]
    )

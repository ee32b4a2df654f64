"""Turns a fitted population into utilities and their uncertainty, in the input's units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.data import BLOCK_TASKS, Choices
from weighin.science.choices.fitting import Beliefs, Fit, Likelihood
from weighin.science.choices.population import Population
from weighin.science.choices.propagation import Block
from weighin.science.choices.search import fit_single
from weighin.science.choices.standardised import Standardised

SIMULATED_PEOPLE = 1500
FLAG_PROBABILITY = 0.5


@dataclass(frozen=True)
class Estimate:
    """Values with their 95% intervals. All three arrays have one shape."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Estimates:
    utilities: Floats
    """(people, attributes) posterior means."""
    utility_sds: Floats
    """Posterior standard deviations, which allow for the segments' means being estimates."""
    membership: Floats
    """(people, segments) given that the person did not answer at random."""
    random: Floats
    """(people,) the probability that they did."""
    population_mean: Estimate
    population_sd: Estimate
    """(attributes,) over the people who did not answer at random, like the next two."""
    segment_means: Estimate
    segment_shares: Estimate
    random_share: float
    converged: bool

    @property
    def segment(self) -> Integers:
        return np.asarray(self.membership.argmax(axis=1))

    @property
    def flagged(self) -> Booleans:
        return np.asarray(self.random > FLAG_PROBABILITY)


def fit_one_population(choices: Choices, seed: int = 0) -> Estimates:
    """The classic hierarchical logit: one normal population and no random responders."""
    data = Standardised(choices)
    fit = fit_single(data, allow_random=False)
    return estimate(data, fit, np.zeros(1, dtype=int), np.random.default_rng(seed))


def posterior_means(population: Population, beliefs: Beliefs) -> Floats:
    """(people, attributes), standardised. Answering at random means utilities of zero."""
    means = beliefs.posterior.shifts + population.means.T[:, None]
    return np.asarray(np.einsum("dpc,pc->pd", means, beliefs.weights))


def estimate(
    data: Standardised, fit: Fit, segment_of: Integers, generator: np.random.Generator
) -> Estimates:
    population = fit.population
    in_segment = np.eye(segment_of.max() + 1)[segment_of]
    root = _uncertainty_root(data, population, generator)
    utilities, variances = np.empty((2, data.people, data.attributes))
    membership, random = np.empty((data.people, in_segment.shape[1])), np.empty(data.people)
    for beliefs in Likelihood(data.blocks, population.components).beliefs(population, 0.001):
        utilities[beliefs.people] = posterior_means(population, beliefs)
        variances[beliefs.people] = _posterior_variances(population, beliefs, root)
        membership[beliefs.people] = beliefs.membership @ in_segment
        random[beliefs.people] = beliefs.random

    units = data.to_input_units

    def segment_means(drawn: Population) -> Floats:
        weights = in_segment.T * drawn.shares
        return np.asarray(weights / weights.sum(axis=1, keepdims=True) @ drawn.means @ units)

    def log_sds(drawn: Population) -> Floats:
        # One person shows no spread; all that the fit holds then is the prior.
        variances = np.diag(units.T @ drawn.overall_covariance @ units)
        return np.asarray(np.log(variances) / (2 if data.people > 1 else np.nan))

    def logit_shares(drawn: Population) -> Floats:
        return np.asarray(logit(np.minimum(drawn.shares @ in_segment, 1 - 1e-12)))

    nudged = [population.moved(1e-4 * direction) for direction in root.T]

    def interval(
        summary: Callable[[Population], Floats], back: Callable[[Floats], Floats] = np.asarray
    ) -> Estimate:
        value = summary(population)
        slopes = (np.array([summary(moved) for moved in nudged]) - value) / 1e-4
        margin = ndtri(0.975) * np.sqrt((slopes**2).sum(axis=0))
        return Estimate(back(value), back(value - margin), back(value + margin))

    return Estimates(
        utilities=utilities @ units,
        utility_sds=np.sqrt(variances) @ np.abs(units),
        membership=membership,
        random=random,
        population_mean=interval(lambda drawn: drawn.overall_mean @ units),
        population_sd=interval(log_sds, np.exp),
        segment_means=interval(segment_means),
        segment_shares=interval(logit_shares, expit),
        random_share=population.random_share,
        converged=fit.converged,
    )


def _posterior_variances(population: Population, beliefs: Beliefs, root: Floats) -> Floats:
    """(people, attributes): within components, between them, and from their means being estimates."""
    posterior = beliefs.posterior
    squares = np.einsum("ddpc->dpc", posterior.covariances)
    squares = squares + (posterior.shifts + population.means.T[:, None]) ** 2
    mean_roots = root[: population.means.size].reshape(*population.means.shape, -1)
    for component, mean_root in enumerate(np.linalg.solve(population.covariance, mean_roots)):
        covariances = posterior.covariances[..., component].transpose(0, 2, 1)
        squares[..., component] += (covariances @ (mean_root @ mean_root.T) * covariances).sum(2)
    second_moments = np.einsum("dpc,pc->pd", squares, beliefs.weights)
    return np.asarray(np.maximum(second_moments - posterior_means(population, beliefs) ** 2, 0))


def _uncertainty_root(
    data: Standardised, population: Population, generator: np.random.Generator
) -> Floats:
    """A square root of the posterior covariance of the population's parameters.

    The Fisher information comes from simulated people who face the real tasks. The real people's
    own scores would give nothing usable in a small sample.
    """
    wanted = max(SIMULATED_PEOPLE, 5 * len(population.vector))
    information = np.zeros((len(population.vector),) * 2)
    spread = np.linalg.cholesky(population.covariance)
    for block in data.blocks:
        real, tasks, _ = block.differences.shape
        count = int(np.ceil(wanted * real / data.people))
        for rows in np.array_split(
            np.arange(count) % real, min(count, count * tasks // BLOCK_TASKS + 1)
        ):
            means = population.means[
                generator.choice(population.components, len(rows), p=population.shares)
            ]
            utilities = means + generator.standard_normal(means.shape) @ spread.T
            utilities[generator.random(len(rows)) < population.random_share] = 0
            gaps = block.differences[rows] @ utilities[:, :, None]
            answers = block.differences[rows] * np.sign(gaps + generator.logistic(size=gaps.shape))
            simulated = Likelihood([Block(rows, answers)], population.components)
            information += simulated.derivatives(population)[2] * real / count
    return np.asarray(np.linalg.inv(np.linalg.cholesky(information + population.prior()[1])).T)

"""Posterior draws of what people want, each scaled so that everybody has one equal say."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from weighin.science.arrays import Floats, Integers
from weighin.science.choices.data import Choices
from weighin.science.choices.fitting import Beliefs, Likelihood
from weighin.science.choices.population import Population
from weighin.science.choices.propagation import Block
from weighin.science.choices.responding import describe_responding
from weighin.science.choices.search import Search
from weighin.science.choices.standardised import Standardised

DRAWS = 200
MAX_PEOPLE = 2000
"""A larger study is stood for by a random sample of about this many, which widens its intervals."""
SITE_TOLERANCE = 0.02
STAND_IN_WEIGHT = 1e-9


@dataclass(frozen=True)
class Preferences:
    metrics: tuple[str, ...]
    utilities: Floats
    """(draws, people, metrics), as `equal_say` returns them."""
    segment: Integers
    """(draws, people)"""
    weights: Floats
    """(draws, people), summing to 1 in each draw. Zero for whoever answered at random."""

    @property
    def segments(self) -> int:
        return int(self.segment.max()) + 1

    def group_weights(self, draw: int) -> Floats:
        """(1 + segments, people): everybody, then each segment. Each row sums to 1."""
        inside = self.segment[draw] == np.arange(self.segments)[:, None]
        weights = np.vstack([self.weights[draw], inside * self.weights[draw]])
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def group_means(self) -> Floats:
        """(draws, 1 + segments, metrics)"""
        return np.array([self.group_weights(at) @ rows for at, rows in enumerate(self.utilities)])


def equal_say(utilities: Floats, choices: Choices) -> Floats:
    """Scaled so that, for each person, the two models of a typical task are 1 apart.

    That takes out decisiveness and the metrics' units. Scaling by the candidates' range would too,
    but then adding a hopeless candidate could change the winner.
    """
    moments = choices.differences.T @ choices.differences / len(choices.differences)
    lengths = np.sqrt((utilities @ moments * utilities).sum(axis=-1, keepdims=True))
    return np.asarray(utilities / np.maximum(lengths, np.finfo(float).tiny))


def draw_preferences(
    choices: Choices, search: Search, seed: int = 0, draws: int = DRAWS
) -> Preferences:
    """Each draw takes a population, then everyone's utilities given it, then bootstrap weights.

    The search keeps only the components that it can prove. Too few give the population the wrong
    shape, which biases every share of people, so the richer fits get equal parts of the draws.
    """
    generator = np.random.default_rng([seed, 3])
    data = Standardised(choices, ~describe_responding(choices).set_aside[choices.person])
    fitted = search.best.population
    blocks, fits, drawn = _sampled_blocks(data, generator), (fitted, *search.richer), []
    for place, fit in enumerate(fits):
        likelihood = Likelihood(blocks, fit.components)
        for population in _populations(data, fit, len(range(place, draws, len(fits))), generator):
            drawn.append(_draw(likelihood, population, fitted if place else population, generator))
    utilities, component, weights = map(np.array, zip(*drawn, strict=True))
    return Preferences(
        choices.attributes,
        equal_say(utilities @ data.to_input_units, choices),
        search.segment_of[component],
        weights / weights.sum(axis=1, keepdims=True),
    )


def _populations(
    data: Standardised, fitted: Population, count: int, generator: np.random.Generator
) -> list[Population]:
    """From a normal approximation to the posterior, in opposite pairs to centre them on the fit."""
    information = Likelihood(data.blocks, fitted.components).derivatives(fitted)[2]
    root = np.linalg.inv(np.linalg.cholesky(information + fitted.prior()[1])).T
    steps = generator.standard_normal(((count + 1) // 2, len(root))) @ root.T
    return [fitted.moved(step) for step in [*steps, *-steps][:count]]


def _sampled_blocks(data: Standardised, generator: np.random.Generator) -> list[Block]:
    chosen = generator.permutation(data.people) < MAX_PEOPLE
    return [
        Block(block.people[kept], block.differences[kept])
        for block in data.blocks
        if (kept := chosen[block.people] & np.logical_not(block.set_aside)).any()
    ]


def _draw(
    likelihood: Likelihood,
    population: Population,
    reported: Population,
    generator: np.random.Generator,
) -> tuple[Floats, Integers, Floats]:
    """People come from `population`, and are placed in the components of `reported`."""
    blocks = [
        _draw_people(beliefs, population, generator)
        for beliefs in likelihood.beliefs(population, SITE_TOLERANCE)
    ]
    utilities, weights = map(np.concatenate, zip(*blocks, strict=True))
    spread = np.linalg.cholesky(reported.covariance)
    offsets = (utilities[:, None] - reported.means) @ np.linalg.inv(spread).T
    log_chances = np.log(reported.shares) - (offsets**2).sum(axis=2) / 2
    # An all but weightless member of each component keeps a segment defined when nobody falls in it.
    stand_ins = reported.means + generator.standard_normal(reported.means.shape) @ spread.T
    return (
        np.vstack([stand_ins, utilities]),
        np.append(np.arange(reported.components), _pick(softmax(log_chances, axis=1), generator)),
        np.append(STAND_IN_WEIGHT * reported.shares, weights),
    )


def _pick(chances: Floats, generator: np.random.Generator) -> Integers:
    """One column for each row."""
    passed = chances.cumsum(axis=1)[:, :-1] < generator.random((len(chances), 1))
    return np.asarray(passed.sum(axis=1))


def _draw_people(
    beliefs: Beliefs, population: Population, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    count = len(beliefs.people)
    people, component = np.arange(count), _pick(beliefs.membership, generator)
    means = population.means[component] + beliefs.posterior.shifts[:, people, component].T
    covariances = beliefs.posterior.covariances[:, :, people, component].transpose(2, 0, 1)
    # Single precision can leave a covariance just short of positive definite.
    variances, axes = np.linalg.eigh(covariances)
    noise = np.sqrt(np.maximum(variances, 0)) * generator.standard_normal(means.shape)
    attentive = generator.random(count) >= beliefs.random
    return (
        means + np.einsum("pij,pj->pi", axes, noise),
        generator.exponential(size=count) * attentive,
    )

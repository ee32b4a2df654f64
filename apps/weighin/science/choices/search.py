"""Decides how many components the choices support, and which of them are distinct segments."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from weighin.science.arrays import Floats, Integers
from weighin.science.choices.fitting import Fit, Likelihood
from weighin.science.choices.population import Population
from weighin.science.choices.standardised import Standardised

MAX_COMPONENTS = 10
FALSE_ALARM_RATE = 0.001
LEAST_PRICE = 16.0
"""With few attributes, the mere skew of a single population often gains 10 to 15 nats."""
PRICE_A_PERSON = 0.002
"""In a huge sample any slight departure from normality would otherwise buy a component."""
MIN_PEOPLE = 5
"""Fewer than this are unusual individuals, not a segment."""
SAME_TASTE = 0.9
"""Components whose utility gaps correlate this much differ in decisiveness, not in taste."""
CANDIDATES = 48
STARTING_GAP = 8.0
ROUGH_TOLERANCE = 0.3


@dataclass(frozen=True)
class Search:
    best: Fit
    segment_of: Integers
    """(components,) each component's segment, numbered from 0, largest first."""
    log_odds: tuple[float, ...]
    """Of the best fit with 1, 2, … components."""
    supported: int
    """How many segments the evidence supports, even if another count was forced."""
    price: float
    """The gain in log likelihood that each further component has to bring."""
    richer: tuple[Population, ...]
    """The fits with more components than `best`. They are not proven, but neither are they ruled out."""

    @property
    def firm(self) -> bool:
        """Whether the components earn twice their price, which one skewed population seldom gives."""
        added = self.best.population.components - 1
        return self.best.log_odds - self.log_odds[0] >= 2 * self.price * added


def fit_single(data: Standardised, *, allow_random: bool) -> Fit:
    size = data.attributes
    start = Population.build(
        np.zeros((1, size)), np.eye(size) / 2, np.ones(1), 0.05 if allow_random else None
    )
    return Likelihood(data.blocks, 1).maximise(start)


def search(data: Standardised, segments: int | None, generator: np.random.Generator) -> Search:
    """Add components one at a time, and keep the count whose fit best repays its price."""
    # Under the null, twice the gain is roughly chi-squared on twice the new mean's dimensions.
    price = max(
        float(chdtri(2 * data.attributes, FALSE_ALARM_RATE)) / 2,
        LEAST_PRICE,
        PRICE_A_PERSON * data.people,
    )
    fits = [fit_single(data, allow_random=True)]
    chosen = 0
    limit = segments or min(MAX_COMPONENTS, data.people // MIN_PEOPLE)
    # One failure is not enough to stop: two components can fit badly where three fit well.
    while len(fits) < limit and (segments or len(fits) < chosen + 3):
        fits.append(_grow(data, fits[-1].population, generator))
        population = fits[-1].population
        smallest = population.shares.min() * (1 - population.random_share) * data.people
        gain = fits[-1].log_odds - fits[chosen].log_odds
        if gain > price * (len(fits) - 1 - chosen) and smallest >= MIN_PEOPLE:
            chosen = len(fits) - 1
    supported = int(_group(fits[chosen].population, data.correlations).max()) + 1
    chosen = segments - 1 if segments else chosen
    best = Likelihood(data.blocks, chosen + 1).maximise(fits[chosen].population)
    fits[chosen] = best
    groups = np.arange(chosen + 1) if segments else _group(best.population, data.correlations)
    ranks = np.argsort(np.argsort(-np.bincount(groups, best.population.shares), kind="stable"))
    log_odds = tuple(fit.log_odds for fit in fits)
    richer = tuple(fit.population for fit in fits[chosen + 1 :])
    return Search(best, ranks[groups], log_odds, supported, price, richer)


def _grow(data: Standardised, population: Population, generator: np.random.Generator) -> Fit:
    likelihood = Likelihood(data.blocks, population.components + 1)
    # People who never err push the scale so high that no start near it can move. Temper it.
    size = np.sqrt(
        np.sum(
            (population.covariance + population.means.T * population.shares @ population.means)
            * data.correlations
        )
    )
    if size > STARTING_GAP:
        factor = STARTING_GAP / size
        population = Population.build(
            population.means * factor,
            population.covariance * factor**2,
            population.shares,
            population.random_share,
        )
    starts = [_add_outliers(data, population, generator), _split(data, population)]
    fits = [likelihood.maximise(start, ROUGH_TOLERANCE) for start in starts]
    return max(fits, key=lambda fit: fit.log_posterior)


def _add_outliers(
    data: Standardised, population: Population, generator: np.random.Generator
) -> Population:
    """A start with a new, small component where it would help most. This finds minorities."""
    covariance = population.covariance
    log_odds = np.empty(data.people)
    for beliefs in Likelihood(data.blocks, population.components).beliefs(population):
        log_odds[beliefs.people] = beliefs.log_odds
    # Candidates are individuals' utilities under a loose prior, so they can lie far from any mean.
    loose = Population.build(
        population.overall_mean[None] / 2,
        population.overall_covariance + np.eye(data.attributes),
        np.ones(1),
        None,
    )
    utilities, surprise = np.empty((data.people, data.attributes)), np.empty(data.people)
    for beliefs in Likelihood(data.blocks, 1).beliefs(loose):
        utilities[beliefs.people] = loose.means + beliefs.posterior.shifts[:, :, 0].T
        surprise[beliefs.people] = beliefs.log_odds - log_odds[beliefs.people]
    picks = np.argsort(-surprise - generator.gumbel(size=data.people))[:CANDIDATES]
    candidates = utilities[picks].astype(np.float32)
    shares = np.full(len(picks), 0.05)
    for _ in range(5):
        gains, candidates, shares = _improve(data, log_odds, candidates, shares)
    best = int(np.argmax(gains))
    share = float(np.clip(shares[best], 0.02, 0.5))
    return Population.build(
        np.vstack([population.means, candidates[best]]),
        covariance,
        np.append(population.shares * (1 - share), share),
        population.random_share,
    )


def _improve(
    data: Standardised, log_odds: Floats, candidates: Floats, shares: Floats
) -> tuple[Floats, Floats, Floats]:
    """One EM step for each candidate as a lone extra class of identical people."""
    gains, sizes = np.zeros(len(shares)), np.zeros(len(shares))
    gradient = -candidates / 4.0
    curvature = np.zeros(len(shares))
    for block in data.blocks:
        doubled = np.maximum(1 + np.tanh(candidates @ block.transposed / 2), 1e-6)
        ratio = (
            np.log(doubled) @ np.ones(doubled.shape[2], np.float32) - log_odds[block.people, None]
        )
        joint = ratio + np.log(shares)
        total = np.logaddexp(joint, np.log1p(-shares))
        weights = np.exp(joint - total)
        miss = (1 - doubled / 2) * weights[:, :, None].astype(np.float32)
        gains += total.sum(axis=0)
        sizes += weights.sum(axis=0)
        gradient += (miss @ block.differences).sum(axis=0)
        curvature += np.einsum("pct,pct->c", miss, doubled) / 2
    hessians = curvature[:, None, None] * data.correlations + np.eye(data.attributes)
    steps = np.linalg.solve(hessians, gradient[:, :, None])[:, :, 0]
    moved = (candidates + np.clip(steps, -1, 1)).astype(np.float32)
    return gains, moved, np.clip(sizes / data.people, 1e-3, 0.5)


def _split(data: Standardised, population: Population) -> Population:
    """A start that cuts the most scattered component in two. This finds large rival camps."""
    scatters = np.zeros((population.components, data.attributes, data.attributes))
    for beliefs in Likelihood(data.blocks, population.components).beliefs(population):
        shifts = beliefs.posterior.shifts.transpose(2, 0, 1)
        scatters += (shifts * beliefs.weights.T[:, None]) @ shifts.transpose(0, 2, 1)
    root = np.linalg.cholesky(data.correlations)
    values, vectors = np.linalg.eigh(root.T @ scatters @ root)
    parent = int(np.argmax(values[:, -1]))
    direction = root @ vectors[parent, :, -1]
    covariance = population.covariance
    offset = 0.8 * covariance @ direction / np.sqrt(direction @ covariance @ direction)
    means = np.vstack([population.means, population.means[parent] + offset])
    means[parent] -= offset
    shares = np.append(population.shares, population.shares[parent] / 2)
    shares[parent] /= 2
    narrower = covariance - population.shares[parent] * np.outer(offset, offset)
    return Population.build(means, narrower, shares, population.random_share)


def _group(population: Population, correlations: Floats) -> Integers:
    """Join the two groups with the likest tastes until all that remain really differ."""
    groups = np.arange(population.components)
    while groups.max():
        tastes = np.eye(groups.max() + 1)[groups].T * population.shares @ population.means
        products = tastes @ correlations @ tastes.T
        sizes = np.sqrt(np.maximum(np.diag(products), 1e-12))
        likeness = np.triu(products / np.outer(sizes, sizes), 1)
        kept, joined = np.unravel_index(np.argmax(likeness), likeness.shape)
        if likeness[kept, joined] < SAME_TASTE:
            break
        groups = np.unique(np.where(groups == joined, kept, groups), return_inverse=True)[1]
    return groups

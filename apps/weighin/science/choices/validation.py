"""Checks on a fitted population: does it survive resampling, and does it predict?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.data import Choices
from weighin.science.choices.estimates import FLAG_PROBABILITY, posterior_means
from weighin.science.choices.fitting import Likelihood
from weighin.science.choices.logit import fit_each_person, maximum_likelihood
from weighin.science.choices.population import Population
from weighin.science.choices.search import ROUGH_TOLERANCE, Search
from weighin.science.choices.standardised import Standardised

HELD_OUT_TASKS = 2
MIN_TASKS_TO_HOLD_OUT = 4
SUREST = 1e-6
"""No prediction is scored as surer than this, or one miss would make a log-loss infinite."""


def resampled_overlap(
    data: Standardised, found: Search, resamples: int, generator: np.random.Generator
) -> Floats:
    """(resamples, segments) Jaccard overlap of each segment with itself after a bootstrap refit."""
    population = found.best.population
    in_segment = np.eye(found.segment_of.max() + 1)[found.segment_of]
    likelihood = Likelihood(data.blocks, population.components)

    def members(fitted: Population) -> Booleans:
        inside = np.zeros((data.people, in_segment.shape[1]), dtype=bool)
        for beliefs in likelihood.beliefs(fitted):
            likeliest = (beliefs.membership @ in_segment).argmax(axis=1)
            inside[beliefs.people, likeliest] = beliefs.random <= FLAG_PROBABILITY
        return inside

    original, overlaps = members(population), []
    for _ in range(resamples):
        weights = generator.multinomial(data.people, np.full(data.people, 1 / data.people))
        again = members(likelihood.maximise(population, ROUGH_TOLERANCE, weights * 1.0).population)
        overlaps.append((original & again).sum(0) / np.maximum((original | again).sum(0), 1))
    return np.array(overlaps)


@dataclass(frozen=True)
class Prediction:
    hit_rate: float
    log_loss: float
    """Mean per task, in nats. Coin flips score 0.693."""


@dataclass(frozen=True)
class HoldOut:
    tasks: int
    hierarchical: Prediction
    """From each person's posterior mean."""
    pooled: Prediction | None
    published: Prediction


def held_out_tasks(choices: Choices) -> Booleans:
    """Each person's last tasks. Repeated ones are passed over: their twin would give them away."""
    single = choices.repeat_of < 0
    single[choices.repeat_of[choices.repeat_of >= 0]] = False
    rows = np.flatnonzero(single)
    person: Integers = choices.person[rows]
    from_end = np.searchsorted(person, person, side="right") - np.arange(len(rows))
    enough = np.bincount(person, minlength=len(choices.participants)) >= MIN_TASKS_TO_HOLD_OUT
    held = np.zeros(len(single), dtype=bool)
    held[rows[(from_end <= HELD_OUT_TASKS) & enough[person]]] = True
    return held


def hold_out(
    choices: Choices, kept: Booleans, found: Search, *, with_pooled: bool
) -> HoldOut | None:
    """Refit each method without the held-out tasks, and score its predictions of them."""
    held = held_out_tasks(choices)
    if not held.any():
        return None
    rest = choices.only_tasks(~held)
    differences, person = choices.differences[held], choices.person[held]

    def score(utilities: Floats) -> Prediction:
        gaps = np.einsum("td,td->t", differences, utilities[person])
        losses = np.minimum(-log_expit(gaps), -np.log(SUREST))
        return Prediction(float(np.mean((np.sign(gaps) + 1) / 2)), float(losses.mean()))

    data = Standardised(choices, only=kept & ~held)
    likelihood = Likelihood(data.blocks, found.best.population.components)
    population = likelihood.maximise(found.best.population).population
    utilities = np.empty((len(choices.participants), len(choices.attributes)))
    for beliefs in likelihood.beliefs(population):
        utilities[beliefs.people] = posterior_means(population, beliefs) @ data.to_input_units
    pooled = None
    if with_pooled:
        common = maximum_likelihood((rest.differences / choices.scales)[None])[0] / choices.scales
        pooled = score(np.broadcast_to(common, utilities.shape))
    return HoldOut(
        int(held.sum()),
        score(utilities),
        pooled,
        score(fit_each_person(rest)[0]),
    )

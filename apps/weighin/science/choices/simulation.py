"""Choices made by known utilities, for checking methods and planning studies."""

from collections.abc import Sequence
from functools import cache
from random import Random

import numpy as np

from weighin.science.arrays import Floats, Integers
from weighin.science.choices.data import Choices
from weighin.science.tasks import Design, draw_task

PLANTED_SHARES = (0.40, 0.30, 0.15, 0.08, 0.07)
PLANTED_TASTES = (
    {"accuracy": 2.5},
    {"specificity": 1.5, "precision": 1.5},
    {"sensitivity": 2.5},
    {"accuracy": 0.5, "disparate_impact": 2.5},
    {"counterfactual_fairness": 2.5},
)
"""Five segments' mean utilities, per typical gap in each metric."""
PLANTED_SD = 0.3


def task_values(design: Design, count: int, seed: int) -> Floats:
    """(tasks, 2, metrics) metric values of freshly drawn tasks."""
    random = Random(seed)
    return np.array([draw_task(design, random).values for _ in range(count)])


@cache
def typical_gaps(design: Design) -> Floats:
    """Each metric's root mean square difference between the two models of a task."""
    values = task_values(design, 4000, seed=0)
    return np.asarray(np.sqrt(np.mean((values[:, 0] - values[:, 1]) ** 2, axis=0)))


def planted_means(metrics: Sequence[str]) -> Floats:
    """(segments, metrics). A parity form stands in for its ratio where the ratio is absent."""
    names = [
        name if name.removesuffix("_parity") in metrics else name.removesuffix("_parity")
        for name in metrics
    ]
    return np.array([[tastes.get(name, 0.0) for name in names] for tastes in PLANTED_TASTES])


def planted_population(
    design: Design, people: int, generator: np.random.Generator
) -> tuple[Floats, Integers]:
    """Utilities in the metrics' own units, and each person's segment."""
    segments = generator.choice(len(PLANTED_SHARES), size=people, p=PLANTED_SHARES)
    utilities = generator.normal(planted_means(design.metrics)[segments], PLANTED_SD)
    return utilities / typical_gaps(design), segments


def simulate_choices(
    utilities: Floats, values: Floats, attributes: Sequence[str], generator: np.random.Generator
) -> Choices:
    """Logit choices by `utilities` (people, attributes) among `values` (people, tasks, 2, attributes)."""
    people, tasks, _, size = values.shape
    gaps = np.einsum("ptd,pd->pt", values[:, :, 0] - values[:, :, 1], utilities)
    chose_first = gaps + generator.logistic(size=gaps.shape) > 0
    pairs = values.reshape(-1, 2, size)
    participant = np.repeat(np.arange(1, people + 1), tasks).tolist()
    return Choices.from_pairs(
        participant, pairs[:, 0], pairs[:, 1], chose_first.ravel(), attributes
    )

"""Choices made by known utilities, for checking methods and planning studies."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.adaptive import PRIOR_MEAN, PRIOR_SD, Questioner
from weighin.science.choices.data import Choices
from weighin.science.task_pool import decode, draw_pool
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
ORDINARY_TASKS = 4000
PEOPLE_AT_ONCE = 64


def task_values(design: Design, count: int, seed: int) -> Floats:
    """(tasks, 2, metrics) metric values of freshly drawn tasks."""
    random = Random(seed)
    return np.array([draw_task(design, random).values for _ in range(count)])


@lru_cache(maxsize=16)
def _ordinary(design: Design, count: int = ORDINARY_TASKS) -> Floats:
    values = task_values(design, count, seed=0)
    return np.asarray(values[:, 0] - values[:, 1])


def typical_gaps(design: Design) -> Floats:
    """Each metric's root mean square difference between the two models of a random task."""
    return np.asarray(np.sqrt(np.mean(_ordinary(design) ** 2, axis=0)))


@lru_cache(maxsize=8)
def default_questioner(design: Design, random_tasks: int = 0) -> Questioner:
    """With the default prior, which expects a mild liking for more of every metric."""
    values = np.array([decode(code, design.metrics).values for code in draw_pool(design)])
    ordinary, gaps = _ordinary(design), np.maximum(typical_gaps(design), 1e-3)
    moments = ordinary.T @ ordinary / len(ordinary)
    return Questioner(
        values[:, 0] - values[:, 1], PRIOR_MEAN / gaps, PRIOR_SD / gaps, moments, random_tasks
    )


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


Respond = Callable[[slice, int, Floats], Booleans]
"""From some people, the task's number and its (people, metrics) differences: who takes the first."""


def simulate_study(
    design: Design,
    questioner: Questioner | None,
    utilities: Floats,
    tasks: int,
    generator: np.random.Generator,
    respond: Respond | None = None,
) -> Choices:
    """Random tasks, or with a questioner adaptive ones. People follow the logit unless `respond` is given."""

    def by_logit(people: slice, _: int, differences: Floats) -> Booleans:
        gaps = (utilities[people] * differences).sum(axis=1)
        return np.asarray(gaps + generator.logistic(size=len(gaps)) > 0)

    ordinary = _ordinary(design, 5 * ORDINARY_TASKS)
    shown = ordinary[generator.integers(len(ordinary), size=(len(utilities), tasks))]
    chose_first = np.empty(shown.shape[:2], dtype=bool)
    for start in range(0, len(utilities), PEOPLE_AT_ONCE):
        people = slice(start, start + PEOPLE_AT_ONCE)
        count = len(shown[people])
        belief = questioner.prior(count) if questioner else None
        used, opening = np.empty((count, 0), dtype=np.intp), generator.integers(2**30, size=count)
        for task in range(tasks):
            if questioner and belief and not questioner.is_random(task, tasks):
                picks = questioner.choose(belief, used, opening)
                used = np.column_stack([used, picks])
                shown[people, task] = questioner.differences[picks] * generator.choice(
                    [-1, 1], (count, 1)
                )
            first = chose_first[people, task] = (respond or by_logit)(
                people, task, shown[people, task]
            )
            belief = belief and belief.after(np.where(first[:, None], 1, -1) * shown[people, task])
    pairs = shown.reshape(-1, len(design.metrics))
    participant = np.repeat(np.arange(1, len(utilities) + 1), tasks).tolist()
    # Equal differences come from unequal tables, so they must not pass for repeated tasks.
    choices = Choices.from_pairs(participant, pairs, 0 * pairs, chose_first.ravel(), design.metrics)
    return replace(choices, repeat_of=np.full(len(pairs), -1))

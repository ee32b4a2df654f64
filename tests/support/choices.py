"""Simulated choices with known utilities."""

from functools import cache

import numpy as np

from weighin.science.choices.simulation import (
    planted_population,
    simulate_choices,
    task_values,
    typical_gaps,
)
from weighin.science.tasks import Design

DESIGN = Design()


@cache
def _tasks():
    return task_values(DESIGN, 20_000, seed=1)


def choices_by(utilities, generator, tasks=20):
    values = _tasks()[generator.integers(len(_tasks()), size=(len(utilities), tasks))]
    return simulate_choices(utilities, values, DESIGN.metrics, generator)


def planted(seed, people=837):
    generator = np.random.default_rng(seed)
    utilities, segments = planted_population(DESIGN, people, generator)
    return choices_by(utilities, generator), utilities, segments


def around(means, sd, seed):
    """People whose utilities, per typical gap, scatter around their own row of `means`."""
    generator = np.random.default_rng(seed)
    utilities = generator.normal(means, sd) / typical_gaps(DESIGN)
    return choices_by(utilities, generator), utilities


def as_csv(choices):
    lines = ["participant,task,alternative,chosen," + ",".join(choices.attributes)]
    zeros = ",".join("0" * len(choices.attributes))
    for task, (person, gap, first) in enumerate(
        zip(choices.person, choices.differences, choices.chose_first, strict=True)
    ):
        key = f"{choices.participants[person]},{task}"
        lines.append(f"{key},{1 if first else 2},1," + ",".join(map(repr, gap.tolist())))
        lines.append(f"{key},{2 if first else 1},0,{zeros}")
    return "\n".join(lines).encode()

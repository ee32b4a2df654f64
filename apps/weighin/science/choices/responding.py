"""How people answered, judged without a model: any signal at all, sides, and repeats."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, chdtrc

from weighin.science.arrays import Booleans, Floats
from weighin.science.choices.data import Choices
from weighin.science.rates import Rate, clustered_rate

STRAIGHT_LINE_CHANCE = 0.001
UNUSUAL_CHANCE = 0.02


def signal_p_value(choices: Choices, kept: Booleans) -> float:
    """Against the hypothesis that every choice is a coin flip.

    Two score tests, Bonferroni-combined: do choices lean one way overall, and does each person
    agree with themselves? The second catches camps whose tastes cancel out.
    """
    choices = replace(choices, differences=choices.bounded()).only_tasks(kept)
    moments = choices.differences.T @ choices.differences / len(choices.person)
    whitening = np.linalg.inv(np.linalg.cholesky(moments + 1e-12 * np.eye(len(moments))))
    tasks, size = choices.differences.shape
    total, statistic, variance = np.zeros(size), 0.0, 0.0
    for _, differences in choices.blocks():
        white = differences @ whitening.T
        sums = white.sum(axis=1)
        total += sums.sum(axis=0)
        statistic += float((sums**2).sum())
        grams = white.transpose(0, 2, 1) @ white
        variance += 2 * float((grams**2).sum() - ((white**2).sum(axis=2) ** 2).sum())
    overall = float(chdtrc(size, total @ total / tasks))
    if variance < 1e-9 * tasks:
        return overall
    scale = variance / (2 * tasks * size)
    return min(1.0, 2 * min(overall, float(chdtrc(tasks * size / scale, statistic / scale))))


@dataclass(frozen=True)
class Responding:
    first_side: Rate
    first_side_share: Floats
    """(people,)"""
    straight_liner: Booleans
    """(people,) kept to one side more than chance would in one case of a thousand."""
    set_aside: Booleans
    """(people,) straight-liners whom the tasks themselves do not explain. They count as random."""
    consistency: Rate
    """Repeated tasks answered as before."""
    consistent_share: Floats
    """(people,) NaN for a person with no repeated task."""


def describe_responding(choices: Choices) -> Responding:
    people, counts = len(choices.participants), choices.task_counts
    firsts = np.bincount(choices.person, choices.chose_first, people)
    rarer_side = np.minimum(firsts, counts - firsts).astype(int)
    repeats = np.flatnonzero(choices.repeat_of >= 0)
    same = (choices.differences[repeats] == choices.differences[choices.repeat_of[repeats]]).all(1)
    agreed = np.bincount(choices.person[repeats], same, people) * 1.0
    repeated = np.bincount(choices.person[repeats], minlength=people) * 1.0
    straight = 2 * bdtr(rarer_side, counts, 0.5) < STRAIGHT_LINE_CHANCE
    # If the tasks favour one side, or the file lists the chosen alternative first, most people lean.
    usual = np.median(firsts / counts)
    usual_side = np.where(firsts > counts / 2, usual, 1 - usual)
    unusual = bdtr(rarer_side, counts, 1 - usual_side) < UNUSUAL_CHANCE
    set_aside = straight & unusual & (rarer_side <= counts / 10)
    return Responding(
        clustered_rate(firsts * 1.0, counts * 1.0),
        firsts / counts,
        straight,
        set_aside & (set_aside.mean() < 0.5),
        clustered_rate(agreed, repeated),
        np.divide(agreed, repeated, out=np.full(people, np.nan), where=repeated > 0),
    )

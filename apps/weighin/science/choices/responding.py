"""How people answered, judged without a model: sides and repeats."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from weighin.science.arrays import Booleans, Floats
from weighin.science.choices.data import Choices
from weighin.science.rates import Rate, clustered_rate

STRAIGHT_LINE_CHANCE = 0.001
UNUSUAL_CHANCE = 0.02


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

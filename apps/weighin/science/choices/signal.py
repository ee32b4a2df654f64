"""Do the choices depend on the attributes at all?

The rival is a coin that may favour one side, by a different amount for each person. A fair coin
would not do: when everyone sees the same tasks, a lean to the left looks like a shared taste.
"""

from dataclasses import replace

import numpy as np
from scipy.special import betaln, chdtrc

from weighin.science.arrays import Booleans, Floats
from weighin.science.choices.data import Choices

HABIT_STRENGTHS = np.geomspace(0.1, 1e5, 25)
"""Of the beta distribution of people's chances of choosing the first side."""


def signal_p_value(choices: Choices, kept: Booleans) -> float:
    """Two score tests, Bonferroni-combined, against shuffling each person's answers over their tasks.

    Do choices lean one way overall, and does each person agree with themselves? The second catches
    camps whose tastes cancel out.
    """
    choices = replace(choices, differences=choices.bounded()).only_tasks(kept)
    side = np.where(_chose_first(choices), 1.0, -1.0)[:, None]
    moments = choices.differences.T @ choices.differences / len(side)
    whitening = np.linalg.inv(np.linalg.cholesky(moments + 1e-12 * np.eye(len(moments))))
    # The side chosen, then the first alternative minus the second.
    rows = np.hstack([side, side * choices.differences @ whitening.T])
    rows -= rows.mean(axis=0)
    counts = choices.task_counts
    means = choices.sum_by_person(rows) / np.maximum(counts, 1)[:, None]
    rows -= means[choices.person]
    # With few tasks each, most of what there is to see lies between people.
    between = counts[:, None] * means[:, :1] * means[:, 1:]
    total, covariance = between.sum(axis=0), between.T @ between
    agreement = expected = variance = 0.0
    for people, block in replace(
        choices, attributes=("", *choices.attributes), differences=rows
    ).blocks():
        answers, tasks = block[:, :, :1], block[:, :, 1:]
        sums, grams = (answers * tasks).sum(axis=1), tasks.transpose(0, 2, 1) @ tasks
        wavering = (answers**2).sum(axis=(1, 2)) / np.maximum(counts[people] - 1, 1)
        shuffled = np.tensordot(wavering, grams, 1)
        total, covariance = total + sums.sum(axis=0), covariance + shuffled
        agreement, expected = agreement + (sums**2).sum(), expected + shuffled.trace()
        variance += _shuffled_variance(answers, tasks, counts[people] * 1.0)
    spreads, axes = np.linalg.eigh(covariance)
    seen = spreads > 1e-9 * len(side)
    if not seen.any():
        return 1.0
    overall = float(chdtrc(seen.sum(), ((total @ axes[:, seen]) ** 2 / spreads[seen]).sum()))
    if variance < 1e-9 * len(side):
        return overall
    scale = variance / (2 * expected)
    return min(1.0, 2 * min(overall, float(chdtrc(expected / scale, agreement / scale))))


def side_habit_log_odds(choices: Choices, kept: Booleans) -> float:
    """How much better than fair coins the sides alone explain the choices (a beta-binomial)."""
    choices = choices.only_tasks(kept)
    first = _chose_first(choices)
    firsts = np.bincount(choices.person, first, len(choices.participants))
    share = (first.sum() + 0.5) / (len(first) + 1)
    left, right = np.multiply.outer([share, 1 - share], HABIT_STRENGTHS)[:, :, None]
    fits = betaln(left + firsts, right + choices.task_counts - firsts) - betaln(left, right)
    return max(float(fits.sum(axis=1).max() + len(first) * np.log(2)), 0)


def _chose_first(choices: Choices) -> Booleans:
    """A file that always lists the chosen alternative in one place has no sides, so any will do."""
    if choices.chose_first.all() or not choices.chose_first.any():
        return np.random.default_rng(0).random(len(choices.person)) < 0.5
    return choices.chose_first


def _shuffled_variance(answers: Floats, tasks: Floats, n: Floats) -> float:
    """The exact variance of |answers' tasks|² when each person's `n` centred rows are shuffled."""

    def contrasts(rows: Floats) -> Floats:
        lengths = (rows**2).sum(axis=2)
        total, squares = lengths.sum(axis=1), ((rows.transpose(0, 2, 1) @ rows) ** 2).sum((1, 2))
        unevenness = n * (n + 1) * (lengths**2).sum(axis=1) - (n - 1) * (total**2 + 2 * squares)
        return np.array([(n - 1) * squares - total**2, unevenness])

    divisors = (n + 1) * (n - 1) * (n - 2) * np.array([(n - 1) / 2, n * (n - 3)])
    terms = contrasts(answers) * contrasts(tasks)
    return float((terms[divisors > 0] / divisors[divisors > 0]).sum())

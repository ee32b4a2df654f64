"""The metrics of models on real cases. A candidate is a model, at one threshold if it gives scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.metrics import METRICS, NEED_QUALIFICATION, Case, Tally

MAX_MODELS = 50
MAX_THRESHOLDS = 99
MAX_SWEPT = 1000
"""Thresholds over all the models. The majority rule compares every pair of candidates."""
_KINDS = [Case(*bits) for bits in product((0, 1), repeat=3)]


@dataclass(frozen=True)
class Candidate:
    model: str
    threshold: float | None
    """Scores of at least this are positive predictions."""
    metrics: dict[str, float | None]
    """None where a metric divides by zero."""

    @property
    def label(self) -> str:
        return self.model if self.threshold is None else f"{self.model} ≥ {self.threshold!r}"

    def undefined(self, metrics: Sequence[str]) -> list[str]:
        return [name for name in metrics if self.metrics.get(name) is None]


def metric_values(candidates: Sequence[Candidate], metrics: Sequence[str]) -> Floats:
    """(candidates, metrics), with NaN where one is undefined."""
    rows = [[candidate.metrics.get(name) for name in metrics] for candidate in candidates]
    return np.array(rows, dtype=float).reshape(len(candidates), len(metrics))


def measure_models(
    models: Mapping[str, ArrayLike],
    truth: ArrayLike,
    protected: ArrayLike,
    qualified: ArrayLike | None = None,
) -> list[Candidate]:
    """A column of only 0 and 1 is a model's predictions. Any other holds scores, and is swept."""
    actual = _yes_or_no("truth", truth, np.size(truth))
    kinds = 4 * _yes_or_no("protected", protected, len(actual)) + actual
    if qualified is not None:
        kinds += 2 * _yes_or_no("qualified", qualified, len(actual))
    names = [name for name in METRICS if qualified is not None or name not in NEED_QUALIFICATION]
    columns = {model: np.asarray(column, dtype=float) for model, column in models.items()}
    for model, column in columns.items():
        if column.shape != actual.shape or not np.isfinite(column).all():
            raise ValueError(f"{model} must have one finite number for each case.")
    swept = [model for model, column in columns.items() if not is_yes_or_no(column).all()]
    most = min(MAX_THRESHOLDS, MAX_SWEPT // max(len(swept), 1))
    members = [np.flatnonzero(kinds == kind) for kind in range(len(_KINDS))]
    candidates = []
    for model, column in columns.items():
        cuts = _thresholds(column, most) if model in swept else [1.0]
        counts = [len(rows) - np.searchsorted(np.sort(column[rows]), cuts) for rows in members]
        for cut, selected in zip(cuts, np.transpose(counts), strict=True):
            pairs = zip(map(len, members), selected, strict=True)
            tally = Tally.of_counts(dict(zip(_KINDS, pairs, strict=True)))
            fractions = {name: METRICS[name].fraction(tally) for name in names}
            values = {name: top / low if low else None for name, (top, low) in fractions.items()}
            candidates.append(Candidate(model, cut if model in swept else None, values))
    return candidates


def is_yes_or_no(column: Floats) -> Booleans:
    return np.asarray((column == 0) | (column == 1))


def _yes_or_no(name: str, values: ArrayLike, cases: int) -> Integers:
    column = np.asarray(values)
    if column.shape != (cases,) or not is_yes_or_no(column).all():
        raise ValueError(f"{name} must be 0 or 1, or true or false, for each case.")
    return column.astype(np.int8)


def _thresholds(scores: Floats, most: int) -> list[float]:
    """Evenly spaced by rank, so that the scores' scale makes no difference."""
    ordered = np.sort(scores)
    starts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if not len(starts):
        return [float(ordered[0])]
    if len(starts) > most:
        wanted = np.arange(1, most + 1) * len(ordered) // (most + 1)
        starts = np.unique(starts[np.minimum(np.searchsorted(starts, wanted), len(starts) - 1)])
    return [_shortest_above(float(ordered[at - 1]), float(ordered[at])) for at in starts]


def _shortest_above(below: float, score: float) -> float:
    """The number with the fewest digits that selects `score` and not `below`."""
    exact = Decimal(repr(score))
    rounded = (float(Context(digits, ROUND_FLOOR).plus(exact)) for digits in range(1, 18))
    return next((number for number in rounded if number > below), score)

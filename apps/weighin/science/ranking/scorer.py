"""A segment's preferences as a scikit-learn scorer."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from weighin.errors import suggest
from weighin.science.metrics import METRICS, NEED_QUALIFICATION
from weighin.science.ranking.candidates import measure_models, metric_values

Attribute = str | int | Callable[[Any], ArrayLike]
"""A 0/1 column of the features, by name or place; or a function from the features to one."""


@dataclass(frozen=True)
class SegmentScorer:
    """Pass it as `scoring`. The score is NaN, which ranks last, if a metric is undefined."""

    weights: Mapping[str, float]
    protected: Attribute
    qualified: Attribute | None = None
    positive: object = 1
    """The favourable class."""

    def __post_init__(self) -> None:
        for name in self.weights:
            if name not in METRICS:
                raise ValueError(f"“{name}” is not a metric. {suggest(name, METRICS)}")
            if name in NEED_QUALIFICATION and self.qualified is None:
                raise ValueError(f"{name} needs to know who is qualified. Pass qualified=.")

    def __call__(self, estimator: Any, features: Any, truth: ArrayLike) -> float:
        actual, predicted = np.asarray(truth), np.asarray(estimator.predict(features))
        classes = {*getattr(estimator, "classes_", ()), *np.unique(actual), *np.unique(predicted)}
        if len(classes | {self.positive}) > 2:
            raise ValueError(
                f"There must be two classes, one of them {self.positive!r}. Pass positive=."
            )
        candidates = measure_models(
            {"model": predicted == self.positive},
            actual == self.positive,
            _column(features, self.protected),
            None if self.qualified is None else _column(features, self.qualified),
        )
        return float(metric_values(candidates, list(self.weights))[0] @ [*self.weights.values()])


def _column(features: Any, attribute: Attribute) -> ArrayLike:
    if callable(attribute):
        return attribute(features)
    if isinstance(attribute, str):
        return np.asarray(features[attribute])
    return np.asarray(features)[:, attribute]


def segment_scorer(
    results: str | Path,
    segment: int,
    *,
    protected: Attribute,
    qualified: Attribute | None = None,
    positive: object = 1,
) -> SegmentScorer:
    """From an analysis's `ranking.json` or `summary.json`. Segments count from 1, as in its report."""
    found = json.loads(Path(results).read_bytes())
    if found["signal"]["verdict"] != "present":
        raise ValueError("This analysis found no preferences, so there is nothing to score by.")
    if isinstance(found["segments"], dict):
        segments = [details["mean"] for details in found["segments"]["details"]]
    else:
        segments = [details["weights"] for details in found["segments"]]
    if not 1 <= segment <= len(segments):
        raise ValueError(f"Give a segment from 1 to {len(segments)}, not {segment}.")
    weights = {name: value for name, value in segments[segment - 1].items() if value is not None}
    return SegmentScorer(weights, protected, qualified, positive)

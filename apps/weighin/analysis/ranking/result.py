"""Joins a study's fit to a shortlist of candidates."""

import io
from dataclasses import dataclass

import numpy as np

from weighin.analysis.ranking.shortlist import Shortlist
from weighin.science.arrays import Booleans
from weighin.science.choices.analysis import ChoiceAnalysis
from weighin.science.ranking.candidates import Candidate
from weighin.science.ranking.preferences import draw_preferences
from weighin.science.ranking.ranking import Ranking, metric_front, rank_candidates

Ranges = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Result:
    shortlist: Shortlist
    analysis: ChoiceAnalysis
    seen: Ranges
    """The least and greatest value of each metric in any task."""
    metric_front: Booleans
    """Follows the shortlist's candidates."""
    ranking: Ranking | None
    """None without evidence of preferences, or without a candidate whose metrics are all defined."""

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.analysis.choices.attributes

    @property
    def groups(self) -> list[str]:
        names = enumerate(self.analysis.segment_names, 1)
        return ["Everybody", *(f"{number}. {name}" for number, name in names)]

    def outside(self, candidate: Candidate) -> list[str]:
        return [
            name
            for name in self.metrics
            if (value := candidate.metrics.get(name)) is not None
            and not self.seen[name][0] <= value <= self.seen[name][1]
        ]


def rank_shortlist(shortlist: Shortlist, choices_csv: bytes, analysis: ChoiceAnalysis) -> Result:
    metrics, candidates, ranking = analysis.choices.attributes, shortlist.candidates, None
    if analysis.signal == "present" and not all(one.undefined(metrics) for one in candidates):
        preferences = draw_preferences(analysis.choices, analysis.search, analysis.seed)
        ranking = rank_candidates(candidates, preferences, analysis.seed)
    seen = _ranges(choices_csv, metrics)
    return Result(shortlist, analysis, seen, metric_front(candidates, metrics), ranking)


def _ranges(choices_csv: bytes, metrics: tuple[str, ...]) -> Ranges:
    """The fit keeps only differences, so the values come from the table that the study wrote."""
    file = io.BytesIO(choices_csv)
    header = file.readline().decode().strip().split(",")
    values = np.loadtxt(file, delimiter=",", usecols=[*map(header.index, metrics)], ndmin=2)
    return {
        name: (float(column.min()), float(column.max()))
        for name, column in zip(metrics, values.T, strict=True)
    }

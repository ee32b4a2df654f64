"""Scores people on the newest version's scales, so that a mistake in a scale can be corrected."""

import numpy as np

from weighin.science.arrays import Floats
from weighin.science.scales import scale_scores
from weighin.steps.base import Column, Json
from weighin.studies.definition import Definition
from weighin.studies.scales import Scale, Score


class Scoring:
    def __init__(self, definition: Definition) -> None:
        self.parts = [
            (scale, score)
            for name, scale in definition.scales.items()
            for score in scale.scores(name)
        ]
        self.columns = {
            score.name: Column(score.name, _wording(scale, score), "number")
            for scale, score in self.parts
        }

    @staticmethod
    def ratings(scale: Scale, score: Score, own: Definition, known: Json) -> Floats:
        """One person's ratings of a score's items, with the reversed ones turned round."""
        ratings = np.array([known.get(item) for item in score.items], dtype=float)
        for place, item in enumerate(score.items):
            if item in scale.reversed and item in own.columns:
                ratings[place] = len(own.columns[item].codes) + 1 - ratings[place]
        return ratings

    def scores(self, own: Definition, known: Json) -> dict[str, float]:
        return {
            score.name: float(
                scale_scores(self.ratings(scale, score, own, known)[None], score.minimum_answered)[
                    0
                ]
            )
            for scale, score in self.parts
        }


def _wording(scale: Scale, score: Score) -> str:
    items = ", ".join(item + " (reversed)" * (item in scale.reversed) for item in score.items)
    return f"{score.title}. The mean of {items}, if at least {score.minimum_answered} were answered"

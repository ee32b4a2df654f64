"""Choices with units, signs and column order taken out, so that results cannot depend on them."""

import numpy as np

from weighin.science.arrays import Booleans, Floats
from weighin.science.choices.data import Choices
from weighin.science.choices.propagation import Block


class Standardised:
    def __init__(self, choices: Choices, only: Booleans | None = None) -> None:
        """`only` keeps some tasks, in the units that all set. Anyone left with none counts as random."""
        lean = choices.bounded().mean(axis=0)
        order = np.argsort(-np.abs(lean).round(9), kind="stable")
        signs = np.where(lean < 0, -1.0, 1.0)
        self.to_input_units: Floats = np.diag(signs / choices.scales)[order]
        """Standardised utilities times this matrix are in the input's units and order."""
        self.people = len(choices.participants)
        self.attributes = len(choices.attributes)
        kept = choices if only is None or only.all() else choices.only_tasks(only)
        self.blocks = [
            Block(people, rows @ self.to_input_units.T, kept.task_counts[people] == 0)
            for people, rows in kept.blocks()
        ]
        correlations = choices.correlations * np.outer(signs, signs)
        self.correlations: Floats = correlations[np.ix_(order, order)].round(9)

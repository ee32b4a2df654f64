"""A between-subjects study in which one level of one factor stands out: do the tests show it?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from weighin.science.arrays import Booleans, Integers
from weighin.science.comparisons.analysis import Comparison, compare
from weighin.science.factors import Factors, crossed
from weighin.science.planning import people
from weighin.science.planning.power import Trial
from weighin.science.reliance import count_reliance
from weighin.science.scales import scale_scores

LEVEL = 0.05
RATE_DIRECTIONS = {"proxy_trust": 1, "switch": 1, "rair": 1, "rsr": -1}
"""How each rate moves when people follow more. Agreement is absent: it differs by system anyway."""


@dataclass(frozen=True)
class Contrast:
    factors: Factors
    factor: str
    level: str

    @cached_property
    def raised(self) -> Booleans:
        """(conditions,) which have the level."""
        cells = crossed(self.factors).values()
        return np.array([levels[self.factor] == self.level for levels in cells])

    @cached_property
    def pair(self) -> tuple[int, int]:
        """The first condition with the level, and its twin with the factor's last other level."""
        cells, first = list(crossed(self.factors).values()), int(self.raised.argmax())
        other = [level for level in self.factors[self.factor] if level != self.level][-1]
        return first, cells.index(cells[first] | {self.factor: other})

    @property
    def pair_names(self) -> list[str]:
        return [list(crossed(self.factors))[place] for place in self.pair]

    def found(self, comparison: Comparison, direction: int = 1) -> dict[str, bool]:
        """A significant difference the wrong way round is not a find."""
        means = direction * np.array([group.mean for group in comparison.groups])
        main = any(
            effect.factors == (self.factor,) and effect.p_value < LEVEL
            for effect in comparison.effects
        )
        starred = any(
            {pair.first, pair.second} == set(self.pair) and pair.holm_p < LEVEL
            for pair in comparison.pairs
        )
        return {
            "main_effect": bool(main and means[self.raised].mean() > means[~self.raised].mean()),
            "pair": bool(starred and means[self.pair[0]] > means[self.pair[1]]),
        }


def assign(
    included: int, conditions: int, subsets: int, generator: np.random.Generator
) -> tuple[Integers, Integers]:
    """Conditions, and subsets within each, as even as filling the emptiest leaves them."""
    turn, place = np.divmod(np.arange(included), conditions)
    orders = generator.permuted(np.tile(np.arange(subsets), (conditions, 1)), axis=1)
    return generator.permutation(conditions)[place], orders[place, turn % subsets]


@dataclass(frozen=True)
class ScoreScenario:
    usual_runs: ClassVar[int] = 400
    runs_a_part: ClassVar[int] = 50

    contrast: Contrast
    effect: float
    """In SDs of the score within a condition."""
    items: int
    points: int

    def trial(self, included: int, tasks: int, generator: np.random.Generator) -> Trial:
        raised = self.contrast.raised
        condition, _ = assign(included, len(raised), 1, generator)
        lean = people.attitude_for(self.effect, self.items, self.points)
        attitudes = generator.normal(np.where(raised[condition], lean, -lean), people.ATTITUDE_SD)
        scores = scale_scores(people.draw_ratings(attitudes, self.items, self.points, generator), 1)
        return Trial(self.contrast.found(compare(scores, condition, self.contrast.factors)))


@dataclass(frozen=True)
class RateScenario:
    usual_runs: ClassVar[int] = 400
    runs_a_part: ClassVar[int] = 50

    contrast: Contrast
    following: float
    """What the level adds to the chance of following advice against one's own label."""
    rate: str
    errors: Sequence[Sequence[int]]
    """By condition, then subset: how many texts the system gets wrong."""
    subset_sizes: Sequence[int]
    every_text: bool = False
    """Whether the task count is another step's."""

    def trial(self, included: int, tasks: int, generator: np.random.Generator) -> Trial:
        """Each person sees `tasks` of their subset's texts, or all if it has no more."""
        raised, sizes = self.contrast.raised, np.array(self.subset_sizes)
        tasks = max(self.subset_sizes) if self.every_text else tasks
        condition, subset = assign(included, len(raised), len(sizes), generator)
        wrong, texts = np.array(self.errors)[condition, subset], np.minimum(sizes[subset], tasks)
        met = generator.hypergeometric(wrong, sizes[subset] - wrong, texts)
        shapes = np.array(
            [people.following_shapes(people.USUAL_FOLLOWING + self.following * up) for up in raised]
        )
        follows = generator.beta(*shapes[condition].T)

        # A label is True when it is right. Order does not matter, so the errors come first.
        person, place = np.nonzero(np.arange(tasks) < texts[:, None])
        advice = place >= met[person]
        initial = generator.random(len(person)) < people.OWN_ACCURACY
        changing = np.where(initial == advice, people.SLIP_RATE, follows[person])
        final = initial ^ (generator.random(len(person)) < changing)
        reliance = count_reliance(person.tolist(), np.ones_like(advice), advice, initial, final)
        counts = reliance.measures[self.rate]
        comparison = compare(counts.ratios, condition, self.contrast.factors, counts.chances)
        return Trial(self.contrast.found(comparison, RATE_DIRECTIONS[self.rate]))

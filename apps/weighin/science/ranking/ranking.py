"""Ranks candidates by people's preferences, and picks a winner under three rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.estimates import Estimate
from weighin.science.metrics import RAW_RATIOS
from weighin.science.ranking.candidates import Candidate, metric_values
from weighin.science.ranking.preferences import Preferences
from weighin.science.ranking.voting import majority_winners, pairwise_margins, pareto_front

VOTERS = 10_000
"""Taken from all the draws, to count the majority between every pair of candidates."""
CLEAR = 0.95
Rule = Literal["majority", "average", "least_regret"]


@dataclass(frozen=True)
class Winner:
    candidate: int
    probability: float
    """That its model wins under the rule; for a majority, that it beats every other model."""

    @property
    def clear(self) -> bool:
        return self.probability >= CLEAR


@dataclass(frozen=True)
class Ranking:
    """A group is everybody (row 0) or a segment. Utilities are in typical gaps: see `equal_say`."""

    candidates: tuple[Candidate, ...]
    """Those for which every metric is defined."""
    models: tuple[str, ...]
    model_of: Integers
    weights: Floats
    """(groups, metrics) mean utilities."""
    regret: Estimate
    """(groups, candidates) how far each is behind the group's favourite."""
    best: Integers
    """(groups, models) each model's best candidate."""
    first_choice: Estimate
    """(groups, models) the share of people whose favourite candidate is one of this model's."""
    finalists: Integers
    """The winners, and each other model's best candidate on average."""
    head_to_head: Estimate
    """(finalists, finalists) the share of people who prefer the row to the column."""
    winners: dict[Rule, Winner]
    beats_majority_winner: Integers
    """Empty unless majorities go round in a cycle."""
    segment_front: Booleans
    """No other candidate is as good for every segment and better for one."""

    def place(self, group: int, model: int) -> int:
        """From 1. Equal models share a place."""
        regrets = self.regret.value[group, self.best[group]]
        return 1 + int((regrets < regrets[model]).sum())

    def order(self, group: int) -> Integers:
        """The group's ranking of the models, as the best candidate of each."""
        best = self.best[group]
        return np.asarray(best[np.argsort(self.regret.value[group, best], kind="stable")])


def metric_front(candidates: Sequence[Candidate], metrics: Sequence[str]) -> Booleans:
    """The Pareto front of the metrics themselves. A raw ratio counts by its closeness to 1."""
    directed = [name + "_parity" * (name in RAW_RATIOS) for name in metrics]
    defined = np.array([not candidate.undefined(metrics) for candidate in candidates])
    front = np.zeros(len(candidates), dtype=bool)
    front[defined] = pareto_front(metric_values(candidates, directed)[defined])
    return front


def rank_candidates(
    candidates: Sequence[Candidate], preferences: Preferences, seed: int = 0
) -> Ranking:
    usable = tuple(one for one in candidates if not one.undefined(preferences.metrics))
    if not usable:
        raise ValueError("No candidate has every metric defined.")
    models = tuple(dict.fromkeys(one.model for one in usable))
    model_of = np.array([models.index(one.model) for one in usable])
    scorer = _Scorer(metric_values(usable, preferences.metrics))

    means = preferences.group_means()
    drawn = scorer.scores(means)
    utility = drawn.mean(axis=0)
    drawn_regret = drawn.max(axis=2, keepdims=True) - drawn
    regret = utility.max(axis=1, keepdims=True) - utility
    owned = model_of == np.arange(len(models))[:, None]
    best = np.where(owned, utility[:, None], -np.inf).argmax(axis=2)

    margins = pairwise_margins(_votes(scorer, preferences, seed))
    tied = majority_winners(margins)
    majority = int(tied[utility[0, tied].argmax()])
    average, least_regret = int(regret[0].argmin()), int(regret[1:].max(axis=0).argmin())
    won = [majority, average, least_regret]
    others = [one for one in best[0] if model_of[one] not in model_of[won]]
    finalists = np.array(sorted({*won, *others}, key=lambda one: (regret[0, one], one)))
    first_choice, head_to_head, unbeaten = _count_people(
        scorer, preferences, owned, finalists, majority
    )

    def by_least(losses: Floats, winner: int) -> Winner:
        own = owned[model_of[winner]]
        rivals = losses[:, ~own].min(axis=1, initial=np.inf)
        return Winner(winner, float(np.mean(losses[:, own].min(axis=1) < rivals)))

    low, high = np.quantile(drawn_regret, [0.025, 0.975], axis=0)
    return Ranking(
        candidates=usable,
        models=models,
        model_of=model_of,
        weights=means.mean(axis=0),
        regret=Estimate(regret, np.minimum(low, regret), np.maximum(high, regret)),
        best=best,
        first_choice=_summary(first_choice),
        finalists=finalists,
        head_to_head=_summary(head_to_head),
        winners={
            "majority": Winner(majority, float(unbeaten.mean())),
            "average": by_least(drawn_regret[:, 0], average),
            "least_regret": by_least(drawn_regret[:, 1:].max(axis=1), least_regret),
        },
        beats_majority_winner=np.flatnonzero(margins[majority] < 0),
        segment_front=pareto_front(utility[1:].T),
    )


class _Scorer:
    """Scores each distinct set of metrics once, so that rounding cannot part equal candidates."""

    def __init__(self, values: Floats) -> None:
        distinct, self._places = np.unique(values, axis=0, return_inverse=True)
        self._centred = distinct - np.median(distinct, axis=0)

    def scores(self, utilities: Floats) -> Floats:
        return np.asarray((utilities @ self._centred.T)[..., self._places.ravel()])


def _votes(scorer: _Scorer, preferences: Preferences, seed: int) -> Floats:
    """(candidates, voters), by stratified sampling in proportion to the weights."""
    edges = preferences.weights.ravel().cumsum()
    marks = (np.arange(VOTERS) + np.random.default_rng([seed, 4]).random(VOTERS)) / VOTERS
    voters = preferences.utilities.reshape(len(edges), -1)[
        np.searchsorted(edges, marks * edges[-1])
    ]
    return np.ascontiguousarray(scorer.scores(voters).T, dtype=np.float32)


def _count_people(
    scorer: _Scorer, preferences: Preferences, owned: Booleans, finalists: Integers, majority: int
) -> tuple[Floats, Floats, Floats]:
    """For each draw: first choices, head-to-head shares, and whether `majority` beats its rivals."""
    rivals = ~owned[owned[:, majority]][0]
    first_choice, head_to_head, unbeaten = [], [], []
    for draw, utilities in enumerate(preferences.utilities):
        scores, weights = scorer.scores(utilities), preferences.group_weights(draw)
        peaks = np.column_stack([scores[:, own].max(axis=1) for own in owned])
        top = peaks == peaks.max(axis=1, keepdims=True)
        first_choice.append(weights @ (top / top.sum(axis=1, keepdims=True)))
        leads = np.sign(scores[:, finalists, None] - scores[:, None, finalists])
        head_to_head.append((1 + np.tensordot(weights[0], leads, 1)) / 2)
        unbeaten.append((weights[0] @ np.sign(scores[:, [majority]] - scores[:, rivals]) > 0).all())
    return np.array(first_choice), np.array(head_to_head), np.array(unbeaten, dtype=float)


def _summary(shares: Floats) -> Estimate:
    shares = np.clip(shares, 0, 1)
    mean = shares.mean(axis=0)
    # These quantiles leave 2.5% beyond each end on average, however few the draws.
    low, high = np.quantile(shares, [0.025, 0.975], axis=0, method="weibull")
    return Estimate(mean, np.minimum(low, mean), np.maximum(high, mean))

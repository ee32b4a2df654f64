from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from fairlearn import metrics as fair
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as learn

from tests.support.choices import DESIGN, around
from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.search import search
from weighin.science.choices.simulation import typical_gaps
from weighin.science.choices.standardised import Standardised
from weighin.science.metrics import METRICS, Case, Tally, measure
from weighin.science.ranking.candidates import Candidate, measure_models, metric_values
from weighin.science.ranking.preferences import Preferences, draw_preferences, equal_say
from weighin.science.ranking.ranking import metric_front, rank_candidates
from weighin.science.ranking.voting import majority_winners, pairwise_margins, top_cycle

BITS = st.integers(0, 1)


def test_metrics_agree_with_fairlearn_and_scikit_learn():
    generator = np.random.default_rng(0)
    truth, group = generator.integers(2, size=(2, 400))
    scores = generator.normal(truth - 0.4 * group)
    for candidate in measure_models({"model": scores}, truth, group)[5:90:12]:
        predicted = (scores >= candidate.threshold).astype(int)
        pair, by = (truth, predicted), {"sensitive_features": group}
        rates = fair.MetricFrame(
            metrics={"selected": fair.selection_rate, "found": fair.true_positive_rate},
            y_true=truth,
            y_pred=predicted,
            **by,
        ).by_group
        assert candidate.metrics == pytest.approx(
            {
                "accuracy": learn.accuracy_score(*pair),
                "specificity": learn.recall_score(*pair, pos_label=0),
                "sensitivity": learn.recall_score(*pair),
                "precision": learn.precision_score(*pair),
                "disparate_impact": rates.selected[1] / rates.selected[0],
                "equal_opportunity": rates.found[1] / rates.found[0],
                "disparate_impact_parity": fair.demographic_parity_ratio(*pair, **by),
                "equal_opportunity_parity": fair.equal_opportunity_ratio(*pair, **by),
            }
        )


@given(st.lists(st.tuples(BITS, BITS, BITS, st.floats(-1e9, 1e9)), min_size=1, max_size=25))
def test_every_threshold_gives_exactly_what_a_task_would(rows):
    protected, qualified, truth, scores = np.array(rows).T
    cases = [Case(*row[:3]) for row in rows]
    for candidate in measure_models({"model": scores}, truth, protected, qualified):
        cut = 1 if candidate.threshold is None else candidate.threshold
        for name in METRICS:
            (expected,) = measure(cases, (scores >= cut).tolist(), [name]) or [None]
            assert candidate.metrics[name] == expected


def test_huge_counts_do_not_overflow():
    many = np.int32(2**30)
    tally = Tally.of_counts({Case(1, 0, 1): (many, many // 4), Case(0, 0, 1): (many, many // 2)})
    assert METRICS["disparate_impact"].fraction(tally) == (2**58, 2**59)


def test_rescaling_scores_changes_no_metric():
    generator = np.random.default_rng(1)
    truth, group = generator.integers(2, size=(2, 3000))
    scores = generator.normal(truth)
    plain, stretched = (
        measure_models({"m": one}, truth, group) for one in (scores, np.exp(scores))
    )
    assert len(plain) == 99
    assert [one.metrics for one in plain] == [one.metrics for one in stretched]


@given(st.lists(st.permutations(range(5)), min_size=1, max_size=9))
def test_the_majority_winner_is_in_the_top_cycle_and_beats_all_if_any_does(ballots):
    margins = pairwise_margins(np.array(ballots, dtype=float).T)
    top, winners = top_cycle(margins), majority_winners(margins)
    assert len(winners)
    assert set(winners) <= set(top)
    assert (np.delete(margins[top], top, axis=1) > 0).all()
    for unbeaten in np.flatnonzero((margins > 0).sum(axis=1) == 4):
        assert winners.tolist() == top.tolist() == [unbeaten]


def known(blocs):
    """Segments of given sizes, whose utilities for three metrics are certain."""
    segment = np.repeat(np.arange(len(blocs)), [size for size, _ in blocs])
    utilities = np.array([tastes for _, tastes in blocs], dtype=float)[segment]
    arrays = (utilities, segment, np.full(len(segment), 1 / len(segment)))
    return Preferences(("a", "b", "c"), *(np.stack([one] * 3) for one in arrays))


def offer(model, *values, threshold=None):
    return Candidate(model, threshold, dict(zip("abc", values, strict=True)))


def winning(ranking):
    return {rule: ranking.candidates[one.candidate].model for rule, one in ranking.winners.items()}


def test_each_rule_can_have_its_own_winner():
    people = known([(55, (1, 0, 0)), (35, (0, 1, 0)), (10, (0, 0, 1))])
    candidates = [offer("big", 1, 0, 0), offer("sum", 0.9, 1, 0), offer("even", 0.6, 0.6, 0.6)]
    ranking = rank_candidates(candidates, people)
    assert winning(ranking) == {"majority": "big", "average": "sum", "least_regret": "even"}
    assert ranking.first_choice.value[0] == pytest.approx([0.55, 0.35, 0.1])
    assert ranking.regret.value[1:, 2] == pytest.approx([0.4, 0.4, 0])
    assert ranking.segment_front.all()


def test_many_thresholds_do_not_split_a_models_vote():
    people = known([(20, (1, 0, 0.01)), (20, (1, 0, 0)), (20, (1, 0, -0.01)), (40, (0, 1, 0))])
    swept = [offer("swept", 1 - step**2 / 200, 0, step, threshold=step) for step in (-1, 0, 1)]
    ranking = rank_candidates([*swept, offer("single", 0, 1, 0)], people)
    assert winning(ranking)["majority"] == "swept"
    assert ranking.first_choice.value[0] == pytest.approx([0.6, 0.4])


def test_a_cycle_is_found_and_its_winner_is_not_clear():
    people = known([(40, (3, 2, 1)), (35, (1, 3, 2)), (25, (2, 1, 3))])
    ranking = rank_candidates(
        [offer("x", 1, 0, 0), offer("y", 0, 1, 0), offer("z", 0, 0, 1)], people
    )
    assert winning(ranking)["majority"] == "x"
    assert ranking.beats_majority_winner.tolist() == [2]
    assert not ranking.winners["majority"].clear


def test_twins_share_their_vote_and_the_undefined_is_not_ranked():
    candidates = [offer("one", 1, 1, 1), offer("twin", 1, 1, 1), offer("none", 9, None, 9)]
    ranking = rank_candidates(candidates, known([(10, (1, 2, 3))]))
    assert ranking.models == ("one", "twin")
    assert ranking.first_choice.value[0] == pytest.approx([0.5, 0.5])
    assert not any(winner.clear for winner in ranking.winners.values())


def test_a_raw_ratio_is_on_the_front_by_its_closeness_to_one():
    candidates = [
        Candidate(
            "m", None, {"disparate_impact": ratio, "disparate_impact_parity": min(ratio, 1 / ratio)}
        )
        for ratio in (0.5, 1.1, 3)
    ]
    assert metric_front(candidates, ["disparate_impact"]).tolist() == [False, True, False]


def better_at(metric, by=1.0):
    gains = typical_gaps(DESIGN) * by * (np.array(DESIGN.metrics) == metric)
    return Candidate(metric, None, dict(zip(DESIGN.metrics, 0.5 + gains, strict=True)))


CANDIDATES = [better_at(name) for name in ("sensitivity", "counterfactual_fairness", "precision")]


@cache
def mild_majority():
    """300 with a mild taste, 180 with a fierce one, and 120 who flip coins."""
    means = np.zeros((600, 7))
    means[:300, 2], means[300:480, 6] = 2, 6
    choices, utilities = around(means, 0.3 * means.any(axis=1, keepdims=True), seed=2)
    return choices, utilities[:480]


def ranked(choices, candidates):
    analysis = analyze_choices(choices)
    return rank_candidates(candidates, draw_preferences(choices, analysis.search, draws=80))


def test_planted_segments_get_their_models_and_decisiveness_is_no_extra_vote():
    choices, utilities = mild_majority()
    values = metric_values(CANDIDATES, DESIGN.metrics)
    assert (utilities @ values.T).mean(axis=0).argmax() == 1
    ranking = ranked(choices, CANDIDATES)
    assert [ranking.order(group)[0] for group in (1, 2)] == [0, 1]
    assert winning(ranking)["majority"] == winning(ranking)["average"] == "sensitivity"
    assert ranking.winners["majority"].clear
    assert ranking.first_choice.low[0, 0] < 300 / 480 < ranking.first_choice.high[0, 0]

    units = np.array([100, 1, 0.01, 7, 1, 1, 1000])
    rescaled = [
        replace(one, metrics=dict(zip(DESIGN.metrics, row * units, strict=True)))
        for one, row in zip(CANDIDATES, values, strict=True)
    ]
    again = ranked(replace(choices, differences=choices.differences * units), rescaled)
    assert winning(again) == winning(ranking)
    assert again.regret.value == pytest.approx(ranking.regret.value, abs=0.02)


def test_everybody_has_the_same_say():
    choices, utilities = mild_majority()
    gaps = equal_say(utilities, choices) @ choices.differences.T
    assert (gaps**2).mean(axis=1) == pytest.approx(1)


def test_a_minority_is_not_shrunk_away():
    means = np.zeros((1500, 7))
    means[:, 2], means[:, 6] = 1.6, 1.0
    choices, utilities = around(means, 0.6, seed=3)
    values = metric_values(CANDIDATES[:2], DESIGN.metrics)
    truth = (utilities @ values.T).argmax(axis=1).mean()
    analysis = analyze_choices(choices)
    from_means = (analysis.estimates.utilities @ values.T).argmax(axis=1).mean()
    shares = rank_candidates(
        CANDIDATES[:2], draw_preferences(choices, analysis.search, draws=80)
    ).first_choice
    assert from_means < shares.low[0, 1] < truth < shares.high[0, 1]


def test_segments_too_small_to_prove_still_shape_the_shares():
    """One normal curve laid over two camps misjudges the size of the smaller."""
    means = np.zeros((120, 7))
    means[:, 2], means[:, 6] = 2.2, 0.8
    means[:20, 2], means[:20, 6] = 0, 3
    values, errors = metric_values(CANDIDATES[:2], DESIGN.metrics), []
    for seed in range(6):
        choices, utilities = around(means, 0.1, seed)
        found = search(Standardised(choices), None, np.random.default_rng(0))
        truth = (utilities @ values.T).argmax(axis=1).mean()
        shares = [
            rank_candidates(CANDIDATES[:2], draw_preferences(choices, one, draws=60)).head_to_head
            for one in (found, replace(found, richer=()))
        ]
        errors.append([share.value[1, 0] - truth for share in shares])
    with_richer, without = np.abs(np.mean(errors, axis=0))
    assert with_richer < 0.04 < without

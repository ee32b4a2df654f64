"""Known parameters come back. `benchmarks/accuracy.py` does the same over many more seeds."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support.choices import DESIGN, around, choices_by, planted
from weighin.errors import InputError
from weighin.science.choices import fitting
from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.data import Choices
from weighin.science.choices.estimates import fit_one_population
from weighin.science.choices.responding import describe_responding
from weighin.science.choices.simulation import planted_population, simulate_choices

AVERAGE = [1, 0.7, 0.5, 0.3, 0, -0.3, -0.6]


def coverage(estimates, utilities):
    return np.mean(np.abs(estimates.utilities - utilities) < 1.645 * estimates.utility_sds)


def test_the_planted_segments_are_found_and_named():
    choices, utilities, segments = planted(0)
    analysis = analyze_choices(choices)
    assert adjusted_rand_score(segments, analysis.estimates.segment) > 0.6
    assert sorted(analysis.segment_names) == [
        "Higher accuracy",
        "Higher counterfactual fairness",
        "Higher disparate impact ratio",
        "Higher sensitivity",
        "Higher specificity and precision",
    ]
    assert 0.86 < coverage(analysis.estimates, utilities) < 0.95
    assert analysis.stability.min() > 0.7
    held = analysis.hold_out
    assert held.hierarchical.log_loss < held.pooled.log_loss < held.published.log_loss


@pytest.mark.parametrize("seed", range(3))
def test_coin_flips_have_no_signal_though_the_published_method_clusters_them(seed):
    analysis = analyze_choices(around(np.zeros((400, 7)), 0, seed)[0])
    assert (analysis.signal, analysis.segments) == ("absent", 1)
    assert analysis.estimates.flagged.all()
    assert len(analysis.published.means) > 1


@pytest.mark.parametrize("seed", range(3))
def test_one_population_is_one_segment_with_honest_intervals(seed):
    choices, utilities = around(np.tile(AVERAGE, (837, 1)), 0.7, seed)
    analysis = analyze_choices(choices)
    assert (analysis.signal, analysis.segments) == ("present", 1)
    assert 0.86 < coverage(analysis.estimates, utilities) < 0.94
    mean = analysis.estimates.population_mean
    assert ((mean.low < utilities.mean(0)) & (utilities.mean(0) < mean.high)).sum() >= 6


def test_camps_that_cancel_out_are_signal_and_segments():
    side = np.arange(300) % 2
    analysis = analyze_choices(around(np.outer(2 * side - 1, [0, 0, 0, 0, 2, 0, 0]), 0.2, 0)[0])
    assert analysis.segments == 2
    assert adjusted_rand_score(side, analysis.estimates.segment) > 0.9


def test_a_minority_of_four_percent_is_found_and_not_shrunk_into_the_majority():
    minority = np.arange(837) < 33
    means = np.where(minority[:, None], [0, 0, 0, 0, 1, 1.5, 0], [1.5, 0.5, 0.5, 0, 0, 0, 0])
    choices, utilities = around(means, 0.4, 0)
    analysis = analyze_choices(choices)
    assert analysis.segments == 2

    def error(estimates):
        bias = (estimates.utilities - utilities)[minority].mean(axis=0)
        return np.sqrt(np.mean((choices.differences @ bias) ** 2))

    assert error(analysis.estimates) < 0.6 * error(fit_one_population(choices))


def test_coin_flippers_are_flagged_and_do_not_become_a_segment():
    generator = np.random.default_rng(0)
    utilities, _ = planted_population(DESIGN, 837, generator)
    flips = np.arange(837) < 125
    utilities[flips] = 0
    analysis = analyze_choices(choices_by(utilities, generator))
    assert analysis.estimates.flagged[flips].mean() >= 0.8
    assert analysis.estimates.flagged[~flips].mean() <= 0.05
    assert "No clear priority" not in analysis.segment_names


def test_one_population_with_correlated_utilities_is_recovered():
    generator = np.random.default_rng(0)
    utilities = generator.multivariate_normal([1, -2], [[1, 0.6], [0.6, 2.25]], 3000)
    choices = simulate_choices(utilities, generator.normal(size=(3000, 12, 2, 2)), "ab", generator)
    estimates = fit_one_population(choices)
    assert estimates.population_mean.value == pytest.approx([1, -2], abs=0.1)
    assert estimates.population_sd.value == pytest.approx([1, 1.5], abs=0.1)


def test_units_signs_and_column_order_change_nothing():
    choices = planted(2, people=400)[0]
    order, units = [3, 0, 6, 2, 5, 1, 4], np.array([100, 1e-3, -1, 7, 1, 1e6, 0.3])
    names = tuple(choices.attributes[column] for column in order)
    other = replace(choices, attributes=names, differences=choices.differences[:, order] * units)
    first, second = analyze_choices(choices).estimates, analyze_choices(other).estimates
    assert (first.segment == second.segment).all()
    assert second.utilities * units == pytest.approx(first.utilities[:, order], abs=1e-3)
    assert second.utility_sds * abs(units) == pytest.approx(first.utility_sds[:, order], abs=1e-3)


def test_constant_and_collinear_columns_are_named_and_left_out():
    choices = planted(0, people=60)[0]
    total = (choices.differences[:, 1] + choices.differences[:, 2]).round(6)
    differences = np.column_stack([total, choices.differences, 0 * total])
    found = analyze_choices(
        replace(choices, attributes=("total", *choices.attributes, "same"), differences=differences)
    ).identification
    assert found.usable == choices.attributes
    assert found.constant == ("same",)
    assert [(one.attribute, one.partners) for one in found.redundant] == [
        ("total", ("sensitivity", "specificity"))
    ]
    assert found.entangled[0].attribute == "accuracy"


def test_a_count_can_be_forced_but_not_beyond_the_sample():
    choices = planted(0, people=8)[0]
    assert analyze_choices(choices, segments=3).estimates.membership.shape == (8, 3)
    with pytest.raises(InputError, match="between 1 and 8 segments"):
        analyze_choices(choices, segments=9)


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_STEPS", 1)
    assert not fit_one_population(planted(0, people=100)[0]).converged


def test_sides_and_repeats_are_counted():
    tasks = np.arange(24.0).reshape(12, 2)
    left, right = np.vstack([tasks, tasks[:2] + 1] * 2), np.vstack([tasks + 1, tasks[:2]] * 2)
    chose_first = [True] * 14 + [True, False] * 6 + [False, True]
    found = describe_responding(
        Choices.from_pairs(["a"] * 14 + ["b"] * 14, left, right, chose_first, "xy")
    )
    assert found.straight_liner.tolist() == [True, False]
    assert found.consistent_share.tolist() == [0, 1]
    assert (found.first_side.events, found.first_side.chances) == (21, 28)

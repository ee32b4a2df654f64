import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from weighin.science.comparisons.analysis import compare
from weighin.science.p_values import holm_adjusted
from weighin.science.rates import clustered_rate
from weighin.science.reliance import count_reliance
from weighin.science.scales import cronbach_alpha, scale_scores

FACTORS = {"classifier": ["good", "medium", "bad"], "explanation": ["faithful", "placebic", "none"]}
CONDITION = np.repeat(np.arange(9), 32)


def test_holm_on_a_worked_example():
    assert holm_adjusted(np.array([0.04, 0.01, np.nan, 0.03, 0.005])) == pytest.approx(
        [0.06, 0.03, np.nan, 0.06, 0.02], nan_ok=True
    )


def test_two_scores_agree_with_scipy():
    generator = np.random.default_rng(0)
    one, other = generator.normal(1, 1, 25), generator.normal(0, 2, 40)
    found = compare(np.r_[one, other, np.nan], np.repeat([0, 1], [25, 41]), {"group": "ab"})
    welch, (pair,), (effect,) = (
        stats.ttest_ind(one, other, equal_var=False),
        found.pairs,
        found.effects,
    )
    assert (pair.low, pair.high) == pytest.approx(tuple(welch.confidence_interval()))
    assert pair.p_value == stats.mannwhitneyu(one, other).pvalue
    assert pair.effect == pytest.approx(
        stats.ttest_ind(one, other).statistic * (1 / 25 + 1 / 40) ** 0.5, rel=0.02
    )
    assert (effect.f, effect.denominator_df, effect.p_value) == pytest.approx(
        (welch.statistic**2, welch.df, welch.pvalue)
    )


def test_with_equal_cells_the_factorial_f_is_the_classical_one():
    values = np.random.default_rng(0).normal(CONDITION // 3 * 0.4 + (CONDITION == 4), 1)
    cells = values.reshape(3, 3, 32)
    means = cells.mean(axis=2) - values.mean()
    rows, columns = means.mean(axis=1, keepdims=True), means.mean(axis=0, keepdims=True)
    squares = [
        96 * (rows**2).sum() / 2,
        96 * (columns**2).sum() / 2,
        32 * ((means - rows - columns) ** 2).sum() / 4,
    ]
    effects = compare(values, CONDITION, FACTORS).effects
    assert [effect.f for effect in effects] == pytest.approx(
        squares / cells.var(axis=2, ddof=1).mean()
    )
    assert all(effect.low <= effect.partial_eta_squared < effect.high for effect in effects)


def trials(generator, following):
    """The three classifiers give very different numbers of opportunities."""
    shape = (len(CONDITION), 15)
    truth = generator.random(shape) < 0.5
    advice = truth ^ (generator.random(shape) > np.array([0.97, 0.76, 0.03])[CONDITION // 3, None])
    initial = truth ^ (generator.random(shape) > 0.78)
    final = np.where(generator.random(shape) < following[:, None], advice, initial)
    return count_reliance(
        np.repeat(np.arange(shape[0]), 15),
        *(part.ravel() for part in (truth, advice, initial, final)),
    )


def test_with_no_true_effect_a_matrix_rarely_has_a_corrected_star():
    generator, runs = np.random.default_rng(0), []
    for _ in range(100):
        proxy = trials(generator, generator.beta(0.7, 5, len(CONDITION))).measures["proxy_trust"]
        rates = compare(proxy.ratios, CONDITION, FACTORS, proxy.chances).pairs
        scores = compare(
            generator.integers(1, 6, (len(CONDITION), 3)).mean(axis=1), CONDITION, FACTORS
        ).pairs
        ranked = holm_adjusted(np.array([pair.mann_whitney_p for pair in rates]))
        runs.append(
            [min(pair.holm_p for pair in rates), min(pair.holm_p for pair in scores), ranked.min()]
        )
    rates, scores, ranked_rates = (np.array(runs) < 0.05).mean(axis=0)
    assert max(rates, scores) <= 0.06
    # This is why rates have a test of their own.
    assert ranked_rates > 0.2


def test_a_true_difference_in_rates_is_found():
    counts = trials(np.random.default_rng(0), np.where(CONDITION % 3, 0.1, 0.4)).measures["switch"]
    found = compare(counts.ratios, CONDITION, FACTORS, counts.chances)
    assert [effect.factors for effect in found.effects if effect.p_value < 0.01] == [
        ("explanation",)
    ]
    pair = next(pair for pair in found.pairs if (pair.first, pair.second) == (6, 7))
    assert pair.holm_p < 0.01
    assert pair.low < 0.3 < pair.high


def test_intervals_respect_that_trials_come_in_people():
    generator, chances = np.random.default_rng(0), np.full(30, 15.0)
    rates = [
        clustered_rate(generator.binomial(15, generator.beta(0.6, 1.4, 30)) * 1.0, chances)
        for _ in range(500)
    ]
    assert 0.92 < np.mean([rate.low < 0.3 < rate.high for rate in rates]) < 0.98


@given(st.lists(st.tuples(st.integers(0, 3), *[st.booleans()] * 4), min_size=1))
def test_each_trial_is_an_opportunity_for_exactly_one_change(rows):
    changes = count_reliance(*zip(*rows, strict=True)).changes.values()
    assert sum(counts.chances.sum() for counts in changes) == len(rows)
    assert sum(counts.events.sum() for counts in changes) == sum(row[3] != row[4] for row in rows)


def test_scores_need_enough_answers_and_alpha_recovers_a_known_reliability():
    assert scale_scores(np.array([[1, 2, np.nan], [5, np.nan, np.nan]]), 2) == pytest.approx(
        [1.5, np.nan], nan_ok=True
    )
    generator = np.random.default_rng(0)
    ratings = generator.normal(size=(20_000, 1)) + generator.normal(size=(20_000, 4))
    ratings[0, 0] = np.nan
    # Spearman and Brown: four items that correlate at 0.5 have a reliability of 0.8.
    assert cronbach_alpha(ratings) == pytest.approx((0.8, 19_999), abs=0.01)

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from weighin.science.choices.analysis import analyze_choices, estimate_utilities
from weighin.science.choices.simulation import simulate_study
from weighin.science.comparisons.analysis import compare
from weighin.science.planning import people
from weighin.science.planning.conditions import Contrast, RateScenario, ScoreScenario, assign
from weighin.science.planning.exposure import exposure
from weighin.science.planning.power import Chance, Trial, simulate_grid
from weighin.science.planning.segments import SegmentScenario, is_found
from weighin.science.tasks import Design

TWO_ARMS = Contrast({"arm": ["new", "old"]}, "arm", "new")
DESIGN = Design(("accuracy", "disparate_impact_parity"), cases=8)


class Coin:
    """Comes up as often, in a hundred, as there are people."""

    usual_runs, runs_a_part = 200, 30

    def trial(self, included, tasks, generator):
        return Trial({"heads": generator.random() < included / 100}, {"included": included})


def test_only_sizes_near_the_target_get_all_the_runs():
    points = simulate_grid(Coin(), [10, 80, 100], [1])
    assert [len(point.trials) for point in points] == [50, 200, 50]
    assert [point.chance("heads").enough for point in points] == [False, False, True]
    assert [len(point.trials) for point in simulate_grid(Coin(), [10, 80], [1], runs=70)] == [
        70,
        70,
    ]


def test_a_size_gives_the_same_runs_whatever_else_is_tried():
    alone, among, reseeded = (
        simulate_grid(Coin(), sizes, [1], runs=40, seed=seed)[-1]
        for sizes, seed in (([50], 0), ([20, 50], 0), ([50], 1))
    )
    assert alone == among != reseeded


def test_exclusions_thin_the_sample():
    (point,) = simulate_grid(Coin(), [400], [1], exclusion_rate=0.25, runs=200)
    assert point.typical("included") == pytest.approx(300, abs=3)


def test_a_lucky_estimate_is_not_enough():
    assert Chance(18, 20).in_doubt
    assert not Chance(18, 20).enough
    assert Chance(180, 200).enough


@pytest.mark.parametrize(
    ("effect", "items", "points"), [(0, 3, 5), (0.5, 19, 5), (2, 1, 2), (3, 3, 11)]
)
def test_the_effect_is_that_of_the_observed_score(effect, items, points):
    generator, lean = np.random.default_rng(0), people.attitude_for(effect, items, points)
    high, low = (
        people.draw_ratings(
            generator.normal(mean, people.ATTITUDE_SD, 50_000), items, points, generator
        ).mean(axis=1)
        for mean in (lean, -lean)
    )
    assert (high.mean() - low.mean()) / low.std() == pytest.approx(effect, abs=0.03)


def test_two_conditions_have_the_power_of_a_t_test():
    (point,) = simulate_grid(ScoreScenario(TWO_ARMS, 0.5, 10, 7), [80], [0], runs=600)
    exact = stats.nct.sf(stats.t.ppf(0.975, 78), 78, 0.5 * 20**0.5)
    assert point.chance("main_effect").value == pytest.approx(exact, abs=0.05)


def test_a_difference_the_wrong_way_round_is_not_found():
    condition = np.arange(40) % 2
    comparison = compare(condition + np.linspace(0, 0.1, 40), condition, TWO_ARMS.factors)
    assert TWO_ARMS.found(comparison) == {"main_effect": False, "pair": False}
    assert TWO_ARMS.found(comparison, direction=-1) == {"main_effect": True, "pair": True}


def test_the_pair_differs_only_in_the_factor():
    contrast = Contrast({"system": ["good", "bad"], "why": ["a", "b", "c"]}, "why", "c")
    assert contrast.pair_names == ["good-c", "good-b"]


@pytest.mark.parametrize("rate", ["proxy_trust", "switch", "rair", "rsr"])
def test_following_shows_in_every_rate_and_only_when_planted(rate):
    def chance(following):
        scenario = RateScenario(TWO_ARMS, following, rate, [[5, 6], [5, 6]], [15, 12])
        return simulate_grid(scenario, [100], [14], runs=40)[0].chance("main_effect").value

    assert chance(0) <= 0.1
    assert chance(0.4) >= 0.9


def test_a_system_that_never_errs_gives_no_power_for_proxy_trust():
    scenario = RateScenario(TWO_ARMS, 0.7, "proxy_trust", [[0], [0]], [15])
    assert simulate_grid(scenario, [100], [15], runs=20)[0].chance("main_effect").hits == 0


def test_conditions_and_subsets_fill_evenly():
    condition, subset = assign(103, 4, 5, np.random.default_rng(0))
    assert np.ptp(np.bincount(condition)) == np.ptp(np.bincount(5 * condition + subset)) == 1


def test_exposure_matches_a_count_of_every_draw():
    subsets = [[1, 1, 0, 0, 0], [0, 0, 0, 0], [1, 0]]
    met = [[sum(draw) for draw in combinations(one, min(3, len(one)))] for one in subsets]
    expected = [np.mean([np.mean(f(own)) for own in met]) for f in (np.array, np.logical_not)]
    assert list(exposure([2, 0, 1], [5, 4, 2], 3)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("segment", "flagged", "found"),
    [
        ("1110000000", "", True),
        ("1101000000", "", True),
        ("0000000000", "", False),
        ("0000000111", "", False),
        ("1111111000", "", False),
        ("1000000000", "", False),
        ("1110000000", "01", False),
        ("0000000000", "3456789", False),
    ],
)
def test_a_segment_is_found_only_if_it_is_the_planted_one(segment, flagged, found):
    flags = np.isin(np.arange(10), list(map(int, flagged)))
    assert is_found(np.arange(10) < 3, np.array(list(map(int, segment))), flags) is found


def test_a_plan_uses_the_estimates_of_the_real_analysis():
    generator = np.random.default_rng(0)
    scenario = SegmentScenario(DESIGN, None, "accuracy", 0.3, 3, 0.1)
    choices = simulate_study(DESIGN, None, scenario.population(80, generator)[0], 20, generator)
    (_, quick), whole = estimate_utilities(choices, 3), analyze_choices(choices, seed=3).estimates
    assert np.array_equal(quick.utilities, whole.utilities)
    assert np.array_equal(quick.membership, whole.membership)


def test_more_people_and_tasks_find_more_and_estimate_better():
    scenario = SegmentScenario(DESIGN, None, "accuracy", 0.2, 2, 0.05)
    least, *_, most = simulate_grid(scenario, [20, 200], [4, 30], runs=5)
    assert (least.chance("segment").hits, most.chance("segment").hits) == (0, 5)
    assert most.typical("person_error") < least.typical("person_error")
    assert most.typical("widest_margin") < least.typical("widest_margin") / 2


def test_a_sample_that_is_nearly_all_excluded_finds_nothing():
    scenarios = {
        "segment": SegmentScenario(DESIGN, None, "accuracy", 0.2, 2, 0),
        "pair": ScoreScenario(TWO_ARMS, 1, 3, 5),
        "main_effect": RateScenario(TWO_ARMS, 0.1, "switch", [[1], [1]], [3]),
    }
    for name, scenario in scenarios.items():
        (point,) = simulate_grid(scenario, [10], [1], exclusion_rate=0.9, runs=20)
        assert point.chance(name).hits == 0

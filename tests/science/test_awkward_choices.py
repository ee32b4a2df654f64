"""Data that no model was written for."""

from dataclasses import replace

import numpy as np
import pytest

from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.data import Choices
from weighin.science.choices.search import fit_single
from weighin.science.choices.signal import signal_p_value
from weighin.science.choices.simulation import simulate_choices
from weighin.science.choices.standardised import Standardised
from weighin.science.choices.tailoring import is_tailored


def made_by(utilities, tasks=20, seed=0):
    generator = np.random.default_rng(seed)
    people, size = utilities.shape
    return simulate_choices(
        utilities, generator.normal(size=(people, tasks, 2, size)), "abcdefg"[:size], generator
    )


def test_one_mistyped_cell_is_named_and_changes_little():
    choices = made_by(np.tile([2, 0.5, 0.5], (300, 1)))
    choices.differences[25, 0] = 999_999
    analysis = analyze_choices(choices)
    assert analysis.estimates.population_mean.value == pytest.approx([2, 0.5, 0.5], abs=0.15)
    assert [(found.attribute, found.participant) for found in analysis.identification.extreme] == [
        ("a", "2")
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_few_decided_people_among_coin_flippers_are_signal(seed):
    utilities = np.zeros((837, 7))
    utilities[:25, 0] = 4
    analysis = analyze_choices(made_by(utilities, seed=seed))
    assert analysis.signal == "present"
    assert analysis.estimates.utilities[:25, 0].mean() > 2


def test_straight_liners_on_fixed_tasks_are_not_a_segment():
    generator = np.random.default_rng(0)
    first, second = np.tile(generator.normal(size=(2, 12, 4)), (1, 600, 1))
    person = np.repeat(np.arange(600), 12)
    chose_first = ((first - second) @ [1.5, 0.5, 0, 0] + generator.logistic(size=7200) > 0) | (
        person < 60
    )
    analysis = analyze_choices(Choices.from_pairs(person, first, second, chose_first, "abcd"))
    assert analysis.segments == 1
    assert analysis.estimates.flagged[:60].all()


def test_a_file_that_lists_the_chosen_alternative_first_is_fitted_as_usual():
    choices = made_by(np.tile([1.0, -1.0], (60, 1)))
    reordered = replace(choices, chose_first=np.ones_like(choices.chose_first))
    assert (
        analyze_choices(reordered).estimates.utilities
        == analyze_choices(choices).estimates.utilities
    ).all()


def test_one_task_a_person_cannot_show_that_people_are_random():
    analysis = analyze_choices(made_by(np.outer(np.arange(800) % 2 * 6 - 3, [1, 0]), tasks=1))
    assert analysis.signal == "unknown"
    assert not analysis.estimates.flagged.any()


def test_decisiveness_alone_is_not_evidence_of_segments():
    choices = made_by(np.outer(np.where(np.arange(600) % 2, 0.6, 3), [1, 0.5]))
    assert analyze_choices(choices).segments == 1
    assert analyze_choices(choices, segments=2).search.supported == 1


def test_a_column_that_differs_once_does_not_blank_the_other_pooled_estimates():
    choices = made_by(np.tile([1.0, 1.0, 0], (100, 1)))
    choices.differences[1:, 2] = 0
    analysis = analyze_choices(choices)
    assert analysis.identification.rare == ("c",)
    assert analysis.pooled.coefficients == pytest.approx([1, 1, np.nan], abs=0.15, nan_ok=True)


def on_fixed_tasks(utilities, leans, seed, tasks=20):
    generator, people = np.random.default_rng(seed), len(leans)
    first, second = np.tile(generator.normal(size=(2, tasks, len(utilities))), (1, people, 1))
    person = np.repeat(np.arange(people), tasks)
    gaps = (first - second) @ utilities + leans[person] + generator.logistic(size=len(person))
    return Choices.from_pairs(person, first, second, gaps > 0, "abcdefg"[: len(utilities)])


@pytest.mark.parametrize("leans", [[0.2], [0.8], [-1, 1]])
def test_a_lean_to_one_side_on_fixed_tasks_is_no_signal(leans):
    studies = (on_fixed_tasks(np.zeros(7), np.resize(leans, 600), seed) for seed in range(4))
    # The test's level allows a false alarm in a hundred.
    assert [analyze_choices(choices).signal for choices in studies].count("absent") >= 3


def test_a_weak_taste_shows_through_a_lean_to_one_side():
    choices = on_fixed_tasks(np.array([0.1, 0, 0]), np.full(300, 0.5), 0)
    assert analyze_choices(choices).signal == "present"


def test_one_task_a_person_can_show_a_shared_taste():
    assert analyze_choices(made_by(np.tile([0.4, 0], (400, 1)), tasks=1)).signal_p < 0.001


@pytest.mark.parametrize("tasks", [3, 12])
def test_the_signal_test_keeps_its_level_whatever_the_leans(tasks):
    leans, everything = np.linspace(-1, 2, 60), np.ones(60 * tasks, dtype=bool)
    p_values = [
        signal_p_value(on_fixed_tasks(np.zeros(2), leans, seed, tasks), everything)
        for seed in range(300)
    ]
    assert np.mean(np.less(p_values, 0.1)) == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize(("blocks", "tasks"), [(2, 8), (8, 3), (2000, 3)])
def test_blocks_and_short_surveys_do_not_pass_for_adaptive_tasks(blocks, tasks):
    for seed in range(8):
        generator = np.random.default_rng(seed)
        values = generator.normal(size=(blocks, tasks, 2, 2))[np.arange(2000) % blocks]
        utilities = generator.normal(generator.normal(size=2), [1.5, 0.5], (2000, 2))
        data = Standardised(simulate_choices(utilities, values, "ab", generator))
        assert not is_tailored(data, fit_single(data, allow_random=True).population)

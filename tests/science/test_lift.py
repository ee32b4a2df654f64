import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact

from tests.support.studies import rows_of
from weighin.science.choices.lift import lift_table
from weighin.science.p_values import false_discovery_adjusted


def test_all_85_published_lifts_come_from_their_counts_and_none_is_supported(reference):
    rows = rows_of((reference / "choices/lift-table.csv").read_bytes())
    sizes = {row["segment"]: int(row["segment_size"]) for row in rows}
    attributes = {}
    for row in rows:
        attributes.setdefault(row["attribute"], []).extend([row["value"]] * int(row["count"]))
    cells = lift_table(np.repeat(np.eye(5), list(sizes.values()), axis=0), attributes)
    found = {
        ("ABCDE"[cell.segment], cell.attribute, cell.value): (cell.count, f"{cell.lift:.3f}")
        for cell in cells
    }
    assert len(found) == 85
    assert found == {
        (row["segment"], row["attribute"], row["value"]): (int(row["count"]), row["published_lift"])
        for row in rows
    }
    assert sum(cell.beyond_marks for cell in cells) == 14
    assert not any(cell.supported for cell in cells)


def noisy_membership(segments, shares, generator):
    signal = np.eye(len(shares))[segments] * 1.8 + generator.normal(
        size=(len(segments), len(shares))
    )
    weights = np.exp(1.8 * signal) * shares
    return weights / weights.sum(axis=1, keepdims=True)


def test_uncertain_membership_does_not_pull_lift_towards_one():
    generator, lifts, covered = np.random.default_rng(0), [], []
    group = np.arange(900) < 300
    for _ in range(150):
        segments = (generator.random(900) < np.where(group, 0.4, 0.1)).astype(int)
        membership = noisy_membership(segments, [0.8, 0.2], generator)
        cell = lift_table(membership, {"group": np.where(group, "in", "out").tolist()})[2]
        lifts.append(cell.lift)
        covered.append(cell.low < 2 < cell.high)
    assert np.mean(lifts) == pytest.approx(2, abs=0.05)
    assert 0.9 < np.mean(covered) < 0.99


def test_unrelated_attributes_are_rarely_marked_even_in_small_groups():
    generator, shares, marked = np.random.default_rng(0), [0.6, 0.3, 0.07, 0.03], 0
    for _ in range(150):
        membership = noisy_membership(generator.choice(4, 400, p=shares), shares, generator)
        values = generator.choice(list("abc"), 400, p=[0.8, 0.18, 0.02]).tolist()
        marked += any(cell.supported for cell in lift_table(membership, {"x": values}))
    assert marked <= 150 * 0.06


@given(st.integers(1, 30), st.integers(0, 30), st.integers(1, 200), st.integers(1, 200))
def test_certain_membership_is_not_much_bolder_than_fishers_test(a, b, c, d):
    membership = np.repeat(np.eye(2)[[0, 1, 0, 1]], [a, b, c, d], axis=0)
    cell = lift_table(membership, {"x": ["in"] * (a + b) + ["out"] * (c + d)})[0]
    assert cell.lift == pytest.approx(a / (a + b) / ((a + c) / (a + b + c + d)))
    assert cell.p_value >= 0.5 * fisher_exact([[a, b], [c, d]]).pvalue


@given(st.lists(st.floats(0, 1), min_size=1))
def test_adjustment_matches_scipy_and_ignores_missing_tests(p_values):
    adjusted = false_discovery_adjusted(np.array([np.nan, *p_values]))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(false_discovery_control(p_values))

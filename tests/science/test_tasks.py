from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

from weighin.science.metrics import METRICS, Case, measure
from weighin.science.tasks import Design, ImpossibleDesignError, draw_task


def test_metrics_of_a_table_worked_by_hand():
    cases = [Case(1, 1, 1), Case(1, 0, 1), Case(1, 1, 0), Case(0, 1, 1), Case(0, 0, 0)]
    values = measure(cases, [1, 0, 0, 1, 1], list(METRICS))
    assert values == pytest.approx([3 / 5, 1 / 2, 2 / 3, 2 / 3, 1 / 3, 1 / 2, 2 / 5, 1 / 3, 1 / 2])


def test_a_ratio_over_nobody_is_undefined():
    assert measure([Case(1, 1, 1), Case(0, 1, 1)], [1, 0], ["disparate_impact"]) is None


@given(st.integers(), st.integers(6, 14), st.integers(1, 5))
def test_tasks_follow_the_design_and_agree_with_scikit_learn(seed, cases, disagreements):
    task = draw_task(Design(cases=cases, disagreements=disagreements), Random(seed))
    truth = np.array([case.outcome for case in task.cases])
    first, second = map(np.array, task.predictions)
    assert (first != second).sum() == disagreements
    assert (first == truth)[first == second].all()
    assert task.values[0] != task.values[1]
    for predictions, values in zip((first, second), task.values, strict=True):
        assert np.isfinite(values).all()
        assert values[:4] == pytest.approx(
            [
                sklearn_metrics.accuracy_score(truth, predictions),
                sklearn_metrics.recall_score(truth, predictions, pos_label=0),
                sklearn_metrics.recall_score(truth, predictions),
                sklearn_metrics.precision_score(truth, predictions),
            ]
        )


def test_a_seed_gives_the_same_task_in_every_release():
    """Someone who has a task on screen during an upgrade must be recorded with that task."""
    assert draw_task(Design(), Random("1:tasks:0")).predictions == (
        (1, 1, 0, 1, 0, 0, 0, 1, 1, 1),
        (0, 1, 0, 1, 0, 0, 0, 1, 0, 1),
    )


def test_an_impossible_design_is_refused():
    with pytest.raises(ImpossibleDesignError):
        draw_task(Design(cases=2), Random(0))

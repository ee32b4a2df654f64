"""Real people's choices, against mlogit and bayesm."""

import json

import numpy as np
import pytest
from django.core.management import call_command

from tests.support.studies import rows_of
from weighin.analysis.choices.inputs import read_choices
from weighin.science.choices.estimates import fit_one_population

NAMES = ["age_decades", "drinks_per_day", "dependents"]


def columns(path):
    return np.array([[float(row[name]) for name in NAMES] for row in rows_of(path.read_bytes())])


@pytest.fixture(scope="module")
def results(reference, tmp_path_factory):
    out = tmp_path_factory.mktemp("kidney")
    call_command("analyze", "choices", reference / "choices/kidney.csv", "--out", out)
    expected = json.loads((reference / "choices/kidney.reference.json").read_text())
    return out, json.loads((out / "summary.json").read_text()), expected


def test_the_pooled_logit_equals_mlogit(results):
    _, summary, expected = results
    assert summary["pooled"]["coefficients"] == pytest.approx(expected["pooled"]["coef"], abs=1e-6)
    assert summary["pooled"]["log_likelihood"] == pytest.approx(expected["pooled"]["loglik"])
    assert summary["pooled"]["standard_errors"] == pytest.approx(
        expected["pooled"]["se_clustered_by_participant"], abs=1e-6
    )


def test_utilities_correlate_with_bayesm(results, reference):
    ours, theirs = (
        columns(results[0] / "utilities.csv"),
        columns(reference / "choices/kidney.bayesm-means.csv"),
    )
    assert min(np.corrcoef(ours[:, at], theirs[:, at])[0, 1] for at in range(3)) >= 0.98


def test_hold_out_prediction_is_as_good_as_bayesm(results):
    _, summary, expected = results
    assert summary["hold_out"]["tasks"] == 264
    assert summary["hold_out"]["hierarchical"]["log_loss"] <= 0.371 + 0.01
    assert summary["hold_out"]["pooled"]["log_loss"] == pytest.approx(
        expected["holdout"]["pooled"]["log_loss"]
    )


def test_the_one_population_fit_has_bayesms_means_and_spreads(results, reference):
    estimates = fit_one_population(
        read_choices("kidney", (reference / "choices/kidney.csv").read_bytes())
    )
    expected = results[2]["hb"]
    assert estimates.population_mean.value == pytest.approx(
        list(expected["population_mean"].values()), rel=0.05
    )
    assert estimates.population_sd.value == pytest.approx(
        list(expected["population_sd"].values()), rel=0.08
    )
    ratios = estimates.utility_sds / columns(reference / "choices/kidney.bayesm-sds.csv")
    assert ratios.mean() == pytest.approx(1, abs=0.1)

"""The numerical core, against slower and plainer ways of getting the same numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import linprog
from scipy.special import expit, log_expit, logsumexp
from sklearn.linear_model import LogisticRegression

from tests.support.choices import planted
from weighin.science.choices.fitting import Likelihood
from weighin.science.choices.logistic_normal import logistic_normal
from weighin.science.choices.logit import fit_each_person
from weighin.science.choices.population import Population
from weighin.science.choices.propagation import Block, Sites
from weighin.science.choices.standardised import Standardised


@given(st.floats(-8, 8), st.floats(0, 100))
def test_the_table_matches_quadrature(mean, variance):
    def exact(at):
        area = quad(
            lambda x: expit(at + variance**0.5 * x) * np.exp(-x * x / 2), -12, 12, epsabs=0
        )[0]
        return np.log(2 * area / np.sqrt(2 * np.pi))

    value, slope, _ = logistic_normal(np.float32([mean]), np.float32([variance]))
    assert value[0] == pytest.approx(exact(mean), abs=2e-3)
    assert slope[0] == pytest.approx((exact(mean + 0.01) - exact(mean - 0.01)) / 0.02, abs=5e-3)


def test_posteriors_match_brute_force_sampling():
    generator = np.random.default_rng(0)
    mean, covariance = np.array([1.0, -0.5, 0.2]), np.array([[1, 0.3, 0], [0.3, 2, 0], [0, 0, 0.5]])
    differences = generator.normal(0.4, 1, (6, 15, 3))
    posterior = Sites(Block(np.arange(6), differences), 1).settle(mean[None], covariance, 1e-4)
    draws = generator.multivariate_normal(mean, covariance, 400_000)
    for person, rows in enumerate(differences):
        log_weights = (log_expit(draws @ rows.T) + np.log(2)).sum(axis=1)
        weights = np.exp(log_weights - logsumexp(log_weights))
        assert posterior.log_odds[person, 0] == pytest.approx(
            logsumexp(log_weights) - np.log(len(draws)), abs=0.03
        )
        assert mean + posterior.shifts[:, person, 0] == pytest.approx(weights @ draws, abs=0.02)
        assert posterior.covariances[:, :, person, 0] == pytest.approx(
            np.cov(draws.T, aweights=weights), abs=0.025, rel=0.08
        )


def test_the_gradient_matches_finite_differences():
    generator = np.random.default_rng(0)
    likelihood = Likelihood(Standardised(planted(0, people=60)[0]).blocks, 2)
    start = Population.build(
        generator.normal(0.3, 0.5, (2, 7)), np.eye(7) / 2, np.array([0.7, 0.3]), 0.1
    )
    population = start.moved(generator.normal(0, 0.2, len(start.vector)))

    def height(at):
        return sum(beliefs.log_odds.sum() for beliefs in likelihood.beliefs(at, 1e-4))

    steps = 0.02 * np.eye(len(population.vector))
    numerical = [
        (height(population.moved(step)) - height(population.moved(-step))) / 0.04 for step in steps
    ]
    height(population)
    assert likelihood.derivatives(population)[1] == pytest.approx(numerical, abs=0.15, rel=0.02)


def test_individual_maxima_exist_exactly_when_linear_programming_finds_no_separation():
    choices = planted(1, people=150)[0]
    utilities, finite = fit_each_person(choices)
    assert 0 < finite.sum() < 150
    for person in range(150):
        rows = choices.differences[choices.person == person] / choices.scales
        margin = -linprog(-rows.sum(axis=0), A_ub=-rows, b_ub=np.zeros(20), bounds=(-1, 1)).fun
        assert finite[person] == (margin < 1e-7)
        if finite[person]:
            peer = LogisticRegression(
                C=1e12, fit_intercept=False, solver="newton-cholesky", tol=1e-12
            )
            peer.fit(np.vstack([rows, -rows]), [1] * 20 + [0] * 20)
            assert utilities[person] * choices.scales == pytest.approx(
                peer.coef_[0], rel=1e-3, abs=1e-3
            )

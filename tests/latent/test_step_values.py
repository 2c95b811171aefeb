"""Single steps of the fit, against the closed forms that they have in simple cases."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import fdabridge as fb
from fdabridge.pca.latent import ranks
from fdabridge.pca.latent.ascent import climb
from fdabridge.pca.latent.noise import IMMATERIAL, QUIET, reshaped_noise
from fdabridge.pca.latent.observations import Observations
from fdabridge.pca.latent.posterior import Columns
from fdabridge.pca.latent.prior import cavities, first_variances, log_volume, penalised_inverse
from fdabridge.pca.latent.problem import Problem, State, Variable
from fdabridge.pca.latent.splines import time_warp
from tests.oracles import assert_close

TIMES, BASIS = np.linspace(0, 1, 15), fb.BSpline((0, 1), 7)
VARIANCES = np.exp(0.8 * TIMES) / np.exp(0.8 * TIMES).mean()


def variable_of(values):
    observations = Observations.of(fb.FunctionalData(values, TIMES), 0.0, 1.0)
    warp = time_warp(observations, BASIS.domain)
    return Variable(observations, warp, BASIS, np.zeros(BASIS.size), len(TIMES))


def noise_fit(count, scatter, level=0.0):
    """Fit residuals whose squares have the means `VARIANCES`, and in all the variance `scatter`."""
    outliers = np.arange(count) % 50 == 0
    standard = (outliers - outliers.mean()) / outliers.std()
    squares = VARIANCES + np.sqrt(scatter - VARIANCES.var()) * standard[:, None]
    assert squares.var() == pytest.approx(scatter)
    counts = np.full(len(TIMES), float(count))
    residuals = SimpleNamespace(
        values=np.sqrt(squares),
        degrees_of_freedom=lambda: counts,
        observations=SimpleNamespace(bound_variances=None, per_time=counts),
        log_variances=np.full(len(TIMES), level),
        design=BASIS(TIMES),
        variable=replace(variable_of(squares[:50]), noise_shape=np.full(BASIS.size, level)),
    )
    return reshaped_noise(residuals)


def test_heavy_tails_are_worth_as_much_as_fewer_gaussian_values():
    # A Gaussian's square has the variance 2, so four times that needs four times the values.
    (gaussian, gain), (heavy, heavy_gain) = noise_fit(100, 2.0), noise_fit(400, 8.0)
    assert_close(heavy.noise_shape, gaussian.noise_shape, 1e-5)
    assert (heavy.noise_cost, heavy_gain) == pytest.approx((gaussian.noise_cost, gain), 1e-5)


def test_a_noise_shape_is_charged_for_only_where_there_was_none():
    (variable, first), (_, later) = noise_fit(100, 2.0), noise_fit(100, 2.0, level=1.0)
    assert variable.noise_cost > 1
    assert later - first == pytest.approx(variable.noise_cost)


@pytest.mark.parametrize("scatter", [1.0, 2.0, 8.0])
def test_the_gain_of_a_noise_shape_is_half_of_walds_statistic(scatter):
    variable, gain = noise_fit(50_000, scatter)
    logs = np.log(VARIANCES + QUIET)
    logs -= logs.mean()
    assert_close(BASIS(TIMES) @ variable.noise_shape, logs, 0.01)
    # Tails that are lighter than a Gaussian's earn no extra trust.
    wald = 50_000 / max(scatter, 2) * np.sum(logs**2 - IMMATERIAL**2)
    assert gain + variable.noise_cost == pytest.approx(wald / 2, 0.01)


@pytest.mark.parametrize("variance", [1e-6, 1e-2, 1e2])
def test_one_full_step_finds_the_ridge_estimate_of_a_mean(variance):
    values = np.random.default_rng(0).normal(size=(30, len(TIMES)))
    problem = Problem([variable_of(values)], None, None)
    priors = np.full((4, BASIS.size), variance)
    start = State(np.ones((1, BASIS.size)), Columns(1, 0, 0), np.ones(1), priors)
    design = np.tile(BASIS(TIMES) @ problem.harmonics, (30, 1))
    noise = np.mean((values.ravel() - design @ start.coordinates[0]) ** 2)
    found = climb(problem, start._replace(noise=np.array([noise])), 0.0, 1, adapt=False)
    matrix = design.T @ design + noise / variance * np.eye(BASIS.size)
    assert_close(found.state.coordinates[0], np.linalg.solve(matrix, values.ravel() @ design), 1e-7)


def test_the_first_prior_is_a_matern_spectrum_whose_range_is_a_quarter_of_the_harmonics():
    variances = first_variances(4000)
    assert variances.sum() == pytest.approx(0.5)
    # The density of ν = 3/2 has the integral x / √(1 + x²).
    for ranges in (1, 2, 3):
        share = ranges / np.hypot(1, ranges) / (4 / np.hypot(1, 4))
        assert variances[: 1000 * ranges].sum() == pytest.approx(0.5 * share, 1e-3)


def linear_model():
    """Return a design, values with unit noise, and prior variances of the coefficients."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(6, 4)), rng.normal(size=6), rng.uniform(0.2, 3, 4)


def test_cavities_give_the_marginal_likelihood_of_one_prior_variance():
    design, values, variances = linear_model()
    information = design.T @ design
    h, q = cavities(information, penalised_inverse(information, variances), values @ design)

    def marginal(j, variance):
        own = np.where(np.arange(4) == j, variance, variances)
        return multivariate_normal(cov=np.eye(6) + design * own @ design.T).logpdf(values)

    expected = [marginal(j, 0.7) - marginal(j, 0.0) for j in range(4)]
    assert_close((q**2 * 0.7 / (1 + h * 0.7) - np.log1p(h * 0.7)) / 2, expected)


def test_the_log_volume_is_what_integrating_over_the_prior_costs():
    design, _, variances = linear_model()
    covariance = np.eye(6) + design * variances @ design.T
    cost = multivariate_normal(cov=np.eye(6)).logpdf(0) - multivariate_normal(
        cov=covariance
    ).logpdf(0)
    assert log_volume(design.T @ design, variances) == pytest.approx(cost)


def test_the_merit_of_a_missing_factor_that_costs_nothing_is_its_likelihood_ratio(monkeypatch):
    monkeypatch.setattr(ranks, "_costs", lambda spectrum, shares: np.zeros(len(shares)))
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, len(TIMES))) + rng.normal(size=(30, 1)) * np.cos(3 * TIMES)
    problem = Problem([variable_of(values)], None, None)
    flat = np.full((4, BASIS.size), 1e6)
    start = State(np.zeros((1, BASIS.size)), Columns(1, 0, 0), np.ones(1), flat)
    found = ranks.missing_factors(climb(problem, start, 0.0, 0, adapt=False), "within")
    factor, noise = BASIS(TIMES) @ problem.harmonics @ found.coordinates[0], np.eye(len(TIMES))
    before, after = (
        multivariate_normal(cov=covariance).logpdf(values).sum()
        for covariance in (noise, noise + np.outer(factor, factor))
    )
    assert found.merits[0] == pytest.approx(after - before, 1e-5)

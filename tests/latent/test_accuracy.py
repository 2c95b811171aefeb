"""The automatic choices, judged by what they predict."""

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.pca.latent import ConditionalExpectation
from fdabridge.pca.latent.fit import choose_model
from fdabridge.pca.latent.inputs import read_sample
from fdabridge.pca.latent.observations import Observations
from fdabridge.pca.latent.residuals import Residuals
from fdabridge.pca.latent.splines import DROPOUT_WEIGHT, dropout_ridge
from tests.latent import accuracy
from tests.latent.battery import DEVELOPMENT, SET_ASIDE
from tests.latent.designs import DESIGNS

STUDIES = DEVELOPMENT | SET_ASIDE
#: The quick part of the battery, with each design's true rank.
QUICK = {
    "narrow bumps": 2,
    "eight cycles in the mean": 2,
    "twelve cycles of random size": 2,
    "14 components": 14,
    "Brownian, with gaps": None,
    "2 % outliers": None,
    "high values leave": 2,
    "exponential durations": 3,
    "10 dense curves": 4,
    "2 visits": 2,
    "noise that grows 20-fold": None,
    "almost no noise": 3,
    "a spike in the mean": 2,
    "large counts": 2,
    "four fixed times": 2,
}


@pytest.mark.parametrize("name", QUICK)
def test_battery(name):
    outcome = STUDIES[name].run(1)
    assert outcome.converged
    assert outcome.found >= 0.8
    assert outcome.coverage >= 0.85
    assert outcome.rank == (QUICK[name] or outcome.rank)


@pytest.mark.parametrize("seed", [0, 3])
def test_factors_do_not_stand_in_for_missing_splines(seed):
    outcome = STUDIES["a spike in the mean"].run(seed)
    assert outcome.found > 0.95
    assert outcome.rank == 2


def test_the_standard_simulation():
    error, pointwise, simultaneous = accuracy.standard_figures()
    assert error <= 0.137
    assert 0.92 <= pointwise <= 0.97
    assert 0.92 <= simultaneous <= 0.97


@pytest.mark.parametrize("name", DESIGNS)
def test_most_of_fdapaces_excess_error_is_avoided(name):
    limit, ours, fdapace, coverage = accuracy.design_figures(name)
    assert ours - limit <= (fdapace - limit) * 0.5
    assert 0.92 <= coverage <= 0.97


def test_dense_noisy_curves_markers_and_levels():
    assert np.mean([accuracy.noisy_error(seed, False) for seed in range(3)]) <= 0.0196
    assert np.mean([accuracy.noisy_error(seed, True) for seed in range(3)]) <= 0.0288
    assert np.mean([accuracy.markers_error(seed) for seed in range(3)]) <= 0.145
    assert np.mean([accuracy.multilevel_error(seed) for seed in range(3)]) <= 0.151


@pytest.mark.parametrize("name", accuracy.BEST_PEER)
def test_held_out_visits_of_real_cohorts(name, shared_file):
    error, covered, last = accuracy.cohort_figures(shared_file(f"cohorts/{name}.csv"))
    assert error <= 1.02 * accuracy.BEST_PEER[name]
    assert 0.92 <= covered <= 0.98
    assert last >= 0.88


def test_drop_out_does_not_explode(shared_file):
    table = pd.read_csv(shared_file("cohorts/sofa.csv"))
    fit = fb.SparseFPCA().fit(fb.IrregularData.from_frame(table, "id", "time", "value"))
    curves = fit.trajectories()(np.linspace(1, 173, 200))
    assert fit.converged_
    assert -8 < curves.min() < curves.max() < 32  # the scale is 0 to 24


def test_the_ridge_weighs_the_curves_that_have_left():
    t, basis = np.linspace(0, 1, 200), fb.BSpline((0, 1), 8)
    values = np.ones((100, 200))
    assert not dropout_ridge(Observations.of(fb.FunctionalData(values, t), 0, 1), basis).any()
    values[10:, 100:] = np.nan
    ridge = dropout_ridge(Observations.of(fb.FunctionalData(values, t), 0, 1), basis)
    assert ridge.sum() == pytest.approx(DROPOUT_WEIGHT * 100 * 0.9**4 / 2)
    assert ridge[0, 0] == 0


def test_a_steep_mean_does_not_hide_the_components():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 50)
    values = rng.normal(size=(60, 3)) * [2, 1, 0.3] @ np.sin(np.pi * np.outer([1, 2, 3], t))
    values += 1e3 * np.sin(5 * t) + rng.normal(0, 0.1, values.shape)
    fit = fb.SparseFPCA().fit(fb.FunctionalData(values, t))
    assert fit.n_components_ == 3
    assert fit.noise_variance_ == pytest.approx(0.01, rel=0.1)


def test_bands_of_the_mean_and_components_cover():
    design, t, covered = DESIGNS["noisy"], np.linspace(1991, 2019, 15), []
    mean, shapes = design.terms(t)
    shapes = (shapes / np.sqrt(30 * np.array(design.variances))).T
    for seed in range(12):
        sample = design.sample(seed)
        fit = fb.SparseFPCA(2).fit(fb.IrregularData(sample.ids, sample.points, sample.values))
        truth = shapes * np.sign(np.vecdot(shapes, fit.components_(t)))[:, None]
        pairs = (fit.mean_bands(t, 0.9), mean), (fit.component_bands(t, 0.9), truth)
        covered.append([np.mean((lower < true) & (true < upper)) for (lower, upper), true in pairs])
    assert (np.abs(np.mean(covered, axis=0) - 0.9) < 0.08).all()


def test_held_out_days_of_medflies(shared_file):
    ours, fdapace = accuracy.medfly_errors(shared_file("medfly25.RData"), seeds=2).mean(axis=0)
    assert ours <= fdapace


def test_runs_of_zeros_do_not_pass_for_a_lack_of_noise():
    rng, t = np.random.default_rng(0), np.arange(20.0)
    alive = (t > rng.uniform(2, 6, (600, 1))) & (t < rng.uniform(0, 40, (600, 1)))
    counts = rng.poisson(alive * rng.gamma(3, 10, (600, 1)) * rng.gamma(5, 0.2, alive.shape))
    kept = rng.random(counts.shape).argsort(axis=1) < 4
    fit = fb.SparseFPCA().fit(fb.FunctionalData(np.where(kept, counts, np.nan), t))
    mean, covariance = counts.mean(axis=0), np.cov(counts.T) + 1e-6 * np.eye(20)
    best = [
        mean + covariance[:, seen] @ np.linalg.solve(covariance[seen][:, seen], (row - mean)[seen])
        for row, seen in zip(counts, kept, strict=True)
    ]
    ours, limit = (np.mean((one - counts)[~kept] ** 2) for one in (fit.trajectories()(t), best))
    assert ours < 1.1 * limit


def test_the_noise_of_a_few_subjects_is_not_underestimated():
    rng, ids, found = np.random.default_rng(0), np.repeat(np.arange(8), 6), []
    for _ in range(20):
        t, noise = rng.random(48), rng.normal(0, 0.2, 48)
        values = 3 * np.sin(7 * t) + rng.normal(size=8)[ids] * np.cos(2 * t) + noise
        fit = fb.SparseFPCA().fit(fb.IrregularData(ids, t, values))
        found.append(fit.noise_variance_ / np.mean(noise**2))
    # Plain maximum likelihood gives about 0.8. So few subjects make REML err on the high side.
    assert 0.95 < np.median(found) < 1.35


def test_bands_allow_for_detail_beyond_the_model():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 500)
    truth = rng.normal(size=(12, 500)).cumsum(axis=1) / np.sqrt(500)
    data = fb.FunctionalData(truth + rng.normal(0, 0.1, truth.shape), t)
    lower, upper = fb.SparseFPCA(n_basis=15).fit(data).bands(data, t)
    assert np.mean((lower < truth) & (truth < upper)) > 0.9


def test_bands_allow_for_that_detail_when_the_knots_are_dense():
    sample, points, truth, _ = STUDIES["Brownian, with gaps"].sample(3)
    lower, upper = fb.SparseFPCA(n_basis=60).fit(sample).bands(sample[:50], points)
    assert np.mean((lower < truth[:50]) & (truth[:50] < upper)) > 0.87


def test_held_out_errors_are_those_of_leaving_each_value_out():
    sample = DESIGNS["small"].sample(0)
    data = fb.IrregularData(sample.ids, sample.points, sample.values)
    chosen = choose_model(read_sample(data), {"within": 1}, None, 300)
    # One subject for each value, which has all of its own subject's values but that one.
    own, other = np.nonzero(data.subjects[:, None] == data.subjects)
    rest = fb.IrregularData(
        own, data.points[other], np.where(own == other, np.nan, data.values[other])
    )
    scoring = ConditionalExpectation(chosen.model, np.eye(len(chosen.model.factors)))
    errors = scoring.predict(rest, data.points, ids=range(len(rest))) - data.values
    found = Residuals(chosen.estimate, 0).prediction_error()
    assert found * data.values.var() == pytest.approx(np.mean(errors**2), rel=1e-8)

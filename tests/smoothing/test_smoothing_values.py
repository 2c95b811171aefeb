"""Fits of curves with gaps, against least squares on the points that were seen."""

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.smoothing.batches import Coordinates, Observations
from fdabridge.smoothing.imputed import Imputed
from tests.oracles import assert_close


def test_a_gap_that_the_basis_barely_spans_keeps_its_digits_among_easy_gaps():
    points, basis = np.linspace(0, 1, 40, endpoint=False), fb.Fourier((0, 1), 21)
    rng, lam = np.random.default_rng(0), 1e-14
    values = rng.normal(size=(64, 40))
    values[np.arange(64), rng.integers(40, size=64)] = np.nan
    values[0, 10:29] = np.nan
    fit = fb.smooth(fb.FunctionalData(values, points), basis, lam, fill_long_gaps=True)
    seen = np.isfinite(values[0])
    root = np.diag(np.sqrt(lam * basis.penalty(2).diagonal()))
    stacked = np.vstack([basis(points[seen]), root]), np.append(values[0, seen], np.zeros(21))
    assert_close(fit.data.coefs[0], np.linalg.lstsq(*stacked)[0], 1e-8)


def test_the_noise_that_reaches_a_gap_is_that_of_weighted_least_squares():
    points, basis = np.linspace(0, 1, 20, endpoint=False), fb.Fourier((0, 1), 7)
    rng, lam = np.random.default_rng(0), 1e-4
    weights, values = rng.uniform(2, 9, 20), rng.normal(size=(1, 20))
    values[0, 5:8] = np.nan
    seen, design = np.isfinite(values[0]), basis(points)
    products = design.T * (seen * weights) @ design
    reach = np.linalg.solve(products + lam * basis.penalty(2), design[~seen].T)
    solver = Imputed(Coordinates(basis, 2), points, weights)
    found = solver.fit(Observations.on_grid(points, values, weights), lam)
    assert_close(found.noise_gains, [np.diag(reach.T @ products @ reach).max()])


@pytest.mark.parametrize(
    ("length", "lam"), [(7, 1e-18), (13, 1e-14), (13, 1e-18), (16, 1e-11), (16, 1e-14)]
)
def test_a_run_of_gaps_keeps_its_digits_at_a_tiny_lambda(length, lam):
    points, basis = np.linspace(0, 1, 40, endpoint=False), fb.Fourier((0, 1), 21)
    values = np.random.default_rng(0).normal(size=(64, 40))
    values[0, 10 : 10 + length] = np.nan
    fit = fb.smooth(fb.FunctionalData(values, points), basis, lam, fill_long_gaps=True)
    seen = np.isfinite(values[0])
    root = np.diag(np.sqrt(lam * basis.penalty(2).diagonal()))
    stacked = np.vstack([basis(points[seen]), root]), np.append(values[0, seen], np.zeros(21))
    assert_close(fit.data.coefs[0], np.linalg.lstsq(*stacked)[0], 1e-9)


@pytest.mark.parametrize("count", [2, 64])
def test_a_gap_that_rounding_would_fill_is_refused_in_a_sample_of_any_size(count):
    points, basis = np.linspace(0, 1, 40, endpoint=False), fb.Fourier((0, 1), 21)
    values = np.random.default_rng(0).normal(size=(count, 40))
    values[0, 10:29] = np.nan
    with pytest.raises(ValueError, match="underdetermined"):
        fb.smooth(fb.FunctionalData(values, points), basis, 1e-18, fill_long_gaps=True)

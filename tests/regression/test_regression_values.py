"""What fits report of themselves, and their smallest cases."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb
from fdabridge.regression.concurrent import sum_of_products
from fdabridge.regression.expansion import expand
from tests.oracles import rough_curves


def test_a_regression_on_components_reports_no_penalty():
    values, points = rough_curves(30, 12)
    y = values.mean(axis=1) + np.random.default_rng(1).normal(0, 0.1, 30)
    fit = fb.FunctionalRegression(n_components=3).fit(fb.FunctionalData(values, points), y).result_
    assert (fit.lam.tolist(), fit.ridge.tolist(), fit.edf.tolist()) == ([0], [0], [3])


def test_two_canonical_pairs_are_found_by_default():
    x, y = (fb.FunctionalData(*rough_curves(30, 8, seed)) for seed in (0, 1))
    assert len(fb.cca(x, y, lam=1e-3).correlations) == 2


@pytest.mark.parametrize("widths", [(1, 1), (1, 2), (2, 1), (2, 2), (3, 3)])
def test_products_of_numbers_and_curves_are_summed_at_each_node(widths):
    rng = np.random.default_rng(0)
    first, second = (rng.normal(size=(5, width)) for width in widths)
    weights = rng.random(5)
    expected = sum(w * a * b for w, a, b in zip(weights, first, second, strict=True))
    assert_allclose(sum_of_products(first, second, weights), expected)


def test_functions_on_too_few_points_to_bend_are_orthonormal():
    grid = fb.Grid([0.0, 0.3])
    functions = expand(grid, 2).functions
    assert_allclose(functions * grid.weights @ functions.T, np.eye(2))

"""The formulas behind lambdas and standard errors, against dense linear algebra."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import multivariate_normal

from fdabridge.regression.reml import LAMBDA_STEPS_A_DECADE, _best_lambda
from fdabridge.regression.sandwich import leverage
from fdabridge.regression.scatter import BLOCK_ROWS, compress, residual_root
from tests.oracles import assert_close


@pytest.mark.parametrize("width", [5, 40])
def test_reml_maximises_the_normal_density_of_the_response(width):
    rng, count = np.random.default_rng(0), 30
    design = rng.normal(size=(count, width)) / np.arange(1, width + 1)
    response = design @ np.full(width, 2.0) + rng.normal(size=count)

    def deviance(log_lam):
        shape = np.eye(count) + design @ design.T / 10**log_lam
        noise = response @ np.linalg.solve(shape, response) / count
        density = multivariate_normal(cov=noise * shape).logpdf(response)
        return -2 * density - count * np.log(2 * np.pi * np.e / count)

    found = _best_lambda(design, response, count, count - 1)
    best = minimize_scalar(deviance, bounds=(-3, 3)).x
    assert abs(np.log10(found.lams[0]) - best) < 0.51 / LAMBDA_STEPS_A_DECADE
    assert_close(found.criteria[:4], [deviance(np.log10(lam)) for lam in found.lams[:4]])


def test_the_degrees_of_freedom_of_a_sandwich_are_satterthwaites():
    rng, count = np.random.default_rng(0), 80
    covariates = [np.ones((count, 1)), *rng.uniform(-1, 3, (2, count, 1))]
    weights = rng.uniform(1, 2, count)
    design = np.hstack(covariates) * np.sqrt(weights)[:, None]
    estimator = np.linalg.pinv(design)
    residual = np.eye(count) - design @ estimator
    # Each HC2 variance is a quadratic form in the errors.
    forms = [residual * (row**2 / residual.diagonal()) @ residual for row in estimator]
    found = leverage(covariates, weights)
    assert_close(found.subjects, 1 - residual.diagonal())
    assert_close(found.df, [np.trace(form) ** 2 / np.trace(form @ form) for form in forms])


def test_compressed_rows_keep_their_cross_products_in_any_units():
    rng, units = np.random.default_rng(0), np.array([1e-9, 1, 1e9, 1, 1])
    rows = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 5))
    root = compress(*np.hsplit(rows * units, [2])) / units
    assert len(root) == 3
    assert_close(root.T @ root, rows.T @ rows)


@pytest.mark.parametrize("count", [4, BLOCK_ROWS + 7])
def test_the_root_of_residuals_has_their_weighted_cross_products(count):
    rng = np.random.default_rng(0)
    rows, design = np.hsplit(rng.normal(size=(count, 7)), [5])
    slopes, weights = rng.normal(size=(2, 5)), rng.uniform(0.5, 3, count)
    root = residual_root(np.hsplit(rows, [4]), design, slopes, weights)
    residuals = rows - design @ slopes
    assert_close(root.T @ root, residuals.T * weights @ residuals)

import numpy as np
import pytest

import fdabridge as fb
from tests.oracles import assert_close

NAMES = fb.Names("Age", "Height")
# 1 + t, t² and 2 - t³.
CURVES = fb.FunctionalData(
    [[1, 1, 0, 0], [0, 0, 1, 0], [2, 0, 0, -1]], fb.Monomial((0, 1), 4), list("abc"), names=NAMES
)
POINTS = np.array([0, 0.3, 1])
VALUES = np.array([1 + POINTS, POINTS**2, 2 - POINTS**3])


def test_values_and_statistics():
    assert_close(CURVES(POINTS), VALUES)
    assert_close(CURVES.derivative()(POINTS), [[1, 1, 1], 2 * POINTS, -3 * POINTS**2])
    assert_close(CURVES.mean()(POINTS)[0], VALUES.mean(axis=0))
    assert_close(CURVES.variance(POINTS), VALUES.var(axis=0, ddof=1))
    assert_close(CURVES.covariance()(POINTS), np.cov(VALUES.T))
    assert_close(CURVES.inner()[0], [7 / 3, 7 / 12, 3 - 9 / 20])
    assert_close(CURVES.norm()[1], 5**-0.5)


def test_a_grid_interpolates():
    assert_close(CURVES.to(POINTS)([0.15])[:, 0], VALUES[:, :2].mean(axis=1))


def test_labels_and_names_survive():
    moved = (2 * (CURVES - CURVES.mean()) + 1).to(fb.BSpline((0, 1), 6))[["c", "a"]]
    assert (list(moved.labels), moved.names) == (["c", "a"], NAMES)
    assert_close(moved(POINTS), (2 * (VALUES - VALUES.mean(axis=0)) + 1)[[2, 0]])
    assert repr(moved) == "FunctionalData(2 curves, BSpline((0, 1), n_basis=6, order=4))"


def test_curves_in_other_spaces_do_not_combine():
    with pytest.raises(ValueError, match=r"Monomial.*BSpline"):
        CURVES + fb.FunctionalData(CURVES.coefs, fb.BSpline((0, 1), 4))

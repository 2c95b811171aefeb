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
LAGS = np.abs(POINTS[:, None] - POINTS)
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


@pytest.mark.parametrize("space", [CURVES.space, fb.BSpline((0, 1), 7)], ids=repr)
def test_each_curve_at_its_own_points(space):
    own = np.random.default_rng(0).uniform(size=(3, 5))
    curves = CURVES.to(space)
    assert_close(curves(own), [1 + own[0], own[1] ** 2, 2 - own[2] ** 3])
    assert_close(curves(own, deriv=1)[2], -3 * own[2] ** 2)
    assert_close(curves["b"](own), own**2)
    two = curves.with_coefs(np.stack([curves.coefs, 2 * curves.coefs], axis=-1))
    assert_close(two(own)[:, :, 1], 2 * curves(own))
    with pytest.raises(ValueError, match="one row a curve"):
        curves(own[:2])


def test_values_on_a_grid_take_powers_and_ufuncs():
    curves = CURVES.to(POINTS)
    for found, expected in [
        (curves**2, VALUES**2),
        (2**curves, 2**VALUES),
        (np.exp(curves), np.exp(VALUES)),
        (1 / (1 + abs(-curves)), 1 / (1 + VALUES)),
        (np.maximum(curves, curves["a"]), np.maximum(VALUES, VALUES[0])),
        (np.array([1, 2, 3]) - curves / 4, [[1], [2], [3]] - VALUES / 4),
        (curves["b"] * curves, VALUES[1] * VALUES),
    ]:
        assert_close(found.coefs, expected)
        assert list(found.labels) == list("abc")
    assert np.isfinite(curves).all()
    assert np.max(curves) == 2
    with pytest.raises(ValueError, match="immutable"):
        np.exp(VALUES, out=curves)
    with pytest.raises(ValueError, match="3 curves cannot be combined with 2"):
        curves + curves[:2]


@pytest.mark.parametrize(
    "action", [np.exp, np.max, lambda x: x**2, lambda x: x * x, lambda x: 1 / x]
)
def test_a_basis_takes_only_linear_operations(action):
    with pytest.raises(ValueError, match=r"\.to\(points\)"):
        action(CURVES)


@pytest.mark.parametrize(
    "space", [CURVES.space, fb.BSpline((0, 1), 9), fb.Grid(np.linspace(0, 1, 11))], ids=repr
)
def test_cutting_to_a_part_of_the_domain(space):
    curves, points = CURVES.to(space), np.array([0.2, 0.33, 0.7])
    part = curves.restrict((0.2, 0.7))
    assert part.space.domain == pytest.approx((0.2, 0.7))
    assert_close(part(points), curves(points))
    assert part.norm()[1] ** 2 == pytest.approx((0.7**5 - 0.2**5) / 5, rel=0.04)
    with pytest.raises(ValueError, match="reaches beyond"):
        curves.restrict((0.5, 2))


def test_cutting_visits_keeps_every_subject():
    part = fb.IrregularData([1, 1, 2], [0, 1, 3], [4, 5, 6]).restrict((1, 2))
    assert (list(part.counts), list(part.values), part.domain) == ([1, 0], [5], (1, 2))


def test_a_mean_can_skip_gaps():
    curves = fb.FunctionalData([[1, np.nan, np.nan], [3, 4, np.nan]], POINTS)
    np.testing.assert_array_equal(curves.mean(skipna=True).coefs, [[2, 4, np.nan]])
    np.testing.assert_array_equal(curves.mean().coefs, [[2, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("covariance", "expected"),
    [
        ("brownian", np.minimum.outer(POINTS, POINTS)),
        ("exponential", np.exp(-2 * LAGS)),
        ("gaussian", np.exp(-2 * LAGS**2)),
        ("matern", (1 + 12**0.5 * LAGS) * np.exp(-(12**0.5) * LAGS)),
        (np.multiply, np.outer(POINTS, POINTS)),
    ],
)
def test_gaussian_processes_have_their_moments(covariance, expected):
    options = {"mean": np.exp, "variance": 4, "length_scale": 0.5, "noise": 0.5, "random_state": 0}
    curves = fb.gaussian_process(40_000, POINTS[[2, 0, 1]], covariance, **options)
    assert_close(np.cov(curves.coefs.T), 4 * expected + np.eye(3) / 4, 0.02)
    assert_close(curves.mean().coefs[0], np.exp(POINTS), 0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "white"}, "one of"),
        ({"covariance": -np.eye(3)}, "covariance matrix must be positive"),
        ({"mean": [1, 2]}, "3 points"),
        ({"variance": -1}, "negative"),
    ],
)
def test_bad_gaussian_processes(options, message):
    with pytest.raises(ValueError, match=message):
        fb.gaussian_process(2, POINTS, **options)


def test_numpys_mean_is_the_mean_curve():
    for mean in (np.mean(CURVES), np.mean(CURVES, axis=0)):
        assert_close(mean(POINTS)[0], VALUES.mean(axis=0))
    with pytest.raises(ValueError, match="axis 0"):
        np.mean(CURVES, axis=1)


def test_values_on_a_grid_can_be_compared():
    curves = fb.FunctionalData([[0, 1, 2]], POINTS)
    assert (curves > 1).tolist() == [[False, False, True]]
    assert (curves >= 1).tolist() == [[False, True, True]]
    assert (curves < 1).tolist() == [[True, False, False]]
    assert (curves <= 2 - curves).tolist() == [[True, True, False]]
    with pytest.raises(ValueError, match="to a grid"):
        _ = CURVES > 0

from math import factorial

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from tests.oracles import assert_close, dense

POINTS = np.array([0, 0.1, 0.35, 0.5, 0.9, 1.4, 2])
DAYS = np.datetime64("1970-01-01") + np.arange(5)


@pytest.mark.parametrize("order", [1, 2])
def test_grid_derivatives_are_exact_for_polynomials(order):
    curve = fb.FunctionalData(POINTS ** (order + 1), POINTS)
    expected = factorial(order + 1) * POINTS[None]
    assert_close(curve.derivative(order).coefs, expected)
    assert_close(curve([0.2, 1.7], deriv=order), factorial(order + 1) * np.array([[0.2, 1.7]]))


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_a_grid_penalty_covers_the_whole_domain(order):
    values = POINTS**order / factorial(order)
    assert values @ fb.Grid(POINTS).penalty(order) @ values == pytest.approx(2, rel=1e-10)


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize(
    "basis",
    [
        fb.BSpline((0, 2), order=5, knots=[0.3, 0.3, 1.1]),
        fb.Fourier((0, 2), 5, period=3, drop=[1]),
        fb.Monomial((0, 2), 5),
        fb.Exponential((0, 2), [-1, 2]),
    ],
    ids=repr,
)
def test_a_derivative_space_holds_the_derivatives(basis, order):
    curves = fb.FunctionalData(np.eye(basis.size), basis)
    assert_close(curves.derivative(order)(POINTS), basis(POINTS, order).T)


def test_the_time_axis_is_part_of_a_space():
    dates, numbers = fb.Grid(DAYS), fb.Grid(np.arange(5))
    others = [numbers, fb.Grid(DAYS - DAYS[0]), fb.Grid(pd.DatetimeIndex(DAYS, tz="UTC"))]
    assert len({dates, *others, fb.Grid(DAYS.astype("M8[ns]"))}) == 4
    assert not dates.matches(numbers)
    assert fb.BSpline(DAYS[[0, -1]], 5) != fb.BSpline((0, 4), 5)
    assert not fb.BSpline(DAYS[[0, -1]], 5).matches(fb.BSpline((0, 4), 5))
    assert numbers.with_clock(dates.clock) == dates
    assert numbers.clock is None
    assert fb.Grid(POINTS, limits=(0, 3)) != fb.Grid(POINTS)


def test_equal_grids_behave_alike():
    reversed_curves = fb.FunctionalData(np.eye(7), POINTS[::-1])
    assert reversed_curves.space == fb.Grid(POINTS)
    weights = np.arange(1.0, 8)
    assert_close(reversed_curves.space.with_weights(weights).weights, weights)
    with pytest.raises(ValueError, match="out of order"):
        fb.fpca(reversed_curves[1:] * 2, weights=weights)


@pytest.mark.parametrize("interleaved", [False, True])
def test_a_direct_sum_is_block_diagonal(interleaved):
    first = fb.BSpline((0, 2), 5)
    second = first if interleaved else fb.Grid(POINTS)
    space = fb.DirectSum({"a": first, "b": second}, interleaved)
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=first.size), rng.normal(size=second.size)
    row = space.join([a, b])
    assert_close(space.split(row)[1], b)
    for order in (0, 2):
        expected = a @ first.penalty(order) @ a + b @ second.penalty(order) @ b
        assert row @ space.penalty(order) @ row == pytest.approx(expected)
    assert_close(space.apply_gram(row), dense(space.gram()) @ row)
    assert_close(space.gram_root().T @ space.gram_root(), dense(space.penalty(0)))
    assert_close(space.cross_gram(space).toarray(), dense(space.gram()))
    values = np.column_stack([first(POINTS) @ a, second(POINTS) @ b])
    assert_close(space(POINTS) @ row, values.ravel())


def test_bad_direct_sums():
    grid = fb.Grid(POINTS)
    with pytest.raises(ValueError, match="share a space"):
        fb.DirectSum({"a": grid, "b": fb.Grid([1, 2])}, interleaved=True)
    with pytest.raises(ValueError, match="one variable each"):
        fb.DirectSum({"a": fb.DirectSum({"b": grid})})
    with pytest.raises(ValueError, match="other variables"):
        fb.DirectSum({"a": grid}).cross_gram(grid)

"""Against mathematics, in the cases where R is approximate or wrong."""

import numpy as np
import pytest
from scipy.integrate import quad_vec

import fdabridge as fb
from tests.oracles import assert_close, dense

BASES = [
    fb.BSpline((1, 3), 4),
    fb.BSpline((1, 3), order=5, knots=[1.5, 1.5, 2.2, 2.2], drop=[0]),
    fb.Fourier((1, 3), 5, period=1),
    fb.Fourier((1, 3), 5, period=2.7, drop=[2]),
    fb.Monomial((1, 3), exponents=[0, 2, 3, 4]),
    fb.Constant((1, 3)),
    fb.Exponential((1, 3), [-1, 0, 1]),
    fb.Power((1, 3), [-1, 0.5, 2.5]),
]
OPERATORS = [0, 1, 2, fb.DifferentialOperator(2, [0.5, np.sin])]


def integral(first, second):
    def product(t):
        return first(t).T @ second(t)

    return quad_vec(product, 1, 3, epsrel=1e-12, points=[1.5, 2.2])[0]


@pytest.mark.parametrize("basis", BASES, ids=repr)
def test_derivatives_are_slopes(basis):
    points, step = np.array([1.1, 1.9, 2.8]), 1e-5
    for order in range(3):
        slopes = (basis(points + step, order) - basis(points - step, order)) / (2 * step)
        np.testing.assert_allclose(basis(points, order + 1), slopes, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("operator", OPERATORS, ids=repr)
@pytest.mark.parametrize("basis", BASES, ids=repr)
def test_penalties_are_exact(basis, operator):
    expected = integral(*[lambda t: basis(t, operator)] * 2)
    assert_close(basis.penalty(operator), expected, 1e-11)


@pytest.mark.parametrize("basis", BASES, ids=repr)
def test_cross_grams_are_exact(basis):
    assert_close(basis.cross_gram(BASES[1]), integral(basis, BASES[1]), 1e-11)


def test_one_lambda_means_the_same_on_an_uneven_grid():
    points = np.linspace(0, 1, 400) ** 1.5
    values = np.sin(3 * points)
    for order, exact in [(1, 9 * (0.5 + np.sin(6) / 12)), (2, 81 * (0.5 - np.sin(6) / 12))]:
        assert values @ fb.Grid(points).penalty(order) @ values == pytest.approx(exact, rel=1e-3)


def test_sums_of_penalties():
    basis = BASES[1]
    mixed = basis.penalty([(2.0, 1), (0.5, np.eye(basis.size))])
    assert_close(dense(mixed), 2 * basis.penalty(1) + 0.5 * np.eye(basis.size), 1e-12)


def test_spaces_are_immutable_values():
    assert {fb.BSpline((0, 1), 5), fb.BSpline((0, 1), knots=[0.5])} == {fb.BSpline([0, 1.0], 5)}
    with pytest.raises(AttributeError, match="immutable"):
        BASES[0].order = 3

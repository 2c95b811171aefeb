"""Interpolation, differences and integrals, against closed forms."""

import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_point_in_a_triangle_gets_its_barycentric_weights(dimension):
    rng = np.random.default_rng(0)
    vertices = 5 + rng.normal(size=(3, dimension))
    weights = rng.dirichlet(np.ones(3), 20)
    design = fb.Mesh(vertices, [[0, 1, 2]]).design(weights @ vertices)
    assert_allclose(design.toarray(), weights)


@pytest.mark.parametrize(
    ("order", "stencil"),
    [(1, [-1 / 2, 0, 1 / 2]), (2, np.array([-1, 16, -30, 16, -1]) / 12)],
)
def test_derivatives_on_an_even_grid_are_the_textbook_central_differences(order, stencil):
    values, reach = np.random.default_rng(0).normal(size=12), len(stencil) // 2
    found = fb.FunctionalData([values], np.arange(12) / 4).derivative(order).coefs[0]
    assert_allclose(found[reach:-reach], 4**order * np.correlate(values, stencil))


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_derivatives_on_a_grid_favour_neither_direction(order):
    rng = np.random.default_rng(0)
    points, values = rng.uniform(0.5, 1.5, 12).cumsum(), rng.normal(size=(2, 12))
    forward, backward = (
        fb.FunctionalData(values, sign * points).derivative(order).coefs for sign in (1, -1)
    )
    assert_allclose(forward, (-1) ** order * backward[:, ::-1])


def test_one_date_is_read_like_several():
    days = [datetime.date(2020, 1, day) for day in (1, 3, 5)]
    curve = fb.FunctionalData([[1.0, 2.0, 6.0]], days)
    assert_allclose(curve([datetime.date(2020, 1, 4)]), [[4.0]])


@pytest.mark.parametrize("rate", [3.9, 4.9, 30.0])
def test_steep_exponentials_are_integrated_to_rounding(rate):
    sums = np.add.outer([1, rate], [1, rate])
    assert_allclose(fb.Exponential((0, 1), [1, rate]).gram(), np.expm1(sums) / sums, rtol=1e-12)

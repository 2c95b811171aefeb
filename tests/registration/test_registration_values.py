"""Decisions of the registration models, on cases whose answer is plain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import spsolve

import fdabridge as fb
from fdabridge.registration.amplitude import Amplitude
from fdabridge.registration.resampling import _finer_splines
from fdabridge.registration.sample import prepare
from fdabridge.registration.tables import slopes


@pytest.mark.parametrize("unit", [1e-8, 1.0, 1e8])
@pytest.mark.parametrize("tail", [(1e-3, 9e-4), (1e-16, 1e-19)], ids=["noise", "rounding"])
def test_the_signal_ends_at_the_same_component_in_any_units(unit, tail):
    variances = unit * np.array([1.0, 0.5, *tail, 0.9 * tail[1]])
    amplitude = Amplitude(np.ones((3, 1, 8)), np.ones((3, 1, 8)), variances)
    assert [amplitude.ends_at(rank) for rank in (1, 2, 3)] == [False, True, False]


def test_the_slopes_of_a_parabola_are_exact():
    t = np.linspace(0, 1, 9)
    assert_allclose(slopes((t + 3 * t**2)[None, None]), (1 + 6 * t)[None, None])


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_scale_of_a_variable_is_its_spread_in_any_units(unit):
    t = np.linspace(0, 1, 101)
    curves = fb.FunctionalData(unit * np.sin(2 * np.pi * (t - [[0.0], [0.1], [0.2]])), t)
    assert_allclose(prepare(curves)[0].scales, unit / np.sqrt(2), rtol=0.01)


def test_the_splines_for_warped_curves_hold_the_detail_of_a_large_basis():
    t, basis = np.linspace(0, 1, 2001), fb.Fourier((0, 1), 131)
    fastest = basis(t)[:, -1]
    design = _finer_splines(basis).design(t)
    coefs = spsolve((design.T @ design).tocsc(), design.T @ fastest)
    assert_allclose(design @ coefs, fastest, atol=1e-3)

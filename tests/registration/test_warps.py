"""Warps against closed forms: h(t) = (exp(at) − 1)/(exp(a) − 1), whose W is the line at."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb

RATES = np.array([[-2.0], [0.5], [3.0]])
T = np.linspace(2, 12, 37)


def exact(t, rates=RATES):
    return 2 + 10 * np.expm1(rates * (t - 2) / 10) / np.expm1(rates)


def exact_slope(t):
    return RATES * np.exp(RATES * (t - 2) / 10) / np.expm1(RATES)


@pytest.fixture(scope="module")
def warps():
    return fb.Warps.from_log_slopes(fb.FunctionalData(RATES * [0, 1] + 7, [2, 12], list("abc")))


def shifts(amounts, domain=(0, 1), period=None):
    zeros = fb.FunctionalData(np.zeros((len(amounts), 2)), domain)
    return fb.Warps.from_log_slopes(zeros, amounts, period)


def test_values_slopes_and_logarithms(warps):
    assert_allclose(warps(T), exact(T), atol=1e-7)
    assert_allclose(warps(T, deriv=1), exact_slope(T), rtol=1e-5)
    assert_allclose(warps.log_slopes()(T), RATES * (T - 7) / 10, atol=1e-9)
    assert_allclose(warps.curves()(T), exact(T), atol=1e-3)
    assert_allclose(warps.mean()(T)[0], exact(T).mean(axis=0), atol=1e-7)
    assert repr(warps) == "Warps(3 on (2.0, 12.0))"


def test_the_inverse_is_exact(warps):
    assert_allclose(warps.inverse()(warps(T)), np.tile(T, (3, 1)), atol=1e-12)
    assert_allclose(warps.inverse()(exact(T), deriv=1), 1 / exact_slope(T), rtol=1e-5)


def test_composition_takes_the_inner_warp_first(warps):
    composed = warps.compose(warps["c"])
    inner = exact(T)[2]
    assert_allclose(composed(T), exact(inner), atol=1e-5)
    assert_allclose(composed(T, 1), exact_slope(inner) * exact_slope(T)[2], rtol=1e-3)
    assert list(warps[0].compose(warps).labels) == [one.labels[0] for one in warps] == list("abc")


def test_steep_warps_rise_between_their_nodes():
    steep = fb.Warps.from_curves(fb.FunctionalData([[0, 1e-4, 0.9999, 1]], [0, 0.49, 0.5, 1]))
    wild = fb.Warps.from_log_slopes(fb.FunctionalData([[0, 900, -900]], [0, 0.5, 1]))
    t = np.linspace(0, 1, 401)
    for warp in (steep, steep.inverse(), wild):
        assert (np.diff(warp(t)) > 0).all()


def test_from_curves_finds_the_slopes():
    t = 2 + 10 * np.linspace(0, 1, 40) ** 1.3
    warps = fb.Warps.from_curves(fb.FunctionalData(exact(t), t))
    assert_allclose(warps(T, 1), exact_slope(T), rtol=2e-3)
    line = fb.FunctionalData([[0.0, 2.0]], fb.BSpline((0, 1), 2, 2))
    assert_allclose(fb.Warps.from_curves(line)([0.3], 1), 2)
    assert_allclose(fb.Warps.from_curves(line.to([0, 1]))([0.3], 1), 2)


def test_apply_on_a_grid_and_in_a_basis(warps):
    values = np.sin(T) * [[1], [2], [3]]
    on_grid = fb.FunctionalData(values, T, list("abc"))
    expected = [np.interp(own, T, row) for own, row in zip(exact(T), values, strict=True)]
    assert_allclose(warps.apply(on_grid).coefs, expected, atol=1e-6)
    assert_allclose(warps.apply(on_grid[["c", "a"]]).coefs, np.take(expected, [2, 0], 0), atol=1e-6)
    assert_allclose(warps.apply(on_grid["b"]).coefs[0], expected[1], atol=1e-6)
    assert list(warps.apply(on_grid.mean()).labels) == list("abc")
    assert_allclose(warps[0].apply(on_grid).coefs[2], 3 * expected[0], atol=1e-6)
    for basis in (fb.BSpline((2, 12), 15), fb.Fourier((2, 12), 7)):
        smooth = on_grid.to(basis)
        assert_allclose(warps.apply(smooth)(T), smooth(exact(T)), atol=2e-4)


def test_shifts_hold_the_ends_or_go_round():
    t = np.arange(10) / 10
    ramp = fb.FunctionalData([t], t)
    assert_allclose(shifts([0.25], (0, 0.9)).apply(ramp).coefs[0], np.minimum(t + 0.25, 0.9))
    round_ = shifts([0.25], (0, 0.9), period=1.0)
    assert_allclose(round_.apply(ramp).coefs[0], np.interp(t + 0.25, t, t, period=1), atol=1e-12)
    assert_allclose(round_.inverse()(round_([-3, 0, 0.95])), [[-3, 0, 0.95]], atol=1e-12)
    assert_allclose(round_.compose(round_).shifts, 0.5)
    wave = fb.FunctionalData([[1, 2, 3, 4, 5.0]], fb.Fourier((0, 1), 5))
    turned = shifts([0.3], period=1.0).apply(wave)
    assert turned.space == wave.space
    assert_allclose(turned(t), wave((t + 0.3) % 1), atol=1e-10)


def test_a_periodic_warp_repeats_in_each_cycle():
    warp = fb.Warps.from_log_slopes(fb.FunctionalData([[0, 3.0]], [2, 12]), 1.0, 10.0)
    assert_allclose(warp(T + 10)[0], exact(T)[2] + 11, atol=1e-6)
    assert_allclose(warp.inverse()(exact(T)[2] - 9)[0], T - 10, atol=1e-6)


def test_dates_stay_dates():
    days = pd.date_range("2020-01-01", periods=11)
    warps = fb.Warps.from_log_slopes(fb.FunctionalData([np.linspace(0, 3, 11)], days))
    assert warps.curves().space.clock is not None
    assert_allclose(warps(days[5:6]) - warps.domain[0] + 2, exact(7.0)[2:], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w([1.0]), "outside the domain"),
        (lambda w: w(np.full((2, 4), 3.0)), "one row a warp"),
        (lambda w: w(T, deriv=2), "0 or 1"),
        (lambda w: w.compose(w[:2]), "cannot be composed"),
        (lambda w: w.compose(shifts([0.0])), "another domain"),
        (lambda w: w.apply(fb.FunctionalData(np.ones((2, 37)), T)), "3 warps, but 2"),
        (lambda w: w.apply(fb.FunctionalData(np.ones((3, 37)), T, list("abz"))), "by position"),
        (lambda w: w.replace(slopes=-w.slopes), r"curve 0 \(a\)"),
        (lambda w: w.replace(slopes=w.slopes[:1]), "must both be"),
        (lambda w: w.from_curves(fb.FunctionalData([[0, 1], [1, 1]], [0, 1])), "curve 1"),
        (lambda w: w.from_curves(fb.datasets.load_gait().angles), "one variable"),
    ],
)
def test_bad_input(warps, call, message):
    with pytest.raises(ValueError, match=message):
        call(warps)

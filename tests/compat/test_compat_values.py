"""Cases that the recordings from R do not reach, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import fdabridge as fb
from fdabridge import compat


def test_a_third_axis_of_length_one_is_one_variable():
    coefs, basis = np.random.default_rng(0).normal(size=(4, 5)), fb.Fourier((0, 1), 5)
    curves = fb.FunctionalData(coefs[:, :, None], basis)
    assert_allclose(compat.inprod(curves, curves), coefs @ coefs.T)


@pytest.mark.parametrize("count", range(3, 13))
def test_the_modal_bandwidth_is_a_quantile_of_all_distances(count):
    # Constant curves on the unit interval are as far apart as their levels.
    levels = np.random.default_rng(count).normal(size=(count, 1))
    curves = fb.FunctionalData(levels * np.ones(11), np.linspace(0, 1, 11))
    expected = np.quantile(cdist(levels, levels), 0.15)
    if expected:
        assert compat.depth_mode(curves).hq == pytest.approx(expected)
    else:
        with pytest.raises(ValueError, match="bandwidth is 0"):
            compat.depth_mode(curves)


@pytest.mark.parametrize("sigma", ["brownian", "vexponential"])
def test_simulated_curves_get_unit_norm_unless_they_are_brownian(sigma):
    plain, scaled = (
        compat.rproc2fdata(3, np.linspace(0, 1, 21), sigma=sigma, norm=norm, random_state=0).coefs
        for norm in (False, True)
    )
    norms = np.sqrt(np.trapezoid(plain**2, dx=0.05))[:, None]
    assert_allclose(scaled, plain if sigma == "brownian" else plain / norms)


def test_curves_in_a_large_basis_whose_landmarks_agree_are_left_as_they_are():
    coefs = np.random.default_rng(0).normal(size=(2, 130))
    curves = fb.FunctionalData(coefs, fb.BSpline((0, 1), 130))
    found = compat.landmarkreg(curves, [[0.4], [0.4]], [0.4], ylambda=0)
    assert_allclose(found.regfd.coefs, coefs, atol=1e-8)


@pytest.mark.parametrize(("gain", "rotates"), [(0.9e-7, False), (1.1e-7, True)])
def test_varimax_stops_on_a_gain_below_that_of_r(gain, rotates):
    coefs = np.random.default_rng(0).normal(size=(12, 6))

    def fit_on(length):
        fit = compat.pca_fd(fb.FunctionalData(coefs, fb.BSpline((0, length), 6)), 3)
        values = compat.eval_fd(np.linspace(0, length, 501), fit.harmonics)
        return fit, np.var(values**2, axis=0, ddof=1).sum()

    # The first gain is the criterion itself, which falls with the square of the domain's length.
    fit, criterion = fit_on(np.sqrt(fit_on(1.0)[1] / gain))
    assert criterion == pytest.approx(gain)
    turn = np.abs(compat.varmx_pca_fd(fit).rotmat - np.eye(3)).max()
    assert turn > 0.1 if rotates else turn == 0

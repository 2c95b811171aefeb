import numpy as np
import pytest

import fdabridge as fb
from tests.oracles import assert_close
from validation import constrained

CASES = {case["name"]: case for case in fb.read_rds(constrained.RECORDING)["cases"]}
T = np.linspace(0, 1, 25)
Y = np.exp(T)[:, None] * [1, 2] + np.random.default_rng(0).normal(0, 0.03, (25, 2))
PARAMETER = fb.compat.fdPar(fb.BSpline((0, 1), 6), 2, 1e-5)


def test_evaluation_is_rs_and_no_minimum_is_worse():
    assert [check for check in constrained.checks() if not check.passed] == []


def test_fits_from_r_are_usable_and_go_back_unchanged(tmp_path):
    case = CASES["three girls"]
    fit, points = case["result"], case["points"]
    expected = fit.beta[0] + fit.beta[1] * case["values"][0]
    assert_close(fit.data(points).T, expected, 1e-5)
    assert_close(fit.predict(points), expected, 1e-5)
    assert_close(fit.predict(points, 2), fit.beta[1] * case["values"][2])
    assert fit.sse == pytest.approx(np.sum((fit.y - fit.predict()) ** 2), rel=1e-5)
    assert fb.fpca(fit, 1).scores.shape == (3, 1)
    assert fit.yhatfd.space == fit.Wfdobj.space
    rain = CASES["rain"]
    assert_close(rain["result"].data(rain["points"]).T, rain["values"][0], 1e-6)
    assert CASES["covariates"]["result"].yhatfd is None
    fb.write_rds(tmp_path / "fit.rds", fit)
    assert_close(fb.read_rds(tmp_path / "fit.rds").beta, fit.beta, 0)


def test_covariates_and_a_held_coefficient():
    ours = fb.compat.smooth_monotone(**CASES["covariates"]["arguments"])
    assert ours.beta[1, 0] == pytest.approx(CASES["covariates"]["result"].beta[1, 0], rel=1e-3)
    held = fb.compat.smooth_monotone(**CASES["first coefficient held"]["arguments"])
    assert held.Wfdobj.coefs[0, 0] == pytest.approx(0, abs=1e-12)
    for options in ({"active": [False] * 6}, {"zmat": np.ones(3)}, {"wtvec": [1]}):
        with pytest.raises(ValueError, match=next(iter(options))):
            fb.compat.smooth_monotone(T, Y, PARAMETER, **options)


@pytest.mark.parametrize("smooth", [fb.compat.smooth_monotone, fb.compat.smooth_pos])
def test_variables_and_unsorted_points(smooth):
    one = smooth(T, 3 * Y[:, 1], PARAMETER, 1 + T)
    several = smooth(T[::-1], np.dstack([Y, 3 * Y])[::-1], PARAMETER, 1 + T[::-1])
    assert_close(several.data(T)[1, :, 1], one.data(T)[0], 1e-6)
    assert several.Flist[3]["f"] == pytest.approx(one.Flist["f"])
    assert one.Flist["norm"] < 1e-6
    assert_close(several.argvals, T[::-1])
    assert fb.compat.eval_monfd(T, several).shape == (25, 2, 2)


def test_the_map_from_values_predicts_a_small_change():
    fit = fb.compat.smooth_monotone(T, Y[:, 0], PARAMETER)
    change = 1e-4 * np.sin(5 * T)
    moved = fb.compat.smooth_monotone(T, Y[:, 0] + change, PARAMETER)
    assert_close(
        np.diff(fit.y2cMap @ change), np.diff(moved.Wfdobj.coefs - fit.Wfdobj.coefs)[0], 0.1
    )


def test_the_second_derivative_of_a_positive_curve_is_the_true_one():
    latent = fb.FunctionalData([[0, 0, 1.0]], fb.Monomial((0, 1), 3))
    assert_close(fb.compat.eval_posfd(T, latent, 2)[:, 0], (2 + 4 * T**2) * np.exp(T**2))


@pytest.mark.r_package("fda")
def test_our_fits_work_in_r(rscript, tmp_path):
    data = fb.FunctionalData(Y.T, T)
    fits = {
        "native": fb.smooth(data, PARAMETER.basis, constraint="monotone"),
        "compat": fb.compat.smooth_monotone(T, Y, PARAMETER),
        "positive": fb.smooth(data, PARAMETER.basis, constraint="positive"),
    }
    fb.write_rds(tmp_path / "fits.rds", fits)
    code = """suppressMessages(library(fda)); x <- readRDS(commandArgs(TRUE)); t <- x$native$argvals
        stopifnot(inherits(x$positive, "posfd"), length(x$compat$Flist) == 2)
        cat(predict(x$native), eval.fd(t, x$compat$yhatfd), eval.posfd(t, x$positive$Wfdobj))"""
    found = np.array(rscript(code, tmp_path / "fits.rds").split(), float).reshape(3, 2, 25)
    assert_close(found, [fit.data(T) for fit in fits.values()], 1e-5)
    back = fb.read_rds(tmp_path / "fits.rds")
    assert (back["native"].lam, back["positive"].constraint) == (fits["native"].lam, "positive")

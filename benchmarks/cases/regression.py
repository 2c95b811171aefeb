"""Regression with a scalar or a curve as the response, and canonical correlation."""

from functools import cache

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer, relative_difference

LAMBDA = 1e-3
POINTS = np.linspace(0, 1, 200)
SPLINES = fb.BSpline((0, 1), 30)


def fitted_difference(ours, theirs):
    return relative_difference(ours.result_.fitted, np.ravel(theirs))


def automatic():
    random = np.random.default_rng(0)
    values = random.normal(size=(10_000, len(POINTS))).cumsum(axis=1) / len(POINTS) ** 0.5
    y = np.trapezoid(values * np.sin(2 * np.pi * POINTS), POINTS) + random.normal(0, 0.1, 10_000)
    curves = fb.FunctionalData(values, POINTS, copy=False)
    peer = r_peer(
        "refund's pfr",
        "as.numeric(fitted(pfr(y ~ lf(X, k = 30, argvals = t), method = 'REML')))",
        fitted_difference,
        inputs={"X": values, "y": y, "t": POINTS},
        packages=["refund"],
        # Each chooses its own lambda, under its own penalty.
        tolerance=2e-2,
        target=25,
    )
    return Case(
        "scalar response, REML, 10,000 x 200",
        lambda: fb.FunctionalRegression().fit(curves, y),
        [peer],
        bytes_read=values.nbytes,
        flops=values.size * len(POINTS),
    )


def cases():
    yield automatic()
    random = np.random.default_rng(1)
    x = fb.FunctionalData(random.normal(size=(2000, 30)).cumsum(axis=1), SPLINES)
    y = fb.FunctionalData(0.5 * x.coefs + random.normal(size=x.shape), SPLINES)
    numbers, ones = x.coefs[:, 10] + random.normal(size=len(x)), np.ones(len(x))
    par = fb.compat.fdPar(SPLINES, 2, LAMBDA)

    @cache
    def theirs():
        import fdatools as ft

        basis = ft.BSpline(domain=(0.0, 1.0), n_basis=30)
        return ft, ft.FData(x.coefs.T, basis), ft.FData(y.coefs.T, basis)

    def fdatools(run, difference, target, tolerance=1e-6):
        def timed():
            return run(*theirs())

        return Peer("fdatools", timed, difference, tolerance, target, ["fdatools"], theirs)

    def slope(ours, fit):
        return relative_difference(ours.betaestlist[1].fd.coefs, np.ravel(fit.beta[1].coefs))

    def native_slope(ours, fit):
        return relative_difference(ours.coef_.coefs[-1], np.ravel(fit.beta[1].coefs))

    def concurrent(ft, x, y):
        return ft.fregress(y, [1.0, x], lam=LAMBDA)

    def scalar(ft, x, _):
        return ft.fregress(numbers, [1.0, x], lam=LAMBDA)

    in_r = r_peer(
        "fda",
        "c(fRegress(y, list(rep(1, 2000), x), list(par, par))$betaestlist[[2]]$fd$coefs)",
        lambda ours, coefs: relative_difference(ours.betaestlist[1].fd.coefs, coefs),
        inputs={"x": x, "y": y, "par": par},
        tolerance=2e-2,
        target=10,
    )
    yield Case(
        "concurrent, fRegress, 2,000 x 30 splines",
        lambda: fb.compat.fRegress(y, [ones, x], [par, par]),
        [fdatools(concurrent, slope, 10, 1e-4), in_r],
    )
    yield Case(
        "concurrent, with bands, 2,000 x 30 splines",
        lambda: fb.FunctionalRegression(lam=LAMBDA).fit(x, y),
        # Our intercept is penalised at the covariate's mean, and theirs at zero.
        [fdatools(concurrent, native_slope, 10, 1e-3)],
    )
    yield Case(
        "concurrent, automatic lambdas, 2,000 x 30 splines",
        lambda: fb.FunctionalRegression().fit(x, y),
    )
    yield Case(
        "scalar response, one lambda, 2,000 x 30 splines",
        lambda: fb.FunctionalRegression(lam=LAMBDA).fit(x, numbers),
        [fdatools(scalar, native_slope, 2)],
    )
    yield Case(
        "canonical correlation, 2,000 x 30 splines",
        lambda: fb.cca(x, y, 2, LAMBDA),
        [
            fdatools(
                lambda ft, x, y: ft.FCCA(2, lam1=LAMBDA, lam2=LAMBDA).fit(x, y),
                lambda ours, fit: relative_difference(ours.correlations, fit.correlations[:2]),
                1,
            )
        ],
    )
    yield Case("canonical correlation, cross-validated", lambda: fb.cca(x, y))

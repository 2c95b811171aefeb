"""Smoothing with an automatic lambda: whole curves, curves with gaps, and monotone curves."""

from functools import partial

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer, relative_difference
from benchmarks.inputs import sine_curves

BASIS = fb.BSpline((0, 1), 65)


def smoothed(values, points, lam):
    return fb.smooth(fb.FunctionalData(values, points, copy=False), BASIS, lam)


def whole_case(values, points, criterion):
    def fdatools():
        import fdatools as ft

        return ft.smooth(values.T, points, basis=ft.BSpline((0, 1), 65)).fd.coefs.T

    def close(ours, theirs):
        return relative_difference(ours.data.coefs, theirs)

    run = partial(smoothed, values, points, criterion)
    inputs = {"t": points, "y": values.T, "p": fb.r.FdPar(BASIS, 2, run().lam)}
    peers = [
        # The two searches stop at slightly different lambdas.
        Peer("fdatools, GCV", fdatools, close, 1e-2, 50, ["fdatools"]),
        r_peer("fda, one λ", "t(smooth.basis(t, y, p)$fd$coefs)", close, inputs=inputs),
    ]
    name = f"Smoothing by {criterion.upper()}, 10,000 × 365, 65 splines"
    return Case(name, run, peers, values.nbytes, 2 * values.size * 65)


def gapped_case(values, points):
    gapped = np.where(np.random.default_rng(0).random(values.shape) < 0.1, np.nan, values)
    whole = Peer("ours with no gaps", partial(smoothed, values, points, "reml"), target=1 / 25)
    name = "The same by REML, with a tenth of each curve missing"
    return Case(name, partial(smoothed, gapped, points, "reml"), [whole], values.nbytes)


def monotone_case(lam):
    growth = fb.datasets.load_growth()
    girls = growth.height[np.asarray(growth.sex) == "girl"]
    ages, basis = girls.points, fb.BSpline((1, 18), order=6, knots=girls.points)
    run = partial(fb.smooth, girls, basis, lam, 3, constraint="monotone")
    chosen = run().lam

    def fdatools():
        import fdatools as ft

        splines = ft.BSpline((1, 18), order=6, breaks=ages)
        options = {"lam": chosen / len(ages), "penalty": 3, "constraint": "monotone"}
        return ft.smooth(girls.coefs.T, ages, basis=splines, **options)

    def close(ours, theirs):
        return relative_difference(ours.data(ages).T, theirs(ages))

    peer = Peer("fdatools, one λ", fdatools, close, 1e-2, 15, ["fdatools"])
    how = "by REML" if lam == "reml" else "at one λ"
    return Case(f"Monotone smoothing {how}, 54 girls, 35 splines", run, [peer])


def cases():
    values, points = sine_curves(10_000, 365)
    yield whole_case(values, points, "reml")
    yield whole_case(values, points, "gcv")
    yield gapped_case(values, points)
    yield monotone_case(31 * 10**-0.5)
    yield monotone_case("reml")

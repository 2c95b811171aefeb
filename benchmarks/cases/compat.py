"""R's own calls through `compat`, beside R, at the sizes of its examples."""

from functools import partial

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, r_peer, relative_difference
from fdabridge import compat


def case(name, run, code, inputs, packages=("fda",), tolerance=1e-6):
    peer = r_peer(
        "R", code, relative_difference, inputs=inputs, packages=packages, tolerance=tolerance
    )
    return Case(name, run, [peer])


def cases():
    growth = fb.datasets.load_growth().height
    age, heights = growth.points, growth.coefs.T
    basis = compat.create_bspline_basis([1, 18], 12)
    yield case(
        "smooth.basisPar, 93 x 31",
        lambda: compat.smooth_basisPar(age, heights, basis, 2, 0.1).fd,
        "smooth.basisPar(age, heights, basis, 2, 0.1)$fd",
        {"age": age, "heights": heights, "basis": basis},
    )
    x = compat.smooth_basis(age, heights, basis).fd
    yield case("std.fd, 93 curves", partial(compat.std_fd, x), "std.fd(x)", {"x": x})

    points = np.linspace(850, 1050, 100)
    spectra = compat.fdata(np.random.default_rng(0).normal(size=(215, 100)).cumsum(axis=1), points)
    usc = partial(case, inputs={"x": spectra}, packages=["fda.usc"])
    yield usc(
        "fdata.deriv, 215 x 100", partial(compat.fdata_deriv, spectra, 2), "fdata.deriv(x, 2)"
    )
    yield usc(
        "optim.basis, 215 x 100, 3 sizes x 3 lambdas",
        lambda: compat.optim_basis(spectra, numbasis=[11, 21, 31], lambda_=[0, 1, 10]).gcv,
        "optim.basis(x, numbasis = c(11, 21, 31), lambda = c(0, 1, 10))$gcv",
    )
    yield usc(
        "metric.lp, 215 x 100", partial(compat.metric_lp, spectra), "unname(metric.lp(x)[, ])"
    )

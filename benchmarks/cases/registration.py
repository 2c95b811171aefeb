"""Registration. `python -m benchmarks.registration_accuracy` compares the errors."""

from functools import partial

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer
from tests.simulations import warp_error, warped


def skfda_warps(values, points):
    from skfda import FDataGrid
    from skfda.preprocessing.registration import FisherRaoElasticRegistration

    model = FisherRaoElasticRegistration()
    model.fit_transform(FDataGrid(values, points))
    return model.warping_(points)[:, :, 0]


def fdasrsf_warps(values, points):
    import fdasrsf

    model = fdasrsf.fdawarp(values.T.copy(), points)
    model.srsf_align(parallel=False, verbose=False)
    return model.gam.T


def fdars_warps(values, points):
    import fdars

    return np.asarray(fdars.alignment.karcher_mean(values, points)["gammas"])


#: Each peer's module, and its warps.
PEERS = {
    "scikit-fda": ("skfda", skfda_warps),
    "fdars": ("fdars", fdars_warps),
    "fdasrsf": ("fdasrsf", fdasrsf_warps),
}


def growth_case():
    growth = fb.datasets.load_growth()
    girls = growth.height[growth.sex == "girl"]
    basis = fb.BSpline((1, 18), order=6, knots=girls.points)
    accelerations = fb.smooth(girls, basis, 0.1, 4).data.derivative(2)
    start = fb.FunctionalData(np.zeros((len(girls), 7)), fb.BSpline((1, 18), 7))
    par = fb.compat.fdPar(start, 2, 1)
    code = "capture.output(fit <- register.fd(mean.fd(x), x, par, dbglev = 0)); fit"
    peer = r_peer("R", code, inputs={"x": accelerations, "par": par}, target=100)
    run = partial(fb.compat.register_fd, accelerations, WfdParobj=par)
    return Case("register.fd, 54 growth accelerations", run, [peer])


def cases():
    sample = warped()
    values, points = sample.values, sample.points
    data = fb.FunctionalData(values, points)

    def apart(ours, theirs):
        return warp_error(ours.warps(points), theirs, points)

    # The methods differ, so they agree only in being far closer than no registration, at 0.1.
    peers = [
        Peer(name, partial(run, values, points), apart, 0.02, 20, [module])
        for name, (module, run) in PEERS.items()
    ]
    yield Case("Register 50 × 101", partial(fb.register, data), peers)
    for method in ("elastic", "continuous", "shift"):
        yield Case(f"Register 50 × 101, {method}", partial(fb.register, data, method))
    yield growth_case()
    many = warped(n=10_000, m=365, noise=0.08)
    yield Case(
        "Register 10,000 × 365", partial(fb.register, fb.FunctionalData(many.values, many.points))
    )

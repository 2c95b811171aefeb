"""Dense FPCA, with the data object built inside the timing."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer, relative_difference, sign_free
from benchmarks.inputs import sine_curves

LOO_LAMBDAS = 10.0 ** np.arange(-8, 9)


def scores(values, space, **options):
    return fb.FPCA(5, **options).fit_transform(fb.FunctionalData(values, space, copy=False))


def skfda_fit(data, lam, count=5, **options):
    from skfda.misc.operators import LinearDifferentialOperator
    from skfda.misc.regularization import L2Regularization
    from skfda.preprocessing.dim_reduction import FPCA

    rough = L2Regularization(LinearDifferentialOperator(2), regularization_parameter=lam)
    return FPCA(count, regularization=rough if lam else None, **options).fit_transform(data)


def grid_case(count, size, target, lam=0.0):
    values, points = sine_curves(count, size)

    def skfda():
        from skfda import FDataGrid

        return skfda_fit(FDataGrid(values, points), lam, _weights=fb.Grid(points).weights)

    def fdars():
        import fdars

        return fdars.regression.fpca(values, points, 5)

    def with_its_weights(ours, theirs):
        return sign_free(scores(values, points, weights=theirs["weights"]), theirs["scores"])

    # scikit-fda's solver is randomised on large inputs.
    peers = [Peer("scikit-fda", skfda, sign_free, 1e-2, target, ["skfda"])]
    if not lam and count * size < 5e6:
        peers.append(
            Peer("fdars", fdars, with_its_weights, 1e-8, target if count > 100 else 0.5, ["fdars"])
        )
    if count * size < 1e5:
        inputs = {"x": fb.FunctionalData(values, points)}
        peers.append(
            r_peer(
                "fda.usc",
                "fdata2pc(x, 5)$x[, 1:5]",
                sign_free,
                inputs=inputs,
                packages=["fda.usc"],
                tolerance=0.1,
            )
        )
    name = f"{'Penalised grid' if lam else 'Grid'}, {count:,} × {size:,}"
    flops = count * size * size if size < 400 else 0
    return Case(name, lambda: scores(values, points, lam=lam), peers, 2 * values.nbytes, flops)


def plain_pca_case(count, size, target, skfda_target=None):
    """Four components of noisy Brownian paths. scikit-learn is given weighted values for free."""
    rng, points = np.random.default_rng(0), np.linspace(0, 1, size)
    values = rng.normal(0, size**-0.5, (count, size)).cumsum(axis=1)
    values += rng.normal(0, 0.1, values.shape)
    weights = fb.Grid(points).weights
    weighted = values * np.sqrt(weights)

    def run():
        return fb.FPCA(4).fit_transform(fb.FunctionalData(values, points, copy=False))

    def sklearn(solver):
        return PCA(4, svd_solver=solver, random_state=0).fit_transform(weighted)

    def skfda():
        from skfda import FDataGrid

        return skfda_fit(FDataGrid(values, points), 0, 4, _weights=weights)

    peers = [
        Peer(f"scikit-learn, {solver}", partial(sklearn, solver), sign_free, 1e-8, target)
        for solver in ["arpack"] + ["covariance_eigh"] * (size <= count)
    ]
    if skfda_target:
        peers.append(Peer("scikit-fda", skfda, sign_free, 1e-2, skfda_target, ["skfda"]))
    return Case(f"Brownian paths, {count:,} × {size:,}", run, peers, 2 * values.nbytes)


def fdatools_fit(coefs, lam):
    import fdatools as ft

    return ft.FPCA(5, lam=lam).fit(ft.FData(coefs.T, ft.BSpline((0, 1), coefs.shape[1])))


def basis_case(count, targets):
    coefs = sine_curves(count, 65)[0]

    def skfda():
        from skfda.representation.basis import BSplineBasis, FDataBasis

        return skfda_fit(FDataBasis(BSplineBasis((0, 1), 65), coefs), 1e-6)

    inputs = {"x": fb.FunctionalData(coefs, fb.BSpline((0, 1), 65))}
    code = "pca.fd(x, 5, fdPar(x$basis, 2, 1e-6))$scores"
    peers = [
        Peer(
            "fdatools",
            lambda: fdatools_fit(coefs, 1e-6).scores_,
            sign_free,
            1e-8,
            targets[0],
            ["fdatools"],
        ),
        Peer("scikit-fda", skfda, sign_free, 1e-6, 2, ["skfda"]),
        r_peer("fda", code, sign_free, inputs=inputs, tolerance=0.1, target=targets[1]),
    ]
    name = f"Penalised B-splines, {count:,} × 65"
    return Case(
        name,
        lambda: scores(coefs, fb.BSpline((0, 1), 65), lam=1e-6),
        peers,
        2 * coefs.nbytes,
        count * 65**2,
    )


def loo_case(count, size, target):
    coefs = sine_curves(count, size)[0]

    def run():
        return (
            fb.FPCA(5, lam=LOO_LAMBDAS).fit(fb.FunctionalData(coefs, fb.BSpline((0, 1), size))).lam_
        )

    def fdatools():
        # With two BLAS thread pools taking turns, it is many times slower.
        with threadpool_limits(1):
            return fdatools_fit(coefs, "gcv").lam_

    peer = Peer("fdatools", fdatools, relative_difference, 1e-8, target, ["fdatools"])
    return Case(f"Leave-one-out, 17 λ, {count:,} × {size}", run, [peer])


def cases():
    yield plain_pca_case(4000, 1800, 2)
    yield plain_pca_case(20_000, 1440, 2)
    yield plain_pca_case(60_000, 288, 1.5, 12)
    yield plain_pca_case(1000, 1000, 1)
    yield plain_pca_case(300, 4000, 1, 50)
    for count, size, target in [
        (93, 31, 3),
        (500, 150, 5),
        (100_000, 365, 12),
        (500, 5000, 50),
        (5000, 2000, 12),
    ]:
        yield grid_case(count, size, target)
    yield grid_case(2000, 1000, 10, lam=1e-6)
    yield basis_case(35, (1, 50))
    yield basis_case(100_000, (2, 2))
    yield loo_case(250, 40, 30)
    yield loo_case(2000, 65, 50)

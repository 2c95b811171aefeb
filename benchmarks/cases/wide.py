"""Other features and awkward inputs, at 1,000 and 10,000 curves, beside R's function for each."""

from functools import partial

import matplotlib
import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, r_peer
from benchmarks.inputs import sine_curves
from fdabridge import compat

SPLINES, WAVES = fb.BSpline((0, 1), 65), fb.Fourier((0, 1), 33)


def drawn(plot, *arguments):
    import matplotlib.pyplot as plt

    matplotlib.use("Agg")
    figure = np.ravel(plot(*arguments))[0].figure
    figure.canvas.draw()
    plt.close(figure)


def jobs(count):
    """Yield a name, our call, and R's code or None."""
    values, points = sine_curves(count, 365, seed=1)
    rng, raw = np.random.default_rng(1), fb.FunctionalData(values, points)
    curves = fb.smooth(raw, SPLINES, 1e-7).data
    pair, fit = curves.adopt(np.dstack([curves.coefs, curves.coefs[::-1]])), fb.fpca(curves, 5)
    gapped = raw.adopt(np.where(rng.random(values.shape) < 0.1, np.nan, values))
    rich = fb.FunctionalData(sine_curves(count, 500)[0], fb.BSpline((0, 1), 500))
    inputs = {"t": points, "x": curves, "raw": raw, "pair": pair, "fit": fit, "rich": rich}
    yield inputs
    yield (
        "eval_fd, second derivative",
        partial(compat.eval_fd, points, curves, 2),
        "eval.fd(t, x, 2)",
    )
    yield "deriv_fd", partial(compat.deriv_fd, curves), "deriv.fd(x)"
    yield (
        "inprod with 100 curves",
        partial(compat.inprod, curves, curves[:100]),
        "inprod(x, x[1:100])",
    )
    yield "sd_fd", partial(compat.sd_fd, curves), "sd.fd(x)"
    yield "var_fd", partial(compat.var_fd, curves), "var.fd(x)"
    yield (
        "Change of basis",
        partial(curves.to, WAVES),
        "project.basis(eval.fd(t, x), t, create.fourier.basis(0:1, 33))",
    )
    smooth = partial(compat.smooth_basis, points, values.T, compat.fdPar(SPLINES, 2, 1e-7))
    yield "smooth_basis", smooth, "smooth.basis(t, t(raw$data), fdPar(x$basis, 2, 1e-7))"
    yield "Smoothing by REML, 10 % missing", partial(fb.smooth, gapped, SPLINES), None
    yield "pca_fd, two variables", partial(compat.pca_fd, pair, 5), "pca.fd(pair, 5)"
    yield "pca_fd, 500 splines", partial(compat.pca_fd, rich, 5), "pca.fd(rich, 5)"
    yield "varmx_pca_fd", partial(compat.varmx_pca_fd, fit), "varmx.pca.fd(fit)"
    yield (
        "fdata2pc",
        partial(compat.fdata2pc, raw, 5),
        "fdata2pc(raw, 5)" if count <= 1000 else None,
    )
    yield "All components", partial(fb.fpca, raw), "prcomp(raw$data)"
    awkward = fb.FunctionalData(np.asfortranarray(values, np.float32), points**2, copy=False)
    yield "float32, Fortran order, uneven grid", partial(fb.fpca, awkward, 5), None
    flat = fb.FunctionalData(rng.normal(size=(count, 1000)), np.arange(1000))
    yield "Flat spectrum, 1,000 points", partial(fb.fpca, flat, 5), None
    both = fb.combine({"values": raw, "splines": curves})
    yield "Two combined variables", partial(fb.fpca, both, 5), None
    yield "Bootstrap, 200 resamples", partial(fb.bootstrap, curves, 3, 200), None
    yield (
        "Plot of the curves",
        partial(drawn, fb.plot.curves, raw),
        "png(tempfile()); plot(raw); dev.off()",
    )
    yield "Plot of the scores", partial(drawn, fb.plot.scores, fit), None


def cases():
    for count in (1000, 10_000):
        inputs, *rest = jobs(count)
        for name, run, code in rest:
            peers = [r_peer("R", code, inputs=inputs, packages=["fda.usc"])] if code else []
            yield Case(f"{name}, {count:,}", run, peers)
    values, points = sine_curves(200_000, 20)
    labels = [f"curve{number}" for number in range(200_000)]
    yield Case(
        "200,000 labels, to a table of scores",
        lambda: fb.to_pandas(fb.fpca(fb.FunctionalData(values, points, labels), 5)),
    )
    for shape in [(200, 200), (300, 1440)]:
        rng, grid = np.random.default_rng(0), np.linspace(0, 1, shape[1])
        signal = rng.normal(size=(shape[0], 4)) @ np.sin(np.pi * np.outer([1, 2, 3, 4], grid))
        noisy = fb.FunctionalData(signal + rng.normal(0, 0.5, shape), grid)
        name = f"Count and λ by leave-one-out, {shape[0]} × {shape[1]:,}"
        yield Case(name, partial(fb.fpca, noisy, lam="loo"))
    fine = fb.FunctionalData(*sine_curves(1000, 20_000))
    yield Case("Penalised, 1,000 × 20,000", partial(fb.fpca, fine, 5, lam=1e-6))

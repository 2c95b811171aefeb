"""Depth."""

from functools import partial

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer, relative_difference
from benchmarks.inputs import sine_curves


def depth_case(title, method, shape, target, fdars_name, skfda_name, r_code=None):
    values, points = sine_curves(*shape)

    def fdars():
        import fdars

        depths = getattr(fdars.depth, fdars_name)(values, values)
        return (1 + depths) / 2 if method == "fraiman_muniz" else depths

    def skfda():
        from skfda import FDataGrid
        from skfda.exploratory import depth

        return getattr(depth, skfda_name)()(FDataGrid(values, points))

    # The peers weight the end points in their own ways.
    peers = [
        Peer("fdars", fdars, relative_difference, 1e-2, target, ["fdars"]),
        Peer("scikit-fda", skfda, relative_difference, 1e-2, target, ["skfda"]),
    ]
    if r_code:
        inputs = {"x": fb.FunctionalData(values, points)}
        peer = partial(r_peer, inputs=inputs, packages=["fda.usc"], tolerance=1e-2, target=target)
        peers.append(peer("R", f"as.numeric({r_code})", relative_difference))
    name = f"{title}, {shape[0]:,} × {shape[1]}"
    return Case(name, lambda: fb.depth(fb.FunctionalData(values, points), method), peers)


def cases():
    large = (5000, 365)
    mbd, fm = "fbplot(t(x$data), plot = FALSE)$depth", "(1 + depth.FM(x)$dep) / 2"
    yield depth_case(
        "Modified band", "modified_band", large, 3, "modified_band_1d", "ModifiedBandDepth", mbd
    )
    yield depth_case(
        "Fraiman–Muniz", "fraiman_muniz", large, 2, "fraiman_muniz_1d", "IntegratedDepth", fm
    )
    yield depth_case("Band", "band", (300, 100), 1, "band_1d", "BandDepth")
    for count in (500, 5000):
        data = fb.FunctionalData(*sine_curves(count, 365))
        for method in ("modal", "random_projection"):
            yield Case(
                f"{method.replace('_', '-').capitalize()}, {count:,} × 365",
                partial(fb.depth, data, method),
            )
    tied = data.adopt(np.round(data.coefs))
    yield Case("Functional boxplot with ties, 5,000 × 365", partial(fb.functional_boxplot, tied))

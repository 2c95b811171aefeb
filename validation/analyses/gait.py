"""Gait: FPCA of two variables, registration around the cycle, and canonical correlation."""

from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge import compat as r

WARPS = r.fdPar(r.fd(np.zeros((5, 39)), r.create_bspline_basis([0, 20], 5)), 2, 100)


def analyse() -> dict[str, Any]:
    gait = fb.datasets.load_gait().angles.coefs.swapaxes(0, 1)
    times = np.arange(20) + 0.5
    basis = r.create_fourier_basis([0, 20], 13)
    harmonic = r.vec2Lfd([0, (2 * np.pi / 20) ** 2, 0], [0, 20])
    angles = r.smooth_basisPar(times, gait, basis, harmonic, 1e-2).fd
    hip, knee = angles.variable(0), angles.variable(1)

    pca = r.pca_fd(angles, 3, r.fdPar(basis, harmonic, 1e-2))

    registered = r.register_fd(r.mean_fd(knee), knee, WARPS, dbglev=0, periodic=True, crit=1)

    rough = r.fdPar(basis, harmonic, 100)
    cca = r.cca_fd(hip, knee, 2, rough, rough)

    return {
        "angles": angles,
        "correlation": r.cor_fd(times, angles),
        "varprop": pca.varprop,
        "harmonics": pca.harmonics,
        "scores": pca.scores,
        "registered": registered,
        "ccacorr": cca.ccacorr[:5],
        "weights": np.abs(r.eval_fd(times, cca.ccawtfd2)),
    }

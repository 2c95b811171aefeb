"""Canadian weather: smoothing, FPCA, regression of rainfall on temperature, and ANOVA by region."""

from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge import compat as r


def analyse() -> dict[str, Any]:
    weather = fb.datasets.load_canadian_weather()
    temperature, day5 = r.fields(weather.temperature).data.T, r.fields(weather.temperature).argvals
    rain = np.log10(r.fields(weather.precipitation).data.sum(axis=1))
    days = np.arange(5, 361, 5)

    basis = r.create_fourier_basis([0, 365], 25)
    harmonic = r.vec2Lfd([0, (2 * np.pi / 365) ** 2, 0], [0, 365])
    rough = r.fdPar(basis, harmonic)
    gcv = [r.lambda2gcv(log, day5, temperature, rough).sum() for log in range(2, 7)]
    best = r.fdPar(basis, harmonic, 10.0 ** (2 + int(np.argmin(gcv))))
    smooth = r.smooth_basis(day5, temperature, best)
    curves = smooth.fd

    pca = r.pca_fd(curves, 3, r.fdPar(basis, harmonic, 1e5))
    rotated = r.varmx_pca_fd(pca)

    level = r.fdPar(r.create_constant_basis([0, 365]))
    slope = r.fdPar(r.create_fourier_basis([0, 365], 11), harmonic, 1e12)
    fit = r.fRegress(rain, {"const": np.ones(35), "temperature": curves}, [level, slope])

    others = ["Atlantic", "Continental", "Pacific"]
    design = {"const": np.ones(35)} | {name: 1.0 * (weather.region == name) for name in others}
    anova = r.fRegress(curves, design, [r.fdPar(basis)] * 4)

    return {
        "gcv": gcv,
        "df": smooth.df,
        "curves": r.eval_fd(days, curves),
        "sd": r.eval_fd(days, r.std_fd(curves)),
        "varprop": pca.varprop,
        "harmonics": pca.harmonics,
        "scores": pca.scores,
        "rotmat": rotated.rotmat,
        "slope": r.eval_fd(days, fit.betaestlist[1].fd),
        "rain": fit.yhatfdobj,
        "effects": np.hstack([r.eval_fd(days, anova.betaestlist[j].fd) for j in range(4)]),
    }

"""Synthetic absorbance spectra: a derivative, regression on its components, and prediction.

Three bands lie on a varying baseline, and the response is the size of one of them.
"""

from typing import Any

import numpy as np

from fdabridge import compat as r


def analyse() -> dict[str, Any]:
    wavelengths, i = np.linspace(850, 1050, 100), np.arange(1, 121)[:, None]
    bands = [np.exp(-(((wavelengths - c) / w) ** 2)) for c, w in [(930, 12), (970, 25), (1010, 18)]]
    amounts = np.abs(np.sin(i**2 * np.sqrt(np.arange(1, 6) + 0.5)))
    shapes = np.array([*bands, np.full(100, 3), (wavelengths - 850) / 100])
    noise = np.sin((i + 7 * np.arange(1, 101)) ** 2 / 3) / 500
    absorbance = r.fdata(amounts @ shapes + noise, wavelengths)
    fat = 40 * amounts[:, 0] + np.cos(i[:, 0] ** 2)

    bends = r.fdata_deriv(absorbance, nderiv=2)
    train, test = bends[:90], bends[90:]
    components = r.fdata2pc(train, 4)
    chosen = r.fregre_pc_cv(train, fat[:90], 6)
    fit = r.fregre_pc(train, fat[:90], l=chosen.pc_opt)

    return {
        "bends": bends[:10],
        "variance": r.func_var(train),
        "d": components.d[:4],
        "pc.opt": chosen.pc_opt,
        "beta.est": fit.beta_est,
        "r2": fit.r2,
        "predicted": r.predict(fit, test),
    }

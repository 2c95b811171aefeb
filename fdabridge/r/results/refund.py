"""Scores as refund's ``fpca.sc`` and ``fpca.face`` give them: best linear predictions.

With Z the components at a subject's times,  (ZᵀZ + σ²Λ⁻¹) ξ = Zᵀ(y − μ).
"""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data.hints import Sample
from fdabridge.pca.scoring import Fit
from fdabridge.r.results.subjects import GridScoring, by_times, subjects_on
from fdabridge.spaces import Grid

# How nearly, beside their size, the training scores must solve the equations.
_REPRODUCED = 1e-7


class RefundScoring(GridScoring):
    """The model of a refund ``fpca``.

    Attributes
    ----------
    by_position : bool
        Whether the fit did not keep its points, so that any grid of that size stands for them.
    """

    by_position: bool

    def scores(self, fit: Fit, data: Sample, **options: Any) -> FloatArray:
        if options:
            raise ValueError(f"A fit by refund takes no option {next(iter(options))!r}.")
        grid = fit.mean.space
        assert isinstance(grid, Grid)
        subjects = subjects_on(grid, data, self.by_position)
        scores = np.zeros((len(subjects), len(self.variances)))
        # In units of the scores' deviations, a component of variance 0 needs no special case.
        deviations, ridge = np.sqrt(self.variances), self.noise * np.eye(len(self.variances))
        for rows, times, values in by_times(subjects):
            design = grid.design(times)
            factors = design @ self.functions.T * deviations
            products = (values - design @ fit.centre) @ factors
            scores[rows] = np.linalg.lstsq(factors.T @ factors + ridge, products.T)[0].T
        return self.turned(scores * deviations)


def implied_noise(
    centred: FloatArray, scores: FloatArray, functions: FloatArray, variances: FloatArray
) -> float | None:
    """Return the σ² that gave these curves these scores, or None if there is none.

    refund keeps it only with ``var = TRUE``, but the equations are linear in it.
    """
    if centred.shape != (len(scores), functions.shape[1]):
        return None
    left = np.nan_to_num(centred - scores @ functions) @ functions.T * variances
    size = np.linalg.norm(np.nan_to_num(centred) @ functions.T * variances)
    noise = max(float(np.linalg.lstsq(scores.reshape(-1, 1), left.ravel())[0][0]), 0.0)
    return noise if np.linalg.norm(left - noise * scores) <= _REPRODUCED * size else None

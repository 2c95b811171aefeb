"""Scores as fdapace's ``predict`` gives them.

With the mean μ, the eigenfunctions Φ and the fitted covariance C on the work grid, B the linear
interpolation from there to the training times, and A that from those to a subject's own,

    ξ = Λ (ABΦ)ᵀ Σ⁻¹ (y − ABμ),    Σ = A (B C Bᵀ + σ²I) Aᵀ.

So at a time between two training times the noise counts for less than σ², as it does in R.
"""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data.hints import Sample
from fdabridge.linalg.roots import dense
from fdabridge.pca.scoring import Fit
from fdabridge.r.results.subjects import GridScoring, by_times, subjects_on
from fdabridge.spaces import Grid


class PaceScoring(GridScoring):
    """The model of an fdapace ``FPCA``.

    Attributes
    ----------
    covariance : ndarray of shape (points, points)
        The fitted covariance on the work grid.
    observed : ndarray
        The distinct times of the training data.
    shrink : bool
        Whether scores by integration are shrunk for noise.
    """

    covariance: FloatArray
    observed: FloatArray
    shrink: bool

    def scores(self, fit: Fit, data: Sample, *, xiMethod: str = "CE", **options: Any) -> FloatArray:
        if xiMethod not in ("CE", "IN") or options:
            raise ValueError('The one option is xiMethod, "CE" or "IN", as in fdapace.')
        work = fit.mean.space
        assert isinstance(work, Grid)
        subjects, observed = subjects_on(work, data), Grid(self.observed)
        to_observed = work.design(np.clip(self.observed, *work.domain))
        scores = np.zeros((len(subjects), len(self.variances)))
        for rows, times, values in by_times(subjects):
            to_own = observed.design(np.clip(times, *observed.domain))
            design = dense(to_own @ to_observed)
            functions, centred = design @ self.functions.T, values - design @ fit.centre
            if xiMethod == "IN":
                scores[rows] = centred @ self._quadrature(times, functions)
                continue
            covariance = design @ self.covariance @ design.T + self.noise * dense(to_own @ to_own.T)
            # Three times between two training times, or no noise, make it singular.
            scores[rows] = centred @ np.linalg.lstsq(covariance, functions * self.variances)[0]
        return self.turned(scores)

    def _quadrature(self, times: FloatArray, functions: FloatArray) -> FloatArray:
        weights = Grid(times).weights if len(times) > 1 else np.zeros(1)
        error = self.shrink * np.ptp(times) * self.noise / len(times)
        return weights[:, None] * functions * self.variances / (self.variances + error)

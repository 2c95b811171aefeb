"""A fitted sparse model: the scores of any subjects, and bands around their curves."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from fdabridge._utils.checks import FloatArray, check_level
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.pca.latent.likelihood import Parameters, Posterior
from fdabridge.pca.latent.noise import Observations
from fdabridge.pca.scoring import Fit, Scoring
from fdabridge.spaces import BSpline

TUBE_POINTS = 60


def as_subjects(data: Any) -> IrregularData:
    """Return irregular data. Curves on a grid, with NaN where nothing was seen, stand for it."""
    if isinstance(data, FunctionalData):
        return IrregularData.from_matrix(data)
    if not isinstance(data, IrregularData):
        raise ValueError(
            f"This needs IrregularData(ids, points, values), not {type(data).__name__}."
        )
    return data


class Model(Scoring):
    """Values are ``level + scale · (B(m + Θz) + ε)``."""

    basis: BSpline
    level: float
    scale: float
    parameters: Parameters
    noise_shape: FloatArray
    covariance: FloatArray
    #: The matrix that takes z to the scores of the orthonormal components.
    to_scores: FloatArray

    def _posteriors(self, data: Any) -> Iterator[Posterior]:
        data = as_subjects(data)
        values = (data.values - self.level) / self.scale
        observations = Observations(self.basis.design(data.points), values, data.offsets)
        for block in observations.blocks(self.noise_shape):
            yield Posterior(block, self.parameters)

    def rotated(self, matrix: FloatArray) -> Self:
        return self.replace(to_scores=self.to_scores @ matrix)

    def scores(self, fit: Fit, data: Any, **options: Any) -> FloatArray:
        """Return each subject's expected scores, given its own observations."""
        return np.vstack([one.scores for one in self._posteriors(data)]) @ self.to_scores

    def _spread(self, posterior: Posterior) -> FloatArray:
        """Return each curve's covariance: given the parameters, plus what their errors add."""
        factors, count = self.parameters.factors, len(posterior.scores)
        size, shared = len(factors), factors @ posterior.covariance
        unfixed = np.eye(size) - factors @ posterior.gains().mT
        weights = np.column_stack([np.ones(count), posterior.scores])
        slopes = unfixed[:, :, None, :] * weights[:, None, :, None]
        slopes[:, :, 1:] += shared[..., None] * posterior.pulls()[:, None, None, :]
        slopes = slopes.reshape(count, size, -1)
        return shared @ factors.T + slopes @ self.covariance @ slopes.mT

    def bands(
        self, data: Any, points: Any, level: float, simultaneous: bool
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper limits of each subject's curve, as (subjects, points)."""
        design, miss = self.basis(points), 1 - check_level(level)
        mean, factors, _ = self.parameters
        middles, reaches = [], []
        for posterior in self._posteriors(data):
            spread = self._spread(posterior)
            critical = self._tube(spread, miss)[:, None] if simultaneous else ndtri(1 - miss / 2)
            middles.append((mean + posterior.scores @ factors.T) @ design.T)
            reaches.append(critical * np.sqrt(np.vecdot(design @ spread, design).clip(min=0)))
        middle, reach = (
            self.level + self.scale * np.vstack(middles),
            self.scale * np.vstack(reaches),
        )
        return middle - reach, middle + reach

    def _tube(self, spread: FloatArray, miss: float) -> FloatArray:
        """Return the c that a standardised Gaussian curve stays within, by the Kac-Rice bound."""
        design = self.basis(np.linspace(*self.basis.domain, TUBE_POINTS))
        through = design @ spread
        deviations = np.sqrt(np.vecdot(through, design))
        cosines = np.vecdot(through[:, 1:], design[:-1]) / (deviations[:, 1:] * deviations[:, :-1])
        length = np.arccos(cosines.clip(-1, 1)).sum(axis=1)
        low, high = np.zeros(len(spread)), np.full(len(spread), 10.0)
        for _ in range(30):
            middle = (low + high) / 2
            above = 2 * ndtr(-middle) + length / np.pi * np.exp(-(middle**2) / 2) > miss
            low, high = np.where(above, middle, low), np.where(above, high, middle)
        return high

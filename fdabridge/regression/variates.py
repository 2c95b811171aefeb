"""The algebra of regularised canonical correlation, for any lambdas from one factorisation.

Each side is factored into orthonormal variates U, which the penalty shrinks by f = d/(d + λ). The
pairs are then the SVD of √f₁·U₁ᵀU₂·√f₂.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.regression.scatter import RESOLUTION


class Variates(NamedTuple):
    """Orthonormal combinations of one side's columns, and the penalty on each."""

    values: FloatArray
    weights: FloatArray
    #: 1/d, which is 0 for what the penalty leaves free.
    roughness: FloatArray

    def shrinkage(self, lam: float) -> FloatArray:
        """Return f for each variate."""
        return 1 / (1 + lam * self.roughness)

    def edf(self, rows: FloatArray, lam: float) -> FloatArray:
        """Return the degrees of freedom that each column of the side's rows uses."""
        return (self.weights * (rows.T @ self.values)) @ self.shrinkage(lam)


def _variates(rows: FloatArray, roughness: FloatArray) -> Variates:
    free = roughness == 0
    floor = RESOLUTION * np.linalg.norm(rows)
    left, singular, right = np.linalg.svd(rows[:, free], full_matrices=False)
    kept = singular > floor
    smooth, unpenalised = left[:, kept], np.zeros((len(free), kept.sum()))
    unpenalised[free] = right[kept].T / singular[kept]
    scale, overlap = roughness[~free] ** -0.5, smooth.T @ rows[:, ~free]
    left, singular, right = np.linalg.svd((rows[:, ~free] - smooth @ overlap) * scale, False)
    directions = right.T * scale[:, None]
    kept = singular > np.maximum(
        floor * np.linalg.norm(directions, axis=0), 1e3 * EPSILON * singular.max(initial=0)
    )
    penalised = np.zeros((len(free), kept.sum()))
    penalised[~free] = directions[:, kept] / singular[kept]
    penalised -= unpenalised @ (overlap @ penalised[~free])
    return Variates(
        np.hstack([smooth, left[:, kept]]),
        np.hstack([unpenalised, penalised]),
        np.concatenate([np.zeros(smooth.shape[1]), singular[kept] ** -2.0]),
    )


class Pairs(NamedTuple):
    """All the correlations, and a column of weights for each pair that was asked for."""

    correlations: FloatArray
    x_weights: FloatArray
    y_weights: FloatArray


class CanonicalProblem:
    """Both sides of one sample, from rows that have its covariance as their cross-products."""

    def __init__(self, root: FloatArray, x_roughness: FloatArray, y_roughness: FloatArray) -> None:
        self.x = _variates(root[:, : len(x_roughness)], x_roughness)
        self.y = _variates(root[:, len(x_roughness) :], y_roughness)
        self.cross = self.x.values.T @ self.y.values
        self.rank = min(self.cross.shape)

    def solve(self, lams: tuple[float, float], count: int, least: float = 0.0) -> Pairs:
        """Return the pairs, leaving out variates that are shrunk below the share ``least``."""
        x, y = self.x.shrinkage(lams[0]), self.y.shrinkage(lams[1])
        x, y = (np.sqrt(f[: max(count, np.count_nonzero(f > least * f[0]))]) for f in (x, y))
        left, values, right = np.linalg.svd(x[:, None] * self.cross[: len(x), : len(y)] * y, False)
        return Pairs(
            np.minimum(values, 1),
            self.x.weights[:, : len(x)] * x @ left[:, :count],
            self.y.weights[:, : len(y)] * y @ right[:count].T,
        )

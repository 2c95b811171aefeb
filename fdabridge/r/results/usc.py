"""The conventions of fda.usc that both its imported results and ``compat`` follow."""

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.spaces import Grid

# fda.usc takes steps that differ by less than this share of their mean as equal.
EVEN_STEPS = 1e-3


def usc_weights(grid: Grid) -> FloatArray:
    """Return the quadrature weights of fda.usc."""
    steps = np.diff(grid.points)
    if grid.trapezoid and steps.size and np.abs(steps / steps.mean() - 1).max() < EVEN_STEPS:
        return Grid(np.arange(grid.size)).weights * steps.mean()
    return grid.diagonal_gram


def usc_step(grid: Grid) -> float:
    """Return δ, by which fda.usc scales components as if the points were evenly spaced."""
    return float(np.sqrt(np.ptp(grid.limits) / max(1, grid.size - 1)))


def presmoothed(rows: FloatArray, lam: float, penalty: FloatArray) -> FloatArray:
    """Return rows times (I + λP)⁻¹."""
    return np.asarray(np.linalg.solve(np.eye(len(penalty)) + lam * penalty, rows.T).T, float)

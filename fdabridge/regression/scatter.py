"""A few rows that stand for all the subjects, because they have the same cross-products."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from fdabridge._utils.checks import FloatArray

# Rows at a time: enough for BLAS to reach its speed, and few enough to stay in cache.
BLOCK_ROWS = 1024


def scatter_root(scatter: FloatArray) -> FloatArray:
    """Return R with RᵀR = scatter, and as many rows as its numerical rank."""
    scale = np.sqrt(np.diagonal(scatter))
    scale[scale == 0] = 1.0
    upper, pivots, rank, _ = lapack.dpstrf(scatter / np.outer(scale, scale))
    return np.triu(upper[:rank])[:, np.argsort(pivots)] * scale


def compress(rows: FloatArray) -> FloatArray:
    """Return no more rows than columns, with the same cross-products."""
    return rows if len(rows) <= rows.shape[1] else scatter_root(rows.T @ rows)


def residual_root(
    blocks: Sequence[FloatArray], design: FloatArray, slopes: FloatArray, weights: FloatArray
) -> FloatArray:
    """Compress the weighted rows of [blocks] − design·slopes, without forming them all."""
    count, width = len(design), slopes.shape[1]
    scatter = np.zeros((width, width) if count > width else (0, 0))
    step = BLOCK_ROWS if count > width else count
    for start in range(0, count, step):
        rows = slice(start, start + step)
        residuals = np.hstack([block[rows] for block in blocks])
        residuals -= slopes if design.shape[1] == 1 else design[rows] @ slopes
        if (weights[rows] != 1).any():
            residuals *= np.sqrt(weights[rows, None])
        if count <= width:
            return residuals
        scatter += residuals.T @ residuals
    return scatter_root(scatter)

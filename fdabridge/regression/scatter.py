"""A few rows that stand for all the subjects, because they have the same cross-products."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from fdabridge._utils.checks import EPSILON, FloatArray, IntArray
from fdabridge.linalg.roots import solve_upper

# Cross-products hide any direction that is shorter than this share of the rows' whole length.
RESOLUTION = 4 * EPSILON**0.5
# Rows at a time: enough for BLAS to reach its speed, and few enough to stay in cache.
BLOCK_ROWS = 1024


def _pivoted_root(scatter: FloatArray) -> tuple[FloatArray, IntArray]:
    """Return R with RᵀR = scatter and a row for each of its rank, and R's triangular columns."""
    scale = np.sqrt(np.diagonal(scatter))
    scale[scale == 0] = 1.0
    balanced, least = scatter / np.outer(scale, scale), 4 * len(scale) * EPSILON
    upper, pivots, rank, _ = lapack.dpstrf(balanced, tol=least)
    return np.triu(upper[:rank])[:, np.argsort(pivots)] * scale, pivots[:rank] - 1


def compress(*blocks: FloatArray) -> FloatArray:
    """Return no more rows than columns, with the cross-products of the blocks side by side."""
    if len(blocks[0]) <= sum(block.shape[1] for block in blocks):
        return np.hstack(blocks)
    # The factorisation reads only the upper triangle.
    scatter = [
        [a.T @ b if j <= k else np.zeros((a.shape[1], b.shape[1])) for k, b in enumerate(blocks)]
        for j, a in enumerate(blocks)
    ]
    root = _pivoted_root(np.block(scatter))[0]
    return root if len(root) else np.zeros((1, root.shape[1]))


def residual_root(
    blocks: Sequence[FloatArray], design: FloatArray, slopes: FloatArray, weights: FloatArray
) -> FloatArray:
    """Compress the weighted rows of [blocks] − design·slopes, whose last column is the response."""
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
    # The response is kept out of the pivoting, or rounding error in the rest could seem to fit it.
    root, pivots = _pivoted_root(scatter[:-1, :-1])
    along = solve_upper(root[:, pivots], scatter[pivots, -1], True) if len(root) else np.zeros(0)
    rest = np.sqrt(max(scatter[-1, -1] - along @ along, 0))
    return np.block([[root, along[:, None]], [np.zeros(width - 1), rest]])

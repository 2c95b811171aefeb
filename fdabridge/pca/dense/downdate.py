"""Leave-one-out errors from one decomposition, by rank-one downdates.

Let U diag(√d) Vᵀ be the SVD of the centred, whitened curves, and u the row of U for one curve.
Without that curve, the eigenvalues μ of the scatter matrix solve

    Σⱼ uⱼ² / (dⱼ − μ) + slack / (0 − μ) = 0,      slack = 1 − 1/n − ‖u‖²,

and the eigenvectors are Σⱼ √dⱼ vⱼ · uⱼ / (dⱼ − μ). Without centring, the 1/n drops out.

Repeated eigenvalues and zeros in u are deflated by moving them less than their rounding errors.
That puts a root next to each such pole, and the roots are accurate at any distance from a pole.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.linalg.secular import pole_distances

# Numbers in the (curves, components, rank) arrays of one block of curves.
BLOCK_NUMBERS = 2**16
SMALLEST_ENTRY = EPSILON / 64
# Subtraction leaves a slack below this with fewer than twelve digits.
SMALL_SLACK = 1e-4


class Downdates(NamedTuple):
    """What is needed, at one lambda, to take any curve out of the fit. There are r directions."""

    #: The eigenvalues d, decreasing.
    eigenvalues: FloatArray
    #: The r x r matrix that takes the curves' orthonormal scores to U.
    rotation: FloatArray
    #: The components √dⱼ vⱼ, as rows of L2-orthonormal coordinates.
    components: FloatArray
    #: The matrix that takes the orthonormal scores to curves in those coordinates.
    curves: FloatArray


def slacks(scores: FloatArray, centering: bool) -> FloatArray:
    """Return one minus the leverage of each curve, given the orthonormal scores of all."""
    share = centering / len(scores)
    slack = 1 - share - np.einsum("ij,ij->i", scores, scores)
    # The slack is also the squared length of a row of the residual projector, which is accurate.
    for curve in np.flatnonzero(slack < SMALL_SLACK):
        residual = scores @ scores[curve] + share
        residual[curve] -= 1
        slack[curve] = residual @ residual
    return slack


def squared_errors(
    fit: Downdates, scores: FloatArray, slack: FloatArray, count: int, tolerance: float
) -> FloatArray:
    """Sum each curve's squared distance from the first 1, …, count components of the others.

    A component whose singular value is below ``tolerance`` times the largest does not exist.
    """
    rank = len(fit.eigenvalues)
    poles = np.zeros(rank + 1)
    poles[:rank] = np.maximum(fit.eigenvalues / fit.eigenvalues[0], SMALLEST_ENTRY**2)
    poles *= 1 - 4 * EPSILON * np.arange(rank + 1)
    total = np.zeros(count)
    step = max(1, BLOCK_NUMBERS // (count * rank))
    for start in range(0, len(scores), step):
        block = scores[start : start + step]
        entries = np.empty((len(block), rank + 1))
        entries[:, :rank] = block @ fit.rotation
        entries[:, rank] = np.sqrt(slack[start : start + step])
        entries[np.abs(entries) < SMALLEST_ENTRY] = SMALLEST_ENTRY
        distances = pole_distances(poles, entries**2, count)
        found = np.count_nonzero(-distances[:, :, rank] > tolerance**2, axis=1)
        mixtures = entries[:, None, :rank] / distances[:, :, :rank]
        components = (mixtures.reshape(-1, rank) @ fit.components).reshape(len(block), count, -1)
        left = _left_over(components, block @ fit.curves)
        used = np.minimum(np.arange(1, count + 1), found[:, None])
        total += np.take_along_axis(left, used, axis=1).sum(axis=0)
    return total


def _left_over(components: FloatArray, curves: FloatArray) -> FloatArray:
    """Return each curve's squared distance from the span of its first 0, 1, … components."""
    n_curves, count, size = components.shape
    stacked = np.concatenate([components, curves[:, None]], axis=1)
    # The last column of the triangular factor holds what each component adds, then the residual.
    # Summing those from the end subtracts nothing, so small errors keep their digits.
    parts = np.zeros((n_curves, count + 1))
    parts[:, :size] = np.linalg.qr(stacked.mT, mode="raw")[0][:, count, : count + 1]
    return np.cumsum(parts[:, ::-1] ** 2, axis=1)[:, ::-1]

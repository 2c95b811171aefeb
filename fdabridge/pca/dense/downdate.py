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
FEWEST_CURVES = 16
SMALLEST_ENTRY = EPSILON / 64
# Subtraction leaves a slack below this with fewer than twelve digits.
SMALL_SLACK = 1e-4
# A residual that is a smaller share of its vector's square keeps under ten digits in a Gram matrix.
SMALLEST_PIVOT = 1e-6


class Downdates(NamedTuple):
    """What is needed, at one lambda, to take any curve out of the fit. There are r directions."""

    #: The eigenvalues d, decreasing.
    eigenvalues: FloatArray
    #: The r x r matrix that takes the curves' orthonormal scores to U.
    rotation: FloatArray
    #: The components √dⱼ vⱼ, as rows of L2-orthonormal coordinates.
    components: FloatArray
    #: The matrix that takes the orthonormal scores to curves in those coordinates. Its rows
    #: are orthogonal.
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
    gram, cross = fit.components @ fit.components.T, fit.curves @ fit.components.T
    squares = np.vecdot(fit.curves, fit.curves)
    step = max(FEWEST_CURVES, BLOCK_NUMBERS // (count * rank))
    for start in range(0, len(scores), step):
        block = scores[start : start + step]
        entries = np.empty((len(block), rank + 1))
        entries[:, :rank] = block @ fit.rotation
        entries[:, rank] = np.sqrt(slack[start : start + step])
        entries[np.abs(entries) < SMALLEST_ENTRY] = SMALLEST_ENTRY
        distances = pole_distances(poles, entries**2, count)
        found = np.count_nonzero(-distances[:, :, rank] > tolerance**2, axis=1)
        mixtures = entries[:, None, :rank] / distances[:, :, :rank]
        parts = _parts_by_cholesky(mixtures, gram, block @ cross, block**2 @ squares)
        if parts is None:
            parts = _parts_by_qr(mixtures, fit.components, block @ fit.curves)
        # Summing the parts from the end subtracts nothing, so small errors keep their digits.
        left = np.cumsum(parts[:, ::-1] ** 2, axis=1)[:, ::-1]
        used = np.minimum(np.arange(1, count + 1), found[:, None])
        total += np.take_along_axis(left, used, axis=1).sum(axis=0)
    return total


def _parts_by_cholesky(
    mixtures: FloatArray, gram: FloatArray, cross: FloatArray, squares: FloatArray
) -> FloatArray | None:
    """Do what `_parts_by_qr` does from inner products alone, unless that loses digits."""
    n_curves, count, rank = mixtures.shape
    stacked = np.empty((n_curves, count + 1, rank))
    stacked[:, :count] = (mixtures.reshape(-1, rank) @ gram).reshape(mixtures.shape)
    stacked[:, count] = cross
    products = np.zeros((n_curves, count + 1, count + 1))
    products[:, :, :count], products[:, count, count] = stacked @ mixtures.mT, squares
    try:
        lower = np.linalg.cholesky(products)
    except np.linalg.LinAlgError:
        return None
    pivots, sizes = (np.diagonal(matrices, axis1=1, axis2=2) for matrices in (lower, products))
    return lower[:, count] if (pivots**2 > SMALLEST_PIVOT * sizes).all() else None


def _parts_by_qr(mixtures: FloatArray, functions: FloatArray, curves: FloatArray) -> FloatArray:
    """Return the length that each of a curve's components adds to its fit, then the residual's."""
    (n_curves, count, rank), size = mixtures.shape, curves.shape[1]
    components = (mixtures.reshape(-1, rank) @ functions).reshape(n_curves, count, size)
    stacked = np.concatenate([components, curves[:, None]], axis=1)
    parts = np.zeros((n_curves, count + 1))
    parts[:, :size] = np.linalg.qr(stacked.mT, mode="raw")[0][:, count, : count + 1]
    return parts

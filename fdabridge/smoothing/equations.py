"""The normal equations (AᵀWA + λP)c = AᵀWy of many curves, each with its own A or W.

The dense form works in the penalty's orthonormal functions, where P is diagonal, so that a huge
lambda does no harm. The banded form works in B-splines, and is many times faster where it is safe.

With M the inverse of the matrix, the error of a fit has the covariance σ²·MAᵀWAM + λτ²·λMPM, for
noise of variance σ² and curves whose penalised coordinates have the variance τ². `Gains` holds
the largest variance that each term gives at some points.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import EPSILON, FloatArray, IntArray, Matrix
from fdabridge.smoothing.search import Terms

# Two refinements converge while the squared condition number is below this.
LARGEST_SQUARED_CONDITION = 1e12
# A banded factor with no smaller pivot than this, relative to the diagonal, keeps half its digits.
SMALLEST_PIVOT = 1e-7
# The relative change of lambda by which λMPM = −λ dM/dλ is found.
LAMBDA_STEP = 1e-3


class Batch(NamedTuple):
    """The observations of several curves, padded to one length."""

    #: (points, size) if the curves share their points, or else (curves, points, size).
    design: FloatArray
    #: (curves, points), and 0 where nothing was seen.
    weights: FloatArray
    #: (curves, points), all finite.
    values: FloatArray

    def fitted(self, coefs: FloatArray) -> FloatArray:
        """Return Ac for each curve."""
        if self.design.ndim == 2:
            return coefs @ self.design.T
        return (self.design @ coefs[:, :, None])[:, :, 0]

    def project(self, residuals: FloatArray) -> FloatArray:
        """Return AᵀWr for each curve."""
        if self.design.ndim == 2:
            return (self.weights * residuals) @ self.design
        return ((self.weights * residuals)[:, None] @ self.design)[:, 0]

    def weighted_designs(self) -> tuple[FloatArray, IntArray, Matrix]:
        """Return the distinct matrices √W·A, and which of them each curve has."""
        first = which = np.arange(len(self.weights))
        if self.design.ndim == 2:
            own = np.ascontiguousarray(self.weights)
            keys = own.view(np.dtype((np.void, own.strides[0])))[:, 0]
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return np.sqrt(self.weights[first])[:, :, None] * self.design, which


class Gains(NamedTuple):
    """For each curve, the largest variance of its fit for σ² = 1, and for λτ² = 1."""

    noise: FloatArray
    bias: FloatArray


def balanced(products: FloatArray, diagonal: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return products + diag(diagonal) scaled to a unit, regular diagonal, and the scales."""
    matrices = products + np.diag(diagonal)
    entries = np.einsum("ijj->ij", matrices)
    scales = 1 / np.sqrt(np.where(entries > 0, entries, 1.0))
    matrices *= scales[:, :, None]
    matrices *= scales[:, None, :]
    entries += 4 * len(diagonal) * EPSILON
    return matrices, scales


def spectral_terms(batch: Batch, roughness: FloatArray, lams: FloatArray, pivot: float) -> Terms:
    """Return the criteria's terms at any number of lambdas, from one eigenproblem a design.

    They are most accurate for lambdas near the positive ``pivot``.
    """
    designs, which = batch.weighted_designs()
    values = np.sqrt(batch.weights) * batch.values
    matrices, scales = balanced(designs.mT @ designs, pivot * roughness)
    # Both AᵀWA and P are diagonal in these directions: 1 − rough, and rough / pivot.
    inverse = np.linalg.inv(np.linalg.cholesky(matrices)) * scales[:, None, :]
    rough, rotations = np.linalg.eigh((inverse * (pivot * roughness)) @ inverse.mT)
    n_free = np.count_nonzero(roughness == 0)
    rough = np.maximum(rough, EPSILON**2)
    rough[:, :n_free] = 0.0
    frames = designs @ (inverse.mT @ rotations)
    seen = np.einsum("ijk,ijk->ik", frames, frames)
    present = seen > 1e3 * EPSILON
    seen = np.where(present, seen, 1.0)
    frames = (frames * (present / np.sqrt(seen))[:, None, :])[which]
    coordinates = (values[:, None] @ frames)[:, 0]
    residuals = values - (frames @ coordinates[:, :, None])[:, :, 0]
    outside = np.vdot(residuals, residuals)
    pulls = rough[..., None] * (lams / pivot)
    shrinkage = pulls / (seen[..., None] + pulls)
    squares = np.zeros(seen.shape)
    np.add.at(squares, which, coordinates**2)
    repeats = np.bincount(which)[:, None] * present
    penalised = present & (rough > 0)
    with np.errstate(divide="ignore"):
        log_det = repeats[penalised] @ np.log(shrinkage[penalised])
    count = np.count_nonzero(batch.weights)
    return Terms(
        errors=outside + np.tensordot(squares, shrinkage**2),
        penalised=outside + np.tensordot(squares, shrinkage),
        freedom=count - repeats.sum() + np.tensordot(repeats, shrinkage),
        log_det=log_det,
        count=count,
        contrasts=count - n_free * len(values),
    )


def terms_of_fit(batch: Batch, coefs: FloatArray, roughness: FloatArray, lam: float) -> Terms:
    """Return the criteria's terms at one lambda, for fits whose residuals the batch holds."""
    products = (batch.design.mT * batch.weights[:, None]) @ batch.design
    matrices, scales = balanced(products, lam * roughness)
    free = roughness == 0
    # det⁺(I − H) = det(λP₊) det(NᵀWN) / det(AᵀWA + λP), where N holds the free functions.
    with np.errstate(divide="ignore"):
        log_det = np.log(lam * roughness[~free] * scales[:, ~free] ** 2).sum()
    log_det += np.linalg.slogdet(matrices[:, free][:, :, free]).logabsdet.sum()
    log_det -= np.linalg.slogdet(matrices).logabsdet.sum()
    df = np.vdot(np.linalg.inv(matrices) * scales[:, :, None] * scales[:, None, :], products)
    errors, count = np.vdot(batch.weights, batch.values**2), np.count_nonzero(batch.weights)
    penalised = errors + lam * (coefs**2 @ roughness).sum()
    each = np.array([[errors], [penalised], [count - df], [log_det]])
    return Terms(*each, count=count, contrasts=count - free.sum() * len(coefs))


class DenseEquations:
    """The inverted equations of a batch, under the penalty diag(``stiffness``) = λP."""

    def __init__(self, batch: Batch, stiffness: FloatArray) -> None:
        designs, self._which = batch.weighted_designs()
        products = designs.mT @ designs
        matrices, scales = balanced(products, stiffness)
        inverses = np.linalg.inv(matrices)
        largest = np.abs(np.einsum("ijj->ij", inverses)).max(axis=1)
        #: Whether each curve's points determine it.
        self.sound = (largest < LARGEST_SQUARED_CONDITION)[self._which]
        inverses *= scales[:, :, None] * scales[:, None, :]
        self.df = np.einsum("ijk,ijk->i", inverses, products)[self._which]
        self._inverses, self._stiffness = inverses, stiffness

    def penalty_gradient(self, coefs: FloatArray) -> FloatArray:
        """Return λPc."""
        return coefs * self._stiffness

    def solve(self, right: FloatArray) -> FloatArray:
        """Solve each curve's equations for its row."""
        return (right[:, None] @ self._inverses[self._which])[:, 0]

    def gains(self, probes: FloatArray) -> Gains:
        """Return the gains at the points that have this design, shared or one for each curve."""
        solved = probes @ self._inverses
        bias = solved**2 @ self._stiffness
        noise = np.vecdot(solved, probes) - bias
        return Gains(noise.max(axis=1)[self._which], bias.max(axis=1)[self._which])


def band_of(matrix: FloatArray, width: int) -> FloatArray:
    """Return the (size, width) array whose row j holds the entries j, j + 1, ... of column j."""
    return np.column_stack([np.pad(np.diagonal(matrix, k), (0, k)) for k in range(width)])


def band_products(design: FloatArray, width: int) -> Matrix:
    """Return the band of the outer product of each row of a design: (size × width, points)."""
    padded = np.pad(design.T, ((0, width), (0, 0)))
    band = np.stack([design.T * padded[k : k + design.shape[1]] for k in range(width)], axis=1)
    return sparse.csr_array(band.reshape(-1, len(design)))


class BandedEquations:
    """The equations factorised as LDLᵀ. Curves lie on the last axis, so each step serves them all.

    ``products`` is the (size, width, curves) band of AᵀWA, and ``penalty`` the matrix λP.
    """

    def __init__(self, products: FloatArray, penalty: FloatArray) -> None:
        size, width, count = products.shape
        self._products, self._penalty = products, penalty
        band = np.zeros((size + width, width, count))
        np.add(products, band_of(penalty, width)[:, :, None], out=band[:size])
        diagonal = band[:size, 0].copy()
        with np.errstate(divide="ignore", invalid="ignore"):
            for j in range(size):
                multipliers = band[j, 1:] / band[j, 0]
                for k in range(1, width):
                    band[j + k, : width - k] -= band[j, k] * multipliers[k - 1 :]
                band[j, 1:] = multipliers
        self._pivots, self._lower = band[:size, 0], band[:size, 1:]
        #: Whether each curve's factor can be trusted.
        self.sound = (self._pivots > SMALLEST_PIVOT * diagonal).all(axis=0)

    def log_det(self) -> float:
        """Return the sum of the log determinants."""
        return float(np.log(self._pivots).sum())

    def penalty_gradient(self, coefs: FloatArray) -> FloatArray:
        """Return λPc."""
        return coefs @ self._penalty

    def solve(self, right: FloatArray) -> FloatArray:
        """Solve each curve's equations for its row."""
        size, reach, count = self._lower.shape
        found = np.zeros((size + reach, count))
        found[:size] = right.T
        for j in range(size):
            found[j + 1 : j + 1 + reach] -= self._lower[j] * found[j]
        found[:size] /= self._pivots
        for j in reversed(range(size)):
            found[j] -= np.einsum("kc,kc->c", self._lower[j], found[j + 1 : j + 1 + reach])
        return np.ascontiguousarray(found[:size].T)

    @cached_property
    def _inverse(self) -> FloatArray:
        """The inverse's band by Takahashi's recurrence, doubled off the diagonal."""
        size, reach, count = self._lower.shape
        # Row j holds the entries j − reach to j + reach, so a square on the diagonal is a slant.
        rows = np.zeros((size + reach, 2 * reach + 1, count))
        flat, length = rows.reshape(-1, count), 2 * reach
        for j in reversed(range(size)):
            start = (j + 1) * (length + 1) + reach - 1
            square = flat[start : start + reach * length].reshape(reach, length, count)
            row = -np.einsum("lc,lkc->kc", self._lower[j], square[:, 1 : reach + 1])
            rows[j, reach + 1 :] = square[:, 0] = row
            rows[j, reach] = 1 / self._pivots[j] - np.einsum("kc,kc->c", self._lower[j], row)
        return rows[:size, reach:] * np.r_[1, [2] * reach][:, None]

    @property
    def df(self) -> FloatArray:
        """The trace of each hat matrix."""
        return np.einsum("jkc,jkc->c", self._inverse, self._products)

    def gains(self, probes: FloatArray) -> Gains:
        """Return the gains at the points that have this design."""
        stiffer = BandedEquations(self._products, self._penalty * (1 + LAMBDA_STEP))
        outer = band_products(probes, self._products.shape[1])
        total, less = (outer.T @ e._inverse.reshape(outer.shape[0], -1) for e in (self, stiffer))
        bias = (total - less) / LAMBDA_STEP
        return Gains((total - bias).max(axis=0), bias.max(axis=0))

"""The normal equations (AᵀWA + λP)c = AᵀWy of many curves, each with its own A or W.

They are solved in the penalty's orthonormal functions, where P is diagonal, so that a huge
lambda does no harm.

With M the inverse of the matrix, the error of a fit has the covariance σ²·MAᵀWAM + λτ²·λMPM, for
noise of variance σ² and curves whose penalised coordinates have the variance τ². `Gains` holds
the largest variance that each term gives at some points.
"""

from typing import NamedTuple, Protocol

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray, IntArray
from fdabridge.smoothing.gaps import CurveFits
from fdabridge.smoothing.search import Terms

# Two refinements converge while the squared condition number is below this.
LARGEST_SQUARED_CONDITION = 1e12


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

    def weighted_designs(self) -> tuple[FloatArray, IntArray]:
        """Return the distinct matrices √W·A, and which of them each curve has."""
        first: IntArray = np.arange(len(self.weights))
        which = first
        if self.design.ndim == 2:
            own = np.ascontiguousarray(self.weights)
            keys = own.view(np.dtype((np.void, own.strides[0])))[:, 0]
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return np.sqrt(self.weights[first])[:, :, None] * self.design, which


class Gains(NamedTuple):
    """For each curve, the largest variance of its fit for σ² = 1, and for λτ² = 1."""

    noise: FloatArray
    bias: FloatArray


class Equations(Protocol):
    """The factorised equations of a batch."""

    @property
    def df(self) -> FloatArray: ...
    def penalty_gradient(self, coefs: FloatArray) -> FloatArray: ...
    def solve(self, right: FloatArray) -> FloatArray: ...
    def gains(self, probes: FloatArray) -> Gains: ...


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
    n_free = int(np.count_nonzero(roughness == 0))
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
    count = int(np.count_nonzero(batch.weights))
    return Terms(
        errors=outside + np.tensordot(squares, shrinkage**2),
        penalised=outside + np.tensordot(squares, shrinkage),
        freedom=count - repeats.sum() + np.tensordot(repeats, shrinkage),
        log_det=log_det,
        observations=count,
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
    errors, count = np.vdot(batch.weights, batch.values**2), int(np.count_nonzero(batch.weights))
    penalised = errors + lam * (coefs**2 @ roughness).sum()
    each = np.array([[errors], [penalised], [count - df], [log_det]])
    return Terms._make([*each, count, count - free.sum() * len(coefs)])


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


def describe_fits(
    batch: Batch,
    equations: Equations,
    coefs: FloatArray,
    residuals: FloatArray,
    probes: FloatArray,
) -> CurveFits:
    """Return the record of fits that have been found."""
    squares, gains = (batch.weights > 0) * residuals**2, equations.gains(probes)
    return CurveFits(
        coefs=coefs,
        errors=squares.sum(axis=1),
        weighted_errors=np.vecdot(batch.weights, squares),
        penalties=np.vecdot(coefs, equations.penalty_gradient(coefs)),
        counts=np.count_nonzero(batch.weights, axis=1),
        total_weights=batch.weights.sum(axis=1),
        df=equations.df,
        noise_gains=gains.noise,
        bias_gains=gains.bias,
    )


def solve_refined(
    batch: Batch, equations: Equations, refinements: int
) -> tuple[FloatArray, FloatArray]:
    """Return coefficients and residuals. Refinement wins back the digits that squaring costs."""
    coefs = equations.solve(batch.project(batch.values))
    residuals = batch.values - batch.fitted(coefs)
    for _ in range(refinements):
        coefs += equations.solve(batch.project(residuals) - equations.penalty_gradient(coefs))
        residuals = batch.values - batch.fitted(coefs)
    return coefs, residuals

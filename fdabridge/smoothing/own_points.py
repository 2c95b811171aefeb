"""Smoothing of curves that each have their own points, gaps or weights, many at a time.

In the penalty's orthonormal functions the normal equations are (AᵀA + λS)c = Aᵀy with S diagonal,
so a huge lambda does no harm. Refinement on the residuals wins back the digits that squaring costs.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.data.irregular import IrregularData
from fdabridge.linalg.roots import dense, solve_upper
from fdabridge.smoothing.search import log_range
from fdabridge.smoothing.shared_points import RANGE_MARGIN, free_constant
from fdabridge.spaces import IntervalSpace, PenaltyLike
from fdabridge.spaces.spectrum import penalty_spectrum

# The numbers in the designs of one batch.
BATCH_NUMBERS = 2**20
# Two refinements converge while the squared condition number is below this.
LARGEST_SQUARED_CONDITION = 1e12


class Batch(NamedTuple):
    """Curves, padded to one length with weight 0. Those with equal weights share a design."""

    #: (designs, points, size), in the penalty's functions and times the roots of the weights.
    designs: FloatArray
    #: (designs, points).
    root_weights: FloatArray
    #: The design of each curve.
    which: NDArray[np.intp]
    #: (curves, points).
    values: FloatArray


class OwnPoints:
    """The basis and penalty that the batches share. ``penalty=None`` is for lambda 0 alone."""

    def __init__(self, basis: IntervalSpace, penalty: PenaltyLike | None) -> None:
        spectrum = None if penalty is None else penalty_spectrum(basis, penalty)
        self.basis, self.constant = basis, free_constant(basis, spectrum)
        if spectrum is None:
            self.roughness = np.zeros(basis.size)
            self.functions = solve_upper(basis.gram_root(), np.eye(basis.size))
        else:
            self.roughness, self.functions, _ = spectrum

    def design(self, points: FloatArray) -> FloatArray:
        """Return the values of the penalty's functions."""
        return dense(self.basis.design(points) @ self.functions)

    def candidates(self, total_weight: float) -> FloatArray:
        """Return a range of lambdas for curves whose weights add up to about this much."""
        rough = self.roughness[self.roughness > 0]
        if not rough.size:
            return np.zeros(1)
        density = total_weight / (self.basis.domain[1] - self.basis.domain[0])
        return log_range(density / rough[-1] / RANGE_MARGIN, density / rough[0] * RANGE_MARGIN, 10)

    def grid_batches(self, design: FloatArray, rows: FloatArray, weights: Any) -> Iterator[Batch]:
        """Batch rows of values on a grid, in which NaN is missing."""
        weights = np.where(np.isnan(rows), 0.0, weights)
        step = max(1, BATCH_NUMBERS // design.size)
        for start in range(0, len(rows), step):
            own = np.ascontiguousarray(weights[start : start + step])
            keys = own.view(np.dtype((np.void, own.strides[0])))[:, 0]
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
            roots = np.sqrt(own[first])
            yield Batch(roots[:, :, None] * design, roots, which, rows[start : start + step])

    def subject_batch(self, data: IrregularData, weights: Callable[[Any], Any] | None) -> Batch:
        """Batch the subjects of irregular data."""
        seen = np.arange(max(1, data.counts.max())) < data.counts[:, None]
        roots, values = np.zeros((2, *seen.shape))
        roots[seen] = 1.0 if weights is None else np.sqrt(weights(data.points))
        values[seen] = data.values
        designs = np.zeros((*seen.shape, self.basis.size))
        designs[seen] = self.design(data.points) * roots[seen][:, None]
        return Batch(designs, roots, np.arange(len(data)), values)

    def _levelled(self, batch: Batch) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each curve's level, its weighted values around that, and its roots of weights."""
        roots = batch.root_weights[batch.which]
        level = np.zeros(len(roots))
        if self.constant is not None:
            level = np.nan_to_num(batch.values[np.arange(len(roots)), (roots > 0).argmax(axis=1)])
        return level, np.where(roots > 0, batch.values - level[:, None], 0.0) * roots, roots

    def _balanced(self, products: FloatArray, lam: float) -> tuple[FloatArray, FloatArray]:
        """Return AᵀA + λS scaled to a unit diagonal, and kept regular, with the scales."""
        matrices = products + np.diag(lam * self.roughness)
        diagonal = np.einsum("ijj->ij", matrices)
        scales = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
        matrices *= scales[:, :, None] * scales[:, None, :]
        diagonal += 4 * len(self.roughness) * EPSILON
        return matrices, scales

    def search_terms(self, batch: Batch, lams: FloatArray) -> FloatArray:
        """Return the total weighted squared error, and residual freedom, at each lambda."""
        positive = lams[lams > 0]
        middle = np.sqrt(positive.min() * positive.max()) if positive.size else 1.0
        _, values, roots = self._levelled(batch)
        matrices, scales = self._balanced(batch.designs.mT @ batch.designs, middle)
        # Both AᵀA and S are diagonal in these directions: 1 − rough, and rough / middle.
        inverse = np.linalg.inv(np.linalg.cholesky(matrices)) * scales[:, None, :]
        rough, rotations = np.linalg.eigh((inverse * (middle * self.roughness)) @ inverse.mT)
        rough[:, self.roughness == 0] = 0.0
        frames = batch.designs @ (inverse.mT @ rotations)
        seen = np.einsum("ijk,ijk->ik", frames, frames)
        present = seen > 1e3 * EPSILON
        frames *= (present / np.sqrt(np.where(present, seen, 1.0)))[:, None, :]
        frames = frames[batch.which]
        coordinates = (values[:, None] @ frames)[:, 0]
        outside = values - (frames @ coordinates[:, :, None])[:, :, 0]
        pulls = np.maximum(rough, 0)[..., None] * (lams / middle)
        lost = present[..., None] * pulls / (np.where(present, seen, 1.0)[..., None] + pulls)
        squares = np.zeros(seen.shape)
        np.add.at(squares, batch.which, coordinates**2)
        errors = np.vdot(outside, outside) + np.einsum("ik,ikl->l", squares, lost**2)
        used = (present[..., None] - lost).sum(axis=1)[batch.which].sum(axis=0)
        return np.stack([errors, np.count_nonzero(roots) - used])

    def fit(self, batch: Batch, lam: float) -> FloatArray:
        """Return coefficients, then SSE, points and df. NaN marks an underdetermined curve."""
        level, values, roots = self._levelled(batch)
        products = batch.designs.mT @ batch.designs
        matrices, scales = self._balanced(products, lam)
        inverses = np.linalg.inv(matrices)
        sound = np.abs(np.einsum("ijj->ij", inverses)).max(axis=1) < LARGEST_SQUARED_CONDITION
        inverses *= scales[:, :, None] * scales[:, None, :]
        df = np.einsum("ijk,ijk->i", inverses, products)[batch.which]
        designs, inverses = batch.designs[batch.which], inverses[batch.which]
        found, residuals = np.zeros((len(values), self.basis.size)), values
        for _ in range(3):
            pull = (residuals[:, None] @ designs)[:, 0] - lam * self.roughness * found
            found = found + (pull[:, None] @ inverses)[:, 0]
            residuals = values - (designs @ found[:, :, None])[:, :, 0]
        coefs = found @ self.functions.T
        if self.constant is not None:
            coefs += np.outer(level, self.constant)
        coefs[~sound[batch.which]] = np.nan
        residuals /= np.where(roots > 0, roots, 1.0)
        counts = np.count_nonzero(roots, axis=1)
        return np.column_stack([coefs, np.vecdot(residuals, residuals), counts, df])

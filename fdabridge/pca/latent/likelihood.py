"""The Gaussian likelihood of the reduced-rank model, with its gradient and Fisher information.

Subject i has the values y = B(m + Θz) + ε, where B holds the splines at its times, z ~ N(0, I) and
ε ~ N(0, σ²I). With Φ = BΘ, the values have covariance V = ΦΦᵀ + σ²I, and z given y has covariance
W = (I + ΦᵀΦ/σ²)⁻¹. All that is needed of V⁻¹ follows from W, so no step is more than linear in a
subject's observations::

    C = BᵀV⁻¹Φ = BᵀΦW/σ²,    A = BᵀV⁻¹B = (BᵀB - CΦᵀB)/σ²,    ΦᵀV⁻¹Φ = I - W.

A vector of parameters holds m, then each column of Θ, then the relative change of σ².
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import FloatArray

# Subjects are taken in blocks whose splines × splines matrices hold about this many numbers.
BLOCK_NUMBERS = 2**19


class Parameters(NamedTuple):
    """Spline coefficients of the mean and of the factors (columns), and the noise variance."""

    mean: FloatArray
    factors: FloatArray
    noise: float


class Block:
    """The observations of some subjects, with the sparse matrices that sum over each one's own."""

    def __init__(self, design: Any, values: FloatArray, counts: Any) -> None:
        self.design, self.values, self.counts = design, values, counts
        self.count, self.size = len(counts), design.shape[1]
        self.subjects = np.repeat(np.arange(self.count), counts)
        rows = np.arange(len(values) + 1)
        self.totals = sparse.csc_array(
            (np.ones(len(values)), self.subjects, rows), shape=(self.count, len(values))
        )
        places = design.indices + self.size * np.repeat(self.subjects, np.diff(design.indptr))
        self._transposes = sparse.csc_array(
            (design.data, places, design.indptr), shape=(self.count * self.size, len(values))
        )

    def project(self, columns: FloatArray) -> FloatArray:
        """Return Bᵀ times each subject's rows, as subjects × splines × columns."""
        return (self._transposes @ columns).reshape(self.count, self.size, -1)

    @cached_property
    def products(self) -> Any:
        """Each subject's BᵀB, stacked."""
        return self._transposes.tocsr() @ self.design


def split(design: Any, values: FloatArray, offsets: Any) -> list[Block]:
    """Cut the subjects into blocks."""
    step = max(1, BLOCK_NUMBERS // design.shape[1] ** 2)
    cuts = [offsets[start : start + step + 1] for start in range(0, len(offsets) - 1, step)]
    return [Block(design[c[0] : c[-1]], values[c[0] : c[-1]], np.diff(c)) for c in cuts]


class Posterior:
    """What a block's observations say about its subjects' z, given the parameters."""

    def __init__(self, block: Block, parameters: Parameters) -> None:
        self.block, self.parameters = block, parameters
        mean, factors, noise = parameters
        rank = factors.shape[1]
        self.factor_values = block.design @ factors
        centred = block.values - block.design @ mean
        projected = block.project(np.column_stack([self.factor_values, centred]))
        #: BᵀΦ.
        self.projected = projected[:, :, :rank]
        products = factors.T @ projected / noise
        precision = products[:, :, :rank] + np.eye(rank)
        #: W.
        self.covariance = np.linalg.inv(precision)
        self.scores = np.einsum("ijk,ik->ij", self.covariance, products[:, :, rank])
        fitted = np.einsum("ij,ij->i", self.factor_values, self.scores[block.subjects])
        # Explicit residuals keep their digits when there is almost no noise.
        self.residuals = centred - fitted
        self.log_likelihood = -0.5 * float(
            len(centred) * np.log(2 * np.pi * noise)
            + np.linalg.slogdet(precision)[1].sum()
            + self.residuals @ self.residuals / noise
            + np.vdot(self.scores, self.scores)
        )

    def leverages(self) -> FloatArray:
        """Return the weight of each value in its own fitted value."""
        spread = self.covariance[self.block.subjects] @ self.factor_values[:, :, None]
        return np.vecdot(spread[:, :, 0], self.factor_values) / self.parameters.noise

    def held_out_errors(self) -> FloatArray:
        """Return each value's squared distance from what its subject's other values predict."""
        return (self.residuals / np.maximum(1 - self.leverages(), 1e-12)) ** 2

    def gains(self) -> FloatArray:
        """Return C, which takes a change of the mean to the opposite change of z."""
        return self.projected @ (self.covariance / self.parameters.noise)

    def precisions(self) -> FloatArray:
        """Return A, each subject's information about the mean."""
        block = self.block
        precisions = block.products.toarray().reshape(block.count, block.size, block.size)
        precisions -= self.gains() @ np.ascontiguousarray(self.projected.mT)
        return np.divide(precisions, self.parameters.noise, out=precisions)

    def pulls(self) -> FloatArray:
        """Return BᵀV⁻¹(y - Bm), each subject's gradient with respect to the mean."""
        return self.block.project(self.residuals / self.parameters.noise)[:, :, 0]

    def derivatives(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the gradient, the information, and the scatter of subjects' gradients in Θ."""
        noise, spread = self.parameters.noise, self.covariance
        count, size, rank = self.projected.shape
        gains, pulls = self.gains(), self.pulls()
        explained = np.eye(rank) - spread
        free = len(self.residuals) - np.einsum("ijj->", explained)
        each = (self.scores[:, :, None] * pulls[:, None] - gains.mT).reshape(count, -1)
        gradient = np.concatenate(
            [
                pulls.sum(axis=0),
                each.sum(axis=0),
                [(self.residuals @ self.residuals / noise - free) / 2],
            ]
        )
        weights = np.column_stack([np.ones(count), explained.reshape(count, -1)])
        sums = weights.T @ self.precisions().reshape(count, -1)
        flat = gains.reshape(count, -1)
        # Entry (j, a; l, b) is the sum over subjects of A[a, b] (I - W)[j, l] + C[a, l] C[b, j].
        between = sums[1:].reshape(rank, rank, size, size).transpose(0, 2, 1, 3)
        between = between + (flat.T @ flat).reshape(size, rank, size, rank).transpose(3, 0, 1, 2)
        information = np.zeros((len(gradient), len(gradient)))
        information[:size, :size] = sums[0].reshape(size, size)
        information[size:-1, size:-1] = between.reshape(size * rank, size * rank)
        information[-1, size:-1] = information[size:-1, -1] = (spread @ gains.mT).sum(0).ravel()
        information[-1, -1] = (len(self.residuals) - count * rank + np.vdot(spread, spread)) / 2
        return gradient, information, each.T @ each

"""Smoothing of curves that share their points and weights.

In the penalty's orthonormal functions the problem is ‖y − Na − Bb‖² + λ‖b‖², where N holds what
the penalty leaves free. With N projected out and B = U diag(σ) Vᵀ, the fit keeps the share
σ²/(σ² + λ) of y along each column of U. One factorisation thus serves every curve and lambda.
"""

from typing import Any

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.linalg.roots import dense, scaled_condition, solve_upper
from fdabridge.smoothing.search import log_range
from fdabridge.spaces import IntervalSpace, PenaltyLike
from fdabridge.spaces.basis import LARGEST_CONDITION
from fdabridge.spaces.spectrum import PenaltySpectrum, penalty_spectrum

# Below this share of a curve's sum of squares, a residual found by subtraction has lost digits.
SMALL_RESIDUAL = 1e-4
# How far a search goes beyond the lambdas that halve the first and the last direction.
RANGE_MARGIN = 1e3


def underdetermined(basis: IntervalSpace, penalised: bool, whose: str) -> ValueError:
    """Return the error for points that do not pin down a curve."""
    remedy = (
        "Use a larger lambda, a penalty of lower order, or SparseFPCA for curves with few points."
        if penalised
        else 'Use a positive lambda (or lam="gcv") with a penalty, or fewer basis functions.'
    )
    return ValueError(
        f"The fit is underdetermined: {whose} are too few, or leave too wide a gap, for "
        f"{basis!r}. {remedy}"
    )


class SharedPoints:
    """The factorised problem. ``penalty=None`` prepares for lambda 0 alone."""

    def __init__(
        self, points: Any, basis: IntervalSpace, penalty: PenaltyLike | None, weights: Any = None
    ) -> None:
        self.basis = basis
        self.design = dense(basis.design(points))
        self.root_weights = None if weights is None else np.sqrt(weights)
        weighted = self.design if weights is None else self.design * np.sqrt(weights)[:, None]
        self.count = len(weighted) if weights is None else np.count_nonzero(weights)
        free, rough = np.eye(basis.size), np.empty((basis.size, 0))
        spectrum = None if penalty is None else penalty_spectrum(basis, penalty)
        if spectrum is not None:
            roughness, functions, _ = spectrum
            free, rough = np.hsplit(functions, [spectrum.null_size])
            rough = rough / np.sqrt(roughness[spectrum.null_size :])
        self.n_free = free.shape[1]
        frame, upper = np.linalg.qr(weighted @ free)
        if self.n_free and (
            self.count < self.n_free or scaled_condition(upper) > LARGEST_CONDITION
        ):
            # This names the cause if it lies in the basis itself.
            basis.gram_root()
            raise underdetermined(basis, rough.size > 0, f"the {self.count} points")
        unit = solve_upper(upper, free.T, transposed=True).T if self.n_free else free
        columns = weighted @ rough
        noise = 8 * EPSILON * np.linalg.norm(columns)
        for _ in range(2):
            shared = frame.T @ columns
            columns, rough = columns - frame @ shared, rough - unit @ shared
        left, singular, right = np.linalg.svd(columns, full_matrices=False)
        rank = min(np.count_nonzero(singular > noise), self.count - self.n_free)
        self.determined = self.n_free + rank == basis.size
        #: σ²: the lambdas at which each direction is halved.
        self.halving = singular[:rank] ** 2
        self.frame = np.hstack([frame, left[:, :rank]])
        self._coefs = np.hstack([unit, rough @ right[:rank].T / singular[:rank]]).T
        self.constant = free_constant(basis, spectrum)

    def candidates(self) -> FloatArray:
        """Return lambdas that run from interpolation to the penalty's null space."""
        if not self.halving.size:
            return np.array([0.0 if self.determined else 1.0])
        return log_range(self.halving[-1] / RANGE_MARGIN, self.halving[0] * RANGE_MARGIN, 10)

    def lost(self, lams: Any) -> FloatArray:
        """Return the share that each lambda takes from each direction of the frame."""
        lams = np.asarray(lams)[..., None]
        if not self.determined and not lams.all():
            raise underdetermined(self.basis, False, f"the {self.count} points")
        return lams / (np.concatenate([np.full(self.n_free, np.inf), self.halving]) + lams)

    def freedom(self, lams: Any) -> FloatArray:
        """Return the residual degrees of freedom: the points less the trace of the hat matrix."""
        return self.count - self.frame.shape[1] + self.lost(lams).sum(axis=-1)

    def coefficient_map(self, lam: float) -> FloatArray:
        """Return the size x points matrix from values to coefficients: R's ``y2cMap``."""
        matrix = (self._coefs.T * (1 - self.lost(lam))) @ self.frame.T
        return matrix if self.root_weights is None else matrix * self.root_weights

    def summarise(self, rows: FloatArray) -> FloatArray:
        """Return each row's level, its squared distance from the frame, and its coordinates."""
        summary = np.zeros((len(rows), 2 + self.frame.shape[1]))
        if self.constant is not None:
            # Taking out a level that is fitted exactly keeps the digits of values near 1e9.
            summary[:, 0] = rows[:, 0]
            rows = rows - rows[:, :1]
        if self.root_weights is not None:
            rows = rows * self.root_weights
        coordinates = np.matmul(rows, self.frame, out=summary[:, 2:])
        if self.count > self.frame.shape[1]:
            total = np.vecdot(rows, rows)
            outside = total - np.vecdot(coordinates, coordinates)
            if (outside < SMALL_RESIDUAL * total).any():
                residuals = rows - coordinates @ self.frame.T
                outside = np.vecdot(residuals, residuals)
            summary[:, 1] = outside
        return summary

    def search_terms(self, summary: FloatArray, lams: FloatArray) -> FloatArray:
        """Return the total weighted squared error, and residual freedom, at each lambda."""
        squares = np.einsum("ij,ij->j", summary[:, 2:], summary[:, 2:])
        errors = summary[:, 1].sum() + self.lost(lams) ** 2 @ squares
        return np.stack([errors, len(summary) * self.freedom(lams)])

    def finish(self, summary: FloatArray, lam: float) -> FloatArray:
        """Return each row's coefficients, and then its weighted squared error."""
        lost, coordinates = self.lost(lam), summary[:, 2:]
        level = np.zeros(self.basis.size) if self.constant is None else self.constant
        matrix = np.vstack([level, 0 * level, self._coefs * (1 - lost)[:, None]])
        result = np.empty((len(summary), self.basis.size + 1))
        np.matmul(summary, matrix, out=result[:, :-1])
        result[:, -1] = summary[:, 1] + coordinates**2 @ lost**2
        return result


def free_constant(basis: IntervalSpace, spectrum: PenaltySpectrum | None) -> FloatArray | None:
    """Return the coefficients of the function 1, if the basis holds it and it is not penalised."""
    one = basis.constant()
    if one is None or spectrum is None:
        return one
    parts = spectrum.coordinates @ one
    penalised = np.linalg.norm(parts[spectrum.null_size :])
    return one if penalised <= 1e-9 * np.linalg.norm(parts) else None

"""Smoothing of curves that share their points and weights.

In the penalty's orthonormal functions the problem is ‖y − Na − Bb‖² + λ‖b‖², where N holds what
the penalty leaves free. With N projected out and B = U diag(σ) Vᵀ, the fit keeps the share
σ²/(σ² + λ) of y along each column of U. One factorisation thus serves every curve and lambda.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.linalg.roots import dense, scaled_condition, solve_upper
from fdabridge.smoothing.search import Terms, spanning
from fdabridge.spaces import IntervalSpace, PenaltyLike
from fdabridge.spaces.basis import LARGEST_CONDITION
from fdabridge.spaces.spectrum import PenaltySpectrum, penalty_spectrum

# Below this share of a curve's sum of squares, a residual found by subtraction has lost digits.
SMALL_RESIDUAL = 1e-4


def underdetermined(basis: IntervalSpace, penalised: bool, whose: str) -> ValueError:
    """Return the error for points that do not pin down a curve."""
    remedy = (
        "Use a larger lambda, a penalty of lower order, or SparseFPCA for curves with few points."
        if penalised
        else 'Use a positive lambda (or lam="reml") with a penalty, or fewer basis functions.'
    )
    return ValueError(
        f"The fit is underdetermined: {whose} are too few, or leave too wide a gap, for "
        f"{basis!r}. {remedy}"
    )


class Summary(NamedTuple):
    """All that a fit needs of each curve: views of the columns of one table."""

    levels: FloatArray
    #: The squared distance from the frame.
    outside: FloatArray
    coordinates: FloatArray

    @classmethod
    def of(cls, table: FloatArray) -> "Summary":
        """Name the columns."""
        return cls(table[:, 0], table[:, 1], table[:, 2:])


class SharedPoints:
    """The factorised problem. ``penalty=None`` prepares for lambda 0 alone."""

    def __init__(
        self,
        points: FloatArray,
        basis: IntervalSpace,
        penalty: PenaltyLike | None,
        weights: FloatArray | None = None,
    ) -> None:
        self.basis = basis
        self.design = dense(basis.design(points))
        self.root_weights = None if weights is None else np.sqrt(weights)
        weighted = self.design if weights is None else self.design * np.sqrt(weights)[:, None]
        self.count = len(weighted) if weights is None else int(np.count_nonzero(weights))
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
        rank = min(int(np.count_nonzero(singular > noise)), self.count - self.n_free)
        self.determined = self.n_free + rank == basis.size
        #: σ²: the lambdas at which each direction is halved.
        self.critical_lambdas = singular[:rank] ** 2
        self.frame = np.hstack([frame, left[:, :rank]])
        self._coefs = np.hstack([unit, rough @ right[:rank].T / singular[:rank]]).T
        self.constant = free_constant(basis, spectrum)

    def candidates(self) -> FloatArray:
        """Return lambdas that run from interpolation to the penalty's null space."""
        if not self.critical_lambdas.size:
            return np.array([0.0 if self.determined else 1.0])
        return spanning(self.critical_lambdas[-1], self.critical_lambdas[0])

    def shrinkage(self, lams: float | FloatArray) -> FloatArray:
        """Return the share that each lambda takes from each direction of the frame."""
        lams = np.asarray(lams)[..., None]
        if not self.determined and not lams.all():
            raise underdetermined(self.basis, False, f"the {self.count} points")
        return lams / (np.concatenate([np.full(self.n_free, np.inf), self.critical_lambdas]) + lams)

    def freedom(self, lams: float | FloatArray) -> FloatArray:
        """Return the residual degrees of freedom: the points less the trace of the hat matrix."""
        return self.count - self.frame.shape[1] + self.shrinkage(lams).sum(axis=-1)

    def coefficient_map(self, lam: float) -> FloatArray:
        """Return the size x points matrix from values to coefficients: R's ``y2cMap``."""
        matrix = (self._coefs.T * (1 - self.shrinkage(lam))) @ self.frame.T
        return matrix if self.root_weights is None else matrix * self.root_weights

    def summarise(self, rows: FloatArray) -> FloatArray:
        """Return the table of the rows' `Summary`."""
        table = np.zeros((len(rows), 2 + self.frame.shape[1]))
        summary = Summary.of(table)
        if self.constant is not None:
            # Taking out a level that is fitted exactly keeps the digits of values near 1e9.
            summary.levels[:] = rows[:, 0]
            rows = rows - rows[:, :1]
        if self.root_weights is not None:
            rows = rows * self.root_weights
        coordinates = np.matmul(rows, self.frame, out=summary.coordinates)
        if self.count > self.frame.shape[1]:
            total = np.vecdot(rows, rows)
            outside = total - np.vecdot(coordinates, coordinates)
            if (outside < SMALL_RESIDUAL * total).any():
                residuals = rows - coordinates @ self.frame.T
                outside = np.vecdot(residuals, residuals)
            summary.outside[:] = outside
        return table

    def terms(self, table: FloatArray, lams: FloatArray) -> Terms:
        """Return the criteria's terms for summarised curves."""
        summary, shrinkage = Summary.of(table), self.shrinkage(lams)
        squares = np.einsum("ij,ij->j", summary.coordinates, summary.coordinates)
        with np.errstate(divide="ignore"):
            log_det = np.log(shrinkage[:, self.n_free :]).sum(axis=1)
        return Terms(
            errors=summary.outside.sum() + shrinkage**2 @ squares,
            penalised=summary.outside.sum() + shrinkage @ squares,
            freedom=len(table) * self.freedom(lams),
            log_det=len(table) * log_det,
            observations=len(table) * self.count,
            contrasts=len(table) * (self.count - self.n_free),
        )

    def coefficients(self, table: FloatArray, lam: float) -> FloatArray:
        """Return the coefficients of summarised curves."""
        matrix = np.zeros((table.shape[1], self.basis.size))
        rows = Summary.of(matrix.T)
        rows.levels[:] = 0.0 if self.constant is None else self.constant
        rows.coordinates[:] = self._coefs.T * (1 - self.shrinkage(lam))
        return table @ matrix

    def errors(self, table: FloatArray, lam: float) -> FloatArray:
        """Return the weighted squared error of each summarised curve."""
        summary = Summary.of(table)
        return summary.outside + summary.coordinates**2 @ self.shrinkage(lam) ** 2


def free_constant(basis: IntervalSpace, spectrum: PenaltySpectrum | None) -> FloatArray | None:
    """Return the coefficients of the function 1, if the basis holds it and it is not penalised."""
    one = basis.constant()
    if one is None or spectrum is None:
        return one
    parts = spectrum.coordinates @ one
    penalised = np.linalg.norm(parts[spectrum.null_size :])
    return one if penalised <= 1e-9 * np.linalg.norm(parts) else None

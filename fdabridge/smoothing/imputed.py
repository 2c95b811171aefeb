"""A shortcut for many curves with few gaps each, in any basis.

With R = I − H for whole curves, filling the gaps m of y with −(Rₘₘ)⁻¹(Ry)ₘ makes the whole curve's
fit that of the points seen. So each curve needs only a system as large as its gaps.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.smoothing.batches import Coordinates, Observations
from fdabridge.smoothing.gaps import CurveFits
from fdabridge.smoothing.search import Terms
from fdabridge.smoothing.shared_points import SharedPoints, Summary

# R is a points × points matrix.
MOST_POINTS = 2000
# Beyond this many gaps a coefficient, the normal equations are the smaller system.
MOST_GAPS = 2
# The filled values' relative error is about the machine's precision over Rₘₘ's least eigenvalue.
SMALLEST_EIGENVALUE = 1e-6
CURVES_AT_ONCE = 64


class Filled(NamedTuple):
    """Whole curves, and for each what its gaps change."""

    values: FloatArray
    #: log det Rₘₘ.
    log_det: FloatArray
    #: What the gaps take from n − tr H, and the gains at them; if they were asked for.
    lost_freedom: FloatArray
    noise_gains: FloatArray
    bias_gains: FloatArray


def _sound_log_dets(matrices: FloatArray) -> FloatArray | None:
    """Return log det of each Rₘₘ, or None if solving with one of them would lose digits."""
    try:
        log_dets = 2 * np.log(np.linalg.cholesky(matrices).diagonal(axis1=1, axis2=2)).sum(axis=1)
        # No eigenvalue exceeds 1, so none is below the determinant. The pivots give no such bound:
        # in a run of gaps they are all far above the least eigenvalue.
        doubtful = matrices[log_dets < np.log(SMALLEST_EIGENVALUE)]
        np.linalg.cholesky(doubtful - SMALLEST_EIGENVALUE * np.eye(matrices.shape[1]))
    except np.linalg.LinAlgError:
        return None
    return log_dets


class Imputed:
    """Fits by filling gaps. A method returns None where that would be slow or lose digits."""

    def __init__(self, coordinates: Coordinates, points: FloatArray, weights: FloatArray) -> None:
        self._solver = SharedPoints(points, coordinates.basis, coordinates.penalty, weights)
        self._weights, self._most = weights, MOST_GAPS * coordinates.basis.size

    def _residual_maker(self, kept: FloatArray, padding: int) -> FloatArray:
        """Return I − U diag(kept) Uᵀ, with further rows of the identity that padding points to."""
        frame = np.pad(self._solver.frame, ((0, padding), (0, 0)))
        return np.eye(len(frame)) - (frame * kept) @ frame.T

    def _filled(self, seen: Observations, lam: float, with_df: bool) -> Filled | None:
        missing, frame = seen.weights == 0, self._solver.frame
        counts = missing.sum(axis=1)
        if counts.max() > self._most or not (lam or self._solver.determined):
            return None
        shrinkage, padding, size = self._solver.shrinkage(lam), counts.max(), len(frame)
        once, twice = (self._residual_maker(1 - shrinkage**power, padding) for power in (1, 2))
        roots = np.sqrt(np.pad(self._weights, (0, padding), constant_values=1))
        values = np.pad(~missing * seen.values, ((0, 0), (0, padding)))
        hats = np.zeros(values.shape)
        hats[:, :size] = (
            values[:, :size] @ (roots[:size, None] * frame) * (1 - shrinkage)
        ) @ frame.T
        found = Filled(values[:, :size], *np.zeros((4, len(values))))
        # Each curve's gaps, and after them as much padding as makes all rows equally long.
        padded = np.hstack([missing, np.arange(padding) >= counts[:, None]])
        gaps = np.nonzero(padded)[1].reshape(len(values), padding)
        gapped = np.argsort(counts)[np.count_nonzero(counts == 0) :]
        for start in range(0, len(gapped), CURVES_AT_ONCE):
            rows = gapped[start : start + CURVES_AT_ONCE]
            own = gaps[rows, : counts[rows[-1]]]
            squares = own[:, :, None] * len(once) + own[:, None, :]
            matrices = once.take(squares)
            if (log_dets := _sound_log_dets(matrices)) is None:
                return None
            found.log_det[rows] = log_dets
            right = hats[rows[:, None], own][:, :, None]
            if with_df:
                inverses = np.linalg.inv(matrices)
                solved, product = inverses @ right, inverses @ twice.take(squares)
                added = own.shape[1] - counts[rows]
                found.lost_freedom[rows] = np.trace(product, axis1=1, axis2=2) - added
                total = (inverses.diagonal(axis1=1, axis2=2) - 1) / roots[own] ** 2
                noise = (np.vecdot(product, inverses) - 1) / roots[own] ** 2
                found.noise_gains[rows] = noise.max(axis=1)
                found.bias_gains[rows] = (total - noise).max(axis=1)
            else:
                solved = np.linalg.solve(matrices, right)
            values[rows[:, None], own] = solved[:, :, 0] / roots[own]
        return found

    def terms(self, seen: Observations, lams: FloatArray, with_df: bool) -> Terms | None:
        """Return the criteria's terms at a few positive lambdas. Only GCV needs df."""
        solver, missing = self._solver, seen.weights == 0
        free, each = solver.frame[:, : solver.n_free], []
        left = np.eye(solver.n_free) - np.tensordot(missing, free[:, :, None] * free[:, None], 1)
        for lam in lams:
            filled = self._filled(seen, lam, with_df)
            if filled is None:
                return None
            whole = solver.terms(solver.summarise(filled.values), np.array([lam]))
            log_det = whole.log_det - filled.log_det.sum() + np.linalg.slogdet(left).logabsdet.sum()
            freedom = whole.freedom - filled.lost_freedom.sum()
            each.append([whole.errors, whole.penalised, freedom, log_det])
        gaps = int(missing.sum())
        return Terms._make([*np.hstack(each), whole.observations - gaps, whole.contrasts - gaps])

    def fit(self, seen: Observations, lam: float) -> CurveFits | None:
        """Return the fits."""
        solver, filled = self._solver, self._filled(seen, lam, with_df=True)
        if filled is None:
            return None
        table, counts = solver.summarise(filled.values), np.count_nonzero(seen.weights, axis=1)
        coefs, shrinkage = solver.coefficients(table, lam), solver.shrinkage(lam)
        squares = (seen.weights > 0) * (seen.values - coefs @ solver.design.T) ** 2
        return CurveFits(
            coefs=coefs,
            errors=squares.sum(axis=1),
            weighted_errors=squares @ self._weights,
            penalties=Summary.of(table).coordinates ** 2 @ (shrinkage * (1 - shrinkage)),
            counts=counts,
            total_weights=seen.weights.sum(axis=1),
            df=counts - solver.freedom(lam) + filled.lost_freedom,
            noise_gains=filled.noise_gains,
            bias_gains=filled.bias_gains,
        )

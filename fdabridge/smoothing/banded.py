"""A shortcut for many curves in B-splines, or in a basis so small that one band holds it all."""

from functools import cached_property

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge.linalg.roots import dense
from fdabridge.smoothing.batches import Coordinates, Observations
from fdabridge.smoothing.equations import (
    LARGEST_SQUARED_CONDITION,
    Batch,
    Gains,
    describe_fits,
    solve_refined,
)
from fdabridge.smoothing.gaps import CurveFits
from fdabridge.smoothing.search import Terms
from fdabridge.smoothing.shared_points import SMALL_RESIDUAL

# A banded factor with no smaller pivot than this, relative to the diagonal, keeps half its digits.
SMALLEST_PIVOT = 1e-7
# The relative change of lambda by which λMPM = −λ dM/dλ is found.
LAMBDA_STEP = 1e-3
# Adding a penalty this many times the data's weight leaves half the digits of its null space.
LARGEST_STIFFNESS = 1e8
# Beyond this width, LAPACK on each curve is as fast.
WIDEST_FULL_BAND = 40


def band_of(matrix: FloatArray, width: int) -> FloatArray:
    """Return the (size, width) array whose row j holds the entries j, j + 1, ... of column j."""
    return np.column_stack([np.pad(np.diagonal(matrix, k), (0, k)) for k in range(width)])


def band_products(design: FloatArray, width: int) -> Matrix:
    """Return the band of the outer product of each row of a design: (size × width, points)."""
    padded = np.pad(design.T, ((0, width), (0, 0)))
    band = np.stack([design.T * padded[k : k + design.shape[1]] for k in range(width)], axis=1)
    band = band.reshape(-1, len(design))
    return sparse.csr_array(band) if width < design.shape[1] else band


class BandedEquations:
    """The equations factorised as LDLᵀ. Curves lie on the last axis, so each step serves them all.

    ``products`` is the (size, width, curves) band of AᵀWA, and ``penalty`` the matrix λP.
    """

    def __init__(self, products: FloatArray, penalty: FloatArray) -> None:
        size, width, count = products.shape
        self._products, self._penalty = products, penalty
        band = np.zeros((size + width, width, count))
        np.add(products, band_of(penalty, width)[:, :, None], out=band[:size])
        self._diagonal = band[:size, 0].copy()
        with np.errstate(divide="ignore", invalid="ignore"):
            for j in range(size):
                end = min(width, size - j)
                multipliers = band[j, 1:end] / band[j, 0]
                for k in range(1, end):
                    band[j + k, : end - k] -= band[j, k] * multipliers[k - 1 :]
                band[j, 1:end] = multipliers
        self._pivots, self._lower = band[:size, 0], band[:size, 1:]
        #: Whether each curve's factor can be trusted.
        self.sound = (self._pivots > SMALLEST_PIVOT * self._diagonal).all(axis=0)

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
    def inflation(self) -> float:
        """The largest variance inflation factor, which can be huge though no pivot is small."""
        return float((self._inverse[:, 0] * self._diagonal).max())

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


class Banded:
    """Fits by banded equations. A method returns None where they would lose too many digits."""

    def __init__(
        self, coordinates: Coordinates, points: FloatArray, probes: FloatArray, total_weight: float
    ) -> None:
        basis, penalty = coordinates.basis, coordinates.penalty
        self._coordinates, self._density = coordinates, coordinates.density(total_weight)
        self._penalty = 0 * basis.gram() if penalty is None else dense(basis.penalty(penalty))
        self._design, self._probes = basis.evaluate(points), basis.evaluate(probes)
        order = max(getattr(basis, "order", basis.size), 2)
        #: Whether the basis and the penalty are banded at all.
        self.narrow = order < basis.size and not np.triu(self._penalty, order).any()
        self.applies = self.narrow or 2 <= basis.size <= WIDEST_FULL_BAND
        self._width = order if self.narrow else basis.size

    @cached_property
    def _outer(self) -> Matrix:
        return band_products(self._design, self._width)

    def _equations(self, batch: Batch, lams: FloatArray) -> list[BandedEquations] | None:
        if lams.max() * self._coordinates.roughness[-1] > LARGEST_STIFFNESS * self._density:
            return None
        products = (self._outer @ batch.weights.T).reshape(len(self._penalty), self._width, -1)
        found = [BandedEquations(products, lam * self._penalty) for lam in lams]
        return found if all(equations.sound.all() for equations in found) else None

    def terms(self, seen: Observations, lams: FloatArray, with_df: bool) -> Terms | None:
        """Return the criteria's terms at a few positive lambdas. Only GCV needs df."""
        own, batch = self._coordinates, Batch(self._design, seen.weights, seen.values)
        found = self._equations(batch, lams)
        if found is None:
            return None
        right = batch.project(batch.values)
        total = np.vdot(batch.weights * batch.values, batch.values)
        errors, penalties, df, log_det = np.full((4, len(lams)), np.nan)
        for at, equations in enumerate(found):
            coefs = equations.solve(right)
            penalties[at] = np.vdot(coefs, equations.penalty_gradient(coefs))
            errors[at] = total - np.vdot(coefs, right) - penalties[at]
            if errors[at] < SMALL_RESIDUAL * total:
                errors[at] = np.vdot(batch.weights, (batch.values - batch.fitted(coefs)) ** 2)
            log_det[at] = equations.log_det()
            if with_df:
                df[at] = equations.df.sum()
        # In the penalty's functions, det⁺(I − H) = det(λP₊) det(NᵀWN) / det(AᵀWA + λP).
        free = self._design @ own.functions[:, : own.n_free]
        free_products = np.tensordot(batch.weights, free[:, :, None] * free[:, None, :], 1)
        each = np.log(np.outer(lams, own.roughness[own.n_free :])).sum(axis=1)
        each -= 2 * np.linalg.slogdet(own.functions).logabsdet
        log_det = len(right) * each + np.linalg.slogdet(free_products).logabsdet.sum() - log_det
        count = int(np.count_nonzero(batch.weights))
        contrasts = count - own.n_free * len(right)
        return Terms(errors, errors + penalties, count - df, log_det, count, contrasts)

    def fit(self, seen: Observations, lam: float) -> CurveFits | None:
        """Return the fits."""
        batch = Batch(self._design, seen.weights, seen.values)
        found = self._equations(batch, np.array([lam]))
        if found is None or found[0].inflation > LARGEST_SQUARED_CONDITION:
            return None
        coefs, residuals = solve_refined(batch, found[0], refinements=1)
        return describe_fits(batch, found[0], coefs, residuals, self._probes)

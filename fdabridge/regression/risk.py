"""Penalised normal equations, and their lambdas by the expected error on new curves.

With equations Ab = d, a diagonal penalty P, M = A + P, and V the covariance of d as estimated from
whole residual curves, the risk is bᵀAb − 2bᵀd + 2·tr(M⁻¹V) up to a constant. This is Mallows' Cp
for errors that are correlated along the curve, and close to leaving out one curve at a time.
"""

from typing import NamedTuple

import numpy as np
import scipy

from fdabridge._utils.checks import FloatArray

SCAN_STEPS = 12
# From a penalty that barely touches the roughest function to one that flattens the smoothest.
MARGIN = 1e3
# Bands come from a fit with little smoothing bias: its lambdas are this many times smaller,
UNDERSMOOTHING = 16
# and leave about this many functions free even where the estimate is a straight line.
FEWEST_FOR_BANDS = 12


class System(NamedTuple):
    """Normal equations for (terms, functions) coefficients, as a stack of independent systems.

    Scalar covariates leave one small system for each orthonormal function. Otherwise there is one.
    """

    matrices: FloatArray
    right: FloatArray
    roughness: FloatArray

    def stacked(self, values: FloatArray) -> FloatArray:
        """Lay (..., terms, functions) out as (systems, unknowns, ...)."""
        rows = values.reshape(-1, *self.right.shape)
        return (
            rows.T if len(self.matrices) > 1 else rows.reshape(len(rows), 1, -1).transpose(1, 2, 0)
        )

    def unstacked(self, values: FloatArray) -> FloatArray:
        """Undo `stacked`, with one leading axis."""
        rows = values.T if len(self.matrices) > 1 else values[0].T
        return rows.reshape(-1, *self.right.shape)

    def penalty(self, lams: FloatArray) -> FloatArray:
        """Return the stacked diagonal of P."""
        return self.stacked(np.outer(lams, self.roughness))

    def inverse(self, lams: FloatArray) -> FloatArray:
        """Return M⁻¹, scaling first so that a huge penalty costs no digits."""
        matrices = self.matrices + self.penalty(lams) * np.eye(self.matrices.shape[1])
        scale = np.diagonal(matrices, axis1=1, axis2=2)[..., None] ** -0.5
        scale = scale * scale.mT
        return np.linalg.inv(matrices * scale) * scale

    def solve(self, inverse: FloatArray, right: FloatArray) -> FloatArray:
        """Apply M⁻¹ to (..., terms, functions) right sides."""
        return self.unstacked(inverse @ self.stacked(right))

    def edf(self, inverse: FloatArray) -> FloatArray:
        """Return the degrees of freedom of each term."""
        return self.unstacked(np.vecdot(inverse, self.matrices)[..., None])[0].sum(axis=1)

    def _sizes(self) -> FloatArray:
        return self.unstacked(np.diagonal(self.matrices, axis1=1, axis2=2)[..., None])[0].mean(1)

    def lighter(self, lams: FloatArray) -> FloatArray:
        """Return the lambdas of the fit that bands are made from."""
        roughness = self.roughness[:FEWEST_FOR_BANDS][-1]
        return np.minimum(lams / UNDERSMOOTHING, self._sizes() / (roughness or 1.0))

    def lam_limits(self) -> tuple[FloatArray, FloatArray]:
        """Return the least and the greatest lambda of each term that make any difference."""
        sizes = self._sizes()
        positive = self.roughness[self.roughness > 0]
        least, most = (positive[0], positive[-1]) if len(positive) else (1.0, 1.0)
        return sizes / most / MARGIN, sizes / least * MARGIN


def choose_lambdas(system: System, scores: FloatArray) -> FloatArray:
    """Minimise the risk, where the cross-products of ``scores`` are V."""
    spread, right = system.stacked(scores), system.stacked(system.right)
    if spread.shape[2] > spread.shape[1]:
        spread = np.asarray(np.linalg.qr(spread.mT, mode="r")).mT
    low, high = np.log(system.lam_limits())
    pilot = system.inverse(np.exp(low))
    start, unit = pilot @ right, np.sum(spread * (pilot @ spread))
    if not (unit > 0 and system.roughness.any()):
        return np.exp(low)
    slope, unit = system.matrices @ start - right, unit / system.right.size

    def risk(logs: FloatArray) -> tuple[float, FloatArray]:
        lams = np.exp(logs)
        inverse, penalty = system.inverse(lams), system.penalty(lams)
        # Measuring from the pilot keeps a large mean from swamping the differences.
        step = -inverse @ (penalty * start + slope)
        coefs, influence = start + step, inverse @ spread
        value = np.sum(step * (system.matrices @ step + 2 * slope)) + 2 * np.sum(spread * influence)
        slopes = coefs * (inverse @ (penalty * coefs)) - np.sum(influence**2, 2, keepdims=True)
        return value / unit, 2 * system.unstacked(penalty * slopes)[0].sum(axis=1) / unit

    # Each term's slope along a common path shows where its own risk is least, past local minima.
    path = np.linspace(low, high, SCAN_STEPS)
    values, slopes = map(np.array, zip(*map(risk, path), strict=True))
    climbs = np.cumsum(slopes, axis=0) - slopes / 2
    own = path[climbs.argmin(axis=0), np.arange(len(low))]
    first = own if risk(own)[0] < values.min() else path[values.argmin()]
    limits = list(zip(low, high, strict=True))
    options = {"gtol": 1e-3, "ftol": 1e-7}
    return np.exp(scipy.optimize.minimize(risk, first, jac=True, bounds=limits, options=options).x)

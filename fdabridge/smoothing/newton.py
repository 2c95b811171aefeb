"""Penalised least squares for y ≈ Zβ + f(θ), many curves at once, where f is exp W or ∫exp W.

Each curve takes Levenberg-Marquardt steps, damped by the L2 norm of the change in W. They begin as
Gauss-Newton steps. Once progress slows, the residuals' curvature is added: where a constraint
binds, residuals stay large, and Gauss-Newton alone would crawl.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge.smoothing.equations import Batch, balanced
from fdabridge.smoothing.exp_integral import Exp, ExpIntegral, Rows

MOST_STEPS = 300
# A step that lowers the criterion by less than this share ends the Gauss-Newton phase.
SLOW_PROGRESS = 0.02
# The share of the values' sum of squares below which a criterion is rounding error.
EXACT_FIT = 1e-14


class Problem(NamedTuple):
    """Some curves and their model. A row of parameters holds β and then θ."""

    model: Exp | ExpIntegral
    #: Z, of shape (points, covariates).
    covariates: FloatArray
    weights: FloatArray
    values: FloatArray

    def residuals(self, parameters: FloatArray, rows: Rows = slice(None)) -> FloatArray:
        """Return what the model leaves of the values."""
        beta, theta = np.hsplit(parameters, [self.covariates.shape[1]])
        return self.values[rows] - beta @ self.covariates.T - self.model.values(theta, rows)

    def linearised(self, parameters: FloatArray, rows: Rows = slice(None)) -> Batch:
        """Return the linear problem for a change in the parameters."""
        beta, theta = np.hsplit(parameters, [self.covariates.shape[1]])
        fitted, jacobian = self.model.linearise(theta, rows)
        covariates = np.broadcast_to(self.covariates, (len(theta), *self.covariates.shape))
        residuals = self.values[rows] - beta @ self.covariates.T - fitted
        return Batch(np.concatenate([covariates, jacobian], axis=2), self.weights[rows], residuals)


class Minimum(NamedTuple):
    """Where the steps ended."""

    parameters: FloatArray
    converged: BoolArray


def minimise(
    problem: Problem, start: FloatArray, stiffness: FloatArray, width: float, tolerance: float
) -> Minimum:
    """Minimise Σ weight × residual² + Σ stiffness × parameter², to a relative tolerance.

    θ holds orthonormal coordinates of W, on a domain of this width.
    """
    parameters, first = start.copy(), problem.covariates.shape[1]
    latent = np.arange(first, len(stiffness))

    def criterion(trial: FloatArray, rows: Rows) -> FloatArray:
        squares = problem.residuals(trial, rows) ** 2
        return np.vecdot(problem.weights[rows], squares) + trial**2 @ stiffness

    least = criterion(parameters, slice(None))
    floor = EXACT_FIT * np.vecdot(problem.weights, problem.values**2) + np.finfo(float).tiny ** 0.5
    damping = np.full(len(start), 0.01)
    second_order, converged = np.zeros((2, len(start)), bool)
    for _ in range(MOST_STEPS):
        rows = np.flatnonzero(~converged)
        if not rows.size:
            break
        own = parameters[rows]
        batch = problem.linearised(own, rows)
        gradient = batch.project(batch.values) - stiffness * own
        hessian = (batch.design.mT * batch.weights[:, None]) @ batch.design
        if (slow := second_order[rows]).any():
            factors = (batch.weights * batch.values)[slow]
            curvature = problem.model.curvature(own[slow, first:], factors, rows[slow])
            hessian[slow, first:, first:] -= curvature
        hessian[:, latent, latent] += (damping * least / width)[rows, None]
        matrices, scales = balanced(hessian, stiffness)
        step = scales * np.linalg.solve(matrices, (scales * gradient)[:, :, None])[:, :, 0]
        promised, before = np.vecdot(gradient, step), least[rows]
        after = criterion(own + step, rows)
        gain = before - after
        better = (gain > 0) & (promised > 0)
        parameters[rows[better]] += step[better]
        least[rows[better]] = after[better]
        second_order[rows] |= better & (gain < SLOW_PROGRESS * before)
        damping[rows] *= np.select([~better, gain > promised / 2], [8.0, 0.2], 1.5)
        damping[rows[~better]] = np.maximum(damping[rows[~better]], 1e-6)
        converged[rows] = np.abs(promised) <= tolerance * before + floor[rows]
    return Minimum(parameters, converged)

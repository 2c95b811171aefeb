"""Noise whose variance changes with time: its logarithm is a spline, with a prior like the rest.

The squared residuals at each time, over their degrees of freedom, are fitted by a gamma regression.
"""

from dataclasses import replace

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.prior import (
    cavities,
    choose_variances,
    first_variances,
    log_volume,
    penalised_inverse,
)
from fdabridge.pca.latent.problem import Variable
from fdabridge.pca.latent.residuals import Residuals
from fdabridge.pca.latent.splines import harmonics

NEWTON_STEPS = 3
# The variance is held above this share of its geometric mean. Otherwise times at which the values
# do not vary at all, such as counts that start at zero, would outweigh all others.
QUIET = 0.1
# A root mean square change of the log variance that is not worth another fit, however certain.
IMMATERIAL = 0.1
# The prior variance of the level, which is all but free.
LEVEL_VARIANCE = 100.0


def _with_free_level(variances: FloatArray) -> FloatArray:
    return np.append(LEVEL_VARIANCE, variances[1:])


def reshaped_noise(residuals: Residuals) -> tuple[Variable, float]:
    """Return the variable with a better shape of noise, and the gain to be expected of it."""
    squares, free = residuals.values * residuals.values, residuals.degrees_of_freedom()
    if (hidden := residuals.observations.bound_variances) is not None:
        squares = squares + hidden * (np.exp(-residuals.log_variances) / residuals.noise)
    sums, each = squares.sum(axis=0), free / np.maximum(residuals.observations.per_time, 1)
    level = sums.sum() / free.sum() + 1e-150
    sums = sums / level
    # Heavy tails are not a change of variance, so the squares' own spread scales the evidence.
    spread = (squares * squares).sum() / level**2 - 2 * sums @ each + free @ each
    excess = max(1.0, spread / (2 * free @ each))
    # The scores take up part of any change. Where they take up most, a full step would overshoot.
    elasticity = np.maximum(each, 0.5)
    weights = free * elasticity / 2 / excess
    present = residuals.log_variances - np.average(residuals.log_variances, weights=weights)
    sums += QUIET * free * np.exp(-present)
    sums *= free.sum() / sums.sum()
    frame = harmonics(residuals.design.shape[1])
    design, logs, variances = residuals.design @ frame, present, first_variances(len(frame))
    for _ in range(NEWTON_STEPS):
        expected = sums * np.exp(elasticity * (present - logs))
        working = (weights + elasticity * expected / 2 / excess) / 2
        information = design.T * working @ design
        pulls = ((expected - free) / 2 / excess + working * logs) @ design
        covariance = penalised_inverse(information, _with_free_level(variances))
        precisions, cavity_pulls = cavities(information, covariance, pulls)
        precisions[0] = cavity_pulls[0] = 0
        variances = choose_variances(precisions[None], cavity_pulls[None])
        coordinates = penalised_inverse(information, _with_free_level(variances)) @ pulls
        logs = design @ coordinates
    cost = log_volume(information[1:, 1:], variances[1:])
    cost += float(coordinates[1:] ** 2 @ (1 / variances[1:])) / 2
    centre = np.average(logs, weights=weights)
    gain = float(weights @ ((logs - centre - present) ** 2 - IMMATERIAL**2)) / 2
    if not residuals.variable.noise_shape.any():
        gain -= cost
    shape = frame @ coordinates - centre
    return replace(residuals.variable, noise_shape=shape, noise_cost=cost), gain

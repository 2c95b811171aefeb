"""Noise whose variance changes with time: its logarithm is σ²'s plus a smooth spline.

Counts that start at zero are the usual case. Under one variance for all times, such quiet stretches
would pull it towards zero, and the components would then chase the noise elsewhere.
"""

from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.linalg.roots import dense, scale_rows
from fdabridge.pca.latent.likelihood import Block, Posterior, split
from fdabridge.spaces.spectrum import PenaltySpectrum

# The logarithm of the variance stays this close to its mean.
LARGEST_DEPARTURE = 4.0


class Observations(NamedTuple):
    """The splines at all times, the standardised values, and where each subject starts."""

    design: Any
    values: FloatArray
    offsets: Any

    def log_variances(self, shape: FloatArray) -> FloatArray:
        """Return the logarithm of each value's noise variance, relative to σ²."""
        return (self.design @ shape).clip(-LARGEST_DEPARTURE, LARGEST_DEPARTURE)

    def blocks(self, shape: FloatArray) -> list[Block]:
        """Return the subjects in blocks, scaled so that all values have the same noise."""
        if not shape.any():
            return split(*self)
        roots = np.exp(-self.log_variances(shape) / 2)
        return split(scale_rows(self.design, roots), self.values * roots, self.offsets)


class NoiseStep(NamedTuple):
    """A new shape, the log-likelihood that it should gain, and its degrees of freedom."""

    shape: FloatArray
    gain: float
    df: float


def noise_step(
    data: Observations, posteriors: list[Posterior], spectrum: PenaltySpectrum, shape: FloatArray
) -> NoiseStep:
    """Take one penalised scoring step, smoothed by approximate marginal likelihood."""
    roughness, functions, _ = spectrum
    free = np.concatenate([1 - one.leverages() for one in posteriors])
    squares = np.concatenate([one.residuals**2 / one.parameters.noise for one in posteriors])
    # Heavy tails are not a change of variance, so the scores' own spread scales the information.
    excess = max(1.0, np.sum((squares - free) ** 2) / (2 * free @ free))
    weights, scores = free**2 / 2 / excess, (squares - free) / 2 / excess
    information = functions.T @ dense(scale_rows(data.design, weights).T @ data.design) @ functions
    pull = (scores + weights * data.log_variances(shape)) @ data.design @ functions
    rough = roughness[roughness > 0]
    lams = weights.sum() * np.geomspace(1 / rough[-1], 100 / rough[0], 12)
    matrices = information + lams[:, None, None] * np.diag(roughness + 1e-9 * rough[0])
    inverses = np.linalg.inv(matrices)
    evidence = inverses @ pull @ pull - np.linalg.slogdet(matrices)[1] + len(rough) * np.log(lams)
    inverse = inverses[evidence.argmax()]
    new = functions @ inverse @ pull
    new -= (data.design @ new).mean()
    change = data.log_variances(new) - data.log_variances(shape)
    change -= change @ weights / weights.sum()
    return NoiseStep(new, float(weights @ change**2 / 2), float(np.vdot(inverse, information)) - 1)

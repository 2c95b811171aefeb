"""A fit's residuals at each measurement, which the sufficient statistics cannot show."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import BoolArray, FloatArray, IntArray, Matrix
from fdabridge.pca.latent import bands
from fdabridge.pca.latent.estimate import Estimate
from fdabridge.pca.latent.splines import WARP_POINTS, harmonics
from fdabridge.pca.latent.statistics import REACH, pair_products, windows

# An even sample of the curves is checked if there are more measurements or curves than these.
MOST_VALUES = 150_000
MOST_CURVES = 3000
HELD_OUT_VALUES = 5000
# Times within this share of the domain are close, even if the knots are closer still.
CLOSE = 0.02


class HeldOut(NamedTuple):
    """Some measurements, each predicted from its curve's others."""

    curves: IntArray
    #: Absolute, and in units of their standard deviations.
    errors: FloatArray
    variances: FloatArray
    is_last: BoolArray


class Residuals:
    """The residuals of one variable, each divided by the standard deviation of its noise."""

    def __init__(self, estimate: Estimate, position: int) -> None:
        self.variable = variable = estimate.problem.variables[position]
        self.estimate, self.position = estimate, position
        self.posterior, self.noise = estimate.posterior, float(estimate.state.noise[position])
        self.spread = float(estimate.problem.spreads(estimate.state)[position])
        self.rows = estimate.problem.statistics.rows[position]
        observations = variable.observations
        seen = np.flatnonzero(observations.counts)
        count = min(MOST_CURVES, max(20, MOST_VALUES * len(seen) // observations.counts.sum()))
        self.curves = seen[np.unique(np.linspace(0, len(seen) - 1, int(count)).astype(np.intp))]
        self.observations = sample = observations.subset(self.curves)
        same_times = sample.times is observations.times
        self.design = variable.design if same_times else variable.basis.design(sample.times)
        self.log_variances = self.design @ variable.noise_shape
        self.weights = self.posterior.weights[self.curves]
        fitted = sample.evaluate(self.weights @ self.posterior.functions[self.rows].T, self.design)
        scales = np.exp(-self.log_variances / 2) / np.sqrt(self.noise)
        self.values = (sample.values - fitted) * scales

    @cached_property
    def warped_times(self) -> FloatArray:
        """The times on the scale from 0 to 1 on which the knots are even."""
        return np.interp(self.observations.times, self.variable.warp, WARP_POINTS)

    @cached_property
    def leverages(self) -> Matrix:
        """The weight of each measurement in its own fitted value, through its curve's scores."""
        posterior, curves = self.posterior, self.posterior.statistics.curves
        used, places = np.unique(curves.pattern[self.curves], return_inverse=True)
        factors = posterior.functions[self.rows, posterior.columns.random]
        covariances = posterior.covariance_sums[used] / curves.counts[used, None, None]
        local = (factors @ covariances).swapaxes(0, 1) @ windows(factors)[:, REACH:].mT
        local[:, :, 1:] *= 2
        local = local.swapaxes(0, 1).reshape(len(used), -1)[places]
        variances = self.observations.evaluate(local, pair_products(self.design))
        return variances * (np.exp(-self.log_variances) / self.noise)

    def degrees_of_freedom(self) -> FloatArray:
        """Return the measurements at each time, less what the scores and the functions take."""
        counts = self.observations.per_time
        free = np.maximum(counts - self.leverages.sum(axis=0), 0)
        frame = harmonics(self.design.shape[1])
        covariance = self.estimate.unabsorbed_covariance
        through = self.design @ (frame @ covariance[self.rows, self.rows] @ frame.T)
        variances = np.vecdot(through, self.design.toarray()) * np.exp(-self.log_variances)
        return free / (1 + variances / self.noise * free / np.maximum(counts, 1))

    def correlated_share(self) -> float:
        """Return the share of the noise that close times have in common, and so is no noise."""
        pairs, squares = self.observations.neighbours(self.values)
        close = np.diff(self.warped_times) < max(0.5 / self.variable.basis.size, CLOSE)
        count = pairs @ close
        if not count:
            return 0.0
        white = squares @ close / (2 * count)
        return float(max(0, 1 - white * (1 + 2 * np.sqrt(3 / count))))

    @cached_property
    def _held_out(self) -> HeldOut:
        curves, places, last = self.observations.some_entries(HELD_OUT_VALUES)
        residuals = self.observations.entries(self.values, curves, places)
        free = np.maximum(1 - self.observations.entries(self.leverages, curves, places), 1e-9)
        variances = self.noise * np.exp(self.log_variances[places]) / free
        return HeldOut(self.curves[curves], np.abs(residuals) / np.sqrt(free), variances, last)

    def prediction_error(self) -> float:
        """Return the mean squared error of predicting values from their curves' others."""
        return float(np.mean(self._held_out.errors**2 * self._held_out.variances))

    def held_out_errors(self, tail_df: float) -> tuple[FloatArray, FloatArray]:
        """Return how far values lie from what their curves' others predict, as normal deviates.

        The second array is for the last value of each curve, and the first for the rest.
        """
        curves, errors, _, last = self._held_out
        squares, counts = (one[curves] for one in bands.distances(self.posterior, self.position))
        errors = bands.normal_deviates(
            errors, tail_df, (squares - errors**2).clip(min=0), counts - 1
        )
        return errors[~last], errors[last & (counts > 1)]

"""Checks of a fit against its residuals: detail that the splines miss, and the shape of the noise."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import fft, sparse

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge.linalg.roots import dense
from fdabridge.pca.latent import bands
from fdabridge.pca.latent.ascent import Estimate
from fdabridge.pca.latent.prior import (
    cavities,
    choose_variances,
    first_variances,
    log_volume,
    penalised_inverse,
)
from fdabridge.pca.latent.problem import Variable
from fdabridge.pca.latent.ranks import NEGLIGIBLE
from fdabridge.pca.latent.splines import WARP_POINTS, harmonics
from fdabridge.pca.latent.statistics import REACH, pair_products, reweighted, windows

# An even sample of the curves is checked if there are more measurements or curves than these.
MOST_VALUES = 150_000
MOST_CURVES = 3000
HELD_OUT_VALUES = 5000
MOST_BINS = 1024
# Cubic splines follow a wave well with this many a cycle.
SPLINES_A_CYCLE = 3.5
# In log-likelihood. An alarm only starts a trial, which the criterion then judges.
ALARM = 6.0
# Times at which the values do not vary at all would otherwise outweigh all others.
QUIET = 0.2
GATE = 2
IMMATERIAL = 0.1


class Residuals:
    """The residuals of one variable, each divided by the standard deviation of its noise."""

    def __init__(self, estimate: Estimate, position: int) -> None:
        self.variable = variable = estimate.problem.variables[position]
        self.estimate, self.position = estimate, position
        self.posterior, self.noise = estimate.posterior, float(estimate.state.noise[position])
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

    def wanted_splines(self) -> int:
        """Return how many splines the periodogram of the residuals asks for."""
        size, most = self.variable.basis.size, self.variable.distinct_times + 2
        highest = int(min(most / 2, self.observations.counts.sum() / 8, MOST_BINS / 4))
        lowest = int(size / SPLINES_A_CYCLE) + 1
        if self.variable.fixed_size or size >= most or highest < lowest + 1:
            return size
        count = len(self.warped_times)
        bins = fft.next_fast_len(3 * highest, real=True)
        places = np.minimum(self.warped_times * bins, bins - 1).astype(np.intp)
        binning = sparse.csr_array((np.ones(count), places, np.arange(count + 1)), (count, bins))
        waves = fft.rfft(dense(self.values @ binning).astype(np.float32))[:, lowest : highest + 1]
        power = waves.real**2 + waves.imag**2
        # Detail missing from a function of the model: these ratios are exponential if none is.
        weights = self.weights.T.astype(np.float32)
        coherent = np.abs(weights @ waves) ** 2 / (weights**2 @ power + 1e-20)
        # A factor that lies beyond the splines altogether: these excesses are standard normal.
        excess = power - power.mean(axis=1, keepdims=True)
        excess = excess.sum(axis=0) / np.sqrt(np.mean(excess**2, axis=1).sum() + 1e-20)
        needed, start = size, 0
        while start < len(excess):
            band = slice(start, start + 1 + (lowest + start) // 2)
            width = len(excess[band])
            ratios = np.maximum([*coherent[:, band].mean(axis=1), coherent[:, band].mean()], 1)
            gains = width * (ratios - 1 - np.log(ratios))
            gains[-1] *= len(coherent)
            peak = max(coherent[:, band].max() - np.log(coherent.size) / 2, 0)
            outside = max(excess[band].max(), excess[band].sum() / np.sqrt(width), 0) ** 2 / 2
            share = 2 * self.noise * np.sum(power[:, band]) / np.sum(self.observations.counts**2)
            if (
                max(gains.max(), peak, outside)
                > ALARM + 2 * SPLINES_A_CYCLE * (lowest + start + width) / size
                and share > NEGLIGIBLE / 10
            ):
                needed = int(SPLINES_A_CYCLE * (lowest + start + width))
                if needed > 2 * size:
                    break
            start = band.stop
        return size if needed <= size else min(most, max(needed, int(1.5 * size)))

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

    def _residual_df(self) -> FloatArray:
        """Return the measurements at each time, less what the scores and the functions take."""
        counts, state = self.observations.per_time, self.estimate.state
        free = np.maximum(counts - self.leverages.sum(axis=0), 0)
        frame = harmonics(self.design.shape[1])
        covariance = np.tensordot(state.dispersions()[:, 0], self.estimate.covariance, 1)
        through = self.design @ (frame @ covariance[self.rows, self.rows] @ frame.T)
        variances = self.design.multiply(through).sum(axis=1) * np.exp(-self.log_variances)
        return free / (1 + variances / self.noise * free / np.maximum(counts, 1))

    def reshaped_noise(self) -> tuple[Variable, float]:
        """Take a scoring step for the log noise variance, and return it with its expected gain."""
        counts, squares = self.observations.per_time, self.values * self.values
        free = self._residual_df()
        sums = squares.sum(axis=0)
        level = sums.sum() / free.sum()
        sums, each = sums / level, free / np.maximum(counts, 1)
        # Heavy tails are not a change of variance, so the squares' own spread scales the evidence.
        spread = (squares * squares).sum() / level**2 - 2 * sums @ each + free @ each
        weights = free * each / 2
        excess = max(1.0, spread / (4 * weights.sum()))
        relative = self.log_variances - weights @ self.log_variances / weights.sum()
        sums = sums + QUIET * free * np.exp(-relative)
        scores, weights = (sums - free * sums.sum() / free.sum()) / 2 / excess, weights / excess
        frame = harmonics(self.design.shape[1])
        gram = dense(reweighted(self.design, weights).T @ self.design)
        information = frame.T @ gram @ frame
        information -= np.outer(information[0], information[0]) / information[0, 0]
        pulls = (scores + weights * relative) @ self.design @ frame
        variances = first_variances(len(frame))
        for _ in range(3):
            covariance = penalised_inverse(information, variances)
            precisions, cavity_pulls = cavities(information, covariance, pulls)
            variances = choose_variances(precisions[None], cavity_pulls[None])
        coordinates = penalised_inverse(information, variances) @ pulls
        cost = log_volume(information, variances) + coordinates**2 @ (1 / variances) / 2
        shape = frame @ coordinates
        shape -= weights @ (self.design @ shape) / weights.sum()
        change = np.clip(shape - self.variable.noise_shape, -2, 2)
        moves = self.design @ change
        moves -= weights @ moves / weights.sum()
        gain = weights @ (moves**2 - IMMATERIAL**2) / 2
        if not self.variable.noise_shape.any():
            gain -= cost + GATE
        shape = self.variable.noise_shape + change
        return replace(self.variable, noise_shape=shape, noise_cost=float(cost)), float(gain)

    def correlated_share(self) -> float:
        """Return the share of the noise that close times have in common, and so is no noise."""
        pairs, squares = self.observations.neighbours(self.values)
        close = np.diff(self.warped_times) < 0.5 / self.variable.basis.size
        count = pairs @ close
        if not count:
            return 0.0
        white = squares @ close / (2 * count)
        return float(max(0, 1 - white * (1 + 2 * np.sqrt(3 / count))))

    def held_out_errors(self, tail_df: float) -> tuple[FloatArray, FloatArray]:
        """Return how far values lie from what their curves' others predict, as normal deviates.

        The second array is for the last value of each curve, and the first for the rest.
        """
        curves, places, last = self.observations.some_entries(HELD_OUT_VALUES)
        residuals, leverages = (self.observations.entries(one, curves, places) for one in (self.values, self.leverages))
        errors = np.abs(residuals) / np.sqrt(np.maximum(1 - leverages, 1e-9))
        squares, counts = (one[self.curves[curves]] for one in bands.distances(self.posterior, self.position))
        errors = bands.normal_deviates(errors, tail_df, (squares - errors**2).clip(min=0), counts - 1)
        return errors[~last], errors[last & (counts > 1)]

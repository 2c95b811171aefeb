"""Detail that the splines miss, from the periodogram of each curve's residuals in warped time.

If the mean or a factor has more detail, the residuals' Fourier coefficients correlate with that
function's weights. If a whole factor lies beyond the splines, some frequencies have more power
than the rest. Either is only an alarm: it starts a trial, which the criterion then judges.
"""

import numpy as np
from scipy import fft, sparse

from fdabridge.linalg.roots import dense
from fdabridge.pca.latent.ranks import NEGLIGIBLE
from fdabridge.pca.latent.residuals import Residuals

# Cubic splines follow a wave well with this many a cycle.
SPLINES_A_CYCLE = 3.5
MOST_CYCLES = 256
GROWTH = 1.6
SATURATED = 0.88
# In log-likelihood, to which is added twice the factor by which the splines would grow.
ALARM = 6.0


def _fourier_coefficients(residuals: Residuals, highest: int) -> np.ndarray:
    count, bins = len(residuals.warped_times), fft.next_fast_len(3 * highest, real=True)
    places = np.minimum(residuals.warped_times * bins, bins - 1).astype(np.intp)
    binning = sparse.csr_array((np.ones(count), places, np.arange(count + 1)), (count, bins))
    return fft.rfft(dense(residuals.values @ binning).astype(np.float32))[:, : highest + 1]


def wanted_splines(residuals: Residuals) -> int:
    """Return how many splines the residuals ask for."""
    variable, counts = residuals.variable, residuals.observations.counts
    size, most = variable.basis.size, variable.distinct_times + 2
    lowest, highest = (
        int(size / SPLINES_A_CYCLE) + 1,
        int(min(most / 2, counts.sum() / 8, MOST_CYCLES)),
    )
    if variable.fixed_size or size >= most or highest <= lowest:
        return size
    waves = _fourier_coefficients(residuals, highest)[:, lowest:]
    power, weights = waves.real**2 + waves.imag**2, residuals.weights.T.astype(np.float32)
    # With nothing missing, these ratios are standard exponential, and the excesses standard normal.
    coherent = np.abs(weights @ waves) ** 2 / (weights**2 @ power + 1e-20)
    excess = power - power.mean(axis=1, keepdims=True)
    excess = excess.sum(axis=0) / np.sqrt(np.mean(excess**2, axis=1).sum() + 1e-20)
    shares = 2 * residuals.noise / residuals.spread * power.sum(axis=0) / (counts @ counts)
    needed, start = size, 0
    while start < len(excess) and needed <= GROWTH * size:
        band = slice(start, min(start + 1 + (lowest + start) // 2, len(excess)))
        width, splines = band.stop - start, int(SPLINES_A_CYCLE * (lowest + band.stop))
        ratios = np.maximum([*coherent[:, band].mean(axis=1), coherent[:, band].mean()], 1)
        spread_out = width * (ratios - 1 - np.log(ratios))
        spread_out[-1] *= len(coherent)
        peak = coherent[:, band].max() - np.log(coherent.size) / 2
        beyond = max(excess[band].max(), excess[band].sum() / np.sqrt(width), 0) ** 2 / 2
        material = np.sum(shares[band] - np.median(shares)) / np.sqrt(width) > NEGLIGIBLE * len(
            weights
        )
        alarming = max(spread_out.max(), peak, material * beyond) > ALARM + 2 * splines / size
        if alarming and shares[band].sum() > NEGLIGIBLE:
            needed = splines
        start = band.stop
    return size if needed <= size else min(most, max(needed, int(GROWTH * size)))


def saturated_splines(residuals: Residuals) -> int:
    """Return more splines if some function uses nearly all the freedom of those that it has."""
    estimate, variable = residuals.estimate, residuals.variable
    used = np.vecdot(estimate.covariance, estimate.information)[:, residuals.rows].sum(axis=1)
    size = variable.basis.size
    if variable.fixed_size or used.max() < SATURATED * size:
        return size
    return max(size, min(variable.distinct_times + 2, int(GROWTH * size)))

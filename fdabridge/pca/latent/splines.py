"""The splines of one variable, and the orthonormal functions in which their prior is diagonal.

Time is warped so that a quarter of the knots follow the measurements and the rest are even.
Smoothness is measured in the warped time: a function may bend faster where it was measured more
often.
"""

from functools import lru_cache

import numpy as np
from scipy.interpolate import BPoly

from fdabridge._utils.checks import FloatArray, frozen
from fdabridge.pca.latent.observations import Observations
from fdabridge.spaces import BSpline
from fdabridge.spaces.spectrum import penalty_spectrum

PENALTY = 3
# A stronger warp bends simple functions, which costs accuracy where visits thin out.
WARP_SHARE = 0.25
# The degree of the Bernstein polynomial that smooths the warp.
WARP_DEGREE = 12
WARP_POINTS = np.linspace(0, 1, 201)
_BERNSTEIN = BPoly(np.eye(WARP_DEGREE + 1)[:, None], [0, 1])(WARP_POINTS)
# For values of variance 1, the weight of each departed curve in `dropout_ridge`.
DROPOUT_WEIGHT = 0.05
DROPOUT_POINTS = 100


def time_warp(observations: Observations, domain: tuple[float, float]) -> FloatArray:
    """Return the times that correspond to `WARP_POINTS`."""
    times = np.linspace(*domain, 1025)
    counts = np.histogram(observations.times, 1024, domain, weights=observations.per_time)[0]
    measured, even = np.append(0, counts.cumsum()) / counts.sum(), np.linspace(0, 1, len(times))
    shares = WARP_SHARE * measured + (1 - WARP_SHARE) * even
    return _BERNSTEIN @ np.interp(np.linspace(0, 1, WARP_DEGREE + 1), shares, times)


def warped_splines(warp: FloatArray, domain: tuple[float, float], size: int) -> BSpline:
    """Return cubic splines whose knots are even in the warped time."""
    return BSpline(domain, knots=np.interp(np.linspace(0, 1, size - 2)[1:-1], WARP_POINTS, warp))


@lru_cache(maxsize=16)
def harmonics(size: int) -> FloatArray:
    """Return the coefficients, as columns, of orthonormal functions with 0, 1, 2, … zeros."""
    even = BSpline((0, 1), size)
    spectrum = penalty_spectrum(even, PENALTY)
    functions = np.array(spectrum.functions)
    free = functions[:, : spectrum.null_size]
    free[:] = free @ np.linalg.eigh(free.T @ even.penalty(1) @ free)[1]
    return frozen(functions)


def dropout_ridge(observations: Observations, basis: BSpline) -> FloatArray:
    """Return the matrix of a weak penalty on the size of functions where few curves remain.

    Without it they follow the last few curves anywhere. A curve counts as absent outside the span
    of its times, but only as far as measurements also thin out towards that end of the domain.
    """
    edges = np.linspace(*basis.domain, DROPOUT_POINTS + 1)
    times, (first, last) = (edges[1:] + edges[:-1]) / 2, observations.spans
    absent = np.sort(last).searchsorted(times) + len(first) - np.sort(first).searchsorted(times)
    counts = np.histogram(observations.times, 10, basis.domain, weights=observations.per_time)[0]
    envelope = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    thinning = np.repeat(1 - envelope / counts.max(), DROPOUT_POINTS // 10)
    weights = len(first) * np.minimum(absent / len(first), thinning) ** 4
    values = basis(times)
    return values.T * (DROPOUT_WEIGHT * weights / DROPOUT_POINTS) @ values

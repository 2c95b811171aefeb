"""Bands around a function, from error curves: rows whose cross-products are its covariance.

The standardised error is a path on a sphere, of length L. By Rice's formula for upcrossings, it
leaves ±c somewhere with probability at most 2·P(t_ν > c) + (L/π)·(1 + c²/ν)^(−(ν−1)/2).
"""

from typing import NamedTuple

import numpy as np

# Reading any R file imports this module, so SciPy's slower parts load on first use.
import scipy

from fdabridge._utils.checks import EPSILON, FloatArray, check_level
from fdabridge.data import FunctionalData
from fdabridge.spaces import IntervalSpace


class Band(NamedTuple):
    """The limits of intervals, each in the shape of the estimate."""

    lower: FloatArray
    upper: FloatArray


def t_quantile(level: float, df: float) -> float:
    """Return the half-width of a two-sided interval, in standard errors."""
    return float(scipy.special.stdtrit(df, (1 + check_level(level)) / 2))


def two_sided_p(statistic: FloatArray | float, df: float) -> FloatArray:
    """Return the probability of a t statistic at least this far from zero."""
    return np.asarray(2 * scipy.special.stdtr(df, -np.abs(statistic)))


def values_throughout(curves: FunctionalData) -> FloatArray:
    """Return values at enough points to stand for the whole domain."""
    space = curves.space
    return curves(space.sample_points()) if isinstance(space, IntervalSpace) else curves.coefs


class ErrorField:
    """The standardised error of a function over its whole domain."""

    def __init__(self, errors: FunctionalData, df: float) -> None:
        values = values_throughout(errors)
        self.deviations = np.linalg.norm(values, axis=0)
        self.varies = self.deviations > EPSILON**0.5 * self.deviations.max()
        path = values[:, self.varies] / self.deviations[self.varies]
        chords = np.linalg.norm(np.diff(path, axis=1), axis=0)
        self.length = 2 * np.arcsin(np.minimum(chords / 2, 1)).sum()
        self.df = df

    def p_value(self, height: float) -> float:
        """Bound the probability that the error passes this many standard errors anywhere."""
        pointwise = float(two_sided_p(height, self.df))
        crossings = self.length / np.pi * (1 + height**2 / self.df) ** ((1 - self.df) / 2)
        # On a coarse or rough grid, Bonferroni's bound is the smaller.
        return min(1.0, pointwise + crossings, pointwise * max(1, self.varies.sum()))

    def quantile(self, level: float) -> float:
        """Return the half-width of a simultaneous band, in standard errors."""
        most = 2 * t_quantile(1 - (1 - check_level(level)) / len(self.varies), self.df)
        return float(
            scipy.optimize.brentq(lambda height: self.p_value(height) - (1 - level), 0, most)
        )


def half_width(
    errors: FunctionalData, df: float, points: FloatArray, level: float, simultaneous: bool
) -> FloatArray:
    """Return how far a band reaches on each side of the estimate, at each point."""
    factor = ErrorField(errors, df).quantile(level) if simultaneous else t_quantile(level, df)
    return factor * np.linalg.norm(errors(points), axis=0)

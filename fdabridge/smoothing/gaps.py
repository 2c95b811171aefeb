"""The refusal of curves that a fit would have to invent across a gap."""

import operator
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.blocks import reduce_rows
from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import describe_curve
from fdabridge.linalg.roots import dense
from fdabridge.spaces import IntervalSpace

# Fewer curves than this say little of how curves differ.
FEWEST_CURVES = 5
# A fit that is as certain as this many standard deviations of one measurement invents nothing.
NOISE_DEVIATIONS = 3.0


class CurveFits(NamedTuple):
    """What is known of each curve's fit. As a table, it passes through `map_rows`."""

    #: (curves, size), and NaN where the points do not determine a curve.
    coefs: Any
    #: The squared error, without and with the weights.
    errors: Any
    weighted_errors: Any
    #: λ times the roughness.
    penalties: Any
    counts: Any
    total_weights: Any
    df: Any
    noise_gains: Any
    bias_gains: Any

    def table(self) -> FloatArray:
        """Return one row a curve."""
        return np.concatenate([self.coefs, np.stack(self[1:], axis=1)], axis=1)

    @classmethod
    def row_shape(cls, size: int) -> tuple[int]:
        """Return the shape of a row of the table, for this many coefficients."""
        return (size + len(cls._fields) - 1,)

    @classmethod
    def of(cls, table: Any) -> "CurveFits":
        """Name the columns of a table, which may be lazy."""
        size = table.shape[1] - len(cls._fields) + 1
        return cls(table[:, :size], *(table[:, at] for at in range(size, table.shape[1])))


def probe_points(points: FloatArray, basis: IntervalSpace) -> FloatArray:
    """Return points of the sample, its first and last among them, at which to judge the fits."""
    return np.unique(np.quantile(points, np.linspace(0, 1, 2 * basis.size + 1), method="nearest"))


class Spread(NamedTuple):
    """The variance of a sample's values."""

    about_mean_curve: float
    about_mean_value: float


def spread_of(data: FunctionalData | IrregularData, basis: IntervalSpace) -> Spread:
    """Return the spread of one variable. It is 0 about a mean curve that leaves no freedom."""
    if isinstance(data, IrregularData):
        values = data.values - data.values.mean()
        design = basis.design(data.points)
        mean, _, rank, _ = np.linalg.lstsq(dense(design.T @ design), design.T @ values)
        squares = np.sum((values - design @ mean) ** 2)
        return Spread(squares / max(len(values) - rank, 1), float(values.var()))

    def sums(centre: FloatArray | float, power: int, block: FloatArray) -> FloatArray:
        seen = ~np.isnan(block)
        return np.stack([seen.sum(axis=0), np.sum((block - centre) ** power, axis=0, where=seen)])

    counts, totals = reduce_rows(lambda block: sums(0.0, 1, block), operator.add, data.coefs)
    means = totals / np.maximum(counts, 1)
    squares = reduce_rows(lambda block: sums(means, 2, block), operator.add, data.coefs)[1].sum()
    trend = counts @ (means - totals.sum() / counts.sum()) ** 2
    freedom = max(counts.sum() - np.count_nonzero(counts), 1)
    return Spread(squares / freedom, (squares + trend) / counts.sum())


def require_certain(
    fits: CurveFits, n_free: int, data: FunctionalData | IrregularData, basis: IntervalSpace
) -> None:
    """Refuse a curve whose fit is somewhere less certain than the sample's own spread."""
    # This computes a lazy table once, and leaves out its coefficients.
    fits = CurveFits.of(np.asarray(fits._replace(coefs=fits.coefs[:, :0]).table()))
    # At the lambda of REML these two are equal, and the error is the usual Bayesian one.
    noise = fits.weighted_errors.sum() / max((fits.counts - fits.df).sum(), 1.0)
    prior = fits.penalties.sum() / max((fits.df - n_free).sum(), 1.0)
    variances = noise * fits.noise_gains + prior * fits.bias_gains
    measurement = noise * fits.counts.sum() / fits.total_weights.sum()
    doubtful = variances > NOISE_DEVIATIONS**2 * measurement
    if isinstance(data, FunctionalData):
        doubtful &= fits.counts < data.space.size
    if not doubtful.any():
        return
    spread = spread_of(data, basis)
    # Curves that are few, or that differ by little but noise, spread only along their course.
    differ = len(data) >= FEWEST_CURVES and spread.about_mean_curve > 2 * measurement
    limit = spread.about_mean_curve if differ else max(spread)
    refused = np.flatnonzero(doubtful & (variances > limit))
    if limit and refused.size:
        worst = refused[variances[refused].argmax()]
        others = f" So it is with {len(refused) - 1} more." if len(refused) > 1 else ""
        raise ValueError(
            f"A gap in {describe_curve(worst, data.labels)} is too long to smooth over: the fit "
            f"there has a standard error of {variances[worst] ** 0.5:.3g}, while the sample's own "
            f"spread is {limit**0.5:.3g}.{others} SparseFPCA fills such gaps from the other "
            "curves. Or cut the curves to the part that all cover, with .restrict((start, end)), "
            "or accept invented values with fill_long_gaps=True."
        )

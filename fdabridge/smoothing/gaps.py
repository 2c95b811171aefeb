"""The refusal of curves that a fit would have to invent across a gap."""

import operator
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.blocks import reduce_rows
from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import describe_curve
from fdabridge.linalg.roots import dense
from fdabridge.smoothing.search import Terms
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
        terms, counts = (block - centre) ** power, np.full(block.shape[1], len(block))
        if np.isnan(totals := terms.sum(axis=0)).any():
            counts, totals = np.sum(~np.isnan(block), axis=0), np.nansum(terms, axis=0)
        return np.stack([counts, totals])

    counts, totals = reduce_rows(lambda block: sums(0.0, 1, block), operator.add, data.coefs)
    means = totals / np.maximum(counts, 1)
    squares = reduce_rows(lambda block: sums(means, 2, block), operator.add, data.coefs)[1].sum()
    trend = counts @ (means - totals.sum() / counts.sum()) ** 2
    freedom = max(counts.sum() - np.count_nonzero(counts), 1)
    return Spread(squares / freedom, (squares + trend) / counts.sum())


class GapRule(Record):
    """What one variable of a sample tells of how long a gap may be.

    `Smoother` keeps it, so that a new curve is judged alike in any company.
    """

    #: Where fits are judged.
    probes: FloatArray
    #: The variances of the noise at weight 1 and, times lambda, of the penalised coordinates.
    #: At the lambda of REML these two are equal, and the error is the usual Bayesian one.
    noise: float
    prior: float
    #: The variance of the noise at the mean weight.
    measurement: float
    #: The sample's own variance. It costs a pass over the data, so it is None until it is needed.
    limit: float | None = None

    @classmethod
    def of(cls, sums: Terms, total_weight: float, probes: FloatArray) -> "GapRule":
        """Estimate the variances from the sums at the chosen lambda."""
        errors, freedom = sums.errors.item(), sums.freedom.item()
        noise = errors / max(freedom, 1.0)
        prior = (sums.penalised.item() - errors) / max(sums.contrasts - freedom, 1.0)
        return cls(probes, noise, prior, float(noise * sums.observations / total_weight))

    def with_limit(self, data: FunctionalData | IrregularData, basis: IntervalSpace) -> "GapRule":
        """Return the rule with a limit: its own, or else the spread of this variable."""
        if self.limit is not None:
            return self
        spread = spread_of(data, basis)
        # Curves that are few, or that differ by little but noise, spread only along their course.
        differ = len(data) >= FEWEST_CURVES and spread.about_mean_curve > 2 * self.measurement
        return self.replace(limit=float(spread.about_mean_curve if differ else max(spread)))


def rule_of(fits: CurveFits, n_free: int, probes: FloatArray) -> GapRule:
    """Return the rule that a sample's own fits give."""
    errors, count = fits.weighted_errors.sum(), fits.counts.sum()
    each = np.array([errors, errors + fits.penalties.sum(), count - fits.df.sum(), np.nan])
    sums = Terms._make([*each[:, None], count, count - n_free * len(fits.df)])
    return GapRule.of(sums, fits.total_weights.sum(), probes)


def require_certain(
    fits: CurveFits, rule: GapRule, data: FunctionalData | IrregularData, basis: IntervalSpace
) -> None:
    """Refuse a curve whose fit is somewhere less certain than the sample's own spread."""
    variances = rule.noise * fits.noise_gains + rule.prior * fits.bias_gains
    doubtful = variances > NOISE_DEVIATIONS**2 * rule.measurement
    if isinstance(data, FunctionalData):
        doubtful &= fits.counts < data.space.size
    if not (doubtful.any() and (limit := rule.with_limit(data, basis).limit)):
        return
    refused = np.flatnonzero(doubtful & (variances > limit))
    if refused.size:
        worst = refused[variances[refused].argmax()]
        others = f" So it is with {len(refused) - 1} more." if len(refused) > 1 else ""
        raise ValueError(
            f"A gap in {describe_curve(worst, data.labels)} is too long to smooth over: the fit "
            f"there has a standard error of {variances[worst] ** 0.5:.3g}, while the sample's own "
            f"spread is {limit**0.5:.3g}.{others} SparseFPCA fills such gaps from the other "
            "curves. Or cut the curves to the part that all cover, with .restrict((start, end)), "
            "or accept invented values with smooth(..., fill_long_gaps=True)."
        )

"""The fitted latent-curve model as plain data, in the units of the measurements."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray, Matrix
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.labels import variable_position
from fdabridge.pca.latent.inputs import Measurements, Sample, inside, require_finite, without_copies
from fdabridge.pca.latent.observations import Observations
from fdabridge.pca.latent.posterior import Columns, Posterior
from fdabridge.pca.latent.statistics import Statistics, summarise
from fdabridge.spaces import BSpline, Grid


class Noise(Record):
    """What one variable's measurements hold besides the curves."""

    #: One curve: the logarithm of the variance, which is clipped to ``limits``.
    log_variance: FunctionalData
    limits: tuple[float, float] = (-np.inf, np.inf)
    #: The share of that variance that is detail of the curves beyond the model. Bands allow for it.
    remainder: float = 0.0
    #: If subjects differ in their spread, the degrees of freedom of Student's t for bands.
    tail_df: float = np.inf
    #: If they were larger than the model expects, quantiles of the training values' errors when
    #: each was predicted from its curve's others: for all but the last values, and for those.
    interpolation_errors: FloatArray | None = None
    forecast_errors: FloatArray | None = None
    #: Whether rows that repeat a time and its value are copies, which count once.
    copies: bool = False

    def log_variances(self, design: Matrix) -> FloatArray:
        """Return the log variance at the times of a design matrix."""
        return np.clip(design @ self.log_variance.coefs[0], *self.limits)


class SmoothnessPrior(Record):
    """The prior that was chosen, for values less ``levels`` and divided by ``scales``."""

    levels: FloatArray
    scales: FloatArray
    #: (4, harmonics): for the mean, the shifts, and the factors between and within subjects.
    variances: FloatArray
    dispersion: float


class Part(NamedTuple):
    """One variable of a model."""

    position: int
    basis: BSpline
    rows: slice
    noise: Noise


class LatentModel(Record):
    """Curves are ``mean + z @ factors``, with z standard normal, and are measured with noise."""

    mean: FunctionalData
    factors: FunctionalData
    noise: tuple[Noise, ...]
    #: Diagonal blocks of the covariance of the coefficients: of the mean, each shift, each factor
    #: of the subjects, and each of the others.
    covariance: tuple[FloatArray, ...] = ()
    #: With two levels, the factors whose scores a subject's curves share.
    subject_factors: FunctionalData | None = None
    #: What each visit, which is its label, adds to the mean.
    shifts: FunctionalData | None = None
    prior: SmoothnessPrior | None = None
    #: How many curves the model was estimated from.
    curves: float = np.inf

    @property
    def parts(self) -> list[Part]:
        """The variables."""
        space: Any = self.mean.direct_sum
        each = zip(space.parts, space.columns, self.noise, strict=True)
        return [Part(position, *own) for position, own in enumerate(each)]

    def part(self, variable: int | str) -> Part:
        """Return one variable, by name or position."""
        return self.parts[variable_position(variable, self.mean.direct_sum.names, self.mean)]

    def for_variables(self, variable: int | str | None, find: Callable[[Part], Any]) -> Any:
        """Find arrays for one variable, or for all of them along a last axis."""
        if variable is not None or len(self.noise) == 1:
            return find(self.part(variable or 0))
        return np.stack([find(part) for part in self.parts], axis=-1)

    def condition(
        self, sample: Sample, groups: IntArray | None = None, visits: IntArray | None = None
    ) -> Posterior:
        """Return what measurements say about their curves' scores.

        ``groups`` numbers each curve's subject, and ``visits`` its shift.
        """
        fixed, covariates = [self.mean.rows], np.ones((len(sample.variables[0]), 1))
        if visits is not None and self.shifts is not None:
            fixed.append(self.shifts.rows)
            covariates = np.hstack([covariates, np.eye(len(self.shifts))[visits]])
        shared = (
            self.factors.rows[:0] if self.subject_factors is None else self.subject_factors.rows
        )
        functions, sums = np.vstack([*fixed, shared, self.factors.rows]).T, []
        for part, own in zip(self.parts, self.matched(sample), strict=True):
            # Splines sum to one, so a level can be taken off, which keeps the digits of yᵀy.
            level = float(functions[part.rows, 0].mean())
            functions[part.rows, 0] -= level
            observations = Observations.of(inside(own, part.basis), level, 1.0)
            design = part.basis.design(observations.times)
            with np.errstate(invalid="ignore"):
                sums.append(summarise(observations, design, part.noise.log_variances(design)))
            require_finite(own, sums[-1].squares)
        columns = Columns(covariates.shape[1], len(shared), len(self.factors))
        statistics = Statistics(sums, groups, covariates)
        return Posterior(statistics, functions, columns, np.ones(len(sums)))

    def matched(self, sample: Sample) -> list[Measurements]:
        """Return the measurements that count, for each of the model's variables."""
        pairs = zip(self.noise, self._ordered(sample), strict=True)
        return [without_copies(own) if noise.copies else own for noise, own in pairs]

    def _ordered(self, sample: Sample) -> list[Measurements]:
        """Return the sample's variables in the model's order. One that it lacks is all missing."""
        names, given = self.mean.direct_sum.names, sample.variables
        if len(given) == len(names) and (len(names) == 1 or not sample.names.variables):
            return list(given)
        if sample.keys is None or not set(sample.keys) <= set(names):
            raise ValueError(
                f"The fit has the variables {list(names)}, but these curves have "
                f"{list(sample.keys or ()) or 'one, with no name'}. Name them as in the fit, with "
                "fdabridge.combine."
            )
        from_name, nothing = (
            dict(zip(sample.keys, given, strict=True)),
            np.full((len(given[0]), 2), np.nan),
        )
        return [
            from_name[name]
            if name in from_name
            else FunctionalData(nothing, Grid(part.basis.domain).with_clock(part.basis.clock))
            for name, part in zip(names, self.parts, strict=True)
        ]

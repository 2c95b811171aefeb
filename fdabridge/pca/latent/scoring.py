"""Scores, curves and bands of any subjects, by conditional expectation under a stored model."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from fdabridge._utils.checks import FloatArray, as_float_array, check_level
from fdabridge.data import FunctionalData
from fdabridge.linalg.roots import dense
from fdabridge.pca.latent import bands
from fdabridge.pca.latent.inputs import last_times, read_sample
from fdabridge.pca.latent.model import LatentModel, Noise, Part
from fdabridge.pca.latent.posterior import Posterior
from fdabridge.pca.latent.targets import error_variances, read_targets
from fdabridge.pca.scoring import Fit, Scoring
from fdabridge.spaces import BSpline, Grid

Band = tuple[FloatArray, FloatArray]


class ConditionalExpectation(Scoring):
    """Scores that are the expectation of a latent-curve model's, given a subject's measurements.

    Its methods take what `SparseFPCA`'s of the same names do.
    """

    model: LatentModel
    #: (factors, k): takes the model's standard normal scores to those of the components.
    to_scores: FloatArray
    variable_weights: FloatArray | None = None

    @classmethod
    def from_components(
        cls,
        mean: FunctionalData,
        components: FunctionalData,
        variances: ArrayLike,
        noise_variance: float,
    ) -> Self:
        """Return the scoring of one variable whose model is known, on a grid or in B-splines."""
        deviations = np.sqrt(as_float_array(variances, "The variances")).reshape(len(components))
        if not (noise_variance > 0 and (deviations > 0).all()):
            raise ValueError("Conditional expectations need positive variances and noise.")
        space = components.space
        if isinstance(space, Grid):
            nodes = np.union1d(space.points, space.domain)
            lines = BSpline(space.domain, order=2, knots=nodes[1:-1]).with_clock(space.clock)
            mean, components = (one.adopt(one(nodes), lines) for one in (mean, components))
        elif not (isinstance(space, BSpline) and space.order <= 4 and mean.space == space):
            raise ValueError("The functions must share a grid, or B-splines of order 4 or less.")
        flat = mean.adopt(np.full(mean.shape, np.log(noise_variance)))
        factors = components.adopt(components.coefs * deviations[:, None])
        return cls(LatentModel(mean, factors, (Noise(flat),)), np.diag(deviations))

    def scores(self, fit: Fit, data: Any, **options: Any) -> FloatArray:
        return self.model.condition(read_sample(data), **options).weights[:, 1:] @ self.to_scores

    def rotated(self, matrix: FloatArray) -> Self:
        return self.replace(to_scores=self.to_scores @ matrix)

    def score_errors(self, data: Any) -> FloatArray:
        """Return the conditional standard deviation of each score."""
        posterior = self.model.condition(read_sample(data))
        variances = np.sum(posterior.within_covariance @ self.to_scores * self.to_scores, axis=1)
        return posterior.statistics.curves.spread(np.sqrt(variances))

    def _kept(self) -> FloatArray:
        """Return the factors without the components that were not asked for."""
        return self.to_scores @ np.linalg.pinv(self.to_scores) @ self.model.factors.rows

    def _coefs(self, posterior: Posterior) -> FloatArray:
        return self.model.mean.rows + posterior.weights[:, 1:] @ self._kept()

    def trajectories(self, data: Any) -> FunctionalData:
        """Return the subjects' fitted curves."""
        sample = read_sample(data)
        coefs = self._coefs(self.model.condition(sample))
        return self.model.mean.with_rows(coefs, labels=sample.labels)

    def log_likelihood(self, data: Any) -> float:
        """Return the log density of measurements. Components that were left out count as noise."""
        model, noise = self.model, []
        omitted = model.factors.with_rows(model.factors.rows - self._kept())
        if self.to_scores.shape[1] < len(omitted):
            for part in model.parts:
                points = part.basis.sample_points()
                design = part.basis(points)
                variances = np.exp(part.noise.log_variances(design))
                variances += (omitted.variable(part.position)(points) ** 2).sum(axis=0)
                coefs = np.linalg.lstsq(design, np.log(variances))[0]
                noise.append(Noise(FunctionalData(coefs[None], part.basis)))
            model = model.replace(factors=omitted.with_rows(self._kept()), noise=tuple(noise))
        return model.condition(read_sample(data)).log_likelihood

    def predict(
        self, data: Any, points: Any, ids: Any = None, variable: int | str | None = None
    ) -> FloatArray:
        """Return the values of the subjects' fitted curves."""
        sample = read_sample(data)
        coefs = self._coefs(self.model.condition(sample))

        def values(part: Part) -> FloatArray:
            targets = read_targets(self.model, sample, points, ids, part, variable is not None)
            return targets.evaluate(coefs[:, part.rows])

        return self.model.for_variables(variable, values)

    def bands(
        self,
        data: Any,
        points: Any,
        level: float = 0.95,
        simultaneous: bool = False,
        noise: bool = False,
        variable: int | str | None = None,
        ids: Any = None,
    ) -> Band:
        """Return the lower and upper limits of the subjects' curves, or of new measurements."""
        if simultaneous and noise:
            raise ValueError("No band holds every new measurement: choose simultaneous or noise.")
        sample, level = read_sample(data), check_level(level)
        posterior = self.model.condition(sample)
        coefs = self._coefs(posterior)
        omitted = posterior.weights[:, 1:] @ (self.model.factors.rows - self._kept())

        def limits(part: Part) -> Band:
            targets = read_targets(self.model, sample, points, ids, part, variable is not None)
            variances, normal = error_variances(
                self.model, posterior, part, targets, level, simultaneous
            )
            variances += targets.evaluate(omitted[:, part.rows]) ** 2
            share = 1 if noise else part.noise.remainder
            variances += share * np.exp(part.noise.log_variances(targets.design))
            distances = bands.distances(posterior, part.position)

            def widened(normal: FloatArray) -> FloatArray:
                normal = bands.small_sample(normal, self.model.curves)
                return targets.of(bands.student_quantiles(normal, part.noise.tail_df, *distances))

            if noise:
                inner, later = (
                    widened(np.full(len(normal), bands.calibrated_quantile(level, errors)))
                    for errors in (part.noise.interpolation_errors, part.noise.forecast_errors)
                )
                last = last_times(self.model.matched(sample)[part.position])
                quantiles = np.where(targets.times > targets.of(last), later, inner)
            else:
                quantiles = widened(normal)
            centre = targets.evaluate(coefs[:, part.rows])
            reach = quantiles * np.sqrt(variances.clip(min=0))
            return centre - reach, centre + reach

        lower, upper = self.model.for_variables(variable, limits)
        return lower, upper

    def mean_bands(
        self, points: ArrayLike, level: float = 0.95, variable: int | str | None = None
    ) -> Band:
        """Return the pointwise limits of the mean."""
        size = self.model.mean.direct_sum.size
        covariance = self._uncertainty()[0][None, :size, :size]
        lower, upper = self._around(self.model.mean.rows, covariance, points, level, variable)
        return lower[0], upper[0]

    def component_bands(
        self, points: ArrayLike, level: float = 0.95, variable: int | str | None = None
    ) -> Band:
        """Return the pointwise limits of each component."""
        self._uncertainty()
        parts = self.model.parts
        weights = np.ones(len(parts)) if self.variable_weights is None else self.variable_weights
        gram = block_diag(*(weights[one.position] * dense(one.basis.gram()) for one in parts))
        covariances = bands.component_covariances(self.model, gram, self.to_scores)
        components = np.linalg.pinv(self.to_scores) @ self.model.factors.rows
        return self._around(components, covariances, points, level, variable)

    def _uncertainty(self) -> tuple[FloatArray, ...]:
        if not self.model.covariance:
            raise ValueError("This fit does not know its own uncertainty. Refit with SparseFPCA.")
        return self.model.covariance

    def _around(
        self,
        coefs: FloatArray,
        covariances: FloatArray,
        points: ArrayLike,
        level: float,
        variable: int | str | None,
    ) -> Band:
        normal = np.array(bands.normal_quantile(check_level(level)))
        quantile = bands.small_sample(normal, self.model.curves)

        def limits(part: Part) -> Band:
            design = part.basis(points)
            variances = np.vecdot(design @ covariances[:, part.rows, part.rows], design)
            centre, reach = (
                coefs[:, part.rows] @ design.T,
                quantile * np.sqrt(variances.clip(min=0)),
            )
            return centre - reach, centre + reach

        lower, upper = self.model.for_variables(variable, limits)
        return lower, upper

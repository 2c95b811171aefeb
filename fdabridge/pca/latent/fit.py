"""From measurements to the chosen model, and from that to a decomposition."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray, check_count
from fdabridge._utils.records import Record
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.pca.decomposition import Decomposition
from fdabridge.pca.inputs import Truncation
from fdabridge.pca.latent import bands
from fdabridge.pca.latent.ascent import climb
from fdabridge.pca.latent.estimate import Estimate
from fdabridge.pca.latent.inputs import (
    Measurements,
    Sample,
    has_copies,
    identifying_times,
    inside,
    level_and_scale,
    read_sample,
    require_finite,
    time_axis,
    without_copies,
)
from fdabridge.pca.latent.model import LatentModel, Noise, SmoothnessPrior
from fdabridge.pca.latent.moments import free_scores, split_levels
from fdabridge.pca.latent.observations import Observations
from fdabridge.pca.latent.posterior import Columns
from fdabridge.pca.latent.principal import Principal, variable_weights
from fdabridge.pca.latent.problem import Problem, State, Variable
from fdabridge.pca.latent.ranks import Level
from fdabridge.pca.latent.residuals import Residuals
from fdabridge.pca.latent.scoring import ConditionalExpectation
from fdabridge.pca.latent.selection import FINE, Search
from fdabridge.pca.latent.splines import time_warp, warped_splines
from fdabridge.pca.scaling import read_scale
from fdabridge.spaces import DirectSum

# The search starts from at most this many splines, and adds more if the residuals ask for them.
FIRST_SPLINES = 24
MAX_ITER = 300


class SparseFit(Record):
    """A decomposition, with what else the fit found."""

    decomposition: Decomposition
    #: The mean over the measurements: one number, or one for each of several variables.
    noise_variance: float | FloatArray
    iterations: int
    converged: bool


class Chosen(NamedTuple):
    """The model that the search chose, with the scores of the training curves."""

    model: LatentModel
    estimate: Estimate
    noise_variance: float | FloatArray
    iterations: int
    converged: bool


def sparse_fpca(
    data: Any,
    n_components: int | float | None = None,
    *,
    n_basis: int | None = None,
    max_iter: int = MAX_ITER,
    scale: Any = "auto",
) -> SparseFit:
    """Fit the latent-curve model with one level, without scikit-learn. See `SparseFPCA`."""
    sample, truncation = read_sample(data), Truncation.of(n_components)
    scaling = read_scale(scale, sample.keys or ("1",), sample.combined)
    chosen = choose_model(sample, {"within": truncation.number or 1}, n_basis, max_iter)
    weights = variable_weights(scaling, chosen.model.factors)
    decomposition = _one_level(chosen.model, chosen.estimate, sample, truncation, weights)
    return SparseFit(decomposition, chosen.noise_variance, chosen.iterations, chosen.converged)


def refit(decomposition: Decomposition, data: Any) -> Decomposition:
    """Fit other subjects from a warm start, with a fit's rank, splines, prior and noise shape."""
    scoring, sample = decomposition.scoring, read_sample(data)
    if not isinstance(scoring, ConditionalExpectation):
        raise ValueError("Only a fit of SparseFPCA can be fitted again to visits.")
    model, prior, count = scoring.model, scoring.model.prior, decomposition.n_components
    if prior is None:
        # A model from another package, or an older version, has no prior to start from.
        return sparse_fpca(data, count).decomposition
    functions, variables = np.vstack([model.mean.rows, model.factors.rows]), []
    for part, own in zip(model.parts, model.matched(sample), strict=True):
        level, scale = prior.levels[part.position], prior.scales[part.position]
        functions[0, part.rows] -= level
        functions[:, part.rows] /= scale
        observations = Observations.of(inside(own, part.basis), level, scale)
        shape = part.noise.log_variance.coefs[0] - 2 * np.log(scale)
        variables.append(
            Variable(observations, time_warp(observations, part.basis.domain), part.basis, shape, 0)
        )
    problem = Problem(variables, None, None)
    coordinates = np.linalg.solve(problem.harmonics, functions.T).T
    columns = Columns(1, 0, len(model.factors))
    start = State(coordinates, columns, np.ones(len(variables)), prior.variances, prior.dispersion)
    estimate = free_scores(climb(problem, start, FINE * len(functions), MAX_ITER, adapt=False))
    model = _stored(
        estimate, model.mean, prior.levels, prior.scales, [one.copies for one in model.noise]
    )
    return _one_level(model, estimate, sample, Truncation(count), scoring.variable_weights)


def choose_model(
    sample: Sample,
    asked: Mapping[Level, int],
    n_basis: int | None,
    max_iter: int,
    groups: IntArray | None = None,
    covariates: FloatArray | None = None,
) -> Chosen:
    """Search for the best model with at least so many factors at each level."""
    max_iter, rank = check_count(max_iter, "max_iter"), max(asked.values())
    size = None if n_basis is None else check_count(n_basis, "n_basis", 5)
    copies = [has_copies(own) for own in sample.variables]
    with single_threaded():
        prepared = []
        for key, own, copied in zip(sample.keys or [None], sample.variables, copies, strict=True):
            try:
                prepared.append(_prepare(without_copies(own) if copied else own, size, rank))
            except ValueError as error:
                if key is None:
                    raise
                raise ValueError(f"In the variable {key!r}: {error}") from None
        variables, levels, scales = zip(*prepared, strict=True)
        search = Search(Problem(variables, groups, covariates), asked, max_iter)
        found = search.run()
        estimate = free_scores(found) if groups is None else split_levels(found, asked["between"])
    variables = estimate.problem.variables
    bases = [
        one.basis.with_clock(time_axis(own)[1])
        for one, own in zip(variables, sample.variables, strict=True)
    ]
    space = (
        bases[0] if sample.keys is None else DirectSum(dict(zip(sample.keys, bases, strict=True)))
    )
    template = FunctionalData(np.zeros((1, space.size)), space, names=sample.names)
    model = _stored(estimate, template, np.array(levels), np.array(scales), copies)
    noise = [
        np.average(np.exp(own.log_variances(one.design)), weights=one.observations.per_time)
        for one, own in zip(variables, model.noise, strict=True)
    ]
    variance = float(noise[0]) if sample.keys is None else np.array(noise)
    return Chosen(model, estimate, variance, search.steps, search.converged)


def _prepare(data: Measurements, size: int | None, rank: int) -> tuple[Variable, float, float]:
    """Standardise a variable, so that no constant of the method depends on its units."""
    (level, scale), domain = level_and_scale(data), time_axis(data)[0]
    observations = Observations.of(data, level, scale)
    with np.errstate(invalid="ignore"):
        times = identifying_times(observations, data)
        first = min(FIRST_SPLINES, 6 + round(observations.counts.sum() ** (1 / 3)))
        first = size or min(times + 2, max(first, rank + 4))
        warp = time_warp(observations, domain)
        basis = warped_splines(warp, domain, first)
        variable = Variable(observations, warp, basis, np.zeros(first), times, size is not None)
        require_finite(data, variable.sums.squares)
    return variable, level, scale


def _stored(
    estimate: Estimate,
    template: FunctionalData,
    levels: FloatArray,
    scales: FloatArray,
    copies: list[bool],
) -> LatentModel:
    """Return an estimate in the measurements' units. Its shifts are those of the covariates."""
    problem, state, posterior = estimate.problem, estimate.state, estimate.posterior
    membership, columns = problem.statistics.membership, state.columns
    to_units = (membership @ scales)[:, None] * problem.harmonics
    functions = state.coordinates @ to_units.T
    functions[0] += membership @ levels
    noise = []
    for position, variable in enumerate(problem.variables):
        logs = variable.noise_shape + np.log(state.noise[position]) + 2 * np.log(scales[position])
        curve = FunctionalData(logs[None], template.direct_sum.parts[position])
        tail = bands.tail_df(*bands.distances(posterior, position))
        residuals = Residuals(estimate, position)
        inner, last = map(bands.calibration, residuals.held_out_errors(tail))
        remainder, limits = residuals.correlated_share(), (-np.inf, np.inf)
        noise.append(Noise(curve, limits, remainder, tail, inner, last, copies[position]))
    mean, shifts, between, within = (
        template.with_rows(functions[kind], labels=None) if len(functions[kind]) else None
        for kind in columns.kinds
    )
    assert mean is not None and within is not None
    blocks = tuple(to_units @ (estimate.covariance * state.dispersions()[:, None]) @ to_units.T)
    curves = int(problem.statistics.counts.any(axis=1).sum())
    prior = SmoothnessPrior(levels, scales, state.priors, state.dispersion)
    return LatentModel(
        mean.replace(labels=["mean"]), within, tuple(noise), blocks, between, shifts, prior, curves
    )


def _one_level(
    model: LatentModel,
    estimate: Estimate,
    sample: Sample,
    truncation: Truncation,
    weights: FloatArray | None,
) -> Decomposition:
    principal = Principal.of(model.factors, truncation, weights)
    return principal.decomposition(
        model.mean,
        estimate.posterior.weights[:, 1:],
        labels=sample.labels,
        variable_weights=weights,
        scoring=ConditionalExpectation(model, principal.to_scores, weights),
    )

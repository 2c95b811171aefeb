"""Factors to add to a model, from the spectrum of its residuals, and factors to drop.

For a direction d, let s = dᵀBᵀV⁻¹r be a curve's pull along it and a = dᵀAd the variance that the
model expects of s. A new factor along d gains about ½n(ρ - 1 - log ρ), where ρ = Σs²/Σa.
"""

from typing import Literal, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.estimate import Estimate
from fdabridge.pca.latent.information import curve_precision
from fdabridge.pca.latent.problem import Problem, State

Level = Literal["between", "within"]
#: The place of each level among `Columns.kinds`.
KINDS = {"between": 2, "within": 3}

#: Factor number k, or more splines for k factors, must carry k times this share of a variable's
#: spread, however certain they are. That ends the search on curves that have no finite rank.
NEGLIGIBLE = 4e-5


class Factors(NamedTuple):
    """Factors in decreasing order of merit."""

    coordinates: FloatArray
    #: The log-likelihood that each brings, over what the criterion would charge for it. Both are
    #: rough, so only a ratio far from 1 decides without a trial.
    merits: FloatArray
    #: Below 1, a factor is negligible.
    sizes: FloatArray
    #: The prior variances under which they were found.
    prior: FloatArray


def _place(state: State, level: Level) -> tuple[slice, FloatArray]:
    return state.columns.kinds[KINDS[level]], state.priors[KINDS[level]]


def with_factors(state: State, level: Level, factors: FloatArray) -> State:
    """Replace the factors of a level."""
    place, old = _place(state, level)[0], state.coordinates
    return state._replace(
        coordinates=np.vstack([old[: place.start], factors, old[place.stop :]]),
        columns=state.columns._replace(**{level: len(factors)}),
    )


def extended(state: State, level: Level, present: Factors, missing: Factors, count: int) -> State:
    """Add some of the missing factors to a level, with a prior that lets them be."""
    priors = state.priors.copy()
    priors[KINDS[level]] = missing.prior
    factors = np.vstack([present.coordinates, missing.coordinates[:count]])
    return with_factors(state._replace(priors=priors), level, factors)


def greatest_rank(problem: Problem, level: Level) -> int:
    """Return the rank beyond which the curves, or the times, could not identify the model."""
    curves = np.count_nonzero(problem.statistics.counts.any(axis=1))
    subjects = 0 if problem.groups is None else int(problem.groups.max()) + 1
    units = subjects - 1 if level == "between" else curves - max(subjects, 1)
    times = sum(min(one.basis.size, one.distinct_times) for one in problem.variables)
    return min(int(units), times)


def _costs(spectrum: FloatArray, reliabilities: FloatArray) -> FloatArray:
    ratios = np.outer(reliabilities, spectrum.clip(min=0))
    return (np.log1p(ratios) + ratios / (1 + ratios)).sum(axis=1) / 2


def _sizes(estimate: Estimate, factors: FloatArray, before: int) -> FloatArray:
    """Return each factor's largest share of a variable, over the least that its place needs."""
    problem = estimate.problem
    shares = (factors**2 @ problem.statistics.membership / problem.spreads(estimate.state)).max(
        axis=1
    )
    return shares / (NEGLIGIBLE * (before + 1 + np.arange(len(factors))))


def _precision(estimate: Estimate, level: Level) -> FloatArray:
    """Return ΣA over the units of a level, in harmonics."""
    if level == "within" and estimate.state.columns.between:
        harmonics = estimate.problem.harmonics
        return harmonics.T @ curve_precision(estimate.posterior) @ harmonics
    return estimate.information[0]


def missing_factors(estimate: Estimate, level: Level) -> Factors:
    """Return the directions in which the residuals vary most, against what the model expects."""
    precision, prior = _precision(estimate, level), _place(estimate.state, level)[1]
    # A prior that was chosen for smooth factors would hide a rough one.
    broad = np.maximum(prior, estimate.problem.broad_prior(estimate.state))
    found = [_missing_under(own, precision, estimate, level) for own in (prior, broad)]
    return max(found, key=lambda factors: factors.merits[:1].sum())


def _missing_under(
    prior: FloatArray, precision: FloatArray, estimate: Estimate, level: Level
) -> Factors:
    state, subjects = estimate.state, estimate.problem.statistics.subjects
    roots = np.sqrt(prior / state.dispersion)
    precision = precision * np.outer(roots, roots)
    pulls = estimate.posterior.pulls
    pulls = subjects.members @ pulls if subjects and level == "between" else pulls
    spectrum, frame = np.linalg.eigh(precision)
    frame /= np.sqrt(spectrum.clip(min=0) + 2)
    present = state.coordinates[_place(state, level)[0]] / roots
    if len(present):
        # A direction that the model has would only split one of its factors in two.
        normals = frame.T @ precision @ present.T
        frame = frame @ np.linalg.qr(normals, "complete")[0][:, len(present) :]
    turned = estimate.problem.harmonics @ (roots[:, None] * frame)
    observed, vectors = np.linalg.eigh(turned.T @ (pulls.T @ pulls) @ turned)
    directions = (frame @ vectors).T[::-1]
    expected = np.maximum(np.vecdot(directions @ precision, directions), 1e-12)
    ratios = np.maximum(observed[::-1] / expected, 1.1)
    factors = directions * roots * np.sqrt((ratios - 1) * len(pulls) / expected)[:, None]
    gains = len(pulls) / 2 * (ratios - 1 - np.log(ratios)) / state.dispersion
    # The prior takes its share of a direction that the data say little about.
    merits = gains * expected / np.maximum(_costs(spectrum, 1 - 1 / ratios), 1)
    return Factors(factors, merits, _sizes(estimate, factors, len(present)), prior)


def present_factors(estimate: Estimate, level: Level) -> Factors:
    """Return a level's factors, turned so that the errors of their scores are uncorrelated."""
    state, posterior = estimate.state, estimate.posterior
    (place, prior), statistics = _place(state, level), posterior.statistics
    if place.start == place.stop:
        return Factors(state.coordinates[place], np.zeros(0), np.zeros(0), prior)
    units = statistics.subjects if level == "between" else statistics.curves
    assert units is not None
    spread = posterior.between_covariance if level == "between" else posterior.within_covariance
    rotation = np.linalg.eigh(np.tensordot(units.counts, spread, 1))[1]
    variances = np.sum(spread @ rotation * rotation, axis=1).clip(1e-300, 1)
    factors = rotation.T @ state.coordinates[place]
    # What would be lost if the rest of the model stayed as it is, and so an upper bound.
    gains = units.counts @ (1 / variances - 1 + np.log(variances)) / 2 / state.dispersion
    reliabilities = 1 - units.counts @ variances / units.counts.sum()
    roots = np.sqrt(prior / state.dispersion)
    spectrum = np.linalg.eigvalsh(_precision(estimate, level) * np.outer(roots, roots))
    merits = gains / np.maximum(_costs(spectrum, reliabilities), 1)
    return Factors(factors, merits, _sizes(estimate, factors, 0), prior)


def shared_factor(estimate: Estimate, least_z: float = 2.0) -> State | None:
    """Move part of a factor from the curves to the subjects, if their curves' scores correlate.

    The residuals cannot show such a factor, since the curves' own scores have taken it up. The
    correlation must be ``least_z`` standard errors.
    """
    state, subjects = estimate.state, estimate.problem.statistics.subjects
    if subjects is None:
        return None
    scores, sizes = (
        estimate.posterior.weights[:, state.columns.of_curves],
        np.bincount(subjects.groups),
    )
    scores = scores / np.sqrt(np.maximum(np.mean(scores**2), 1e-12))
    sums, pairs = subjects.members @ scores, sizes @ (sizes - 1)
    correlations, vectors = np.linalg.eigh((sums.T @ sums - scores.T @ scores) / pairs)
    if correlations[-1] * np.sqrt(pairs / 2) < least_z:
        return None
    share, own = min(correlations[-1], 0.9), state.coordinates[state.columns.of_curves]
    factor = vectors[:, -1] @ own
    shared = np.vstack([state.coordinates[state.columns.of_subjects], np.sqrt(share) * factor])
    priors = state.priors.copy()
    priors[KINDS["between"]] = priors[list(KINDS.values())].max(axis=0)
    own = own - (1 - np.sqrt(1 - share)) * np.outer(vectors[:, -1], factor)
    return with_factors(
        with_factors(state._replace(priors=priors), "within", own), "between", shared
    )

"""Pointwise bands under the two-level model.

To the conditional covariance of the scores is added what the errors of the fitted functions do to
a prediction. They reach it through all of a subject's curves, so the first-order effect is found by
conditioning again, along fixed directions drawn from the functions' Laplace approximation.
"""

from typing import Any

import numpy as np
from scipy.linalg import hadamard

from fdabridge._utils.checks import FloatArray, check_level
from fdabridge.pca.latent import bands
from fdabridge.pca.latent.model import LatentModel, Part
from fdabridge.pca.latent.multilevel import LevelExpectation, MultilevelFit
from fdabridge.pca.latent.posterior import Posterior

DIRECTIONS = 32
# In standard errors: short enough for the effect to be linear.
STEP = 1e-3


def _coefs(posterior: Posterior, of_subjects: bool) -> FloatArray:
    """Return the predicted curves, with every factor."""
    functions = posterior.functions.T
    if of_subjects:
        return functions[0] + posterior.between_scores @ functions[posterior.columns.of_subjects]
    return posterior.weights @ functions


def _conditional_variances(
    posterior: Posterior, factors: FloatArray, of_subjects: bool
) -> FloatArray:
    """Return the variances at some times, given the values there of Θ and Ψ, as columns."""
    curves, subjects = posterior.statistics.curves, posterior.statistics.subjects
    assert subjects is not None
    covariances = subjects.spread(posterior.between_covariance)
    if not of_subjects:
        shared, transfer = covariances[subjects.groups], curves.spread(posterior.transfer)
        cross = -transfer @ shared
        own = curves.spread(posterior.within_covariance) - cross @ transfer.mT
        covariances = np.block([[shared, cross.mT], [cross, own]])
    factors = factors[:, : covariances.shape[1]]
    return np.tensordot(covariances, np.einsum("ta,tb->abt", factors, factors))


def _estimation_variances(
    model: LatentModel, posterior: Posterior, part: Part, design: FloatArray, of_subjects: bool
) -> FloatArray:
    """Return the variance that the errors of the mean, the shifts and the factors add."""
    values, vectors = np.linalg.eigh(np.array(model.covariance))
    roots = vectors * np.sqrt(values.clip(min=0))[:, None]
    centre = _coefs(posterior, of_subjects)
    total, rng = np.zeros((len(centre), len(design))), np.random.default_rng(0)
    # Orthogonal signs make each function's own term all but exact, and random ones cancel the rest.
    for row in hadamard(DIRECTIONS)[:, np.arange(values.shape[1]) % DIRECTIONS]:
        signs = np.outer(rng.choice([-STEP, STEP], len(values)), row)
        functions = posterior.functions + np.einsum("kab,kb->ak", roots, signs)
        moved = Posterior(posterior.statistics, functions, posterior.columns, posterior.noise)
        total += ((_coefs(moved, of_subjects) - centre)[:, part.rows] @ design.T) ** 2
    return total / (DIRECTIONS * STEP**2)


def level_bands(
    fit: MultilevelFit,
    data: Any,
    points: Any,
    level: float,
    *,
    of: str,
    groups: Any,
    visits: Any,
    noise: bool,
    variable: int | str | None,
) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper limits. See `MultilevelFPCA.bands`."""
    if of not in ("curve", "subject"):
        raise ValueError(f'of must be "curve" or "subject", not {of!r}.')
    scoring, of_subjects = fit.between.scoring, of == "subject"
    if noise and of_subjects:
        raise ValueError('A measurement belongs to a curve, so noise=True needs of="curve".')
    assert isinstance(scoring, LevelExpectation)
    normal = np.array(bands.normal_quantile(check_level(level)))
    model, quantile = scoring.model, bands.small_sample(normal, len(fit.between.scores))
    posterior = scoring.condition(data, groups, visits).posterior
    centres = fit.trajectories(data, groups, of, visits).rows
    # What the components beyond n_components would have added.
    scores, between = fit.scores(data, groups, visits), posterior.columns.of_subjects
    omitted = posterior.between_scores @ posterior.functions[:, between].T
    omitted -= scores.between @ fit.between.components.rows
    if not of_subjects:
        own = posterior.columns.of_curves
        omitted = omitted[scores.subjects.codes] - scores.within @ fit.within.components.rows
        omitted += posterior.weights[:, own] @ posterior.functions[:, own].T

    def limits(part: Part) -> FloatArray:
        design = part.basis(points)
        factors = design @ posterior.functions[part.rows, posterior.columns.random]
        variances = _conditional_variances(posterior, factors, of_subjects)
        variances += _estimation_variances(model, posterior, part, design, of_subjects)
        variances += (omitted[:, part.rows] @ design.T) ** 2
        share = 1 if noise else part.noise.remainder
        variances += share * np.exp(part.noise.log_variances(design))
        reach = quantile * np.sqrt(variances.clip(min=0))
        return centres[:, part.rows] @ design.T + np.array([-reach, reach])

    lower, upper = model.for_variables(variable, limits)
    return lower, upper

"""The last step of a fit: the functions' span is held, and the scores' moments are set free.

The prior is about the functions' shapes, but it also shrinks their size, by about their degrees of
freedom over the number of curves. With two levels it also charges twice for a shape that both have.
Within a known span only variance components are left to find, and the likelihood alone finds them.
"""

from dataclasses import replace

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.ascent import climb
from fdabridge.pca.latent.estimate import Estimate
from fdabridge.pca.latent.posterior import Posterior
from fdabridge.pca.latent.problem import State
from fdabridge.pca.latent.ranks import greatest_rank, present_factors, shared_factor, with_factors

# The scores' moments are moved into the functions until less than this log-likelihood is gained.
SETTLED_MOMENTS = 0.03
MOST_EXPANSIONS = 10


def _root(covariance: FloatArray) -> FloatArray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values) @ vectors.T


def _moments(scores: FloatArray, errors: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the mean and covariance of true scores, from expected ones and their summed errors."""
    centre = scores.mean(axis=0)
    return centre, ((scores - centre).T @ (scores - centre) + errors) / len(scores)


def _expanded(coordinates: FloatArray, posterior: Posterior) -> FloatArray:
    """Take a step of parameter-expanded EM: fit u = c + Az + e, and move c and A into μ and Θ."""
    columns, subjects = posterior.columns, posterior.statistics.subjects
    shared, own, count = columns.of_subjects, columns.of_curves, columns.between
    scores, new = posterior.weights[:, columns.random], coordinates.copy()
    centre, covariance = _moments(scores, posterior.covariance_sums.sum(axis=0))
    slopes = np.linalg.solve(covariance[:count, :count], covariance[:count, count:])
    new[0] += (centre[count:] - centre[:count] @ slopes) @ new[own]
    new[shared] += slopes @ new[own]
    new[own] = _root(covariance[count:, count:] - covariance[count:, :count] @ slopes) @ new[own]
    if subjects is not None and count:
        errors = np.tensordot(subjects.counts, posterior.between_covariance, 1)
        centre, covariance = _moments(posterior.between_scores, errors)
        new[0] += centre @ new[shared]
        new[shared] = _root(covariance) @ new[shared]
    return new


def free_scores(estimate: Estimate) -> Estimate:
    """Give the scores the mean and covariance that maximise the likelihood, with no prior.

    On whole, noiseless curves, one step gives the dense FPCA.
    """
    state, posterior = estimate.state, estimate.posterior
    for _ in range(MOST_EXPANSIONS):
        state = state._replace(coordinates=_expanded(state.coordinates, posterior))
        before, posterior = posterior.log_likelihood, estimate.problem.posterior(state)
        if posterior.log_likelihood - before < SETTLED_MOMENTS:
            break
    return replace(estimate, state=state, posterior=posterior)


def split_levels(found: Estimate, least_rank: int) -> Estimate:
    """Free the scores, and let subjects differ in the shapes in which their curves do.

    Such a factor has no shape to learn, only a weight for each of the curves' factors, so Akaike's
    rule decides on it.
    """
    problem, weights = found.problem, found.state.columns.within

    def refitted(state: State) -> Estimate:
        return free_scores(climb(problem, state, np.inf, 0, adapt=False))

    best = estimate = free_scores(found)
    present = present_factors(found, "between")
    if len(present.merits) == least_rank == 1 and present.merits[0] < 1:
        # This factor is only there because a level must have one. It gives way to a real one.
        estimate = refitted(with_factors(found.state, "between", present.coordinates[:0]))
    while estimate.state.columns.between < greatest_rank(problem, "between"):
        if (state := shared_factor(estimate, np.sqrt(weights))) is None:
            break
        trial = refitted(state)
        gain = trial.posterior.log_likelihood - estimate.posterior.log_likelihood
        if gain / found.state.dispersion < weights:
            break
        best = estimate = trial
    return best

"""Fisher scoring of the penalised likelihood, with its two smoothing parameters.

The objective is ℓ − ½λ₁mᵀPm − ½λ₂ tr(ΘᵀPΘ). After each step, each λ moves to where it would
maximise the Laplace approximation of the marginal likelihood: λ = edf / roughness. If subjects'
gradients scatter more than a Gaussian model expects, λ₂ grows by that dispersion squared.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.likelihood import Block, Parameters, Posterior
from fdabridge.spaces.spectrum import PenaltySpectrum

# In log-likelihood, where 0.5 is one standard error.
TOLERANCE = 2e-3
# For values of variance 1. Less noise than this is lost to rounding in the information.
SMALLEST_NOISE = 1e-9
LARGEST_LOG_STEP = 2.5
MOST_HALVINGS = 12


class Estimate(NamedTuple):
    """Fitted parameters and their uncertainty."""

    parameters: Parameters
    #: The covariance of the mean's and the factors' coefficients.
    covariance: FloatArray
    log_likelihood: float
    df: float
    lams: FloatArray
    iterations: int
    converged: bool
    posteriors: list[Posterior]


def maximise(
    blocks: list[Block],
    spectrum: PenaltySpectrum,
    parameters: Parameters,
    max_iter: int,
    lams: FloatArray | None = None,
) -> Estimate:
    """Climb from a first guess, in the penalty's functions, where P is diagonal."""
    roughness, functions, coordinates = spectrum
    size, rank = parameters.factors.shape
    turn = np.eye(size * (rank + 1) + 1)
    turn[:-1, :-1] = np.kron(np.eye(rank + 1), functions)
    rough = np.zeros((2, len(turn)))
    rough[0, :size], rough[1, size:-1] = roughness, np.tile(roughness, rank)
    ranks = np.count_nonzero(rough, axis=1)

    def unpack(vector: FloatArray) -> Parameters:
        columns = functions @ vector[:-1].reshape(-1, size).T
        return Parameters(columns[:, 0], columns[:, 1:], float(np.exp(vector[-1])))

    def evaluate(vector: FloatArray) -> tuple[list[Posterior], float]:
        posteriors = [Posterior(block, unpack(vector)) for block in blocks]
        return posteriors, sum(posterior.log_likelihood for posterior in posteriors)

    columns = np.column_stack([parameters.mean, parameters.factors])
    vector = np.append((coordinates @ columns).T, np.log(parameters.noise))
    if lams is None:
        lams = np.array([4.0, 3.0 * rank]) / np.maximum(rough @ vector**2, 1e-6)
    posteriors, likelihood = evaluate(vector)
    converged, iteration = False, 0
    while iteration < max_iter and not converged:
        iteration += 1
        gradient, information, scatter = map(
            sum, zip(*(one.derivatives() for one in posteriors), strict=True)
        )
        gradient, information = gradient @ turn, turn.T @ information @ turn
        covariance = _inverse(information, lams @ rough)
        ahead = vector + _step(information, lams @ rough, gradient, vector, size)
        used = np.maximum(ranks - lams * (rough @ covariance.diagonal()), 1e-8)
        inner = turn[size:-1] @ covariance @ turn[size:-1].T
        dispersion = np.vdot(inner, scatter) / np.vdot(
            covariance[size:-1, size:-1], information[size:-1, size:-1]
        )
        moves = np.log(
            used * [1, max(1.0, dispersion) ** 2] / np.maximum(lams * (rough @ ahead**2), 1e-300)
        )
        # Beyond this a lambda changes nothing more, and would only creep towards infinity.
        moves = np.where((used < 0.02) & (moves > 0), 0.0, moves).clip(
            -LARGEST_LOG_STEP, LARGEST_LOG_STEP
        )
        lams = lams * np.exp(moves)
        weights = lams @ rough
        if vector[-1] <= np.log(SMALLEST_NOISE) and gradient[-1] < 0:
            gradient[-1] = information[-1, :-1] = information[:-1, -1] = 0.0
        step = _step(information, weights, gradient, vector, size)
        slope = step @ (gradient - weights * vector)
        converged = slope + used @ moves**2 < 2 * TOLERANCE
        # The step is a relative change of the noise variance, which may fall by a large factor.
        step[-1] = np.log1p(max(step[-1], -0.99))
        before = likelihood - weights @ vector**2 / 2
        for _ in range(MOST_HALVINGS):
            trial = vector + step
            trial[-1] = max(trial[-1], np.log(SMALLEST_NOISE))
            new_posteriors, new_likelihood = evaluate(trial)
            if new_likelihood - weights @ trial**2 / 2 >= before + min(slope / 4, 1.0):
                vector, posteriors, likelihood = trial, new_posteriors, new_likelihood
                break
            step, slope = step / 2, slope / 2
    df = float(np.vdot(covariance, information))
    covariance = (turn @ covariance @ turn.T)[:-1, :-1]
    return Estimate(
        unpack(vector), covariance, likelihood, df, lams, iteration, converged, posteriors
    )


def _step(
    information: FloatArray,
    weights: FloatArray,
    gradient: FloatArray,
    vector: FloatArray,
    size: int,
) -> FloatArray:
    """Return the scoring step. It is kept from turning the factors, which changes nothing."""
    factors = vector[size:-1].reshape(-1, size)
    turns = np.zeros((len(factors) * (len(factors) - 1) // 2, len(vector)))
    for turn, (a, b) in zip(turns, combinations(range(len(factors)), 2), strict=True):
        turn[size:-1].reshape(-1, size)[[a, b]] = factors[b], -factors[a]
    # A turn is measured as a change of the mean would be, under the factors' penalty.
    metric = information[:size, :size] + np.diag(weights[size : 2 * size])
    pulls = np.pad(
        (turns[:, :-1].reshape(-1, size) @ metric).reshape(-1, len(vector) - 1), ((0, 0), (0, 1))
    )
    turns = pulls / np.sqrt(np.abs(np.vecdot(pulls, turns)) + 1e-300)[:, None]
    return _inverse(information + turns.T @ turns, weights) @ (gradient - weights * vector)


def _inverse(information: FloatArray, weights: FloatArray) -> FloatArray:
    """Invert the penalised information, which rotations of the factors leave nearly singular."""
    matrix = information + np.diag(weights)
    scales = 1 / np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
    scales = np.outer(scales, scales)
    return np.linalg.inv(matrix * scales + 1e-12 * np.eye(len(matrix))) * scales

"""The fit for one number of components: rounds of scoring, between updates of the noise's shape."""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.ascent import Estimate, maximise
from fdabridge.pca.latent.likelihood import Parameters, Posterior
from fdabridge.pca.latent.noise import Observations, noise_step
from fdabridge.pca.latent.start import SPARE_FUNCTIONS, first_guess
from fdabridge.spaces.spectrum import PenaltySpectrum

MOST_ROUNDS = 12
# In log-likelihood: a smaller change of the noise's shape is well within its standard error.
SETTLED = 0.5
# The first round only has to show whether the noise is even, and on uneven noise may not settle.
FIRST_ROUND = 15
# Standard errors by which a prediction must be better.
CLEAR = 1.5
NOISE_STEP = 1.2


class Candidate(NamedTuple):
    """One rank's estimate, with what compares it to another's."""

    estimate: Estimate
    noise_shape: FloatArray
    bic: float
    #: The squared error of predicting each value from its subject's others.
    error: float
    #: Whether the residuals still vary more along some smooth function than noise would.
    incomplete: bool


def _clearly_less(errors: FloatArray, others: FloatArray) -> bool:
    gains = others - errors
    return bool(gains.mean() * np.sqrt(len(gains)) > CLEAR * gains.std())


def fit_rank(data: Observations, spectrum: PenaltySpectrum, rank: int, max_iter: int) -> Candidate:
    """Fit a model. Its noise is even over time unless BIC prefers it not to be."""
    price = np.log(len(data.offsets) - 1) / 2
    shape, shape_df = np.zeros(len(spectrum.roughness)), 0.0
    blocks = data.blocks(shape)
    estimate = maximise(
        blocks, spectrum, first_guess(blocks, spectrum, rank), min(FIRST_ROUND, max_iter)
    )
    steps = estimate.iterations
    for _ in range(MOST_ROUNDS):
        update = noise_step(data, estimate.posteriors, spectrum, shape)
        moved = update.gain > (SETTLED if shape.any() else price * (update.df + 1))
        if (estimate.converged and not moved) or steps >= max_iter:
            break
        if moved:
            shape, shape_df = update.shape, update.df
            blocks = data.blocks(shape)
        estimate = maximise(blocks, spectrum, estimate.parameters, max_iter - steps, estimate.lams)
        steps += estimate.iterations
    logs = data.log_variances(shape)
    bic = price * (estimate.df + shape_df) - estimate.log_likelihood + logs.sum() / 2
    subjects = np.repeat(np.arange(len(data.offsets) - 1), np.diff(data.offsets))

    def held_out(parameters: Parameters) -> FloatArray:
        each = np.concatenate([Posterior(block, parameters).held_out_errors() for block in blocks])
        return np.bincount(subjects, each * np.exp(logs))

    incomplete = _leaves_signal(
        estimate.posteriors, spectrum.functions[:, : rank + SPARE_FUNCTIONS]
    )
    parameters = _unshrunk(estimate.posteriors)
    errors = held_out(parameters)
    # Subjects that fit exactly, such as runs of zeros, make the likelihood's noise too small.
    for _ in range(MOST_ROUNDS):
        noisier = parameters._replace(noise=NOISE_STEP * parameters.noise)
        if not _clearly_less(trial := held_out(noisier), errors):
            break
        parameters, errors = noisier, trial
    estimate = estimate._replace(parameters=parameters, iterations=steps, posteriors=[])
    return Candidate(estimate, shape, bic, float(errors.sum()), incomplete)


def _leaves_signal(posteriors: list[Posterior], functions: FloatArray) -> bool:
    """Compare the scatter of subjects' gradients with what is expected, as a score test does."""
    pulls = np.vstack([one.pulls() for one in posteriors]) @ functions
    expected = functions.T @ sum(one.precisions().sum(axis=0) for one in posteriors) @ functions
    values, vectors = np.linalg.eigh(expected)
    kept = values > 1e-10 * values[-1]
    largest = np.linalg.norm(pulls @ vectors[:, kept] / np.sqrt(values[kept]), 2)
    return bool(largest > 1 + 1.3 * np.sqrt(len(values) / len(pulls)))


def _unshrunk(posteriors: list[Posterior]) -> Parameters:
    """Give z the mean and covariance that the subjects show.

    The penalty is there to smooth the components, but it also shrinks their variances.
    """
    mean, factors, noise = posteriors[0].parameters
    scores = np.vstack([one.scores for one in posteriors])
    centre = scores.mean(axis=0)
    scatter = sum(one.covariance.sum(axis=0) for one in posteriors) + (scores - centre).T @ (
        scores - centre
    )
    values, vectors = np.linalg.eigh(scatter / len(scores))
    return Parameters(
        mean + factors @ centre, factors @ (vectors * np.sqrt(values)) @ vectors.T, noise
    )

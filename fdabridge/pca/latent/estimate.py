"""A fitted model, and the criterion by which it is compared with others.

The criterion is Laplace's approximation of the log marginal likelihood. With θ a function's
coordinates, V their prior variances and H their information, it is

    ℓ/c - ½ Σ (θᵀV⁻¹θ + log|I + VH/c|) + log(volume of the factors' rotations) + odds · rank,

where c ≥ 1 discounts the likelihood of curves whose tails are heavier than Gaussian.
"""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, pi

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.information import span_information
from fdabridge.pca.latent.posterior import Posterior
from fdabridge.pca.latent.prior import log_volume, penalised_inverse
from fdabridge.pca.latent.problem import Problem, State

#: A dispersion within this factor of the kurtosis is close enough.
TEMPER_STEP = 1.28
# The log prior odds of one more factor: real curves have no last one, and a weak one does no harm.
FACTOR_ODDS = 4.0


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fitted model with the Laplace approximation of its uncertainty, in harmonics."""

    problem: Problem
    state: State
    posterior: Posterior
    information: FloatArray
    covariance: FloatArray
    steps: int
    converged: bool

    @cached_property
    def fit(self) -> float:
        """The log-likelihood, less the dropout ridge."""
        return ridged_likelihood(self.problem, self.state, self.posterior)

    @cached_property
    def complexity(self) -> float:
        """What the Laplace approximation of the log marginal likelihood takes from the fit."""
        state, variances = self.state, self.state.variances()
        coordinates, tempered = state.coordinates, self.information / state.dispersions()[:, None]
        squares = coordinates**2 @ (1 / variances.T)
        cost = np.trace(squares) / 2 + log_volume(tempered, variances)
        # Turning two factors into each other changes nothing, so it must not be charged for.
        curvatures = squares.T + np.vecdot(coordinates @ tempered, coordinates)
        for level in (state.columns.of_subjects, state.columns.of_curves):
            pairs = (curvatures + curvatures.T)[level, level]
            cost -= np.triu(np.log((1 + pairs.clip(min=0)) / (2 * np.pi)), 1).sum() / 2
            cost -= _log_rotations(len(pairs))
        cost -= FACTOR_ODDS * (state.columns.between + state.columns.within)
        return float(cost + sum(one.noise_cost for one in self.problem.variables))

    def advantage(self, other: "Estimate") -> float:
        """Return by how much this model's log marginal likelihood exceeds another's."""
        # Kurtosis that one of the models explains away was misfit, and discounts nothing.
        dispersion = min(self.state.dispersion, TEMPER_STEP * min(self.kurtosis, other.kurtosis))
        return (self.fit - other.fit) / dispersion - self.complexity + other.complexity

    @cached_property
    def unabsorbed_covariance(self) -> FloatArray:
        """The summed covariance of the functions' errors, without what the scores make up for."""
        blocks = held_information(self.problem, self.posterior, self.information)
        tempered = blocks / self.state.dispersions()[:, None]
        return penalised_inverse(tempered, self.state.variances()).sum(axis=0)

    @cached_property
    def kurtosis(self) -> float:
        """Mardia's kurtosis of the curves over a Gaussian's, and at least 1.

        The scatter of the curves' gradients exceeds Fisher's information by about this factor.
        """
        counts = self.posterior.statistics.counts.sum(axis=1)
        seen = counts > 0
        ratios, counts = self.posterior.distances.sum(axis=1)[seen] / counts[seen], counts[seen]
        weights = counts / (counts + 2)
        square = np.average(ratios**2 * weights, weights=weights)
        return max(1.0, float(square / np.average(ratios, weights=weights) ** 2))


def _log_rotations(size: int) -> float:
    """Return the log volume of the orthogonal matrices, which is the product of spheres' areas."""
    return sum(log(2) + j / 2 * log(pi) - lgamma(j / 2) for j in range(1, size + 1))


def held_information(problem: Problem, posterior: Posterior, blocks: FloatArray) -> FloatArray:
    """Return the information if the factors' sizes were known, in harmonics."""
    return blocks + problem.harmonics.T @ span_information(posterior) @ problem.harmonics


def ridged_likelihood(problem: Problem, state: State, posterior: Posterior) -> float:
    """Return the log-likelihood, less the dropout ridge."""
    ridge = np.vdot(state.coordinates @ problem.ridge, state.coordinates)
    return posterior.log_likelihood - float(ridge) / 2

"""The fit of a model of given size: quasi-Newton steps, preconditioned by Fisher's information.

The objective is the log-likelihood plus the log prior of the functions. The noise variances allow
for the degrees of freedom that the functions use, as under REML.
"""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from math import lgamma, log, pi
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.information import information, span_information
from fdabridge.pca.latent.posterior import Posterior
from fdabridge.pca.latent.prior import (
    ANY_SIZE,
    FACTOR_SIZE,
    cavities,
    choose_variances,
    log_volume,
    matvec,
    penalised_inverse,
)
from fdabridge.pca.latent.problem import Problem, State

# For values of variance 1. Less noise than this is lost to rounding in the sufficient statistics.
SMALLEST_NOISE = 1e-8
#: A dispersion within this factor of the kurtosis is close enough.
TEMPER_STEP = 1.28
MEMORY = 8
# The log prior odds of one more factor: real curves have no last one, and a weak one does no harm.
FACTOR_ODDS = 4.0
MOST_RESTRICTED = 0.6
EXPANSIONS = 10
MOST_HALVINGS = 10
# The prior is updated until it changes the fit by less than this, in degrees of freedom a spline.
SETTLED_PRIOR = 0.015
PRIOR_UPDATES = 8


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
        return _fit(self.problem, self.state, self.posterior)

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
        blocks = _held_information(self.problem, self.posterior, self.information)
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


def _held_information(problem: Problem, posterior: Posterior, blocks: FloatArray) -> FloatArray:
    return blocks + problem.harmonics.T @ span_information(posterior) @ problem.harmonics


def _fit(problem: Problem, state: State, posterior: Posterior) -> float:
    ridge = np.vdot(state.coordinates @ problem.ridge, state.coordinates)
    return posterior.log_likelihood - float(ridge) / 2


class Secant(NamedTuple):
    """A step, and the fall in the gradient of the fit along it."""

    step: FloatArray
    change: FloatArray


def _as_vector(state: State) -> FloatArray:
    return np.append(state.coordinates, np.log(state.noise))


def _as_state(vector: FloatArray, like: State) -> State:
    size = like.coordinates.size
    noise = np.exp(vector[size:].clip(np.log(SMALLEST_NOISE), 10))
    return like._replace(coordinates=vector[:size].reshape(like.coordinates.shape), noise=noise)


def _update_priors(
    problem: Problem,
    state: State,
    posterior: Posterior,
    blocks: FloatArray,
    gradient: FloatArray,
    damped: bool,
) -> tuple[State, float]:
    """Return better priors, and by how many degrees of freedom a spline they change a function."""
    # To second order, a factor could shrink to nothing at little cost. It cannot, so hold its size.
    blocks = _held_information(problem, posterior, blocks)
    blocks /= state.dispersions()[:, None]
    pulls = gradient / state.dispersions() + matvec(blocks, state.coordinates)
    precisions, pulls = cavities(blocks, penalised_inverse(blocks, state.variances()), pulls)
    priors, spreads = state.priors.copy(), problem.spreads(state)
    for prior, kind in zip(priors, state.columns.kinds, strict=True):
        for rows, spread in zip(problem.statistics.rows, spreads, strict=True):
            if kind.stop > kind.start:
                totals = ANY_SIZE if kind.start < state.columns.fixed else FACTOR_SIZE
                unit = spread if kind.start else 1.0
                own = precisions[kind, rows] * unit, pulls[kind, rows] * np.sqrt(unit)
                prior[rows] = unit * choose_variances(*own, totals)
    new = state._replace(priors=np.sqrt(priors * state.priors) if damped else priors)
    before, after = (1 / (1 + precisions * one.variances()) for one in (state, new))
    return new, float(np.abs(after - before).mean(axis=1).max())


def _direction(
    gradient: FloatArray,
    history: deque[Secant],
    penalty: FloatArray,
    covariance: FloatArray,
    noise_information: FloatArray,
) -> FloatArray:
    """Return the L-BFGS step. The penalty's curvature is exact, so the history outlives it."""
    pairs = [(step, change + penalty * step) for step, change in history]
    pairs = [(s, y, 1 / curved) for s, y in pairs if (curved := s @ y) > 0]
    direction, shares, size = gradient.copy(), [], len(gradient) - len(noise_information)
    for step, change, inverse in reversed(pairs):
        shares.append(inverse * (step @ direction))
        direction -= shares[-1] * change
    direction[:size] = matvec(covariance, direction[:size].reshape(len(covariance), -1)).ravel()
    direction[size:] /= noise_information
    for step, change, inverse in pairs:
        direction += (shares.pop() - inverse * (change @ direction)) * step
    return direction


def climb(
    problem: Problem, state: State, tolerance: float, max_steps: int, adapt: bool = True
) -> Estimate:
    """Step until less than ``tolerance`` of log-likelihood is left to gain.

    With ``adapt``, the priors are chosen along the way.
    """
    statistics, harmonics = problem.statistics, problem.harmonics
    flat = np.zeros(len(state.noise))
    posterior, history = problem.posterior(state), deque[Secant](maxlen=MEMORY)
    updates, previous, steps = PRIOR_UPDATES * adapt, None, 0
    while True:
        blocks = harmonics.T @ information(posterior) @ harmonics + problem.ridge
        gradient = posterior.gradient().T @ harmonics - state.coordinates @ problem.ridge
        moved = 0.0
        if updates:
            state, moved = _update_priors(problem, state, posterior, blocks, gradient, steps >= 3)
        covariance = penalised_inverse(blocks, state.variances() / state.dispersions())

        squares = np.maximum(posterior.residual_squares.sum(axis=0), 1e-12)
        free = np.maximum(posterior.residual_df, 1e-6)
        used = np.vecdot(covariance, blocks).sum(axis=0) @ statistics.membership
        restricted = np.minimum(used * state.dispersion, free * MOST_RESTRICTED)
        # This curvature makes the plain step the fixed point: squares over degrees of freedom.
        log_ratio = np.log(squares / (free - restricted)) + 1e-12
        noise_information = (free - restricted) / 2 * np.expm1(log_ratio) / log_ratio

        vector, slopes = _as_vector(state), np.append(gradient, (squares - free) / 2)
        if previous is not None:
            history.append(Secant(previous.step, previous.change - slopes))
        penalty = np.append(state.dispersions() / state.variances(), flat)
        offset = np.append(np.zeros(gradient.size), restricted / 2)
        total = slopes + offset - penalty * vector
        total[-len(flat) :][(state.noise < 1.01 * SMALLEST_NOISE) & (log_ratio < 0)] = 0
        step = _direction(total, history, penalty, covariance, noise_information)
        slope = float(step @ total)
        if updates:
            settled = moved < SETTLED_PRIOR and slope < 2 * len(state.coordinates)
            updates = 0 if settled else updates - 1
        converged = slope < 2 * tolerance and not updates
        if converged or steps >= max_steps:
            return Estimate(problem, state, posterior, blocks, covariance, steps, converged)

        steps += 1
        before, previous = _fit(problem, state, posterior), None
        for _ in range(MOST_HALVINGS):
            trial = _as_state(vector + step, state)
            taken, reached = _as_vector(trial) - vector, problem.posterior(trial)
            gain = _fit(problem, trial, reached) - before
            gain += taken @ (offset - penalty * (vector + taken / 2))
            if gain > 1e-4 * (taken @ total):
                state, posterior, previous = trial, reached, Secant(taken, slopes)
                break
            step = step / 2
        if previous is None and not history:
            # Not even a short scoring step gains, so rounding has the last word.
            return Estimate(problem, state, posterior, blocks, covariance, steps, True)
        # Far from the top the curvature changes too fast to be worth remembering.
        if previous is None or slope > 0.2 * len(statistics.covariates):
            history.clear()
            previous = None


def free_scores(estimate: Estimate) -> Estimate:
    """Give the scores the mean and covariance that maximise the likelihood, with no prior.

    The prior is about the functions' shapes, but it also shrinks their size, by about their degrees
    of freedom over the number of curves. These are the steps of parameter-expanded EM that move the
    scores' moments into the functions. On whole, noiseless curves, one gives the dense FPCA.
    """
    problem, state, posterior = estimate.problem, estimate.state, estimate.posterior
    columns, subjects = state.columns, problem.statistics.subjects
    for _ in range(EXPANSIONS):
        own, coordinates = columns.of_curves, state.coordinates.copy()
        spread = posterior.covariance_sums.sum(axis=0)[columns.between :, columns.between :]
        levels = [(own, posterior.weights[:, own], spread)]
        if subjects is not None and columns.between:
            spread = np.tensordot(subjects.counts, posterior.between_covariance, 1)
            levels.append((columns.of_subjects, posterior.between_scores, spread))
        for place, scores, spread in levels:
            centre = scores.mean(axis=0)
            values, vectors = np.linalg.eigh(
                ((scores - centre).T @ (scores - centre) + spread) / len(scores)
            )
            coordinates[0] += centre @ coordinates[place]
            coordinates[place] = vectors * np.sqrt(values) @ vectors.T @ coordinates[place]
        state = state._replace(coordinates=coordinates)
        before, posterior = posterior.log_likelihood, problem.posterior(state)
        if posterior.log_likelihood - before < 0.03:
            break
    return replace(estimate, state=state, posterior=posterior)

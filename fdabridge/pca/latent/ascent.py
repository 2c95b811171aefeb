"""The fit of a model of given size: quasi-Newton steps, preconditioned by Fisher's information.

The objective is the log-likelihood plus the log prior of the functions. The noise variances allow
for the degrees of freedom that the functions use, as under REML.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.estimate import Estimate, held_information, ridged_likelihood
from fdabridge.pca.latent.information import information
from fdabridge.pca.latent.posterior import Posterior
from fdabridge.pca.latent.prior import (
    ANY_SIZE,
    FACTOR_SIZE,
    cavities,
    choose_variances,
    matvec,
    penalised_inverse,
)
from fdabridge.pca.latent.problem import Problem, State

# For values of variance 1. Less noise than this is lost to rounding in the sufficient statistics.
SMALLEST_NOISE = 1e-8
# The steps that L-BFGS remembers.
MEMORY = 8
# With few measurements a curve, the functions' degrees of freedom may take this share of the rest.
MOST_RESTRICTED = 0.6
MOST_HALVINGS = 10
# The prior is updated until it changes the fit by less than this, in degrees of freedom a spline.
SETTLED_PRIOR = 0.015
PRIOR_UPDATES = 8


class Secant(NamedTuple):
    """A step, and the fall in the gradient of the fit along it."""

    step: FloatArray
    change: FloatArray


class NoiseTerms(NamedTuple):
    """The derivatives of the objective in each variable's log noise variance."""

    slope: FloatArray
    #: What REML adds to the slope.
    restriction: FloatArray
    information: FloatArray

    @classmethod
    def of(cls, posterior: Posterior, used: FloatArray) -> "NoiseTerms":
        """Find them, given the degrees of freedom that the functions use."""
        squares = np.maximum(posterior.residual_squares.sum(axis=0), 1e-12)
        free = np.maximum(posterior.residual_df, 1e-6)
        left = free - np.minimum(used, free * MOST_RESTRICTED)
        # This curvature makes the plain step the fixed point: squares over degrees of freedom.
        log_ratio = np.log(squares / left) + 1e-12
        return cls(
            (squares - free) / 2, (free - left) / 2, left / 2 * np.expm1(log_ratio) / log_ratio
        )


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
    blocks = held_information(problem, posterior, blocks)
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
    secants = [(step, change + penalty * step) for step, change in history]
    pairs = [(s, y, 1 / curved) for s, y in secants if (curved := float(s @ y)) > 0]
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

        used = np.vecdot(covariance, blocks).sum(axis=0) @ statistics.membership
        noise = NoiseTerms.of(posterior, used * state.dispersion)
        vector, slopes = _as_vector(state), np.append(gradient, noise.slope)
        if previous is not None:
            history.append(Secant(previous.step, previous.change - slopes))
        penalty = np.append(state.dispersions() / state.variances(), flat)
        offset = np.append(np.zeros(gradient.size), noise.restriction)
        total = slopes + offset - penalty * vector
        total[-len(flat) :][(state.noise < 1.01 * SMALLEST_NOISE) & (total[-len(flat) :] < 0)] = 0
        step = _direction(total, history, penalty, covariance, noise.information)
        slope = float(step @ total)
        if updates:
            settled = moved < SETTLED_PRIOR and slope < 2 * len(state.coordinates)
            updates = 0 if settled else updates - 1
        converged = slope < 2 * tolerance and not updates
        if converged or steps >= max_steps:
            return Estimate(problem, state, posterior, blocks, covariance, steps, converged)

        steps += 1
        before, previous = ridged_likelihood(problem, state, posterior), None
        for _ in range(MOST_HALVINGS):
            trial = _as_state(vector + step, state)
            taken, reached = _as_vector(trial) - vector, problem.posterior(trial)
            gain = ridged_likelihood(problem, trial, reached) - before
            gain += float(taken @ (offset - penalty * (vector + taken / 2)))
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

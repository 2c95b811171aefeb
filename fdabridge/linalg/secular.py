"""Roots of many secular equations that share their poles.

For poles d₀ > d₁ > … and positive weights w, the function

    f(μ) = Σⱼ wⱼ / (dⱼ − μ)

rises from −∞ to ∞ between neighbouring poles, so it has one root in each gap. Each root is found as
its distance from the nearer pole, which keeps every dⱼ − μ accurate however small it is. A step
replaces the poles on either side by one that matches their value and slope (Li's "middle way", as
in LAPACK), and a bracket guards it.
"""

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import EPSILON, FloatArray

# Steps converge quadratically, so after one of this relative size the error is its square.
LAST_STEP = 1e-6
MAX_STEPS = 200


def pole_distances(poles: FloatArray, weights: FloatArray, count: int) -> FloatArray:
    """Return dⱼ − μₖ for the ``count`` largest roots μₖ of each equation.

    Parameters
    ----------
    poles : ndarray of shape (r,)
        Strictly decreasing.
    weights : ndarray of shape (n, r)
        Positive, one row an equation.
    count : int
        Less than r.

    Returns
    -------
    ndarray of shape (n, count, r)
    """
    offsets = poles - poles[: count + 1, None]
    gaps = poles[:count] - poles[1 : count + 1]
    from_lower, shares = _solve(offsets, gaps, np.ascontiguousarray(weights.T))
    distances = offsets[np.arange(count) + from_lower.T]
    distances -= (np.where(from_lower, shares, -shares).T * gaps)[:, :, None]
    return distances


def _solve(
    offsets: FloatArray, gaps: FloatArray, weights: FloatArray
) -> tuple[NDArray[np.bool_], FloatArray]:
    """Say whether each root is nearer its lower pole, and how far from that pole, in gaps."""
    count = len(gaps)
    upper, lower = offsets[:-1] / gaps[:, None], offsets[1:] / gaps[:, None]
    # Products with these give all distances in one pass, and the sums over either side in another.
    placing = np.stack([upper, lower, np.ones_like(upper)], axis=2)
    sides = np.stack([upper >= 0, lower <= 0], axis=1).astype(np.float64)

    halfway = (1 / (upper + 0.5)) @ weights
    from_lower = halfway > 0
    sign = np.where(from_lower, 1.0, -1.0)
    near = np.where(from_lower, weights[1 : count + 1], weights[:count])
    far = np.where(from_lower, weights[:count], weights[1 : count + 1])
    low, high = near / weights.sum(axis=0), np.full(near.shape, 0.5)
    share = np.clip(_model_root(sign * halfway + 2 * (near - far), near, far), low, high)

    shares = np.empty_like(share)
    active = np.arange(weights.shape[1])
    for _ in range(MAX_STEPS):
        is_lower = sign > 0
        inverse = placing @ np.stack([~is_lower, is_lower, -sign * share], axis=1)
        np.reciprocal(inverse, out=inverse)
        terms = inverse * weights
        positive, negative = (sides @ terms).transpose(1, 0, 2)
        terms *= inverse
        upper_slope, lower_slope = (sides @ terms).transpose(1, 0, 2)

        value = sign * (positive + negative)
        near = np.where(is_lower, lower_slope, upper_slope) * share
        far = np.where(is_lower, upper_slope, lower_slope) * (1 - share)
        proposal = _model_root(value + near - far, near * share, far * (1 - share))
        low, high = np.where(value < 0, share, low), np.where(value < 0, high, share)
        at_rounding = np.abs(value) <= 8 * EPSILON * (positive - negative)
        small_step = np.abs(proposal - share) <= LAST_STEP * share
        trusted = small_step | ((low < proposal) & (proposal < high))
        share = np.where(at_rounding, share, np.where(trusted, proposal, np.sqrt(low * high)))

        shares[:, active] = share
        unsolved = np.flatnonzero(~(at_rounding | small_step).all(axis=0))
        if unsolved.size == 0:
            return from_lower, shares
        if unsolved.size < active.size:
            active = active[unsolved]
            weights, sign, share, low, high = (
                array.take(unsolved, axis=1) for array in (weights, sign, share, low, high)
            )
    raise np.linalg.LinAlgError("The secular equation did not converge.")


def _model_root(constant: FloatArray, near: FloatArray, far: FloatArray) -> FloatArray:
    """Return the root in (0, 1) of constant − near/x + far/(1 − x), without cancellation."""
    middle = constant + near + far
    total = np.abs(middle) + np.sqrt((constant - near + far) ** 2 + 4 * near * far)
    return np.divide(total, -2 * constant, out=2 * near / total, where=middle < 0)

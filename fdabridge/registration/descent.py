"""Smooth warps h = ∫₀ᵗ exp W / ∫₀¹ exp W (Ramsay and Li, 1998), and a solver for many at once."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.registration.tables import unit_nodes

# A step that changes log h′ by more than this has left the region where the linear model holds.
LONGEST_STEP = 1.0
#: The share of the criterion that a step must gain for Gauss–Newton to be doing well.
SLOW_GAIN = 0.02


def cosines(times: FloatArray, size: int) -> FloatArray:
    """Return the orthonormal basis of W, (size, points). A constant would not change the warp."""
    return np.sqrt(2) * np.cos(np.pi * np.arange(1, size + 1)[:, None] * times)


def roughness(size: int) -> FloatArray:
    """Return the matrix of ∫W′² for the cosines."""
    return np.diag((np.pi * np.arange(1, size + 1)) ** 2)


class WarpFamily:
    """The warps of [0, 1] whose W is a sum of given functions, at fixed times.

    ``functions`` holds their values at evenly spaced nodes, as (size, nodes).
    """

    def __init__(self, functions: FloatArray, times: FloatArray) -> None:
        from scipy.interpolate import CubicSpline

        self.functions, self.times = functions, times
        nodes = unit_nodes(functions.shape[1])
        # One matrix product integrates every curve and every derivative to all times. Smoothing's
        # ExpIntegral has more digits than a search for warps needs, and is slower.
        integral = CubicSpline(nodes, np.eye(len(nodes))).antiderivative()
        self._cumulative, self._total = integral(times).T.copy(), integral(1.0)

    @staticmethod
    def of_cosines(size: int, times: FloatArray) -> "WarpFamily":
        """Return the family of the first ``size`` cosines."""
        return _cosine_family(size, times.tobytes())

    @property
    def size(self) -> int:
        """The number of coefficients of a warp."""
        return len(self.functions)

    def _slopes(self, coefs: FloatArray) -> FloatArray:
        logs = coefs @ self.functions
        slopes = np.exp(logs - logs.max(axis=1, keepdims=True))
        return slopes / (slopes @ self._total)[:, None]

    def values(self, coefs: FloatArray) -> FloatArray:
        """Return the warps, (curves, times)."""
        return self._slopes(coefs) @ self._cumulative

    def log_total(self, coefs: FloatArray) -> FloatArray:
        """Return log ∫₀¹ exp W, so that log h′ is W less this."""
        return np.log(np.exp(coefs @ self.functions) @ self._total)

    def log_slope_means(self, coefs: FloatArray) -> FloatArray:
        """Return ∫φh′ for each function φ: the derivative of `log_total`."""
        return (self._slopes(coefs) * self._total) @ self.functions.T

    def jacobian(self, coefs: FloatArray) -> FloatArray:
        """Return the derivatives of the warps in their coefficients, (curves, size, times)."""
        integrands = self.functions - self.log_slope_means(coefs)[:, :, None]
        integrands *= self._slopes(coefs)[:, None]
        flat = integrands.reshape(-1, len(self._total)) @ self._cumulative
        return flat.reshape(len(coefs), self.size, -1)


@lru_cache(maxsize=8)
def _cosine_family(size: int, times: bytes) -> WarpFamily:
    return WarpFamily(cosines(unit_nodes(3 * size + 1), size), np.frombuffer(times))


class Quadratic(NamedTuple):
    """Each curve's criterion near its coefficients: value + 2 gradientᵀd + dᵀ hessian d."""

    value: FloatArray
    gradient: FloatArray
    hessian: FloatArray

    @classmethod
    def of_squares(cls, residuals: FloatArray, jacobian: FloatArray, weight: float) -> "Quadratic":
        """Return Gauss–Newton's model of a weighted sum of squared residuals."""
        return cls(
            weight * np.vecdot(residuals, residuals),
            weight * (jacobian @ residuals[:, :, None])[:, :, 0],
            weight * (jacobian @ jacobian.mT),
        )

    def penalised(self, coefs: FloatArray, penalty: FloatArray) -> "Quadratic":
        """Add cᵀPc."""
        pull = coefs @ penalty
        return Quadratic(
            self.value + np.vecdot(pull, coefs), self.gradient + pull, self.hessian + penalty
        )


#: Takes coefficients, and the positions of the curves that they belong to.
Criterion = Callable[[FloatArray, IntArray], Quadratic]


class Minimum(NamedTuple):
    """Where the solver stopped for each curve."""

    coefs: FloatArray
    value: FloatArray
    hessian: FloatArray
    converged: NDArray[np.bool_]


def minimise(
    criterion: Criterion,
    start: FloatArray,
    max_iter: int,
    absolute: float = 0.0,
    relative: float = 0.0,
) -> Minimum:
    """Take Levenberg–Marquardt steps for each curve, until little is left to gain.

    Gauss–Newton is slow where the residuals stay large. So once a step gains little, the curvature
    is updated by BFGS instead (Fletcher and Xu, 1987).
    """
    coefs, count = start.copy(), len(start)
    active, damping = np.arange(count), np.zeros(count)
    value, gradient, hessian = criterion(coefs, active)
    curvature = hessian.copy()
    for iteration in range(max_iter + 1):
        step, damping[active] = _bounded_step(curvature[active], gradient[active], damping[active])
        bent = (curvature[active] @ step[:, :, None])[:, :, 0]
        expected = -np.vecdot(step, 2 * gradient[active] + bent)
        going = expected > absolute + relative * np.abs(value[active])
        active, step, bent, expected = active[going], step[going], bent[going], expected[going]
        if not active.size or iteration == max_iter:
            break
        trial = criterion(coefs[active] + step, active)
        gain, change = value[active] - trial.value, trial.gradient - gradient[active]
        along, before = np.vecdot(step, change), np.vecdot(step, bent)
        slow = (np.abs(gain) < SLOW_GAIN * np.abs(value[active])) & (along > 0.1 * before)
        better = gain > 0
        curvature[active[slow]] += _outer(change[slow], along[slow]) - _outer(
            bent[slow], before[slow]
        )
        curvature[active[better & ~slow]] = trial.hessian[better & ~slow]
        poor = ~(gain > 0.25 * expected)
        raised = np.maximum(4 * damping[active], 0.5 * before / np.vecdot(step, step))
        damping[active] = np.where(poor, raised, damping[active] / 5)
        moved = active[better]
        coefs[moved] += step[better]
        value[moved], gradient[moved], hessian[moved] = (part[better] for part in trial)
    converged = np.ones(count, dtype=bool)
    converged[active] = False
    return Minimum(coefs, value, hessian, converged)


def _outer(vectors: FloatArray, divisors: FloatArray) -> FloatArray:
    return vectors[:, :, None] * (vectors / divisors[:, None])[:, None]


def _bounded_step(
    curvature: FloatArray, gradient: FloatArray, damping: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return damped Newton steps, and the damping, raised where a step would be too long."""
    identity, step = np.eye(gradient.shape[1]), np.empty_like(gradient)
    # A direction that the criterion cannot see must not make the system singular.
    least = 1e-13 * np.trace(curvature, axis1=1, axis2=2) + 1e-290
    damping, long = np.maximum(damping, least), np.arange(len(step))
    while long.size:
        system = curvature[long] + damping[long, None, None] * identity
        step[long] = -np.linalg.solve(system, gradient[long, :, None])[:, :, 0]
        long = long[np.abs(step[long]).max(axis=1) > LONGEST_STEP]
        along = -np.vecdot(step[long], gradient[long]) / np.vecdot(step[long], step[long])
        damping[long] = np.maximum(2 * damping[long], 0.5 * along)
    return step, damping


def best_start(criterion: Criterion, starts: list[FloatArray], steps: int) -> FloatArray:
    """Take some steps from each of several starts, and return where each curve got lowest."""
    count = len(starts[0])
    if len(starts) == 1:
        return starts[0]
    found = minimise(lambda c, rows: criterion(c, rows % count), np.vstack(starts), steps, 0, 1e-4)
    return found.coefs[count * found.value.reshape(-1, count).argmin(axis=0) + np.arange(count)]


def nearest_coefs(family: WarpFamily, warps: FloatArray, penalty: FloatArray) -> FloatArray:
    """Return the coefficients of smooth warps close to tables at the family's times."""

    def distance(coefs: FloatArray, rows: IntArray) -> Quadratic:
        residuals = family.values(coefs) - warps[rows]
        squares = Quadratic.of_squares(residuals, family.jacobian(coefs), 1 / warps.shape[1])
        return squares.penalised(coefs, penalty)

    return minimise(distance, np.zeros((len(warps), family.size)), 3, absolute=1e-6).coefs

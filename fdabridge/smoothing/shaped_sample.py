"""Curves under a constraint, in batches: their start, their fits, and their linearisation."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from fdabridge._utils.checks import BoolArray, FloatArray, IntArray
from fdabridge._utils.progress import progress
from fdabridge._utils.threads import parallel_map
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import describe_curve
from fdabridge.smoothing.batches import Coordinates, Observations, like_subjects
from fdabridge.smoothing.equations import DenseEquations, describe_fits, terms_of_fit
from fdabridge.smoothing.exp_integral import Exp, ExpIntegral, safe_exp
from fdabridge.smoothing.gaps import CurveFits
from fdabridge.smoothing.linear import Request
from fdabridge.smoothing.newton import Minimum, Problem, minimise
from fdabridge.smoothing.search import Terms
from fdabridge.smoothing.shared_points import underdetermined

Found = TypeVar("Found")

#: The sign of β₁ that each monotone constraint asks for. 0 lets each curve's values decide.
DIRECTIONS = {"monotone": 0, "increasing": 1, "decreasing": -1}
# Curves times points times coefficients in one batch.
BATCH_NUMBERS = 2**18
MOST_CELLS_A_PIECE = 32


class Start(NamedTuple):
    """Fits with a constant W. Monotone values are taken around Zβ, and turned so as to rise."""

    beta: FloatArray
    signs: FloatArray
    levels_of_w: FloatArray


class ShapedSample:
    """Curves under a constraint, in batches, with their current parameters.

    ``covariates``, of shape (points, covariates), replace the intercept of monotone curves.
    """

    def __init__(self, request: Request, constraint: str, covariates: FloatArray | None) -> None:
        self.request, self.constraint, self.covariates = request, constraint, covariates
        self.monotone = constraint != "positive"
        self.coordinates = own = Coordinates(request.basis, request.penalty)
        self.width = float(np.ptp(request.basis.domain))
        # log |β₁| is part of W, unless W cannot change its level for free.
        self.own_scale = self.monotone and own.constant is None
        self.n_linear = int(self.monotone) if covariates is None else covariates.shape[1]
        self.roughness = np.pad(own.roughness, (self.n_linear + self.own_scale, 0))
        data, size = request.data, request.basis.size
        gridded = isinstance(data, FunctionalData)
        counts = getattr(data, "counts", np.full(len(data), len(data.points)))
        self.parts = like_subjects(counts + 2 * size, size, BATCH_NUMBERS)
        self._cells_a_piece = 2
        self._shared = self._model(data.points) if gridded else None
        self.start = Start(*self.gather(self._start))
        nodes = request.basis.sample_points()
        one = np.linalg.lstsq(self._features(nodes), np.ones(len(nodes)))[0]
        if self.own_scale:
            one = np.sqrt(self.width) * np.eye(len(one))[0]
        self.parameters = np.pad(
            np.outer(self.start.levels_of_w, one), ((0, 0), (self.n_linear, 0))
        )
        self.converged = np.zeros(len(data), bool)

    def _features(self, points: FloatArray) -> FloatArray:
        design = self.coordinates.design(points)
        return np.insert(design, 0, self.width**-0.5, axis=-1) if self.own_scale else design

    def _model(self, points: FloatArray) -> Exp | ExpIntegral:
        if self.monotone:
            return ExpIntegral(self.request.basis, points, self._features, self._cells_a_piece)
        return Exp(points, self._features)

    def refine(self) -> bool:
        """Make the quadrature finer, and tell whether there was a finer one."""
        if not self.monotone or self._cells_a_piece >= MOST_CELLS_A_PIECE:
            return False
        self._cells_a_piece *= 4
        self._shared = self._shared and self._model(self.request.data.points)
        return True

    def _linear_part(self, points: FloatArray) -> FloatArray:
        given = self.covariates
        return np.ones((points.shape[-1], self.n_linear)) if given is None else given

    def _observations(self, part: IntArray) -> Observations:
        data, weights = self.request.data, self.request.weights
        weights = np.ones(len(data.points)) if weights is None else weights
        if isinstance(data, IrregularData):
            return Observations.of_subjects(data, weights, part)
        rows = data[part].variable(0).array("constrained smoothing")
        return Observations.on_grid(
            data.points, rows, weights[part] if weights.ndim == 2 else weights
        )

    def _each(self, function: Callable[[IntArray], Found]) -> list[Found]:
        def quietly(part: IntArray) -> Found:
            # A trial step may overflow, and is then refused.
            with np.errstate(over="ignore", invalid="ignore"):
                return function(part)

        groups = [self.parts[at : at + 16] for at in range(0, len(self.parts), 16)]
        shown = progress(groups, "Smoothing")
        return [found for group in shown for found in parallel_map(quietly, group)]

    def gather(self, function: Callable[[IntArray], tuple[np.ndarray, ...]]) -> list[np.ndarray]:
        """Join the arrays that a function gives for each batch, in the order of the curves."""
        order = np.argsort(np.concatenate(self.parts))
        return [np.concatenate(own)[order] for own in zip(*self._each(function), strict=True)]

    def _start(self, part: IntArray) -> Start:
        seen = self._observations(part)
        roots = np.sqrt(seen.weights)
        if not self.monotone:
            sizes = np.vecdot(roots, np.abs(seen.values)) / np.maximum(roots.sum(axis=1), 1e-300)
            return Start(np.empty((len(part), 0)), np.ones(len(part)), _safe_log(sizes))
        linear = self._linear_part(seen.points)
        design = np.empty((*roots.shape, self.n_linear + 1))
        design[..., :-1] = linear
        design[..., -1] = (seen.points - self.request.basis.domain[0]) / self.width
        level = seen.levels() if self.covariates is None else np.zeros((len(part), 1))
        values = roots * (seen.values - level)
        line = np.vecdot(np.linalg.pinv(roots[..., None] * design), values[:, None])
        beta, rises = np.hsplit(line, [self.n_linear])
        signs = np.where((DIRECTIONS[self.constraint] or rises[:, 0]) < 0, -1.0, 1.0)
        # Values with no trend still start from a slope that matters.
        sizes = np.maximum(
            np.abs(rises[:, 0]), np.ptp(values, axis=1) / 100 / roots.max(initial=1e-300)
        )
        return Start(beta + level, signs * np.ones(len(part)), _safe_log(sizes / self.width))

    def problem(self, part: IntArray) -> Problem:
        """Return the least-squares problem of one batch."""
        seen = self._observations(part)
        linear = self._linear_part(seen.points)
        values = self.start.signs[part, None] * (seen.values - self.start.beta[part] @ linear.T)
        return Problem(self._shared or self._model(seen.points), linear, seen.weights, values)

    def critical_lambdas(self) -> FloatArray:
        """Return about the lambda that halves each penalised function. Refuse too few points."""

        def examine(part: IntArray) -> tuple[np.ndarray, ...]:
            batch = self.problem(part).linearised(self.parameters[part])
            information = np.einsum("ij,ijk->ik", batch.weights, batch.design**2)
            # Whether the points suffice is judged at W = 0, with a moderate lambda.
            plain = self.problem(part).linearised(0 * self.parameters[part])
            stiffness = (self.roughness > 0) * np.mean(plain.design**2) * batch.weights.max()
            return information, DenseEquations(plain, stiffness).sound

        information, sound = self.gather(examine)
        if not sound.all():
            curve = describe_curve(int(sound.argmin()), self.request.data.labels)
            raise underdetermined(
                self.request.basis, bool(self.roughness.any()), f"the points of {curve}"
            )
        rough = (self.roughness > 0) & information.any(axis=0)
        return information.mean(axis=0)[rough] / self.roughness[rough]

    def refit(self, lam: float, tolerance: float) -> None:
        """Move the parameters to their best for a lambda."""

        def fit(part: IntArray) -> Minimum:
            start, stiffness = self.parameters[part], lam * self.roughness
            return minimise(self.problem(part), start, stiffness, self.width, tolerance)

        self.parameters, self.converged = self.gather(fit)

    def terms(self, lam: float) -> Terms:
        """Return the criteria's terms for the current fits."""

        def own_terms(part: IntArray) -> Terms:
            batch = self.problem(part).linearised(self.parameters[part])
            return terms_of_fit(batch, self.parameters[part], self.roughness, lam)

        return reduce(Terms.plus, self._each(own_terms))

    def agrees_with(self, curves: FunctionalData) -> BoolArray:
        """Tell which curves are what the fit took them for: a spike in W can miss the nodes."""
        if self.covariates is not None:
            return np.ones(len(curves), bool)

        def compare(part: IntArray) -> tuple[BoolArray]:
            seen, problem = self._observations(part), self.problem(part)
            residuals = self.start.signs[part, None] * problem.residuals(self.parameters[part])
            misses = (seen.weights > 0) * np.abs(
                seen.values - curves[part](seen.points) - residuals
            )
            sizes = np.ptp(seen.values, axis=1) + 1e-6 * np.abs(seen.values).max(axis=1) + 1e-50
            return (misses.max(axis=1) <= 1e-3 * sizes,)

        return self.gather(compare)[0]

    def fits(self, lam: float) -> CurveFits:
        """Return the record of the current fits, as far as their linearisation tells it."""
        points = self.request.probes()
        blank = np.zeros((len(self.parameters), len(points)))
        probes = Problem(self._model(points), np.ones((len(points), self.n_linear)), blank, blank)

        def describe(part: IntArray) -> CurveFits:
            own = self.parameters[part]
            batch = self.problem(part).linearised(own)
            equations = DenseEquations(batch, lam * self.roughness)
            if self.monotone:
                design = probes.linearised(own, part).design
            else:
                design = self._levels(part, points)[:, :, None] * self._features(points)
            return describe_fits(batch, equations, own, batch.values, design)

        return CurveFits(*self.gather(describe))

    def _levels(self, part: IntArray, points: FloatArray) -> FloatArray:
        """Return positive curves at some points, but in a gap no lower than beside it.

        The error of exp W is in proportion to it, so a fit that dives in a gap would look certain.
        """
        seen, own = self._observations(part), self.parameters[part]
        logs, at_seen = own @ self._features(points).T, self._features(seen.points) @ own[..., None]
        times = np.broadcast_to(seen.points, seen.weights.shape)
        for row in np.flatnonzero(seen.weights.any(axis=1)):
            kept = seen.weights[row] > 0
            beside = np.interp(points, times[row, kept], at_seen[row, kept, 0])
            logs[row] = np.maximum(logs[row], beside)
        return safe_exp(logs)


def _safe_log(sizes: FloatArray) -> FloatArray:
    return np.log(np.maximum(sizes, 1e-100))

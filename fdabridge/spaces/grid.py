"""Curves given by their values at common points."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.checks import FloatArray, Matrix, as_float_array, frozen
from fdabridge._utils.hints import Domain, Points, WeightsLike
from fdabridge.spaces.axis import as_points, clock_of, domain_text
from fdabridge.spaces.base import Space
from fdabridge.spaces.interval import IntervalSpace
from fdabridge.spaces.operators import DifferentialOperator
from fdabridge.spaces.stencils import band_matrix, derivative_matrix, stencil


class Grid(IntervalSpace):
    """The points at which curves were observed, with quadrature weights.

    Between its points a curve is a straight line. Its derivatives are finite differences, and its
    penalties are divided differences with quadrature, so one lambda means the same as in a basis.

    Parameters
    ----------
    points : array
        Numbers, dates or durations, in any order and at any spacing. `FunctionalData` sorts them,
        together with its values. Repeated points can be smoothed, but not used as they are.
    weights : array, optional
        Positive quadrature weights, one a point. The trapezoid rule by default.
    limits : pair, optional
        R's ``rangeval``, if it is wider than the points. Only R and ``compat`` read it.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Grid([0, 1, 3]).weights
    array([0.5, 1.5, 1. ])
    """

    degree = 1
    nodal = True

    def __init__(
        self, points: Points, weights: WeightsLike | None = None, *, limits: Domain | None = None
    ) -> None:
        numbers = as_points(points, "points of a grid")
        if numbers.ndim != 1 or not numbers.size:
            raise ValueError(
                f"The points of a grid must be a vector, but have shape {numbers.shape}."
            )
        self.points = frozen(numbers + 0.0)
        self.size = len(numbers)
        self.clock = clock_of(points)
        increasing = bool((numbers[1:] > numbers[:-1]).all())
        in_order = increasing or bool((numbers[1:] >= numbers[:-1]).all())
        self._order = None if in_order else np.argsort(numbers, kind="stable")
        self._sorted = self.points if in_order else self.points[self._order]
        self._distinct = increasing or bool(np.diff(self._sorted).all())
        self.domain = float(self._sorted[0]), float(self._sorted[-1])
        self.limits = self.domain if limits is None else _as_limits(limits)
        trapezoid = self._unsort(_trapezoid(self._sorted))
        self.weights = frozen(trapezoid if weights is None else self._check_weights(weights))
        #: Whether the weights are the trapezoid rule's.
        self.trapezoid = weights is None or bool(np.allclose(self.weights, trapezoid, 1e-12, 0))

    def _check_weights(self, weights: WeightsLike) -> FloatArray:
        numbers = as_float_array(weights, "The quadrature weights").copy()
        if numbers.shape != (self.size,):
            raise ValueError(
                f"There are {self.size} points, but the quadrature weights have shape "
                f"{numbers.shape}."
            )
        bad = np.flatnonzero(~(np.isfinite(numbers) & (numbers > 0)))
        if bad.size:
            raise ValueError(
                f"Quadrature weights must be positive, but number {bad[0]} is {numbers[bad[0]]}. "
                "To ignore a point, leave it out of the grid."
            )
        return numbers

    def _unsort(self, columns: Matrix) -> Matrix:
        """Move the last axis from the points' sorted order to the order they were given in."""
        if self._order is None:
            return columns
        places = np.argsort(self._order)
        return columns[places] if columns.ndim == 1 else columns[:, places]

    def _replace(self, points: FloatArray, weights: WeightsLike | None) -> "Grid":
        return Grid(points, weights, limits=self.limits).with_clock(self.clock)

    def with_weights(self, weights: WeightsLike) -> "Grid":
        """Return the same points with other quadrature weights.

        Parameters
        ----------
        weights : array of shape (size,), or function
            Positive weights, or a function of the points that gives them.

        Returns
        -------
        Grid
            The new grid.
        """
        return self._replace(self.points, weights(self.points) if callable(weights) else weights)

    def arrange(self, coefs: Any) -> tuple[Any, "Grid"]:
        if self._order is None:
            return coefs, self
        weights = None if self.trapezoid else self.weights[self._order]
        # A reversal is a view, so descending wavelengths in a memory map are not loaded.
        descending = (np.diff(self._order) == -1).all()
        ordered = coefs[:, ::-1] if descending else coefs[:, self._order]
        return ordered, self._replace(self._sorted, weights)

    def require_distinct(self, purpose: str) -> None:
        """Refuse replicates, which leave a curve with no one value at a point.

        :meta private:
        """
        if not self._distinct:
            point = self.display(self._sorted[1:][np.diff(self._sorted) == 0])[0]
            raise ValueError(
                f"The grid repeats the point {point}, and {purpose} needs one value at each. "
                "Smooth the curves first, with fdabridge.smooth, which accepts replicates."
            )

    @property
    def diagonal_gram(self) -> FloatArray:
        self.require_distinct("an integral")
        return self.weights

    def gram(self) -> Matrix:
        return sparse.diags_array(self.diagonal_gram, format="csr")

    def breaks(self) -> FloatArray:
        return self._sorted

    def sample_points(self) -> FloatArray:
        return self._sorted

    def covers(self, domain: tuple[float, float]) -> bool:
        # Mid-day readings stand for the whole year, so end values are held for up to one step.
        steps = np.diff(self._sorted)[[0, -1]] if self.size > 1 else np.zeros(2)
        before, after = steps + self.rounding
        return self.domain[0] - before <= domain[0] and domain[1] <= self.domain[1] + after

    def _check_order(self, order: int) -> None:
        self.require_distinct("a derivative" if order else "interpolation")
        if order >= self.size:
            raise ValueError(
                f"Derivative {order} needs more than the {self.size} points of {self!r}."
            )

    def derivative_design(self, points: FloatArray, order: int) -> Matrix:
        self._check_order(order)
        if self.size == 1:
            return np.ones((len(points), 1))
        nodes = self._sorted
        first = np.clip(np.searchsorted(nodes, points, side="right") - 1, 0, self.size - 2)
        share = np.clip((points - nodes[first]) / (nodes[first + 1] - nodes[first]), 0, 1)
        design = band_matrix(np.column_stack([1 - share, share]), first, self.size)
        # Without its zeros, a missing value spoils only the points that depend on it.
        design.eliminate_zeros()
        return self._unsort(design @ derivative_matrix(nodes, order) if order else design)

    def operator_band(self, operator: DifferentialOperator) -> FloatArray:
        """Return the penalty's root as a band: row i acts on the sorted points from i on.

        :meta private:
        """
        order = operator.order
        self._check_order(order)
        if order == 0:
            weights = self.weights if self._order is None else self.weights[self._order]
            return np.sqrt(weights)[:, None]
        windows = sliding_window_view(self._sorted, order + 1)
        offsets = windows - windows[:, :1]
        middles = offsets.mean(axis=1)
        # A divided difference averages the derivative over a B-spline; this is that spline's area.
        areas = offsets[:, -1] / order
        # The outer windows also stand for the stretches that are left at the ends.
        areas[0] += offsets[0, :-1].mean()
        areas[-1] += (offsets[-1, -1] - offsets[-1, 1:]).mean()
        centred = offsets - middles[:, None]
        band = operator.apply(lambda j: stencil(centred, j), windows[:, 0] + middles)
        return band * np.sqrt(areas)[:, None]

    def transfer_from(self, source: Space, deriv: int = 0) -> Matrix:
        if not isinstance(source, IntervalSpace):
            return super().transfer_from(source)
        return source.design(self.points, deriv)

    def _dual_rows(self, rows: FloatArray, other: Space) -> FloatArray:
        if other.nodal:
            return super()._dual_rows(rows, other)
        return self.apply_gram(rows) @ self.transfer_from(other)

    def restriction(self, domain: ArrayLike) -> tuple["Grid", Matrix]:
        start, end = self._part(domain)
        kept = (self.points >= start - self.rounding) & (self.points <= end + self.rounding)
        if not kept.any():
            raise ValueError(
                f"No point of {self!r} lies in {domain_text((start, end), self.clock)}."
            )
        grid = Grid(self.points[kept], None if self.trapezoid else self.weights[kept])
        return grid.with_clock(self.clock), sparse.eye_array(self.size, format="csr")[kept]

    def operator_root(self, operator: DifferentialOperator) -> Matrix:
        band = self.operator_band(operator)
        return self._unsort(band_matrix(band, np.arange(len(band)), self.size))

    def matches(self, other: Space) -> bool:
        return self is other or (
            isinstance(other, Grid)
            and other.size == self.size
            and self.same_kind_of_axis(other)
            and bool(np.abs(other.points - self.points).max() <= self.rounding)
        )

    @cached_property
    def _bytes(self) -> Hashable:
        return self.points.tobytes(), None if self.trapezoid else self.weights.tobytes()

    def _key(self) -> Hashable:
        return self._bytes, self.limits, self.clock

    def __repr__(self) -> str:
        steps = np.diff(self._sorted)
        uneven = steps.size and np.ptp(steps) > 1e-6 * steps.mean()
        weights = "" if self.trapezoid else ", own weights"
        limits = (
            "" if self.limits == self.domain else f", limits {domain_text(self.limits, self.clock)}"
        )
        points = "uneven points" if uneven else "points"
        return (
            f"Grid({self.size} {points} on {domain_text(self.domain, self.clock)}{weights}{limits})"
        )


def _as_limits(limits: Domain) -> tuple[float, float]:
    ends = as_points(limits, "limits")
    if ends.shape != (2,):
        raise ValueError(f"limits must be a pair (start, end), not {limits!r}.")
    return float(ends[0]), float(ends[1])


def _trapezoid(points: FloatArray) -> FloatArray:
    """Return trapezoid weights for sorted points. A lone point has weight 1."""
    if len(points) == 1:
        return np.ones(1)
    halves = (points[1:] - points[:-1]) / 2
    weights = np.zeros(len(points))
    weights[1:] = halves
    weights[:-1] += halves
    return weights

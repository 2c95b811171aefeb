"""B-splines, clamped at both ends and summing to one, and their simplest case, hat functions."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, Matrix, check_count, frozen
from fdabridge._utils.hints import Domain, Points
from fdabridge.spaces.axis import as_domain, as_points
from fdabridge.spaces.basis import Basis, short_list
from fdabridge.spaces.operators import DifferentialOperator
from fdabridge.spaces.stencils import band_matrix


class BSpline(Basis):
    """B-splines of any order, on even or given knots.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    n_basis : int, optional
        The number of functions, which is ``order`` plus the number of interior knots.
    order : int
        One more than the degree: 4 is cubic.
    knots : array, optional
        The interior knots, with any repeats. They are evenly spaced by default. R's ``breaks``,
        which also hold each end of the domain once, mean the same.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.BSpline((0, 1), n_basis=3, order=2)([0.25])
    array([[0.5, 0.5, 0. ]])
    """

    def __init__(
        self,
        domain: Domain,
        n_basis: int | None = None,
        order: int = 4,
        *,
        knots: Points | None = None,
        drop: Iterable[int] = (),
    ) -> None:
        self.order = check_count(order, "The order of a B-spline")
        self.degree = self.order - 1
        ends = as_domain(domain)
        if knots is None:
            what = f"n_basis, for B-splines of order {self.order},"
            count = self.order if n_basis is None else check_count(n_basis, what, self.order)
            interior = np.linspace(*ends, count - self.order + 2)[1:-1]
        else:
            interior = _interior_knots(knots, ends, self.order)
            count = self.order + len(interior)
            if n_basis is not None and n_basis != count:
                raise ValueError(
                    f"{len(interior)} interior knots of order {self.order} make {count} "
                    f"functions, but n_basis is {n_basis}. Give only the knots."
                )
        self.knots = frozen(interior)
        super().__init__(domain, count, drop)

    def _parameters(self) -> FloatArray:
        return self.knots

    def _all_derivatives(self, points: FloatArray, order: int) -> Matrix:
        from scipy.interpolate import BSpline as Spline

        start, end = self.domain
        knots = np.concatenate([[start] * self.order, self.knots, [end] * self.order])
        # No two functions that are `order` apart overlap, so that many splines give them all.
        combs = np.eye(self.order)[np.arange(self.n_basis) % self.order]
        values = Spline.construct_fast(knots, combs, self.order - 1)(points, nu=order)
        first = np.searchsorted(self.knots, points, side="right")
        teeth = (first[:, None] + np.arange(self.order)) % self.order
        return band_matrix(np.take_along_axis(values, teeth, axis=1), first, self.n_basis)

    def _all_constant(self) -> FloatArray:
        return np.ones(self.n_basis)

    def breaks(self) -> FloatArray:
        return np.concatenate([self.domain[:1], self.knots, self.domain[1:]])

    def sample_points(self) -> FloatArray:
        # Clustered knots hold detail that even points would step over.
        breaks = np.unique(self.breaks())
        each = 1 if self.order == 2 else max(6, -(-200 // (len(breaks) - 1)))
        places = np.arange(each * (len(breaks) - 1) + 1) / each
        return np.interp(places, np.arange(len(breaks)), breaks)

    def derivative_space(self, order: int) -> "BSpline":
        lower = max(self.order - order, 1)
        knots, repeats = np.unique(self.knots, return_counts=True)
        interior = np.repeat(knots, np.minimum(repeats, lower))
        return BSpline(self.domain, order=lower, knots=interior).with_clock(self.clock)

    def restriction(self, domain: ArrayLike) -> tuple["BSpline", Matrix]:
        start, end = self._part(domain)
        inside = (self.knots > start + self.rounding) & (self.knots < end - self.rounding)
        basis = BSpline((start, end), order=self.order, knots=self.knots[inside])
        return basis.with_clock(self.clock), basis.transfer_from(self)

    def check_integrable(self, operator: DifferentialOperator) -> None:
        if operator.order >= self.order and len(self.knots):
            raise ValueError(
                f"Derivative {operator.order} of {self!r} is infinite at the knots, so its square "
                f"has no integral. Use a penalty of order {self.order - 1} or less, or B-splines "
                f"of order {operator.order + 2}."
            )

    def _arguments(self) -> str:
        even = np.linspace(*self.domain, len(self.knots) + 2)[1:-1]
        uneven = np.abs(even - self.knots).max(initial=0) > self.rounding
        knots = f", knots={short_list(self.knots)}" if uneven else ""
        return f", n_basis={self.n_basis}, order={self.order}{knots}"


def _interior_knots(knots: Points, ends: tuple[float, float], order: int) -> FloatArray:
    interior = np.sort(as_points(knots, "knots").ravel())
    if len(interior) > 1 and (interior[0], interior[-1]) == ends:
        interior = interior[1:-1]
    outside = interior[(interior <= ends[0]) | (interior >= ends[1])]
    if outside.size:
        raise ValueError(f"The knot {outside[0]:.12g} is not strictly inside the domain {ends}.")
    crowded = interior[order:][interior[order:] == interior[:-order]]
    if crowded.size:
        raise ValueError(f"The knot {crowded[0]:.12g} is repeated more than order={order} times.")
    return interior


class Polygonal(BSpline):
    """Hat functions, whose curves join their values at the nodes by straight lines.

    Parameters
    ----------
    domain : array
        The nodes, ends included, or only the two ends if ``nodes`` follows.
    nodes : array, optional
        The nodes, in increasing order.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Polygonal([0, 1, 3])([2])
    array([[0. , 0.5, 0.5]])
    """

    def __init__(
        self, domain: Domain, nodes: Points | None = None, *, drop: Iterable[int] = ()
    ) -> None:
        given = domain if nodes is None else nodes
        points = as_points(given, "nodes")
        if points.ndim != 1 or len(points) < 2 or (np.diff(points) <= 0).any():
            raise ValueError("The nodes of a polygonal basis must be two or more and increasing.")
        ends = np.asarray(given)[[0, -1]] if nodes is None else domain
        if as_domain(ends) != (points[0], points[-1]):
            raise ValueError(f"The first and last nodes must be the ends of the domain {domain!s}.")
        self.nodes = frozen(points.copy())
        super().__init__(ends, order=2, knots=points, drop=drop)

    def _arguments(self) -> str:
        return f", nodes={short_list(self.nodes)}"

"""Warps: strictly increasing maps h from registered time to each curve's own time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge._utils.hints import CurveKey, LabelArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData, Names
from fdabridge.data.labels import LabelIndex, as_labels, describe_curve
from fdabridge.registration.rational import Evaluated, interpolate, natural_slopes, solve
from fdabridge.registration.resampling import (
    axis_of,
    in_blocks,
    require_same_domain,
    warped_curves,
)
from fdabridge.spaces import Grid, IntervalSpace
from fdabridge.spaces.axis import as_points

NODES = 201
# A warp this much flatter in one place than in another still rises in double precision.
LOG_SLOPE_RANGE = 20.0


def even_grid(axis: IntervalSpace, count: int = NODES) -> Grid:
    """Return evenly spaced points on a space's domain, as dates if it has them."""
    return Grid(np.linspace(*axis.domain, count)).with_clock(axis.clock)


class Warps(Record):
    """Strictly increasing maps from registered time to each curve's own time.

    ``warps(t)`` has a row for each curve, and curve i at ``warps(t)[i]`` is its registered curve
    at t: a warp above the diagonal marks a curve that is late. Indexing selects warps. `register`
    makes them, and so do `from_curves` and `from_log_slopes`.

    Parameters
    ----------
    grid : Grid
        The nodes, which span the domain.
    values, slopes : array of shape (curves, nodes)
        The functions that are interpolated, and their derivatives.
    inverted : bool
        Whether the warps are the inverses of those functions.
    period : float or None
        The length of a cycle, if times that leave the domain come round again.
    labels : array or None
        The labels of the curves.

    References
    ----------
    Ramsay, J. O. and Li, X. (1998). Curve registration. JRSS B 60, 351–363.

    Examples
    --------
    >>> import fdabridge as fb
    >>> warps = fb.Warps.from_curves(fb.FunctionalData([[0, 6, 10]], [0, 5, 10]))
    >>> warps([5]), warps.inverse()([6])
    (array([[6.]]), array([[5.]]))
    """

    grid: Grid
    values: FloatArray
    slopes: FloatArray
    inverted: bool = False
    period: float | None = None
    labels: LabelArray | None = None

    def __post_init__(self) -> None:
        vars(self)["labels"] = as_labels(self.labels, len(self.values))
        super().__post_init__()
        if not self.values.shape == self.slopes.shape == (len(self), self.grid.size):
            raise ValueError(f"The values and slopes must both be (curves, {self.grid.size}).")
        _require_rising(self.values, self.labels, np.asarray((self.slopes > 0).all(axis=1)))

    @classmethod
    def from_curves(cls, curves: FunctionalData, period: float | None = None) -> "Warps":
        """Return the warps that take the values of strictly increasing curves.

        Parameters
        ----------
        curves : FunctionalData
            One variable, h(t), on a grid or in a basis.
        period : float, optional
            The length of a cycle, if time is periodic.

        Returns
        -------
        Warps
            Smooth interpolants of the curves.
        """
        axis = _one_variable(curves)
        grid = axis if isinstance(axis, Grid) else even_grid(axis)
        values = curves.compute()(grid.points)
        _require_rising(values, curves.labels)
        slopes = natural_slopes(grid.points, values)
        return cls(grid, values, slopes, period=period, labels=curves.labels)

    @classmethod
    def from_log_slopes(
        cls, curves: FunctionalData, shifts: ArrayLike = 0.0, period: float | None = None
    ) -> "Warps":
        """Return the warps whose slopes are proportional to exp W. Any curves W give warps.

        Parameters
        ----------
        curves : FunctionalData
            One variable, W(t), on a grid or in a basis. A constant added to it changes nothing.
        shifts : float or array of shape (curves,)
            Added to the warps, which otherwise keep the ends of the domain.
        period : float, optional
            The length of a cycle, if time is periodic.

        Returns
        -------
        Warps
            The integrals of exp W, rescaled to the domain.
        """
        axis = _one_variable(curves)
        curves.require_finite("a warp")
        grid = even_grid(axis)
        unit = integrate(curves.compute()(np.linspace(*axis.domain, 2 * NODES - 1)))
        values = np.interp(unit.values, (0, 1), axis.domain) + np.reshape(shifts, (-1, 1))
        return cls(grid, values, unit.slopes, period=period, labels=curves.labels)

    @property
    def domain(self) -> tuple[float, float]:
        """The ends of the registered time."""
        return self.grid.domain

    @property
    def shifts(self) -> FloatArray:
        """How far each warp moves the start of the domain: 0 unless the curves were shifted."""
        return self._at(self.grid.points[None, :1]).values[:, 0] - self.domain[0]

    @cached_property
    def keeps_ends(self) -> bool:
        """Whether every warp maps the domain onto itself, unlike a shift."""
        return bool((np.abs(self.values[:, [0, -1]] - self.domain) <= self.grid.rounding).all())

    def _at(self, points: FloatArray) -> Evaluated:
        """Evaluate at (1 or curves, points) numbers, which may lie beyond the domain."""
        cycles: FloatArray | float = 0.0
        if self.period is not None:
            start = self.values[:, :1] if self.inverted else self.domain[0]
            # The end of the domain belongs to the cycle that it closes.
            cycles = self.period * np.floor((points - start) / self.period * (1 - 1e-12) + 1e-13)
        find = solve if self.inverted else interpolate
        found = find(self.grid.points, self.values, self.slopes, points - cycles)
        return Evaluated(found.values + cycles, found.slopes)

    def __call__(self, points: ArrayLike, deriv: int = 0) -> FloatArray:
        """Evaluate the warps, or their slopes.

        Parameters
        ----------
        points : array of shape (points,) or (curves, points)
            Registered times for all warps, or a row of its own for each.
        deriv : {0, 1}
            The derivative to take.

        Returns
        -------
        array of shape (curves, points)
            Times as numbers. Those of a shift can lie beyond the domain.
        """
        numbers = np.atleast_2d(as_points(points))
        if numbers.ndim != 2 or (1 not in (len(numbers), len(self)) and len(numbers) != len(self)):
            raise ValueError(
                f"The points have shape {numbers.shape}, but there are {len(self)} warps: give a "
                "vector for all of them, or one row a warp."
            )
        if deriv not in (0, 1):
            raise ValueError(f"deriv must be 0 or 1, not {deriv!r}. See also .log_slopes().")
        if not self.keeps_ends:
            found = self._at(numbers)
            return found.slopes if deriv else found.values
        found = self._at(self.grid.inside(numbers.ravel()).reshape(numbers.shape))
        return found.slopes if deriv else np.clip(found.values, *self.domain)

    def inverse(self) -> "Warps":
        """Return the maps from each curve's own time to registered time.

        Returns
        -------
        Warps
            The exact inverses.
        """
        return self.replace(inverted=not self.inverted)

    def compose(self, inner: "Warps") -> "Warps":
        """Return ``self(inner(t))``: registering by these warps, and the result by ``inner``.

        Parameters
        ----------
        inner : Warps
            As many warps, or one for all.

        Returns
        -------
        Warps
            Exact at the nodes of ``inner``, and interpolated between them.
        """
        require_same_domain(self.grid, inner.grid, "The inner warps")
        if 1 not in (len(self), len(inner)) and len(self) != len(inner):
            raise ValueError(f"{len(self)} warps cannot be composed with {len(inner)}.")
        grid = with_nodes(even_grid(self.grid), inner.grid.points)
        longer = self if len(self) >= len(inner) else inner
        values, slopes = np.empty((2, len(longer), grid.size))
        for rows in in_blocks(len(longer)):
            first = (inner if len(inner) == 1 else inner[rows])._at(grid.points[None])
            second = (self if len(self) == 1 else self[rows])._at(first.values)
            values[rows], slopes[rows] = second.values, second.slopes * first.slopes
        return Warps(grid, values, slopes, period=self.period or inner.period, labels=longer.labels)

    def mean(self) -> "Warps":
        """Return the pointwise mean, which is the identity for centred warps.

        Returns
        -------
        Warps
            One warp.
        """
        totals = np.zeros((2, 1, self.grid.size))
        for rows in in_blocks(len(self)):
            totals += np.sum(self[rows]._at(self.grid.points[None]), axis=1, keepdims=True)
        values, slopes = totals / len(self)
        if self.keeps_ends:
            values[:, [0, -1]] = self.domain
        return Warps(self.grid, values, slopes, period=self.period)

    def apply(self, data: FunctionalData) -> FunctionalData:
        """Warp other curves of the same subjects, such as heights by the warps of velocities.

        Parameters
        ----------
        data : FunctionalData
            One curve for each warp, or one for all, on the same domain. Labelled curves are
            matched to labelled warps by label.

        Returns
        -------
        FunctionalData
            ``data(warps(t))``, on the data's grid or in B-splines fine enough to hold it. Where a
            shift that is not periodic leaves the domain, a curve's end value is held.
        """
        require_same_domain(self.grid, axis_of(data), "The curves")
        warps = self if len(data) == 1 < len(self) and not self._has(data) else self._of(data)
        labels = data.labels if len(data) >= len(warps) else warps.labels

        def times(rows: slice, points: FloatArray) -> FloatArray:
            return (warps if len(warps) == 1 else warps[rows])._at(points[None]).values

        shifted = self.period is not None and bool(np.allclose(self.slopes, 1, 0, 1e-9))
        count = max(len(data), len(warps))
        return warped_curves(data, times, count, self.period, shifted).replace(labels=labels)

    def _has(self, data: FunctionalData) -> bool:
        if self.labels is None or data.labels is None:
            return False
        return set(data.labels.tolist()) <= set(self.labels.tolist())

    def _of(self, data: FunctionalData) -> "Warps":
        """Return the warps that belong to curves, in their order."""
        if self.labels is None or data.labels is None or len(self) == 1:
            if len(self) not in (1, len(data)):
                raise ValueError(f"There are {len(self)} warps, but {len(data)} curves.")
            return self
        if np.array_equal(self.labels, data.labels):
            return self
        places = {label: position for position, label in enumerate(self.labels.tolist())}
        if len(places) < len(self) or not self._has(data):
            raise ValueError(
                "The curves' labels do not each name one warp. To match them by position, drop "
                "the labels: data.replace(labels=None)."
            )
        return self[np.array([places[label] for label in data.labels.tolist()])]

    def curves(self) -> FunctionalData:
        """Return the warps as ordinary curves.

        Returns
        -------
        FunctionalData
            The values h(t) at the nodes.
        """
        return FunctionalData(self(self.grid.points), self.grid, self.labels, copy=False)

    def log_slopes(self) -> FunctionalData:
        """Return W = log h′ less its mean over time, in which phase can be averaged and modelled.

        Returns
        -------
        FunctionalData
            W at the nodes. `from_log_slopes` turns any such curves into warps.
        """
        logs = np.log(self(self.grid.points, deriv=1))
        logs -= (logs @ self.grid.weights)[:, None] / self.grid.weights.sum()
        return FunctionalData(logs, self.grid, self.labels, names=Names(value="W"), copy=False)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(self.labels)

    def __getitem__(self, key: CurveKey) -> "Warps":
        key = self._index(key)
        values = self.values[key]
        labels = None if self.labels is None else self.labels[key]
        return Warps(self.grid, values, self.slopes[key], self.inverted, self.period, labels)

    def __iter__(self) -> Iterator["Warps"]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        start, end = self.grid.display(self.domain)
        return f"Warps({len(self)} on ({start}, {end}))"


def integrate(logs: FloatArray) -> Evaluated:
    """Return warps of [0, 1] at every second node of tables of W, by Simpson's rule."""
    slopes = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -LOG_SLOPE_RANGE))
    areas = (slopes[:, :-1:2] + 4 * slopes[:, 1::2] + slopes[:, 2::2]) / (3 * (logs.shape[1] - 1))
    values = np.cumsum(np.pad(areas, ((0, 0), (1, 0))), axis=1)
    return Evaluated(values / values[:, -1:], slopes[:, ::2] / values[:, -1:])


def with_nodes(grid: Grid, required: FloatArray) -> Grid:
    """Return a grid with further points, less those of its own that would crowd them."""
    gaps = np.abs(grid.points[:, None] - required).min(axis=1)
    kept = gaps > np.diff(grid.points).min() / 4
    kept[[0, -1]] = True
    start, end = grid.domain
    inner = required[(required > start + grid.rounding) & (required < end - grid.rounding)]
    return Grid(np.union1d(grid.points[kept], inner)).with_clock(grid.clock)


def _one_variable(curves: FunctionalData) -> IntervalSpace:
    axis = axis_of(curves)
    if curves.space is not axis or curves.coefs.ndim != 2:
        raise ValueError(f"A warp is a curve of one variable, unlike {curves!r}.")
    return axis


def _require_rising(
    values: FloatArray, labels: LabelArray | None, also: BoolArray | bool = True
) -> None:
    rising = (values[:, 1:] > values[:, :-1]).all(axis=1) & also
    if not rising.all():
        curve = describe_curve(int(rising.argmin()), labels)
        raise ValueError(f"A warp must increase strictly, and that of {curve} does not.")

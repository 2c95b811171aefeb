"""Curves at warped times, as curves again."""

from collections.abc import Callable
from math import ceil

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.spaces import BSpline, Fourier, Grid, IntervalSpace
from fdabridge.spaces.axis import domain_text

BLOCK_CURVES = 256
# A warp squeezes features, so that their own basis no longer holds them.
REFINEMENT, FEWEST_PIECES, AMPLE_PIECES, ORDER = 3, 200, 400, 6

#: Takes a block of rows and registered times, and returns each of those curves' own times.
Times = Callable[[slice, FloatArray], FloatArray]


def in_blocks(count: int, size: int = BLOCK_CURVES) -> list[slice]:
    """Cut rows into blocks, so that temporary arrays do not grow with the sample."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def interval_spaces(data: object) -> list[IntervalSpace]:
    """Return the space of each variable, and refuse what is not whole curves of one argument."""
    if not isinstance(data, FunctionalData):
        raise ValueError(
            f"Registration needs FunctionalData, not {type(data).__name__}. Use FunctionalData("
            "values, points), or smooth curves at irregular times first, with fdabridge.smooth."
        )
    spaces = [part for part in data.direct_sum.parts if isinstance(part, IntervalSpace)]
    if len(spaces) < data.n_variables:
        raise ValueError(f"Only curves of one argument can be warped, unlike {data!r}.")
    return spaces


def axis_of(data: object) -> IntervalSpace:
    """Return the first variable's space, whose domain all variables must share."""
    first, *others = interval_spaces(data)
    for other in others:
        require_same_domain(first, other, "The variables share one warp, but some")
    return first


def require_same_domain(expected: IntervalSpace, found: IntervalSpace, what: str) -> None:
    """Refuse a space on another interval, or with dates for numbers."""
    apart = np.abs(np.subtract(expected.domain, found.domain)).max()
    if apart > expected.rounding or not expected.same_kind_of_axis(found):
        raise ValueError(
            f"{what} lie on another domain: {domain_text(found.domain, found.clock)}, not "
            f"{domain_text(expected.domain, expected.clock)}. Bring both to one with "
            ".restrict(domain) or .to(points)."
        )


def _finer_splines(space: IntervalSpace) -> BSpline:
    breaks = np.unique(space.breaks()) if isinstance(space, BSpline) else np.array(space.domain)
    pieces = np.clip(REFINEMENT * space.size, FEWEST_PIECES, max(AMPLE_PIECES, space.size))
    each = ceil(pieces / (len(breaks) - 1) - 0.5)
    places = np.arange(1, each * (len(breaks) - 1)) / each
    knots = np.interp(places, np.arange(len(breaks)), breaks)
    return BSpline(space.domain, order=ORDER, knots=knots).with_clock(space.clock)


class _Destination:
    """The space for one variable's warped curves, and how values at ``points`` get there."""

    def __init__(self, source: IntervalSpace, period: float | None, shifted: bool) -> None:
        self.space: IntervalSpace = source
        if isinstance(source, Grid):
            self.points = source.points
        elif shifted and isinstance(source, Fourier) and _is_whole_cycle(source, period):
            self.points = np.linspace(*source.domain, source.size, endpoint=False)
        else:
            self.space = splines = _finer_splines(source)
            self._knots = np.pad(splines.breaks(), ORDER - 1, mode="edge")
            # Greville's points, at which interpolation is well conditioned.
            means = np.convolve(self._knots[1:-1], np.full(ORDER - 1, 1 / (ORDER - 1)), "valid")
            self.points = np.clip(means, *source.domain)

    def coefs(self, values: FloatArray) -> FloatArray:
        from scipy.interpolate import make_interp_spline

        if isinstance(self.space, Grid):
            return values
        if isinstance(self.space, Fourier):
            return np.linalg.solve(self.space(self.points), values.T).T.astype(np.float64)
        return make_interp_spline(self.points, values.T, ORDER - 1, self._knots).c.T


def _is_whole_cycle(basis: Fourier, period: float | None) -> bool:
    return not basis.drop and basis.period == period == basis.domain[1] - basis.domain[0]


def _bridged(curves: FunctionalData) -> FunctionalData:
    """Return curves on a grid with straight lines across their gaps."""
    values, order = curves.coefs.copy(), np.argsort(curves.points)
    for row in values:
        seen = order[~np.isnan(row[order])]
        row[:] = np.interp(curves.points, curves.points[seen], row[seen]) if seen.size else 0.0
    return curves.adopt(values)


def values_at(curves: FunctionalData, times: FloatArray, period: float | None) -> FloatArray:
    """Return one variable at each curve's own times, wrapped around a cycle or held at the ends.

    A value is missing where the nearest point of a grid is.
    """
    start, end = axis_of(curves).domain
    if period is not None:
        times = np.where((times < start) | (times > end), start + (times - start) % period, times)
    if isinstance(curves.space, Grid) and np.isnan(curves.coefs).any():
        # Interpolation alone would lose the neighbours of each missing value too.
        missing = values_at(curves.adopt(np.isnan(curves.coefs).astype(float)), times, period)
        return np.where(missing > 0.5, np.nan, values_at(_bridged(curves), times, period))
    values = curves(np.clip(times, start, end))
    if period is not None and start + period > end:
        # Between the last point of a cycle and the first of the next, a curve is a straight line.
        share = (times - end) / (start + period - end)
        values = np.where(times > end, values + share * (curves([start]) - values), values)
    return values


def warped_curves(
    data: FunctionalData, times: Times, count: int, period: float | None, shifted: bool
) -> FunctionalData:
    """Return ``count`` warped curves. ``shifted`` says that the warps only turn a cycle."""
    destinations = [_Destination(space, period, shifted) for space in interval_spaces(data)]
    space = data.direct_sum.with_parts([destination.space for destination in destinations])
    result = np.empty((count, space.size))
    for rows in in_blocks(count):
        block = (data if len(data) == 1 else data[rows]).compute()
        for number, destination in enumerate(destinations):
            own = times(rows, destination.points)
            own = np.broadcast_to(own, (rows.stop - rows.start, own.shape[1]))
            values = values_at(block.variable(number), own, period)
            result[rows, space.columns[number]] = destination.coefs(values)
    return data.with_rows(result, space, labels=None)

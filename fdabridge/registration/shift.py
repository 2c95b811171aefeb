"""Shift registration: h(t) = t + δ, with time on a line or on a cycle.

δ maximises the correlation of a curve with the shifted template where the two overlap, so heights
and levels do not matter. All curves meet all candidates in a few matrix products.
"""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.registration.aligner import Aligner, Alignment
from fdabridge.registration.resampling import axis_of
from fdabridge.registration.sample import Sample
from fdabridge.registration.tables import look_up, unit_nodes
from fdabridge.registration.warps import Warps
from fdabridge.spaces import Fourier, Grid
from fdabridge.spaces.axis import as_points

ROUNDS = 4
# Of shifts that fit alike, as whole waves apart do, the shortest wins.
PREFERENCE = 0.05


class ShiftAligner(Aligner):
    """The template, (1, variables, nodes), and the period as a multiple of the domain's length."""

    template: FloatArray
    period: float | None

    remedy: ClassVar[str] = "No shift of up to half the domain fits best"

    def search(self, tables: FloatArray) -> tuple[FloatArray, NDArray[np.bool_]]:
        """Return each curve's shift, and whether it is a maximum within the range."""
        count, _, nodes = tables.shape
        reach = int((self.period or 1.0) / 2 * (nodes - 1)) + 2
        candidates = np.arange(-reach, reach + 1) / (nodes - 1)
        shifted, overlap = at_shifts(self.template, -candidates, self.period)
        correlation = _correlations(tables, shifted, overlap)
        # A short overlap correlates well by chance. That decides which peak, but not where it is.
        weight = np.sqrt(overlap.mean(axis=1)) * (1 - PREFERENCE * np.abs(candidates))
        best, rows = (correlation * weight)[:, 1:-1].argmax(axis=1) + 1, np.arange(count)
        for _ in range(reach):
            before, here, after = (correlation[rows, best + step] for step in (-1, 0, 1))
            uphill = (np.maximum(before, after) > here + 1e-12) * np.where(after > before, 1, -1)
            moved = np.clip(best + uphill, 1, len(candidates) - 2)
            if (moved == best).all():
                break
            best = moved
        vertex = (after - before) / np.maximum(2 * (2 * here - before - after), 1e-9)
        return candidates[best] + np.clip(vertex, -1, 1) / (nodes - 1), uphill == 0

    def align(self, sample: Sample, max_iter: int) -> Alignment:
        shifts, converged = self.search(sample.tables)
        values = shifts[:, None] + (0.0, 1.0)
        warps = Warps(Grid([0.0, 1.0]), values, np.ones_like(values), period=self.period)
        return Alignment(warps, converged)


def at_shifts(
    tables: FloatArray, shifts: FloatArray, period: float | None
) -> tuple[FloatArray, FloatArray]:
    """Return tables of f(t + δ), and for each the 0 or 1 that says where it is known."""
    times = unit_nodes(tables.shape[2]) + shifts[:, None]
    if period is None:
        return look_up(tables, times), ((times >= 0) & (times <= 1)).astype(np.float64)
    times %= period
    values = look_up(tables, times)
    if period > 1:
        values += np.maximum(times - 1, 0)[:, None] / (period - 1) * (tables[..., :1] - values)
    return values, np.ones_like(times)


def _correlations(tables: FloatArray, shifted: FloatArray, overlap: FloatArray) -> FloatArray:
    """Return the (curves, candidates) correlations, pooled over the variables."""
    counts = overlap.sum(axis=1)
    shifted = shifted - (np.vecdot(shifted, overlap[:, None]) / counts[:, None])[:, :, None]
    shifted *= overlap[:, None]
    tables = tables - tables.mean(axis=2, keepdims=True)
    products = tables.reshape(len(tables), -1) @ shifted.reshape(len(shifted), -1).T
    squares = (tables**2).sum(axis=1) @ overlap.T - ((tables @ overlap.T) ** 2).sum(axis=1) / counts
    theirs = (shifted**2).sum(axis=(1, 2))
    # Where the overlap holds no feature, what correlates is rounding.
    squares = np.maximum(squares, 1e-6 * squares.max(axis=1, keepdims=True))
    return products / np.sqrt(squares * np.maximum(theirs, 1e-6 * theirs.max()))


def fit_shift(sample: Sample, target: FloatArray | None, period: float | None) -> Aligner:
    """Return the mean of the shifted curves, or a target's table, as a template."""
    if target is not None:
        return ShiftAligner(target, period)
    tables = sample.tables
    rows = (tables - tables.mean(axis=2, keepdims=True)).reshape(len(tables), -1)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    aligner = ShiftAligner(tables[[(rows @ rows.mean(axis=0)).argmax()]], period)
    for _ in range(ROUNDS):
        shifts = aligner.search(tables)[0]
        if period is not None:
            middle = np.angle(np.exp(2j * np.pi * shifts / period).sum()) / (2 * np.pi) * period
            shifts = (shifts - middle + period / 2) % period - period / 2
        values, known = at_shifts(tables, shifts - shifts.mean(), period)
        aligner = ShiftAligner(_seamless_mean(values, known), period)
    return aligner


def _seamless_mean(values: FloatArray, known: FloatArray) -> FloatArray:
    """Return the common shape of curves that differ in level and size, and end at other times."""
    weights = (known[:, 1:] * known[:, :-1])[:, None]
    own, sizes = np.diff(values) * weights, np.ones((len(values), 1, 1))
    for _ in range(ROUNDS):
        rises = own.sum(axis=0) / ((sizes * weights).sum(axis=0) + 1e-100)
        sizes = np.sum(own * rises, axis=(1, 2), keepdims=True)
        sizes /= np.sum(weights * rises**2, axis=(1, 2), keepdims=True) + 1e-100
        sizes = np.maximum(sizes, 0.1)
    mean = np.cumsum(np.pad(rises, ((0, 0), (1, 0))), axis=1)
    return (mean + (values.mean(axis=0) - mean).mean(axis=1, keepdims=True))[None]


def period_of(data: FunctionalData, sample: Sample, periodic: bool | float | None) -> float | None:
    """Return the length of a cycle, or None for time on a line."""
    axis = axis_of(data)
    length = axis.domain[1] - axis.domain[0]
    if periodic is None:
        periodic = isinstance(axis, Fourier) and axis.period <= length + axis.rounding
    if not isinstance(periodic, bool | np.bool_):
        period = as_points(periodic, "period")
        if period.size != 1 or period.item() < length - axis.rounding:
            raise ValueError(
                f"periodic must be True, False or a period of at least the domain's length, "
                f"{length:.12g}, not {periodic!r}."
            )
        return max(float(period.item()), length)
    if not periodic:
        return None
    if not isinstance(axis, Grid):
        return length
    if axis.limits[1] - axis.limits[0] > length:
        return axis.limits[1] - axis.limits[0]
    # The last point either repeats the first, or lies one step before it. The values tell which.
    first = sample.values[:, sample.variable == 0]
    seam = first[:, 0] - first[:, -1]
    step = (first[:, 1] - first[:, 0] + first[:, -1] - first[:, -2]) / 2
    repeats = np.sum(seam**2) <= np.sum((seam - step) ** 2)
    return length if repeats else length + float(np.diff(axis.points)[[0, -1]].mean())

"""Curves as the methods see them: on [0, 1], with variables of like size, raw and smoothed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.blocks import first_row_where
from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.labels import describe_curve
from fdabridge.registration.resampling import interval_spaces
from fdabridge.registration.tables import unit_nodes
from fdabridge.smoothing import smooth
from fdabridge.spaces import BSpline, Grid, IntervalSpace

FEWEST_POINTS = 5
MOST_SPLINES = 512
FLAT = 1e-12


class Sample(NamedTuple):
    """A block of curves. A row of ``values`` holds all its variables, one after another."""

    #: The time, and the variable, of each column of ``values``.
    times: FloatArray
    variable: IntArray
    #: What was observed, with 0 where ``seen`` is false.
    values: FloatArray
    seen: NDArray[np.bool_]
    #: The smoothed curves at evenly spaced nodes: (curves, variables, nodes).
    tables: FloatArray

    def rows(self, which: IntArray) -> "Sample":
        """Return some of the curves."""
        return self._replace(
            values=self.values[which], seen=self.seen[which], tables=self.tables[which]
        )


class Preparation(Record):
    """How curves become a `Sample`, as learnt from the first ones."""

    #: The typical standard deviation over time of each variable, by which it is divided.
    scales: FloatArray
    #: The smoothing parameter of each variable, or NaN where none has been chosen.
    lams: FloatArray
    nodes: int

    def sample(self, data: FunctionalData) -> Sample:
        """Return further curves, prepared in the same way."""
        return _scaled(_unscaled(data, self.lams, self.nodes)[0], self.scales)


def prepare(data: FunctionalData) -> tuple[Preparation, Sample]:
    """Choose the smoothing and the scales, and return the curves under them."""
    spaces = interval_spaces(data)
    size = max(
        _spline_count(s.size) if isinstance(s, Grid) else _point_count(s) // 2 for s in spaces
    )
    nodes = max(257, 2 * size + 1)
    sample, lams = _unscaled(data, np.full(len(spaces), np.nan), nodes)
    scales = sample.tables.std(axis=2).mean(axis=0)
    # A variable that is level in every curve must not have its rounding errors magnified.
    level = np.abs(sample.tables).max(axis=(0, 2))
    scales = np.where(scales > 1e3 * FLAT * level, scales, np.maximum(level, 1.0))
    return Preparation(scales, lams, nodes), _scaled(sample, scales)


def _spline_count(points: int) -> int:
    return min(points, max(64, points // 2 + 1), MOST_SPLINES)


def _point_count(basis: IntervalSpace) -> int:
    """Return at how many points curves in a basis are compared. A large one is finer than they."""
    return max(101, min(3 * basis.size, 256), basis.size)


def _unscaled(data: FunctionalData, lams: FloatArray, nodes: int) -> tuple[Sample, FloatArray]:
    data, lams = data.compute(), lams.copy()
    times, values, tables = [], [], []
    for number, space in enumerate(interval_spaces(data)):
        curves, (start, end) = data.variable(number), space.domain
        if isinstance(space, Grid):
            times.append((space.points - start) / (end - start))
            values.append(curves.array("registration"))
            table, lams[number] = _smoothed(values[-1], times[-1], data, lams[number], nodes)
        else:
            times.append(unit_nodes(_point_count(space)))
            values.append(curves(np.linspace(start, end, len(times[-1]))))
            table = curves(np.linspace(start, end, nodes))
        tables.append(table)
    variable = np.repeat(np.arange(len(times)), [len(own) for own in times])
    rows = np.hstack(values)
    seen = ~np.isnan(rows)
    joined = np.concatenate(times)
    return Sample(joined, variable, np.where(seen, rows, 0), seen, np.stack(tables, axis=1)), lams


def _smoothed(
    values: FloatArray, times: FloatArray, data: FunctionalData, lam: float, nodes: int
) -> tuple[FloatArray, float]:
    breaks = np.quantile(times, unit_nodes(_spline_count(len(times))))
    curves = FunctionalData(values, times, data.labels, copy=False)
    basis = BSpline((0, 1), knots=breaks)
    fit = smooth(curves, basis) if np.isnan(lam) else smooth(curves, basis, lam)
    return fit.data(unit_nodes(nodes)), fit.lam


def _scaled(sample: Sample, scales: FloatArray) -> Sample:
    return sample._replace(
        values=sample.values / scales[sample.variable], tables=sample.tables / scales[:, None]
    )


def require_features(data: FunctionalData, what: str = "") -> None:
    """Refuse curves that cannot be registered, naming the first."""
    spaces = interval_spaces(data)
    if not len(data):
        raise ValueError("There are no curves to register.")
    for space in spaces:
        if isinstance(space, Grid):
            space.require_distinct("registration")
            if space.size < FEWEST_POINTS:
                raise ValueError(
                    f"Registration needs curves of at least {FEWEST_POINTS} points, not {space!r}."
                )
    on_grids = all(isinstance(space, Grid) for space in spaces)
    if not on_grids or first_row_where(np.isinf, data.rows) is not None:
        data.require_finite("registration")

    def flat(rows: FloatArray) -> NDArray[np.bool_]:
        parts = zip(spaces, data.direct_sum.split(rows), strict=True)
        return np.logical_and.reduce([_is_flat(space, coefs) for space, coefs in parts])

    position = first_row_where(flat, data.rows)
    if position is not None:
        curve = what or describe_curve(position, data.labels)
        raise ValueError(f"There is no timing to register in {curve}: it is flat. Leave it out.")


def _is_flat(space: IntervalSpace, coefs: FloatArray) -> NDArray[np.bool_]:
    values = coefs if isinstance(space, Grid) else coefs @ space.design(space.sample_points()).T
    high, low = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    return ~(high - low > FLAT * np.maximum(np.abs(high), np.abs(low)))

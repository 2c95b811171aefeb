"""Axes that show dates, durations and times of day."""

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, MaxNLocator

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import Points
from fdabridge.spaces.axis import Clock

# How many of each unit make a day.
_UNITS = {"d": 1.0, "h": 24.0, "min": 1440.0, "s": 86_400.0, "ms": 86_400e3, "µs": 86_400e6}


def positions(axis: Axis, clock: Clock | None, points: Points) -> FloatArray:
    """Return the coordinates at which to draw points, and tick the axis as they were given.

    On a date axis these are matplotlib's own date numbers, so that users can add to the plot with
    dates. Durations and times of day are in days.
    """
    points = np.asarray(points, dtype=np.float64)
    if clock is None:
        return points
    if clock.kind == "duration":
        axis.set_major_locator(_DurationLocator(nbins=6, steps=[1, 2, 3, 5, 6, 10]))
        axis.set_major_formatter(_DurationFormatter())
        return points
    locator = dates.AutoDateLocator(clock.timezone, minticks=3, maxticks=7)
    if clock.kind == "time":
        seconds = points.size and np.ptp(points) * _UNITS["min"] < 10
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.DateFormatter("%H:%M:%S" if seconds else "%H:%M", "UTC"))
        return points
    axis.axis_date(clock.timezone)
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator, clock.timezone))
    return points + shift(clock)


def shift(clock: Clock | None) -> float:
    """Return the coordinate of our point 0. Users may give matplotlib's dates another epoch."""
    dated = clock is not None and clock.kind == "date"
    return float(dates.date2num(np.datetime64("1970-01-01"))) if dated else 0.0


def _unit(start: float, end: float) -> str:
    """Return the largest unit of which a span of days holds several."""
    return next((name for name, many in _UNITS.items() if abs(end - start) * many >= 3), "µs")


class _DurationLocator(MaxNLocator):
    def tick_values(self, vmin: float, vmax: float) -> FloatArray:
        many = _UNITS[_unit(vmin, vmax)]
        return np.asarray(super().tick_values(vmin * many, vmax * many)) / many


class _DurationFormatter(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        assert self.axis is not None
        unit = _unit(*self.axis.get_view_interval())
        return self.fix_minus(f"{x * _UNITS[unit]:.10g} {unit}")

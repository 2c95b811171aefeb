"""Points on the argument axis. Dates count days since 1970-01-01, as in R; durations count days."""

import datetime
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge._utils.hints import Domain

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64(0, "D")
_MICROSECONDS_A_DAY = 86_400e6
# The share of a typical step by which rounding to a double may move a point.
_ROUNDING_LIMIT = 1e-4


@dataclass(frozen=True, eq=False)
class Clock:
    """How an axis that was given as dates, durations or times of day is shown again."""

    kind: Literal["date", "duration", "time"]
    unit: str = "us"
    timezone: Any = None

    def _key(self) -> tuple[str, str]:
        # The unit only says how finely NumPy shows the same instants.
        return self.kind, str(self.timezone)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Clock) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def restore(self, days: ArrayLike) -> Any:
        """Turn numbers of days back into dates, durations or times, to the microsecond."""
        whole, part = np.divmod(np.asarray(days, dtype=np.float64), 1.0)
        spans = whole.astype("m8[D]") + np.rint(part * _MICROSECONDS_A_DAY).astype("m8[us]")
        if self.kind == "time":
            moments = np.ravel(_EPOCH + spans).tolist()
            return np.array([moment.time() for moment in moments]).reshape(np.shape(spans))
        times = _EPOCH + spans if self.kind == "date" else spans
        coarse = times.astype(f"{times.dtype.kind}8[{self.unit}]")
        times = coarse if np.array_equal(coarse, times) else times
        if self.timezone is None:
            return times
        import pandas as pd

        return pd.to_datetime(times, utc=True).tz_convert(self.timezone)


def display(points: ArrayLike, clock: Clock | None) -> Any:
    """Return points as the axis was given: as dates or durations if it was, else as numbers."""
    return clock.restore(points) if clock else np.asarray(points)


def domain_text(domain: tuple[float, float], clock: Clock | None) -> str:
    """Show the ends of an interval as the axis was given."""
    start, end = display(domain, clock)
    return f"({start}, {end})" if clock else f"({start:.12g}, {end:.12g})"


def _as_times(values: object) -> tuple[NDArray[Any], Clock] | None:
    """Return dates or durations as a NumPy array with their clock, and None for anything else."""
    if getattr(getattr(values, "dtype", None), "kind", None) in ("f", "i", "u"):
        return None
    zone = getattr(getattr(values, "dtype", None), "tz", None)
    try:
        array = np.asarray(values, dtype="M8[ns]" if zone else None)
    except ValueError:
        return None
    if array.dtype.kind == "O" and array.size:
        first = array.flat[0]
        if isinstance(first, datetime.time):
            midnight = datetime.datetime.min
            spans = [datetime.datetime.combine(midnight, time) - midnight for time in array.flat]
            return np.array(spans, dtype="m8[us]").reshape(array.shape), Clock("time")
        if hasattr(first, "start_time"):
            return _as_times(np.vectorize(lambda period: period.start_time, [object])(array))
        if isinstance(first, datetime.date | datetime.timedelta):
            import pandas as pd

            zone = getattr(first, "tzinfo", None)
            flat = array.ravel()
            if isinstance(first, datetime.timedelta):
                array = pd.to_timedelta(flat).to_numpy().reshape(array.shape)
            else:
                array = (
                    pd.to_datetime(flat, utc=True).tz_convert(None).to_numpy().reshape(array.shape)
                )
    if array.dtype.kind not in "mM":
        return None
    unit = np.datetime_data(array.dtype)[0]
    if array.dtype.kind == "m" and unit in ("Y", "M"):
        raise ValueError("Durations in months or years have no fixed length: give them as numbers.")
    return array, Clock("date" if array.dtype.kind == "M" else "duration", unit, zone)


def clock_of(values: object) -> Clock | None:
    """Return the clock of dates, durations or times of day, and None for plain numbers."""
    times = _as_times(values)
    return times[1] if times else None


def as_points(values: object, what: str = "points") -> FloatArray:
    """Return numbers, dates, durations or times of day as finite float64 numbers."""
    if times := _as_times(values):
        exact = times[0] - _EPOCH if times[1].kind == "date" else times[0]
        if np.isnat(exact).any():
            raise ValueError(f"The {what} hold a missing date or time.")
        points = np.asarray(exact // _DAY + exact % _DAY / _DAY, dtype=np.float64)
        _check_resolution(exact, _DAY, points, what)
        return points
    points = as_float_array(values, f"The {what}")
    if not np.isfinite(points).all():
        position = np.flatnonzero(~np.isfinite(points))[0]
        raise ValueError(f"The {what} must be finite, but number {position} is not.")
    if points is not values and points.size and np.abs(points).max() > 2**53:
        exact = np.asarray(values)
        if exact.dtype.kind in "iu":
            _check_resolution(exact, 1, points, what)
    return points


def _check_resolution(exact: NDArray[Any], unit: Any, points: FloatArray, what: str) -> None:
    """Refuse integer times that lie too close together for doubles to tell them apart."""
    steps = np.diff(np.unique(exact)) / unit
    if steps.size and np.spacing(np.abs(points).max()) > _ROUNDING_LIMIT * np.median(steps):
        raise ValueError(
            f"The {what} lie too close together, for their size, to be held as doubles. "
            "Subtract the first one from them all."
        )


def as_domain(domain: Domain) -> tuple[float, float]:
    """Return the two ends of an interval."""
    ends = as_points(domain, "ends of the domain")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(
            f"The domain must be a pair (start, end) with start < end, not {domain!r}."
        )
    return float(ends[0]), float(ends[1])

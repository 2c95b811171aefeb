"""What R's classes have no field for, kept in one attribute, ``fdabridge``, that R ignores.

R may edit an object and leave its attributes, so a note only ever fills in what the fields leave
open, and notes about a grid count only while the object still has that grid's points.
"""

from typing import Any

import numpy as np

from fdabridge.r.mapping.fields import as_floats, element, string, strings
from fdabridge.r.tree import Value, Vector, character, named_list, numeric
from fdabridge.spaces import Grid
from fdabridge.spaces.axis import Clock

ATTRIBUTE = "fdabridge"
DATES = Clock("date", "D")
_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")


def noted(target: Vector, **notes: Value) -> Vector:
    """Add the notes that are not None to an object that was just built."""
    earlier = target.attributes.get(ATTRIBUTE)
    if isinstance(earlier, Vector):
        notes = dict(zip(earlier.names or (), earlier.values, strict=True)) | notes
    if kept := {name: value for name, value in notes.items() if value is not None}:
        target.attributes[ATTRIBUTE] = named_list(kept)
    return target


def note(source: Vector, name: str) -> Value:
    """Return one of an object's notes, or None."""
    return element(source.attributes.get(ATTRIBUTE), name)


def noted_numbers(source: Vector, name: str) -> Any:
    """Return a note that is numbers, or None."""
    return _numbers(note(source, name))


def _numbers(value: Value) -> Any:
    return as_floats(value) if isinstance(value, Vector) and value.kind == "double" else None


def clock_note(clock: Clock | None) -> Value:
    """Say that the numbers on an axis are days, and how they were given."""
    if clock is None:
        return None
    # A time zone goes by its IANA name. Others, such as fixed offsets, come back as UTC.
    zone = clock.timezone and getattr(clock.timezone, "key", getattr(clock.timezone, "zone", "UTC"))
    return character([clock.kind, clock.unit, zone])


def read_clock(noted_clock: Value, *points: Value) -> Clock | None:
    """Return the clock of an axis from its note, or else from the class of its points."""
    match strings(noted_clock):
        case ["date" | "duration" | "time" as kind, unit, zone] if unit in _UNITS:
            return Clock(kind, unit, _time_zone(zone))
    return DATES if any(part is not None and "Date" in part.classes for part in points) else None


def _time_zone(name: str | None) -> Any:
    if name is None:
        return None
    from datetime import UTC
    from zoneinfo import ZoneInfo, available_timezones

    return ZoneInfo(name) if name != "UTC" and name in available_timezones() else UTC


def grid_note(grid: Grid, always: bool = False) -> Value:
    """Describe a grid, by default only if its points do not say everything."""
    if grid.trapezoid and grid.clock is None and not always:
        return None
    return named_list(
        {
            "points": numeric(grid.points),
            "weights": None if grid.trapezoid else numeric(grid.weights),
            "clock": clock_note(grid.clock),
        }
    )


def describes(noted_grid: Value, points: Any) -> bool:
    """Tell whether a grid's note is about these points."""
    return np.array_equal(_numbers(element(noted_grid, "points")), points)


def read_grid(points: Any, noted_grid: Value, limits: Any = None, source: Value = None) -> Grid:
    """Build a grid, with what its note adds. ``source`` is the R vector of the points."""
    noted_grid = noted_grid if describes(noted_grid, points) else None
    grid = Grid(points, _numbers(element(noted_grid, "weights")), limits=limits)
    return grid.with_clock(read_clock(element(noted_grid, "clock"), source))


def noted_text(source: Vector, name: str) -> str | None:
    """Return a note that is one string, or None."""
    return string(note(source, name))

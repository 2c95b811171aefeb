"""What R's classes have no field for, kept in one attribute, ``fdabridge``, that R ignores.

R may edit an object and leave its attributes. So a note either fills in only what the fields leave
open, or holds the values that it is about, and counts only while the object still has them.
"""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray
from fdabridge.r.mapping.fields import as_floats, element, string, strings
from fdabridge.r.serialize import RFileError
from fdabridge.r.storage import Decoder, Encoder
from fdabridge.r.tree import NUMBERS, Value, Vector, character, named_list, numeric
from fdabridge.spaces import Grid
from fdabridge.spaces.axis import Clock

ATTRIBUTE = "fdabridge"
FORMAT = 2
DATES = Clock("date", "D")
_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")


def noted(target: Vector, **notes: Value) -> Vector:
    """Add the notes that are not None to an object that was just built."""
    if kept := {name: value for name, value in notes.items() if value is not None}:
        earlier = target.attributes.get(ATTRIBUTE)
        if isinstance(earlier, Vector):
            kept = dict(zip(earlier.names or (), earlier.values, strict=True)) | kept
        target.attributes[ATTRIBUTE] = named_list({"format": numeric(FORMAT, "integer")} | kept)
    return target


def note_format(source: Vector) -> int:
    """Return the format of an object's notes, and refuse a newer one. The first had no number."""
    number = element(source.attributes.get(ATTRIBUTE), "format")
    if not (isinstance(number, Vector) and number.kind in NUMBERS and number.shape == (1,)):
        return 1
    if not number.values[0] <= FORMAT:
        raise RFileError(
            f"A newer fdabridge stored this object, in format {number.values[0]:g}, and this one "
            f"reads formats up to {FORMAT}. Upgrade it: pip install --upgrade fdabridge"
        )
    return int(number.values[0])


def note(source: Vector, name: str) -> Value:
    """Return one of an object's notes, or None."""
    note_format(source)
    return element(source.attributes.get(ATTRIBUTE), name)


def noted_numbers(source: Vector, name: str) -> FloatArray | None:
    """Return a note that is numbers, or None."""
    return _numbers(note(source, name))


def noted_text(source: Vector, name: str) -> str | None:
    """Return a note that is one string, or None."""
    return string(note(source, name))


def _numbers(value: Value) -> FloatArray | None:
    return as_floats(value) if isinstance(value, Vector) and value.kind == "double" else None


def python_note(obj: object) -> Vector:
    """Hold a Python value that R has no type for."""
    encode = Encoder()
    return named_list({"object": encode(obj), "parts": encode.parts})


def read_python_note(held: Value) -> Any:
    """Undo `python_note`."""
    return Decoder(element(held, "parts"))(element(held, "object"))


def describes(tied: Value, points: ArrayLike) -> bool:
    """Tell whether a note about an axis is about these points."""
    return np.array_equal(_numbers(element(tied, "points")), points)  # type: ignore[arg-type]


def axis_note(clock: Clock | None, points: ArrayLike, **more: Value) -> Vector:
    """Say whether these numbers on an axis are days, and how they were given."""
    held = None
    if clock is not None:
        plain = clock.timezone is None and clock.unit in _UNITS
        held = character([clock.kind, clock.unit, None]) if plain else python_note(clock)
    return named_list({"points": numeric(points), **more, "clock": held})


def read_clock(held: Value, sources: Sequence[Value] = ()) -> Clock | None:
    """Return the clock of an axis from its note, or else from the class of R's points."""
    match strings(held):
        case ["date" | "duration" | "time" as kind, unit, zone] if unit in _UNITS:
            return Clock(kind, unit, _time_zone(zone))
    if isinstance(clock := read_python_note(held), Clock):
        return clock
    return DATES if any(part is not None and "Date" in part.classes for part in sources) else None


def tied_clock(tied: Value, points: ArrayLike, sources: Sequence[Value] = ()) -> Clock | None:
    """Return the clock in an `axis_note`, if R has at most dropped points or added some."""
    written = _numbers(element(tied, "points"))
    kept = written is not None and _one_holds_the_other(written, np.asarray(points))
    return read_clock(element(tied, "clock") if kept else None, sources)


def _one_holds_the_other(first: FloatArray, second: FloatArray) -> bool:
    """Repeats count: days turned into whole weeks are all among the days, but repeat more."""
    distinct, places = np.unique(np.append(first, second), return_inverse=True)
    signs = np.repeat([1, -1], [len(first), len(second)])
    excess = np.bincount(places, signs, len(distinct))
    return bool((excess >= 0).all() or (excess <= 0).all())


def _time_zone(name: str | None) -> tzinfo | None:
    """Format 1 held a zone's IANA name, and UTC for any other."""
    if name is None:
        return None
    from datetime import UTC
    from zoneinfo import ZoneInfo, available_timezones

    return ZoneInfo(name) if name != "UTC" and name in available_timezones() else UTC


def grid_note(grid: Grid, always: bool = False) -> Value:
    """Describe a grid, by default only if its points do not say everything."""
    if grid.trapezoid and grid.clock is None and not always:
        return None
    weights = None if grid.trapezoid else numeric(grid.weights)
    return axis_note(grid.clock, grid.points, weights=weights)


def read_grid(
    points: FloatArray, tied: Value, limits: ArrayLike | None = None, source: Value = None
) -> Grid:
    """Build a grid, with what its note adds. ``source`` is the R vector of the points."""
    weights = _numbers(element(tied, "weights")) if describes(tied, points) else None
    return Grid(points, weights, limits=limits).with_clock(tied_clock(tied, points, [source]))

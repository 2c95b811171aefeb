"""Exact round trips for plain values: what came from R goes back with all its attributes."""

from math import prod
from typing import Any

from fdabridge.r.origins import origin_of
from fdabridge.r.plain.containers import RDict, RList
from fdabridge.r.plain.reading import read_plain
from fdabridge.r.plain.writing import Convert, write_new
from fdabridge.r.tree import Value, Vector, identical


def _read(value: Value) -> Any:
    return read_plain(value, _read)


def attributes(obj: Any) -> dict[str, Any]:
    """Return the R attributes of a list, array or table that came from R, such as its dimnames."""
    origin = origin_of(obj)
    found = origin.attributes if isinstance(origin, Vector) else getattr(obj, "r_attributes", {})
    return {name: _read(value) for name, value in found.items()}


def write_plain(obj: Any, convert: Convert) -> Value:
    """Return the R value for an object. ``convert`` writes the elements of lists."""
    new = write_new(obj, convert)
    if not isinstance(new, Vector):
        return new
    if isinstance(obj, RDict | RList):
        kept = Vector("list", new.values, {**obj.r_attributes})
        names = kept.names
        if prod(kept.shape) != len(obj) or (names is not None and len(names) != len(obj)):
            for name in ("names", "dim", "dimnames"):
                kept.attributes.pop(name, None)
        kept.attributes = new.attributes | kept.attributes
        return kept
    origin = origin_of(obj)
    if not isinstance(origin, Vector):
        return new
    if identical(new, write_new(_read(origin), convert)):
        return origin
    # An array that was edited in place still has its shape, so its attributes still hold.
    if not new.attributes.keys() - {"dim"} and new.kind == origin.kind != "list":
        return Vector(new.kind, new.values, origin.attributes) if new.shape == origin.shape else new
    return new

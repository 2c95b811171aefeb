"""Exact round trips for plain values: what came from R goes back with all its attributes."""

from math import prod
from typing import Any

import numpy as np

from fdabridge.r.origins import origin_of
from fdabridge.r.plain.containers import RDict, RList
from fdabridge.r.plain.reading import NA_INTEGER64, is_integer64, read_plain
from fdabridge.r.plain.writing import Convert, integer64, write_new
from fdabridge.r.tree import NA_INTEGER, Opaque, Value, Vector, identical


def _read(value: Value) -> Any:
    return read_plain(value, _read)


def attributes(obj: object) -> dict[str, Any]:
    """Return the R attributes of a value that came from R, such as an array's dimnames.

    Parameters
    ----------
    obj : object
        What a reader returned. A copy or a slice of it has no attributes.

    Returns
    -------
    dict
        The attributes by name, as plain values.
    """
    origin = obj if isinstance(obj, Opaque) else origin_of(obj)
    found = origin.attributes if origin else getattr(obj, "r_attributes", {})
    return {name: _read(value) for name, value in found.items()}


def write_plain(obj: object, convert: Convert) -> Value:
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
    before = write_new(_read(origin), convert)
    if identical(new, before):
        return origin
    if "data.frame" in new.classes and isinstance(before, Vector) and origin.kind == "list":
        return _edited_frame(new, before, origin)
    if is_integer64(origin):
        new = _as_integer64(new)
    # An array that was edited in place still has its shape, so its attributes still hold.
    own = new.attributes.keys() - {"dim"} - ({"class"} if is_integer64(origin) else set())
    same_type = new.kind == origin.kind != "list" and is_integer64(new) == is_integer64(origin)
    if same_type and not own and new.shape == origin.shape:
        return Vector(new.kind, new.values, origin.attributes)
    return new


def _edited_frame(new: Vector, before: Vector, origin: Vector) -> Vector:
    """Give back the columns that did not change as they came, and keep integer64 as such."""
    columns = []
    for name, column in zip(new.names or (), new.values, strict=True):
        if identical(column, before.get(name)):
            column = origin.get(name)
        elif is_integer64(origin.get(name)):
            column = _as_integer64(column)
        columns.append(column)
    return Vector("list", columns, new.attributes)


def _as_integer64(new: Vector) -> Vector:
    """Return plain whole numbers as an integer64, and anything else as it is."""
    if new.classes or new.kind not in ("integer", "double"):
        return new
    missing = new.values == NA_INTEGER if new.kind == "integer" else np.isnan(new.values)
    numbers = np.where(missing, 0, new.values).astype(np.float64)
    if not (np.abs(numbers) <= 2**53).all() or (numbers % 1).any():
        return new
    whole = integer64(np.where(missing, NA_INTEGER64, numbers.astype(np.int64)))
    return Vector("double", whole.values, new.attributes | whole.attributes)

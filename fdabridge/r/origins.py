"""Where objects came from, so that what R made goes back to R exactly as it was.

Origins are kept by identity, for as long as the object lives. A slice, a copy or a result of
``replace`` is another object, and never inherits R attributes that may no longer be true. Our own
objects are immutable, so their origin always describes them; arrays and tables can be edited in
place, so `fdabridge.r.plain` compares them with their origin first.
"""

import weakref
from typing import TypeVar

from fdabridge.r.tree import Opaque, Vector

Made = TypeVar("Made")

_origins: dict[int, Vector | Opaque] = {}


def remember(obj: Made, origin: Vector | Opaque) -> Made:
    """Note the R value that an object was just read from, and return the object."""
    if id(obj) not in _origins:
        weakref.finalize(obj, _origins.pop, id(obj), None).atexit = False
    _origins[id(obj)] = origin
    return obj


def origin_of(obj: object) -> Vector | Opaque | None:
    """Return the R value that this very object came from."""
    return _origins.get(id(obj))


def origin_as(obj: object, r_class: str) -> Vector | None:
    """Return an object's origin, if that is a list of this class."""
    origin = origin_of(obj)
    return origin if isinstance(origin, Vector) and r_class in origin.classes else None

"""Python values that remember the R attributes which they have no place for."""

import copy
import weakref
from types import MappingProxyType
from typing import Any, Self

from fdabridge.r.tree import Vector


class RList(list[Any]):
    """An R list without distinct names. Unlike a plain list of numbers, it goes back as a list."""

    r_attributes: Any = MappingProxyType({})

    def copy(self) -> Self:
        return copy.copy(self)


class RDict(dict[str, Any]):
    """A named R list. It goes back with its class and other attributes."""

    r_attributes: Any = MappingProxyType({})

    def copy(self) -> Self:
        return copy.copy(self)


# By identity, so that a slice or a copy never inherits attributes that may no longer be true.
_origins: dict[int, Vector] = {}


def remember(obj: Any, origin: Vector) -> None:
    """Note the R value that an array or table came from, for as long as that lives."""
    _origins[id(obj)] = origin
    weakref.finalize(obj, _origins.pop, id(obj), None).atexit = False


def origin_of(obj: Any) -> Vector | None:
    """Return the R value that this very array or table came from."""
    return _origins.get(id(obj))

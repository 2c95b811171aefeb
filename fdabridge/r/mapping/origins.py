"""Exact round trips: an object that came from R, and is unchanged, goes back as it came.

A reader leaves the R value in the object's ``origin``. That value is used only if reading it
again gives the object as it now is, so it can never override a change made in Python.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from fdabridge.r.plain.containers import origin_of, remember
from fdabridge.r.tree import Value, Vector
from fdabridge.spaces import DifferentialOperator, Space

Reader = TypeVar("Reader", bound=Callable[[Value], Any])
Writer = TypeVar("Writer", bound=Callable[..., Vector])


def remembering(read: Reader) -> Reader:
    """Make a reader note the R value that its result came from."""

    @wraps(read)
    def read_and_remember(value: Any) -> Any:
        result = read(value)
        if result is not NotImplemented:
            remember(result, value)
        return result

    return cast(Reader, read_and_remember)


def restoring(r_class: str, read: Callable[[Value], Any]) -> Callable[[Writer], Writer]:
    """Make a writer return the origin of an object that is unchanged since it was read."""

    def decorate(write: Writer) -> Any:
        @wraps(write)
        def restore_or_write(obj: Any) -> Vector:
            return intact_origin(obj, r_class, read) or write(obj)

        return restore_or_write

    return decorate


def intact_origin(obj: Any, r_class: str, read: Callable[[Value], Any]) -> Vector | None:
    """Return an object's origin, if that has this class and still describes it."""
    origin = origin_of(obj)
    if isinstance(origin, Vector) and r_class in origin.classes and _same(read(origin), obj):
        return origin
    return None


def _same(read: Any, obj: Any) -> bool:
    """Compare a freshly read object with one that may have changed, origins and caches aside."""
    if read is obj:
        return True
    if isinstance(read, np.ndarray):
        return isinstance(obj, np.ndarray) and _same_array(read, obj)
    if isinstance(read, tuple | list):
        return type(obj) is type(read) and len(read) == len(obj) and all(map(_same, read, obj))
    if isinstance(read, float):
        return isinstance(obj, float) and _same_array(np.array(read), np.array(obj))
    if not isinstance(obj, type(read)):
        return False
    if not hasattr(read, "__dict__"):
        return bool(read == obj)
    if isinstance(read, Space) and read != obj:
        return False
    if isinstance(read, DifferentialOperator):
        return _same(read.weights, obj.weights)
    return all(
        _same(value, getattr(obj, name))
        for name, value in vars(read).items()
        if not name.startswith("_")
    )


def _same_array(read: Any, obj: Any) -> bool:
    if (read.shape, read.dtype) != (obj.shape, obj.dtype):
        return False
    if read.dtype != np.float64:
        return read.tolist() == obj.tolist()
    # Bits tell NA from NaN, and two views of the same memory need no comparing.
    shared = read.strides == obj.strides and read.ctypes.data == obj.ctypes.data
    return shared or np.array_equal(read.view(np.uint64), obj.view(np.uint64))

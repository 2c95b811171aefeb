"""Checked access to the fields of an S3 list, and the small values that fields hold."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, check_count, frozen
from fdabridge.r.tree import (
    NA_INTEGER,
    NA_REAL,
    NUMBERS,
    Value,
    Vector,
    character,
    describe,
    numeric,
)


class Fields:
    """The fields of an R object, which may have been built or edited by hand."""

    def __init__(self, value: Value, kind: str) -> None:
        if not (isinstance(value, Vector) and value.kind == "list"):
            raise ValueError(f"An R {kind} must be a list, but this is {describe(value)}.")
        self.value, self.kind = value, kind

    def __getitem__(self, name: str) -> Value:
        return self.value.get(name)

    def error(self, problem: str) -> ValueError:
        """Return the error for an object that is not what its class says."""
        return ValueError(f"This R {self.kind} is malformed: {problem}.")

    def has(self, name: str) -> bool:
        """Tell whether a field holds anything: R leaves ``NULL``, ``numeric(0)`` or ``list()``."""
        value = self[name]
        return value is not None and not (isinstance(value, Vector) and not len(value.values))

    def _matrix(self, name: str) -> Value:
        """Return a field. R's functions also run on a data frame that stands for a matrix."""
        value = self[name]
        if not (isinstance(value, Vector) and "data.frame" in value.classes):
            return value
        columns = [own for own in elements(value) if isinstance(own, Vector) and not own.classes]
        plain = len(columns) == len(value.values) and all(own.kind in NUMBERS for own in columns)
        if not plain or len({own.shape for own in columns}) != 1:
            return value
        matrix = np.column_stack([as_floats(own) for own in columns])
        return numeric(matrix, dimnames=[value.strings("row.names"), value.names])

    def array(self, name: str, axes: Iterable[int] = (1, 2, 3, 4)) -> FloatArray:
        """Return a numeric field that has one of the given numbers of axes."""
        value = self._matrix(name)
        if not (isinstance(value, Vector) and value.kind in NUMBERS and len(value.shape) in axes):
            raise self.error(f"${name} cannot be {describe(value)}")
        return as_floats(value)

    def vector(self, name: str) -> FloatArray:
        """Return a numeric field, flat; an empty field has no numbers."""
        return self.array(name).ravel(order="F") if self.has(name) else np.empty(0)

    def number(self, name: str) -> float:
        """Return a field that is one number."""
        numbers = self.vector(name)
        if len(numbers) != 1:
            raise self.error(f"${name} must be one number, not {describe(self[name])}")
        return float(numbers[0])

    def count(self, name: str, minimum: int = 1) -> int:
        """Return a field that is one whole number."""
        return check_count(self.number(name), f"${name} of an R {self.kind}", minimum)

    def dimnames(self, name: str, axis: int) -> list[Any] | None:
        """Return the labels along one axis of a field, if it has them."""
        value = self._matrix(name)
        if not isinstance(value, Vector) or axis >= min(len(value.shape), len(value.dimnames)):
            return None
        labels = value.dimnames[axis]
        return labels if isinstance(labels, list) and len(labels) == value.shape[axis] else None


def as_floats(value: Vector) -> FloatArray:
    """Return numbers in their shape, read-only, and without a copy if they are doubles."""
    array = value.array()
    if value.kind != "double":
        array = np.where(array == NA_INTEGER, NA_REAL, array)
    return frozen(array)


def elements(value: Value) -> list[Value]:
    """Return the elements of a list; anything else has none."""
    return value.values if isinstance(value, Vector) and value.kind == "list" else []


def element(value: Value, name: str) -> Value:
    """Return a list's element by name, or None."""
    return value.get(name) if isinstance(value, Vector) and value.kind == "list" else None


def strings(value: Value) -> list[Any]:
    """Return the strings of a character vector; anything else has none."""
    return value.values if isinstance(value, Vector) and value.kind == "character" else []


def string(value: Value) -> str | None:
    """Return the one string of a character vector, or None."""
    texts = strings(value)
    return texts[0] if len(texts) == 1 else None


def text(content: object) -> Vector:
    """Build one string."""
    return character([str(content)])


def flag(truth: bool) -> Vector:
    """Build ``TRUE`` or ``FALSE``."""
    return numeric(truth, "logical")


def optional(numbers: ArrayLike | None) -> Value:
    """Build a numeric vector or array, or ``NULL`` if there are no numbers."""
    return None if numbers is None or not np.size(numbers) else numeric(numbers)

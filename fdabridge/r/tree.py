"""R's values as a neutral tree, which files and rpy2 only carry.

A value is ``None`` (R's ``NULL``), a `Vector` or an `Opaque`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Value: TypeAlias = "Vector | Opaque | None"
Attributes: TypeAlias = "dict[str, Value]"

NA_INTEGER = -(2**31)
# R's missing number is the NaN whose low 32 bits are 1954. This is its quiet form, which R takes
# as NA too and which raises no floating-point warning in arithmetic.
NA_PAYLOAD = 1954
NA_REAL = float(np.uint64(0x7FF8 << 48 | NA_PAYLOAD).view(np.float64))

#: The kinds of vector that hold real numbers.
NUMBERS = ("double", "integer", "logical")
DTYPES: dict[str, np.dtype[Any]] = {
    "logical": np.dtype(np.int32),
    "integer": np.dtype(np.int32),
    "double": np.dtype(np.float64),
    "complex": np.dtype(np.complex128),
    "raw": np.dtype(np.uint8),
}


class ByteString(str):
    """A string whose encoding R marks as "bytes". Those that are not UTF-8 are escapes."""

    __slots__ = ()

    @classmethod
    def of(cls, data: bytes) -> "ByteString":
        """Return the string for these bytes."""
        return cls(data.decode(errors="surrogateescape"))


class Attributed:
    """Readers for the attributes that R gives a meaning."""

    __slots__ = ()
    attributes: Attributes

    def strings(self, attribute: str) -> list[Any] | None:
        """Return an attribute's strings, or None if it is not a character vector.

        :meta private:
        """
        value = self.attributes.get(attribute)
        return value.values if isinstance(value, Vector) and value.kind == "character" else None

    @property
    def classes(self) -> tuple[str, ...]:
        """The ``class`` attribute; empty if there is none."""
        return tuple(map(str, self.strings("class") or ()))


@dataclass(eq=False, repr=False, slots=True)
class Vector(Attributed):
    """An R vector or list.

    Attributes
    ----------
    kind : str
        R's ``typeof``: logical, integer, double, complex, raw, character, list or expression.
    values : ndarray or list
        Flat, in R's column-major order. The first five kinds hold an array of ``DTYPES[kind]``,
        with `NA_INTEGER` or `NA_REAL` where a value is missing. Characters are a list of ``str``,
        with None for NA. Lists and expressions are a list of values.
    attributes : dict
        R's attributes, in order, as values.
    s4 : bool
        Whether R marks the vector as an instance of an S4 class.
    """

    kind: str
    values: Any
    attributes: Attributes = field(default_factory=dict)
    s4: bool = False

    @property
    def names(self) -> list[Any] | None:
        """The ``names`` attribute."""
        return self.strings("names")

    @property
    def shape(self) -> tuple[int, ...]:
        """The ``dim`` attribute, or the length if there is none."""
        dim = self.attributes.get("dim")
        return tuple(map(int, dim.values)) if isinstance(dim, Vector) else (len(self.values),)

    @property
    def dimnames(self) -> list[list[Any] | None]:
        """The labels along each axis of `shape`; None where an axis has none."""
        axes = self.attributes.get("dimnames")
        if isinstance(axes, Vector):
            return [axis.values if isinstance(axis, Vector) else None for axis in axes.values]
        return [self.names] if len(self.shape) == 1 else [None] * len(self.shape)

    def array(self) -> NDArray[Any]:
        """Return the values in their `shape`: a view for numbers, objects for the rest."""
        flat = self.values
        if isinstance(flat, list):
            flat = np.fromiter(flat, dtype=object, count=len(flat))
        return flat.reshape(self.shape, order="F")

    def get(self, name: str) -> Value:
        """Return a list's first element of exactly this name, or None."""
        names = self.names
        return self.values[names.index(name)] if names and name in names else None

    def __repr__(self) -> str:
        return f"<R {describe(self)}>"


@dataclass(eq=False, repr=False, slots=True)
class Opaque(Attributed):
    """An R value with no Python meaning, which is never evaluated and is written back unchanged.

    `slots` gives the contents of an S4 object.

    Parameters
    ----------
    kind : str
        R's ``typeof``, such as closure, language, symbol, environment, bytecode or S4.
    parts : object
        The contents, in a form that is private to the serialiser.
    attributes : dict
        R's attributes as tree values; for an S4 object, its slots.
    flags : int
        The bits that R keeps beside the type.
    """

    kind: str
    parts: Any = None
    attributes: Attributes = field(default_factory=dict)
    flags: int = 0

    @property
    def label(self) -> str:
        """What the value is in R, such as ``"closure"`` or ``"formula (language)"``."""
        return describe(self)

    def __repr__(self) -> str:
        return f"<R {self.label}>"


def describe(value: Value) -> str:
    """Name a value's class, type and size in a few words."""
    if value is None:
        return "NULL"
    text = value.kind
    if isinstance(value, Vector):
        text += f" [{' x '.join(map(str, value.shape))}]"
    return f"{'/'.join(value.classes)} ({text})" if value.classes else text


def is_na(values: ArrayLike) -> NDArray[np.bool_]:
    """Tell R's ``NA`` from ``NaN`` in floating-point numbers.

    Parameters
    ----------
    values : array
        Numbers, as a reader gave them.

    Returns
    -------
    ndarray of bool
        True only for ``NA``.
    """
    numbers = np.asarray(values, dtype=np.float64)
    return np.isnan(numbers) & (numbers.view(np.uint64) & 0xFFFFFFFF == NA_PAYLOAD)


def label_texts(labels: Any) -> list[str | None] | None:
    """Return labels as R's strings, with None for a missing one."""
    if labels is None:
        return None
    # NumPy's dates print as dates, but tolist may turn them into numbers.
    items = list(labels) if labels.dtype.kind in "mM" else labels.tolist()
    return [item if type(item) is str else _label_text(item) for item in items]


def _label_text(label: object) -> str | None:
    shown = str(label)
    missing = shown in ("None", "nan", "NaT", "<NA>") and not isinstance(label, str)
    return None if missing else shown


def character(strings: Iterable[str | None]) -> Vector:
    """Build a character vector."""
    return Vector("character", list(strings))


def numeric(
    values: ArrayLike,
    kind: str = "double",
    dimnames: Sequence[Iterable[str | None] | None] | None = None,
) -> Vector:
    """Build a vector of one of the `DTYPES`, or a matrix or array if the values have more axes.

    ``dimnames`` has the labels, or None, for each axis; for a vector they become its names.
    """
    array = np.asarray(values, dtype=DTYPES[kind])
    return shaped(Vector(kind, array.ravel(order="F")), array.shape, dimnames)


def shaped(
    vector: Vector,
    shape: Sequence[int],
    dimnames: Sequence[Iterable[str | None] | None] | None = None,
) -> Vector:
    """Give a new flat vector its ``dim``, and its ``dimnames`` or ``names``."""
    axes = [None if axis is None else character(axis) for axis in dimnames or ()]
    if len(shape) > 1:
        vector.attributes["dim"] = numeric(shape, "integer")
        if any(axes):
            vector.attributes["dimnames"] = Vector("list", axes)
    elif any(axes):
        vector.attributes["names"] = axes[0]
    return vector


def named_list(fields: Mapping[str, Value], classes: Sequence[str] = ()) -> Vector:
    """Build a list with names, and with an S3 class if one is given."""
    attributes: Attributes = {"names": character(fields)}
    if classes:
        attributes["class"] = character(classes)
    return Vector("list", list(fields.values()), attributes)


def identical(first: Value, second: Value) -> bool:
    """Compare as R's ``identical`` does; an `Opaque` equals only itself."""
    if first is second:
        return True
    if not (isinstance(first, Vector) and isinstance(second, Vector)):
        return False
    a, b = first.values, second.values
    if (first.kind, first.s4, len(a)) != (second.kind, second.s4, len(b)):
        return False
    if first.attributes.keys() != second.attributes.keys() or not all(
        identical(value, second.attributes[name]) for name, value in first.attributes.items()
    ):
        return False
    if first.kind == "character":
        return bool(a == b)
    if first.kind not in DTYPES:
        return all(map(identical, a, b))
    differ = a != b
    if first.kind not in ("double", "complex"):
        return not differ.any()
    a, b = a[differ].view(np.float64), b[differ].view(np.float64)
    return np.array_equal(a, b, equal_nan=True) and np.array_equal(is_na(a), is_na(b))

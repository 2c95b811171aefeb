"""From NumPy, pandas, lists and dicts to R's own types."""

import datetime
import sys
from collections.abc import Callable, Mapping
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import BoolArray
from fdabridge._utils.frames import as_pandas
from fdabridge.r.plain.containers import RList
from fdabridge.r.plain.reading import MATRIX, NA_INTEGER64, SECONDS
from fdabridge.r.tree import (
    NA_INTEGER,
    NA_REAL,
    ByteString,
    Opaque,
    Value,
    Vector,
    character,
    label_texts,
    numeric,
    shaped,
)

Convert = Callable[[Any], Value]
_SCALARS = (Number, str, np.generic, datetime.date, datetime.timedelta)


def write_new(obj: object, convert: Convert) -> Value:
    """Return the R value for an object, going by its contents alone."""
    if obj is None or isinstance(obj, Vector | Opaque):
        return obj
    if isinstance(obj, tuple) and hasattr(obj, "_asdict"):
        obj = obj._asdict()
    if isinstance(obj, Mapping):
        names = character(map(str, obj))
        return Vector("list", [convert(item) for item in obj.values()], {"names": names})
    if isinstance(obj, bytes | bytearray):
        return numeric(np.frombuffer(obj, np.uint8), "raw")
    if isinstance(obj, _SCALARS):
        return _objects([obj], convert)
    if isinstance(obj, list | tuple | range):
        if isinstance(obj, RList) or not obj:
            return Vector("list", [convert(item) for item in obj])
        return _objects(list(obj), convert)
    if isinstance(obj, np.ndarray):
        return shaped(
            _flat((obj.A if isinstance(obj, np.matrix) else obj).ravel("F"), convert), obj.shape
        )
    obj = as_pandas(obj)
    if (pd := sys.modules.get("pandas")) is not None:
        if isinstance(obj, pd.DataFrame):
            return _table(obj, convert)
        if isinstance(obj, pd.Series):
            return shaped(_column(obj, convert), obj.shape, [_labels(obj.index)])
        if isinstance(obj, pd.Index | pd.api.extensions.ExtensionArray):
            return _column(obj, convert)
    raise ValueError(
        f"R has no counterpart of {type(obj).__name__}. Convert it to curves, an array, a "
        "DataFrame, a list or a dict."
    )


def _classed(numbers: ArrayLike, missing: BoolArray, classes: list[str], **more: str) -> Vector:
    vector = numeric(np.where(missing, NA_REAL, numbers))
    vector.attributes["class"] = character(classes)
    vector.attributes.update((name, character([text])) for name, text in more.items())
    return vector


def integer64(numbers: Any) -> Vector:
    """Build a vector of the package bit64, with `NA_INTEGER64` where a value is missing."""
    return Vector("double", numbers.view(np.float64), {"class": character(["integer64"])})


def _too_large(number: int) -> ValueError:
    return ValueError(
        f"R's numbers cannot hold {number} exactly. Convert it to text or float, or if it fits, to "
        "an int64 array, which R gets as an integer64."
    )


def _flat(array: ArrayLike, convert: Convert, zone: str | None = None) -> Vector:
    masked = isinstance(array, np.ma.MaskedArray)
    missing = np.ma.getmaskarray(np.asanyarray(array)) if masked else np.False_
    array = np.asarray(array)
    kind = array.dtype.kind
    if kind in "mM":
        missing = missing | np.isnat(array)
        spans = array - np.datetime64(0, "D") if kind == "M" else array
        seconds = spans / np.timedelta64(1, "s")
        if kind == "m":
            # As R does, take the largest unit that the shortest span reaches.
            shortest = np.abs(seconds[~missing & (seconds != 0)]).min(initial=np.inf)
            unit = next((u for u in ("days", "hours", "mins") if shortest >= SECONDS[u]), "secs")
            return _classed(seconds / SECONDS[unit], missing, ["difftime"], units=unit)
        if zone is None and not (seconds[~missing] % 86_400).any():
            return _classed(seconds / 86_400, missing, ["Date"])
        return _classed(seconds, missing, ["POSIXct", "POSIXt"], tzone=zone or "UTC")
    if kind in "biu":
        seen = array[~missing] if masked else array
        size = max(int(seen.max(initial=0)), -int(seen.min(initial=0)))
        if size < 2**31:
            whole = np.where(missing, NA_INTEGER, array.astype(np.int32))
            return numeric(whole, "logical" if kind == "b" else "integer")
        if size >= 2**63:
            raise _too_large(size)
        if size > 2**53:
            return integer64(np.where(missing, NA_INTEGER64, array.astype(np.int64)))
    if kind in "iufc":
        filled = (
            np.where(missing, NA_REAL, array.astype(np.result_type(array, 0.0, "f8")))
            if masked
            else array
        )
        return numeric(filled, "complex" if kind == "c" else "double")
    if kind not in "OUST":
        raise ValueError(f"R has no counterpart of an array of {array.dtype}.")
    items = array.tolist()
    if kind == "S":
        items = [item.decode() if item.isascii() else ByteString.of(item) for item in items]
    if masked:
        items = [
            None if gone else item for item, gone in zip(items, np.ravel(missing), strict=True)
        ]
    return _objects(items, convert) if kind == "O" else character(items)


def _objects(items: list[Any], convert: Convert) -> Vector:
    """Return a vector if the items are scalars of one sort, with None for NA, and else a list."""
    kinds = set(map(type, items)) - {type(None)}

    def all_are(*wanted: Any) -> bool:
        return all(issubclass(kind, wanted) for kind in kinds)

    if all_are(str):
        return character(items)
    missing = [item is None for item in items]
    first = next(item for item in items if item is not None)
    filled = [first if item is None else item for item in items]
    if all_are(datetime.date, np.datetime64) or all_are(datetime.timedelta, np.timedelta64):
        import pandas as pd

        if (index := pd.Index(filled)).dtype.kind == "O":
            index = pd.to_datetime(filled, utc=getattr(first, "tzinfo", None) is not None)
        return _column(index.where(~np.array(missing)), convert)
    if all_are(int, float, complex, np.number, np.bool_):
        if huge := [item for item in filled if type(item) is int and abs(item) > 2**53]:
            raise _too_large(huge[0])
        numbers = np.array(filled)
        return _flat(np.ma.masked_array(numbers, missing) if any(missing) else numbers, convert)
    if all_are(Number):
        return numeric([NA_REAL if item is None else float(item) for item in items])
    return Vector("list", [convert(item) for item in items])


def _column(column: Any, convert: Convert) -> Vector:
    import pandas as pd

    dtype, missing = column.dtype, np.asarray(pd.isna(column))
    if isinstance(dtype, pd.CategoricalDtype):
        vector = numeric(
            np.where(missing, NA_INTEGER, pd.Categorical(column).codes.astype(int) + 1), "integer"
        )
        vector.attributes["levels"] = character(label_texts(dtype.categories.to_numpy()) or ())
        vector.attributes["class"] = character(["ordered"] * dtype.ordered + ["factor"])
        return vector
    if zone := getattr(dtype, "tz", None):
        name = getattr(zone, "key", getattr(zone, "zone", None)) or "UTC"
        return _flat(pd.DatetimeIndex(column).tz_convert(None).to_numpy(), convert, name)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _flat(np.asarray(column), convert)
    plain = getattr(dtype, "numpy_dtype", None)
    if plain is not None and plain.kind in "biuf":
        return _flat(
            np.ma.masked_array(column.to_numpy(plain, na_value=plain.type(0).item()), missing),
            convert,
        )
    return _flat(np.ma.masked_array(np.asarray(column, dtype=object), missing), convert)


def _labels(index: Any) -> list[str | None] | None:
    """Return an index as text, or None if it only counts from 0."""
    import pandas as pd

    return None if index.equals(pd.RangeIndex(len(index))) else label_texts(index.to_numpy())


def _table(table: Any, convert: Convert) -> Vector:
    rows, columns = _labels(table.index), [column for _, column in table.items()]
    if table.attrs.get(MATRIX) and len({dtype.kind for dtype in table.dtypes}) == 1:
        import pandas as pd

        flat = _column(pd.concat(columns, ignore_index=True), convert)
        return shaped(flat, table.shape, [rows, _labels(table.columns)])
    if rows is not None and (None in rows or len(set(rows)) < len(rows)):
        raise ValueError("R needs distinct row names. Move the index to a column: reset_index().")
    if rows is None:
        names = numeric([NA_INTEGER, -len(table)] if len(table) else [], "integer")
    else:
        whole = table.index.dtype.kind in "iu" and np.abs(table.index).max() < 2**31
        names = numeric(table.index, "integer") if whole else character(rows)
    attributes: dict[str, Value] = {
        "names": character(label_texts(table.columns.to_numpy()) or ()),
        "class": character(["data.frame"]),
        "row.names": names,
    }
    return Vector("list", [_column(column, convert) for column in columns], attributes)

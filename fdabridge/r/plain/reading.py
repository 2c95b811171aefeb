"""From R's own types to NumPy, pandas, lists and dicts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.hints import Labels
from fdabridge.r.origins import remember
from fdabridge.r.plain.containers import RDict, RList
from fdabridge.r.tree import NA_INTEGER, NUMBERS, Opaque, Value, Vector

#: In a DataFrame's ``attrs``: it stands for a matrix, not for a data frame.
MATRIX = "r_matrix"
SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
NA_INTEGER64 = -(2**63)

Convert = Callable[[Value], Any]


def read_plain(value: Value, convert: Convert) -> Any:
    """Return the Python form of a value. ``convert`` reads the elements of lists."""
    if not isinstance(value, Vector):
        return value
    if value.s4 or value.kind == "expression":
        return Opaque(value.kind, value, value.attributes)
    if value.kind == "list":
        result = _frame(value, convert) if "data.frame" in value.classes else None
        if result is None:
            return _container(value, convert)
    else:
        result = _labelled(value, _elements(value))
        lone = not value.attributes and result.size == 1 and value.kind != "raw"
        if lone and not np.ma.is_masked(result):
            return result if (item := result.item()) is None else item
    plain_matrix = value.attributes.keys() == {"dim"} and len(value.shape) > 1
    if (value.attributes and not plain_matrix) or value.kind == "raw":
        remember(result, value)
    return result


def is_integer64(value: Value) -> bool:
    """Tell whether a vector is bit64's, whose doubles hold the bits of 64-bit integers."""
    return value is not None and value.kind == "double" and "integer64" in value.classes


def _container(value: Vector, convert: Convert) -> RDict | RList:
    names, items = value.names, map(convert, value.values)
    result: RDict | RList
    if names is not None and all(names) and len(set(names)) == len(names):
        result = RDict(zip(names, items, strict=True))
        result.r_attributes = {k: v for k, v in value.attributes.items() if k != "names"}
    else:
        result = RList(items)
        result.r_attributes = value.attributes
    return result


def _elements(value: Vector) -> Any:
    """Return a vector's elements, with dates and factors as such and integer NA masked."""
    array, classes = value.array(), value.classes
    if is_integer64(value):
        return np.ma.masked_equal(array.view(np.int64), NA_INTEGER64)
    classed = array.ndim == 1 and classes and value.kind in NUMBERS
    if classed and (special := _classed(value, classes)) is not None:
        return special
    if value.kind not in ("integer", "logical"):
        return array
    missing = array == NA_INTEGER
    array = array != 0 if value.kind == "logical" else array.astype(np.int64)
    return np.ma.masked_array(array, missing) if missing.any() else array


def _classed(value: Vector, classes: tuple[str, ...]) -> Any:
    numbers = value.values
    if value.kind != "double":
        numbers = np.where(numbers == NA_INTEGER, np.nan, numbers)
    if "Date" in classes:
        whole = not (numbers[np.isfinite(numbers)] % 1).any()
        return _counted(numbers, "M8[D]") if whole else _counted(numbers, "M8[us]", 86_400e6)
    if "difftime" in classes and (unit := (value.strings("units") or [""])[0]) in SECONDS:
        return _counted(numbers, "m8[us]", SECONDS[unit] * 1e6)
    if not {"factor", "POSIXct"} & set(classes):
        return None
    import pandas as pd

    if "POSIXct" in classes:
        times = pd.DatetimeIndex(_counted(numbers, "M8[us]", 1e6), tz="UTC")
        zone = (value.strings("tzone") or [""])[0]
        try:
            return times.tz_convert(zone or "UTC")
        except (KeyError, ValueError, OSError):
            # The moments are right in any zone.
            return times
    levels = np.array([None, *(value.strings("levels") or ())], dtype=object)
    codes = np.nan_to_num(numbers).astype(np.intp)
    if codes.min(initial=0) < 0 or codes.max(initial=0) >= len(levels):
        return None
    # pandas would fail to hash, or to give a text dtype to, bytes that are not valid text.
    distinct = {
        name: at for at, name in enumerate(dict.fromkeys(n for n in levels if n is not None))
    }
    places = np.array([distinct.get(level, -1) for level in levels])
    categories = pd.Index(list(distinct), dtype=object)
    return pd.Categorical.from_codes(places[codes], categories, ordered="ordered" in classes)


def _counted(numbers: ArrayLike, dtype: str, scale: float = 1.0) -> Any:
    usable = np.abs(numbers) < 2.0**62 / scale
    ticks = np.rint(np.where(usable, numbers, 0) * scale).astype(np.int64)
    return np.where(usable, ticks, -(2**63)).view(dtype)


def _series(elements: Any, index: Any = None) -> Any:
    import pandas as pd

    if np.ma.isMaskedArray(elements):
        kind = pd.arrays.BooleanArray if elements.dtype == bool else pd.arrays.IntegerArray
        elements = kind(elements.data, np.ma.getmaskarray(elements))
    # Inferring the dtype of text would fail on bytes that are not valid text.
    dtype = object if elements.dtype == object else None
    return pd.Series(elements, index, dtype, copy=False)


def _index(labels: Labels | None) -> Any:
    import pandas as pd

    return pd.Index(labels, dtype=object) if labels else None


def _labelled(value: Vector, elements: Any) -> Any:
    """Make a Series of a named vector, and a DataFrame of a matrix with dimnames."""
    if elements.ndim > 2 or not any(value.dimnames):
        return elements
    import pandas as pd

    rows, *columns = map(_index, value.dimnames)
    if not columns:
        return _series(elements, rows)
    if np.ma.isMaskedArray(elements):
        table = pd.DataFrame(dict(enumerate(map(_series, elements.T))))
        table.index = table.index if rows is None else rows
        table.columns = table.columns if columns[0] is None else columns[0]
    else:
        table = pd.DataFrame(elements, rows, columns[0], dtype=elements.dtype, copy=False)
    table.attrs[MATRIX] = True
    return table


def _frame(value: Vector, convert: Convert) -> Any:
    """Return a data frame, or None if a column is a matrix or other object that pandas lacks."""
    import pandas as pd

    rows, index = value.attributes.get("row.names"), None
    if not isinstance(rows, Vector) or rows.kind not in ("integer", "character"):
        return None
    count = len(rows.values)
    if rows.kind == "character":
        index = _index(rows.values)
    elif count == 2 and rows.values[0] == NA_INTEGER:
        count = abs(int(rows.values[1]))
    elif not np.array_equal(rows.values, np.arange(1, count + 1)):
        index = pd.Index(rows.values.astype(np.int64))
    columns = []
    for column in value.values:
        if not isinstance(column, Vector) or column.shape != (count,) or column.s4:
            return None
        if column.kind not in ("list", "expression"):
            columns.append(_elements(column))
        elif set(column.classes) <= {"AsIs", "list"}:
            columns.append(np.fromiter(map(convert, column.values), object, count))
        else:
            return None
    table = pd.DataFrame(dict(enumerate(map(_series, columns))), pd.RangeIndex(count), copy=False)
    table.index = table.index if index is None else index
    table.columns = _index(value.names) if value.names else table.columns
    return table

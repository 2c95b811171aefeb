"""Conversion and checking of the numbers that users pass in."""

import math
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.frames import as_pandas

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.intp]
BoolArray: TypeAlias = NDArray[np.bool_]
#: A NumPy array or a SciPy sparse one, which has no type annotations.
Matrix: TypeAlias = Any
EPSILON = float(np.finfo(np.float64).eps)


def as_float_array(values: Any, what: str) -> FloatArray:
    """Return a plain float64 array, not copied if it is one. Masks and pandas' NA become NaN."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if hasattr(values, "toarray"):
        raise ValueError(f"{what} must be dense, not a sparse matrix: pass its .toarray().")
    values = as_pandas(values)
    if hasattr(values, "isna") and hasattr(values, "to_numpy"):
        plain = values.to_numpy()
        values = np.where(np.asarray(values.isna()), np.nan, plain) if plain.dtype == "O" else plain
    elif isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        values = np.ma.stack(values)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise ValueError(f"found {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be a rectangular array of real numbers: {error}") from None
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), np.nan, array)
    return array


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Make an array that we own read-only, so that it is safe to share and to cache."""
    array.setflags(write=False)
    return array


def brief(given: object) -> str:
    """Name a wrong argument in an error: by its type, if it would print as a table or long list."""
    shown = repr(given)
    return shown if len(shown) <= 200 and "\n" not in shown else f"this {type(given).__name__}"


def check_lambda(lam: object) -> float:
    """Return a smoothing parameter as a float."""
    if isinstance(lam, bool) or not isinstance(lam, Real):
        raise ValueError(f"lambda must be a number, not {lam!r}.")
    if not (math.isfinite(lam) and float(lam) >= 0):
        raise ValueError(f"lambda must be finite and not negative, but is {lam}.")
    return float(lam)


def check_count(value: Any, what: str, minimum: int = 1) -> int:
    """Return a whole number as an int. R writes its counts as doubles, so 4.0 is one."""
    whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not whole or value < minimum:
        raise ValueError(f"{what} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_level(level: object) -> float:
    """Return the coverage of an interval."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)

"""A pickle as plain data. Nothing that it names is imported or called, not even NumPy.

Unpickling only fills `Described` shells. Arrays, dates and sparse matrices are then built from
those by the functions here, with their ordinary checked constructors.
"""

import datetime
import pickle
from collections.abc import Callable, Mapping
from math import prod
from types import SimpleNamespace
from typing import IO, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fdabridge.r.storage.classes import build_label, build_pipeline


class Described:
    """What a pickle would have built: the name of a class or function, its arguments and state."""

    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> Self:
        # A time zone is pickled as a call of the result of getattr.
        return type(self)(*self.arguments, *arguments)


class _JoblibArray(Described):
    """joblib pickles a description of an array, and puts its data next, outside the pickle."""

    name = "joblib.NumpyArrayWrapper"
    file: ClassVar[IO[bytes]]

    def __setstate__(self, state: Any) -> None:
        dtype = _dtype(state["dtype"].arguments, state["dtype"].state)
        if dtype.kind == "O":
            self.state = load(self.file)
            return
        if state.get("numpy_array_alignment_bytes") is not None:
            self.file.read(self.file.read(1)[0])
        data = self.file.read(prod(state["shape"]) * dtype.itemsize)
        self.state = _array(data, dtype, state["shape"], state["order"])


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        # Given a file that can peek, it would read on into the data of joblib's arrays.
        super().__init__(SimpleNamespace(read=file.read, readline=file.readline))
        self._file = file

    def find_class(self, module: str, name: str) -> type[Described]:
        package = module.partition(".")[0].replace("__builtin__", "builtins")
        if f"{package}.{name}" == _JoblibArray.name:
            return type(name, (_JoblibArray,), {"file": self._file})
        if package != "fdabridge" and (package, name) not in _BUILDERS:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not plain data")
        return type(name, (Described,), {"name": f"{package}.{name}"})


def load(file: IO[bytes]) -> Any:
    """Return a pickle's contents, with a `Described` for each object in it."""
    return _Unpickler(file).load()


class Builder:
    """Turns shells into values, each once. ``ours`` builds those of fdabridge's classes."""

    def __init__(self, ours: Callable[[str, "Old"], Any]) -> None:
        self._ours = ours
        self._built: dict[int, Any] = {}

    def __call__(self, item: object) -> Any:
        """Return the value that an item of a pickle stands for."""
        if not isinstance(item, Described | list | tuple | dict):
            return item
        if id(item) not in self._built:
            self._built[id(item)] = self._build(item)
        return self._built[id(item)]

    def _build(self, item: Any) -> Any:
        if isinstance(item, dict):
            return {key: self(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(map(self, item))
        package, _, name = item.name.partition(".")
        if package == "fdabridge":
            return self._ours(name, Old(item, self))
        if (build := _BUILDERS[package, name]) is _named:
            return None
        return build(self(item.arguments), self(item.state))


class Old:
    """One of our objects as 0.1.0 pickled it. A field is built only when it is asked for."""

    def __init__(self, shell: Described, build: Builder) -> None:
        self._shell, self._build = shell, build

    @property
    def items(self) -> tuple[Any, ...]:
        """The entries of a named tuple."""
        return self._build(self._shell.arguments)

    def __contains__(self, name: str) -> bool:
        return name in self._shell.state

    def __getitem__(self, name: str) -> Any:
        return self._build(self._shell.state[name])

    def fields(self, *names: str) -> dict[str, Any]:
        """Return those of some fields that the object has."""
        return {name: self[name] for name in names if name in self}


def _dtype(arguments: Any, state: Any) -> np.dtype[Any]:
    unit = f"[{state[8][1][1]}{state[8][1][0].decode()}]" if arguments[0] in ("M8", "m8") else ""
    dtype = np.dtype(f"{state[1]}{'O' if arguments[0][0] == 'O' else arguments[0]}{unit}")
    if dtype.kind not in "biufcmMOUS":
        raise ValueError(f"it holds an array of {dtype}")
    return dtype


def _array(data: Any, dtype: np.dtype[Any], shape: Any, order: Any) -> NDArray[Any]:
    if dtype.kind == "O":
        return np.fromiter(data, object).reshape(shape)
    return np.frombuffer(data, dtype).reshape(shape, order=order).copy()


def _sparse(kind: str) -> Callable[[Any, Any], Any]:
    def build(_: object, state: Any) -> Any:
        parts: tuple[Any, ...]
        if kind.startswith("coo"):
            parts = state["data"], state.get("coords") or (state["row"], state["col"])
        elif kind.startswith("dia"):
            parts = state["data"], state["offsets"]
        else:
            parts = state["data"], state["indices"], state["indptr"]
        matrix = getattr(sparse, kind)(parts, state["_shape"])
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return matrix

    return build


def _timestamp(arguments: Any, _: object) -> Any:
    ticks, _, zone, resolution = arguments
    unit = {7: "s", 8: "ms", 9: "us", 10: "ns"}[resolution]
    return build_label("Timestamp", (np.array(ticks, f"M8[{unit}]")[()], zone))


def _named(*_: Any) -> None:
    """Stand for a class that is only an argument of another, or for work that was put off."""


_BUILDERS: Mapping[tuple[str, str], Callable[[Any, Any], Any]] = {
    ("numpy", "ndarray"): _named,
    ("numpy", "dtype"): _dtype,
    ("numpy", "_reconstruct"): lambda _, s: _array(s[4], s[2], s[1], "F" if s[3] else "C"),
    ("numpy", "_frombuffer"): lambda arguments, _: _array(*arguments[:4]),
    ("numpy", "scalar"): lambda arguments, _: _array(arguments[1], arguments[0], (), "C")[()],
    ("joblib", "NumpyArrayWrapper"): lambda _, array: array,
    ("sklearn", "Pipeline"): lambda _, state: build_pipeline(state["steps"]),
    ("functools", "partial"): _named,
    ("_codecs", "encode"): lambda arguments, _: arguments[0].encode("latin-1"),
    ("datetime", "date"): lambda arguments, _: datetime.date(*arguments),
    ("datetime", "datetime"): lambda arguments, _: datetime.datetime(*arguments),
    ("datetime", "timedelta"): lambda arguments, _: datetime.timedelta(*arguments),
    ("datetime", "timezone"): lambda arguments, _: datetime.timezone(*arguments),
    ("zoneinfo", "ZoneInfo"): _named,
    ("builtins", "getattr"): lambda arguments, _: build_label("zone", arguments[2:3]),
    ("pytz", "_p"): lambda arguments, _: build_label("zone", arguments[:1]),
    ("pytz", "_UTC"): lambda *_: datetime.UTC,
    ("pandas", "_unpickle_timestamp"): _timestamp,
    **{
        ("scipy", f"{layout}_{sort}"): _sparse(f"{layout}_{sort}")
        for layout in ("bsr", "coo", "csc", "csr", "dia")
        for sort in ("array", "matrix")
    },
}

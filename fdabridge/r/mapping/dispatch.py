"""Which reader takes each R class, and which writer each of our types.

The other modules of this package enter their functions with `reads`, `reads_list` and `writes`.
"""

import dataclasses
import warnings
from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

from fdabridge._utils.records import Immutable, Record
from fdabridge.pca import Decomposition
from fdabridge.r.mapping.notes import note, note_format
from fdabridge.r.mapping.results import read_result, result_class, write_result
from fdabridge.r.mapping.state import State, with_state
from fdabridge.r.objects import FdPar
from fdabridge.r.origins import origin_of, remember
from fdabridge.r.plain import RDict, RList, read_plain, write_plain
from fdabridge.r.results import FdSmooth, PcaFd, RResult
from fdabridge.r.results.constrained import MonFd, PosFd
from fdabridge.r.serialize import RFileError
from fdabridge.r.storage import is_estimator
from fdabridge.r.storage.classes import arguments_of, is_pipeline, steps_of
from fdabridge.r.tree import Opaque, Value, Vector, named_list
from fdabridge.smoothing import SmoothResult

# Lists that nest deeper than this stay opaque, so that Python's stack is never the limit.
DEEPEST_CONVERTED = 100
#: The class of a result for which R has none: a list of its fields.
RECORD = "fdabridge.record"
OUR_TYPES = (Record, Immutable)
# Whoever made an object of one of these classes, it also has R's names for its fields.
_WITH_R_NAMES: dict[tuple[Any, ...], Callable[[Any], Any]] = {
    (Decomposition, "pca.fd"): PcaFd.of,
    (SmoothResult, "fdSmooth"): FdSmooth.of,
    (SmoothResult, "monfd"): MonFd.of,
    (SmoothResult, "posfd"): PosFd.of,
}

Reader = TypeVar("Reader", bound=Callable[[Any], Any])
Writer = TypeVar("Writer", bound=Callable[[Any], Any])

READERS: dict[str, Callable[[Value], Any]] = {}
_LIST_READERS: dict[frozenset[str], Callable[[Value], Any]] = {}
_WRITERS: dict[type, Callable[[Any], Any]] = {}


def _remembering(read: Reader) -> Reader:
    @wraps(read)
    def read_and_remember(value: Vector | Opaque) -> Any:
        result = read(value)
        return remember(result, value) if isinstance(result, OUR_TYPES) else result

    return cast(Reader, read_and_remember)


def reads(*classes: str) -> Callable[[Reader], Reader]:
    """Enter the reader of some R classes. It may decline a value by returning NotImplemented."""

    def enter(read: Reader) -> Reader:
        read = _remembering(read)
        READERS.update(dict.fromkeys(classes, read))
        return read

    return enter


def reads_list(*names: str) -> Callable[[Reader], Reader]:
    """Enter the reader of lists that have no class, but have these names."""

    def enter(read: Reader) -> Reader:
        _LIST_READERS[frozenset(names)] = _remembering(read)
        return read

    return enter


def writes(kind: type) -> Callable[[Writer], Writer]:
    """Enter the writer of a type and its subclasses. It may decline by returning NotImplemented."""

    def enter(write: Writer) -> Writer:
        _WRITERS[kind] = write
        return write

    return enter


def _reader(value: Vector | Opaque, depth: int = 0) -> Callable[[Any], Any] | None:
    for name in value.classes:
        if name in READERS:
            return READERS[name]
    if not (isinstance(value, Vector) and value.kind == "list" and value.names):
        return None
    if set(value.classes) <= {"list"}:
        for names, read in _LIST_READERS.items():
            if names.issubset(value.names):
                return read
    if result_class(value):
        convert = partial(from_tree, nested=True, depth=depth + 1)
        return _remembering(partial(read_result, convert=convert))
    return None


def is_converted(value: Value) -> bool:
    """Tell whether an R value is of a kind that becomes one of our objects."""
    stored = isinstance(value, Vector) and note(value, "state") is not None
    return stored or (value is not None and _reader(value) is not None)


def from_tree(value: Value, nested: bool = False, depth: int = 0) -> Any:
    """Return the Python object for an R value.

    A malformed object is an error, unless it is ``nested`` among others that it must not hold up.
    """
    if isinstance(value, Vector) and value.kind == "list":
        if depth > DEEPEST_CONVERTED:
            return Opaque("list", value, value.attributes)
        note_format(value)
    if value is not None and value.attributes:
        try:
            if (result := _read_object(value, depth)) is not NotImplemented:
                return result
        except ValueError as error:
            if not nested or (isinstance(error, RFileError) and error.__cause__ is None):
                raise
            kind = (*value.classes, "object")[0]
            warnings.warn(f"An R {kind} stays a plain list: {error}", stacklevel=2)
    return read_plain(value, partial(from_tree, nested=True, depth=depth + 1))


def _read_object(value: Vector | Opaque, depth: int) -> Any:
    if (state := State.of(value)) and not state.edited:
        stored = state.result()
        if named := _WITH_R_NAMES.get((type(stored), *value.classes)):
            stored = named(stored)
        return remember(stored, value) if isinstance(stored, OUR_TYPES) else stored
    read = _reader(value, depth)
    return read(value) if read else NotImplemented


def _result_of(obj: object) -> Any:
    """Return what stands for an estimator in R, or None if it has no one result."""
    if hasattr(obj, "get_params"):
        for name in ("result_", "decomposition_"):
            if hasattr(type(obj), name) or name in vars(obj):
                return getattr(obj, name)
    return None


def to_tree(obj: Any) -> Value:
    """Return the R value for one of our objects, an estimator, or plain data, with nothing lost."""
    result = _result_of(obj)
    if is_estimator(obj) or is_pipeline(obj):
        view = r_view(obj)
        assert isinstance(view, Vector)
        return with_state(view, result, obj)
    if result is not None:
        warnings.warn(
            f"Only the result of a {type(obj).__name__} is stored: read_model builds fdabridge's "
            "own estimators, and no others.",
            stacklevel=2,
        )
        obj = result
    if not isinstance(obj, OUR_TYPES):
        return write_plain(obj, to_tree)
    if origin := origin_of(obj):
        return _with_edits(obj, origin) if isinstance(obj, RResult) else origin
    if isinstance(obj, RResult):
        return write_result(obj, to_tree)
    view = r_view(obj)
    # R's fdPar holds all of ours.
    needs_state = isinstance(obj, Record) and not isinstance(obj, FdPar)
    if isinstance(view, Vector) and (needs_state or RECORD in view.classes):
        return with_state(view, obj)
    return view


def _with_edits(result: RResult, origin: Any) -> Vector:
    """The lists and tables in an imported result can be changed in place, so write them anew."""
    held = {name: getattr(result, field.name) for name, field in result.r_fields().items()}
    held |= result.others
    values = [
        to_tree(own) if isinstance(own, RDict | RList) or hasattr(own, "iloc") else old
        for own, old in zip(map(held.get, origin.names), origin.values, strict=True)
    ]
    return Vector("list", values, origin.attributes)


def r_view(obj: Any) -> Value:
    """Return what R sees of an object: `to_tree` without the note that holds a result whole."""
    if (result := _result_of(obj)) is not None:
        return r_view(result)
    if is_pipeline(obj):
        return _listed(obj, dict(steps_of(obj)))
    if is_estimator(obj):
        return _listed(obj, {n: v for n, v in vars(obj).items() if not n.startswith("_")})
    if not isinstance(obj, OUR_TYPES):
        return write_plain(obj, r_view)
    if origin := origin_of(obj):
        return origin
    if isinstance(obj, RResult):
        return write_result(obj, r_view)
    for kind in type(obj).__mro__:
        if kind in _WRITERS and (view := _WRITERS[kind](obj)) is not NotImplemented:
            return cast(Value, view)
    if isinstance(obj, Record):
        return _listed(obj, {f.name: getattr(obj, f.name) for f in dataclasses.fields(obj)})
    return _listed(obj, arguments_of(obj) or {})


def _listed(obj: object, fields: Mapping[str, object]) -> Vector:
    """Lay out an object for which R has no class, as those of its fields that R can hold."""
    shown = {name: _shown(value) for name, value in fields.items()}
    return named_list(shown, [f"fdabridge.{type(obj).__name__}", RECORD, "list"])


def _shown(field: object) -> Value:
    if isinstance(field, np.ndarray) and field.dtype == object:
        field = field.astype(str)
    try:
        return r_view(field)
    except ValueError:
        # The state holds what R has no type for, and reports what cannot be held at all.
        return None

"""From our objects to nodes: R values that say, in an attribute, which Python type they hold.

None, bools, floats, small integers and strings are R's own scalars. Arrays and objects are listed
once each in ``parts``, after all that they refer to, and a node refers to them by number.
"""

import hashlib
import sys
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.hints import Estimator
from fdabridge.r.storage.classes import (
    Unstored,
    arguments_of,
    is_estimator,
    is_ours,
    is_pipeline,
    label_parts,
    steps_of,
)
from fdabridge.r.storage.sharing import Place, View
from fdabridge.r.tree import Opaque, Value, Vector, character, named_list, numeric

TYPE = "python"
_SCALARS = {bool: "logical", float: "double", complex: "complex"}
#: The types of which an array of objects is packed into an array of numbers.
PACKED = {int: np.int64, float: np.float64, bool: np.bool_}


def _node(kind: str, vector: Vector) -> Vector:
    vector.attributes[TYPE] = character([kind])
    return vector


def _is_text(item: object) -> bool:
    return isinstance(item, str) and "\0" not in item


class Encoder:
    """Turns objects into nodes, and refers to the arrays that R's own fields already hold."""

    def __init__(self, fields: Vector | None = None) -> None:
        self._view = View(fields or named_list({}))
        self.parts = Vector("list", [])
        # The objects are held, so that no other can take their identity.
        self._numbers: dict[Hashable, tuple[object, int]] = {}

    def __call__(self, obj: Any) -> Value:
        """Return the node for an object."""
        if obj is None:
            return None
        if type(obj) in _SCALARS:
            return numeric(obj, _SCALARS[type(obj)])
        if isinstance(obj, str):
            text = obj.encode(errors="surrogatepass")
            return character([obj]) if _is_text(obj) else _node("str", _raw(text))
        if type(obj) is int:
            whole = abs(obj) < 2**31
            return numeric(obj, "integer") if whole else _node("int", character([hex(obj)]))
        if isinstance(obj, bytes):
            return _node("bytes", _raw(obj))
        if isinstance(obj, np.generic):
            return _node("scalar", self._array(np.asarray(obj)))
        if isinstance(obj, Vector | Opaque):
            return _node("R", Vector("list", [obj]))
        if id(obj) in self._numbers:
            return self._reference(id(obj))
        if isinstance(obj, np.ndarray) or is_lazy(obj):
            return self._shared_array(obj)
        if (arguments := arguments_of(obj)) is not None:
            return self._part(id(obj), obj, self._object(type(obj).__name__, arguments))
        if is_estimator(obj):
            return self._estimator(obj)
        if is_pipeline(obj):
            return self._list("Pipeline", steps_of(obj))
        if isinstance(obj, Mapping):
            return self._list("dict", [list(obj), list(obj.values())])
        for kind in (tuple, list, frozenset, set):
            # A named tuple of ours would come back without its names.
            if isinstance(obj, kind) and not is_ours(type(obj)):
                return self._list(kind.__name__, obj)
        if sparse.issparse(obj):
            rows = sparse.csr_array(obj)
            pieces = obj.format, sparse.isspmatrix(obj), obj.shape, rows.data, rows.indices
            return self._part(id(obj), obj, self._list("sparse", [*pieces, rows.indptr]))
        if label := label_parts(obj):
            return self._list("label", label)
        return self._table(obj) or self._unstored(obj)

    def _list(self, kind: str, items: Iterable[object]) -> Vector:
        return _node(kind, Vector("list", [self(item) for item in items]))

    def _fields(self, fields: Mapping[str, object]) -> Vector:
        return named_list({name: self(value) for name, value in fields.items()})

    def _object(self, name: str, arguments: Mapping[str, object]) -> Vector:
        fields = {"class": character([name]), "fields": self._fields(arguments)}
        return _node("object", named_list(fields))

    def _estimator(self, estimator: Estimator) -> Vector:
        parameters = estimator.get_params(deep=False)
        fitted = {name: value for name, value in vars(estimator).items() if name not in parameters}
        fields = {
            "class": character([type(estimator).__name__]),
            "parameters": self._fields(parameters),
            "fitted": self._fields(fitted),
        }
        return _node("estimator", named_list(fields))

    def _part(self, key: Hashable, obj: object, node: Vector) -> Vector:
        self.parts.values.append(node)
        self._numbers[key] = obj, len(self.parts.values)
        return self._reference(key)

    def _reference(self, key: Hashable) -> Vector:
        return _node("part", numeric(self._numbers[key][1], "integer"))

    def _shared_array(self, obj: object) -> Vector:
        if np.ma.isMaskedArray(obj):
            return self._list("masked", [obj.data, np.ma.getmaskarray(obj)])
        array = np.asarray(obj)
        if array.dtype.kind not in "biufcmMOUST":
            return self._unstored(obj)
        node = self._array(array)
        values = node.get("values")
        key: Hashable = id(obj)
        if isinstance(values, Vector) and isinstance(values.values, np.ndarray):
            # Records hold views of the arrays that they were given, so identity does not find them.
            key = array.dtype.str, array.shape, hashlib.sha256(values.values.data).digest()
        return self._reference(key) if key in self._numbers else self._part(key, obj, node)

    def _array(self, array: NDArray[Any]) -> Vector:
        """Doubles and text are readable in R. Other numbers are little-endian bytes."""
        dtype = array.dtype if array.dtype.kind != "T" else np.dtype(object)
        dtype = dtype.newbyteorder("<")
        fields: dict[str, Value] = {"dtype": character([dtype.str]), "shape": numeric(array.shape)}
        place: Place | None = None
        if dtype.kind in "OU":
            items = array.ravel().tolist()
            if all(map(_is_text, items)):
                place = self._view.find_texts(items)
                values: Value = character(items)
            else:
                values = self._objects(items)
        elif dtype == np.float64:
            array = array.astype(np.float64, copy=False)
            place = self._view.find_numbers(array)
            values = None if place else Vector("double", array.ravel())
        else:
            values = Vector("raw", np.ascontiguousarray(array, dtype).ravel().view(np.uint8))
        fields |= {"place": self(tuple(place))} if place else {"values": values}
        return _node("array", named_list(fields))

    def _objects(self, items: list[Any]) -> Value:
        kind, *others = set(map(type, items))
        if not others and kind in PACKED and (kind is not int or max(map(abs, items)) < 2**63):
            return self._array(np.array(items, PACKED[kind]))
        return _node("list", Vector("list", [self._label(item) for item in items]))

    def _label(self, label: object) -> Value:
        known = str | int | float | complex | bytes | tuple | list | frozenset | np.generic
        if (
            label is None
            or (isinstance(label, known) and type(label).__module__ in ("builtins", "numpy"))
            or isinstance(label, tuple | np.ndarray)
            or label_parts(label)
            or arguments_of(label) is not None
        ):
            return self(label)
        warnings.warn(
            f"Labels of type {type(label).__name__} are stored as their text.", stacklevel=2
        )
        return self(str(label))

    def _table(self, obj: object) -> Vector | None:
        if (pd := sys.modules.get("pandas")) is None:
            return None
        if isinstance(obj, pd.DataFrame):
            return self._list(
                "DataFrame", [[own for _, own in obj.items()], obj.index, obj.columns]
            )
        if isinstance(obj, pd.MultiIndex):
            return self._list("MultiIndex", map(obj.get_level_values, range(obj.nlevels)))
        if isinstance(obj, pd.Series | pd.Index):
            values = obj.array if isinstance(obj.dtype, pd.CategoricalDtype) else obj.to_numpy()
            if isinstance(obj, pd.Index):
                return self._list("Index", [values, obj.name])
            return self._list("Series", [values, obj.index, obj.name])
        if isinstance(obj, pd.Categorical):
            return self._list("Categorical", [obj.codes, obj.categories, obj.ordered])
        return None

    def _unstored(self, obj: object) -> Vector:
        name = getattr(obj, "__name__", None)
        what = f"the function {name}" if callable(obj) and name else f"a {type(obj).__name__}"
        warnings.warn(
            f"A file cannot hold {what}. All else is stored; what needs it will ask for it again.",
            stacklevel=2,
        )
        return self._part(id(obj), obj, self._object(Unstored.__name__, {"description": what}))


def _raw(data: bytes) -> Vector:
    return Vector("raw", np.frombuffer(data, np.uint8))

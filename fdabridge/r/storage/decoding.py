"""From the nodes that `Encoder` wrote back to our objects."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fdabridge._utils.checks import Matrix
from fdabridge._utils.records import read_only
from fdabridge.r.serialize import RFileError
from fdabridge.r.storage.classes import (
    build,
    build_estimator,
    build_label,
    build_pipeline,
    find_class,
    find_estimator,
)
from fdabridge.r.storage.encoding import TYPE
from fdabridge.r.storage.sharing import Place, View
from fdabridge.r.tree import Value, Vector, named_list

#: What building an object from parts that do not fit together may raise.
DAMAGE = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError, OSError, RecursionError),
    *(TypeError, ValueError),
)
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, frozenset, set)}


class Decoder:
    """Builds objects from nodes, each part once and only when it is needed.

    Parameters
    ----------
    parts : Value
        The list of arrays and objects to which nodes refer.
    fields : Vector, optional
        The fields that R sees, without any that it has changed.
    """

    def __init__(self, parts: Value, fields: Vector | None = None) -> None:
        self._parts: Any = parts
        self._view = View(fields or named_list({}))
        self._built: dict[int, Any] = {}

    def __call__(self, node: Value, only: Collection[str] | None = None) -> Any:
        """Return the object for a node, or with ``only`` a dict of some of its fields."""
        try:
            if only is None:
                return self._decode(node)
            part: Any = self._parts.values[self._number(node) - 1]
            return {name: self._decode(part.get("fields").get(name)) for name in only}
        except DAMAGE as error:
            raise RFileError(
                f"What fdabridge stored with this object is damaged ({error}). To read only R's "
                'fields, remove it in R: attr(x, "fdabridge")$state <- NULL'
            ) from error

    def _number(self, node: Any) -> int:
        if (number := int(node.values.item())) < 1:
            raise LookupError(f"there is no part {number}")
        return number

    def _decode(self, node: Any) -> Any:
        if node is None:
            return None
        kind, values = (node.strings(TYPE) or [None])[0], node.values
        match kind:
            case None:
                (item,) = values if node.kind == "character" else values.tolist()
                return bool(item) if node.kind == "logical" else item
            case "part":
                if (number := self._number(node)) not in self._built:
                    self._built[number] = self._decode(self._parts.values[number - 1])
                return self._built[number]
            case "int":
                return int(values[0], 16)
            case "bytes":
                return values.tobytes()
            case "str":
                return values.tobytes().decode(errors="surrogatepass")
            case "array":
                return read_only(self._array(node))
            case "scalar":
                return self._array(node)[()]
            case "R":
                return values[0]
            case "object":
                name = self._decode(node.get("class"))
                return build(find_class(name), self._fields(node.get("fields")))
            case "estimator":
                estimator = find_estimator(self._decode(node.get("class")))
                parameters, fitted = (self._fields(node.get(n)) for n in ("parameters", "fitted"))
                return build_estimator(estimator, parameters, fitted)
        return _assemble(kind, [self._decode(item) for item in values])

    def _fields(self, fields: Any) -> dict[str, Any]:
        return dict(zip(fields.names or (), map(self._decode, fields.values), strict=True))

    def _array(self, node: Any) -> NDArray[Any]:
        dtype, values = np.dtype(self._decode(node.get("dtype"))), node.get("values")
        shape = tuple(node.get("shape").values.astype(np.intp))
        if values is None:
            flat = self._view.at(Place(*self._decode(node.get("place"))))
        elif values.kind == "raw":
            # NumPy refuses to view bytes as objects.
            flat = values.values.view(dtype)
        elif values.kind == "list":
            items = self._decode(values)
            flat = items if isinstance(items, np.ndarray) else np.fromiter(items, object)
        else:
            flat = values.array()
        # Text takes the width that it needs, whatever the file says.
        return flat.astype(str if dtype.kind == "U" else dtype, copy=False).reshape(shape)


def _assemble(kind: str, items: list[Any]) -> Any:
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](items)
    match kind:
        case "dict":
            return dict(zip(*items, strict=True))
        case "label":
            return build_label(*items)
        case "Pipeline":
            return build_pipeline(items)
        case "masked":
            return np.ma.masked_array(*items)
        case "sparse":
            layout, is_matrix, shape, *arrays = items
            return _sparse_matrix(layout, is_matrix, shape, arrays)
    import pandas as pd

    match kind:
        case "Categorical":
            return pd.Categorical.from_codes(*items)
        case "Index":
            return pd.Index(items[0], name=items[1], tupleize_cols=False)
        case "MultiIndex":
            return pd.MultiIndex.from_arrays(items)
        case "Series":
            return pd.Series(items[0], items[1], name=items[2], copy=True)
        case "DataFrame":
            columns, index, headings = items
            table = pd.DataFrame(dict(enumerate(column.array for column in columns)), index)
            return table.set_axis(headings, axis=1)
    raise LookupError(f"it holds the unknown type {kind!r}")


def _sparse_matrix(layout: str, is_matrix: bool, shape: Any, arrays: Any) -> Matrix:
    """Build a sparse matrix from its rows. SciPy trusts indices unless it is told to check them."""
    rows = (sparse.csr_matrix if is_matrix else sparse.csr_array)(tuple(arrays), shape, copy=True)
    rows.check_format(full_check=True)
    if layout not in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil"):
        raise LookupError(f"SciPy has no sparse format {layout!r}")
    return rows.asformat(layout)

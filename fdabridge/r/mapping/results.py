"""Every `RResult`, field by field. A field's annotation says how R's value is read."""

import dataclasses
from collections.abc import Callable
from typing import Any

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.r.mapping.fields import Fields
from fdabridge.r.results import RESULTS, RResult
from fdabridge.r.tree import Value, Vector, named_list

_NUMERIC: dict[Any, Callable[[Fields, str], Any]] = {
    FloatArray: Fields.array,
    float: Fields.number,
    int: lambda fields, name: fields.count(name, minimum=0),
    bool: lambda fields, name: bool(fields.number(name)),
}
_NUMERIC |= {kind | None: read for kind, read in _NUMERIC.items()}


def result_class(value: Vector) -> type[RResult] | None:
    """Return the kind of result that an R list is, if it has all that the kind requires."""
    names, classes = set(value.names or ()), value.classes
    for kind in RESULTS:
        if classes:
            known = bool(kind.r_class) and kind.r_class[0] in classes
        else:
            known = bool(kind.r_signature) and names >= set(kind.r_signature)
        if known and names >= {name for name, f in kind.r_fields().items() if _is_required(f)}:
            return kind
    return None


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is field.default_factory is dataclasses.MISSING


def read_result(value: Vector, convert: Callable[[Value], Any]) -> Any:
    """Turn an R list into its result, or decline. ``convert`` reads any value."""
    kind = result_class(value)
    if kind is None:
        return NotImplemented
    fields, declared = Fields(value, kind.__name__), kind.r_fields()
    found = {
        field.name: _NUMERIC[field.type](fields, name)
        if field.type in _NUMERIC
        else convert(fields[name])
        for name, field in declared.items()
        if fields.has(name) or _is_required(field)
    }
    curves = (found.get(f.name) for f in declared.values() if f.type is FunctionalData)
    if not value.classes and not all(isinstance(one, FunctionalData) for one in curves):
        # Without a class, the names alone may be a coincidence.
        return NotImplemented
    others = {name: convert(fields[name]) for name in value.names or () if name not in declared}
    return kind(**found, others=others)


def write_result(result: RResult, convert: Callable[[Any], Value]) -> Vector:
    """Turn a result into R's list. ``convert`` writes any value."""
    fields = {name: getattr(result, field.name) for name, field in result.r_fields().items()}
    values = {name: convert(value) for name, value in (fields | dict(result.others)).items()}
    return named_list(values, result.r_class)

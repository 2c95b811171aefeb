"""The slots of any S4 object."""

from typing import Any

from fdabridge.r.mapping.dispatch import from_tree
from fdabridge.r.origins import origin_of
from fdabridge.r.serialize.format import IS_S4
from fdabridge.r.tree import Opaque, Value, Vector

# An attribute cannot be NULL, so R keeps this symbol in its place.
_NULL = "\x01NULL\x01"


def slots(obj: Any) -> dict[str, Any]:
    """Return the slots of an S4 object from R, each converted as `read_rds` would.

    Parameters
    ----------
    obj : Opaque, or curves that were read from an S4 object
        The object. Changing the result does not change it.

    Returns
    -------
    dict
        The slots by name. If the class extends a vector or list, that is ``".Data"``.
    """
    value = origin_of(obj) or obj
    if isinstance(value, Opaque) and isinstance(value.parts, Vector):
        value = value.parts
    is_s4 = value.flags & IS_S4 if isinstance(value, Opaque) else getattr(value, "s4", False)
    if not is_s4:
        raise ValueError(f"Only an S4 object from R has slots, not this {type(obj).__name__}.")
    found = {name: slot for name, slot in value.attributes.items() if name != "class"}
    if isinstance(value, Vector):
        shape = {name: found[name] for name in ("names", "dim", "dimnames") if name in found}
        found = {".Data": Vector(value.kind, value.values, shape), **found}
    return {name: _read(slot) for name, slot in found.items()}


def _read(slot: Value) -> Any:
    if isinstance(slot, Opaque) and slot.kind == "symbol" and slot.parts == _NULL:
        return None
    return from_tree(_copied(slot), nested=True)


def _copied(value: Value) -> Value:
    """Plain arrays are writable views of the tree, which must go back to R unchanged."""
    if not isinstance(value, Vector) or value.kind == "character":
        return value
    nested = isinstance(value.values, list)
    values = list(map(_copied, value.values)) if nested else value.values.copy()
    return Vector(value.kind, values, value.attributes, value.s4)

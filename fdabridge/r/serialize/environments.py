"""Environments that only hold named values, in the form that the reader and writer give them."""

from collections.abc import Mapping

from fdabridge.r.serialize import format as f
from fdabridge.r.tree import Opaque, Value

_EMPTY_ENVIRONMENT = 242


def environment(variables: Mapping[str, Value]) -> Opaque:
    """Build a locked environment with no parent and no hash table."""
    flags = f.PAIRLIST | f.HAS_TAG
    cells = [f.Cell(flags, {}, Opaque("symbol", name), value) for name, value in variables.items()]
    parent = Opaque("environment", [], flags=_EMPTY_ENVIRONMENT)
    frame = Opaque("pairlist", f.Chain(cells), flags=flags)
    return Opaque("environment", [1, parent, frame, None], flags=f.ENVIRONMENT)


def variables_of(value: Value) -> dict[str, Value]:
    """Undo `environment`. Any other value has no variables."""
    match value:
        case Opaque("environment", [_, _, Opaque("pairlist", f.Chain(cells)), None]):
            return {cell.tag.parts: cell.value for cell in cells if isinstance(cell.tag, Opaque)}
    return {}

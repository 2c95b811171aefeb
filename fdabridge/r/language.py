"""R's symbols and calls, for the fields of results that R's own functions look at."""

from fdabridge.r.serialize import format as f
from fdabridge.r.tree import Opaque, Value


def symbol(name: str) -> Opaque:
    """Build a name, as ``as.name`` does."""
    return Opaque("symbol", name, flags=f.SYMBOL)


def call(function: str, /, *arguments: Value, **named: Value) -> Opaque:
    """Build an unevaluated call, as ``call`` does."""
    cells = [f.Cell(f.LANGUAGE, {}, None, symbol(function))]
    cells += [f.Cell(f.PAIRLIST, {}, None, value) for value in arguments]
    cells += [f.Cell(f.PAIRLIST | f.HAS_TAG, {}, symbol(tag), v) for tag, v in named.items()]
    return Opaque("language", f.Chain(cells), cells[0].attributes, f.LANGUAGE)

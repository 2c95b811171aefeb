"""R's compact vectors (ALTREP), such as ``10:1``, written out in full."""

import math

import numpy as np

from fdabridge.r.serialize.format import Chain, RFileError
from fdabridge.r.serialize.sources import Source
from fdabridge.r.tree import DTYPES, NA_INTEGER, Opaque, Value, Vector, is_na


def expand(name: str, state: Value, source: Source) -> Vector | None:
    """Return the vector that a compact one stands for, or None if its class is a package's own."""
    if name in ("compact_intseq", "compact_realseq"):
        return _sequence(state, name == "compact_intseq", source)
    if not (name == "deferred_string" or name.startswith("wrap_")):
        return None
    if isinstance(state, Opaque) and isinstance(state.parts, Chain):
        inner, extra = state.parts.cells[0].value, state.parts.tail
    else:
        inner, extra = state.values[:2] if isinstance(state, Vector) else (None, None)
    if not isinstance(inner, Vector):
        raise RFileError("a compact vector in it is corrupt")
    if name != "deferred_string":
        return Vector(inner.kind, inner.values)
    source.spend(64 * len(inner.values))
    if inner.kind != "double":
        numbers = inner.values.tolist()
        return Vector("character", [None if x == NA_INTEGER else str(x) for x in numbers])
    bias = int(extra.values[0]) if isinstance(extra, Vector) else 0
    pairs = zip(inner.values.tolist(), is_na(inner.values).tolist(), strict=True)
    # R notes options(OutDec) beside options(scipen), if it is not a point.
    mark = ((extra and extra.strings("OutDec")) or ["."])[0]
    texts = [None if missing else number_text(x, bias).replace(".", mark) for x, missing in pairs]
    return Vector("character", texts)


def _sequence(state: Value, whole: bool, source: Source) -> Vector:
    count, first, step = state.values.tolist() if isinstance(state, Vector) else (0, 0, 0)
    last = first + step * (count - 1)
    if abs(step) != 1 or count % 1 or not max(abs(first), abs(last)) < 2 ** (31 if whole else 53):
        raise RFileError("a compact sequence in it is corrupt")
    source.spend(int(count) * (4 if whole else 8))
    kind = "integer" if whole else "double"
    return Vector(kind, np.arange(int(first), int(last + step), int(step), dtype=DTYPES[kind]))


def number_text(number: float, bias: int = 0) -> str:
    """Spell a double as ``as.character`` does: 15 digits, in the shorter of the two notations."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    mantissa, exponent = f"{number + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{number + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + bias else scientific

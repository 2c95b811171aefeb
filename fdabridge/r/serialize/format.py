"""The constants of the format, and what its reader and writer share."""

from collections.abc import Generator
from typing import Any, NamedTuple

from fdabridge.r.tree import Attributes, Value

SYMBOL, PAIRLIST, ENVIRONMENT, LANGUAGE, CHARS = 1, 2, 4, 6, 9
BYTECODE, POINTER, WEAK_REFERENCE, S4 = 21, 22, 23, 25
ALTREP, NULL, REFERENCE = 238, 254, 255
# In bytecode, calls are stored with codes of their own.
CODE_WITH_ATTRIBUTES, CODE_REFERENCE, CODE_DEFINITION = (239, 240), 243, 244

VECTORS = {
    10: "logical",
    13: "integer",
    14: "double",
    15: "complex",
    16: "character",
    19: "list",
    20: "expression",
    24: "raw",
}
#: Types that are chains of cells.
CELLS = {2: "pairlist", 3: "closure", 5: "promise", 6: "language", 17: "..."}
#: Types that are a code and nothing else.
SINGLETONS = {
    241: "environment",
    242: "environment",
    250: "namespace",
    251: "missing argument",
    252: "unbound value",
    253: "environment",
}
#: Types that are a vector of strings.
NAMED = {247: "persistent name", 248: "package", 249: "namespace"}
PRIMITIVES = {7: "special", 8: "builtin"}

IS_OBJECT, HAS_ATTRIBUTES, HAS_TAG, IS_S4 = 1 << 8, 1 << 9, 1 << 10, 1 << 16
BYTES, LATIN1, UTF8, ASCII = 1 << 13, 1 << 14, 1 << 15, 1 << 18


class RFileError(ValueError):
    """The bytes are not whole, valid R data, or go past a limit."""


class Limits(NamedTuple):
    """How much a file may ask for before reading stops.

    Parameters
    ----------
    max_bytes : int
        The memory that its values may take, once decompressed.
    max_depth : int
        How deeply its values may nest.
    """

    max_bytes: int = 2**34
    max_depth: int = 10_000


class Cell(NamedTuple):
    """One link of a pairlist, call or closure."""

    flags: int
    attributes: Attributes
    tag: Value
    value: Value


class Chain(NamedTuple):
    """The cells of a pairlist, and what follows the last: NULL, or the body of a closure."""

    cells: list[Cell]
    tail: Value = None


#: A step yields the steps that it needs, and is sent their results.
Step = Generator[Any, Any, Any]


def run(first: Step, max_depth: int) -> Any:
    """Run nested steps on a stack of our own: R's values nest deeper than Python may recurse."""
    stack, result = [first], None
    while stack:
        try:
            result = stack[-1].send(result)
        except StopIteration as finished:
            stack.pop()
            result = finished.value
            continue
        if type(result) is type(first):
            stack.append(result)
            result = None
            if len(stack) > max_depth:
                raise RFileError(
                    f"its values nest more than {max_depth} deep. If that is right, pass "
                    "limits=fdabridge.r.Limits(max_depth=...)"
                )
    return result

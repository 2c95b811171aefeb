"""From R's serialised bytes to a tree.

What has no Python meaning is kept as the tokens it was read from, so it can be written back.
"""

import codecs
import sys
from math import prod
from typing import IO, Any, Literal

from fdabridge.r.serialize import format as f
from fdabridge.r.serialize.compact import expand
from fdabridge.r.serialize.format import Cell, Chain, Limits, RFileError, Step
from fdabridge.r.serialize.sources import AsciiSource, BinarySource, Source
from fdabridge.r.tree import DTYPES, Attributes, Opaque, Value, Vector

_VALUE_OVERHEAD = 200


def load(stream: IO[bytes], limits: Limits = Limits()) -> tuple[Value, bool]:  # noqa: B008
    """Read an uncompressed stream. A workspace, flagged by True, is a list of its variables."""
    line = stream.readline(7).rstrip(b"\r\n")
    workspace = len(line) == 4 and line[:2] == b"RD" and line[2:3] in b"XAB" and line[3:] in b"23"
    if workspace:
        line = stream.readline(3).rstrip(b"\r\n")
    if line not in (b"X", b"B", b"A"):
        raise RFileError("it is not R data: saveRDS() and save() write files that start otherwise")
    native: Literal["<", ">"] = "<" if sys.byteorder == "little" else ">"
    source: Source = (
        AsciiSource(stream, limits)
        if line == b"A"
        else BinarySource(stream, limits, ">" if line == b"X" else native)
    )
    try:
        value = f.run(_Reader(source).whole(workspace), limits.max_depth)
    except RFileError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise RFileError(f"it is corrupt ({error})") from error
    if not source.at_end():
        raise RFileError("more follows the end of its value, so it is corrupt")
    return value, workspace


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.references: list[Opaque] = []

    def whole(self, workspace: bool) -> Step:
        source = self.source
        version, _, _ = source.integer(), source.integer(), source.integer()
        if version not in (2, 3):
            raise RFileError(f"its format version is {version}, and only 2 and 3 are known")
        if version == 3:
            name = source.text_bytes(min(abs(source.integer()), 64)).decode()
            encoding = codecs.lookup(name if name != "unknown" else "utf-8").name
            source.encoding = "utf-8" if encoding == "ascii" else encoding
        if not workspace:
            return (yield self.item())
        variables = yield self.tagged()
        names = Vector("character", list(variables))
        return Vector("list", list(variables.values()), {"names": names})

    def item(self, flags: int | None = None) -> Any:
        """Return a value, or the step that reads it if it holds others."""
        source = self.source
        flags = source.integer() if flags is None else flags
        code = flags & 0xFF
        if code == f.NULL:
            return None
        if code == f.REFERENCE:
            index = flags >> 8 or source.integer()
            if not 0 < index <= len(self.references):
                raise RFileError("it refers to a value that it does not hold, so it is corrupt")
            return self.references[index - 1]
        source.spend(_VALUE_OVERHEAD)
        if (kind := f.VECTORS.get(code)) is not None:
            return self.vector(kind, flags)
        if code == f.SYMBOL:
            return self.remember(Opaque("symbol", source.string(source.integer()), flags=flags))
        if code in f.CELLS:
            return self.chain(flags)
        if code in f.SINGLETONS:
            return Opaque(f.SINGLETONS[code], [], flags=flags)
        return self.compact() if code == f.ALTREP else self.other(code, flags)

    def remember(self, value: Opaque) -> Opaque:
        self.references.append(value)
        return value

    def vector(self, kind: str, flags: int) -> Vector | Step:
        source = self.source
        count = source.integer()
        if count == -1:
            count = source.integer() << 32 | source.integer() & 0xFFFFFFFF
        values: Any = []
        if kind in DTYPES:
            values = source.array(DTYPES[kind], count)
        elif kind == "character":
            values = source.strings(count)
        else:
            source.spend(8 * count)
        vector = Vector(kind, values, s4=bool(flags & f.IS_S4))
        if len(values) == count and not flags & f.HAS_ATTRIBUTES:
            return vector
        return self.rest_of(vector, count, flags)

    def rest_of(self, vector: Vector, count: int, flags: int) -> Step:
        for _ in range(count - len(vector.values)):
            vector.values.append((yield self.item()))
        if flags & f.HAS_ATTRIBUTES:
            vector.attributes = yield self.tagged()
        return _checked(vector)

    def tagged(self) -> Step:
        """Read a pairlist of named values: attributes, or the variables of a workspace."""
        found: Attributes = {}
        while (flags := self.source.integer()) != f.NULL:
            tag = self.item() if flags & 0x6FF == f.PAIRLIST | f.HAS_TAG else None
            if not (isinstance(tag, Opaque) and tag.kind == "symbol"):
                raise RFileError("a value in it lacks its name, so it is corrupt")
            found[tag.parts] = yield self.item()
        return found

    def chain(self, flags: int) -> Step:
        cells, kind, first = [], f.CELLS[flags & 0xFF], flags
        while flags & 0xFF in f.CELLS:
            self.source.spend(_VALUE_OVERHEAD)
            attributes = (yield self.tagged()) if flags & f.HAS_ATTRIBUTES else {}
            tag = (yield self.item()) if flags & f.HAS_TAG else None
            cells.append(Cell(flags, attributes, tag, (yield self.item())))
            flags = self.source.integer()
        return Opaque(kind, Chain(cells, (yield self.item(flags))), cells[0].attributes, first)

    def compact(self) -> Step:
        about, state = (yield self.item()), (yield self.item())
        attributes = yield self.tagged()
        vector = expand(about.parts.cells[0].value.parts, state, self.source)
        if vector is None:
            return Opaque("ALTREP", [about, state], attributes, f.ALTREP)
        vector.attributes = attributes
        return _checked(vector)

    def other(self, code: int, flags: int) -> Step:
        source = self.source
        parts: list[Any] = []
        value = Opaque("S4", parts, flags=flags)
        if code in f.NAMED:
            value.kind = f.NAMED[code]
            parts += [source.integer(), count := source.integer()]
            parts.append(source.strings(count))
            return self.remember(value)
        if code == f.ENVIRONMENT:
            self.remember(value).kind = "environment"
            parts += [
                source.integer(),
                (yield self.item()),
                (yield self.item()),
                (yield self.item()),
            ]
        elif code == f.POINTER:
            self.remember(value).kind = "externalptr"
            parts += [(yield self.item()), (yield self.item())]
        elif code == f.WEAK_REFERENCE:
            self.remember(value).kind = "weakref"
        elif code in f.PRIMITIVES:
            value.kind, length = f.PRIMITIVES[code], source.integer()
            source.spend(length)
            parts += [length, source.text_bytes(length)]
        elif code == f.CHARS:
            value.kind, value.parts = "char", source.string(flags)
        elif code == f.BYTECODE:
            value.kind = "bytecode"
            parts.append(source.integer())
            yield self.code(parts)
        elif code != f.S4:
            raise RFileError(f"it holds a value of the unknown type {code}, so it is corrupt")
        if code == f.ENVIRONMENT or flags & f.HAS_ATTRIBUTES:
            value.attributes = yield self.tagged()
        return value

    def code(self, parts: list[Any]) -> Step:
        """Read bytecode: its instructions, then its constants."""
        parts += [(yield self.item()), count := self.source.integer()]
        for _ in range(count):
            yield self.constant(parts, nested_code=True)

    def constant(self, parts: list[Any], nested_code: bool = False) -> Step:
        source = self.source
        while True:
            source.spend(_VALUE_OVERHEAD)
            parts.append(code := source.integer())
            if code == f.CODE_REFERENCE:
                return parts.append(source.integer())
            if code == f.BYTECODE and nested_code:
                return (yield self.code(parts))
            if code == f.CODE_DEFINITION:
                parts += [source.integer(), code := source.integer()]
            if code not in (f.PAIRLIST, f.LANGUAGE, *f.CODE_WITH_ATTRIBUTES):
                return parts.append((yield self.item()))
            for _ in range(1 + (code in f.CODE_WITH_ATTRIBUTES)):
                parts.append((yield self.item()))
            yield self.constant(parts)
            nested_code = False


def _checked(vector: Vector) -> Vector:
    """Refuse a vector that its own ``dim``, ``names`` or ``dimnames`` do not fit."""
    attributes = vector.attributes
    fits = True
    if "dim" in attributes:
        dim = attributes["dim"]
        fits = isinstance(dim, Vector) and dim.kind == "integer" and dim.values.min() >= 0
        fits = fits and prod(vector.shape) == len(vector.values)
    if fits and ("dimnames" in attributes or "names" in attributes):
        sizes = zip(vector.dimnames, vector.shape, strict=True)
        fits = all(labels is None or len(labels) in (0, size) for labels, size in sizes)
    if not fits:
        raise RFileError("a vector in it does not match its dimensions or names, so it is corrupt")
    return vector

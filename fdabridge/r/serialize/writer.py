"""From a tree to R's serialised bytes."""

import struct
from typing import IO, Any, Literal

from fdabridge.r.serialize import format as f
from fdabridge.r.serialize.format import Chain, Step
from fdabridge.r.tree import DTYPES, Attributes, ByteString, Opaque, Value, Vector

_CODES = {kind: code for code, kind in f.VECTORS.items()}
_REFERENCED = {f.ENVIRONMENT, f.POINTER, f.WEAK_REFERENCE, *f.NAMED}
# R 3.5.0 brought version 3, and R 2.3.0 version 2.
_FIRST_R = {2: 0x020300, 3: 0x030500}
_CHUNK = 2**16


def dump(
    value: Value, stream: IO[bytes], *, workspace: bool = False, version: int = 3, xdr: bool = True
) -> None:
    """Write a value, or as a workspace the elements of a named list."""
    if version not in _FIRST_R:
        raise ValueError(f"The format version must be 2 or 3, not {version!r}.")
    writer = _Writer(stream, ">" if xdr else "=")
    writer.pending += b"RDX%d\n" % version * workspace + (b"X\n" if xdr else b"B\n")
    writer.integers(version, _FIRST_R[version], _FIRST_R[version])
    if version == 3:
        writer.integers(5)
        writer.pending += b"UTF-8"
    if workspace:
        assert isinstance(value, Vector)
        first = writer.tagged(dict(zip(value.names or (), value.values, strict=True)))
    else:
        first = writer.item(value)
    f.run(first, max_depth=10**7)
    writer.flush()


class _Writer:
    def __init__(self, stream: IO[bytes], order: Literal[">", "="]) -> None:
        self.stream, self.order = stream, order
        self.pending = bytearray()
        self.references: dict[Any, int] = {}

    def flush(self) -> None:
        self.stream.write(self.pending)
        self.pending = bytearray()

    def integers(self, *numbers: int) -> None:
        self.pending += struct.pack(f"{self.order}{len(numbers)}i", *numbers)

    def strings(self, texts: list[str | None]) -> None:
        header, pending = struct.Struct(f"{self.order}2i").pack, self.pending
        for text in texts:
            if text is None:
                pending += header(f.CHARS, -1)
                continue
            try:
                data, mark = text.encode(), f.ASCII if text.isascii() else f.UTF8
            except UnicodeEncodeError:
                data, mark = text.encode(errors="surrogateescape"), 0
            if type(text) is ByteString:
                mark = f.BYTES
            if "\0" in text:
                raise ValueError(f"R's strings cannot hold the NUL character in {text!r}.")
            pending += header(f.CHARS | mark, len(data))
            pending += data

    def repeats(self, key: object) -> bool:
        """Write a reference if this value has been written, and otherwise number it."""
        index = self.references.get(key)
        if index is None:
            self.references[key] = len(self.references) + 1
        else:
            self.integers(*([index << 8 | f.REFERENCE] if index < 2**23 else [f.REFERENCE, index]))
        return index is not None

    def symbol(self, name: str) -> None:
        if not self.repeats(name):
            self.integers(f.SYMBOL)
            self.strings([name])

    def tagged(self, values: Attributes) -> Step:
        for name, value in values.items():
            self.integers(f.PAIRLIST | f.HAS_TAG)
            self.symbol(name)
            yield self.item(value)
        self.integers(f.NULL)

    def item(self, value: Value) -> Step:
        if len(self.pending) > _CHUNK:
            self.flush()
        if value is None:
            self.integers(f.NULL)
        elif isinstance(value, Vector):
            yield from self.vector(value)
        elif isinstance(value.parts, Vector):
            yield from self.vector(value.parts)
        elif value.kind == "symbol":
            self.symbol(value.parts)
        elif value.kind == "char":
            self.strings([value.parts])
        elif isinstance(value.parts, Chain):
            yield from self.chain(value.parts)
        else:
            yield from self.tokens(value)

    def vector(self, vector: Vector) -> Step:
        flags = _CODES[vector.kind] | f.IS_S4 * vector.s4
        flags |= f.HAS_ATTRIBUTES * bool(vector.attributes)
        flags |= f.IS_OBJECT * ("class" in vector.attributes)
        values, count = vector.values, len(vector.values)
        self.integers(flags, count if count < 2**31 else -1)
        if count >= 2**31:
            self.pending += struct.pack(f"{self.order}2I", *divmod(count, 2**32))
        if vector.kind in DTYPES:
            stored = DTYPES[vector.kind].newbyteorder(self.order)
            if count < _CHUNK:
                self.pending += values.astype(stored).tobytes()
            else:
                self.flush()
                for start in range(0, count, _CHUNK):
                    self.stream.write(values[start : start + _CHUNK].astype(stored).view("u1"))
        elif vector.kind == "character":
            self.strings(values)
        else:
            for element in values:
                yield self.item(element)
        if vector.attributes:
            yield from self.tagged(vector.attributes)

    def chain(self, chain: Chain) -> Step:
        for cell in chain.cells:
            self.integers(cell.flags)
            if cell.flags & f.HAS_ATTRIBUTES:
                yield self.tagged(cell.attributes)
            if cell.flags & f.HAS_TAG:
                yield self.item(cell.tag)
            yield self.item(cell.value)
        yield self.item(chain.tail)

    def tokens(self, value: Opaque) -> Step:
        code = value.flags & 0xFF
        if code in _REFERENCED and self.repeats(id(value)):
            return
        self.integers(value.flags)
        for token in value.parts:
            if isinstance(token, int):
                self.integers(token)
            elif isinstance(token, bytes):
                self.pending += token
            elif isinstance(token, list):
                self.strings(token)
            else:
                yield self.item(token)
        if code in (f.ENVIRONMENT, f.ALTREP) or value.flags & f.HAS_ATTRIBUTES:
            yield self.tagged(value.attributes)

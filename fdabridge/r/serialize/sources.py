"""Numbers and strings from a stream, in R's binary or ASCII encoding."""

import codecs
import struct
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from fdabridge.r.serialize.format import ASCII, BYTES, CHARS, LATIN1, UTF8, Limits, RFileError
from fdabridge.r.tree import NA_INTEGER, NA_REAL, ByteString

_CHUNK = 2**18
_QUIET_BIT = np.uint64(1 << 51)
_STRING_OVERHEAD = 56
# Fewer strings than this are read faster one by one.
_MANY_STRINGS = 64


def truncated() -> RFileError:
    """Return the error for data that stop too soon."""
    return RFileError("it ends in the middle of a value, so it is truncated or corrupt")


class Source:
    """What both encodings share: the budget of memory, and the decoding of text."""

    def __init__(self, stream: IO[bytes], limits: Limits) -> None:
        self.stream, self.limits = stream, limits
        self.encoding, self._spent = "utf-8", 0

    def integer(self) -> int:
        raise NotImplementedError

    def text_bytes(self, length: int) -> bytes:
        raise NotImplementedError

    def array(self, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
        raise NotImplementedError

    def at_end(self) -> bool:
        raise NotImplementedError

    def spend(self, size: int) -> None:
        """Count memory against the limit, before it is taken."""
        self._spent += size
        if size < 0:
            raise RFileError("it holds a negative length, so it is corrupt")
        if self._spent > self.limits.max_bytes:
            raise RFileError(
                f"it is corrupt, or needs more than {self.limits.max_bytes:,} bytes. If that is "
                "right, pass limits=fdabridge.r.Limits(max_bytes=...)"
            )

    def string(self, flags: int) -> str | None:
        """Read the string that follows these flags. Bytes that are not text survive as escapes."""
        if flags & 0xFF != CHARS:
            raise RFileError("it holds something else where a string must be, so it is corrupt")
        length = self.integer()
        if length == -1:
            return None
        self.spend(length)
        if flags & BYTES:
            return ByteString.of(self.text_bytes(length))
        # R reads "latin1" as Windows does.
        encoding = "utf-8" if flags & (UTF8 | ASCII) else "cp1252" if flags & LATIN1 else None
        return self.text_bytes(length).decode(encoding or self.encoding, "surrogateescape")

    def strings(self, count: int) -> list[str | None]:
        """Read a character vector."""
        self.spend(count * _STRING_OVERHEAD)
        return [self.string(self.integer()) for _ in range(count)]


class BinarySource(Source):
    """XDR (big-endian) or native numbers. Large vectors pass through one small buffer."""

    def __init__(self, stream: IO[bytes], limits: Limits, order: Literal["<", ">"]) -> None:
        super().__init__(stream, limits)
        self._order, self._buffer, self._at = order, b"", 0
        self._one = struct.Struct(order + "i").unpack_from

    def _need(self, size: int) -> None:
        parts = [self._buffer[self._at :]]
        missing = size - len(parts[0])
        while missing > 0:
            parts.append(self.stream.read(_CHUNK))
            if not parts[-1]:
                raise truncated()
            missing -= len(parts[-1])
        self._buffer, self._at = b"".join(parts), 0

    def integer(self) -> int:
        if self._at + 4 > len(self._buffer):
            self._need(4)
        self._at += 4
        return self._one(self._buffer, self._at - 4)[0]

    def text_bytes(self, length: int) -> bytes:
        if self._at + length > len(self._buffer):
            self._need(length)
        self._at += length
        return self._buffer[self._at - length : self._at]

    def array(self, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
        self.spend(count * dtype.itemsize)
        result, stored = np.empty(count, dtype), dtype.newbyteorder(self._order)
        done = 0
        while done < count:
            if len(self._buffer) - self._at < dtype.itemsize:
                self._need(dtype.itemsize)
            part = result[done : done + (len(self._buffer) - self._at) // dtype.itemsize]
            part[:] = np.frombuffer(self._buffer, stored, len(part), self._at)
            self._at += part.nbytes
            done += len(part)
            if dtype.kind in "fc" and (missing := np.isnan(part.view(np.float64))).any():
                # R's NA is a signalling NaN, on which NumPy's arithmetic would warn.
                part.view(np.uint64)[missing] |= _QUIET_BIT
        return result

    def strings(self, count: int) -> list[str | None]:
        self.spend(count * _STRING_OVERHEAD)
        result: list[str | None] = []
        while count - len(result) >= _MANY_STRINGS:
            run = self._run_of_strings(count - len(result))
            result += run
            # What ended the run is the buffer's end, or the first of perhaps many other strings.
            single = min(1 if len(run) >= 256 else 1024, count - len(result))
            result += [self.string(self.integer()) for _ in range(single)]
        return result + [self.string(self.integer()) for _ in range(count - len(result))]

    def _run_of_strings(self, most: int) -> list[str | None]:
        """Read all at once the ASCII, UTF-8 and missing strings that lie next in the buffer."""
        data = np.frombuffer(self._buffer, np.uint8)[self._at : self._at + 64 * most]
        if len(data) < 8:
            return []
        # Each string follows its flags and its length. Find all that could be such a header.
        headers = np.ndarray((len(data) - 7, 2), f"{self._order}i4", data, strides=(1, 4))
        starts = np.flatnonzero(data[3 if self._order == ">" else 0 :][: len(headers)] == CHARS)
        flags, lengths = headers[starts].astype(np.intp).T
        missing = (flags == CHARS) & (lengths == -1)
        kept = missing | (((flags == CHARS | ASCII) | (flags == CHARS | UTF8)) & (lengths >= 0))
        starts, missing = starts[kept][:most], missing[kept][:most]
        ends = starts + 8 + np.maximum(lengths[kept][:most], 0)
        # They are true headers for as long as each lies where the string before it ends.
        sound = (starts == np.append(0, ends[:-1])[: len(starts)]) & (ends <= len(data))
        if not (count := len(sound) if sound.all() else int(sound.argmin())):
            return []
        # R's strings hold no NUL, so one NUL in place of each header separates them.
        joined, keep = data[: ends[count - 1]].copy(), np.ones(ends[count - 1], bool)
        joined[starts[:count]] = 0
        np.ndarray(len(keep) - 7, "S7", keep, 1, (1,))[starts[:count]] = b""
        texts: list[str | None] = (
            joined[keep][1:].tobytes().decode(errors="surrogateescape").split("\0")
        )
        if len(texts) != count:
            return []
        for position in np.flatnonzero(missing[:count]).tolist():
            texts[position] = None
        self.spend(len(joined))
        self._at += len(joined)
        return texts

    def at_end(self) -> bool:
        return self._at == len(self._buffer) and not self.stream.read(1)


class AsciiSource(Source):
    """One token a line."""

    def _token(self, longest: int = 64) -> bytes:
        line = self.stream.readline(longest + 2)
        if not line.endswith(b"\n"):
            raise truncated()
        return line.rstrip(b"\r\n")

    def integer(self) -> int:
        token = self._token()
        return NA_INTEGER if token == b"NA" else int(token)

    def _real(self) -> float:
        token = self._token()
        if token == b"NA":
            return NA_REAL
        return float.fromhex(token.decode()) if b"x" in token else float(token)

    def text_bytes(self, length: int) -> bytes:
        escaped = self._token(4 * length).replace(b"\\\\", b"\\134").replace(b"\\?", b"?")
        text = codecs.decode(escaped, "unicode_escape").encode("latin-1")
        if len(text) != length:
            raise RFileError("a string in it has the wrong length, so it is corrupt")
        return text

    def array(self, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
        self.spend(count * dtype.itemsize)
        if dtype.kind in "fc":
            reals = (self._real() for _ in range(count * dtype.itemsize // 8))
            return np.fromiter(reals, np.float64).view(dtype)
        read = self.integer if dtype.kind == "i" else lambda: int(self._token(), 16)
        return np.fromiter((read() for _ in range(count)), dtype)

    def at_end(self) -> bool:
        return not self.stream.read(64).strip()

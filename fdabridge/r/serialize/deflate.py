"""A gzip stream that is compressed in blocks, each by the method that suits it, on several cores.

Measured doubles hold almost no repeats, and zlib spends most of its time looking for some. Huffman
coding alone shrinks them as far, several times faster. Blocks that end on a byte join into one
ordinary deflate stream (RFC 1951), which any reader takes.
"""

import os
import struct
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

_BLOCK = 2**19
_SAMPLE = 2**14
# Looking for repeats must make a sample this much smaller to be worth its time.
_WORTH_SEARCHING = 0.95
# Deflate, with no name and no time, so that files are repeatable (RFC 1952).
_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x03\x00"


def _deflate(data: bytes | bytearray, strategy: int) -> bytes:
    compressor = zlib.compressobj(1, zlib.DEFLATED, -zlib.MAX_WBITS, 9, strategy)
    return compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)


def _compress(block: bytearray) -> bytes:
    strategy = zlib.Z_DEFAULT_STRATEGY
    if len(block) == _BLOCK:
        sample = block[_BLOCK // 2 :][:_SAMPLE]
        searched = len(_deflate(sample, strategy))
        if searched > _WORTH_SEARCHING * len(_deflate(sample, zlib.Z_HUFFMAN_ONLY)):
            strategy = zlib.Z_HUFFMAN_ONLY
    return _deflate(block, strategy)


class GzipWriter:
    """Compresses what is written to it into a file. Closing it ends the stream, not the file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._block = file, bytearray()
        self._checksum = self._size = 0
        self._threads = min(os.cpu_count() or 1, 8)
        self._pool = ThreadPoolExecutor(self._threads)
        self._waiting: deque[Future[bytes]] = deque()
        file.write(_HEADER)

    def write(self, data: bytes | bytearray) -> None:
        """Add bytes to the stream."""
        rest = memoryview(data)
        self._checksum, self._size = zlib.crc32(rest, self._checksum), self._size + len(rest)
        while len(self._block) + len(rest) >= _BLOCK:
            room = _BLOCK - len(self._block)
            self._block += rest[:room]
            self._waiting.append(self._pool.submit(_compress, self._block))
            self._block, rest = bytearray(), rest[room:]
            if len(self._waiting) > 2 * self._threads:
                self._file.write(self._waiting.popleft().result())
        self._block += rest

    def close(self) -> None:
        """Write what is left, and the checksum."""
        with self._pool:
            last = _compress(self._block)
            self._file.writelines(block.result() for block in self._waiting)
        self._file.write(
            last + _LAST_BLOCK + struct.pack("<2I", self._checksum, self._size % 2**32)
        )

"""What ties a stored state to the fields that R sees: digests, and arrays that both use."""

import hashlib
from collections.abc import Iterator
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge.r.tree import NA_REAL, Value, Vector, is_na

# An array with fewer entries takes less room than the description of its place.
SMALLEST_SHARED = 32
_SAMPLED_ENTRIES = 8
_BLOCK = 2**16


def vectors(value: Value) -> Iterator[Vector]:
    """Yield every vector in a value, in an order that R's rearranging of attributes keeps."""
    pending = [value]
    while pending:
        if isinstance(vector := pending.pop(), Vector):
            yield vector
            pending += [vector.attributes[name] for name in sorted(vector.attributes)]
            if vector.kind in ("list", "expression"):
                pending += reversed(vector.values)


def digest(value: Value) -> str:
    """Return a checksum of a value's contents that stays the same when R loads and saves it."""
    total = hashlib.sha256()
    for vector in vectors(value):
        values = vector.values
        total.update(f"{vector.kind} {len(values)} {sorted(vector.attributes)}".encode())
        if vector.kind == "character":
            text = "\0".join("\0" if item is None else item for item in values)
            total.update(text.encode(errors="surrogatepass"))
        elif isinstance(values, np.ndarray):
            for start in range(0, len(values), _BLOCK):
                total.update(_canonical(values[start : start + _BLOCK]).data)
    return total.hexdigest()[:32]


def _canonical(numbers: NDArray[Any]) -> NDArray[Any]:
    """Give NA and NaN one bit pattern each, and all numbers one byte order."""
    if numbers.dtype.kind == "f" and (missing := np.isnan(numbers)).any():
        numbers = np.where(missing, np.where(is_na(numbers), NA_REAL, np.nan), numbers)
    return np.ascontiguousarray(numbers, numbers.dtype.newbyteorder("<"))


class Place(NamedTuple):
    """Where R's fields hold an array: which of a field's `vectors`, and the order of its axes."""

    field: str
    vector: int
    axes: tuple[int, ...]


class View:
    """The fields that R sees, as a store of arrays that need not be written again."""

    def __init__(self, fields: Vector) -> None:
        pairs = zip(fields.names or (), fields.values, strict=False)
        self._vectors = {name: list(vectors(value)) for name, value in pairs}
        self._by_size: dict[tuple[str, int], list[tuple[str, int]]] = {}
        for name, own in self._vectors.items():
            for number, vector in enumerate(own):
                if len(vector.values) >= SMALLEST_SHARED:
                    key = vector.kind, len(vector.values)
                    self._by_size.setdefault(key, []).append((name, number))

    def find_numbers(self, array: NDArray[np.float64]) -> Place | None:
        """Return the place of these very doubles, in any orientation."""
        bits = array.view(np.uint64)
        sample = np.linspace(0, array.size - 1, _SAMPLED_ENTRIES).astype(np.intp)
        for name, number in self._by_size.get(("double", array.size), ()):
            held = self._vectors[name][number].array().view(np.uint64)
            for axes in permutations(range(held.ndim)):
                turned = held.transpose(axes)
                if np.array_equal(turned.flat[sample], bits.flat[sample]) and np.array_equal(
                    turned, bits.reshape(turned.shape)
                ):
                    return Place(name, number, axes)
        return None

    def find_texts(self, texts: list[str]) -> Place | None:
        """Return the place of these strings."""
        for name, number in self._by_size.get(("character", len(texts)), ()):
            vector = self._vectors[name][number]
            if len(vector.shape) == 1 and vector.values == texts:
                return Place(name, number, (0,))
        return None

    def at(self, place: Place) -> NDArray[Any]:
        """Return the array at a place, without a copy if it is numbers."""
        return self._vectors[place.field][place.vector].array().transpose(place.axes)

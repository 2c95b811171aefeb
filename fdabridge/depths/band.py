"""Band depth: the share of all pairs of reference curves whose closed band holds a whole curve.

A pair holds x unless, at some point, both of its curves lie strictly on one side of x. So each
reference curve becomes two strings of bits, "above x" and "below x". Two curves that never touch x
hold it only if their strings are each other's opposite, and sorting finds all such pairs in
O(n log n). Only the curves that touch x need to be tried against every other.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.progress import progress
from fdabridge.depths.ranks import count_sides

Bits: TypeAlias = NDArray[np.uint64]

WORD = 64
# Words of bits handled at once.
BLOCK_WORDS = 2**15


def band_depth(values: FloatArray, reference: FloatArray | None = None) -> FloatArray:
    """Return the band depth of each row of finite ``values``, among ``reference`` or themselves."""
    others = values if reference is None else reference
    n = len(others)
    # Small integer ranks compare several times faster than the values do.
    below, above = count_sides(values.T, others.T)
    ranks = below if reference is None else count_sides(others.T, others.T)[0]
    ranks, lowest, highest = _pad(ranks, n, 0), _pad(below, n, 0), _pad(n - above, n, 1)

    pairs = np.empty(len(values))
    step = max(1, BLOCK_WORDS * WORD // ranks.size)
    for start in progress(range(0, len(values), step), "Band depth"):
        block = slice(start, start + step)
        over, under = _pack(ranks >= highest[block, None]), _pack(ranks < lowest[block, None])
        pairs[block] = _count_pairs(over, under)
    return pairs / (n * (n - 1) / 2)


def _pad(counts: NDArray[Any], n: int, fill: int) -> NDArray[Any]:
    """Lay counts out a curve a row, in whole words. The added points are ties for every curve."""
    n_points, n_curves = counts.shape
    padded = np.full((n_curves, n_points + -n_points % WORD), fill, dtype=np.min_scalar_type(n))
    padded[:, :n_points] = counts.T
    return padded


def _pack(flags: NDArray[np.bool_]) -> Bits:
    """Turn (curves, reference, points) flags into (words, curves, reference) bits."""
    words = np.packbits(flags).view(np.uint64).reshape(*flags.shape[:2], -1)
    return np.ascontiguousarray(words.transpose(2, 0, 1))


def _count_pairs(over: Bits, under: Bits) -> FloatArray:
    """Count, for each curve, the pairs of reference curves that hold it."""
    n = over.shape[2]
    apart = over | under
    # A point where every reference curve equals x excludes no pair, so it is no touch.
    telling = np.bitwise_or.reduce(apart, axis=2, keepdims=True)
    equal = ~apart.any(axis=0)
    clear = (apart == telling).all(axis=0) & ~equal
    touching = ~(clear | equal)

    rest = n - equal.sum(axis=1)
    pairs = (n * (n - 1) - rest * (rest - 1)) / 2 + _count_opposites(over, under, clear)
    for curve in np.flatnonzero(touching.any(axis=1)):
        sides = np.concatenate([over[:, curve], under[:, curve]])
        pairs[curve] += _count_touching(sides[:, touching[curve]], sides[:, clear[curve]])
    return pairs


def _count_opposites(over: Bits, under: Bits, clear: NDArray[np.bool_]) -> FloatArray:
    """Count the pairs of clear curves of which one is above x exactly where the other is below."""
    n_words, n_curves, n = over.shape
    # Opposite curves share one key: the larger of their two strings.
    flipped = np.zeros((n_curves, n), dtype=bool)
    for over_word, under_word in zip(over, under, strict=True):
        flipped = (under_word > over_word) | (flipped & (under_word == over_word))
    keys = np.where(flipped, under, over)
    order = (np.lexsort(keys) + n * np.arange(n_curves)[:, None]).ravel()
    ordered = keys.reshape(n_words, -1).take(order, axis=1)

    starts_group = np.ones(order.size, dtype=bool)
    starts_group[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    starts_group[::n] = True
    starts = np.flatnonzero(starts_group)
    one_way, other_way = (
        np.add.reduceat((clear & side).take(order), starts, dtype=np.intp)
        for side in (flipped, ~flipped)
    )
    return np.bincount(starts // n, one_way * other_way, n_curves).astype(np.float64)


def _count_touching(touching: Bits, clear: Bits) -> int:
    """Count the pairs with at least one touching curve that never share a side."""
    sides = np.concatenate([touching, clear], axis=1)
    step = max(1, BLOCK_WORDS // sides.shape[1])
    pairs = 0
    for start in range(0, touching.shape[1], step):
        firsts, seconds = touching[:, start : start + step], sides[:, start:]
        shared = np.zeros((firsts.shape[1], seconds.shape[1]), dtype=np.uint64)
        for first, second in zip(firsts, seconds, strict=True):
            shared |= first[:, None] & second
        holds = shared == 0
        # Pairs within this step were met twice.
        pairs += int(np.count_nonzero(holds) - np.count_nonzero(holds[:, : len(holds)]) // 2)
    return pairs

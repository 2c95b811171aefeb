"""Modal depth: how densely the reference curves crowd around a curve.

    depth(x) = (1/n) Σⱼ exp(−‖x − xⱼ‖² / 2h²)

Curves are rows of coordinates in which the L2 distance is the Euclidean one. Distances are made a
block at a time, so memory does not grow with n².
"""

from collections.abc import Iterator

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.progress import progress

BLOCK_DISTANCES = 2**19
# Below this share of ‖a‖², the expansion ‖a‖² + ‖b‖² − 2a·b has lost four digits.
CANCELLATION = 1e-4
# Positive doubles sort as their bits do. Dropping these leaves 128 bins to each power of two.
DROPPED_BITS = 45
N_BINS = 2 ** (63 - DROPPED_BITS)


def modal_depth(rows: FloatArray, reference: FloatArray, bandwidth: float) -> FloatArray:
    """Return the mean over ``reference`` of exp(−distance² / 2·bandwidth²), for each row."""
    means = []
    for squares in _squared_distances(rows, reference, "Modal depth"):
        squares *= -0.5 / bandwidth**2
        means.append(np.exp(squares, out=squares).mean(axis=1))
    return np.concatenate(means)


def distance_quantile(rows: FloatArray, share: float) -> float:
    """Return ``numpy.quantile`` of the distances between all pairs of two or more rows."""
    n_pairs = len(rows) * (len(rows) - 1) // 2
    position = share * (n_pairs - 1)
    ranks = np.array([np.floor(position), np.ceil(position)], dtype=np.int64)
    if n_pairs <= BLOCK_DISTANCES:
        squares = np.partition(np.concatenate(list(_pair_squares(rows))), ranks)[ranks]
    else:
        squares = _select_in_two_passes(rows, ranks)
    low, high = np.sqrt(squares)
    return float(low + (position - ranks[0]) * (high - low))


def _select_in_two_passes(rows: FloatArray, ranks: np.ndarray) -> FloatArray:
    """Find the bins that hold two order statistics, then keep only what falls in those."""
    counts = np.zeros(N_BINS, dtype=np.int64)
    for squares in _pair_squares(rows):
        counts += np.bincount(squares.view(np.int64) >> DROPPED_BITS, minlength=N_BINS)
    first, last = np.cumsum(counts).searchsorted(ranks, "right")
    low, high = (np.array([first, last + 1], dtype=np.int64) << DROPPED_BITS).view(np.float64)
    kept = [
        np.unique(squares[(low <= squares) & (squares < high)], return_counts=True)
        for squares in _pair_squares(rows)
    ]
    values, repeats = map(np.concatenate, zip(*kept, strict=True))
    order = np.argsort(values)
    passed = counts[:first].sum() + np.cumsum(repeats[order])
    return values[order[passed.searchsorted(ranks, "right")]]


def _pair_squares(rows: FloatArray) -> Iterator[FloatArray]:
    """Yield the squared distance of every pair once."""
    for squares in _squared_distances(rows, None, "Bandwidth"):
        yield squares[np.arange(len(squares))[:, None] < np.arange(squares.shape[1])]


def _squared_distances(
    rows: FloatArray, reference: FloatArray | None, description: str
) -> Iterator[FloatArray]:
    """Yield blocks of rows against ``reference``, or against themselves and all later rows."""
    others = rows if reference is None else reference
    centre = others.mean(axis=0)
    centred = others - centre
    norms = np.einsum("ij,ij->i", centred, centred)
    step = max(16, BLOCK_DISTANCES // len(others))
    for start in progress(range(0, len(rows), step), description):
        first = start if reference is None else 0
        block = rows[start : start + step] - centre
        block_norms = np.einsum("ij,ij->i", block, block)[:, None]
        squares = (-2 * block) @ centred[first:].T
        squares += block_norms
        squares += norms[first:]
        close = np.flatnonzero(squares <= CANCELLATION * block_norms)
        for part in np.array_split(close, 1 + close.size * rows.shape[1] // BLOCK_DISTANCES):
            row, other = np.divmod(part, squares.shape[1])
            differences = rows[start + row] - others[first + other]
            squares[row, other] = np.einsum("ij,ij->i", differences, differences)
        yield squares

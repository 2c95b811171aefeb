"""Depths that integrate a function of each value's rank.

With b(t) of the n reference curves strictly below x(t), a(t) strictly above, and weights w,

    depth(x) = Σₜ wₜ · f(b(t), a(t), n) / Σₜ wₜ.

Counting both sides separately is what makes ties come out right.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.threads import parallel_map

Counts: TypeAlias = NDArray[Any]
PointwiseDepth = Callable[[Counts, Counts, int], FloatArray]

# Values ranked at once: few enough to stay in the cache.
BLOCK_VALUES = 2**16
# Shares of the points, each summed on its own, so that threads never change the result.
N_SHARES = 8


def share_of_bands(below: Counts, above: Counts, n: int) -> FloatArray:
    """The share of all pairs whose closed interval holds a value: modified band depth."""
    return 1 - (below * (below - 1.0) + above * (above - 1.0)) / (n * (n - 1.0))


def fraiman_muniz(below: Counts, above: Counts, n: int) -> FloatArray:
    """1 − abs(1/2 − F), where F is the share of the reference values at or below a value."""
    return 1 - np.abs(above - n / 2) / n


def halfspace(below: Counts, above: Counts, n: int) -> FloatArray:
    """The smaller of the shares at or below, and at or above, a value."""
    return (n - np.maximum(below, above)) / n


def integrated_depth(
    values: FloatArray,
    weights: FloatArray,
    pointwise: PointwiseDepth,
    reference: FloatArray | None = None,
) -> FloatArray:
    """Return the weighted mean of a pointwise depth, for each row of finite ``values``.

    The rows are ranked among those of ``reference``, or among themselves without one.
    """
    n_curves, n_points = values.shape
    width = max(1, BLOCK_VALUES // max(n_curves, 0 if reference is None else len(reference)))
    blocks = [slice(start, start + width) for start in range(0, n_points, width)]

    def integrate(share: list[slice]) -> FloatArray:
        total = np.zeros(n_curves)
        for block in share:
            columns = np.ascontiguousarray(values[:, block].T)
            if reference is None:
                order, below, above = _rank_within(columns)
                terms = weights[block, None] * pointwise(below, above, n_curves)
                total += np.bincount(order.ravel(), terms.ravel(), n_curves)
            else:
                below, above = count_sides(columns, reference[:, block].T)
                terms = weights[block, None] * pointwise(below, above, len(reference))
                total += terms.sum(axis=0)
        return total

    shares = [blocks[first::N_SHARES] for first in range(min(N_SHARES, len(blocks)))]
    return np.sum(parallel_map(integrate, shares), axis=0) / weights.sum()


def count_sides(columns: FloatArray, reference: FloatArray) -> tuple[Counts, Counts]:
    """Count the reference values strictly below and above each value, one row a point."""
    below = np.empty(columns.shape, dtype=np.intp)
    above = np.empty_like(below)
    for point, (column, others) in enumerate(zip(columns, reference, strict=True)):
        # Searching for values in order is several times faster than at random.
        order = np.argsort(column)
        wanted, ordered = column[order], np.sort(others)
        below[point, order] = ordered.searchsorted(wanted, "left")
        above[point, order] = len(ordered) - ordered.searchsorted(wanted, "right")
    return below, above


def _rank_within(columns: FloatArray) -> tuple[Counts, Counts, Counts]:
    """Return each row's sorting order, and the counts below and above each sorted value."""
    n = columns.shape[1]
    order = np.argsort(columns, axis=1)
    ordered = columns.ravel().take(order + np.arange(0, columns.size, n)[:, None])
    starts_run = np.ones(columns.shape, dtype=bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts_run[:, 1:])
    if starts_run.all():
        return order, np.arange(n), np.arange(n)[::-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=columns.size)
    below = starts % n
    above = n - below - lengths
    below, above = (np.repeat(side, lengths).reshape(columns.shape) for side in (below, above))
    return order, below, above

"""The two passes over rows of coefficients that every large job is made of.

A pass sees only float64 blocks of rows, so one piece of code serves arrays in memory, memory maps
of any type, and Dask arrays, with no whole copy of any of them.
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from math import prod
from typing import Any, TypeVar

import numpy as np

from fdabridge._utils.checks import FloatArray, Matrix, as_float_array
from fdabridge._utils.threads import parallel_map, usable_cores

Summary = TypeVar("Summary")

# A block and one temporary copy of it stay in a core's cache.
BLOCK_NUMBERS = 2**16
# Less work than this does not repay starting a thread.
THREAD_NUMBERS = 2**18
MERGES_A_TASK = 8


def is_lazy(coefs: Any) -> bool:
    """Tell whether an array is a Dask array."""
    return hasattr(coefs, "__dask_graph__")


def _lanes(coefs: Any, least_rows: int) -> list[list[slice]]:
    """Cut the rows into blocks, and the blocks into one run for each thread."""
    count = len(coefs)
    rows = max(least_rows, BLOCK_NUMBERS // max(1, prod(coefs.shape[1:])))
    threads = 1 if coefs.size < 2 * THREAD_NUMBERS else usable_cores()
    threads = max(1, min(threads, coefs.size // THREAD_NUMBERS, count))
    ends = [count * lane // threads for lane in range(threads + 1)]
    return [
        [slice(start, min(start + rows, end)) for start in range(begin, end, rows)]
        for begin, end in pairwise(ends)
    ]


def _on_block(function: Callable[[FloatArray], Summary], block: Any) -> Summary:
    # Callers look for NaN and infinity in the result, which is far quicker than in the data.
    with np.errstate(invalid="ignore", over="ignore"):
        return function(as_float_array(block, "The coefficients"))


def _whole_rows(coefs: Any) -> Any:
    if all(blocks == 1 for blocks in coefs.numblocks[1:]):
        return coefs
    return coefs.rechunk(("auto", *[-1] * (coefs.ndim - 1)))


def map_rows(
    function: Callable[[FloatArray], FloatArray],
    coefs: Any,
    row_shape: tuple[int, ...],
    least_rows: int = 64,
) -> Any:
    """Stack ``function(block)``, whose rows have a known shape. Lazy for a Dask array."""
    if is_lazy(coefs):
        import dask.array

        coefs = _whole_rows(coefs)
        inner, outer = "jkl"[: coefs.ndim - 1], "pqr"[: len(row_shape)]
        return dask.array.blockwise(
            partial(map_rows, function, row_shape=row_shape, least_rows=least_rows),
            "i" + outer,
            coefs,
            "i" + inner,
            new_axes=dict(zip(outer, row_shape, strict=True)),
            concatenate=True,
            meta=np.empty((0,) * (1 + len(row_shape))),
        )
    result = np.empty((len(coefs), *row_shape))
    if 0 < coefs.size <= BLOCK_NUMBERS:
        result[:] = _on_block(function, coefs)
        return result

    def fill(lane: list[slice]) -> None:
        for rows in lane:
            result[rows] = _on_block(function, coefs[rows])

    parallel_map(fill, _lanes(coefs, least_rows))
    return result


def reduce_rows(
    function: Callable[[FloatArray], Summary],
    merge: Callable[[Summary, Summary], Summary],
    coefs: Any,
    least_rows: int = 64,
) -> Summary:
    """Merge ``function(block)`` over all blocks, in the order of the rows."""
    if is_lazy(coefs):
        return reduce_chunks(
            partial(reduce_rows, function, merge, least_rows=least_rows), merge, coefs
        )
    if 0 < coefs.size <= BLOCK_NUMBERS:
        return _on_block(function, coefs)
    return reduce_slices(lambda rows: _on_block(function, coefs[rows]), merge, coefs, least_rows)


def reduce_slices(
    function: Callable[[slice], Summary],
    merge: Callable[[Summary, Summary], Summary],
    coefs: Any,
    least_rows: int = 64,
) -> Summary:
    """Do what `reduce_rows` does in memory, for a function that must know where its block lies."""

    def fold(lane: list[slice]) -> Summary:
        with np.errstate(invalid="ignore", over="ignore"):
            return reduce(merge, map(function, lane))

    with np.errstate(invalid="ignore", over="ignore"):
        return reduce(merge, parallel_map(fold, _lanes(coefs, least_rows)))


def reduce_chunks(
    summarise: Callable[[Any], Summary], merge: Callable[[Summary, Summary], Summary], coefs: Any
) -> Summary:
    """Merge summaries of Dask chunks along a fixed tree, so that no scheduler moves a digit."""
    from dask import delayed

    coefs = _whole_rows(coefs)
    # As a node of its own, the function and the matrices that it holds go to each worker once.
    shared = delayed(_Opaque(summarise), traverse=False)
    chunks = zip(coefs.to_delayed().ravel(), coefs.chunks[0], strict=True)
    level = [delayed(_Opaque.run)(shared, chunk) for chunk, rows in chunks if rows]
    while len(level) > 1:
        groups = [level[at : at + MERGES_A_TASK] for at in range(0, len(level), MERGES_A_TASK)]
        level = [delayed(reduce)(merge, group) for group in groups]
    return level[0].compute()


class _Opaque:
    """Holds a function as data, which Dask would otherwise take for a task to run."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def run(self, chunk: Any) -> Any:
        return self.function(chunk)


def first_row_where(condition: Callable[[FloatArray], Any], coefs: Any) -> int | None:
    """Return the first row with an entry that meets a condition, if there is one."""

    def search(block: FloatArray) -> tuple[int, int | None]:
        found = condition(block)
        if not found.any():
            return len(block), None
        return len(block), int(found.reshape(len(block), -1).any(axis=1).argmax())

    def merge(a: tuple[int, int | None], b: tuple[int, int | None]) -> tuple[int, int | None]:
        return a[0] + b[0], a[1] if a[1] is not None or b[1] is None else a[0] + b[1]

    return reduce_rows(search, merge, coefs)[1] if len(coefs) else None


def apply_matrix(matrix: Matrix, coefs: Any) -> Any:
    """Apply a sparse or dense matrix to each curve, and each variable, of coefficients."""

    def multiply(block: FloatArray) -> FloatArray:
        if block.ndim == 2:
            return block @ matrix.T
        stacked = block.transpose(0, 2, 1).reshape(-1, block.shape[1]) @ matrix.T
        return stacked.reshape(len(block), block.shape[2], -1).transpose(0, 2, 1)

    return map_rows(multiply, coefs, (matrix.shape[0], *coefs.shape[2:]), least_rows=256)

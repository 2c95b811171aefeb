"""A few components of a large matrix, from products with it alone: it is never copied."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fdabridge._utils.blocks import is_lazy, reduce_rows
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data.moments import Moments
from fdabridge.linalg.krylov import block_size, leading_eigenvectors
from fdabridge.pca.dense.eigen import SMALLEST_SQUARED, Eigen, Wanted, rounding_floor
from fdabridge.pca.dense.metric import DiagonalMetric, Metric

#: A mean up to this many standard deviations is taken out after a product, not before it.
LARGEST_IMPLICIT_MEAN = 100.0
_CONVERTED_NUMBERS = 2**20
_FIRST_TRY = 8


def iterate(
    rows: Any, moments: Moments, metric: Metric, wanted: Wanted, centering: bool, most_vectors: int
) -> Eigen | None:
    """Solve by Krylov iteration, or return None if that is too slow or loses the digits needed."""
    centre = moments.mean * centering
    if isinstance(metric, DiagonalMetric):
        squares = moments.spread + moments.count * (moments.mean - centre) ** 2
        total = float(squares @ metric.roots**2)
    else:
        tall = max(64, _CONVERTED_NUMBERS // 2 // rows.shape[1])
        total = reduce_rows(partial(metric.total, centre=centre), np.add, rows, tall)
    implicit = moments.count * (centre @ centre) < LARGEST_IMPLICIT_MEAN**2 * moments.spread.sum()
    products = _Products(rows, centre, bool(implicit), metric)
    wide = len(rows) < metric.size and not is_lazy(rows)
    apply, size = (products.among_curves, len(rows)) if wide else (products.scatter, metric.size)
    count = wanted.number or _FIRST_TRY
    while total > 0 and count < size and block_size(count) <= most_vectors:
        found = leading_eigenvectors(apply, size, count, most_vectors)
        if found is None:
            break
        values, vectors = found
        if wanted.share and values.sum() < wanted.share * total:
            count *= 3
            continue
        count = wanted.among(values, total)
        floor = rounding_floor(moments.count, moments.mean, metric)
        if values[count - 1] <= max(SMALLEST_SQUARED * values[0], floor):
            break
        vectors = vectors[:count]
        if wide:
            vectors = products.combined(vectors) / np.sqrt(values[:count, None])
        return Eigen(values[:count], vectors, total)
    return None


class _Products:
    """Products with W, the centred and whitened rows."""

    def __init__(self, rows: Any, centre: FloatArray, implicit: bool, metric: Metric) -> None:
        self.rows, self.metric = rows, metric
        self.before = None if implicit else centre
        self.after = centre * implicit

    def scatter(self, directions: FloatArray) -> FloatArray:
        """Multiply by WᵀW. A Dask array does both products in one pass."""
        if not is_lazy(self.rows):
            return self.combined(self.scores(directions))
        loadings = self.metric.loadings(directions)
        through = partial(_through, loadings=loadings, before=self.before, after=self.after)
        return self.metric.whiten(reduce_rows(through, np.add, self.rows))

    def _blocks(self) -> Iterator[tuple[slice, FloatArray]]:
        as_is = self.before is None and self.rows.dtype == np.float64
        step = len(self.rows) if as_is else max(1, _CONVERTED_NUMBERS // self.rows.shape[1])
        for start in range(0, len(self.rows), step):
            block = as_float_array(self.rows[start : start + step], "The coefficients")
            yield slice(start, start + step), block if self.before is None else block - self.before

    def combined(self, weights: FloatArray) -> FloatArray:
        """Multiply by W."""
        sums = np.outer(-weights.sum(axis=1), self.after)
        for where, block in self._blocks():
            sums += weights[:, where] @ block
        return self.metric.whiten(sums)

    def among_curves(self, weights: FloatArray) -> FloatArray:
        """Multiply by WWᵀ, whose vectors are the shorter ones when there are few curves."""
        return self.scores(self.combined(weights))

    def scores(self, directions: FloatArray) -> FloatArray:
        """Multiply by Wᵀ."""
        loadings = self.metric.loadings(directions)
        scores = np.hstack([loadings @ block.T for _, block in self._blocks()])
        return scores - (loadings @ self.after)[:, None]


def _through(block: FloatArray, loadings: FloatArray, before: Any, after: FloatArray) -> FloatArray:
    block = block if before is None else block - before
    scores = loadings @ block.T - (loadings @ after)[:, None]
    return scores @ block - np.outer(scores.sum(axis=1), after)

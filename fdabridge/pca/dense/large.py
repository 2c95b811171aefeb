"""The solvers for a few components of a large matrix, which they never copy."""

from functools import partial
from operator import iadd
from typing import Any

import numpy as np

from fdabridge._utils.blocks import is_lazy, map_rows, reduce_rows, reduce_slices
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.linalg.krylov import Eigenpairs, leading_eigenvectors
from fdabridge.pca.dense.direct import SMALLEST_SQUARED, Eigen, Eigenproblem, from_products
from fdabridge.pca.scoring import LARGEST_IMPLICIT_MEAN
from fdabridge.spaces.metric import Metric

# A block of rows this large stays in the cache between its two products.
BLOCK_NUMBERS = 2**18
MOST_PASSES = 150
# The number of components with which the search for a share of the variance begins.
FIRST_TRY = 4
# The start comes from one curve in so many, with random vectors of this length added, lest it
# miss a component that those curves lack.
SAMPLE_STEP = 16
RANDOM_PART = 0.01


def block_size(count: int, lazy: bool = False) -> int:
    """Return how many vectors to iterate on: a few more widen the gap that sets the speed."""
    # BLAS is quickest on multiples of eight. A pass over a Dask array is slow whatever it carries.
    return max(16, count + 8) if lazy else -(-(count + 2) // 8) * 8


def by_lanczos(problem: Eigenproblem) -> Eigen | None:
    """Solve by Krylov iteration, or return None if that is too slow or loses the digits needed."""
    truncation, total = problem.truncation, _total(problem)
    products = _Products.of(problem)
    count = truncation.number or min(FIRST_TRY, problem.largest_rank)
    while total > 0 and (found := products.leading(count)) is not None:
        values, vectors = found
        if not truncation.share or values.sum() >= truncation.share * total:
            count = truncation.among(values, total)
            if values[count - 1] <= max(SMALLEST_SQUARED * values[0], problem.floor):
                return None
            vectors = vectors[:count]
            directions = products.from_curves(vectors) if products.among_curves else vectors
            return Eigen(values[:count], directions, total)
        # No later eigenvalue exceeds the last, so at least this many more are needed.
        lacking = (truncation.share * total - values.sum()) / max(values[-1], total * 1e-9)
        count = max(3 * count + 2, count + int(lacking))
        if count > problem.largest_rank // 4:
            return None
    return None


def by_blocked_gram(problem: Eigenproblem) -> Eigen | None:
    """Add up the curves' inner products over blocks of columns, which a penalty would couple."""
    rows, roots = problem.data.rows, problem.metric.roots
    if roots is None or is_lazy(rows):
        return None
    centre = problem.moments.mean * problem.centering

    def products(columns: slice) -> FloatArray:
        block = rows[:, columns] - centre[columns]
        block *= roots[columns]
        return block @ block.T

    found = from_products(reduce_slices(products, iadd, rows.T), problem, SMALLEST_SQUARED)
    if found is None:
        return None
    return found._replace(directions=_Products.of(problem).from_curves(found.directions))


def _total(problem: Eigenproblem) -> float:
    """Return the sum of all eigenvalues."""
    moments, metric, rows = problem.moments, problem.metric, problem.data.rows
    centre = moments.mean * problem.centering
    if metric.roots is not None:
        squares = moments.spread + moments.count * (moments.mean - centre) ** 2
        return float(squares @ metric.roots**2)
    tall = max(64, 2 * BLOCK_NUMBERS // rows.shape[1])
    return reduce_rows(partial(metric.total, centre=centre), np.add, rows, tall)


class _Products:
    """Products with W, the centred and whitened rows. ``before`` or ``after`` holds the centre."""

    def __init__(
        self, rows: Any, before: FloatArray | None, after: FloatArray, metric: Metric
    ) -> None:
        self.rows, self.before, self.after, self.metric = rows, before, after, metric
        #: Whether to iterate on WWᵀ, whose vectors are the shorter ones when there are few curves.
        self.among_curves = 2 * len(rows) < metric.size and not is_lazy(rows)
        copied = before is not None or rows.dtype != np.float64
        self.block_rows = max(4, BLOCK_NUMBERS // (4 if copied else 1) // rows.shape[1])

    @classmethod
    def of(cls, problem: Eigenproblem) -> "_Products":
        moments, data = problem.moments, problem.data
        centre = moments.mean * problem.centering
        implicit = all(
            moments.count * (centre[own] @ centre[own])
            <= LARGEST_IMPLICIT_MEAN**2 * moments.spread[own].sum()
            for own in data.direct_sum.columns
        )
        return cls(data.rows, None if implicit else centre, centre * implicit, problem.metric)

    def leading(self, count: int) -> Eigenpairs | None:
        """Return the leading eigenpairs of WᵀW or WWᵀ. The start is seeded, so results repeat."""
        lazy, size = is_lazy(self.rows), len(self.rows) if self.among_curves else self.metric.size
        width = min(block_size(count, lazy), size)
        start = np.random.default_rng(0).uniform(-1, 1, (width, size))
        if self.among_curves:
            return leading_eigenvectors(self._gram, start, count, MOST_PASSES)
        if not lazy and len(self.rows) >= 4 * width * SAMPLE_STEP:
            sample = _Products(self.rows[::SAMPLE_STEP], self.before, self.after, self.metric)
            guess = start
            for _ in range(2):
                guess = np.linalg.qr(sample._scatter(guess).T)[0].T
            start = guess + RANDOM_PART * np.sqrt(3 / size) * start
        return leading_eigenvectors(self._scatter, start, count, MOST_PASSES)

    def from_curves(self, vectors: FloatArray) -> FloatArray:
        """Return the eigenvectors of WᵀW, given those of WWᵀ."""
        combined = self._combined(vectors)
        return combined / np.linalg.norm(combined, axis=1, keepdims=True)

    def _scatter(self, directions: FloatArray) -> FloatArray:
        """Multiply by WᵀW, in one pass."""
        loadings = self.metric.loadings(directions)
        both = partial(_both_products, loadings, self.before, loadings @ self.after)
        sums: FloatArray = reduce_rows(both, iadd, self.rows, self.block_rows)
        return self.metric.whiten(sums[:, :-1] - sums[:, -1:] * self.after)

    def _gram(self, weights: FloatArray) -> FloatArray:
        """Multiply by WWᵀ."""
        loadings = self.metric.loadings(self._combined(weights))
        scores = map_rows(
            lambda block: (loadings @ _centred(block, self.before).T).T,
            self.rows,
            (len(loadings),),
            self.block_rows,
        )
        return (scores - loadings @ self.after).T

    def _combined(self, weights: FloatArray) -> FloatArray:
        """Multiply by W."""

        def product(where: slice) -> FloatArray:
            block = as_float_array(self.rows[where], "The coefficients")
            return weights[:, where] @ _centred(block, self.before)

        sums = reduce_slices(product, iadd, self.rows, self.block_rows)
        sums -= np.outer(weights.sum(axis=1), self.after)
        return self.metric.whiten(sums)


def _centred(block: FloatArray, centre: FloatArray | None) -> FloatArray:
    return block if centre is None else block - centre


def _both_products(
    loadings: FloatArray, before: FloatArray | None, offsets: FloatArray, block: FloatArray
) -> FloatArray:
    """Return the rows weighted by their scores, with the sums of the scores as a last column."""
    block = _centred(block, before)
    scores = loadings @ block.T
    scores -= offsets[:, None]
    sums = np.empty((len(loadings), block.shape[1] + 1))
    np.matmul(scores, block, out=sums[:, :-1])
    sums[:, -1] = scores.sum(axis=1)
    return sums

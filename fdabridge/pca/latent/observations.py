"""One variable's measurements as a curves × times matrix: dense on a grid, and sparse otherwise."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import BoolArray, FloatArray, IntArray, Matrix
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.linalg.roots import dense

#: Visits that fill this share of their distinct times are quicker to handle as a grid.
DENSE_SHARE = 0.2
# The least or greatest value is a bound if this share of the values have it. For values of variance
# 1, they are then charged this variance, which fades as curves have more than a few measurements.
BOUND_SHARE, BOUND_VARIANCE, FEW_MEASUREMENTS = 0.05, 0.1, 5
# Multiples of this are spread evenly, and fall into step with no grid.
GOLDEN = (5**0.5 - 1) / 2


class Patterns(NamedTuple):
    """The distinct sets of times, as rows of 0 and 1, and which of them each curve has."""

    masks: Matrix
    of_curve: IntArray


class Observations:
    """Values at ``times``, which are zero where a curve was not seen.

    A sparse matrix has a column for each measurement, so times may repeat.
    """

    def __init__(self, times: FloatArray, values: Matrix, patterns: Patterns) -> None:
        self.times, self.values, self.patterns = times, values, patterns
        self.is_sparse = sparse.issparse(values)

    @classmethod
    def of(cls, data: FunctionalData | IrregularData, level: float, scale: float) -> "Observations":
        """Return the measurements of one variable, less a level and divided by a scale."""
        if isinstance(data, FunctionalData):
            return cls._gridded(data.points, data.array("SparseFPCA"), level, scale)
        times, columns = np.unique(data.points, return_inverse=True)
        if len(columns) >= max(1, DENSE_SHARE * len(times) * len(data)):
            matrix = np.full((len(data), len(times)), np.nan)
            matrix[data.subjects, columns] = data.values
            if np.count_nonzero(~np.isnan(matrix)) == len(columns):
                return cls._gridded(times, matrix, level, scale)
        return cls._scattered(data.points, (data.values - level) / scale, data.offsets)

    @classmethod
    def _gridded(
        cls, times: FloatArray, matrix: FloatArray, level: float, scale: float
    ) -> "Observations":
        values = np.subtract(matrix, level, order="C")
        values *= 1 / scale
        missing = np.isnan(values)
        if not missing.any():
            whole = Patterns(np.ones((1, len(times))), np.zeros(len(values), np.intp))
            return cls(times, values, whole)
        np.copyto(values, 0.0, where=missing)
        packed = np.packbits(missing, axis=1)
        first, of_curve = distinct(packed.view(f"V{packed.shape[1]}")[:, 0])
        if len(first) > len(values) / 2:
            # Sharing would save less than it costs.
            first = of_curve = np.arange(len(values))
        return cls(times, values, Patterns((~missing[first]).astype(float), of_curve))

    @classmethod
    def _scattered(cls, times: FloatArray, values: FloatArray, offsets: IntArray) -> "Observations":
        layout, shape = (np.arange(len(times)), offsets), (len(offsets) - 1, len(times))
        masks = sparse.csr_array((np.ones(len(times)), *layout), shape)
        patterns = Patterns(masks, np.arange(shape[0]))
        return cls(times, sparse.csr_array((values, *layout), shape), patterns)

    def __len__(self) -> int:
        return len(self.patterns.of_curve)

    def subset(self, curves: IntArray) -> "Observations":
        """Return some of the curves."""
        if len(curves) == len(self):
            return self
        chosen = self.values[curves]
        if self.is_sparse:
            return self._scattered(self.times[chosen.indices], chosen.data, chosen.indptr)
        used, of_curve = np.unique(self.patterns.of_curve[curves], return_inverse=True)
        return Observations(self.times, chosen, Patterns(self.patterns.masks[used], of_curve))

    @cached_property
    def per_time(self) -> FloatArray:
        """How many measurements each time has."""
        masks, of_curve = self.patterns
        return np.bincount(of_curve) @ masks

    def total(self, weights: FloatArray) -> FloatArray:
        """Return, for each curve, the sum of some weights over its own times."""
        return (self.patterns.masks @ weights)[self.patterns.of_curve]

    @cached_property
    def counts(self) -> FloatArray:
        """How many measurements each curve has."""
        return self.total(np.ones(len(self.times)))

    @cached_property
    def spans(self) -> tuple[FloatArray, FloatArray]:
        """The first and the last time of each curve that was seen."""
        seen = self.counts > 0
        if self.is_sparse:
            offsets = self.values.indptr
            return self.times[offsets[:-1][seen]], self.times[offsets[1:][seen] - 1]
        masks, used = self.patterns.masks > 0, self.patterns.of_curve[seen]
        first, last = masks.argmax(axis=1), -1 - masks[:, ::-1].argmax(axis=1)
        return self.times[first[used]], self.times[last[used]]

    @cached_property
    def bound_variances(self) -> Matrix | None:
        """The variance that each value is charged if many lie at a floor or ceiling, such as zero.

        Such values hide their noise. With few measurements a curve, the factors could fit the
        others exactly, and the likelihood would grow without bound as the noise vanished.
        """
        each = self.counts[self.counts > 0].mean()
        if each > 10 * FEW_MEASUREMENTS:
            return None
        masks, of_curve = self.patterns
        seen = masks.data > 0 if self.is_sparse else (masks > 0)[of_curve]
        values = self.values.data if self.is_sparse else self.values
        at_bound = np.zeros(values.shape)
        for bound in values[seen].min(), values[seen].max():
            ties = seen & (values == bound)
            at_bound += ties * (ties.sum() > max(2, BOUND_SHARE * seen.sum()))
        if not at_bound.any():
            return None
        at_bound *= BOUND_VARIANCE * min(1, FEW_MEASUREMENTS / each) ** 2
        if self.is_sparse:
            return sparse.csr_array((at_bound, masks.indices, masks.indptr), masks.shape)
        return at_bound

    def are_one_curve(self) -> bool:
        """Return whether the curves agree wherever they share a time, and mostly do share one."""
        if self.is_sparse:
            times, first, places = np.unique(self.times, return_index=True, return_inverse=True)
            visits = 1 + np.count_nonzero(np.diff(self.times))
            values = self.values.data
            return bool(visits >= 2 * len(times)) and np.array_equal(values[first][places], values)
        masks, of_curve = self.patterns
        for time in np.argsort(-self.per_time):
            values = self.values[masks[of_curve, time] > 0, time]
            if values.size and np.ptp(values):
                return False
        return bool(self.per_time.sum() >= 2 * np.count_nonzero(self.per_time))

    def times_design(self, matrix: Matrix, design: Matrix) -> FloatArray:
        """Multiply a matrix with a column for each time by a sparse design."""
        return dense(matrix @ design) if self.is_sparse else matrix @ design.toarray()

    def evaluate(self, coefs: FloatArray, design: Matrix) -> Matrix:
        """Return ``coefs @ design.T`` where there are measurements, and zero elsewhere."""
        masks, of_curve = self.patterns
        if not self.is_sparse:
            values = coefs @ design.toarray().T
            return values if masks.all() else values * masks[of_curve]
        curves = np.repeat(of_curve, np.diff(masks.indptr))
        columns, entries = local_entries(design)
        values = np.vecdot(coefs[curves[:, None], columns], entries)
        return sparse.csr_array((values, masks.indices, masks.indptr), masks.shape)

    def some_entries(self, most: int) -> tuple[IntArray, IntArray, BoolArray]:
        """Return the curves and columns of each last measurement and about so many others."""
        masks, of_curve = self.patterns
        seen = masks if self.is_sparse else (masks > 0)[of_curve]
        curves, columns = seen.nonzero()
        last = np.append(np.diff(curves) > 0, True)
        kept = last | (np.arange(len(last)) * GOLDEN % 1 < most / len(last))
        return curves[kept], columns[kept], last[kept]

    def entries(self, matrix: Matrix, curves: IntArray, columns: IntArray) -> FloatArray:
        """Return some entries of a matrix that is laid out as the values are."""
        return matrix.sum(axis=0)[columns] if self.is_sparse else matrix[curves, columns]

    def neighbours(self, matrix: Matrix) -> tuple[FloatArray, FloatArray]:
        """Return how many curves have each time and the next, and their squared differences."""
        if self.is_sparse:
            paired = np.ones(len(self.times) + 1)
            paired[self.values.indptr] = 0
            squares = np.diff(matrix.sum(axis=0)) ** 2
            return paired[1:-1], squares * paired[1:-1]
        masks, of_curve = self.patterns
        both = (masks[:, 1:] * masks[:, :-1])[of_curve]
        steps = np.diff(matrix)
        return both.sum(axis=0), np.einsum("ij,ij,ij->j", steps, steps, both)


def local_entries(design: Matrix) -> tuple[IntArray, FloatArray]:
    """Return the columns and values of a sparse matrix that has equally many in each row."""
    shape = design.shape[0], design.nnz // max(design.shape[0], 1) or 1
    return design.indices.reshape(shape), design.data.reshape(shape)


def distinct(keys: np.ndarray) -> tuple[IntArray, IntArray]:
    """Return where each distinct key first appears, in that order, and each key's place there."""
    _, first, places = np.unique(keys, return_index=True, return_inverse=True, axis=0)
    order = np.argsort(first)
    return first[order], np.argsort(order)[places.ravel()]

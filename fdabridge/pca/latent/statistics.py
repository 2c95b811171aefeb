"""Sufficient statistics: with B a curve's splines at its times, BᵀB, Bᵀy and yᵀy.

Each measurement is weighted by the inverse of its noise variance. After one pass, nothing depends
on the number of points. BᵀB is banded, and curves with the same times share it. Several variables
lie one after another along its diagonal.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import sparse

from fdabridge._utils.checks import FloatArray, IntArray, Matrix
from fdabridge.linalg.roots import dense
from fdabridge.pca.latent.observations import Observations, distinct, local_entries

#: Cubic splines overlap this many others on each side.
REACH = 3
WIDTH = 2 * REACH + 1
# Up to this many patterns of times, it pays to look for subjects that have the same ones.
FEW_PATTERNS = 32


class Sums(NamedTuple):
    """The statistics of one variable."""

    #: (splines, patterns, WIDTH): entry [a, i, REACH + d] is (BᵀB)[a, a + d].
    bands: FloatArray
    pattern: IntArray
    projections: FloatArray
    squares: FloatArray
    counts: FloatArray
    #: Each curve's sum of log noise variances.
    log_variances: FloatArray


def pair_products(design: Matrix) -> Matrix:
    """Return the products of splines a and a + d at each time, in column ``a·(REACH + 1) + d``."""
    columns, entries = local_entries(design)
    first, second = np.triu_indices(columns.shape[1])
    products = entries[:, first] * entries[:, second]
    places = columns[:, first] * (REACH + 1) + (second - first)
    return sparse.csr_array(
        (products.ravel(), places.ravel(), np.arange(len(products) + 1) * len(first)),
        (design.shape[0], design.shape[1] * (REACH + 1)),
    )


def reweighted(design: Matrix, weights: FloatArray) -> Matrix:
    """Multiply each row of a design by its weight, and keep its zeros stored."""
    entries = local_entries(design)[1] * weights[:, None]
    return sparse.csr_array((entries.ravel(), design.indices, design.indptr), design.shape)


def summarise(observations: Observations, design: Matrix, log_variances: FloatArray) -> Sums:
    """Make the one pass over a variable's measurements."""
    weights, size, values = np.exp(-log_variances), design.shape[1], observations.values
    products = reweighted(pair_products(design), weights)
    upper = observations.times_design(observations.patterns.masks, products)
    bands = np.zeros((size, len(upper), WIDTH))
    bands[:, :, REACH:] = upper.reshape(len(upper), size, REACH + 1).swapaxes(0, 1)
    for lag in range(1, REACH + 1):
        bands[lag:, :, REACH - lag] = bands[:-lag, :, REACH + lag]
    even = not (observations.is_sparse or log_variances.any())
    return Sums(
        bands,
        observations.patterns.of_curve,
        observations.times_design(values, reweighted(design, weights)),
        np.vecdot(values, values) if even else (values * values) @ weights,
        observations.counts,
        observations.total(log_variances),
    )


def windows(columns: FloatArray) -> FloatArray:
    """Return the (splines, WIDTH, columns) view of the rows around each row."""
    padded = np.zeros((len(columns) + 2 * REACH, columns.shape[1]))
    padded[REACH:-REACH] = columns
    shape = len(columns), WIDTH, columns.shape[1]
    return as_strided(padded, shape, (padded.strides[0], *padded.strides), writeable=False)


class Sharing:
    """Units, such as curves, of which those with one pattern share their matrices."""

    def __init__(self, pattern: IntArray) -> None:
        self.pattern, self.counts = pattern, np.bincount(pattern).astype(float)
        self._commonest = self.counts.argmax()
        self._others = np.flatnonzero(pattern != self._commonest)

    def apply(self, matrices: FloatArray, vectors: FloatArray) -> FloatArray:
        """Multiply each unit's vector by its pattern's matrix."""
        if len(matrices) == len(vectors):
            return np.einsum("ijk,ik->ij", matrices, vectors)
        products, others = vectors @ matrices[self._commonest].T, self._others
        products[others] = np.einsum("ijk,ik->ij", matrices[self.pattern[others]], vectors[others])
        return products

    def spread(self, shared: FloatArray) -> FloatArray:
        """Give each unit its pattern's entry. Patterns are numbered in order of appearance."""
        return shared if len(shared) == len(self.pattern) else shared[self.pattern]


class Subjects(Sharing):
    """Which curves belong together. Subjects whose curves have the same patterns share one."""

    def __init__(self, groups: IntArray, curves: Sharing) -> None:
        self.groups = groups
        ones = np.ones(len(groups))
        self.members = sparse.csr_array((ones, (groups, np.arange(len(groups)))))
        incidence: Matrix = sparse.csr_array((ones, (groups, curves.pattern)))
        pattern = np.arange(incidence.shape[0])
        if incidence.shape[1] <= FEW_PATTERNS:
            first, pattern = distinct(dense(incidence))
            incidence = dense(incidence)[first]
        #: How many curves of each pattern a subject of each pattern has.
        self.incidence = incidence
        super().__init__(pattern)

    def from_curves(self, shared: FloatArray) -> FloatArray:
        """Sum the matrices of each subject's curves."""
        return _contract(self.incidence, shared)

    def to_curves(self, shared: FloatArray) -> FloatArray:
        """Sum, over the curves of each pattern, the matrices of their subjects."""
        return _contract(self.incidence.T, (shared.T * self.counts).T)


def _contract(matrix: Matrix, stack: FloatArray) -> FloatArray:
    flat = stack.reshape(len(stack), stack[0].size)
    return (matrix @ flat).reshape(matrix.shape[0], *stack.shape[1:])


class Statistics:
    """The statistics of all variables, with the curves' subjects and fixed covariates."""

    def __init__(
        self,
        sums: Sequence[Sums],
        groups: IntArray | None = None,
        covariates: FloatArray | None = None,
    ) -> None:
        self.bands, pattern = sums[0].bands, sums[0].pattern
        if len(sums) > 1:
            first, pattern = distinct(np.column_stack([one.pattern for one in sums]))
            self.bands = np.concatenate([one.bands[:, one.pattern[first]] for one in sums])
        self.curves = Sharing(pattern)
        self.subjects = None if groups is None else Subjects(groups, self.curves)
        self.covariates = np.ones((len(pattern), 1)) if covariates is None else covariates
        self.projections = np.hstack([one.projections for one in sums])
        self.squares = np.column_stack([one.squares for one in sums])
        self.counts = np.column_stack([one.counts for one in sums])
        self.log_variances = np.sum([one.log_variances for one in sums], axis=0)
        sizes = [len(one.bands) for one in sums]
        #: The splines of each variable.
        self.rows = [slice(*ends) for ends in pairwise([0, *accumulate(sizes)])]
        #: (splines, variables), with a 1 where a spline belongs to a variable.
        self.membership = np.repeat(np.eye(len(sums)), sizes, axis=0)

    def gram_times(self, columns: FloatArray) -> FloatArray:
        """Return BᵀB times a matrix, as (patterns, splines, columns)."""
        product = np.empty((self.bands.shape[1], *columns.shape))
        np.matmul(self.bands, windows(columns), out=product.swapaxes(0, 1))
        return product

    def gram_sums(self, weights: FloatArray) -> FloatArray:
        """Return the sum of the patterns' BᵀB under each column of weights."""
        return unbanded((weights.T @ self.bands).swapaxes(0, 1))


def unbanded(bands: FloatArray) -> FloatArray:
    """Return the square matrices whose bands are given as (matrices, splines, WIDTH)."""
    count, size, _ = bands.shape
    rows = np.arange(size)[:, None]
    padded = np.zeros((count, size, size + 2 * REACH))
    padded[:, rows, rows + np.arange(WIDTH)] = bands
    return padded[:, :, REACH:-REACH]

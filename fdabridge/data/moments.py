"""The count, mean and scatter of rows, in a form that merges exactly.

For two groups with means δ apart, S = S₁ + S₂ + (n₁n₂/n)·δδᵀ (Chan, Golub and LeVeque, 1983).
"""

from functools import partial
from typing import Any, Literal

import numpy as np

from fdabridge._utils.blocks import is_lazy, reduce_chunks, reduce_rows
from fdabridge._utils.checks import EPSILON, FloatArray, as_float_array
from fdabridge._utils.records import Record
from fdabridge.linalg.roots import triangular_root

#: What is kept of the scatter S: nothing, its diagonal, all of it, or an R with RᵀR = S, which
#: costs more but holds eigenvalues that are far below the largest.
Form = Literal["mean", "diagonal", "scatter", "root"]

# The mean of this many rows is near enough to that of all to be taken out before squaring.
ANCHOR_ROWS = 32
# Columns whose means are within this many standard deviations of zero are squared as they are.
LARGEST_UNCENTRED = 3.0
# Blocks of fewer rows slow the product that forms a scatter matrix.
SCATTER_ROWS = 512


class Moments(Record):
    """A summary of rows. The mean is ``anchor + offset``, so that a huge one loses no digits."""

    count: int
    anchor: FloatArray
    offset: FloatArray
    spread: FloatArray
    form: Form

    @property
    def mean(self) -> FloatArray:
        return self.anchor + self.offset

    @classmethod
    def of(cls, coefs: Any, form: Form) -> "Moments":
        """Summarise rows in one pass. The variables of multivariate rows are flattened."""
        if not len(coefs):
            raise ValueError("There are no curves.")
        if is_lazy(coefs):
            return reduce_chunks(partial(cls.of, form=form), cls.merge, coefs)
        size = coefs.size // len(coefs)
        if form == "root":
            return reduce_rows(_root_of, cls.merge, coefs, 8 * size)
        with np.errstate(invalid="ignore", over="ignore"):
            count, anchor = len(coefs), None if form == "mean" else _anchor(coefs)
            add = partial(_sums, anchor=anchor, form=form)
            sums, spread = reduce_rows(add, _add, coefs, SCATTER_ROWS if form == "scatter" else 8)
            offset = sums / count
            if form != "mean":
                spread -= sums[:, None] * offset if form == "scatter" else sums * offset
        return cls(count, np.zeros(size) if anchor is None else anchor, offset, spread, form)

    def merge(self, other: "Moments") -> "Moments":
        """Summarise both groups of rows together."""
        count = self.count + other.count
        apart = (other.anchor - self.anchor) + (other.offset - self.offset)
        between = np.sqrt(self.count * other.count / count) * apart
        if self.form == "root":
            spread = _compress(np.vstack([self.spread, other.spread, between]))
        elif self.form == "scatter":
            spread = np.outer(between, between)
            spread += self.spread
            spread += other.spread
        else:
            spread = self.spread + other.spread + between**2
        offset = self.offset + other.count / count * apart
        return Moments(count, self.anchor, offset, spread, self.form)

    def as_root(self) -> "Moments":
        """Turn a scatter matrix into a root, so that it merges with roots."""
        if self.form == "root":
            return self
        # Equilibrating keeps the digits of a variable whose units make it tiny.
        scale = np.sqrt(np.maximum(np.diagonal(self.spread), 0))
        divisor = np.where(scale > 0, scale, np.inf)
        values, vectors = np.linalg.eigh(self.spread / divisor / divisor[:, None])
        kept = values > len(values) * EPSILON * values[-1]
        root = (vectors[:, kept] * np.sqrt(values[kept])).T * scale
        return Moments(self.count, self.anchor, self.offset, root, "root")


def mean_of_present(rows: FloatArray) -> FloatArray:
    """Return each column's mean over its entries that are not NaN, or NaN if it has none."""
    if not len(rows):
        raise ValueError("There are no curves.")

    def totals(block: FloatArray) -> FloatArray:
        return np.stack([np.nansum(block, axis=0), (~np.isnan(block)).sum(axis=0)])

    sums, counts = reduce_rows(totals, lambda first, second: first + second, rows)
    return sums / np.where(counts, counts, np.nan)


def _anchor(coefs: Any) -> FloatArray | None:
    """Return a point near the mean of the rows, or None if zero is one."""
    sample = coefs[:: -(-len(coefs) // ANCHOR_ROWS)]
    rows = as_float_array(sample, "The coefficients").reshape(len(sample), -1)
    anchor = rows.sum(axis=0) / len(rows)
    if len(coefs) < 8 * ANCHOR_ROWS:
        return anchor
    squares = np.einsum("ij,ij->j", rows, rows) / len(rows)
    return None if (anchor**2 <= LARGEST_UNCENTRED**2 * (squares - anchor**2)).all() else anchor


def _sums(block: FloatArray, anchor: FloatArray | None, form: Form) -> list[FloatArray]:
    """Return the sums of the rows less the anchor, and of their squares or products."""
    rows = block.reshape(len(block), -1)
    rows = rows if anchor is None else rows - anchor
    sums = np.ones(len(rows)) @ rows
    if form == "mean":
        return [sums, np.zeros_like(sums)]
    return [sums, rows.T @ rows if form == "scatter" else np.einsum("ij,ij->j", rows, rows)]


def _add(totals: list[FloatArray], more: list[FloatArray]) -> list[FloatArray]:
    for total, term in zip(totals, more, strict=True):
        total += term
    return totals


def _root_of(block: FloatArray) -> Moments:
    rows = block.reshape(len(block), -1)
    average = np.full(len(rows), 1 / len(rows))
    anchor = average @ rows
    centred = rows - anchor
    # What is left of the mean is its rounding error, so taking it out now costs no digits.
    offset = average @ centred
    centred -= offset
    return Moments(len(rows), anchor, offset, _compress(centred), "root")


def _compress(rows: FloatArray) -> FloatArray:
    return triangular_root(rows) if len(rows) > rows.shape[1] else rows

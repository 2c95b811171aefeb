"""The count, mean and scatter of rows, in a form that merges exactly.

For two groups with means δ apart, S = S₁ + S₂ + (n₁n₂/n)·δδᵀ (Chan, Golub and LeVeque, 1983).
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from fdabridge._utils.blocks import reduce_rows
from fdabridge._utils.checks import FloatArray
from fdabridge.linalg.roots import triangular_root

#: What is kept of the scatter S: nothing, its diagonal, all of it, or an R with RᵀR = S, which
#: costs more but holds eigenvalues that are far below the largest.
Form = Literal["mean", "diagonal", "scatter", "root"]


@dataclass(frozen=True)
class Moments:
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
        size = coefs.size // len(coefs)
        least_rows = {"scatter": min(4 * size, 2048), "root": 8 * size}.get(form, 16)
        return reduce_rows(partial(_summarise, form=form), cls.merge, coefs, least_rows)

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
        values, vectors = np.linalg.eigh(self.spread)
        kept = values > len(values) * np.finfo(np.float64).eps * values[-1]
        root = (vectors[:, kept] * np.sqrt(values[kept])).T
        return Moments(self.count, self.anchor, self.offset, root, "root")


def mean_of_present(rows: Any) -> FloatArray:
    """Return each column's mean over its entries that are not NaN, or NaN if it has none."""
    if not len(rows):
        raise ValueError("There are no curves.")

    def totals(block: FloatArray) -> FloatArray:
        return np.stack([np.nansum(block, axis=0), (~np.isnan(block)).sum(axis=0)])

    sums, counts = reduce_rows(totals, lambda first, second: first + second, rows)
    return sums / np.where(counts, counts, np.nan)


def _summarise(block: FloatArray, form: Form) -> Moments:
    count = len(block)
    rows = block.reshape(count, -1)
    average = np.full(count, 1 / count)
    anchor = average @ rows
    if form == "mean":
        return Moments(count, anchor, np.zeros_like(anchor), np.zeros_like(anchor), form)
    centred = rows - anchor
    # What is left of the mean is its rounding error, so taking it out later costs no digits.
    offset = average @ centred
    if form == "root":
        centred -= offset
        spread = _compress(centred)
    elif form == "scatter":
        spread = centred.T @ centred
        if count * (offset @ offset) > 1e-18 * np.trace(spread):
            spread -= count * np.outer(offset, offset)
    else:
        spread = np.einsum("ij,ij->j", centred, centred) - count * offset**2
    return Moments(count, anchor, offset, spread, form)


def _compress(rows: FloatArray) -> FloatArray:
    return triangular_root(rows) if len(rows) > rows.shape[1] else rows

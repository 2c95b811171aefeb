"""The leading eigenvector of YHYᵀ, and the quadratic forms that criteria need of it.

For few subjects, n × n matrices are made once for each lambda. For many, each product is a solve,
so that time grows in step with the subjects.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge.pca.mesh.smoothers import Smoother

#: Lanczos keeps this many vectors, so it cannot save anything with fewer subjects.
LANCZOS_VECTORS = 12
#: Up to this many subjects, a search is quicker on matrices.
MOST_TABULATED = 150


class Forms(NamedTuple):
    """What scores z give, with v = Yᵀz."""

    #: YHv.
    pulls: FloatArray
    #: ‖Hv‖².
    fitted: float
    #: ‖v − Hv‖².
    residual: float


def top_eigenvector(matrix: FloatArray) -> FloatArray:
    """Return the leading eigenvector of a symmetric matrix."""
    return np.linalg.eigh(matrix)[1][:, -1]


def leading_scores(
    rows: FloatArray,
    smoother: Smoother,
    lam: float,
    start: FloatArray | None = None,
    tolerance: float = 1e-13,
) -> FloatArray:
    """Return the leading eigenvector of YHYᵀ."""
    count = len(rows)
    if count <= LANCZOS_VECTORS:
        return top_eigenvector(smoother.fitted(rows, lam) @ rows.T)
    # ARPACK's tolerance is relative only for eigenvalues that are not tiny.
    scale = np.vdot(rows[:: -(-count // 64)], rows[:: -(-count // 64)]) or 1.0

    def apply(scores: FloatArray) -> FloatArray:
        return rows @ smoother.fitted(scores.reshape(1, -1) @ rows, lam)[0] / scale

    guess = np.random.default_rng(0).normal(size=count)
    if start is not None:
        guess = start + 1e-3 * guess / np.sqrt(count)
    operator = LinearOperator((count, count), apply, dtype=float)
    return eigsh(operator, 1, which="LA", v0=guess, ncv=LANCZOS_VECTORS, tol=tolerance)[1][:, 0]


class Solved:
    """The forms for many subjects."""

    def __init__(self, rows: FloatArray, smoother: Smoother) -> None:
        self.rows, self.smoother = rows, smoother
        self._last: FloatArray | None = None

    def leading(self, lam: float, used: BoolArray) -> FloatArray:
        """Return the best scores for the subjects that are used, and 0 for the others."""
        start = None if self._last is None else self._last[used]
        scores = np.zeros(len(used))
        scores[used] = leading_scores(self.rows[used], self.smoother, lam, start, 1e-6)
        self._last = self.rows @ (scores @ self.rows)
        self._last /= np.linalg.norm(self._last)
        return scores

    def forms(self, lam: float, scores: FloatArray) -> Forms:
        """Return the forms at some scores."""
        signal = scores @ self.rows
        fitted = self.smoother.fitted(signal[None], lam)[0]
        return Forms(self.rows @ fitted, fitted @ fitted, np.sum((signal - fitted) ** 2))

    def remove(self, direction: FloatArray) -> None:
        """Project a unit vector of scores out of the rows."""
        self.rows, self._last = self.rows - np.outer(direction, direction @ self.rows), None


class Tabulated(Solved):
    """The forms for few subjects."""

    def __init__(self, rows: FloatArray, smoother: Smoother) -> None:
        super().__init__(rows, smoother)
        self._projection, plain = np.eye(len(rows)), rows @ rows.T

        @cache
        def tables(lam: float) -> FloatArray:
            """Return YHYᵀ, YH²Yᵀ and Y(I − H)²Yᵀ."""
            residuals = rows - smoother.fitted(rows, lam)
            once, twice = residuals @ rows.T, residuals @ residuals.T
            return np.stack([plain - once, plain - 2 * once + twice, twice])

        self._tables = tables

    def leading(self, lam: float, used: BoolArray) -> FloatArray:
        scores, kept = np.zeros(len(used)), self._projection[used]
        scores[used] = top_eigenvector(kept @ self._tables(lam)[0] @ kept.T)
        return scores

    def forms(self, lam: float, scores: FloatArray) -> Forms:
        kept = self._projection @ scores
        pulls, fitted, residual = self._tables(lam) @ kept
        return Forms(self._projection @ pulls, kept @ fitted, kept @ residual)

    def remove(self, direction: FloatArray) -> None:
        super().remove(direction)
        self._projection = self._projection - np.outer(direction, direction)

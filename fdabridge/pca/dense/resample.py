"""Refits of whole curves to resamples, in the few coordinates that the curves span."""

import numpy as np
from scipy.linalg import block_diag, eigh

from fdabridge._utils.checks import EPSILON, FloatArray, IntArray
from fdabridge.data import FunctionalData
from fdabridge.pca.decomposition import Decomposition
from fdabridge.pca.dense.problem import DenseProblem
from fdabridge.pca.rotation import matched
from fdabridge.spaces.inner_product import metric_for

# Further components, among which one that has changed places is looked for.
EXTRA_COMPONENTS = 3


class DenseRefits:
    """A fit, ready to be repeated at its lambda. Standardised variables are standardised anew."""

    def __init__(self, problem: DenseProblem, data: FunctionalData, fit: Decomposition) -> None:
        self._centering, self._count = problem.centering, fit.n_components
        weights, space = fit.variable_weights, problem.components_sum
        metric, rows = problem.metric(weights), data.array("the bootstrap").reshape(len(data), -1)
        rows = rows - fit.centre
        whitened = metric.whiten(rows)
        # Each variable keeps coordinates of its own if its weight is to change.
        sizes = [part.size for part in space.parts] if problem.scale is True else [space.size]
        blocks = np.hsplit(whitened, np.cumsum(sizes)[:-1])
        frames = [np.linalg.qr(block.T)[0].T for block in blocks]
        self._coordinates = np.hstack([b @ f.T for b, f in zip(blocks, frames, strict=True)])
        self._sizes = [len(frame) for frame in frames]
        self._functions = metric.components(block_diag(*frames))
        self._fitted = fit.scores.T @ self._coordinates
        self._fitted /= np.linalg.norm(self._fitted, axis=1, keepdims=True)
        #: Each variable's curves, of unit variance, in L2-orthonormal coordinates.
        self._plain: list[FloatArray] = []
        if problem.scale is True:
            own = data.direct_sum
            plain = metric_for(own, variable_weights=weights).whiten(rows)
            for block in np.hsplit(plain, np.cumsum([part.size for part in own.parts])[:-1]):
                upper = np.linalg.qr((block - block.mean(axis=0)).T, mode="r")
                self._plain.append(np.asarray(upper).T)

    def __call__(self, drawn: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the eigenvalues, and the components' rows, of the curves at these positions."""
        times = np.bincount(drawn, minlength=len(self._coordinates))
        used, shares = times > 0, times[times > 0] / len(drawn)
        rows = _scatter_root(self._coordinates[used], shares, self._centering)
        deviations = np.ones(rows.shape[1])
        if self._plain:
            each = [np.linalg.norm(_scatter_root(own[used], shares, True)) for own in self._plain]
            deviations = np.repeat(each, self._sizes)
            # A variable that is constant in this resample takes no part in it.
            rows /= np.where(deviations > 1e-8, deviations, np.inf)
        values, vectors = _leading(rows, self._count + EXTRA_COMPONENTS)
        order, signs = matched(self._fitted @ vectors.T)
        return values[order], (vectors[order] * signs[:, None] * deviations) @ self._functions


def _scatter_root(rows: FloatArray, shares: FloatArray, centering: bool) -> FloatArray:
    return (rows - centering * (shares @ rows)) * np.sqrt(shares)[:, None]


def _leading(rows: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """Return leading eigenvalues and eigenvectors (rows) of rowsᵀrows, in any order."""
    size = rows.shape[1]
    if count < len(rows) < size:
        first = len(rows) - count
        values, left = eigh(
            rows @ rows.T, subset_by_index=(first, len(rows) - 1), check_finite=False
        )
        if values[0] > np.sqrt(EPSILON) * values[-1]:
            return values, (left / np.sqrt(values)).T @ rows
    first = max(0, size - count)
    values, vectors = eigh(rows.T @ rows, subset_by_index=(first, size - 1), check_finite=False)
    return np.maximum(values, 0), vectors.T

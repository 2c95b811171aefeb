"""The direct solvers, which find the eigenvectors of whitened curves from a summary of them."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.data.moments import Moments
from fdabridge.pca.inputs import Truncation, identical_curves
from fdabridge.spaces.metric import Metric

# Squaring leaves an eigenvalue this far below the largest with nine digits.
SMALLEST_SQUARED = 1e-7


class Eigenproblem(NamedTuple):
    """What a solver is given."""

    moments: Moments
    metric: Metric
    truncation: Truncation
    centering: bool
    #: Whether all eigenvalues are asked for, and not only those of the components kept.
    whole_spectrum: bool
    #: The curves as `FunctionalData`, if they are at hand.
    data: Any

    @property
    def largest_rank(self) -> int:
        return min(self.moments.count - self.centering, self.metric.size)

    @property
    def floor(self) -> float:
        return rounding_floor(self.moments.count, self.moments.mean, self.metric)


class Eigen(NamedTuple):
    """Eigenvalues of the scatter matrix, all that were found, and the directions kept (rows)."""

    values: FloatArray
    directions: FloatArray
    total: float


def rounding_floor(count: int, mean: FloatArray, metric: Metric) -> float:
    """Return the eigenvalue that rounding errors in the values alone would give."""
    whitened = metric.whiten(mean[None])
    return count * (2 * EPSILON) ** 2 * float(np.vdot(whitened, whitened))


def by_covariance(problem: Eigenproblem) -> Eigen | None:
    """Decompose the size × size scatter matrix. None means that it has lost the digits needed."""
    moments, metric = problem.moments, problem.metric
    if moments.form == "root":
        rows = _whitened_root(problem)
        return from_products(rows.T @ rows, problem, SMALLEST_SQUARED)
    scatter = moments.spread
    if not problem.centering:
        scatter = scatter + moments.count * np.outer(moments.mean, moments.mean)
    smallest = SMALLEST_SQUARED * max(1.0, metric.magnification / 100)
    return from_products(metric.whiten(metric.whiten(scatter).T), problem, smallest)


def by_gram(problem: Eigenproblem) -> Eigen | None:
    """Decompose the curves' inner products. None means that they have lost the digits needed."""
    rows = _whitened_root(problem)
    found = from_products(rows @ rows.T, problem, SMALLEST_SQUARED)
    if found is None:
        return None
    lengths = np.sqrt(found.values[: len(found.directions), None])
    return found._replace(directions=found.directions @ rows / lengths)


def by_svd(problem: Eigenproblem) -> Eigen:
    """Decompose a root of the scatter matrix, which keeps the digits of tiny eigenvalues."""
    rows = _whitened_root(problem)
    # LAPACK is faster on the tall form.
    directions, singular, _ = np.linalg.svd(rows.T, full_matrices=False)
    values = singular[: problem.largest_rank] ** 2
    growth = max(*rows.shape, problem.metric.magnification)
    noise = (4 * EPSILON) ** 2 * growth * values.max(initial=0)
    rank = int(np.count_nonzero(values > max(noise, problem.floor)))
    if not rank:
        raise identical_curves()
    count = problem.truncation.among(values[:rank], values.sum())
    if count > rank:
        raise ValueError(
            f"n_components is {count}, but the curves have rank {rank}: beyond that their variance "
            f"is rounding error. Ask for at most {rank}."
        )
    return Eigen(values, directions[:, :count].T, float(values.sum()))


def _whitened_root(problem: Eigenproblem) -> FloatArray:
    moments = problem.moments
    if problem.centering:
        return problem.metric.whiten(moments.spread)
    return problem.metric.whiten(np.vstack([moments.spread, np.sqrt(moments.count) * moments.mean]))


def from_products(matrix: FloatArray, problem: Eigenproblem, smallest: float) -> Eigen | None:
    """Decompose a matrix of products, unless an eigenvalue to keep is too small a share."""
    size, total, number = len(matrix), float(matrix.trace()), problem.truncation.number
    if (number or 0) > size or not total > 0:
        return None
    if number and number <= size // 4 and not problem.whole_spectrum:
        first = size - number + 1
        values, vectors, found, _, failed = lapack.dsyevr(
            matrix.T, range="I", lower=1, il=first, iu=size
        )
        if failed or found != number:
            return None
        values = values[:found]
    else:
        values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values[::-1][: problem.largest_rank], 0.0)
    count = problem.truncation.among(values, total)
    if count > len(values) or values[count - 1] <= max(smallest * values[0], problem.floor):
        return None
    return Eigen(values, vectors[:, : -count - 1 : -1].T, total)

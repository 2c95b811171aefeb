"""The eigenproblem of whitened curves, solved directly from a summary of them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.data.moments import Moments
from fdabridge.pca.dense.metric import Metric
from fdabridge.pca.inputs import Truncation, identical_curves

# Squaring leaves an eigenvalue this far below the largest with nine digits.
SMALLEST_SQUARED = 1e-7


Wanted = Truncation


class Eigen(NamedTuple):
    """Eigenvalues of the scatter matrix, all that were found, and the wanted directions (rows)."""

    values: FloatArray
    directions: FloatArray
    total: float


def rounding_floor(count: int, mean: FloatArray, metric: Metric) -> float:
    """Return the eigenvalue that rounding errors in the values alone would give."""
    whitened = metric.whiten(mean[None])
    return count * (2 * EPSILON) ** 2 * float(np.vdot(whitened, whitened))


def from_moments(
    moments: Moments, metric: Metric, wanted: Wanted, centering: bool, whole_spectrum: bool
) -> Eigen | None:
    """Solve from a summary. None means that a scatter matrix has lost the digits needed."""
    count, mean, spread = moments.count, moments.mean, moments.spread
    most = min(count - centering, metric.size)
    floor = rounding_floor(count, mean, metric)
    if moments.form == "scatter":
        spread = spread if centering else spread + count * np.outer(mean, mean)
        matrix = metric.whiten(metric.whiten(spread).T)
        smallest = SMALLEST_SQUARED * max(1.0, metric.magnification / 100)
        return _symmetric(matrix, wanted, most, whole_spectrum, smallest, floor)
    rows = metric.whiten(spread if centering else np.vstack([spread, np.sqrt(count) * mean]))
    wide = len(rows) < rows.shape[1]
    matrix = rows @ rows.T if wide else rows.T @ rows
    found = _symmetric(matrix, wanted, most, whole_spectrum, SMALLEST_SQUARED, floor)
    if found is None:
        return _singular(rows, wanted, most, floor, metric.magnification)
    if wide:
        lengths = np.sqrt(found.values[: len(found.directions), None])
        return found._replace(directions=found.directions @ rows / lengths)
    return found


def _symmetric(
    matrix: FloatArray, wanted: Wanted, most: int, whole: bool, smallest: float, floor: float
) -> Eigen | None:
    size, total = len(matrix), float(matrix.trace())
    if (wanted.number or 0) > size or not total > 0:
        return None
    if wanted.number and wanted.number <= size // 4 and not whole:
        first = size - wanted.number + 1
        values, vectors, found, _, failed = lapack.dsyevr(matrix.T, range="I", il=first, iu=size)
        if failed or found != wanted.number:
            return None
        values = values[:found]
    else:
        values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values[::-1][:most], 0.0)
    count = wanted.among(values, total)
    if count > len(values) or values[count - 1] <= max(smallest * values[0], floor):
        return None
    return Eigen(values, vectors[:, : -count - 1 : -1].T, total)


def _singular(rows: FloatArray, wanted: Wanted, most: int, floor: float, scale: float) -> Eigen:
    # LAPACK is faster on the tall form.
    directions, singular, _ = np.linalg.svd(rows.T, full_matrices=False)
    values = singular[:most] ** 2
    noise = (4 * EPSILON) ** 2 * max(*rows.shape, scale) * values.max(initial=0)
    rank = int(np.count_nonzero(values > max(noise, floor)))
    if not rank:
        raise identical_curves()
    count = wanted.among(values[:rank], values.sum())
    if count > rank:
        raise ValueError(
            f"n_components is {count}, but the curves have rank {rank}: beyond that their variance "
            f"is rounding error. Ask for at most {rank}."
        )
    return Eigen(values, directions[:, :count].T, float(values.sum()))

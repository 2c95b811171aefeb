"""Square roots of cross-product matrices, found without squaring away their accuracy."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from fdabridge._utils.checks import FloatArray, Matrix

# Cholesky squares the condition number: up to this one, it keeps ten digits.
SAFE_TO_SQUARE = 1e3
BAND_BLOCK = 32
# SciPy's BLAS has a thread pool of its own, and waking it between NumPy's calls costs more than
# its triangular routines save on a matrix up to this size.
LARGEST_FOR_NUMPY = 128


def dense(matrix: Matrix) -> FloatArray:
    """Return a sparse or dense matrix as a dense one."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def scale_rows(matrix: Matrix, factors: FloatArray) -> Matrix:
    """Multiply each row of a sparse or dense matrix by its factor."""
    if sparse.issparse(matrix):
        return sparse.diags_array(factors) @ matrix
    return factors[:, None] * matrix


def scaled_condition(upper: FloatArray) -> float:
    """Return the condition number of a triangular matrix whose columns are scaled to length 1."""
    lengths = np.linalg.norm(upper, axis=0)
    if not (np.isfinite(lengths).all() and lengths.all()):
        return np.inf
    if len(upper) != len(lengths) or not np.diagonal(upper).all():
        return np.inf
    scaled = upper / lengths
    inverse = np.linalg.inv(scaled) if len(upper) <= LARGEST_FOR_NUMPY else lapack.dtrtri(scaled)[0]
    return float(np.abs(inverse).sum(axis=0).max())


def triangular_root(rows: Matrix) -> FloatArray:
    """Return the upper triangular R, with no negative diagonal entry, that has RᵀR = rowsᵀrows."""
    if rows.shape[0] >= rows.shape[1]:
        try:
            upper = np.asarray(np.linalg.cholesky(dense(rows.T @ rows)), np.float64).T
            if scaled_condition(upper) < SAFE_TO_SQUARE:
                return upper
        except np.linalg.LinAlgError:
            pass
    upper = np.asarray(np.linalg.qr(dense(rows), mode="r"), np.float64)
    return upper * np.where(np.diagonal(upper) < 0, -1.0, 1.0)[:, None]


def solve_upper(upper: FloatArray, right: FloatArray, transposed: bool = False) -> FloatArray:
    """Solve with an upper triangular matrix, or with its transpose."""
    if len(upper) > LARGEST_FOR_NUMPY:
        return solve_triangular(upper, right, trans=int(transposed), check_finite=False)
    # Elimination never pivots on an upper triangular matrix, so this is back substitution.
    upper = np.triu(upper)
    if transposed:
        return np.linalg.solve(upper.T[::-1, ::-1], right[::-1])[::-1].astype(np.float64, order="C")
    return np.asarray(np.linalg.solve(upper, right), np.float64)


def banded_root(bands: list[FloatArray], size: int) -> FloatArray:
    """Return the triangular root of stacked band matrices, in LAPACK's upper band storage.

    Row i of a band holds the entries of columns i, i + 1, and so on. The heaviest band must come
    first: its rows are then the pivots, and their rounding errors never swamp the lighter rows.
    """
    width = max(band.shape[1] for band in bands)
    reach = width - 1
    root = np.zeros((size, width))
    carried = np.zeros((0, 0))
    steps = np.arange(BAND_BLOCK)[:, None]
    places = steps + np.arange(width)
    for start in range(0, size, BAND_BLOCK):
        count = min(BAND_BLOCK, size - start)
        block = np.zeros((len(bands) * count + reach, count + reach), order="F")
        for number, band in enumerate(bands):
            part = band[start : start + count]
            used, length = part.shape
            block[number * count + steps[:used], places[:used, :length]] = part
        block[len(block) - len(carried) :, : len(carried)] = carried
        upper = lapack.dgeqrf(block, overwrite_a=True)[0]
        root[start : start + count] = upper[steps[:count], places[:count]]
        carried = np.triu(upper[count : count + reach, count:])
    root *= np.sign(root[:, :1])
    storage = np.zeros((width, size), order="F")
    for offset in range(width):
        storage[reach - offset, offset:] = root[: size - offset, offset]
    return storage

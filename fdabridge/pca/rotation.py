"""The orientation of components: their signs, and varimax by Kaiser's (1958) planar method.

The orthogonal matrix T maximises Σₖ var_t[(A T)ₜₖ²], where the columns of A hold the components'
values. Pairs of columns (a, b) are turned one after another. With s = (a + ib)², the best angle θ
for a pair has 4θ = arg Σₜ (sₜ − mean s)².
"""

import cmath
import math
from itertools import combinations

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray, check_count
from fdabridge.data import FunctionalData
from fdabridge.spaces import IntervalSpace

# As many as R's varmx.pca.fd uses.
VARIMAX_POINTS = 501
# A pair is left alone once 4θ is below this many radians, as measured on R's varmx.
SMALLEST_ANGLE = 0.0011
# A sine and its cosine score the same at every angle, and must not be turned by rounding errors.
FLAT_CRITERION = 1e-10


def component_signs(rows: FloatArray) -> FloatArray:
    """Return the ±1 that makes each row's sum positive or, if that is zero, its first big entry."""
    sums, sizes = rows.sum(axis=1), np.abs(rows)
    for row in (np.abs(sums) <= 1e-8 * sizes.sum(axis=1)).nonzero()[0]:
        sums[row] = rows[row, np.argmax(sizes[row] > 0.3 * sizes[row].max())]
    return np.where(sums < 0, -1.0, 1.0)


def matched(overlaps: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return, for each row's component, the column of the one most like it, and the sign."""
    from scipy.optimize import linear_sum_assignment

    own, order = linear_sum_assignment(np.abs(overlaps), maximize=True)
    return order, np.where(overlaps[own, order] < 0, -1.0, 1.0)


def rotation_between(old: FunctionalData, new: FunctionalData) -> FloatArray | None:
    """Return the matrix with orthonormal columns that takes old curves to new ones, if any does."""
    if new.shape[1:] != old.shape[1:] or not new.space.matches(old.space):
        return None
    if np.array_equal(old.rows, new.rows, equal_nan=True):
        return np.eye(len(old))
    if not (np.isfinite(old.rows).all() and np.isfinite(new.rows).all()):
        return None
    # Each coefficient counts alike, whatever the units of its variable.
    sizes = np.abs(old.rows).max(axis=0) + np.finfo(np.float64).tiny
    before, after = (old.rows / sizes).T, (new.rows / sizes).T
    matrix = np.linalg.lstsq(before, after)[0]
    if np.allclose(matrix, matrix.round(), 0, 1e-9):
        matrix = matrix.round()
    orthonormal = np.allclose(matrix.T @ matrix, np.eye(len(new)), 0, 1e-8)
    return matrix if orthonormal and np.allclose(before @ matrix, after, 0, 1e-8) else None


def varimax_of_curves(
    components: FunctionalData, variable_weights: FloatArray | None, n_points: int, min_gain: float
) -> FloatArray:
    """Return the varimax rotation of curves.

    Each variable counts as much as in the inner product, whatever its domain or number of points.
    """
    pieces, measures = [], []
    for position in range(components.n_variables):
        curves = components.variable(position)
        if isinstance(space := curves.space, IntervalSpace):
            pieces.append(curves(np.linspace(*space.domain, check_count(n_points, "n_points", 2))))
            measures.append(space.domain[1] - space.domain[0] or 1.0)
        else:
            pieces.append(curves.coefs)
            measures.append(space.apply_gram(np.ones(space.size)).sum())
    factors = np.multiply(measures, 1.0 if variable_weights is None else variable_weights)
    counts = np.array([piece.shape[1] for piece in pieces])
    values = np.hstack(pieces) * np.repeat(np.sqrt(factors / factors.max()), counts)
    return varimax_rotation(values.T, np.repeat(1 / counts, counts), min_gain=min_gain)


def varimax_rotation(
    values: FloatArray,
    weights: FloatArray | None = None,
    *,
    min_gain: float = 0.0,
    max_sweeps: int = 1000,
) -> FloatArray:
    """Return the orthogonal matrix T for which ``values @ T`` has the simplest structure.

    The rotated columns come in the order, and with the signs, that R's ``varmx`` gives them.

    Parameters
    ----------
    values : ndarray of shape (points, k)
        The values of k components. Multivariate components stack their variables.
    weights : ndarray of shape (points,), optional
        How much each point counts. By default, all alike.
    min_gain : float
        Also stop once a sweep over all pairs adds no more than this to the criterion. R stops at
        1e-7, which makes its answer depend on the units of the data.
    max_sweeps : int
        The most sweeps over all pairs.

    Returns
    -------
    ndarray of shape (k, k)
        The rotation.
    """
    n_points, k = values.shape
    shares = np.full(n_points, 1 / n_points) if weights is None else weights / weights.sum()
    scale = float(np.abs(values).max(initial=0.0)) or 1.0
    # Each row carries its row of Tᵀ, so that one product turns both.
    rows = np.hstack([values.T / scale, np.eye(k)])
    criterion = 0.0
    for _ in range(max_sweeps):
        if min_gain:
            squares = rows[:, :n_points] ** 2
            spread = (squares - (squares @ shares)[:, None]) ** 2 @ shares
            previous, criterion = criterion, spread.sum() * n_points / (n_points - 1)
            if abs(criterion - previous) * scale**4 <= min_gain:
                break
        rotated = [_rotate_pair(rows, *pair, shares) for pair in combinations(range(k), 2)]
        if not any(rotated):
            break
    return rows[:, n_points:].T.copy()


def _rotate_pair(rows: FloatArray, first: int, second: int, shares: FloatArray) -> bool:
    """Turn two rows in place, and say whether they needed it."""
    pair = np.empty(rows.shape[1], dtype=np.complex128)
    pair.real, pair.imag = rows[first], rows[second]
    squares = np.square(pair[: len(shares)])
    weighted = shares * squares
    direction = complex(weighted.dot(squares) - weighted.sum() ** 2)
    best = cmath.phase(direction)
    if abs(best) < SMALLEST_ANGLE:
        return False
    if abs(direction) <= FLAT_CRITERION * np.vdot(weighted, squares).real:
        return False
    pair *= cmath.exp(-0.25j * _step_towards(best))
    rows[first], rows[second] = pair.real, pair.imag
    return True


def _step_towards(best: float) -> float:
    """Return four times the angle to rotate by, given four times the best angle.

    Run on two columns, R takes the best angle between −135° and 45°, and otherwise its mirror image
    in the diagonal of its quadrant. That step gains too, so it also leads to a maximum, but the
    path decides in which order and with which signs the components arrive.
    """
    if -0.75 * math.pi <= best <= 0.25 * math.pi:
        return best
    quadrant = min(math.floor(best / (math.pi / 2)), 1)
    return (2 * quadrant + 1) * math.pi / 2 - best

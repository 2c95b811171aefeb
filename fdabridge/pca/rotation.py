"""Varimax rotation by Kaiser's (1958) planar method.

The orthogonal matrix T maximises Σₖ var_t[(A T)ₜₖ²], where the columns of A hold the components'
values. Pairs of columns (a, b) are turned one after another. With s = (a + ib)², the best angle θ
for a pair has 4θ = arg Σₜ (sₜ − mean s)².
"""

import cmath
import math
from itertools import combinations

import numpy as np

from fdabridge._utils.checks import FloatArray

# A pair is left alone once 4θ is below this many radians, as measured on R's varmx.
SMALLEST_TURN = 0.0011
# A sine and its cosine score the same at every angle, and must not be turned by rounding errors.
FLAT_CRITERION = 1e-10


def varimax_rotation(
    values: FloatArray, *, min_gain: float = 0.0, max_sweeps: int = 1000
) -> FloatArray:
    """Return the orthogonal matrix T for which ``values @ T`` has the simplest structure.

    The rotated columns come in the order, and with the signs, that R's ``varmx`` gives them.

    Parameters
    ----------
    values : ndarray of shape (points, k)
        The values of k components. Multivariate components stack their variables.
    min_gain : float
        Also stop once a sweep over all pairs adds no more than this to the criterion. R stops at
        1e-7, which makes its answer depend on the units of the data.
    max_sweeps : int
        The most sweeps over all pairs.

    Returns
    -------
    ndarray of shape (k, k)
    """
    n_points, k = values.shape
    scale = float(np.abs(values).max(initial=0.0)) or 1.0
    # Each row carries its row of Tᵀ, so that one product turns both.
    rows = np.hstack([values.T / scale, np.eye(k)])
    criterion = 0.0
    for _ in range(max_sweeps):
        previous, criterion = criterion, np.var(rows[:, :n_points] ** 2, axis=1, ddof=1).sum()
        if min_gain and abs(criterion - previous) * scale**4 <= min_gain:
            break
        turned = [_turn_pair(rows, *pair, n_points) for pair in combinations(range(k), 2)]
        if not any(turned):
            break
    return rows[:, n_points:].T.copy()


def _turn_pair(rows: FloatArray, first: int, second: int, n_points: int) -> bool:
    """Turn two rows in place, and say whether they needed it."""
    pair = np.empty(rows.shape[1], dtype=np.complex128)
    pair.real, pair.imag = rows[first], rows[second]
    squares = np.square(pair[:n_points])
    direction = complex(squares.dot(squares) - squares.sum() ** 2 / n_points)
    best = cmath.phase(direction)
    if abs(best) < SMALLEST_TURN:
        return False
    if abs(direction) <= FLAT_CRITERION * np.vdot(squares, squares).real:
        return False
    pair *= cmath.exp(-0.25j * _step_towards(best))
    rows[first], rows[second] = pair.real, pair.imag
    return True


def _step_towards(best: float) -> float:
    """Return four times the angle to turn by, given four times the best angle.

    Run on two columns, R takes the best angle between −135° and 45°, and otherwise its mirror image
    in the diagonal of its quadrant. That step gains too, so it also leads to a maximum, but the
    path decides in which order and with which signs the components arrive.
    """
    if -0.75 * math.pi <= best <= 0.25 * math.pi:
        return best
    quadrant = min(math.floor(best / (math.pi / 2)), 1)
    return (2 * quadrant + 1) * math.pi / 2 - best

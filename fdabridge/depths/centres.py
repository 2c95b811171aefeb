"""The median and the trimmed mean: the deepest curve, and the mean of the n − ⌊nα⌋ deepest."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdabridge.data import FunctionalData
from fdabridge.depths.methods import depth
from fdabridge.depths.sampling import joint_values, point_weights
from fdabridge.interop.inputs import read_curves

# Numbers that agree to this relative accuracy differ by rounding only.
TIE = 1e-11


def median(data: FunctionalData, method: str = "modified_band", **options: Any) -> FunctionalData:
    """Return the deepest curve, with its label.

    Among equally deep curves it is the one nearest the pointwise median.

    Parameters
    ----------
    data : FunctionalData
        The curves.
    method : str
        The kind of depth, as in `depth`.
    **options
        Passed to `depth`.

    Returns
    -------
    FunctionalData
        One of the curves.

    Examples
    --------
    >>> import fdabridge as fb
    >>> levels = fb.FunctionalData([[0, 0], [1, 1], [2, 2], [3, 3], [40, 40]], [0, 1])
    >>> fb.median(levels).coefs
    array([[2., 2.]])
    """
    data = read_curves(data)
    return data[deepest_first(data, method, **options)[0]]


def trimmed_mean(
    data: FunctionalData, trim: float = 0.25, method: str = "modified_band", **options: Any
) -> FunctionalData:
    """Return the mean of the curves that are left once the least deep are dropped.

    Parameters
    ----------
    data : FunctionalData
        The curves.
    trim : float
        The share to drop, from 0 up to but not including 1. ⌊n · trim⌋ curves are dropped.
    method : str
        The kind of depth, as in `depth`.
    **options
        Passed to `depth`.

    Returns
    -------
    FunctionalData
        One curve.

    References
    ----------
    Fraiman and Muniz (2001). Trimmed means for functional data. Test 10(2).

    Examples
    --------
    >>> import fdabridge as fb
    >>> levels = fb.FunctionalData([[0, 0], [1, 1], [2, 2], [3, 3], [40, 40]], [0, 1])
    >>> fb.trimmed_mean(levels, trim=0.2).coefs
    array([[1.5, 1.5]])
    """
    if not (isinstance(trim, Real) and 0 <= float(trim) < 1):
        raise ValueError(f"trim is the share of curves to drop, in [0, 1), not {trim!r}.")
    data = read_curves(data)
    order = deepest_first(data, method, **options)
    # 100 × 0.29 falls just short of 29 in floating point.
    kept = max(1, len(data) - math.floor(len(data) * trim + 1e-9))
    mean = data[np.sort(order[:kept])].mean()
    return mean.replace(labels=["trimmed mean"])


def deepest_first(data: FunctionalData, method: str, **options: Any) -> NDArray[np.intp]:
    """Return the positions of the curves, from the deepest outwards.

    Ties are common: under band depth most rough curves share the lowest value. They go to the curve
    nearer the pointwise median, then to the lower one, so the order of the input does not decide.
    """
    if isinstance(data, FunctionalData) and len(data) == 1:
        # A lone curve has no depth, but is its own median. Doubling it still checks the input.
        return deepest_first(data[[0, 0]], method, **options)[:1]
    levels = _levels(-depth(data, method, **options))
    if levels.max(initial=-1) == len(levels) - 1:
        return np.argsort(levels)
    space, rows = data.direct_sum, data.array("depth").reshape(len(data), -1)
    if space is data.space:
        # Combined variables have their own units, which must not break ties.
        rows = space.join([own / (np.ptp(own, axis=0).max() or 1) for own in space.split(rows)])
    values, weights = joint_values(space, rows), point_weights(space)
    tied = np.bincount(levels)[levels] > 1
    columns = np.array(values.T, order="C")
    columns.sort(axis=1)
    middle = (columns[:, (len(data) - 1) // 2] + columns[:, len(data) // 2]) / 2
    apart = values[tied] - middle
    distance, height = np.zeros((2, len(data)))
    distance[tied], height[tied] = _levels(np.abs(apart) @ weights), apart @ weights
    return np.lexsort([height, distance, levels])


def _levels(numbers: NDArray[np.float64]) -> NDArray[np.intp]:
    """Number the distinct values from the lowest, ignoring differences due to rounding."""
    order = np.argsort(numbers)
    ordered = numbers[order]
    levels = np.empty(len(numbers), dtype=np.intp)
    levels[order] = np.cumsum(np.diff(ordered, prepend=ordered[:1]) > TIE * np.abs(ordered))
    return levels

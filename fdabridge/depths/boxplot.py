"""The functional boxplot of Sun and Genton (2011).

The central region is the envelope of the ⌈n/2⌉ deepest curves. The fences lie 1.5 times its height
beyond it, and a curve that passes one anywhere is an outlier. Touching a fence is not passing it,
so a point that all curves share flags none of them.
"""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.depths.centres import deepest_first
from fdabridge.depths.sampling import (
    COEFFICIENT_ROUNDING,
    FUNCTION_ROUNDING,
    comparison_grid,
    point_values,
)
from fdabridge.interop.inputs import read_curves
from fdabridge.spaces import Basis, IntervalSpace


class Boxplot(Record):
    """The parts of a functional boxplot. Curves are (points,) or (points, variables) arrays."""

    #: Where the curves are given, as numbers. ``data.space.display`` turns them back into dates.
    points: FloatArray
    #: The deepest curve.
    median: FloatArray
    #: The lower and upper envelope of the deepest half.
    central: tuple[FloatArray, FloatArray]
    #: The lower and upper envelope of all curves but the outliers.
    whiskers: tuple[FloatArray, FloatArray]
    #: A mask with one entry a curve.
    outliers: NDArray[np.bool_]


def outliers(
    data: FunctionalData, method: str = "modified_band", *, factor: float = 1.5, **options: Any
) -> NDArray[np.bool_]:
    """Return a mask of the curves that pass the fences of the functional boxplot.

    Parameters
    ----------
    data : FunctionalData
        Curves or images. With several variables, passing a fence in any of them counts.
    method : str
        The kind of depth, as in `depth`.
    factor : float
        How far the fences lie beyond the central region, in multiples of its height.
    **options
        Passed to `depth`.

    Returns
    -------
    ndarray of shape (curves,)
        True for each outlier.

    References
    ----------
    Sun and Genton (2011). Functional boxplots. Journal of Computational and Graphical Statistics
    20(2).

    Examples
    --------
    >>> import fdabridge as fb
    >>> levels = fb.FunctionalData([[0, 0], [1, 1], [2, 2], [3, 3], [40, 40]], [0, 1])
    >>> fb.outliers(levels)
    array([False, False, False, False,  True])
    """
    data = read_curves(data)
    return _beyond_fences(data, _deepest_half(data, method, options), factor)


def functional_boxplot(
    data: FunctionalData, method: str = "modified_band", *, factor: float = 1.5, **options: Any
) -> Boxplot:
    """Return the median, central region, whiskers and outliers of curves of one argument.

    Parameters
    ----------
    data : FunctionalData
        The curves.
    method : str
        The kind of depth, as in `depth`.
    factor : float
        How far the fences lie beyond the central region, in multiples of its height.
    **options
        Passed to `depth`.

    Returns
    -------
    Boxplot
        With ``points``, ``median``, ``central``, ``whiskers`` and ``outliers``.
        ``fdabridge.plot.boxplot`` draws it.

    References
    ----------
    Sun and Genton (2011). Functional boxplots. Journal of Computational and Graphical Statistics
    20(2).

    Examples
    --------
    >>> import fdabridge as fb
    >>> levels = fb.FunctionalData([[0, 0], [1, 1], [2, 2], [3, 3], [40, 40]], [0, 1])
    >>> fb.functional_boxplot(levels).whiskers
    (array([0., 0.]), array([3., 3.]))
    """
    data = read_curves(data)
    half = _deepest_half(data, method, options)
    if not isinstance(data.space, IntervalSpace):
        raise ValueError(
            f"A functional boxplot needs curves of one argument, not {data.space!r}. "
            "Use outliers and median, or take one .variable()."
        )
    flagged = _beyond_fences(data, half, factor)
    if isinstance(data.space, Basis):
        points = comparison_grid(data.space).points
        values = data(points)
    else:
        points, values = data.space.sample_points(), data.array("depth")
    median = values[half[0]].copy()
    return Boxplot(points, median, _envelope(values[half]), _envelope(values[~flagged]), flagged)


def _deepest_half(data: FunctionalData, method: str, options: dict[str, Any]) -> NDArray[np.intp]:
    if "reference" in options:
        raise ValueError(
            "A boxplot judges curves against their own sample. To judge new ones, use "
            "depth(new, reference=sample)."
        )
    order = deepest_first(data, method, **options)
    return order[: (len(order) + 1) // 2]


def _envelope(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    return values.min(axis=0), values.max(axis=0)


def _beyond_fences(
    data: FunctionalData, half: NDArray[np.intp], factor: float
) -> NDArray[np.bool_]:
    if not (isinstance(factor, Real) and 0 <= float(factor) < np.inf):
        raise ValueError(f"factor must be a finite number that is not negative, not {factor!r}.")
    variables = (data.variable(position) for position in range(data.n_variables))
    return np.logical_or.reduce([_passes_a_fence(one, half, factor) for one in variables])


def _passes_a_fence(
    data: FunctionalData, half: NDArray[np.intp], factor: float
) -> NDArray[np.bool_]:
    values = point_values(data.space, data.array("depth"))
    lower, upper = _envelope(values[half])
    height = upper - lower
    # Where the central region closes, as sin(πt) does at 1, rounding errors must flag nothing.
    rounding = COEFFICIENT_ROUNDING * np.abs(upper) + FUNCTION_ROUNDING * height.max(axis=0)
    reach = factor * height + rounding
    return ((values < lower - reach) | (values > upper + reach)).any(axis=1)

"""Functions on [0, 1] held as their values at evenly spaced nodes, for quick look-up."""

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray


def unit_nodes(count: int) -> FloatArray:
    """Return evenly spaced points from 0 to 1."""
    return np.linspace(0.0, 1.0, count)


def locate(times: FloatArray, size: int) -> tuple[NDArray[np.intp], FloatArray]:
    """Return the node before each time, and how far the time lies towards the next node."""
    places = np.clip(times, 0.0, 1.0) * (size - 1)
    before = np.minimum(places.astype(np.intp), size - 2)
    return before, places - before


def look_up_with_slope(tables: FloatArray, times: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return values and slopes of (curves, variables, nodes) tables at (curves, points) times.

    A single row of either serves all curves. The results are (curves, variables, points).
    """
    count, variables, size = tables.shape
    before, share = locate(times, size)
    index = size * np.arange(count * variables).reshape(count, variables, 1) + before[:, None]
    flat = tables.ravel()
    left = flat[index]
    rise = flat[index + 1] - left
    return left + share[:, None] * rise, rise * (size - 1)


def look_up(tables: FloatArray, times: FloatArray) -> FloatArray:
    """Return the values of `look_up_with_slope`."""
    return look_up_with_slope(tables, times)[0]


def invert(warps: FloatArray, size: int) -> FloatArray:
    """Return the inverses of rising (curves, nodes) tables as tables of ``size`` nodes."""
    nodes, wanted = unit_nodes(warps.shape[1]), unit_nodes(size)
    return np.array([np.interp(wanted, row, nodes) for row in warps])


def centred(warps: FloatArray) -> FloatArray:
    """Return tables of warps composed with the inverse of their mean."""
    undo = invert(warps.mean(axis=0, keepdims=True), warps.shape[1])
    return look_up(warps[:, None], undo)[:, 0]


def slopes(tables: FloatArray) -> FloatArray:
    """Return the tables of the derivatives."""
    return np.gradient(tables, 1 / (tables.shape[-1] - 1), axis=-1, edge_order=2)


def feature_width(tables: FloatArray) -> float:
    """Return ‖f′‖/‖f″‖ for a typical curve: about the standard deviation of a Gaussian peak."""
    first = np.diff(tables, axis=-1)
    second = (np.diff(first, axis=-1) ** 2).sum(axis=(1, 2)) * (tables.shape[-1] - 1) ** 2
    return float(max(np.median(second / (first**2).sum(axis=(1, 2))), 1.0) ** -0.5)

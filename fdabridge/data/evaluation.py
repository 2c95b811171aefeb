"""The values of curves, at points that they share or at points of their own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.blocks import BLOCK_NUMBERS, apply_matrix, is_lazy
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.spaces import DirectSum, IntervalSpace, Space
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.operators import Derivative


def evaluate(coefs: Any, space: Space, points: ArrayLike, deriv: Derivative) -> Any:
    """Return (curves, points) or (curves, points, variables) values."""
    if isinstance(space, DirectSum):
        pairs = zip(space.split(coefs), space.parts, strict=True)
        try:
            return np.stack([evaluate(own, part, points, deriv) for own, part in pairs], axis=-1)
        except ValueError as error:
            raise ValueError(f"{error} Evaluate one variable: .variable(name)(points).") from None
    if isinstance(space, IntervalSpace) and np.ndim(points) == 2:
        return _at_own_points(coefs, space, as_points(points), deriv)
    return apply_matrix(space.design(points, deriv), coefs)


def _at_own_points(
    coefs: Any, space: IntervalSpace, points: FloatArray, deriv: Derivative
) -> FloatArray:
    count, each = points.shape
    if len(coefs) not in (1, count):
        raise ValueError(
            f"The points have shape {points.shape}, but there are {len(coefs)} curves: give a "
            "vector for all of them, or one row a curve."
        )
    if is_lazy(coefs):
        raise ValueError("Curves that are a Dask array take only points that they all share.")
    coefs = np.broadcast_to(coefs, (count, *coefs.shape[1:]))
    values = np.empty((count, each, *coefs.shape[2:]))
    step = max(1, BLOCK_NUMBERS // max(each, 1))
    for start in range(0, count, step):
        rows = slice(start, start + step)
        block = as_float_array(coefs[rows], "The coefficients")
        design = space.design(points[rows].ravel(), deriv)
        if sparse.issparse(design):
            # Shifting each curve's columns makes one block-diagonal product of them all.
            design = sparse.csr_array(design)
            shifts = np.repeat(np.arange(len(block)) * space.size, each)
            columns = design.indices + np.repeat(shifts, np.diff(design.indptr))
            shape = (design.shape[0], len(block) * space.size)
            found = sparse.csr_array((design.data, columns, design.indptr), shape) @ block.reshape(
                shape[1], -1
            )
        else:
            found = design.reshape(len(block), each, space.size) @ np.atleast_3d(block)
        values[rows] = found.reshape(values[rows].shape)
    return values

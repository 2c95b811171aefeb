"""Derivatives on unevenly spaced points, from the polynomial through each window of them."""

from math import factorial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fdabridge._utils.checks import FloatArray, Matrix


def band_matrix(entries: FloatArray, first: NDArray[np.intp], size: int) -> Matrix:
    """Return the sparse matrix whose row i holds ``entries[i]`` from column ``first[i]`` on."""
    count, width = entries.shape
    columns = first[:, None] + np.arange(width)
    starts = np.arange(count + 1) * width
    return sparse.csr_array((entries.ravel(), columns.ravel(), starts), shape=(count, size))


def stencil(offsets: FloatArray, order: int) -> FloatArray:
    """Return the weights that give a derivative at 0 from the values at each row of offsets."""
    count, width = offsets.shape
    weights = np.empty_like(offsets)
    for own in range(width):
        # The Taylor coefficients at 0 of the Lagrange polynomial, built one factor at a time.
        taylor = np.zeros((order + 1, count))
        taylor[0] = 1.0
        for other in range(width):
            if other != own:
                product = taylor * -offsets[:, other]
                product[1:] += taylor[:-1]
                taylor = product / (offsets[:, own] - offsets[:, other])
        weights[:, own] = taylor[order]
    return factorial(order) * weights


def derivative_matrix(points: FloatArray, order: int) -> Matrix:
    """Return the sparse matrix from values at increasing points to a derivative at them."""
    width = min((order + 2) | 1, len(points))
    first = np.clip(np.arange(len(points)) - width // 2, 0, len(points) - width)
    offsets = points[first[:, None] + np.arange(width)] - points[:, None]
    return band_matrix(stencil(offsets, order), first, len(points))

"""Change of space: the matrix that takes rows of coefficients from one space to another."""

from typing import Any

import numpy as np

from fdabridge.linalg.roots import dense, solve_upper
from fdabridge.spaces.base import IntervalSpace, Space
from fdabridge.spaces.basis import Basis
from fdabridge.spaces.grid import Grid
from fdabridge.spaces.integrals import weighted_designs
from fdabridge.spaces.product import ProductGrid


def transfer(source: Space, target: Space, deriv: int = 0) -> Any:
    """Return the target.size x source.size matrix of evaluation on a grid, or L2 projection."""
    if isinstance(target, Grid) and isinstance(source, IntervalSpace):
        return source.design(target.points, deriv)
    if isinstance(target, ProductGrid) and isinstance(source, ProductGrid):
        return source.design(target.points, deriv)
    if not (isinstance(target, Basis) and isinstance(source, IntervalSpace)):
        raise ValueError(f"Functions cannot be moved from {source!r} to {target!r}.")
    if not source.covers(target.domain):
        raise ValueError(f"{target!r} reaches beyond the curves, which are on {source!r}.")
    old, new = weighted_designs([(source, deriv), (target, 0)], target.domain)
    root = target.gram_root()
    # Making the target orthonormal first keeps its condition number from being squared.
    orthonormal = new @ solve_upper(root, np.eye(target.size))
    return solve_upper(root, dense(old.T @ orthonormal).T)

"""Surfaces given by their values on a rectangular grid."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.checks import FloatArray, Matrix, frozen
from fdabridge._utils.hints import Points
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.base import Space
from fdabridge.spaces.grid import Grid
from fdabridge.spaces.operators import Derivative, DifferentialOperator


class ProductGrid(Space):
    """Every pair of a point from ``first`` and one from ``second``: the grid of R's ``fdata2d``.

    `FunctionalData` takes (n, first, second) values, and stores them flat with ``second`` varying
    fastest. Images are evaluated at an (m, 2) array of points, bilinearly. A penalty is the sum
    of the operator's penalties along the two axes.

    Parameters
    ----------
    first, second : Grid or array
        The points along each axis.

    Examples
    --------
    >>> import fdabridge as fb
    >>> image = fb.FunctionalData([[[0, 1], [2, 3]]], fb.ProductGrid([0, 1], [0, 1]))
    >>> image([[0.5, 0.5]])
    array([[1.5]])
    """

    nodal = True

    def __init__(self, first: Grid | Points, second: Grid | Points) -> None:
        self.first = first if isinstance(first, Grid) else Grid(first)
        self.second = second if isinstance(second, Grid) else Grid(second)
        self.shape = (self.first.size, self.second.size)
        self.size = self.first.size * self.second.size
        self.weights = frozen(np.outer(self.first.weights, self.second.weights).ravel())

    @property
    def points(self) -> FloatArray:
        """The (size, 2) coordinates of the points, in the order in which values are stored."""
        axes = np.meshgrid(self.first.points, self.second.points, indexing="ij")
        return np.stack(axes, axis=-1).reshape(-1, 2)

    @property
    def value_shape(self) -> tuple[int, ...]:
        return self.shape

    def transfer_from(self, source: Space, deriv: int = 0) -> Matrix:
        if not isinstance(source, ProductGrid):
            return super().transfer_from(source)
        return source.design(self.points, deriv)

    def arrange(self, coefs: Any) -> tuple[Any, "ProductGrid"]:
        if coefs.shape[1] == self.size and coefs.shape[1:3] != self.shape:
            coefs = coefs.reshape(len(coefs), *self.shape, *coefs.shape[2:])
        coefs, first = self.first.arrange(coefs)
        coefs, second = self.second.arrange(coefs.swapaxes(1, 2))
        flat = coefs.swapaxes(1, 2).reshape(len(coefs), self.size, *coefs.shape[3:])
        unchanged = first is self.first and second is self.second
        return flat, self if unchanged else ProductGrid(first, second)

    @property
    def diagonal_gram(self) -> FloatArray:
        for axis in (self.first, self.second):
            axis.require_distinct("an integral")
        return self.weights

    def gram(self) -> Matrix:
        return sparse.diags_array(self.diagonal_gram, format="csr")

    def design(self, points: ArrayLike, deriv: Derivative | tuple[int, int] = 0) -> Matrix:
        pairs = np.atleast_2d(as_points(points))
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(f"Points on a product grid form an (m, 2) array, not {pairs.shape}.")
        if deriv != 0 and not isinstance(deriv, tuple):
            raise ValueError("A derivative on a product grid is a pair of orders, such as (1, 0).")
        orders = deriv if isinstance(deriv, tuple) else (0, 0)
        down = sparse.kron(self.first.design(pairs[:, 0], orders[0]), np.ones((1, self.shape[1])))
        across = sparse.kron(
            np.ones((1, self.shape[0])), self.second.design(pairs[:, 1], orders[1])
        )
        return sparse.csr_array(down).multiply(sparse.csr_array(across))

    def operator_root(self, operator: DifferentialOperator) -> Matrix:
        first, second = (np.sqrt(axis.gram()) for axis in (self.first, self.second))
        down = sparse.kron(self.first.operator_root(operator), second)
        across = sparse.kron(first, self.second.operator_root(operator))
        return sparse.vstack([down, across], format="csr")

    def matches(self, other: Space) -> bool:
        return (
            isinstance(other, ProductGrid)
            and self.first.matches(other.first)
            and self.second.matches(other.second)
        )

    def _key(self) -> Hashable:
        return self.first, self.second

    def __repr__(self) -> str:
        return f"ProductGrid({self.first!r}, {self.second!r})"

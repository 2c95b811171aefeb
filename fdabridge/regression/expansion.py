"""The functions in which a coefficient function is sought: orthonormal, with a diagonal penalty."""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.linalg.roots import solve_upper, triangular_root
from fdabridge.spaces import (
    Basis,
    BSpline,
    DifferentialOperator,
    Grid,
    PenaltyLike,
    ProductGrid,
    Space,
)
from fdabridge.spaces.penalties import penalty_terms
from fdabridge.spaces.spectrum import penalty_spectrum

# A spectrum takes time cubic in its size. Grids of over twice this many points start from splines.
FIRST_SPLINES = 256


class Expansion(NamedTuple):
    """Functions, from the smoothest on, as rows of coefficients in ``space``."""

    space: Space
    functions: FloatArray
    roughness: FloatArray

    @property
    def complete(self) -> bool:
        """Whether the functions span their space."""
        return len(self.roughness) == self.space.size

    def cramps(self, edf: FloatArray) -> bool:
        """Tell whether a fit with these degrees of freedom in each function may need more."""
        return not self.complete and bool(edf[len(edf) // 2 :].sum() > 0.5)

    @property
    def least_roughness(self) -> float:
        """The roughness of the smoothest penalised function, which sets the penalty's units."""
        positive = self.roughness[self.roughness > 0]
        return float(positive[0]) if len(positive) else 1.0


def dual_rows(functions: FloatArray, own: Space, space: Space) -> FloatArray:
    """Return the rows that take coefficients in a space to inner products with some functions."""
    if isinstance(space, Grid) and isinstance(own, Basis):
        if not (own.covers(space.domain) and space.covers(own.domain)):
            raise ValueError(f"{own!r} and {space!r} are on different domains.")
        return space.apply_gram(functions @ own.design(space.points).T)
    if own.nodal and space.nodal and not own.matches(space):
        raise ValueError(
            f"The curves are on other points: expected {own!r}, but found {space!r}. Move them "
            "with .to(points)."
        )
    return own.apply_gram(functions) if own.matches(space) else own.dual_rows(functions, space)


def integrals(rows: FloatArray, space: Space, functions: FunctionalData) -> FloatArray:
    """Return the (rows, functions) integrals of products. A grid uses its own quadrature."""
    return rows @ dual_rows(functions.coefs, functions.space, space).T


def expand(space: Space, penalty: PenaltyLike, splines: int = FIRST_SPLINES) -> Expansion:
    """Diagonalise a penalty on a space, or on that many splines if it is a much finer grid."""
    gridded = isinstance(space, Grid | ProductGrid)
    terms = [term for _, term in penalty_terms(penalty)] if gridded else []
    orders = [term.order for term in terms if isinstance(term, DifferentialOperator)]
    if isinstance(space, ProductGrid) and len(orders) == len(terms):
        return _on_products(space, penalty, splines)
    if isinstance(space, Grid) and len(orders) == len(terms):
        if space.size > 2 * splines:
            return _on_splines(space, penalty, splines, order=max(4, max(orders) + 2))
        if space.size <= max(orders):
            # Too few points to bend: every function is perfectly smooth.
            return Expansion(space, np.diag(space.diagonal_gram**-0.5), np.zeros(space.size))
    spectrum = penalty_spectrum(space, penalty)
    return Expansion(space, spectrum.functions.T, spectrum.roughness)


def _on_products(image: ProductGrid, penalty: PenaltyLike, splines: int) -> Expansion:
    """An image's penalty is a sum over its axes, so products of their functions diagonalise it."""
    first, second = (expand(axis, penalty, splines) for axis in (image.first, image.second))
    roughness = np.add.outer(first.roughness, second.roughness)
    # Of a large image only the smoothest are kept, and always those that are not penalised.
    count = max(2 * splines, int(np.count_nonzero(roughness == 0)) + splines)
    kept = np.argsort(roughness, axis=None, kind="stable")
    kept = kept if image.size <= 2 * count else kept[:count]
    down, across = np.unravel_index(kept, roughness.shape)
    functions = first.functions[down, :, None] * second.functions[across, None, :]
    return Expansion(image, functions.reshape(len(kept), -1), roughness[down, across])


def _on_splines(grid: Grid, penalty: PenaltyLike, count: int, order: int) -> Expansion:
    knots = np.quantile(grid.points, np.linspace(0, 1, count - order + 2)[1:-1])
    basis = BSpline(grid.domain, order=order, knots=knots)
    spectrum = penalty_spectrum(basis, penalty)
    values = basis.design(grid.points) @ spectrum.functions
    # The grid's quadrature differs a little from the integral. A triangular correction keeps the
    # unpenalised functions, which come first, exactly unpenalised.
    upper = triangular_root(values * np.sqrt(grid.diagonal_gram)[:, None])
    change, free = solve_upper(upper, np.eye(count)), spectrum.null_size
    root = np.sqrt(spectrum.roughness[free:, None]) * change[free:, free:]
    _, singular, rotation = np.linalg.svd(root)
    change[:, free:] = change[:, free:] @ rotation[::-1].T
    roughness = np.concatenate([np.zeros(free), singular[::-1] ** 2])
    return Expansion(grid, (values @ change).T, roughness)

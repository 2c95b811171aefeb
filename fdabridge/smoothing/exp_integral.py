"""h(t) = ∫₀ᵗ exp W and exp W, for many curves W: their values, and their derivatives in W.

Monotone curves are made of h. The integral starts where W's domain does.
"""

from collections.abc import Callable
from functools import partial
from math import ceil, comb

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.blocks import map_rows
from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.data import FunctionalData
from fdabridge.spaces import IntervalSpace

# Lobatto's rule on [0, 1] has six digits right while W changes by 4 within a cell. Unlike Gauss's
# it has nodes at the ends, where an optimiser would otherwise hide a spike.
NODES = 6
_LEGENDRE = np.polynomial.Legendre.basis(NODES - 1, domain=(0, 1))
_NODES = np.concatenate([[0.0], _LEGENDRE.deriv().roots().real, [1.0]])
_WEIGHTS = 1 / (NODES * (NODES - 1) * _LEGENDRE(_NODES) ** 2)
# Nodes stay just inside their cell, so that a W with jumps is taken from the right side.
_NODES = _NODES.clip(1e-11, 1 - 1e-11)
FEWEST_CELLS = 32
LARGEST_EXPONENT = 300.0

#: Takes points of any shape to the values of W's functions, on one more axis.
Features = Callable[[FloatArray], FloatArray]
Rows = slice | IntArray


def safe_exp(exponents: FloatArray) -> FloatArray:
    """Return exp, kept where neither it nor its square overflows or vanishes."""
    return np.exp(np.clip(exponents, -LARGEST_EXPONENT, LARGEST_EXPONENT))


def cell_ends(basis: IntervalSpace, cells_a_piece: int) -> FloatArray:
    """Cut the domain at the basis's breaks, and evenly between them."""
    breaks = np.unique(basis.breaks())
    pieces = len(breaks) - 1
    wanted = cells_a_piece * max(FEWEST_CELLS // 2, pieces if basis.degree else basis.size)
    each = ceil(wanted / pieces)
    return np.interp(np.arange(each * pieces + 1) / each, np.arange(len(breaks)), breaks)


def _basis_values(basis: IntervalSpace, points: FloatArray) -> FloatArray:
    return basis.evaluate(points.ravel()).reshape(*points.shape, -1)


class Exp:
    """exp W at points that the curves share, (points,), or at their own, (curves, points).

    Methods take the coefficients of all curves, or of those in ``rows``.
    """

    def __init__(self, points: FloatArray, features: Features) -> None:
        self._design = features(points)

    def _own(self, rows: Rows) -> FloatArray:
        return self._design if self._design.ndim == 2 else self._design[rows]

    def values(self, coefs: FloatArray, rows: Rows = slice(None)) -> FloatArray:
        """Return the (curves, points) values."""
        design = self._own(rows)
        return safe_exp(coefs @ design.T if design.ndim == 2 else np.vecdot(design, coefs[:, None]))

    def linearise(
        self, coefs: FloatArray, rows: Rows = slice(None)
    ) -> tuple[FloatArray, FloatArray]:
        """Return the values, and their (curves, points, size) derivatives."""
        values = self.values(coefs, rows)
        return values, values[:, :, None] * self._own(rows)

    def curvature(self, coefs: FloatArray, factors: FloatArray, rows: Rows) -> FloatArray:
        """Return the (curves, size, size) second derivatives of Σ factor × value."""
        design = self._own(rows)
        return (design.mT * (factors * self.values(coefs, rows))[:, None]) @ design


class ExpIntegral:
    """∫exp W up to points that the curves share, or up to their own. The methods are `Exp`'s."""

    def __init__(
        self,
        basis: IntervalSpace,
        points: FloatArray,
        features: Features | None = None,
        cells_a_piece: int = 2,
    ) -> None:
        fixed = cell_ends(basis, cells_a_piece)
        given = basis.inside(np.ravel(points)).reshape(np.shape(points))
        if given.ndim == 1:
            ends = np.union1d(fixed, given)
            self._places = np.searchsorted(ends, given)
        else:
            ends = np.hstack([np.broadcast_to(fixed, (len(given), len(fixed))), given])
            self._places = np.argsort(np.argsort(ends, kind="stable"))[:, len(fixed) :]
            ends.sort()
        widths = np.diff(ends)[..., None]
        shape = (*given.shape[:-1], -1)
        self._weights = (widths * _WEIGHTS).reshape(shape)
        nodes = (ends[..., :-1, None] + widths * _NODES).reshape(shape)
        self._integrand = Exp(nodes, features or partial(_basis_values, basis))

    def _masses(self, coefs: FloatArray, rows: Rows) -> FloatArray:
        """Return the (curves, cells, nodes) terms of the quadrature."""
        weights = self._weights if self._weights.ndim == 1 else self._weights[rows]
        return (weights * self._integrand.values(coefs, rows)).reshape(len(coefs), -1, NODES)

    def _at_points(self, rows: Rows, count: int) -> tuple[IntArray, IntArray]:
        """Return the index of each curve's points among its cells' ends."""
        places = self._places if self._places.ndim == 1 else self._places[rows]
        return np.arange(count)[:, None], places

    def _accumulated(self, cells: FloatArray, rows: Rows) -> FloatArray:
        totals = np.zeros((len(cells), cells.shape[1] + 1, *cells.shape[2:]))
        np.cumsum(cells, axis=1, out=totals[:, 1:])
        return totals[self._at_points(rows, len(cells))]

    def values(self, coefs: FloatArray, rows: Rows = slice(None)) -> FloatArray:
        """Return the (curves, points) values."""
        return self._accumulated(self._masses(coefs, rows) @ np.ones(NODES), rows)

    def linearise(
        self, coefs: FloatArray, rows: Rows = slice(None)
    ) -> tuple[FloatArray, FloatArray]:
        """Return the values, and their (curves, points, size) derivatives."""
        masses, design = self._masses(coefs, rows), self._integrand._own(rows)
        design = design.reshape(*design.shape[:-2], -1, NODES, design.shape[-1])
        if design.ndim == 3:
            cells = (masses.swapaxes(0, 1) @ design).swapaxes(0, 1)
        else:
            cells = (masses[:, :, None] @ design)[:, :, 0]
        return self._accumulated(masses @ np.ones(NODES), rows), self._accumulated(cells, rows)

    def curvature(self, coefs: FloatArray, factors: FloatArray, rows: Rows) -> FloatArray:
        """Return the (curves, size, size) second derivatives of Σ factor × value."""
        weights = self._weights if self._weights.ndim == 1 else self._weights[rows]
        at_ends = np.zeros((len(coefs), weights.shape[-1] // NODES + 1))
        np.add.at(at_ends, self._at_points(rows, len(coefs)), factors)
        # A cell counts towards every point that comes after it.
        later = np.cumsum(at_ends[:, :0:-1], axis=1)[:, ::-1]
        return self._integrand.curvature(coefs, weights * np.repeat(later, NODES, axis=1), rows)


def exp_integral(latent: FunctionalData, points: ArrayLike) -> FloatArray:
    """Return the values of ∫exp W, to about twelve digits, shaped as those of W."""
    basis = latent.space
    assert isinstance(basis, IntervalSpace)
    inside = basis.inside(points)
    integral = ExpIntegral(basis, inside, cells_a_piece=16)
    variables = latent.direct_sum.split(latent.rows)
    values = np.stack([map_rows(integral.values, own, inside.shape) for own in variables], axis=-1)
    return values.reshape(len(latent), len(inside), *latent.shape[2:])


def exp_derivative(latent: FunctionalData, points: ArrayLike, order: int) -> FloatArray:
    """Return the values of a derivative of exp W, by Leibniz's rule for (exp W)′ = W′ exp W."""
    of_w = [latent(points, k) for k in range(order + 1)]
    found = [np.exp(of_w[0])]
    for n in range(order):
        found.append(np.sum([comb(n, k) * of_w[k + 1] * found[n - k] for k in range(n + 1)], 0))
    return found[-1]

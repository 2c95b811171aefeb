"""The inner product G + λP = UᵀU, in which FPCA is the plain PCA of the rows C G U⁻¹."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.linalg.roots import scaled_condition, solve_upper
from fdabridge.pca.rotation import component_signs
from fdabridge.spaces import DifferentialOperator, Grid, PenaltyLike, ProductGrid, Space
from fdabridge.spaces.penalties import Term, cache_key, penalty_terms
from fdabridge.spaces.spectrum import LARGEST_CACHED_SIZE, penalty_spectrum


class Metric(ABC):
    """Maps between rows of coefficients and whitened rows."""

    #: The length of a whitened row.
    size: int
    #: The factor by which whitening can magnify rounding errors in a scatter matrix.
    magnification = 1.0

    @abstractmethod
    def whiten(self, rows: FloatArray) -> FloatArray:
        """Return C G U⁻¹."""

    @abstractmethod
    def components(self, directions: FloatArray) -> FloatArray:
        """Return the coefficients b = U⁻¹u of whitened directions u."""

    @abstractmethod
    def loadings(self, directions: FloatArray) -> FloatArray:
        """Return G b: the transpose of `whiten`."""

    def oriented(self, directions: FloatArray) -> FloatArray:
        """Return U b for the Cholesky factor U, by whose sum R chooses the sign."""
        return directions

    def total(self, rows: FloatArray, centre: FloatArray) -> float:
        """Return the sum of squares of the whitened rows, less a centre."""
        whitened = self.whiten(rows - centre)
        return float(np.vdot(whitened, whitened))


class DiagonalMetric(Metric):
    """Quadrature weights, and no penalty."""

    def __init__(self, weights: FloatArray) -> None:
        self.size, self.roots = len(weights), np.sqrt(weights)

    def whiten(self, rows: FloatArray) -> FloatArray:
        return rows * self.roots

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self.whiten(directions)

    def components(self, directions: FloatArray) -> FloatArray:
        return directions / self.roots


class DenseMetric(Metric):
    """A basis, or a penalty matrix, in the functions that make the penalty diagonal."""

    def __init__(self, space: Space, lam: float, penalty: Any) -> None:
        self.size, self._space = space.size, space
        self._root: Any = None
        if lam == 0:
            root = space.gram_root()
            self._forward, self._back = root, solve_upper(root, np.eye(self.size)).T
            return
        roughness, functions, coordinates = penalty_spectrum(space, penalty)
        lengths = np.sqrt(1 + lam * roughness)[:, None]
        self._forward, self._back = coordinates / lengths, functions.T / lengths
        self._root = coordinates * lengths

    @cached_property
    def magnification(self) -> float:  # type: ignore[override]
        return scaled_condition(self._space.gram_root()) ** 2

    @cached_property
    def _turn(self) -> FloatArray:
        # The heaviest rows go first, so that the factor is accurate at any lambda.
        turn, upper = np.linalg.qr(self._root[::-1])
        return turn[::-1] * np.sign(np.diagonal(upper))

    def whiten(self, rows: FloatArray) -> FloatArray:
        return rows @ self._forward.T

    def components(self, directions: FloatArray) -> FloatArray:
        return directions @ self._back

    def loadings(self, directions: FloatArray) -> FloatArray:
        return directions @ self._forward

    def oriented(self, directions: FloatArray) -> FloatArray:
        return directions if self._root is None else directions @ self._turn


class ProductMetric(Metric):
    """A product grid, on which the penalty is diagonal in the products of each axis's functions."""

    def __init__(self, space: ProductGrid, lam: float, penalty: Any) -> None:
        self.size, self._space = space.size, space
        self._axes = [penalty_spectrum(axis, penalty) for axis in (space.first, space.second)]
        self._lengths = np.sqrt(1 + lam * np.add.outer(*(axis.roughness for axis in self._axes)))

    def whiten(self, rows: FloatArray) -> FloatArray:
        down, across = (axis.coordinates for axis in self._axes)
        surfaces = down @ rows.reshape(-1, *self._space.shape) @ across.T
        return (surfaces / self._lengths).reshape(rows.shape)

    def components(self, directions: FloatArray) -> FloatArray:
        down, across = (axis.functions for axis in self._axes)
        surfaces = directions.reshape(-1, *self._space.shape) / self._lengths
        return (down @ surfaces @ across.T).reshape(directions.shape)

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self.components(directions) * self._space.weights

    def oriented(self, directions: FloatArray) -> FloatArray:
        return self.components(directions) * np.sqrt(self._space.weights)


class MovedMetric(Metric):
    """Components in a space of their own, on which the curves are projected first."""

    def __init__(self, inner: Metric, move: Any) -> None:
        self._inner, self._move = inner, move
        self.size, self.magnification = inner.size, inner.magnification

    def whiten(self, rows: FloatArray) -> FloatArray:
        return self._inner.whiten(rows @ self._move.T)

    def components(self, directions: FloatArray) -> FloatArray:
        return self._inner.components(directions)

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self._inner.loadings(directions) @ self._move

    def oriented(self, directions: FloatArray) -> FloatArray:
        return self._inner.oriented(directions)


class StackedMetric(Metric):
    """Several variables. Flat coefficients interleave them, and whitened rows chain them."""

    def __init__(self, inner: Metric, count: int) -> None:
        self._inner, self._count = inner, count
        self.size, self.magnification = inner.size * count, inner.magnification

    def _interleaved(self, rows: FloatArray) -> FloatArray:
        stacked = rows.reshape(-1, self._count, rows.shape[1]).mT
        return stacked.reshape(len(stacked), -1)

    def whiten(self, rows: FloatArray) -> FloatArray:
        apart = rows.reshape(len(rows), -1, self._count).mT.reshape(len(rows) * self._count, -1)
        return self._inner.whiten(apart).reshape(len(rows), -1)

    def components(self, directions: FloatArray) -> FloatArray:
        return self._interleaved(self._inner.components(directions.reshape(-1, self._inner.size)))

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self._interleaved(self._inner.loadings(directions.reshape(-1, self._inner.size)))

    def oriented(self, directions: FloatArray) -> FloatArray:
        return self._inner.oriented(directions.reshape(-1, self._inner.size)).reshape(-1, self.size)


def metric_for(
    space: Space,
    lam: float = 0.0,
    penalty: PenaltyLike = 2,
    n_variables: int = 1,
    components_space: Space | None = None,
) -> Metric:
    """Return the metric for curves in a space, with components there or in another."""
    target = space if components_space is None else components_space
    metric: Metric
    if lam == 0 and (weights := target.diagonal_gram) is not None:
        metric = DiagonalMetric(weights)
    else:
        terms = penalty_terms(penalty) if lam else []
        key = cache_key(terms)
        cached = key is not None and target.size <= LARGEST_CACHED_SIZE
        metric = (_metric if cached else _metric.__wrapped__)(target, lam, tuple(terms))
    if target is not space and target != space:
        if isinstance(space, Grid) and not space.trapezoid:
            raise ValueError("Quadrature weights and a separate components_basis do not combine.")
        metric = MovedMetric(metric, target.transfer_from(space))
    return metric if n_variables == 1 else StackedMetric(metric, n_variables)


@lru_cache(maxsize=4)
def _metric(space: Space, lam: float, terms: tuple[Term, ...]) -> Metric:
    if all(isinstance(term, DifferentialOperator) for _, term in terms):
        if isinstance(space, Grid):
            from fdabridge.pca.dense.banded import BandedMetric

            return BandedMetric(space, lam, terms)
        if isinstance(space, ProductGrid):
            return ProductMetric(space, lam, terms)
    return DenseMetric(space, lam, terms)


signs = component_signs

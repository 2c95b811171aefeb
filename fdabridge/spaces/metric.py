"""The inner product G + λP = UᵀU, in which a penalised problem is a plain one on rows C G U⁻¹."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge.linalg.roots import scaled_condition, solve_upper
from fdabridge.spaces.base import Space
from fdabridge.spaces.direct_sum import DirectSum
from fdabridge.spaces.penalties import PenaltyLike
from fdabridge.spaces.product import ProductGrid
from fdabridge.spaces.spectrum import penalty_spectrum


class Metric(ABC):
    """Maps between rows of coefficients and whitened rows."""

    #: The length of a whitened row.
    size: int
    #: The diagonal of U, if U holds nothing else.
    roots: FloatArray | None = None

    @property
    def magnification(self) -> float:
        """The factor by which whitening can magnify rounding errors in a scatter matrix."""
        return 1.0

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

    roots: FloatArray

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

    def __init__(self, space: Space, lam: float, penalty: PenaltyLike) -> None:
        self.size, self._space = space.size, space
        self._root: FloatArray | None = None
        if lam == 0:
            root = space.gram_root()
            self._forward, self._back = root, solve_upper(root, np.eye(self.size)).T
            return
        roughness, functions, coordinates = penalty_spectrum(space, penalty)
        lengths = np.sqrt(1 + lam * roughness)[:, None]
        self._forward, self._back = coordinates / lengths, functions.T / lengths
        self._root = coordinates * lengths

    @cached_property
    def magnification(self) -> float:
        return scaled_condition(self._space.gram_root()) ** 2

    @cached_property
    def _to_cholesky(self) -> FloatArray:
        assert self._root is not None
        # The heaviest rows go first, so that the factor is accurate at any lambda.
        rotation, upper = np.linalg.qr(self._root[::-1])
        return rotation[::-1] * np.sign(np.diagonal(upper))

    def whiten(self, rows: FloatArray) -> FloatArray:
        return rows @ self._forward.T

    def components(self, directions: FloatArray) -> FloatArray:
        return directions @ self._back

    def loadings(self, directions: FloatArray) -> FloatArray:
        return directions @ self._forward

    def oriented(self, directions: FloatArray) -> FloatArray:
        return directions if self._root is None else directions @ self._to_cholesky


class ProductMetric(Metric):
    """A product grid, on which the penalty is diagonal in the products of each axis's functions."""

    def __init__(self, space: ProductGrid, lam: float, penalty: PenaltyLike) -> None:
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

    def __init__(self, inner: Metric, move: Matrix) -> None:
        self.size, self._inner, self._move = inner.size, inner, move

    @property
    def magnification(self) -> float:
        return self._inner.magnification

    def whiten(self, rows: FloatArray) -> FloatArray:
        return self._inner.whiten(rows @ self._move.T)

    def components(self, directions: FloatArray) -> FloatArray:
        return self._inner.components(directions)

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self._inner.loadings(directions) @ self._move

    def oriented(self, directions: FloatArray) -> FloatArray:
        return self._inner.oriented(directions)


class SumMetric(Metric):
    """Σᵥ wᵥ (Gᵥ + λᵥPᵥ) over the variables of a direct sum. Whitened rows chain the variables."""

    def __init__(
        self, parts: Sequence[Metric], weights: FloatArray, source: DirectSum, target: DirectSum
    ) -> None:
        self._source, self._target = source, target
        ends = [0, *accumulate(part.size for part in parts)]
        self.size = ends[-1]
        runs = [slice(*run) for run in pairwise(ends)]
        self._parts = list(zip(parts, np.sqrt(weights), source.columns, runs, strict=True))
        if all(part.roots is not None for part in parts):
            self.roots = source.join([root * part.roots for part, root, _, _ in self._parts])

    @property
    def magnification(self) -> float:
        return max(part.magnification for part, _, _, _ in self._parts)

    def whiten(self, rows: FloatArray) -> FloatArray:
        whitened = np.empty((len(rows), self.size))
        for part, root, columns, run in self._parts:
            np.multiply(part.whiten(rows[:, columns]), root, out=whitened[:, run])
        return whitened

    def components(self, directions: FloatArray) -> FloatArray:
        return self._target.join(
            [part.components(directions[:, run]) / root for part, root, _, run in self._parts]
        )

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self._source.join(
            [part.loadings(directions[:, run]) * root for part, root, _, run in self._parts]
        )

    def oriented(self, directions: FloatArray) -> FloatArray:
        return np.hstack([part.oriented(directions[:, run]) for part, _, _, run in self._parts])

    def total(self, rows: FloatArray, centre: FloatArray) -> float:
        return sum(
            root**2 * part.total(rows[:, columns], centre[columns])
            for part, root, columns, _ in self._parts
        )

"""Curves with points of their own, padded into batches, and the functions they are fitted in."""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.data.irregular import IrregularData
from fdabridge.linalg.roots import dense, solve_upper
from fdabridge.smoothing.shared_points import free_constant
from fdabridge.spaces import IntervalSpace, PenaltyLike
from fdabridge.spaces.spectrum import penalty_spectrum

# The numbers in the designs of one batch.
BATCH_NUMBERS = 2**19


class Coordinates:
    """Orthonormal functions in which a penalty is diagonal. ``penalty=None`` is for lambda 0."""

    def __init__(self, basis: IntervalSpace, penalty: PenaltyLike | None) -> None:
        spectrum = None if penalty is None else penalty_spectrum(basis, penalty)
        self.basis, self.penalty = basis, penalty
        self.constant = free_constant(basis, spectrum)
        if spectrum is None:
            self.roughness = np.zeros(basis.size)
            self.functions = solve_upper(basis.gram_root(), np.eye(basis.size))
        else:
            self.roughness, self.functions = spectrum.roughness, spectrum.functions
        self.n_free = int(np.count_nonzero(self.roughness == 0))

    def design(self, points: FloatArray) -> FloatArray:
        """Return the values of the functions, with one more axis than the points."""
        values = dense(self.basis.design(points.ravel()) @ self.functions)
        return values.reshape(*points.shape, -1)

    def density(self, total_weight: float) -> float:
        """Return about what AᵀWA is, as a multiple of the identity."""
        return total_weight / (self.basis.domain[1] - self.basis.domain[0])

    def critical_lambdas(self, total_weight: float) -> tuple[float, float]:
        """Return about the lambdas that halve the roughest and the smoothest penalised function."""
        rough, density = self.roughness[self.n_free :], self.density(total_weight)
        return (density / rough[-1], density / rough[0]) if rough.size and density else (1.0, 1.0)


class Observations(NamedTuple):
    """Several curves' values, padded to one length with weight 0."""

    #: (points,) if the curves share them, or else (curves, points).
    points: FloatArray
    weights: FloatArray
    values: FloatArray

    @classmethod
    def on_grid(cls, points: FloatArray, rows: FloatArray, weights: FloatArray) -> "Observations":
        """Take rows in which NaN is missing."""
        seen = ~np.isnan(rows)
        weights = seen * weights
        return cls(points, weights, np.where(weights > 0, rows, 0.0))

    @classmethod
    def of_subjects(
        cls, data: IrregularData, weights: FloatArray, subjects: IntArray
    ) -> "Observations":
        """Take some subjects of irregular data, given the weights of all observations."""
        starts = data.offsets[subjects, None]
        places = starts + np.arange((data.offsets[subjects + 1, None] - starts).max(initial=1))
        seen = places < data.offsets[subjects + 1, None]
        places[~seen] = 0
        return cls(data.points[places], seen * weights[places], seen * data.values[places])

    def levels(self) -> FloatArray:
        """Return each curve's first value, as a column."""
        return np.take_along_axis(self.values, (self.weights > 0).argmax(axis=1)[:, None], axis=1)


def like_subjects(counts: IntArray, width: int, numbers: int = BATCH_NUMBERS) -> list[IntArray]:
    """Split subjects into batches with like numbers of points, so that little is padding."""
    order = np.argsort(counts, kind="stable")
    sizes = np.maximum(counts[order], width) * width
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(sizes) // numbers)) + 1)

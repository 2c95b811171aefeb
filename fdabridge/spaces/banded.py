"""The metric of a penalised grid, as a banded factor: no points × points matrix is formed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import lapack

from fdabridge._utils.checks import FloatArray
from fdabridge.linalg.roots import banded_root
from fdabridge.spaces.grid import Grid
from fdabridge.spaces.metric import Metric

_COLUMNS = 32
_LARGEST_ERROR = 1e-6


class BandedMetric(Metric):
    """U comes from a QR of the stacked roots of λP and G, which are never added."""

    def __init__(self, grid: Grid, lam: float, terms: Sequence[tuple[float, Any]]) -> None:
        self.size, self._weights = grid.size, grid.diagonal_gram
        bands = [np.sqrt(lam * weight) * grid.operator_band(term) for weight, term in terms]
        bands.append(np.sqrt(self._weights)[:, None])
        self._root = banded_root(sorted(bands, key=lambda band: -np.abs(band).max()), grid.size)
        # Polynomials that the penalty leaves free must come through unchanged.
        free = min(
            next((j for j, w in enumerate(term.weights) if callable(w) or w), term.order)
            for _, term in terms
        )
        unit = (grid.points - grid.domain[0]) / (grid.domain[1] - grid.domain[0])
        probes = unit ** np.arange(free)[:, None]
        if (
            free
            and not np.abs(self.components(self.whiten(probes)) - probes).max() < _LARGEST_ERROR
        ):
            raise ValueError(
                f"With lambda {lam:g}, this penalty on {grid!r} is beyond double precision. Use a "
                "smaller lambda or order, or a components_basis such as BSpline(domain, 100)."
            )

    def _solve(self, rows: FloatArray, transposed: str) -> FloatArray:
        return lapack.dtbtrs(self._root, rows.T, trans=transposed)[0].T

    def whiten(self, rows: FloatArray) -> FloatArray:
        return self._solve(rows * self._weights, "T")

    def components(self, directions: FloatArray) -> FloatArray:
        return self._solve(directions, "N")

    def loadings(self, directions: FloatArray) -> FloatArray:
        return self.components(directions) * self._weights

    @cached_property
    def _steps(self) -> tuple[FloatArray, FloatArray]:
        """For each run of columns, what its values and the run before add to the whitened rows."""
        reach, count = len(self._root) - 1, -(-self.size // _COLUMNS)
        padded, weights = np.zeros((reach + 1, count * _COLUMNS)), np.zeros(count * _COLUMNS)
        padded[reach] = 1.0
        padded[:, : self.size], weights[: self.size] = self._root, self._weights
        blocks, columns = np.zeros((count, reach + _COLUMNS, _COLUMNS)), np.arange(_COLUMNS)
        for row in range(reach + 1):
            blocks[:, row + columns, columns] = padded[row].reshape(count, _COLUMNS)
        inverses = np.linalg.inv(blocks[:, reach:])
        return weights.reshape(count, -1, 1) * inverses, blocks[:, :reach] @ inverses

    def total(self, rows: FloatArray, centre: FloatArray) -> float:
        # LAPACK solves one row at a time; matrix products on runs of columns are far faster.
        reach = len(self._root) - 1
        total, last = 0.0, np.zeros((len(rows), reach))
        for start, own, carried in zip(range(0, self.size, _COLUMNS), *self._steps, strict=True):
            run = rows[:, start : start + _COLUMNS] - centre[start : start + _COLUMNS]
            whitened = run @ own[: run.shape[1]]
            whitened -= last @ carried
            total += np.vdot(whitened, whitened)
            last = whitened[:, _COLUMNS - reach :]
        return float(total)

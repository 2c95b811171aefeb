"""Scoring models: how a decomposition finds the scores of curves, as plain data."""

from typing import Any, Protocol, Self

import numpy as np

from fdabridge._utils.blocks import is_lazy, map_rows
from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.pca.dense.iterative import LARGEST_IMPLICIT_MEAN
from fdabridge.pca.inputs import as_curves


class Fit(Protocol):
    """What a scoring model may ask of the decomposition that holds it."""

    @property
    def mean(self) -> FunctionalData: ...
    @property
    def components(self) -> FunctionalData: ...
    @property
    def eigenvalues(self) -> FloatArray: ...
    @property
    def centre(self) -> FloatArray: ...


class Scoring(Record):
    """A projection, a conditional expectation, or a fit at sensors."""

    def scores(self, fit: Fit, data: Any, **options: Any) -> Any:
        """Return the (curves, k) scores on the fit's components."""
        raise NotImplementedError

    def rotated(self, matrix: FloatArray) -> Self:
        """Return the model whose scores are these times a matrix."""
        raise NotImplementedError

    @property
    def gives_coefficients(self) -> bool:
        """Whether a curve is the mean plus scores times components, orthonormal or not."""
        return True


class Projection(Scoring):
    """Scores that are linear in a whole curve."""

    #: Rows that take centred `FunctionalData.rows` to scores. By default, L2 inner products.
    loadings: FloatArray | None = None
    coefficients: bool = False

    def scores(self, fit: Fit, data: Any, **options: Any) -> Any:
        data = as_curves(data)
        require_same_space(fit.mean, data)
        loadings = self.loadings
        if loadings is None:
            loadings = fit.components.dual(fit.mean.direct_sum)
        return project(data, fit.centre, loadings, fit.eigenvalues, **options)

    def rotated(self, matrix: FloatArray) -> Self:
        return self if self.loadings is None else self.replace(loadings=matrix.T @ self.loadings)

    @property
    def gives_coefficients(self) -> bool:
        return self.coefficients


class Unscorable(Scoring):
    """Stands for a model that a file lacks, or that no longer describes its fit."""

    reason: str
    coefficients: bool = True

    def scores(self, fit: Fit, data: Any, **options: Any) -> Any:
        raise ValueError(f"This fit cannot score curves: {self.reason}")

    def rotated(self, matrix: FloatArray) -> Self:
        return self

    @property
    def gives_coefficients(self) -> bool:
        return self.coefficients


def project(
    data: FunctionalData,
    centre: FloatArray,
    loadings: FloatArray,
    variances: FloatArray,
    apart: bool = False,
) -> Any:
    """Return scores, or with ``apart`` each variable's part of them."""
    count = len(loadings)
    shape: tuple[int, ...] = (count,)
    implicit = (np.abs(loadings) @ np.abs(centre)) ** 2 < LARGEST_IMPLICIT_MEAN**2 * variances
    if apart and data.coefs.ndim == 3:
        shape += (data.n_variables,)
        each = loadings.reshape(count, 1, -1, shape[1]) * np.eye(shape[1])[:, None]
        loadings = each.reshape(count * shape[1], -1)
    before, after = (None, loadings @ centre) if implicit.all() else (centre, 0.0)
    columns, lazy = np.ascontiguousarray(loadings.T), is_lazy(data.coefs)

    def score(block: FloatArray) -> FloatArray:
        rows = block.reshape(len(block), -1)
        scores = (rows if before is None else rows - before) @ columns
        scores -= after
        if lazy and not np.isfinite(scores).all():
            raise ValueError("A curve holds NaN or infinity, and FPCA needs whole curves.")
        return scores.reshape(-1, *shape)

    scores = map_rows(score, data.coefs, shape)
    if not lazy and not np.isfinite(scores).all():
        data.require_finite("FPCA")
    return scores

"""Scoring models: how a decomposition finds the scores of curves, as plain data."""

from typing import Any, Protocol, Self

import numpy as np

from fdabridge._utils.blocks import is_lazy, map_rows
from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.pca.inputs import as_curves
from fdabridge.pca.scaling import weighted

#: A mean up to this many standard deviations is taken out after a product, not before it.
LARGEST_IMPLICIT_MEAN = 100.0
# For so few components, a product with each beats one matrix product, which first packs the block.
MOST_ONE_BY_ONE = 5
# So few values are centred in less time than it takes to decide whether they need be.
FEW_NUMBERS = 2**13
# Loadings that went through R's integrals agree with ours to about this.
_SAME_LOADINGS = 1e-7


class Fit(Protocol):
    """What a scoring model may ask of the decomposition that holds it."""

    @property
    def mean(self) -> FunctionalData: ...
    @property
    def components(self) -> FunctionalData: ...
    @property
    def eigenvalues(self) -> FloatArray: ...
    @property
    def variable_weights(self) -> FloatArray | None: ...
    @property
    def centre(self) -> FloatArray: ...


class Scoring(Record):
    """A projection, a conditional expectation, or a fit at sensors."""

    def scores(self, fit: Fit, data: Any, **options: Any) -> FloatArray:
        """Return the (curves, k) scores on the fit's components."""
        raise NotImplementedError

    def rotated(self, matrix: FloatArray) -> Self:
        """Return the model whose scores are these times a (k, at most k) matrix."""
        raise NotImplementedError

    def after_edit(self, fit: Fit) -> "Scoring":
        """Return the model to use once this fit's mean or components are replaced by others."""
        reason = "its mean or components were replaced, so its model no longer holds. Fit again."
        return Unscorable(reason, self.gives_coefficients)

    @property
    def gives_coefficients(self) -> bool:
        """Whether a curve is the mean plus scores times components, orthonormal or not."""
        return True

    def functionals(self, fit: Fit) -> FunctionalData:
        """Return the k functions whose L2 inner products with a centred curve are its scores."""
        duals = weighted(fit.components, fit.variable_weights)
        if not self.gives_coefficients:
            return duals
        return duals.with_rows(solve_gram(fit, fit.components, duals.rows))


class Projection(Scoring):
    """Scores that are linear in a whole curve."""

    #: Rows that take centred `FunctionalData.rows` to scores. By default, inner products with the
    #: components, under the fit's variable weights.
    loadings: FloatArray | None = None
    coefficients: bool = False

    def scores(self, fit: Fit, data: Any, **options: Any) -> FloatArray:
        data = as_curves(data)
        require_same_space(fit.mean, data)
        loadings = _inner_products(fit) if self.loadings is None else self.loadings
        return project(data, fit.centre, loadings, fit.eigenvalues, **options)

    def rotated(self, matrix: FloatArray) -> Self:
        return self if self.loadings is None else self.replace(loadings=matrix.T @ self.loadings)

    def is_inner_product(self, fit: Fit) -> bool:
        """Tell whether the scores follow from the fit's components and variable weights alone."""
        if self.loadings is None:
            return True
        plain = _inner_products(fit)
        gaps = np.abs(plain - self.loadings).max(axis=1)
        return bool((gaps <= _SAME_LOADINGS * np.abs(plain).max(axis=1)).all())

    def after_edit(self, fit: Fit) -> Scoring:
        return Projection() if self.is_inner_product(fit) else super().after_edit(fit)

    @property
    def gives_coefficients(self) -> bool:
        return self.coefficients

    def functionals(self, fit: Fit) -> FunctionalData:
        if self.loadings is None or self.is_inner_product(fit):
            return weighted(fit.components, fit.variable_weights)
        from scipy.sparse.linalg import splu

        rows = splu(fit.mean.direct_sum.gram().tocsc()).solve(np.array(self.loadings.T)).T
        return fit.mean.with_rows(rows, labels=fit.components.labels)


class Unscorable(Scoring):
    """Stands for a model that a file lacks, or that no longer describes its fit."""

    reason: str
    coefficients: bool = True

    def scores(self, fit: Fit, data: Any, **options: Any) -> FloatArray:
        raise ValueError(f"This fit cannot score curves: {self.reason}")

    def rotated(self, matrix: FloatArray) -> Self:
        return self

    def after_edit(self, fit: Fit) -> Self:
        return self

    @property
    def gives_coefficients(self) -> bool:
        return self.coefficients


def _inner_products(fit: Fit) -> FloatArray:
    return weighted(fit.components, fit.variable_weights).dual(fit.mean.direct_sum)


def solve_gram(fit: Fit, components: FunctionalData, rows: FloatArray) -> FloatArray:
    """Multiply rows by the inverse Gram matrix of some of a fit's components."""
    gram = components.inner(weighted(components, fit.variable_weights))
    # A heavy penalty leaves components of very different lengths.
    norms = np.sqrt(np.diagonal(gram))[:, None]
    return np.linalg.solve(gram / norms / norms.T, rows / norms) / norms


def project(
    data: FunctionalData,
    centre: FloatArray,
    loadings: FloatArray,
    variances: FloatArray,
    apart: bool = False,
) -> FloatArray:
    """Return scores, or with ``apart`` and several variables, each one's part of them."""
    count, space = len(loadings), data.direct_sum
    shape: tuple[int, ...] = (count,)
    lazy = is_lazy(data.coefs)
    few = not lazy and data.coefs.size <= FEW_NUMBERS
    implicit = not few and bool(
        ((np.abs(loadings) @ np.abs(centre)) ** 2 < LARGEST_IMPLICIT_MEAN**2 * variances).all()
    )
    if apart and (data.n_variables > 1 or data.shape[2:]):
        shape += (data.n_variables,)
        each = np.zeros((*shape, space.size))
        for variable, own in enumerate(space.columns):
            each[:, variable, own] = loadings[:, own]
        loadings = each.reshape(-1, space.size)
    offsets = loadings @ centre if implicit else None
    one_by_one = not few and len(loadings) <= MOST_ONE_BY_ONE
    columns = np.ascontiguousarray(loadings[:, :, None] if one_by_one else loadings.T)

    def score(block: FloatArray) -> FloatArray:
        rows = block.reshape(len(block), -1)
        scores = (rows if implicit else rows - centre) @ columns
        scores = scores[:, :, 0].T if one_by_one else scores
        if offsets is not None:
            scores = scores - offsets
        if lazy and not np.isfinite(scores).all():
            raise ValueError("A curve holds NaN or infinity, and FPCA needs whole curves.")
        return scores.reshape(-1, *shape)

    scores = map_rows(score, data.coefs, shape)
    if not lazy and not np.isfinite(scores).all():
        data.require_finite("FPCA")
    return scores

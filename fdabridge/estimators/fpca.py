"""FPCA as a scikit-learn transformer."""

from functools import partial
from typing import Any, Self

import numpy as np

from fdabridge.data.functional import require_same_space
from fdabridge.data.moments import Moments
from fdabridge.estimators.base import DecompositionEstimator
from fdabridge.estimators.inputs import read_input
from fdabridge.pca import Decomposition
from fdabridge.pca.dense.fit import Problem, summarise
from fdabridge.pca.inputs import as_curves
from fdabridge.spaces import PenaltyLike, Space


class FPCA(DecompositionEstimator):
    """Functional principal components on a grid or in a basis, with the numbers of R's ``pca.fd``.

    It takes `FunctionalData`, a DataFrame whose columns are the points, or an array on the points
    1 to M. Memory maps and Dask arrays are read in blocks.

    Parameters
    ----------
    n_components : int, float or None
        A count, a share of the variance between 0 and 1, or None for all that the curves have.
    centering : bool
        Whether to take out the mean.
    lam : float, sequence or "loo"
        The weight of the roughness penalty (Silverman, 1996), or candidates for it. Leave-one-out
        cross-validation chooses among them; ``"loo"`` makes its own from the penalty.
    penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
        What counts as rough.
    components_basis : Basis, optional
        A basis for the components, if it is not that of the data.
    weights : array or function, optional
        Quadrature weights for curves on a grid, in place of the grid's own.

    Attributes
    ----------
    decomposition_ : Decomposition
        The whole result, of which ``components_``, ``mean_``, ``explained_variance_``,
        ``explained_variance_ratio_``, ``lam_`` and ``n_components_`` are parts.
    """

    _seen: tuple[Problem, Moments]

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        centering: bool = True,
        lam: Any = 0.0,
        penalty: PenaltyLike = 2,
        components_basis: Space | None = None,
        weights: Any = None,
    ) -> None:
        self.n_components = n_components
        self.centering = centering
        self.lam = lam
        self.penalty = penalty
        self.components_basis = components_basis
        self.weights = weights

    def _problem(self, data: Any) -> Problem:
        return Problem.of(
            data, self.n_components, self.centering, self.lam, self.penalty, self.components_basis
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of curves."""
        self._forget()
        data = as_curves(read_input(self, X, reset=True), self.weights)
        problem = self._problem(data)
        self._fit, moments = problem.fit(data)
        self._seen = problem, moments
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add curves to the fit. The result is that of `fit` on all of them together.

        The eigenproblem is solved when a result is next asked for.
        """
        if isinstance(self.lam, str) or np.ndim(self.lam):
            raise ValueError("Leave-one-out needs all curves at once: give partial_fit one lambda.")
        first = not hasattr(self, "_seen")
        if not first and getattr(X, "shape", (1,))[0] == 0:
            return self
        data = as_curves(read_input(self, X, reset=first), self.weights)
        moments = summarise(data, "root")
        if not first:
            problem, earlier = self._seen
            require_same_space(problem.template, data)
            if earlier.form == "diagonal":
                raise ValueError(
                    "fit kept no summary of these large curves to add to. Use partial_fit for "
                    "every chunk, on a new estimator."
                )
            moments = earlier.as_root().merge(moments)
            data = problem.template
        self._seen = self._problem(data), moments
        self._fit = partial(_solve, *self._seen)
        return self

    def transform(self, X: Any) -> Any:
        """Return the (curves, components) scores."""
        fit, data = self.decomposition_, read_input(self, X, reset=False)
        return self._labelled(fit.transform(data), data.labels)


def _solve(problem: Problem, moments: Moments) -> Decomposition:
    eigen = problem.solve_summary(moments)
    assert eigen is not None
    return problem.result(eigen, moments, None)

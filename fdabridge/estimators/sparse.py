"""Sparse FPCA as a scikit-learn transformer."""

from typing import Any, Self

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.estimators.base import DecompositionEstimator
from fdabridge.estimators.inputs import read_input
from fdabridge.pca.latent import sparse_fpca


class SparseFPCA(DecompositionEstimator):
    """Principal components of curves that are seen at a few noisy times each.

    It takes `IrregularData`, a long or wide DataFrame, or curves on a grid with NaN where nothing
    was seen. The smoothing is chosen from the data.

    Parameters
    ----------
    n_components : int, float or None
        A count, a share of the fitted variance, or None to choose by BIC.
    n_basis : int, optional
        How many cubic splines hold the functions. By default it grows with the data, up to 30.
    max_iter : int
        A fit that needs more steps warns, and sets ``converged_`` to False.

    Attributes
    ----------
    decomposition_ : Decomposition
        With the same parts as in `FPCA`. Shares of variance are among the fitted components.
    noise_variance_ : float
    converged_ : bool
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        n_basis: int | None = None,
        max_iter: int = 300,
    ) -> None:
        self.n_components = n_components
        self.n_basis = n_basis
        self.max_iter = max_iter

    def _read(self, X: Any, reset: bool = False) -> Any:
        return read_input(self, X, reset, layout=None)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the mean, the components and the noise."""
        self._forget()
        data = self._read(X, reset=True)
        found = sparse_fpca(data, self.n_components, n_basis=self.n_basis, max_iter=self.max_iter)
        self._fit, self.noise_variance_, self.n_iter_ = (
            found.decomposition,
            found.noise_variance,
            found.iterations,
        )
        self._report(found.converged)
        return self

    def transform(self, X: Any) -> Any:
        """Return each subject's expected scores, given its own observations."""
        data = self._read(X)
        return self._labelled(self.decomposition_.transform(data), data.labels)

    def trajectories(self, X: Any = None) -> FunctionalData:
        """Return the fitted curves of subjects, by default the training subjects'."""
        fit = self.decomposition_
        if X is None:
            return fit.inverse_transform()
        data = self._read(X)
        curves = fit.inverse_transform(fit.transform(data))
        return curves.adopt(curves.coefs, labels=data.labels)

    def bands(
        self, data: Any, points: Any, level: float = 0.95, *, simultaneous: bool = False
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper limits of subjects' curves, as (subjects, points) arrays.

        They allow for the uncertainty of the fitted mean and components too. A simultaneous band
        holds the whole curve with at least that probability.
        """
        model: Any = self.decomposition_.scoring
        return model.bands(self._read(data), points, level, simultaneous)

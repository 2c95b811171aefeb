"""What the estimators share: scikit-learn's conventions around a `Decomposition`."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import LabelArray, TableLike
from fdabridge.data import FunctionalData
from fdabridge.data.hints import EstimatorInput
from fdabridge.pca import Decomposition


class CurveTransformer(TransformerMixin, BaseEstimator):
    """A transformer that gives scores of curves."""

    def _forget(self) -> None:
        """Drop an earlier fit, so that a refit that fails leaves nothing stale."""
        for name in list(vars(self)):
            if name.endswith("_") or name in ("_fit", "_stream", "_solver"):
                delattr(self, name)

    def _report(self, converged: bool) -> None:
        self.converged_ = converged
        if not converged:
            message = "The fit has not converged: raise max_iter, or ask for fewer components."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _labelled(self, scores: Any, labels: LabelArray | None) -> Any:
        """Give a table of scores the curves' labels, which scikit-learn takes only from pandas."""
        if labels is None or not isinstance(scores, np.ndarray):
            return scores
        setting = getattr(self, "_sklearn_output_config", {})
        if setting.get("transform", get_config()["transform_output"]) != "pandas":
            return scores
        import pandas as pd

        return pd.DataFrame(scores, labels, self.get_feature_names_out())


class DecompositionEstimator(CurveTransformer):
    """A transformer whose fitted attributes are views of its ``decomposition_``."""

    _fit: Decomposition

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit")

    @property
    def decomposition_(self) -> Decomposition:
        """The whole result."""
        if not hasattr(self, "_fit"):
            check_is_fitted(self)
        return self._fit

    @property
    def components_(self) -> FunctionalData:
        """The components, as curves."""
        return self.decomposition_.components

    @property
    def mean_(self) -> FunctionalData:
        """The mean curve."""
        return self.decomposition_.mean

    @property
    def explained_variance_(self) -> FloatArray:
        """The eigenvalues, with divisor n as in R."""
        return self.decomposition_.eigenvalues

    @property
    def explained_variance_ratio_(self) -> FloatArray:
        """Each component's share of the variance."""
        return self.decomposition_.variance_ratio

    @property
    def lam_(self) -> float | FloatArray | Mapping[str, float]:
        """The lambda that was used."""
        return self.decomposition_.lam

    @property
    def n_components_(self) -> int:
        """How many components were kept."""
        return self.decomposition_.n_components

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        if hasattr(self, "_fit"):
            bundle["text/html"] = bundle.get("text/html", "") + self._fit._repr_html_()
        return bundle

    def fit_transform(self, X: EstimatorInput, y: object = None) -> FloatArray:
        """Fit, and return the scores of the training data.

        Parameters
        ----------
        X : curves, table or array
            What ``fit`` takes.
        y : None
            Ignored.

        Returns
        -------
        array of shape (curves, components)
            The scores.
        """
        fit = self.fit(X).decomposition_
        return self._labelled(fit.scores.copy(), fit.labels)

    def inverse_transform(self, X: ArrayLike | TableLike) -> FunctionalData:
        """Return the curves that have these scores.

        Parameters
        ----------
        X : array or table of shape (curves, at most components)
            Scores. Fewer columns use fewer components, and a table's are matched by name.

        Returns
        -------
        FunctionalData
            The curves, in the space of the mean.
        """
        return self.decomposition_.inverse_transform(X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the names of the scores.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of shape (components,)
            PC1, PC2, and so on.
        """
        return np.array(self.decomposition_.names, dtype=object)

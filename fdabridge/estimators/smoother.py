"""Smoothing as a scikit-learn transformer."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fdabridge.data import FunctionalData
from fdabridge.estimators.inputs import read_input
from fdabridge.smoothing import smooth
from fdabridge.spaces import IntervalSpace, PenaltyLike


class Smoother(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn noisy values into curves in a basis. ``fit`` chooses lambda; ``transform`` keeps it.

    The parameters are those of `smooth`. The output is always `FunctionalData`.

    Attributes
    ----------
    lam_ : float
    search_ : LambdaSearch or None
    """

    def __init__(
        self, basis: IntervalSpace, lam: Any = "reml", penalty: PenaltyLike = 2, weights: Any = None
    ) -> None:
        self.basis = basis
        self.lam = lam
        self.penalty = penalty
        self.weights = weights

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose lambda."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> FunctionalData:
        """Choose lambda, and return the smoothed curves."""
        data = read_input(self, X, reset=True)
        result = smooth(data, self.basis, self.lam, self.penalty, self.weights)
        self.lam_, self.search_ = result.lam, result.search
        return result.data

    def transform(self, X: Any) -> FunctionalData:
        """Smooth curves, at any points of the domain, with the fitted lambda."""
        check_is_fitted(self, "lam_")
        data = read_input(self, X, reset=False)
        return smooth(data, self.basis, self.lam_, self.penalty, self.weights).data

    def set_output(self, *, transform: Any = None) -> Self:
        """Accept a pipeline's setting. A table of coefficients would lose their basis."""
        return self

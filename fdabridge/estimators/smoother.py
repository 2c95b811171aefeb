"""Smoothing as a scikit-learn transformer."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fdabridge.data import FunctionalData
from fdabridge.estimators.inputs import read_input
from fdabridge.smoothing import SmoothResult, smooth
from fdabridge.smoothing.constrained import shaped_curves
from fdabridge.smoothing.fit import Weights
from fdabridge.spaces import BSpline, IntervalSpace, PenaltyLike


class Smoother(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn noisy values into curves in a basis. ``fit`` chooses lambda; ``transform`` keeps it.

    The output is always `FunctionalData`.

    Parameters
    ----------
    basis : Basis
        The basis of the curves, or under a constraint that of their latent function W.
    lam : "reml", "gcv", float or sequence of float
        The smoothing parameter, or how to choose it, as in `smooth`.
    penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
        What counts as rough.
    weights : array of shape (points,), or function, optional
        The weights of the points.
    constraint : {"monotone", "increasing", "decreasing", "positive"}, optional
        The shape that the curves keep.
    fill_long_gaps : bool
        Whether to accept a curve whose gap leaves its fit less certain than the spread of the
        sample that it comes in.

    Attributes
    ----------
    lam_ : float
        The lambda that was chosen.
    search_ : LambdaSearch or None
        The lambdas that were tried.
    space_ : Basis
        The space of every output: ``basis``, or under a constraint finer splines.

    References
    ----------
    Ramsay, J. O. and Silverman, B. W. (2005). *Functional Data Analysis*, 2nd edition, chapters 5
    and 6. Springer.

    Examples
    --------
    >>> import fdabridge as fb
    >>> heights = fb.datasets.load_growth().height
    >>> smoother = fb.Smoother(fb.BSpline((1, 18), 12), constraint="monotone").fit(heights[:20])
    >>> bool(smoother.transform(heights[20:25])(range(1, 19), deriv=1).min() > 0)
    True
    """

    def __init__(
        self,
        basis: IntervalSpace,
        lam: float | ArrayLike | str = "reml",
        penalty: PenaltyLike = 2,
        weights: Weights = None,
        constraint: str | None = None,
        *,
        fill_long_gaps: bool = False,
    ) -> None:
        self.basis = basis
        self.lam = lam
        self.penalty = penalty
        self.weights = weights
        self.constraint = constraint
        self.fill_long_gaps = fill_long_gaps

    def _smooth(self, X: Any, lam: float | ArrayLike | str, reset: bool) -> SmoothResult:
        return smooth(
            read_input(self, X, reset=reset),
            self.basis,
            lam,
            self.penalty,
            self.weights,
            self.constraint,
            fill_long_gaps=self.fill_long_gaps,
        )

    def fit(self, X: Any, y: object = None) -> Self:
        """Choose lambda.

        Parameters
        ----------
        X : FunctionalData, IrregularData, table, or array of shape (curves, points)
            Noisy values.
        y : None
            Ignored.

        Returns
        -------
        Smoother
            This estimator.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> FunctionalData:
        """Choose lambda, and smooth the curves with it.

        Parameters
        ----------
        X : FunctionalData, IrregularData, table, or array of shape (curves, points)
            Noisy values.
        y : None
            Ignored.

        Returns
        -------
        FunctionalData
            The smooth curves.
        """
        result = self._smooth(X, self.lam, reset=True)
        self.lam_, self.search_, self.space_ = result.lam, result.search, result.data.space
        return result.data

    def transform(self, X: Any) -> FunctionalData:
        """Smooth curves with the fitted lambda.

        Parameters
        ----------
        X : FunctionalData, IrregularData, table, or array of shape (curves, points)
            Noisy values, at any points of the domain.

        Returns
        -------
        FunctionalData
            The smooth curves, in ``space_``.
        """
        check_is_fitted(self, "lam_")
        result = self._smooth(X, self.lam_, reset=False)
        if result.latent is None or result.data.space == self.space_:
            return result.data
        assert isinstance(self.space_, BSpline)
        curves = shaped_curves(result.latent, result.intercepts, result.slopes, self.space_)
        return curves.replace(names=result.data.names)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's setting. A table of coefficients would lose their basis.

        Parameters
        ----------
        transform : str, optional
            Ignored.

        Returns
        -------
        Smoother
            This estimator.
        """
        return self

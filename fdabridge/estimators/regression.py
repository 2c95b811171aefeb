"""`FunctionalRegression`: linear models with curves among the predictors or as the response."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge._utils.hints import PerVariable
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.hints import CurvesLike, EstimatorInput
from fdabridge.data.results import unwrap_result
from fdabridge.estimators.inputs import read_input
from fdabridge.interop.inputs import read_curves
from fdabridge.regression import (
    CurveRegression,
    Predictors,
    ScalarRegression,
    regress_curves,
    regress_scalar,
)
from fdabridge.regression.bands import Band
from fdabridge.regression.coding import column_names
from fdabridge.regression.predictors import as_weights, common_labels
from fdabridge.regression.summary import Summary
from fdabridge.spaces import Basis
from fdabridge.spaces.penalties import PenaltyLike


class FunctionalRegression(RegressorMixin, BaseEstimator):
    """Linear regression with curves: R's ``fRegress``, ``pfr`` and ``fregre.pc``.

    A number as the response gives y = α + zᵀγ + Σ ∫xβ + noise. A curve as the response gives
    y(t) = α(t) + Σ zβ(t) + Σ x(t)β(t) + e(t), which with factors is functional ANOVA.

    Parameters
    ----------
    method : "penalized" or "pca"
        Whether β has a roughness penalty, or is a sum of the first principal components. "pca"
        needs a scalar response, and giving ``n_components`` selects it.
    lam : "auto", "reml", float or dict of str to float
        The weight of the penalty, against the residual sum of squares as in ``fRegress``; a dict
        has one for each term. "auto" is REML for a scalar response, where it also chooses a share
        of ridge, and the estimated error on new curves for a curve response.
    n_components : int, optional
        The number of principal components. By default it is chosen by BIC.
    penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
        What is penalised. For a scalar response, a dict has one for each functional predictor.
    basis : Basis, optional
        The space of the coefficient functions, or a dict as for ``penalty``. By default it is that
        of the predictor, or of the response if that is a curve.
    covariates : sequence of str or int, optional
        The columns of a table or array ``X`` that are scalar covariates; the rest are the curves'
        points. `Predictors` is the other way to give covariates.

    Attributes
    ----------
    coef_ : FunctionalData
        For a scalar response β, with a variable for each functional predictor. For a curve
        response, one labelled curve for each term.
    intercept_ : float or FunctionalData
        α.
    covariate_coef_ : pandas.Series
        γ, for a scalar response, under R's names.
    lam_ : float or dict of str to float
        The lambda of the one coefficient function, or of each.
    n_components_ : int or None
        The number of principal components, if the fit is on those.
    result_ : ScalarRegression or CurveRegression
        The whole fit.

    References
    ----------
    Ramsay and Silverman (2005). Functional Data Analysis, second edition. Springer.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import numpy as np
    >>> weather = fb.datasets.load_canadian_weather()
    >>> rain = np.log10(weather.precipitation.coefs.sum(axis=1))
    >>> model = fb.FunctionalRegression().fit(weather.temperature, rain)
    >>> model.bands([100, 200, 300]).lower.shape
    (1, 3)
    >>> anova = fb.FunctionalRegression().fit({"region": weather.region}, weather.temperature)
    >>> anova.coef_.labels.tolist()
    ['(Intercept)', 'regionAtlantic', 'regionContinental', 'regionPacific']
    """

    def __init__(
        self,
        method: str = "penalized",
        *,
        lam: Literal["auto", "reml"] | PerVariable[float] = "auto",
        n_components: int | None = None,
        penalty: PenaltyLike = 2,
        basis: Basis | None = None,
        covariates: Sequence[str | int] | None = None,
    ) -> None:
        self.method = method
        self.lam = lam
        self.n_components = n_components
        self.penalty = penalty
        self.basis = basis
        self.covariates = covariates

    def fit(
        self,
        X: EstimatorInput | Predictors | Mapping[str, object],
        y: ArrayLike | CurvesLike,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : FunctionalData, Predictors, dict, DataFrame or array of shape (subjects, columns)
            The predictors. For a scalar response, the rows of a table or array are curves, apart
            from ``covariates``. For a curve response, its columns are scalar covariates.
        y : array of shape (subjects,) or FunctionalData
            The response.
        sample_weight : array of shape (subjects,), optional
            Inverse variances, as ``weights`` are in R's ``lm``. At a given lambda, a weight of 2
            gives the estimate that two copies would, but the subject still counts once in the
            choice of lambda and in the bands.

        Returns
        -------
        FunctionalRegression
            This estimator.
        """
        for name in [name for name in vars(self) if name.endswith("_") or name == "_space"]:
            delattr(self, name)
        if y is None:
            raise ValueError("Regression requires y to be passed, but the target y is None.")
        y = _read_response(y)
        of_curves = isinstance(y, FunctionalData)
        on_components = self._on_components(of_curves)
        lam = None if isinstance(self.lam, str) else self.lam
        options: dict[str, Any] = {"lam": lam, "penalty": self.penalty, "basis": self.basis}
        options["weights"] = sample_weight
        predictors = self._read(X, of_curves, reset=True)
        self.result_: ScalarRegression | CurveRegression
        # Small factorisations alternate between NumPy's and SciPy's thread pools.
        with single_threaded():
            if of_curves:
                self.result_ = regress_curves(predictors, y, **options)
            else:
                self.result_ = regress_scalar(
                    predictors,
                    y,
                    on_components=on_components,
                    n_components=self.n_components,
                    **options,
                )
        return self

    def _on_components(self, of_curves: bool) -> bool:
        """Check that the parameters name one model, and tell which."""
        if self.method not in ("penalized", "pca"):
            raise ValueError(f'method must be "penalized" or "pca", not {self.method!r}.')
        keywords = ["auto"] if of_curves else ["auto", "reml"]
        if isinstance(self.lam, str) and self.lam not in keywords:
            raise ValueError(
                f"For this response, lam must be a number, a dict or one of {keywords}, not "
                f"{self.lam!r}."
            )
        on_components = self.method == "pca" or self.n_components is not None
        if on_components and (of_curves or self.basis is not None or not isinstance(self.lam, str)):
            raise ValueError(
                "Regression on principal components takes a scalar response, and no lam or basis."
            )
        return on_components

    def _read(
        self, X: EstimatorInput | Predictors | Mapping[str, object], of_curves: bool, reset: bool
    ) -> Predictors:
        X = unwrap_result(X)
        if isinstance(X, Predictors):
            return X
        if issparse(X):
            raise ValueError("X must be dense, not a sparse matrix: pass its .toarray().")
        if isinstance(X, dict) or (of_curves and (is_table(X) or isinstance(X, FunctionalData))):
            return Predictors(X)
        if of_curves:
            if hasattr(X, "dtype") and np.ndim(X) == 1:
                return Predictors({getattr(X, "name", None) or "x": X})
            columns = np.asarray(X, dtype=object).reshape(len(X), -1).T
            return Predictors({f"x{number + 1}": one for number, one in enumerate(columns)})
        covariates: Any = {}
        if self.covariates is not None:
            X, covariates = _split_columns(as_pandas(X), self.covariates)
        return Predictors(read_input(self, X, reset), covariates)

    def _new(self, X: EstimatorInput | Predictors | Mapping[str, object]) -> Predictors:
        return self._read(X, isinstance(self._result, CurveRegression), reset=False)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    @property
    def _result(self) -> ScalarRegression | CurveRegression:
        check_is_fitted(self)
        return self.result_

    @property
    def coef_(self) -> FunctionalData:
        """The coefficient functions."""
        return self._result.coef

    @property
    def intercept_(self) -> float | FunctionalData:
        """The expected response when every predictor is zero."""
        result = self._result
        if isinstance(result, CurveRegression):
            return result.function(0)
        return float(result.coefficients[0])

    @property
    def covariate_coef_(self) -> Any:
        """The slopes of a scalar response on the scalar covariates."""
        import pandas as pd

        result = self._result
        if isinstance(result, CurveRegression):
            raise AttributeError("For a curve response, every coefficient is a curve of coef_.")
        return pd.Series(result.coefficients[1:], column_names(result.codings)[1:])

    @property
    def lam_(self) -> float | dict[str, float]:
        """The lambda of the one coefficient function, or of each."""
        lams = dict(zip(self._result.terms, self._result.lam.tolist(), strict=True))
        return lams if len(lams) > 1 else lams.popitem()[1]

    @property
    def n_components_(self) -> int | None:
        """The number of principal components, if the fit is on those."""
        return getattr(self._result, "n_components", None)

    def predict(
        self, X: EstimatorInput | Predictors | Mapping[str, object]
    ) -> FloatArray | FunctionalData:
        """Return the expected responses.

        Parameters
        ----------
        X : as for `fit`
            The predictors of any subjects.

        Returns
        -------
        ndarray of shape (subjects,) or FunctionalData
            Numbers, or curves in the response's space.
        """
        return self._result.predict(self._new(X))

    def predict_interval(
        self,
        X: EstimatorInput | Predictors | Mapping[str, object],
        level: float = 0.95,
        *,
        noise: bool = True,
    ) -> Band:
        """Return an interval for each subject's response.

        Parameters
        ----------
        X : as for `fit`
            The predictors of any subjects.
        level : float
            The share of responses that the intervals should hold.
        noise : bool
            True for a new response of weight 1, and False for its expectation.

        Returns
        -------
        Band
            ``lower`` and ``upper``, of shape (subjects,). For a curve response they are pointwise,
            of shape (subjects, points), at its space's ``sample_points()``.
        """
        return self._result.intervals(self._new(X), level, noise)

    def bands(
        self,
        points: ArrayLike,
        level: float = 0.95,
        *,
        simultaneous: bool = False,
        term: int | str | None = None,
    ) -> Band:
        """Return bands around the coefficient functions.

        Parameters
        ----------
        points : array of shape (points,)
            Where to evaluate them.
        level : float
            The coverage.
        simultaneous : bool
            Whether each band should hold its whole function, on all of the domain.
        term : int or str, optional
            The one coefficient function that is wanted.

        Returns
        -------
        Band
            ``lower`` and ``upper``, in the shape of ``coef_(points)``; for one term, (1, points).
        """
        return self._result.bands(points, level, simultaneous, term)

    def score(
        self,
        X: EstimatorInput | Predictors | Mapping[str, object],
        y: ArrayLike | CurvesLike,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """Return R². For a curve response, the squares are integrated over the domain.

        Parameters
        ----------
        X, y : as for `fit`
            The predictors and responses of any subjects.
        sample_weight : array of shape (subjects,), optional
            Their weights.

        Returns
        -------
        float
            1 less the squared error as a share of the squared distance from the mean of ``y``.
        """
        predicted = self.predict(X)
        if not isinstance(predicted, FunctionalData):
            return float(super().score(X, y, sample_weight))
        y = _read_response(y)
        common_labels(predicted.labels, y, "the response")
        weights = as_weights(sample_weight, len(y))
        mean = (y * (weights / weights.mean())).mean()
        return float(1 - weights @ (y - predicted).norm() ** 2 / (weights @ (y - mean).norm() ** 2))

    def summary(self) -> Summary:
        """Describe the fit, as R's ``summary`` does.

        Returns
        -------
        Summary
            It prints as text or HTML, and its ``coefficients`` and ``functions`` are DataFrames.
        """
        return self._result.summary()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        if hasattr(self, "result_"):
            bundle["text/html"] = bundle.get("text/html", "") + self.summary()._repr_html_()
        return bundle


def _read_response(y: ArrayLike | CurvesLike) -> Any:
    y = unwrap_result(as_pandas(y))
    if is_table(y) and y.shape[1] == 1:
        return y.iloc[:, 0]
    if isinstance(y, FunctionalData) or np.ma.isMaskedArray(y):
        return y
    if np.asarray(y).shape[1:] == (1,):
        return column_or_1d(y, warn=True)
    return y if np.asarray(y).ndim == 1 else read_curves(y)


def _split_columns(X: Any, covariates: Sequence[str | int]) -> tuple[Any, Any]:
    """Return the columns that hold curves, and the covariates."""
    chosen = [covariates] if isinstance(covariates, str) else list(covariates)
    if is_table(X):
        if missing := [name for name in chosen if name not in X.columns]:
            raise ValueError(f"The table has no columns {missing}, which covariates names.")
        return X.drop(columns=chosen).infer_objects(), X[chosen]
    if isinstance(X, FunctionalData) or not all(isinstance(at, int | np.integer) for at in chosen):
        raise ValueError(
            "covariates takes a table's column names, or an array's column numbers. With "
            "FunctionalData, pass fb.Predictors(curves, table) as X."
        )
    array, positions = np.asarray(X), list(map(int, chosen))
    return np.delete(array, positions, axis=1), {f"x{at}": array[:, at] for at in positions}

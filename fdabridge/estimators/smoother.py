"""Smoothing as a scikit-learn transformer."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, cast

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData, combine, is_combined
from fdabridge.data.hints import EstimatorInput, Sample
from fdabridge.estimators.inputs import read_input
from fdabridge.pca.scaling import for_each_variable
from fdabridge.smoothing.constrained import shaped_curves
from fdabridge.smoothing.fit import Weights, checked, smoothed
from fdabridge.smoothing.gaps import GapRule
from fdabridge.smoothing.linear import Smoothed
from fdabridge.spaces import BSpline, DirectSum, IntervalSpace, PenaltyLike, Space


class _Settings(NamedTuple):
    """The parameters that may differ between variables."""

    basis: IntervalSpace
    lam: float | ArrayLike | str
    penalty: PenaltyLike
    weights: Weights
    constraint: str | None


class Smoother(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn noisy values into curves in a basis. ``fit`` chooses lambda; ``transform`` keeps it.

    The output is always `FunctionalData`. Variables that are combined, or constrained, each get
    their own lambda, and come out combined. For them, every parameter but ``fill_long_gaps`` may
    be a dict by the variables' names.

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
        sample that ``fit`` saw.

    Attributes
    ----------
    lam_ : float, or dict of str to float
        The lambda that was chosen, or each variable's.
    search_ : LambdaSearch or None, or a dict of them
        The lambdas that were tried.
    space_ : Basis or DirectSum
        The space of every output: ``basis``, or under a constraint finer splines.
    gap_rules_ : tuple
        Each variable's noise and spread, by which ``transform`` judges gaps.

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
        basis: IntervalSpace | Mapping[str, IntervalSpace],
        lam: float | ArrayLike | str | Mapping[str, float | ArrayLike | str] = "reml",
        penalty: PenaltyLike | Mapping[str, PenaltyLike] = 2,
        weights: Weights | Mapping[str, Weights] = None,
        constraint: str | Mapping[str, str | None] | None = None,
        *,
        fill_long_gaps: bool = False,
    ) -> None:
        self.basis = basis
        self.lam = lam
        self.penalty = penalty
        self.weights = weights
        self.constraint = constraint
        self.fill_long_gaps = fill_long_gaps

    def fit(self, X: EstimatorInput, y: object = None) -> Self:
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

    def fit_transform(self, X: EstimatorInput, y: object = None) -> FunctionalData:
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
        data = read_input(self, X, reset=True)
        variables = _variables(data)
        settings = self._settings(list(variables))
        self.lam_: Any
        self.search_: Any
        if self._apart(data):
            fits = {}
            for (name, variable), own in zip(variables.items(), settings, strict=True):
                with _naming(name):
                    fits[name] = self._smooth(variable, own)
            self.lam_ = {name: fit.result.lam for name, fit in fits.items()}
            self.search_ = {name: fit.result.search for name, fit in fits.items()}
            curves, self.gap_rules_ = _combined(fits), tuple(f.gap_rules[0] for f in fits.values())
        else:
            result, self.gap_rules_ = self._smooth(data, settings[0])
            curves, self.lam_, self.search_ = result.data, result.lam, result.search
        self.space_ = curves.space
        return curves

    def transform(self, X: EstimatorInput) -> FunctionalData:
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
        data = read_input(self, X, reset=False)
        variables = _variables(data)
        if not isinstance(self.space_, DirectSum):
            own = self._settings(list(variables))[0]._replace(lam=self.lam_)
            # What 0.1.0 stored has no rules.
            return self._smooth(data, own, getattr(self, "gap_rules_", ()), self.space_).result.data
        names, fits = list(self.space_.names), {}
        if set(variables) != set(names):
            raise ValueError(f"The fit has the variables {names}, not {list(variables)}.")
        for at, (name, own) in enumerate(zip(names, self._settings(names), strict=True)):
            own, rule = own._replace(lam=self.lam_[name]), self.gap_rules_[at]
            with _naming(name):
                fits[name] = self._smooth(variables[name], own, [rule], self.space_.parts[at])
        return _combined(fits)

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

    def _apart(self, data: Sample) -> bool:
        """Tell whether each variable is smoothed on its own."""
        several = self.constraint is not None and data.n_variables > 1
        by_name = any(isinstance(getattr(self, key), Mapping) for key in _Settings._fields)
        return is_combined(data) or several or by_name

    def _settings(self, names: Sequence[str]) -> list[_Settings]:
        each = [for_each_variable(getattr(self, key), names, key) for key in _Settings._fields]
        return list(map(_Settings._make, zip(*each, strict=True)))

    def _smooth(
        self, data: Any, own: _Settings, rules: Sequence[GapRule] = (), space: Space | None = None
    ) -> Smoothed:
        """Smooth with one lambda. New curves come with the fit's rules and space."""
        request = checked(data, own.basis, own.lam, own.penalty, own.weights, self.fill_long_gaps)
        if len(rules) == data.n_variables:
            request = request._replace(gap_rules=tuple(rules))
        result, found = smoothed(request, own.constraint)
        if space is None:
            variables = _variables(data).values()
            found = tuple(r.with_limit(v, own.basis) for r, v in zip(found, variables, strict=True))
        elif result.latent is not None and result.data.space != space:
            assert isinstance(space, BSpline)
            curves = shaped_curves(result.latent, result.intercepts, result.slopes, space)
            result = result.replace(data=curves.replace(names=result.data.names))
        return Smoothed(result, found)


def _variables(data: Sample) -> dict[str, Any]:
    if isinstance(data, FunctionalData):
        return {name: data.variable(at) for at, name in enumerate(data.direct_sum.names)}
    return dict(data.variables) if isinstance(data, CombinedData) else {"1": data}


@contextmanager
def _naming(variable: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In the variable {variable!r}: {error}") from None


def _combined(fits: Mapping[str, Smoothed]) -> FunctionalData:
    return cast(FunctionalData, combine({name: fit.result.data for name, fit in fits.items()}))

"""A scalar response on curves and covariates: y = α + zᵀγ + Σᵥ ∫xᵥβᵥ + noise."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import EPSILON, FloatArray, check_lambda
from fdabridge._utils.hints import Labels, PerVariable
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.combined import combine
from fdabridge.data.labels import variable_position
from fdabridge.pca.scaling import for_each_variable
from fdabridge.regression.bands import Band, half_width, t_quantile, two_sided_p
from fdabridge.regression.coding import (
    CovariateCoding,
    column_names,
    design_matrix,
    learn_coding,
    require_independent,
)
from fdabridge.regression.components import regress_on_components
from fdabridge.regression.expansion import integrals
from fdabridge.regression.penalised import CurveTerm, fit_penalised
from fdabridge.regression.predictors import Predictors, as_response, as_weights, common_labels
from fdabridge.regression.scatter import residual_root
from fdabridge.regression.summary import Summary
from fdabridge.spaces import Basis
from fdabridge.spaces.penalties import PenaltyLike


class ScalarRegression(Record):
    """A fitted regression of a number on curves and covariates.

    Parameters
    ----------
    terms : tuple of str
        The names of the functional predictors.
    functions : tuple of FunctionalData
        The coefficient function of each.
    codings : tuple of CovariateCoding
        How the covariates become columns.
    coefficients : ndarray of shape (columns,)
        The intercept, and then the slope of each of those columns.
    function_errors, coefficient_errors : tuple of FunctionalData, and ndarray
        Matching rows, whose cross-products are the covariance of all the estimates.
    lam, ridge, edf : ndarray of shape (terms,)
        Each penalty is ``lam * (PEN + ridge * ∫β²)``, and leaves these degrees of freedom.
    n_components : int or None
        The number of principal components, if the fit is on those.
    fitted, residuals : ndarray of shape (subjects,)
        They add up to the response.
    noise_variance, residual_df, r_squared : float
        The noise is that of a subject with weight 1.
    """

    terms: tuple[str, ...]
    functions: tuple[FunctionalData, ...]
    codings: tuple[CovariateCoding, ...]
    coefficients: FloatArray
    function_errors: tuple[FunctionalData, ...]
    coefficient_errors: FloatArray
    lam: FloatArray
    ridge: FloatArray
    edf: FloatArray
    n_components: int | None
    fitted: FloatArray
    residuals: FloatArray
    noise_variance: float
    residual_df: float
    r_squared: float

    @property
    def coef(self) -> FunctionalData:
        """The coefficient function: one curve, with a variable for each functional predictor."""
        if len(self.terms) == 1:
            return self.functions[0]
        joint = combine(dict(zip(self.terms, self.functions, strict=True)))
        assert isinstance(joint, FunctionalData)
        return joint

    def function(self, term: int | str) -> FunctionalData:
        """Return one coefficient function, by name or position."""
        return self.functions[variable_position(term, self.terms, self)]

    def _apply(
        self, predictors: Predictors, functions: Sequence[FunctionalData], coefficients: FloatArray
    ) -> FloatArray:
        total = design_matrix(self.codings, predictors.covariates, len(predictors)) @ coefficients.T
        for curves, function in zip(predictors.select_curves(self.terms), functions, strict=True):
            total += integrals(curves.finite_array("a prediction"), curves.space, function)
        return total

    def predict(self, predictors: Predictors) -> FloatArray:
        """Return the expected response of each subject."""
        return self._apply(predictors, self.functions, self.coefficients[None])[:, 0]

    def intervals(self, predictors: Predictors, level: float = 0.95, noise: bool = True) -> Band:
        """Return limits for each subject's response, or without noise for its expectation."""
        errors = self._apply(predictors, self.function_errors, self.coefficient_errors)
        variance = np.vecdot(errors, errors) + noise * self.noise_variance
        middle, reach = self.predict(predictors), t_quantile(level, self.residual_df)
        return Band(middle - reach * np.sqrt(variance), middle + reach * np.sqrt(variance))

    def bands(
        self,
        points: Any,
        level: float = 0.95,
        simultaneous: bool = False,
        term: int | str | None = None,
    ) -> Band:
        """Return limits in the shape of ``coef(points)``, or of one term's function."""
        if term is None and len(self.terms) > 1:
            each = [self.bands(points, level, simultaneous, name) for name in self.terms]
            return Band(*(np.stack(side, axis=-1) for side in zip(*each, strict=True)))
        at = variable_position(term or 0, self.terms, self)
        reach = half_width(self.function_errors[at], self.residual_df, points, level, simultaneous)
        middle = self.functions[at](points)
        return Band(middle - reach, middle + reach)

    def summary(self) -> Summary:
        """Return tables of the scalar coefficients and of the coefficient functions."""
        import pandas as pd

        errors = np.linalg.norm(self.coefficient_errors, axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = self.coefficients / errors
        scalars = {"estimate": self.coefficients, "std. error": errors, "t": ratios}
        scalars["p"] = two_sided_p(ratios, self.residual_df)
        functions: dict[str, Any] = {"edf": self.edf, "lambda": self.lam, "ridge": self.ridge}
        if self.n_components is not None:
            functions = {"principal components": self.n_components}
        return Summary(
            "Regression of a scalar on curves",
            {
                "n": len(self.fitted),
                "R²": self.r_squared,
                "residual sd": self.noise_variance**0.5,
                "residual df": self.residual_df,
            },
            pd.DataFrame(functions, index=list(self.terms)),
            pd.DataFrame(scalars, index=column_names(self.codings)),
        )

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __repr__(self) -> str:
        return f"ScalarRegression(on {', '.join([*self.terms, *(c.name for c in self.codings)])})"


def regress_scalar(
    predictors: Predictors,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    lam: float | Mapping[str, float] | None = None,
    penalty: PenaltyLike = 2,
    basis: Any = None,
    on_components: bool = False,
    n_components: int | None = None,
) -> ScalarRegression:
    """Fit the model. `FunctionalRegression` describes the arguments; a `lam` of None is chosen."""
    if not predictors.curves:
        raise ValueError("There are no curves among the predictors, and the response is no curve.")
    response = as_response(y, len(predictors))
    common_labels(predictors.labels, y, "the response")
    weights, curves = as_weights(weights, len(response)), predictors.curves
    codings = learn_coding(predictors.covariates)
    design = design_matrix(codings, predictors.covariates, len(response))
    require_independent(design, weights, column_names(codings))
    df = int(np.count_nonzero(weights)) - design.shape[1]

    # The intercept and covariates are not penalised, so they are projected out first.
    orthonormal, upper = np.linalg.qr(design * np.sqrt(weights)[:, None])
    inverse = np.linalg.inv(upper)
    solver = inverse @ (orthonormal.T * np.sqrt(weights))
    blocks = [*(one.array("regression") for one in curves.values()), response[:, None]]
    with np.errstate(invalid="ignore"):
        slopes = [solver @ block for block in blocks]
    for one, own in zip(curves.values(), slopes, strict=False):
        if not np.isfinite(own).all():
            one.require_finite("regression")
    root = residual_root(blocks, design, np.hstack(slopes), weights)
    *reduced, target = np.split(root, np.cumsum([b.shape[1] for b in blocks[:-1]]), axis=1)
    terms = _curve_terms(curves, reduced, slopes, lam, penalty, basis)
    fit = fit_penalised(terms, target[:, 0], df)

    def as_functions(
        coefs: Sequence[FloatArray], labels: Labels | None = None
    ) -> tuple[FunctionalData, ...]:
        return tuple(
            FunctionalData(np.atleast_2d(own), term.coef_space, labels, names=one.names, copy=False)
            for own, term, one in zip(coefs, terms, curves.values(), strict=True)
        )

    def effect(rows: Sequence[FloatArray], functions: Sequence[FunctionalData]) -> FloatArray:
        triples = zip(rows, terms, functions, strict=False)
        return np.sum([integrals(own, term.space, one) for own, term, one in triples], axis=0)

    coefs = fit.coefs(fit.estimate.mean)
    edf = np.array([part.sum() for part in fit.split(fit.estimate.edf)])
    lams, ridges = np.array([(one.lam, one.ridge) for one in fit.smoothing]).T
    if on_components:
        coefs, n_components = regress_on_components(curves, design, response, weights, n_components)
        edf, lams, ridges = np.full_like(edf, n_components / len(edf)), 0 * lams, 0 * ridges
    functions = as_functions(coefs, ["beta"])
    coefficients = slopes[-1][:, 0] - effect(slopes, functions)[:, 0]
    fitted = design @ coefficients + effect(blocks, functions)[:, 0]
    residuals, residual_df = response - fitted, df - float(edf.sum())
    if residual_df < 1e-3:
        raise ValueError("This lambda fits every response exactly. Use a larger one.")
    squares = weights @ residuals**2
    total = weights @ (response - np.average(response, weights=weights)) ** 2
    deviation = np.sqrt(squares / residual_df)

    parts = zip(fit.coefs(fit.cautious.root), fit.coefs(fit.cautious.mean), coefs, strict=True)
    errors = as_functions(
        [
            np.vstack([deviation * spread, centre - own, np.zeros((len(inverse), len(own)))])
            for spread, centre, own in parts
        ]
    )
    coefficient_errors = -effect(slopes, errors).T
    coefficient_errors[-len(inverse) :] = deviation * inverse.T
    return ScalarRegression(
        terms=tuple(curves),
        functions=functions,
        codings=codings,
        coefficients=coefficients,
        function_errors=errors,
        coefficient_errors=coefficient_errors,
        lam=lams,
        ridge=ridges,
        edf=edf,
        n_components=n_components if on_components else None,
        fitted=fitted,
        residuals=residuals,
        noise_variance=float(deviation**2),
        residual_df=residual_df,
        r_squared=float(1 - squares / total) if total else 1.0,
    )


def _curve_terms(
    curves: Mapping[str, FunctionalData],
    reduced: Sequence[FloatArray],
    slopes: Sequence[FloatArray],
    lam: PerVariable[float] | None,
    penalty: PenaltyLike,
    basis: Basis,
) -> list[CurveTerm]:
    names, terms = list(curves), []
    lams, bases = for_each_variable(lam, names, "lam"), for_each_variable(basis, names, "basis")
    penalties = for_each_variable(penalty, names, "penalty")
    for at, (name, one) in enumerate(curves.items()):
        if np.abs(reduced[at]).max(initial=0) <= 1e3 * EPSILON * np.abs(slopes[at][0]).max():
            raise ValueError(
                f"The curves {name!r} are all the same, or the covariates determine them. Leave "
                "them out."
            )
        one.require_order_for(penalties[at])
        own = None if lam is None else check_lambda(lams[at])
        terms.append(CurveTerm(reduced[at], one.space, bases[at] or one.space, penalties[at], own))
    return terms

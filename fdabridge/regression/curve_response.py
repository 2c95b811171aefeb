"""A curve as the response: y(t) = α(t) + Σⱼ zⱼβⱼ(t) + Σᵥ xᵥ(t)βᵥ(t) + e(t)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import EPSILON, FloatArray, check_lambda
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.labels import variable_position
from fdabridge.pca.scaling import for_each_variable
from fdabridge.regression.bands import Band, ErrorField, half_width, t_quantile, values_throughout
from fdabridge.regression.coding import (
    CovariateCoding,
    column_names,
    design_matrix,
    learn_coding,
    require_independent,
)
from fdabridge.regression.concurrent import (
    Rule,
    Term,
    cross_products,
    expected_values,
    project,
    right_side,
    rule_for,
    sum_of_products,
    values_at,
)
from fdabridge.regression.expansion import FIRST_SPLINES, Expansion, expand
from fdabridge.regression.predictors import Predictors, as_weights, common_labels
from fdabridge.regression.risk import System, choose_lambdas
from fdabridge.regression.sandwich import error_scores, leverage
from fdabridge.regression.scatter import compress
from fdabridge.regression.summary import Summary
from fdabridge.spaces import PenaltyLike, Space

# Concurrent covariates couple all the functions, so on a grid their fit starts from fewer splines.
FIRST_CONCURRENT_SPLINES = 32
LARGEST_CONDITION = 1e13


class CurveRegression(Record):
    """A fitted regression of curves on scalar and concurrent covariates.

    Parameters
    ----------
    coef : FunctionalData
        One labelled curve for the intercept, each covariate's column and each concurrent curve.
    codings : tuple of CovariateCoding
        How the scalar covariates become columns.
    concurrent : tuple of str
        The names of the concurrent covariates.
    errors : ndarray of shape (rows, terms, size)
        Coefficients of error curves, whose cross-products are the covariance of ``coef``.
    noise : FunctionalData
        Curves in the response's space, whose cross-products are the covariance of e(t).
    lam, edf, error_df : ndarray of shape (terms,)
        Each term's lambda, the degrees of freedom that it uses, and those of its standard error.
    n_subjects : int
        The number of response curves.
    r_squared : float
        The share of the integrated variance that the model explains.
    """

    coef: FunctionalData
    codings: tuple[CovariateCoding, ...]
    concurrent: tuple[str, ...]
    errors: FloatArray
    noise: FunctionalData
    lam: FloatArray
    edf: FloatArray
    error_df: FloatArray
    n_subjects: int
    r_squared: float

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficient functions."""
        return (*column_names(self.codings), *self.concurrent)

    def function(self, term: int | str) -> FunctionalData:
        """Return one coefficient function, by name or position."""
        return self.coef[variable_position(term, self.terms, self)]

    def _errors(self, position: int) -> FunctionalData:
        return FunctionalData(self.errors[:, position], self.coef.space, copy=False)

    def _covariates(self, predictors: Predictors, nodes: FloatArray) -> list[FloatArray]:
        curves = predictors.select_curves(self.concurrent)
        rule_for(self.noise.space, [one.space for one in curves])
        design = design_matrix(self.codings, predictors.covariates, len(predictors))
        return _covariate_values(design, curves, nodes)

    def predict(self, predictors: Predictors) -> FunctionalData:
        """Return each subject's expected curve, projected on the response's space."""
        others = [one.space for one in predictors.select_curves(self.concurrent)]
        rule = rule_for(self.noise.space, [self.coef.space, *others])
        betas = values_at(self.coef.coefs, self.coef.space, rule.nodes)
        values = expected_values(self._covariates(predictors, rule.nodes), betas)
        return self.noise.adopt(project(values, rule, self.noise.space), labels=predictors.labels)

    def intervals(self, predictors: Predictors, level: float = 0.95, noise: bool = True) -> Band:
        """Return pointwise limits at the response's points, or those that draw its basis."""
        nodes = self.noise.space.sample_points()  # type: ignore[attr-defined]
        covariates = np.stack(np.broadcast_arrays(*self._covariates(predictors, nodes)), axis=-1)
        errors = values_at(self.errors.reshape(-1, self.coef.space.size), self.coef.space, nodes)
        errors = errors.reshape(*self.errors.shape[:2], -1).T
        by_node = covariates.swapaxes(0, 1)
        variance = np.vecdot(by_node @ (errors @ errors.mT), by_node).T
        variance = variance + noise * np.sum(self.noise(nodes) ** 2, axis=0)
        df = self.n_subjects - len(self.terms) if noise else self.error_df.min()
        reach = t_quantile(level, df) * np.sqrt(np.maximum(variance, 0))
        middle = self.predict(predictors)(nodes)
        return Band(middle - reach, middle + reach)

    def bands(
        self,
        points: Any,
        level: float = 0.95,
        simultaneous: bool = False,
        term: int | str | None = None,
    ) -> Band:
        """Return limits in the shape of ``coef(points)``, or of one term's function."""
        chosen = list(range(len(self.terms)))
        if term is not None:
            chosen = [variable_position(term, self.terms, self)]
        reach = [
            half_width(self._errors(at), self.error_df[at], points, level, simultaneous)
            for at in chosen
        ]
        middle = self.coef[chosen](points)
        return Band(middle - reach, middle + reach)

    def summary(self) -> Summary:
        """Return a table of the terms, with a test that each is zero throughout."""
        import pandas as pd

        heights, p_values = [], []
        for at, values in enumerate(values_throughout(self.coef)):
            field = ErrorField(self._errors(at), self.error_df[at])
            ratios = np.abs(values[field.varies]) / field.deviations[field.varies]
            heights.append(ratios.max() if len(ratios) else np.nan)
            p_values.append(field.p_value(heights[-1]) if len(ratios) else np.nan)
        columns = {"edf": self.edf, "lambda": self.lam, "largest |t|": heights}
        return Summary(
            "Regression of curves on covariates",
            {"n": self.n_subjects, "R²": self.r_squared},
            pd.DataFrame(columns | {"df of t": self.error_df, "p": p_values}, list(self.terms)),
        )

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __repr__(self) -> str:
        return f"CurveRegression(on {', '.join(self.terms)})"


def regress_curves(
    predictors: Predictors,
    y: FunctionalData,
    *,
    weights: ArrayLike | None = None,
    lam: float | Mapping[str, float] | None = None,
    penalty: PenaltyLike = 2,
    basis: Space | None = None,
) -> CurveRegression:
    """Fit the model. `FunctionalRegression` describes the arguments; a `lam` of None is chosen."""
    if y.n_variables > 1:
        raise ValueError("The response has several variables. Fit each: y.variable(name).")
    if len(y) != len(predictors):
        raise ValueError(f"There are {len(predictors)} subjects, but {len(y)} response curves.")
    common_labels(predictors.labels, y, "the response")
    y.require_order_for(penalty)
    y, weights = y.variable(0), as_weights(weights, len(y))
    codings, curves = learn_coding(predictors.covariates), list(predictors.curves.values())
    names, space = [*column_names(codings), *predictors.curves], basis or y.space
    rule = rule_for(y.space, [space, *(one.space for one in curves)])
    response = values_at(y.finite_array("regression"), y.space, rule.nodes)
    design = design_matrix(codings, predictors.covariates, len(y))
    covariates = _covariate_values(design, curves, rule.nodes)
    # The intercept is penalised at the covariates' means, so that their origins do not matter.
    means = np.array([_mean(values, rule, weights) for values in covariates])
    means[0] = 0
    covariates = [values - mean for values, mean in zip(covariates, means, strict=True)]
    # Any mixture of the nodes reveals a covariate that the others determine everywhere.
    mixed = [values @ np.sqrt(np.arange(1, values.shape[1] + 1)) for values in covariates]
    require_independent(np.column_stack(mixed), weights, names)

    splines = FIRST_CONCURRENT_SPLINES if curves else FIRST_SPLINES
    while True:
        expansion = expand(space, penalty, splines)
        functions = values_at(expansion.functions, space, rule.nodes)
        terms = [Term(values, functions.T) for values in covariates]
        system = _system(terms, expansion, rule, weights, response)
        inverse = _checked_inverse(system, system.lam_limits()[0])
        betas = system.solve(inverse, system.right)[0] @ functions
        residuals = response - expected_values(covariates, betas)
        if expansion.complete or not _lacks_fit(covariates, weights, residuals, response):
            break
        splines *= 2
    hats, error_df = leverage(covariates, weights)
    scores = error_scores(terms, rule, weights, residuals, hats)
    if lam is None:
        lams = choose_lambdas(system, scores)
    else:
        lams = np.array([check_lambda(one) for one in for_each_variable(lam, names, "lam")])
    inverse, lighter = _checked_inverse(system, lams), system.inverse(system.lighter(lams))
    coefs = system.solve(inverse, system.right)
    errors = np.vstack([system.solve(lighter, scores), system.solve(lighter, system.right) - coefs])

    noise = compress(project(residuals, rule, y.space) * np.sqrt(weights)[:, None])
    residuals -= expected_values(covariates, coefs[0] @ functions - betas)
    squares = rule.weights @ sum_of_products(residuals, residuals, weights)
    residuals = response - weights @ response / weights.sum()
    total = rule.weights @ sum_of_products(residuals, residuals, weights)
    for rows in (coefs, errors):
        rows[:, 0] -= means @ rows
    return CurveRegression(
        coef=FunctionalData(coefs[0] @ expansion.functions, space, names, names=y.names),
        codings=codings,
        concurrent=tuple(predictors.curves),
        errors=errors @ expansion.functions,
        noise=y.adopt(noise / np.sqrt(np.count_nonzero(weights) - len(names)), labels=None),
        lam=lams,
        edf=system.edf(inverse),
        error_df=error_df,
        n_subjects=int(np.count_nonzero(weights)),
        r_squared=float(1 - squares / total) if total else 1.0,
    )


def _covariate_values(
    design: FloatArray, curves: Sequence[FunctionalData], nodes: FloatArray
) -> list[FloatArray]:
    concurrent = [values_at(one.finite_array("regression"), one.space, nodes) for one in curves]
    return [*design.T[:, :, None], *concurrent]


def _mean(values: FloatArray, rule: Rule, weights: FloatArray) -> float:
    return float(np.sum(weights @ values * rule.weights) / rule.weights.sum() / weights.sum())


def _system(
    terms: Sequence[Term], expansion: Expansion, rule: Rule, weights: FloatArray, y: FloatArray
) -> System:
    right = right_side(terms, rule, weights, y).reshape(len(terms), -1)
    functions, size = terms[0].functions, right.shape[1]
    if all(term.values.shape[1] == 1 for term in terms) and np.allclose(
        (functions.T * rule.weights) @ functions, np.eye(size), 0, 1e-9
    ):
        design = np.hstack([term.values for term in terms])
        matrices = np.broadcast_to((design.T * weights) @ design, (size, len(terms), len(terms)))
    else:
        matrices = cross_products(terms, rule, weights)[None]
    return System(matrices, right, expansion.roughness)


def _checked_inverse(system: System, lams: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        try:
            inverse = system.inverse(lams)
            inflation = np.einsum("sii,sii->si", inverse, system.matrices)
            if inflation.min() >= 0 and inflation.max() < LARGEST_CONDITION:
                return inverse
        except np.linalg.LinAlgError:
            pass
    raise ValueError(
        "The data do not determine the coefficient functions everywhere: a covariate is the same "
        "for all subjects somewhere, or the basis is too large. Use a larger lambda."
    )


def _lacks_fit(
    covariates: Sequence[FloatArray], weights: FloatArray, residuals: FloatArray, y: FloatArray
) -> bool:
    """Tell whether the residuals still follow some covariate, at one node or on average."""
    floor = EPSILON * np.abs(y).max() ** 2
    for values in covariates:
        products = weights[:, None] * values * residuals
        spread = products.var(axis=0, ddof=1) + floor * np.mean((weights[:, None] * values) ** 2)
        squares = len(y) * products.mean(axis=0) ** 2 / np.maximum(spread, 1e-300)
        if (
            squares.mean() > 1.5
            or squares.max() > t_quantile(1 - 1e-3 / len(squares), len(y) - 1) ** 2
        ):
            return True
    return False

"""fda's ``fRegress``, its cross-validation and its standard errors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge.compat.objects import FdLike, as_parameter
from fdabridge.compat.regression_formula import formula_model
from fdabridge.compat.views import RView
from fdabridge.data import FunctionalData
from fdabridge.data.results import unwrap_result
from fdabridge.r.objects import FdPar
from fdabridge.r.results import FRegress, FRegressCV
from fdabridge.r.results.fregress import (
    as_covariates,
    basis_of,
    covariate_values,
    entries,
    expected,
    fine_points,
    fitted_errors,
    fitted_in,
    scalar_design,
)
from fdabridge.regression.concurrent import (
    Term,
    cross_products,
    expected_values,
    project,
    right_side,
    rule_for,
)
from fdabridge.regression.predictors import as_response, as_weights

# R's eigchk refuses normal equations whose condition number is above this.
LARGEST_CONDITION = 1e12


class _Model:
    """The checked arguments of ``fRegress``, and its normal equations."""

    def __init__(
        self,
        y: ArrayLike | FdLike,
        xfdlist: Sequence[object] | Mapping[str, object] | RView,
        betalist: Sequence[object] | Mapping[str, object] | RView,
        wt: ArrayLike | None,
    ) -> None:
        y = y.fd if isinstance(y, FdPar) else unwrap_result(y)
        self.basis = basis_of(y) if isinstance(y, FunctionalData) else None
        self.covariates = as_covariates(xfdlist, self.basis)
        self.parameters = [as_parameter(one) for one in entries(betalist)]
        count = len(self.covariates[0])
        if len(self.parameters) != len(self.covariates):
            raise ValueError("xfdlist and betalist must have the same length.")
        self.wt = self.weights = as_weights(wt, count).copy()
        pairs = list(zip(self.covariates, self.parameters, strict=True))
        self.free = [(x, par) for x, par in pairs if par.estimate]
        fixed = [(x, par.fd[0]) for x, par in pairs if not par.estimate]
        if not self.free:
            raise ValueError("Every entry of betalist has estimate=False: nothing is left to fit.")
        self.penalty = block_diag(*(_penalty(par) for _, par in self.free))
        self.y: Any
        if self.basis is None:
            self.y = as_response(np.ravel(y) if np.shape(y)[1:] == (1,) else y, count).copy()
            self.design = np.hstack([scalar_design(x, par.basis) for x, par in self.free])
            self.target = self.y - sum(scalar_design(x, basis_of(b)) @ b.coefs[0] for x, b in fixed)
            self.matrix = (self.design.T * self.weights) @ self.design + self.penalty
            self.right = self.weights * self.target @ self.design
            return
        if len(y) != count:
            raise ValueError(f"There are {len(y)} response curves, but {count} subjects.")
        y.require_finite("fRegress")
        if not np.ptp(self.wt):
            # R ignores equal weights here, so they do not change what lambda means.
            self.weights = np.ones(count)
        self.y = y.variable(0)
        self.rule = rule_for(self.basis, [s for x, par in pairs for s in (x.space, par.basis)])
        nodes = self.rule.nodes
        self.terms = [Term(covariate_values(x, nodes), par.basis(nodes)) for x, par in self.free]
        self.target = covariate_values(self.y, nodes) + np.zeros(len(nodes))
        for x, beta in fixed:
            self.target -= covariate_values(x, nodes) * beta(nodes)
        self.matrix = cross_products(self.terms, self.rule, self.weights) + self.penalty
        self.right = right_side(self.terms, self.rule, self.weights, self.target)

    def split(self, values: FloatArray) -> list[FloatArray]:
        return np.split(values, np.cumsum([par.basis.size for _, par in self.free])[:-1])

    def solve(self, inverse: FloatArray) -> FloatArray:
        coefs = inverse @ self.right
        if self.basis is not None:
            return coefs
        # Few curves leave β to the penalty. A refinement wins back the digits that squaring costs.
        gradient = self.weights * (self.target - self.design @ coefs) @ self.design
        return coefs + inverse @ (gradient - self.penalty @ coefs)

    def leverages(self, inverse: FloatArray) -> FloatArray:
        return self.weights * np.vecdot(self.design @ inverse, self.design)


def _penalty(par: FdPar) -> FloatArray:
    if not par.lambda_:
        return np.zeros((par.basis.size,) * 2)
    return par.lambda_ * (par.basis.penalty(par.Lfd) if par.penmat is None else par.penmat)


def _inverse(matrix: FloatArray) -> FloatArray:
    diagonal = np.diagonal(matrix)
    if diagonal.min() > 0:
        scale = np.outer(diagonal, diagonal) ** -0.5
        values, vectors = np.linalg.eigh(matrix * scale)
        if values[0] * LARGEST_CONDITION > values[-1]:
            return vectors / values @ vectors.T * scale
    raise ValueError(
        "The covariates do not determine the coefficients. Give betalist fewer basis functions or "
        "a larger lambda, and leave out a covariate that the others add up to."
    )


def _named_like(model: Any, items: Sequence[object]) -> Any:
    return dict(zip(model, items, strict=True)) if isinstance(model, Mapping) else tuple(items)


def fRegress(
    y: ArrayLike | FdLike,
    xfdlist: Any = None,
    betalist: Any = None,
    wt: ArrayLike | None = None,
    y2cMap: ArrayLike | None = None,
    SigmaE: ArrayLike | None = None,
    returnMatrix: bool = False,
    method: str = "fRegress",
    sep: str = ".",
    *,
    data: Any = None,
) -> Any:
    """Regress numbers on integrals of curves, or curves on scalar and concurrent covariates.

    Parameters
    ----------
    y : array of shape (n,), FunctionalData, FdPar or str
        The response, or a formula such as ``"rain ~ temperature + region"``.
    xfdlist : list or dict
        The covariates: curves in a basis, or vectors. Include ones for an intercept. After a
        formula, this is ``data``.
    betalist : list or dict
        An `fdPar` or basis for each coefficient. After a formula, it has R's default.
    wt : array of shape (n,), optional
        The weight of each subject.
    y2cMap, SigmaE : array, optional
        With both, the result has standard errors: see `fRegress_stderr`.
    returnMatrix : bool
        Not used.
    method : "fRegress" or "model"
        With "model", a formula gives a dict of arguments to edit and pass back.
    sep : str
        What joins a factor's name to its levels.
    data : dict or DataFrame, optional
        The variables of a formula.

    Returns
    -------
    FRegress or dict
        With ``betaestlist``, ``yhatfdobj`` and R's other fields.
    """
    if method not in ("fRegress", "model"):
        raise ValueError(f'method must be "fRegress" or "model", not {method!r}.')
    if isinstance(y, str):
        built = formula_model(y, xfdlist if data is None else data, sep)
        y, xfdlist = built["y"], built["xfdlist"]
        betalist = built["betalist"] if betalist is None else betalist
        if method == "model":
            weights = as_weights(wt, len(xfdlist["const"]))
            return built | {"betalist": betalist, "wt": weights}
    if xfdlist is None or betalist is None:
        raise ValueError("fRegress needs xfdlist and betalist, or a formula and its data.")
    model = _Model(y, xfdlist, betalist, wt)
    inverse = _inverse(model.matrix)
    coefs = iter(model.split(model.solve(inverse)))
    estimates = [
        FdPar(par.fd.adopt(next(coefs)[None], labels=None), par.Lfd, par.lambda_, True, par.penmat)
        if par.estimate
        else par
        for par in model.parameters
    ]
    fitted = expected(model.covariates, [par.fd for par in estimates], model.basis)
    further: dict[str, Any]
    if isinstance(fitted, FunctionalData):
        fitted = model.y.adopt(fitted.coefs)
        further = {"yfdobj": model.y, "Dmat": model.right}
    else:
        errors, kept = model.y - fitted[:, 0], 1 - model.leverages(inverse)
        with np.errstate(divide="ignore", invalid="ignore"):
            criteria = np.sum((errors / kept) ** 2), errors @ errors / kept.sum() ** 2
        further = {"yvec": model.y, "Dmat": model.right[:, None], "df": float(np.sum(1 - kept))}
        further |= {"OCV": float(criteria[0]), "GCV": float(criteria[1])}
    fit = FRegress(
        _named_like(xfdlist, model.covariates),
        _named_like(betalist, model.parameters),
        _named_like(betalist, estimates),
        fitted,
        Cmat=model.matrix,
        Cmatinv=inverse,
        wt=model.wt,
        **further,
    )
    if y2cMap is None or SigmaE is None:
        return fit
    fields = _standard_errors(fit, y2cMap, SigmaE, fewest_points=501)
    return fit.replace(bvar=fields.pop("Bvar"), **fields)


def fRegress_CV(
    y: ArrayLike | FdLike,
    xfdlist: Sequence[object] | Mapping[str, object] | RView,
    betalist: Sequence[object] | Mapping[str, object] | RView,
    wt: ArrayLike | None = None,
    CVobs: ArrayLike | None = None,
    returnMatrix: bool = False,
) -> FRegressCV:
    """Find the error of `fRegress` on each subject when it is left out.

    Parameters
    ----------
    y : array of shape (n,), FunctionalData or FdPar
        The response.
    xfdlist, betalist : list or dict
        As for `fRegress`.
    wt : array of shape (n,), optional
        The weight of each subject in the fits.
    CVobs : array of int, optional
        The subjects to leave out, from 1. By default, each.
    returnMatrix : bool
        Not used.

    Returns
    -------
    FRegressCV
        ``SSE_CV`` and ``errfd_cv``.
    """
    model = _Model(y, xfdlist, betalist, wt)
    chosen = np.arange(len(model.wt))
    if CVobs is not None:
        chosen = np.array([check_count(at, "CVobs") - 1 for at in np.ravel(CVobs).tolist()], int)
        if not len(chosen) or chosen.max() >= len(model.wt):
            raise ValueError(f"CVobs takes subjects from 1 to {len(model.wt)}, not {CVobs!r}.")
    if model.basis is None:
        inverse = _inverse(model.matrix)
        kept = 1 - model.leverages(inverse)[chosen]
        if kept.min() * LARGEST_CONDITION < 1e3:
            raise ValueError(f"Without subject {chosen[kept.argmin()] + 1} there is no fit.")
        errors = np.full(chosen.max() + 1, np.nan)
        errors[chosen] = (model.target - model.design @ model.solve(inverse))[chosen] / kept
        return FRegressCV(float(np.sum(errors[chosen] ** 2)), errors)
    errors = model.target[chosen]
    for row, at in enumerate(chosen):
        own = [Term(values[[at]], functions) for values, functions in model.terms]
        weight = model.weights[[at]]
        inverse = _inverse(model.matrix - cross_products(own, model.rule, weight))
        coefs = inverse @ (model.right - right_side(own, model.rule, weight, model.target[[at]]))
        betas = [term.functions @ part for term, part in zip(own, model.split(coefs), strict=True)]
        errors[row] -= expected_values([term.values for term in own], np.array(betas))[0]
    curves = model.y[chosen].adopt(project(errors, model.rule, model.basis))
    return FRegressCV(float(np.sum(errors**2 @ model.rule.weights)), curves)


def fRegress_stderr(
    y: FRegress, y2cMap: ArrayLike | None, SigmaE: ArrayLike, returnMatrix: bool = False
) -> FRegress:
    """Add standard errors to the result of `fRegress`.

    Parameters
    ----------
    y : FRegress
        The fit.
    y2cMap : array of shape (size, points)
        The map from a response's values to its coefficients, as `smooth_basis` gives it. For a
        scalar response it is not used.
    SigmaE : array of shape (points, points), or (n, n) for a scalar response
        The covariance of the errors.
    returnMatrix : bool
        Not used.

    Returns
    -------
    FRegress
        The fit, with ``betastderrlist``, ``YhatStderr``, ``Bvar`` and ``c2bMap``.
    """
    if not isinstance(y, FRegress):
        raise ValueError(f"fRegress_stderr takes the result of fRegress, not {type(y).__name__}.")
    errors, basis = _standard_errors(y, y2cMap, SigmaE, fewest_points=51), y.response_basis
    covariates, points = as_covariates(y.xfdlist, basis), fine_points(basis, 51) if basis else None
    spread = fitted_errors(covariates, entries(y.betaestlist), errors["Bvar"], points)
    return y.replace(YhatStderr=spread, **errors)


def _standard_errors(
    fit: FRegress, y2cMap: ArrayLike | None, SigmaE: ArrayLike | None, fewest_points: int
) -> dict[str, Any]:
    basis, parameters = fit.response_basis, entries(fit.betaestlist)
    pairs = zip(as_covariates(fit.xfdlist, basis), parameters, strict=True)
    free = [(x, par.basis) for x, par in pairs if par.estimate]
    sigma, count = as_float_array(SigmaE, "SigmaE"), len(free[0][0])
    mapping = None if y2cMap is None else as_float_array(y2cMap, "y2cMap")
    weights, inverse = as_weights(fit.wt, count), as_float_array(fit.Cmatinv, "Cmatinv")
    if basis is None:
        if sigma.shape != (count, count):
            raise ValueError(f"SigmaE must be {count} x {count}, but is {sigma.shape}.")
        c2b = inverse @ (np.hstack([scalar_design(x, own) for x, own in free]).T * weights)
        covariance = c2b @ sigma @ c2b.T
    else:
        if (
            mapping is None
            or mapping.shape[0] != basis.size
            or mapping.shape[1:] * 2 != sigma.shape
        ):
            raise ValueError(f"y2cMap must be {basis.size} x points, and SigmaE points x points.")
        # R sums over even points here, with the full weight on both ends.
        nodes = fine_points(basis)
        functions = basis(nodes).T * (nodes[1] - nodes[0])
        weights = weights if np.ptp(weights) else np.ones(count)
        products = [
            (own(nodes).T[:, None] * functions).reshape(-1, len(nodes)) @ (x(nodes).T * weights)
            for x, own in free
        ]
        c2b = inverse @ np.vstack(products).reshape(-1, basis.size * count)
        spread = (mapping @ sigma @ mapping.T) @ c2b.reshape(-1, basis.size, count)
        covariance = spread.reshape(c2b.shape) @ c2b.T
    curves, start = [], 0
    for par in parameters:
        points = fine_points(basis, fewest_points) if basis else fine_points(par.basis)
        values = par.basis(points)[:, : par.basis.size * par.estimate]
        block = slice(start, start := start + values.shape[1])
        variances = np.maximum(np.vecdot(values @ covariance[block, block], values), 0)
        curves.append(fitted_in(par.basis, points, np.sqrt(variances)[None]))
    fields = {"betastderrlist": tuple(curves), "Bvar": covariance, "c2bMap": c2b}
    return fields | {"y2cMap": mapping, "SigmaE": sigma}

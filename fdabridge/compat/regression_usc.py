"""fda.usc's regression on principal components."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import EPSILON, FloatArray, as_float_array, check_count, check_lambda
from fdabridge.compat.usc_data import FdataLike, as_fdata
from fdabridge.compat.usc_pca import P_penalty, fdata2pc
from fdabridge.data import FunctionalData
from fdabridge.r.language import call, symbol
from fdabridge.r.mapping import from_tree
from fdabridge.r.mapping.lm import lm_tree
from fdabridge.r.results import FdataComp, FregreFd, FregrePcCv
from fdabridge.r.results.fregre_fd import coefficient_table, design_of
from fdabridge.r.results.usc import usc_step
from fdabridge.r.tree import named_list, numeric
from fdabridge.regression.predictors import as_response, as_weights

# What each criterion adds to the log of the mean squared residual, for k degrees of freedom.
CHARGES: dict[str, Callable[[float, int], float]] = {
    "AIC": lambda k, n: 2 * k / n,
    "AICc": lambda k, n: 2 * k / (n - k - 2),
    "SIC": lambda k, n: np.log(n) * k / n,
    "SICc": lambda k, n: np.log(n) * k / (n - k - 2),
    "HQIC": lambda k, n: 2 * np.log(np.log(n)) * k / n,
}


class _Fit(NamedTuple):
    design: FloatArray
    inverse: FloatArray
    coefficients: FloatArray
    residuals: FloatArray
    df: float


def _least_squares(
    comp: FdataComp, numbers: Sequence[int], y: FloatArray, weights: FloatArray, penalty: Any = 0
) -> _Fit:
    """Fit the scores of some components, under a penalty matrix for all of them."""
    at = np.array(numbers) - 1
    assert comp.x is not None
    if len(y) <= len(at) + 1 or comp.d[at].min() <= 100 * EPSILON * comp.d[0]:
        raise ValueError(
            f"The {len(y)} curves are too few, or too alike, for components {numbers}."
        )
    design = np.column_stack([np.ones(len(y)), comp.x[:, at]])
    matrix = plain = (design.T * weights) @ design
    if np.ndim(penalty):
        matrix = plain + np.pad(penalty[np.ix_(at, at)], (1, 0))
    scale = np.outer(*[np.diagonal(matrix) ** -0.5] * 2)
    inverse = np.linalg.inv(matrix * scale) * scale
    coefficients = inverse @ (weights * y @ design)
    df = float(np.vdot(inverse, plain)) if np.ndim(penalty) else len(at) + 1
    return _Fit(design, inverse, coefficients, y - design @ coefficients, df)


def _component_penalty(comp: FdataComp, lam: float, P: ArrayLike) -> Any:
    """Return λ times the roughness of the components, scaled by the step as fda.usc scales it."""
    if not lam:
        return 0
    matrix, grid = np.array(as_float_array(P, "P"), ndmin=1), as_fdata(comp.mean)[1]
    if matrix.ndim == 1:
        power = 2 * len(np.trim_zeros(matrix, "b")) - 1
        matrix = P_penalty(grid.points, matrix) * usc_step(grid) ** (2 * power)
    return lam * comp.rotation.coefs @ matrix @ comp.rotation.coefs.T


def _curves_of(fdataobj: Any) -> FunctionalData:
    return as_fdata(fdataobj.fdataobj if isinstance(fdataobj, FdataComp) else fdataobj)[0]


def fregre_pc(
    fdataobj: FdataLike | FdataComp,
    y: ArrayLike,
    l: ArrayLike | None = None,  # noqa: E741
    lambda_: float = 0,
    P: ArrayLike = (0, 0, 1),
    weights: ArrayLike | None = None,
) -> FregreFd:
    """Regress a number on some principal components of curves.

    Parameters
    ----------
    fdataobj : FunctionalData, array of shape (n, points), or FdataComp
        Curves on a grid, or their components.
    y : array of shape (n,)
        The response.
    l : int or array of int, optional
        The numbers of the components, from 1: by default 1 to 3, or those of an `FdataComp`.
    lambda_ : float or True
        It smooths the curves as in `fdata2pc`, and penalises the coefficient function. With True,
        that penalty is a quarter of the first squared singular value.
    P : array
        The weights for `P_penalty`, or a (points, points) matrix.
    weights : array of shape (n,), optional
        The weight of each subject.

    Returns
    -------
    FregreFd
        With ``beta_est``, ``coefficients``, ``fitted_values``, ``r2`` and R's other fields.
    """
    import pandas as pd

    curves, given = _curves_of(fdataobj), isinstance(fdataobj, FdataComp)
    response, weights = as_response(y, len(curves)), as_weights(weights, len(curves))
    default = getattr(fdataobj, "l", (1, 2, 3))
    numbers = [
        check_count(int(one[2:]) if isinstance(one, str) else one, "An entry of l")
        for one in np.ravel(default if l is None else l).tolist()
    ]
    if not numbers or len(set(numbers)) < len(numbers):
        raise ValueError(f"l must name each component once, but is {numbers}.")
    lam = float(lambda_) if isinstance(lambda_, bool) else check_lambda(lambda_)
    comp: Any = fdataobj if given else fdata2pc(curves, max(numbers), lambda_=lam, P=P)
    if comp.x is None or max(numbers) > len(comp.rotation):
        raise ValueError(f"This fdata.comp lacks component {max(numbers)}: pass its curves.")
    lam = comp.d[0] ** 2 / 4 if lambda_ is True else lam
    fit = _least_squares(comp, numbers, response, weights, _component_penalty(comp, lam, P))
    names, df = [f"PC{number}" for number in numbers], len(response) - fit.df
    squares, fitted = fit.residuals @ fit.residuals, response - fit.residuals
    columns, covariance = (
        ["Intercept" if lam else "(Intercept)", *names],
        squares / df * fit.inverse,
    )
    hat = fit.design @ fit.inverse @ fit.design.T
    if lam:
        parts = {"residuals": fit.residuals, "fitted.values": fitted, "x": fit.design}
        parts |= {"y": response, "rank": np.array(fit.df), "df.residual": np.array(df)}
        listed = {name: numeric(part) for name, part in parts.items()}
        named = {"coefficients": numeric(fit.coefficients, dimnames=[columns])}
        lm = named_list(named | listed, ["lm"])
        further = {
            "scoefs": coefficient_table(fit.coefficients, covariance, df, columns),
            "H": hat * weights,
        }
    else:
        lm = lm_tree(fit.design, names, response, weights)
        further = {"weights": weights.copy(), "P": np.array(P, float), "XX": fit.design, "H": hat}
    beta = fit.coefficients[1:] @ comp.rotation.coefs[np.array(numbers) - 1]
    return FregreFd(
        call=call("fregre.pc", fdataobj=symbol("fdataobj"), y=symbol("y"), l=numeric(numbers)),
        coefficients=pd.Series(fit.coefficients, columns),
        residuals=fit.residuals,
        fitted_values=fitted,
        beta_est=curves.adopt(beta[None], labels=None).replace(
            names=curves.names._replace(title="beta.est")
        ),
        df_residual=df,
        r2=float(1 - squares / (len(response) * response.var())),
        sr2=float(squares / df),
        Vp=covariance,
        l=np.array(numbers, float),
        lambda_=float(lam),
        fdata_comp=comp,
        lm=from_tree(lm),
        fdataobj=curves,
        y=response.copy(),
        **further,
    )


def fregre_pc_cv(
    fdataobj: FdataLike | FdataComp,
    y: ArrayLike,
    kmax: int | ArrayLike = 8,
    lambda_: float | ArrayLike = 0,
    P: ArrayLike = (0, 0, 1),
    criteria: str = "SIC",
    weights: ArrayLike | None = None,
) -> FregrePcCv:
    """Choose the components and lambda of `fregre_pc`.

    Parameters
    ----------
    fdataobj : FunctionalData, array of shape (n, points), or FdataComp
        Curves on a grid.
    y : array of shape (n,)
        The response.
    kmax : int or array of int
        The first ``kmax`` components enter one at a time, the most useful first. With an array,
        those up to its largest entry enter in their own order.
    lambda_ : float, array or True
        The candidates; with True, fda.usc's own ten.
    P : array
        As for `fregre_pc`.
    criteria : "SIC", "SICc", "AIC", "AICc", "HQIC" or "CV"
        What is minimised.
    weights : array of shape (n,), optional
        The weight of each subject.

    Returns
    -------
    FregrePcCv
        The model ``fregre_pc``, with ``pc_opt``, ``lambda_opt``, ``PC_order`` and ``MSC_order``.
    """
    if criteria not in (*CHARGES, "CV"):
        raise ValueError(f"criteria must be one of {[*CHARGES, 'CV']}, not {criteria!r}.")
    curves, count = _curves_of(fdataobj), check_count(np.asarray(kmax).max().item(), "kmax")
    response, weights = as_response(y, len(curves)), as_weights(weights, len(curves))
    candidates = (
        _default_lambdas(curves, P)
        if lambda_ is True
        else np.ravel(0 if lambda_ is False else lambda_)
    )
    lams = [check_lambda(lam) for lam in candidates.tolist()]
    orders, values = np.zeros((2, len(lams), count))
    for row, lam in enumerate(lams):
        if criteria == "CV":
            others = [np.arange(len(curves)) != at for at in range(len(curves))]
            comps = [fdata2pc(curves[kept], count, lambda_=lam, P=P) for kept in others]
            judge = partial(_leave_one_out, comps, curves.coefs, response, weights)
        else:
            comp = fdata2pc(curves, count, lambda_=lam, P=P)
            penalty = _component_penalty(comp, lam, P)
            judge = partial(_information, CHARGES[criteria], comp, penalty, response, weights)
        chosen: list[int] = []
        for step in range(count):
            left = [number for number in range(1, count + 1) if number not in chosen]
            tried = {
                one: judge([*chosen, one]) for one in (left[:1] if np.size(kmax) > 1 else left)
            }
            chosen.append(min(tried, key=tried.__getitem__))
            orders[row, step], values[row, step] = chosen[-1], tried[chosen[-1]]
    row, step = divmod(int(values.argmin()), count)
    best = orders[row, : step + 1]
    fit = fregre_pc(curves, response, best, lams[row], P, weights)
    return FregrePcCv(fit, best, lams[row], orders, values)


def _default_lambdas(curves: FunctionalData, P: ArrayLike) -> FloatArray:
    """Return even steps up to √λ, for the λ at which I + λP is as large as XᵀX."""
    matrix = as_float_array(P, "P") if np.ndim(P) == 2 else P_penalty(curves.points, P)
    size = np.sum((curves.coefs.T @ curves.coefs) ** 2)
    roots = np.roots([np.sum(matrix**2), 2 * np.trace(matrix), len(matrix) - size])
    return np.linspace(0, np.sqrt(roots.real.max(initial=0)), 10)


def _information(
    charge: Callable[[float, int], float],
    comp: FdataComp,
    penalty: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    numbers: Sequence[int],
) -> float:
    fit = _least_squares(comp, numbers, y, weights, penalty)
    return float(np.log(np.mean(fit.residuals**2)) + charge(fit.df, len(y)))


def _leave_one_out(
    comps: Sequence[FdataComp],
    rows: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    numbers: Sequence[int],
) -> float:
    """Return fda.usc's criterion, which divides each error by the residual degrees of freedom."""
    errors = []
    for at, comp in enumerate(comps):
        fit = _least_squares(comp, numbers, np.delete(y, at), np.delete(weights, at))
        errors.append(y[at] - design_of(comp, numbers, rows[[at]])[0] @ fit.coefficients)
    return float(np.mean(np.square(errors)) / (len(y) - len(numbers) - 2) ** 2)

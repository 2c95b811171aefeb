"""fda's monotone and positive smoothing.

R minimises the mean weighted squared error plus lambda times the roughness of W. `smooth` takes
the sum, so its lambda is R's times the number of points.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.compat.objects import BasisLike, FdLike, LfdLike, as_fd, as_parameter, from_columns
from fdabridge.data import FunctionalData
from fdabridge.linalg.roots import dense
from fdabridge.r.results.constrained import MonFd, PosFd
from fdabridge.smoothing import SmoothResult
from fdabridge.smoothing.batches import Coordinates
from fdabridge.smoothing.constrained import fit_shaped, shaped_curves
from fdabridge.smoothing.exp_integral import Exp, ExpIntegral, exp_derivative, exp_integral
from fdabridge.smoothing.fit import checked
from fdabridge.spaces import IntervalSpace
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.operators import as_operator


class _Fit(NamedTuple):
    """A fit with a row for each curve and variable, and its inputs in R's order of the points."""

    result: SmoothResult
    #: The coefficients of the intercept or covariates.
    beta: FloatArray
    points: FloatArray
    rows: FloatArray
    weights: FloatArray
    #: The data as they were given.
    source: FunctionalData


def _fit(
    argvals: ArrayLike,
    y: ArrayLike,
    WfdParobj: BasisLike,
    wtvec: ArrayLike | None,
    constraint: str,
    zmat: FloatArray | None,
) -> _Fit:
    parameter, points = as_parameter(WfdParobj), as_points(argvals, "argvals").ravel()
    values, labels = from_columns(y, len(points), "y")
    weights = np.ones(len(points)) if wtvec is None else as_float_array(wtvec, "wtvec").ravel()
    if len(weights) != len(points):
        raise ValueError(f"wtvec must hold {len(points)} weights, one a point.")
    # As in R's lists, the curves of one variable come together.
    rows = np.atleast_3d(values).transpose(2, 0, 1).reshape(-1, len(points))
    order = np.argsort(points, kind="stable")
    data = FunctionalData(rows[:, order], points[order], labels if values.ndim == 2 else None)
    lam = parameter.lambda_ * len(points)
    request = checked(data, parameter.basis, lam, parameter.Lfd, weights[order], True)
    result, beta, _ = fit_shaped(request, constraint, None if zmat is None else zmat[order])
    source = FunctionalData(values, points, labels)
    result = result.replace(penalty=parameter.Lfd, source=source, weights=request.weights)
    return _Fit(result, beta, points, rows, weights, source)


def _by_variable(rows: FloatArray | None, source: FunctionalData) -> Any:
    """Turn a row for each curve and variable into a row a curve, with variables last."""
    if rows is None or not source.shape[2:]:
        return rows
    return np.moveaxis(rows.reshape(source.n_variables, len(source), *rows.shape[1:]), 0, -1)


def _result(fit: _Fit) -> SmoothResult:
    """Return the smooth in the shape of the data."""
    result, source = fit.result, fit.source
    if not source.shape[2:]:
        return result
    assert result.latent is not None
    names = ("df", "gcv", "intercepts", "slopes", "converged")
    each = {name: _by_variable(getattr(result, name), source) for name in names}
    latent = source.adopt(_by_variable(result.latent.coefs, source), result.latent.space)
    curves = shaped_curves(latent, each["intercepts"], each["slopes"])
    return result.replace(data=curves, latent=latent, **each)


def _r_lists(fit: _Fit, linear: FloatArray) -> dict[str, Any]:
    """Return R's ``Flist`` and ``y2cMap``: an entry for each curve, or just that of a lone one."""
    result, count = fit.result, len(fit.points)
    assert result.latent is not None
    basis, coefs = result.latent.space, result.latent.coefs
    assert isinstance(basis, IntervalSpace)
    if result.slopes is None:
        fitted, jacobian = Exp(fit.points, basis.evaluate).linearise(coefs)
    else:
        fitted, jacobian = ExpIntegral(basis, fit.points).linearise(coefs)
        fitted = fit.beta @ linear.T + result.slopes[:, None] * fitted
        jacobian *= result.slopes[:, None, None]
    penalty = result.lam * dense(basis.penalty(result.penalty)) if result.lam else 0 * basis.gram()
    criteria, maps = [], []
    for own, values, curve, design in zip(coefs, fit.rows, fitted, jacobian, strict=True):
        weights, residuals = fit.weights * ~np.isnan(values), np.nan_to_num(values - curve)
        gradient = 2 * (penalty @ own - (weights * residuals) @ design) / count
        criterion = (weights @ residuals**2 + own @ penalty @ own) / count
        size = np.linalg.norm(gradient) / (np.sqrt(basis.size) if result.slopes is None else 1)
        criteria.append({"f": criterion, "grad": gradient[:, None], "norm": size})
        whole = np.hstack([design, linear])
        normal = whole.T * weights @ whole + np.pad(penalty, (0, linear.shape[1]))
        maps.append(np.linalg.lstsq(normal, whole.T * weights)[0][: basis.size])
    lists = {"Flist": criteria, "y2cMap": maps}
    return {name: own[0] if len(own) == 1 else own for name, own in lists.items()}


def smooth_monotone(
    argvals: ArrayLike,
    y: ArrayLike,
    WfdParobj: BasisLike,
    wtvec: ArrayLike | None = None,
    zmat: ArrayLike | None = None,
    conv: float = 1e-4,
    iterlim: int = 50,
    active: ArrayLike | None = None,
    dbglev: int = 1,
) -> MonFd:
    """Fit monotone curves β₀ + β₁∫exp W to the columns of ``y``.

    Parameters
    ----------
    argvals : array of shape (points,)
        The points.
    y : array of shape (points,), (points, curves) or (points, curves, variables)
        The values.
    WfdParobj : fdPar, fd or basis
        The basis of W, its penalty and lambda. No starting values are needed, and none are used.
    wtvec : array of shape (points,), optional
        The weights of the points.
    zmat : array of shape (points, covariates), optional
        Covariates, which stand in place of β₀.
    conv, iterlim : float, int
        Not used: every fit runs to convergence.
    active : array of bool, optional
        Which coefficients of W are fitted. One B-spline's may be held, which fixes only the level
        that W shares with β₁.
    dbglev : int
        Not used: nothing is printed.

    Returns
    -------
    MonFd
        With ``Wfdobj``, ``beta``, ``yhatfd``, ``Flist``, ``y2cMap``, ``argvals`` and ``y``.
    """
    count = np.size(argvals)
    if zmat is not None:
        zmat = as_float_array(zmat, "zmat")
        if len(zmat) != count or not np.isfinite(zmat).all():
            raise ValueError(f"zmat must have {count} rows of finite numbers, one a point.")
        zmat = zmat.reshape(count, -1)
    fit = _fit(argvals, y, WfdParobj, wtvec, "monotone", zmat)
    if active is not None and not np.all(active):
        fit = fit._replace(result=_holding(fit.result, as_parameter(WfdParobj).fd, active))
    coefs = None if zmat is None else _by_variable(fit.beta, fit.source).swapaxes(0, 1)
    lists = _r_lists(fit, np.ones((count, 1)) if zmat is None else zmat)
    return MonFd.of(_result(fit), zmat_coefs=coefs, **_given(fit, y), **lists)


def _holding(result: SmoothResult, start: FunctionalData, active: ArrayLike) -> SmoothResult:
    """Move W's level into β₁, so that the inactive coefficient keeps its starting value."""
    latent, held = result.latent, np.flatnonzero(~np.asarray(active, dtype=bool))
    assert latent is not None and result.slopes is not None
    one = Coordinates(latent.space, result.penalty if result.lam else None).constant  # type: ignore[arg-type]
    if np.size(active) != latent.space.size or len(held) > 1 or one is None or not one[held[0]]:
        raise ValueError(
            f"active must be {latent.space.size} truth values, and can hold only the one "
            "coefficient that fixes the level of W. To hold others, run smooth.monotone in live R."
        )
    wanted = start.coefs[:, held[0]].T.ravel()
    wanted = wanted if len(wanted) == len(latent) else 0.0
    shifts = (wanted - latent.coefs[:, held[0]]) / one[held[0]]
    shifted = latent.adopt(latent.coefs + np.outer(shifts, one))
    return result.replace(latent=shifted, slopes=result.slopes * np.exp(-shifts))


def _given(fit: _Fit, y: ArrayLike) -> dict[str, FloatArray]:
    values = as_float_array(y, "y").copy()
    return {"argvals": fit.points.copy(), "y": values[:, None] if values.ndim == 1 else values}


def smooth_pos(
    argvals: ArrayLike,
    y: ArrayLike,
    WfdParobj: BasisLike,
    wtvec: ArrayLike | None = None,
    conv: float = 1e-4,
    iterlim: int = 50,
    dbglev: int = 1,
) -> PosFd:
    """Fit positive curves exp W to the columns of ``y``.

    Parameters
    ----------
    argvals : array of shape (points,)
        The points.
    y : array of shape (points,), (points, curves) or (points, curves, variables)
        The values.
    WfdParobj : fdPar, fd or basis
        The basis of W, its penalty and lambda. No starting values are needed, and none are used.
    wtvec : array of shape (points,), optional
        The weights of the points.
    conv, iterlim : float, int
        Not used: every fit runs to convergence.
    dbglev : int
        Not used: nothing is printed.

    Returns
    -------
    PosFd
        With ``Wfdobj``, ``Flist``, ``argvals`` and ``y``.
    """
    fit = _fit(argvals, y, WfdParobj, wtvec, "positive", None)
    criteria = _r_lists(fit, np.empty((len(fit.points), 0)))["Flist"]
    return PosFd.of(_result(fit), Flist=criteria, **_given(fit, y))


def _latent(Wfdobj: FdLike) -> FunctionalData:
    if isinstance(Wfdobj, SmoothResult) and Wfdobj.latent is not None:
        return Wfdobj.latent
    return as_fd(Wfdobj)


def eval_monfd(
    evalarg: ArrayLike, Wfdobj: FdLike, Lfdobj: LfdLike = 0, returnMatrix: bool = False
) -> FloatArray:
    """Evaluate ∫exp W, from the start of the domain, or a derivative of it.

    Parameters
    ----------
    evalarg : array of shape (points,)
        The points.
    Wfdobj : fd
        The functions W.
    Lfdobj : int or Lfd
        The order of the derivative, or any differential operator.
    returnMatrix : bool
        Not used: the result is never sparse.

    Returns
    -------
    ndarray of shape (points, curves) or (points, curves, variables)
        The values, without β₀ and β₁.
    """
    latent, points = _latent(Wfdobj), as_points(evalarg, "evalarg").ravel()

    def derivative(order: int) -> FloatArray:
        return exp_derivative(latent, points, order - 1) if order else exp_integral(latent, points)

    return _applied(Lfdobj, derivative, points, latent)


def eval_posfd(evalarg: ArrayLike, Wfdobj: FdLike, Lfdobj: LfdLike = 0) -> FloatArray:
    """Evaluate exp W, or a derivative of it.

    Parameters
    ----------
    evalarg : array of shape (points,)
        The points.
    Wfdobj : fd
        The functions W.
    Lfdobj : int or Lfd
        The order of the derivative, or any differential operator. Beyond the first derivative R
        returns exp W times that derivative of W, and this the true one.

    Returns
    -------
    ndarray of shape (points, curves) or (points, curves, variables)
        The values.
    """
    latent, points = _latent(Wfdobj), as_points(evalarg, "evalarg").ravel()
    return _applied(Lfdobj, partial(exp_derivative, latent, points), points, latent)


def _applied(
    Lfdobj: Any, derivative: Callable[[int], FloatArray], points: FloatArray, latent: FunctionalData
) -> FloatArray:
    """Apply an operator to curves whose plain derivatives are known, in R's orientation."""
    columns = as_operator(Lfdobj).apply(
        lambda order: derivative(order).swapaxes(0, 1).reshape(len(points), -1), points
    )
    return columns.reshape(len(points), len(latent), *latent.shape[2:])

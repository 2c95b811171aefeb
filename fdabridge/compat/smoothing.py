"""fda's smoothing functions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray, as_float_array, check_lambda
from fdabridge.compat.objects import as_basis, as_parameter, fdPar, from_columns, named
from fdabridge.compat.results import Result
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.r.mapping import to_tree
from fdabridge.smoothing import SmoothResult, smooth
from fdabridge.smoothing.shared_points import SharedPoints
from fdabridge.spaces import BSpline, Grid
from fdabridge.spaces.axis import as_points

# Over the width of the domain: the lambda with which R all but interpolates.
INTERPOLATING = 3e-8


def _smooth(argvals: Any, y: Any, parameter: Any, lam: float, wtvec: Any) -> SmoothResult:
    argvals = np.arange(1, len(y) + 1) if argvals is None else argvals
    values, labels = from_columns(y, len(argvals), "y")
    penalty = parameter.Lfd if parameter.penmat is None else parameter.penmat
    if np.ndim(argvals) == 2 and np.shape(argvals)[1] > 1:
        data = IrregularData.from_lists(values, np.transpose(argvals), labels)
        return smooth(data, parameter.basis, lam, penalty, wtvec)
    grid = Grid(np.ravel(argvals) if np.ndim(argvals) == 2 else argvals)
    if wtvec is not None:
        wtvec = _weights(wtvec, grid)
        order = np.argsort(grid.points, kind="stable")
        values, wtvec = values[:, order], wtvec[order]
        grid = Grid(grid.display(grid.points[order]))
    return smooth(FunctionalData(values, grid, labels), parameter.basis, lam, penalty, wtvec)


def _weights(wtvec: Any, grid: Grid) -> FloatArray:
    weights = as_float_array(wtvec, "wtvec")
    diagonal = weights.shape == (grid.size,) * 2 and np.array_equal(
        weights, np.diag(weights.diagonal())
    )
    weights = weights.diagonal() if diagonal else weights.ravel()
    if len(weights) != grid.size or not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError(f"wtvec must hold {grid.size} weights that are not negative, one a point.")
    return weights


def smooth_basis(
    argvals: Any = None, y: Any = None, fdParobj: Any = None, wtvec: Any = None, fdnames: Any = None
) -> Result:
    """Smooth the columns of ``y``. The result has ``fd``, ``df``, ``gcv``, ``SSE`` and so on."""
    if y is None or fdParobj is None:
        raise ValueError("smooth_basis needs the values y, and a basis or fdPar.")
    parameter = as_parameter(fdParobj)
    result = _smooth(argvals, y, parameter, parameter.lambda_, wtvec)
    result = replace(result, data=named(result.data, fdnames))
    fields = {
        "fd": result.data,
        "df": result.df,
        "gcv": result.gcv,
        "beta": None,
        "SSE": result.sse,
        "penmat": partial(result.penalty_matrix),
        "y2cMap": partial(_coefficient_map, result, argvals),
        "argvals": argvals,
        "y": y,
    }
    return Result("fdSmooth", fields, partial(to_tree, result))


def _coefficient_map(result: SmoothResult, argvals: Any) -> FloatArray | None:
    matrix = result.coefficient_map()
    if matrix is None or argvals is None:
        return matrix
    return matrix[:, np.argsort(np.argsort(as_points(argvals).ravel(), kind="stable"))]


def Data2fd(
    argvals: Any = None,
    y: Any = None,
    basisobj: Any = None,
    nderiv: int | None = None,
    lambda_: float | None = None,
    fdnames: Any = None,
) -> FunctionalData:
    """All but interpolate the columns of ``y``, by default with a cubic spline."""
    if y is None:
        argvals, y = None, argvals
    if argvals is None:
        argvals = np.linspace(*((0, 1) if basisobj is None else as_basis(basisobj).domain), len(y))
    elif np.size(argvals) > np.size(y):
        argvals, y = y, argvals
    points = np.unique(as_points(argvals))
    if len(points) < 2:
        raise ValueError("Data2fd needs at least two different points.")
    basisobj = BSpline(points[[0, -1]], knots=points) if basisobj is None else basisobj
    lambda_ = INTERPOLATING / np.ptp(points) if lambda_ is None else lambda_
    return smooth_basis(argvals, y, fdPar(basisobj, nderiv, lambda_), fdnames=fdnames).fd


def lambda2gcv(log10lambda: float, argvals: Any, y: Any, fdParobj: Any, wtvec: Any = None) -> Any:
    """Return each curve's GCV at a lambda, which is given by its logarithm."""
    return _smooth(argvals, y, as_parameter(fdParobj), 10.0**log10lambda, wtvec).gcv


def _problem(argvals: Any, basisobj: Any, wtvec: Any, penalty: Any) -> SharedPoints:
    weights = None if wtvec is None else _weights(wtvec, Grid(argvals))
    return SharedPoints(argvals, as_basis(basisobj), penalty, weights)


def lambda2df(
    argvals: Any, basisobj: Any, wtvec: Any = None, Lfdobj: Any = None, lambda_: float = 0
) -> float:
    """Return the degrees of freedom of a smooth."""
    problem = _problem(argvals, basisobj, wtvec, 2 if Lfdobj is None else Lfdobj)
    return problem.count - float(problem.freedom(check_lambda(lambda_)))


def df2lambda(
    argvals: Any, basisobj: Any, wtvec: Any = None, Lfdobj: Any = 0, df: float | None = None
) -> float:
    """Return the lambda that gives a smooth these degrees of freedom."""
    from scipy.optimize import brentq

    problem = _problem(argvals, basisobj, wtvec, Lfdobj)
    if df is None or df >= problem.basis.size:
        return 0.0
    fewest, most = problem.n_free, problem.frame.shape[1]
    if not fewest < df < most:
        raise ValueError(
            f"With these points and this penalty, df lies between {fewest} and {most}."
        )

    def excess(log: float) -> float:
        return problem.count - float(problem.freedom(np.exp(log))) - df

    logs = np.log(problem.halving)
    return float(np.exp(brentq(excess, logs.min() - 40, logs.max() + 40, xtol=1e-13)))

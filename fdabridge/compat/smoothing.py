"""fda's smoothing functions: each curve minimises (y − Φc)ᵀW(y − Φc) + λ cᵀRc."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge._utils.hints import LabelArray, Labels
from fdabridge.compat.bases import create_bspline_basis
from fdabridge.compat.evaluation import inprod
from fdabridge.compat.objects import (
    BasisLike,
    FdLike,
    FdNames,
    LfdLike,
    as_basis,
    as_fd,
    as_parameter,
    as_vector,
    fdPar,
    from_columns,
    named,
)
from fdabridge.compat.weighted_smoothing import read_weights, smooth_with_matrix
from fdabridge.data import FunctionalData
from fdabridge.data.functional import concatenate
from fdabridge.data.irregular import IrregularData
from fdabridge.r.objects import FdPar
from fdabridge.r.results import FdSmooth
from fdabridge.smoothing import SmoothResult, smooth
from fdabridge.spaces import Basis, Grid
from fdabridge.spaces.axis import as_points

# Over the width of the domain: the lambda with which R all but interpolates.
INTERPOLATING = 3e-8


def smooth_basis(
    argvals: ArrayLike | None = None,
    y: ArrayLike | None = None,
    fdParobj: BasisLike | None = None,
    wtvec: ArrayLike | None = None,
    fdnames: FdNames = None,
) -> FdSmooth:
    """Fit curves in a basis to noisy values, by least squares with a roughness penalty.

    Parameters
    ----------
    argvals : array of shape (points,) or (points, n), optional
        The points, or a column of them for each curve. By default 1, 2, 3 and so on.
    y : array of shape (points,), (points, n) or (points, n, variables)
        The values, with a column for each curve. NaN leaves one out.
    fdParobj : FdPar or Basis
        The basis with its penalty and lambda. A basis alone has no penalty.
    wtvec : array of shape (points,) or (points, points), optional
        A weight for each point, or the inverse covariance of the errors.
    fdnames : sequence of three, optional
        What the argument, the curves and the values are called.

    Returns
    -------
    FdSmooth
        ``fd`` has the curves, ``df`` the degrees of freedom, ``gcv`` each curve's generalised
        cross-validation score, ``SSE`` the total squared error, and ``y2cMap`` the matrix from
        values to coefficients. It is also a `SmoothResult`.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from fdabridge.compat import create_bspline_basis, fdPar, smooth_basis
    >>> growth = fb.datasets.load_growth().height
    >>> rough = fdPar(create_bspline_basis([1, 18], 12), 2, lambda_=0.1)
    >>> round(smooth_basis(growth.points, growth.coefs.T, rough).df, 2)
    10.07
    """
    if y is None or fdParobj is None:
        raise ValueError("smooth_basis needs the values y, and a basis or fdPar.")
    parameter, count = as_parameter(fdParobj), len(np.atleast_1d(y))
    points = np.arange(1, count + 1) if argvals is None else as_vector(argvals)
    values, labels = from_columns(y, len(points), "y")
    weights = None if wtvec is None else read_weights(wtvec, len(points))
    known_map = None
    if np.ndim(points) == 2:
        result = _at_own_points(np.transpose(points), values, labels, parameter, weights)
    else:
        result, known_map = _at_shared_points(points, values, labels, parameter, weights)
    source = result.source
    # The smooth has copied the values already, unless it had to rearrange them.
    kept = isinstance(source, FunctionalData) and np.array_equal(source.points, as_points(points))
    return FdSmooth.of(
        result,
        data=named(result.data, fdnames),
        argvals=np.array(points),
        y=(source.coefs if kept else values.copy()).swapaxes(0, 1),  # type: ignore[union-attr]
        y2cMap=known_map,
    )


def _fit(
    data: FunctionalData | IrregularData, parameter: FdPar, weights: ArrayLike | None
) -> SmoothResult:
    penalty = parameter.Lfd if parameter.penmat is None else parameter.penmat
    return smooth(data, parameter.basis, parameter.lambda_, penalty, weights, fill_long_gaps=True)


def _at_shared_points(
    points: ArrayLike,
    values: FloatArray,
    labels: LabelArray | None,
    parameter: FdPar,
    weights: FloatArray | None,
) -> tuple[SmoothResult, FloatArray | None]:
    """Return the smooth, and its ``y2cMap`` if the smooth cannot find that itself."""
    grid = Grid(points)
    if weights is None:
        return _fit(FunctionalData(values, grid, labels), parameter, None), None
    order = np.argsort(grid.points, kind="stable")
    data = FunctionalData(values[:, order], Grid(grid.display(grid.points[order])), labels)
    if weights.ndim == 1:
        return _fit(data, parameter, weights[order]), None
    result, matrix = smooth_with_matrix(data, parameter, weights[np.ix_(order, order)])
    return result, matrix[:, np.argsort(order)]


def _at_own_points(
    points: Any,
    values: FloatArray,
    labels: Labels | None,
    parameter: FdPar,
    weights: FloatArray | None,
) -> SmoothResult:
    if len(points) != len(values):
        raise ValueError(f"argvals has {len(points)} columns, but y has {len(values)}.")
    if weights is None and values.ndim == 2:
        return _fit(IrregularData.from_lists(values, points, labels), parameter, None)
    each = [
        _at_shared_points(own, curve[None], None, parameter, weights)[0]
        for own, curve in zip(points, values, strict=True)
    ]
    return SmoothResult(
        concatenate([one.data for one in each]).replace(labels=labels),
        parameter.lambda_,
        np.array([np.mean(one.df) for one in each]),
        np.concatenate([one.gcv for one in each]),
        sum(one.sse for one in each),
        penalty=each[0].penalty,
    )


def smooth_basisPar(
    argvals: ArrayLike,
    y: ArrayLike,
    fdobj: BasisLike | int | None = None,
    Lfdobj: LfdLike | None = None,
    lambda_: float = 0,
    estimate: bool = True,
    penmat: ArrayLike | None = None,
    wtvec: ArrayLike | None = None,
    fdnames: FdNames = None,
) -> FdSmooth:
    """Do what `smooth_basis` does, from the parts of an ``fdPar``.

    Parameters
    ----------
    argvals : array of shape (points,) or (points, n)
        The points, or a column of them for each curve.
    y : array of shape (points,), (points, n) or (points, n, variables)
        The values, with a column for each curve.
    fdobj : Basis, FunctionalData or int, optional
        The basis, or the order of B-splines with a knot at each point: by default, 4. These
        outnumber the points, and so need a positive ``lambda_``.
    Lfdobj : int or DifferentialOperator, optional
        What is penalised, with the default of `fdPar`.
    lambda_ : float
        The weight of the penalty.
    estimate : bool
        Not used by a smooth.
    penmat : array of shape (nbasis, nbasis), optional
        A penalty matrix to use in place of ``Lfdobj``.
    wtvec : array of shape (points,) or (points, points), optional
        A weight for each point, or the inverse covariance of the errors.
    fdnames : sequence of three, optional
        What the argument, the curves and the values are called.

    Returns
    -------
    FdSmooth
        As from `smooth_basis`.
    """
    parameter = fdPar(_basis_for(argvals, fdobj), Lfdobj, lambda_, estimate, penmat)
    return smooth_basis(argvals, y, parameter, wtvec, fdnames)


def _basis_for(argvals: ArrayLike, given: object) -> Basis:
    if given is not None and not isinstance(given, Real):
        return as_basis(given)
    points = np.unique(as_points(argvals))
    if len(points) < 2:
        raise ValueError("A spline through the points needs at least two different ones.")
    order = 4 if given is None else check_count(given, "The order of the splines")
    return create_bspline_basis(norder=order, breaks=points)


def Data2fd(
    argvals: ArrayLike | None = None,
    y: ArrayLike | None = None,
    basisobj: BasisLike | int | None = None,
    nderiv: LfdLike | None = None,
    lambda_: float | None = None,
    fdnames: FdNames = None,
) -> FunctionalData:
    """Turn values into curves that all but pass through them.

    Parameters
    ----------
    argvals : array of shape (points,) or (points, n), optional
        The points: by default, even ones over the range of the basis, or from 0 to 1. As in R, the
        values may come first, or alone.
    y : array of shape (points,), (points, n) or (points, n, variables)
        The values, with a column for each curve.
    basisobj : Basis, FunctionalData or int, optional
        The basis, or the order of B-splines with a knot at each point: by default, 4.
    nderiv : int or DifferentialOperator, optional
        What is penalised, with the default of `fdPar`.
    lambda_ : float, optional
        The weight of the penalty. By default, as in R, 3e-8 over the width of whatever came as
        ``argvals``, even if that was the values.
    fdnames : sequence of three, optional
        What the argument, the curves and the values are called.

    Returns
    -------
    FunctionalData
        The curves.
    """
    first = argvals
    if y is None:
        argvals, y = None, argvals
    if y is None:
        raise ValueError("Data2fd needs the values y.")
    has_basis = basisobj is not None and not isinstance(basisobj, Real)
    ends = as_basis(basisobj).domain if has_basis else (0.0, 1.0)
    if argvals is None:
        argvals = np.linspace(*ends, len(np.atleast_1d(y)))
    elif np.size(argvals) > np.size(y) or (
        has_basis
        and np.shape(argvals) == np.shape(y)
        and _lies_in(y, ends)
        and not _lies_in(argvals, ends)
    ):
        argvals, y = y, argvals
    basis = _basis_for(argvals, basisobj)
    if lambda_ is None:
        width = _width(argvals if first is None else first) or _width(basis.domain)
        lambda_ = INTERPOLATING / width
    return smooth_basisPar(argvals, y, basis, nderiv, lambda_, fdnames=fdnames).fd


def _numbers(given: ArrayLike) -> FloatArray:
    """Return values, which may have gaps, or points, which may be dates."""
    numeric = np.asarray(given).dtype.kind in "fiub"
    return as_float_array(given, "y") if numeric else as_points(given)


def _lies_in(given: ArrayLike, ends: tuple[float, float]) -> bool:
    numbers = _numbers(given)
    return bool(((ends[0] <= numbers) & (numbers <= ends[1])).all())


def _width(given: ArrayLike) -> float:
    return float(np.nanmax(_numbers(given)) - np.nanmin(_numbers(given)))


def smooth_fd(fdobj: FdLike, fdParobj: BasisLike) -> FunctionalData:
    """Smooth curves that are already in a basis: f minimises ∫(x − f)² + λ∫(Lf)².

    Parameters
    ----------
    fdobj : FunctionalData
        Curves in a basis.
    fdParobj : FdPar
        The basis of the result, with L and λ.

    Returns
    -------
    FunctionalData
        The smoothed curves.
    """
    curves, parameter = as_fd(fdobj), as_parameter(fdParobj)
    basis = parameter.basis
    gram = basis.penalty(0) + parameter.lambda_ * basis.penalty(parameter.Lfd)
    matrix = np.linalg.solve(gram, inprod(basis, as_basis(curves)))
    return curves.adopt(np.einsum("jk,nk...->nj...", matrix, curves.array("smooth_fd")), basis)


def smooth_fdPar(
    fdobj: FdLike,
    Lfdobj: LfdLike | None = None,
    lambda_: float = 1e-4,
    estimate: bool = True,
    penmat: ArrayLike | None = None,
) -> FunctionalData:
    """Do what `smooth_fd` does, in the curves' own basis.

    Parameters
    ----------
    fdobj : FunctionalData
        Curves in a basis.
    Lfdobj : int or DifferentialOperator, optional
        What is penalised, with the default of `fdPar`.
    lambda_ : float
        The weight of the penalty.
    estimate : bool
        Not used, as in R.
    penmat : array of shape (nbasis, nbasis), optional
        Not used, as in R.

    Returns
    -------
    FunctionalData
        The smoothed curves.
    """
    return smooth_fd(fdobj, fdPar(fdobj, Lfdobj, lambda_, estimate, penmat))

"""fda's aids to choosing lambda: its degrees of freedom, and its GCV."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from fdabridge._utils.checks import FloatArray, check_lambda
from fdabridge.compat.objects import BasisLike, LfdLike, as_basis, as_parameter, as_vector, int2Lfd
from fdabridge.compat.smoothing import smooth_basis
from fdabridge.compat.weighted_smoothing import read_weights
from fdabridge.r.objects import FdPar
from fdabridge.smoothing.shared_points import SharedPoints
from fdabridge.spaces import Constant, Polygonal


def lambda2gcv(
    log10lambda: float,
    argvals: ArrayLike,
    y: ArrayLike,
    fdParobj: BasisLike,
    wtvec: ArrayLike | None = None,
) -> FloatArray:
    """Compute each curve's generalised cross-validation score at one lambda.

    Parameters
    ----------
    log10lambda : float
        The logarithm of lambda to base 10.
    argvals : array of shape (points,)
        The points.
    y : array of shape (points,), (points, n) or (points, n, variables)
        The values, with a column for each curve.
    fdParobj : FdPar
        The basis and its penalty. Its own lambda is not used.
    wtvec : array of shape (points,), optional
        A weight for each point.

    Returns
    -------
    ndarray of shape (n,) or (n, variables)
        The ``gcv`` of `smooth_basis`.
    """
    given = as_parameter(fdParobj)
    parameter = FdPar(given.fd, given.Lfd, 10.0**log10lambda, penmat=given.penmat)
    gcv: FloatArray = smooth_basis(argvals, y, parameter, wtvec).gcv
    return gcv


def _problem(
    argvals: ArrayLike, basisobj: BasisLike, wtvec: ArrayLike | None, Lfdobj: LfdLike | None
) -> SharedPoints:
    points, basis = as_vector(argvals), as_basis(basisobj)
    weights = None if wtvec is None else read_weights(wtvec, len(points))
    if weights is not None and weights.ndim == 2:
        raise ValueError("This takes one weight a point. For a matrix, use smooth_basis(...).df.")
    if Lfdobj is None:
        Lfdobj = {Polygonal: 1, Constant: 0}.get(type(basis), 2)
    return SharedPoints(points, basis, int2Lfd(Lfdobj), weights)


def lambda2df(
    argvals: ArrayLike,
    basisobj: BasisLike,
    wtvec: ArrayLike | None = None,
    Lfdobj: LfdLike | None = None,
    lambda_: float = 0,
) -> float:
    """Compute the degrees of freedom of a smooth: the trace of its hat matrix.

    Parameters
    ----------
    argvals : array of shape (points,)
        The points.
    basisobj : Basis
        The basis.
    wtvec : array of shape (points,), optional
        A weight for each point.
    Lfdobj : int or DifferentialOperator, optional
        What is penalised: by default, the second derivative, or the first of a polygonal basis.
    lambda_ : float
        The weight of the penalty.

    Returns
    -------
    float
        The degrees of freedom. At lambda 0, as in R, the size of the basis.
    """
    if not check_lambda(lambda_):
        return float(as_basis(basisobj).size)
    problem = _problem(argvals, basisobj, wtvec, Lfdobj)
    return float(problem.count - problem.freedom(lambda_))


def df2lambda(
    argvals: ArrayLike,
    basisobj: BasisLike,
    wtvec: ArrayLike | None = None,
    Lfdobj: LfdLike = 0,
    df: float | None = None,
) -> float:
    """Find the lambda that gives a smooth some degrees of freedom.

    Parameters
    ----------
    argvals : array of shape (points,)
        The points.
    basisobj : Basis
        The basis.
    wtvec : array of shape (points,), optional
        A weight for each point.
    Lfdobj : int or DifferentialOperator
        What is penalised.
    df : float, optional
        The degrees of freedom: by default, the size of the basis.

    Returns
    -------
    float
        Lambda, which is 0 if ``df`` reaches the size of the basis.
    """
    problem = _problem(argvals, basisobj, wtvec, Lfdobj)
    if df is None or df >= problem.basis.size:
        return 0.0
    fewest, most = problem.n_free, problem.frame.shape[1]
    if not fewest < df < most:
        raise ValueError(
            f"With these points and this penalty, df lies between {fewest} and {most}."
        )

    def excess(log: float) -> float:
        return float(problem.count - problem.freedom(np.exp(log)) - df)

    logs = np.log(problem.candidates())
    return float(np.exp(brentq(excess, logs.min() - 40, logs.max() + 40, xtol=1e-13)))

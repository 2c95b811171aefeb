"""fda.usc's choice of a basis and lambda, by criteria of the hat matrix S."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, check_count, check_lambda
from fdabridge.compat.bases import create_basis
from fdabridge.compat.objects import BasisLike, LfdLike, as_basis, as_vector, fdPar
from fdabridge.compat.smoothing import smooth_basis
from fdabridge.compat.usc_data import FdataLike, as_fdata
from fdabridge.compat.usc_statistics import norm_fdata
from fdabridge.data import FunctionalData
from fdabridge.r.results import OptimBasis

#: What each criterion multiplies the squared error by, given the mean leverage.
_INFLATIONS: dict[str, Callable[[float], float]] = {
    "GCV": lambda h: (1 - h) ** -2 if h < 1 else np.inf,
    "AIC": lambda h: float(np.exp(2 * h)),
    "FPE": lambda h: (1 + h) / (1 - h) if h < 1 else np.inf,
    "Shibata": lambda h: 1 + 2 * h,
    "Rice": lambda h: 1 / (1 - 2 * h) if h < 0.5 else np.inf,
}


def S_basis(
    tt: ArrayLike,
    basis: BasisLike,
    lambda_: float = 0,
    Lfdobj: LfdLike = 2,
    w: ArrayLike | None = None,
) -> FloatArray:
    """Compute the hat matrix of a smooth, which takes values to their fit.

    Parameters
    ----------
    tt : array of shape (points,)
        The points.
    basis : Basis
        The basis.
    lambda_ : float
        The weight of the penalty.
    Lfdobj : int or DifferentialOperator
        What is penalised.
    w : array of shape (points,) or (points, points), optional
        The weights of the points.

    Returns
    -------
    ndarray of shape (points, points)
        The hat matrix.
    """
    points = as_vector(tt)
    matrix = smooth_basis(points, np.zeros(len(points)), fdPar(basis, Lfdobj, lambda_), w).y2cMap
    assert matrix is not None
    return as_basis(basis)(points) @ matrix


def _mean_square(y: FdataLike, S: ArrayLike, left_out: bool) -> float:
    """Return the mean squared norm of the residuals, or of those from leaving each point out."""
    (curves, grid), hat = as_fdata(y), as_float_array(S, "S")
    if hat.shape != (grid.size, grid.size):
        raise ValueError(
            f"S must be {grid.size} x {grid.size}, as the points are, not {hat.shape}."
        )
    values = curves.finite_array("cross-validation")
    residuals = values - values @ hat.T
    if left_out:
        if hat.diagonal().max() >= 1 - 1e-12:
            return np.inf
        residuals /= 1 - hat.diagonal()
    if not isinstance(y, FunctionalData) and np.ndim(y) == 1:  # type: ignore[arg-type]
        return float(np.mean(residuals**2) if left_out else np.sum(residuals**2))
    return float(np.mean(norm_fdata(curves.adopt(residuals)) ** 2))


def GCV_S(y: FdataLike, S: ArrayLike, criteria: str = "GCV") -> float:
    """Judge a hat matrix by generalised cross-validation, or by one of its kin.

    Parameters
    ----------
    y : FunctionalData or array of shape (points,)
        Curves on a grid, whose error is their mean squared L2 norm; or one vector of values.
    S : array of shape (points, points)
        The hat matrix.
    criteria : {"GCV", "AIC", "FPE", "Shibata", "Rice"}
        How the error is inflated for the degrees of freedom.

    Returns
    -------
    float
        The inflated squared error, over the number of points.
    """
    if criteria not in _INFLATIONS:
        raise ValueError(f"criteria is one of {', '.join(_INFLATIONS)}, not {criteria!r}.")
    error, leverages = _mean_square(y, S, left_out=False), np.diagonal(S)
    inflation = _INFLATIONS[criteria](float(leverages.mean()))
    return inflation if np.isinf(inflation) else error * inflation / len(leverages)


def CV_S(y: FdataLike, S: ArrayLike) -> float:
    """Judge a hat matrix by leaving out one point at a time.

    Parameters
    ----------
    y : FunctionalData or array of shape (points,)
        Curves on a grid, or one vector of values.
    S : array of shape (points, points)
        The hat matrix.

    Returns
    -------
    float
        The mean squared L2 norm of the curves' errors, or the mean squared error of the vector.
    """
    return _mean_square(y, S, left_out=True)


def optim_basis(
    fdataobj: FdataLike,
    type_CV: Callable[..., float] = GCV_S,
    *,
    lambda_: ArrayLike = 0,
    numbasis: ArrayLike | None = None,
    type_basis: str = "bspline",
    criteria: str | None = None,
    **basis_options: Any,
) -> OptimBasis:
    """Choose the size of a basis and the lambda that smooth curves best.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    type_CV : function
        The criterion: `GCV_S`, `CV_S`, or another function of the curves and a hat matrix.
    lambda_ : float or array
        The candidate weights of a penalty on the second derivative.
    numbasis : int or array of int, optional
        The candidate sizes. By default, ten from a sixteenth to half of the number of points,
        leaving out any below 4.
    type_basis : str
        As in `fdata2fd`.
    criteria : str, optional
        For `GCV_S`.
    **basis_options
        For the function that makes the basis, such as ``norder``.

    Returns
    -------
    OptimBasis
        ``numbasis_opt`` and ``lambda_opt`` are the choice, ``fdata_est`` its smooth curves, and
        ``gcv`` the criterion of every candidate.
    """
    curves, grid = as_fdata(fdataobj)
    if numbasis is None:
        numbasis = np.floor(np.linspace(grid.size / 16, grid.size / 2, 10))
        numbasis = numbasis[numbasis >= 4]
    sizes = [check_count(size, "numbasis") for size in np.ravel(numbasis).tolist()]
    lams = [check_lambda(lam) for lam in np.ravel(lambda_).tolist()]
    if not (sizes and lams):
        raise ValueError("There are no candidates: give at least one numbasis and one lambda_.")
    bases = [create_basis(type_basis, grid.limits, size, **basis_options) for size in sizes]
    options = {} if criteria is None else {"criteria": criteria}
    errors = np.array(
        [
            [type_CV(curves, S_basis(grid.points, basis, lam), **options) for lam in lams]
            for basis in bases
        ]
    )
    column, row = divmod(int(errors.T.argmin()), len(sizes))
    hat = S_basis(grid.points, bases[row], lams[column])
    return OptimBasis(
        gcv=errors,
        numbasis=np.array(sizes, float),
        lambda_=np.array(lams),
        fdataobj=curves,
        fdata_est=curves.adopt(curves.coefs @ hat.T),
        gcv_opt=float(errors[row, column]),
        numbasis_opt=sizes[row],
        lambda_opt=lams[column],
        S_opt=hat,
        base_opt=bases[row],
    )

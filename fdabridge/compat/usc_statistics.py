"""fda.usc's moments, inner products and distances, which integrate by the trapezoid rule."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from fdabridge._utils.checks import FloatArray
from fdabridge.compat.usc_data import FdataLike, as_fdata, fdata
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.r.results import CentredFdata
from fdabridge.r.results.usc import usc_weights


def func_mean(x: FdataLike) -> FunctionalData:
    """Compute the mean curve. At each point it skips the curves that are missing there.

    Parameters
    ----------
    x : FunctionalData or array of shape (n, points)
        Curves on a grid.

    Returns
    -------
    FunctionalData
        One curve.
    """
    return fdata(x).mean(skipna=True)


def func_var(fdataobj: FdataLike) -> FunctionalData:
    """Compute the variance at each point, with divisor n.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.

    Returns
    -------
    FunctionalData
        One curve, which is missing wherever any curve is.
    """
    curves = fdata(fdataobj)
    return curves.adopt(curves.variance(ddof=0)[None], labels=["var"])


def fdata_cen(fdataobj: FdataLike, meanX: FdataLike | None = None) -> CentredFdata:
    """Take a mean curve from each curve.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    meanX : FunctionalData, optional
        One curve on that grid, such as the mean of a training sample. By default, `func_mean`.

    Returns
    -------
    CentredFdata
        ``Xcen`` has the centred curves, and ``meanX`` the mean.
    """
    curves = fdata(fdataobj)
    mean = func_mean(curves) if meanX is None else fdata(meanX)
    if len(mean) != 1:
        raise ValueError(f"meanX must be one curve, not {len(mean)}.")
    return CentredFdata(curves - mean, mean)


def _weights(curves: FunctionalData, w: ArrayLike) -> FloatArray:
    extra, grid = curves.along(w), as_fdata(curves)[1]
    if extra.size not in (1, grid.size):
        raise ValueError(f"w must be one number or {grid.size} of them, not {extra.size}.")
    return usc_weights(grid) * extra.ravel()


def _pair(fdata1: FdataLike, fdata2: FdataLike | None) -> tuple[FunctionalData, FunctionalData]:
    first = as_fdata(fdata1)[0]
    second = first if fdata2 is None else as_fdata(fdata2)[0]
    require_same_space(first, second)
    return first, second


def inprod_fdata(
    fdata1: FdataLike, fdata2: FdataLike | None = None, w: ArrayLike = 1
) -> FloatArray:
    """Compute the inner products of two sets of curves.

    Parameters
    ----------
    fdata1, fdata2 : FunctionalData or array of shape (n, points)
        Curves on one grid. By default, the second are the first.
    w : float or array of shape (points,)
        A weight function.

    Returns
    -------
    ndarray of shape (n1, n2)
        The integrals of the weighted products.
    """
    first, second = _pair(fdata1, fdata2)
    return first.array("inprod_fdata") @ (second.array("inprod_fdata") * _weights(first, w)).T


def norm_fdata(fdataobj: FdataLike, *, lp: float = 2, w: ArrayLike = 1) -> FloatArray:
    """Compute the Lp norm of each curve.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    lp : float
        The exponent p. As in R, 0 stands for the supremum.
    w : float or array of shape (points,)
        A weight function.

    Returns
    -------
    ndarray of shape (n,)
        The norms.
    """
    curves = as_fdata(fdataobj)[0]
    return _distances(curves, np.zeros((1, curves.space.size)), lp, w).ravel()


def metric_lp(
    fdata1: FdataLike, fdata2: FdataLike | None = None, lp: float = 2, w: ArrayLike = 1
) -> FloatArray:
    """Compute the Lp distances between two sets of curves.

    Parameters
    ----------
    fdata1, fdata2 : FunctionalData or array of shape (n, points)
        Curves on one grid. By default, the second are the first.
    lp : float
        The exponent p. As in R, 0 stands for the supremum.
    w : float or array of shape (points,)
        A weight function, which the supremum does not use.

    Returns
    -------
    ndarray of shape (n1, n2)
        The distances.
    """
    first, second = _pair(fdata1, fdata2)
    return _distances(first, second.finite_array("a distance"), lp, w)


def _distances(curves: FunctionalData, others: FloatArray, lp: float, w: ArrayLike) -> FloatArray:
    rows = curves.finite_array("a distance"), others
    options = {"metric": "minkowski", "p": lp, "w": _weights(curves, w)}
    distances: FloatArray = cdist(*rows, **options) if lp else cdist(*rows, "chebyshev")
    return distances

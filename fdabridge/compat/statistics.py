"""fda's descriptive statistics."""

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray
from fdabridge.compat.evaluation import one_variable, refitted
from fdabridge.compat.objects import FdLike, as_basis, as_fd, as_vector
from fdabridge.data import Bivariate, FunctionalData
from fdabridge.r.mapping.bifd import by_pairs


def mean_fd(x: FdLike) -> FunctionalData:
    """Compute the mean curve.

    Parameters
    ----------
    x : FunctionalData
        Curves in a basis.

    Returns
    -------
    FunctionalData
        One curve.
    """
    return as_fd(x).mean()


def center_fd(fdobj: FdLike) -> FunctionalData:
    """Take the mean curve from each curve.

    Parameters
    ----------
    fdobj : FunctionalData
        Curves in a basis.

    Returns
    -------
    FunctionalData
        The centred curves.
    """
    return as_fd(fdobj) - mean_fd(fdobj)


def sd_fd(fdobj: FdLike) -> FunctionalData:
    """Fit the pointwise standard deviation in the curves' basis. `std_fd` is the same function.

    Parameters
    ----------
    fdobj : FunctionalData
        Two or more curves in a basis.

    Returns
    -------
    FunctionalData
        One curve, with divisor n − 1. The method ``variance`` gives exact values at any points.
    """
    curves, basis = as_fd(fdobj), as_basis(fdobj)
    curves.require_finite("sd_fd")
    points = np.linspace(*basis.domain, max(201, 10 * basis.n_basis + 1))
    return refitted(curves.mean(), points, np.sqrt(curves.variance(points))[None])


std_fd = sd_fd


def var_fd(fdobj1: FdLike, fdobj2: FdLike | None = None) -> Bivariate:
    """Compute the covariance function, with divisor n − 1.

    Parameters
    ----------
    fdobj1 : FunctionalData
        Two or more curves in a basis.
    fdobj2 : FunctionalData, optional
        As many other curves, for the cross-covariance. Both then have one variable.

    Returns
    -------
    Bivariate
        For `eval_bifd`. With several variables its last two axes are (1, pairs), and the pairs
        run (1, 1), (2, 1), (2, 2), (3, 1) and so on.
    """
    if fdobj2 is None or fdobj2 is fdobj1:
        surface = as_fd(fdobj1).covariance()
        if surface.coefs.ndim == 2:
            return surface
        return Bivariate(by_pairs(surface.coefs), surface.first, surface.second, surface.names)
    first, second = (center_fd(one_variable(side, "var_fd")) for side in (fdobj1, fdobj2))
    if len(first) != len(second) or len(first) < 2:
        raise ValueError(
            f"This needs two or more pairs, not {len(first)} and {len(second)} curves."
        )
    products = first.array("var_fd").T @ second.array("var_fd")
    return Bivariate(products / (len(first) - 1), first.space, second.space)


def cor_fd(
    evalarg1: ArrayLike,
    fdobj1: FdLike,
    evalarg2: ArrayLike | None = None,
    fdobj2: FdLike | None = None,
) -> FloatArray:
    """Compute the correlations between the values of curves at two sets of points.

    Parameters
    ----------
    evalarg1 : array of shape (s,)
        The first points.
    fdobj1 : FunctionalData
        Two or more curves in a basis.
    evalarg2 : array of shape (t,), optional
        The second points: by default, the first.
    fdobj2 : FunctionalData, optional
        As many other curves, to evaluate at the second points. Both then have one variable.

    Returns
    -------
    ndarray of shape (s, t) or (s, t, 1, pairs)
        The correlations. Pairs of variables are in the order of `var_fd`.
    """
    s = as_vector(evalarg1)
    t = s if evalarg2 is None else as_vector(evalarg2)
    covariances = var_fd(fdobj1, fdobj2)(s, t)
    first, second = as_fd(fdobj1), as_fd(fdobj1 if fdobj2 is None else fdobj2)
    if covariances.ndim == 2:
        scales = np.outer(first.variance(s), second.variance(t))
    else:
        scales = by_pairs(np.einsum("si,tj->stij", first.variance(s), second.variance(t)))
    if not scales.all():
        raise ValueError("The curves do not vary at one of the points, so it has no correlation.")
    return np.divide(covariances, np.sqrt(scales), dtype=float)

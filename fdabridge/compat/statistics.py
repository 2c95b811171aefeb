"""fda's descriptive statistics."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.compat.evaluation import one_variable, refitted
from fdabridge.compat.objects import as_basis, as_fd
from fdabridge.data import Bivariate, FunctionalData
from fdabridge.r.mapping.bifd import by_pairs


def mean_fd(x: Any) -> FunctionalData:
    """Return the mean curve."""
    return as_fd(x).mean()


def center_fd(fdobj: Any) -> FunctionalData:
    """Return the curves less their mean."""
    return as_fd(fdobj) - mean_fd(fdobj)


def sd_fd(fdobj: Any) -> FunctionalData:
    """Return the pointwise standard deviation, fitted in the curves' basis."""
    curves, basis = as_fd(fdobj), as_basis(fdobj)
    curves.require_finite("sd_fd")
    points = np.linspace(*basis.domain, max(201, 10 * basis.n_basis + 1))
    return refitted(curves.mean(), points, np.sqrt(curves.variance(points))[None])


def var_fd(fdobj1: Any, fdobj2: Any = None) -> Bivariate:
    """Return the covariance surface. Variables go by pairs: (1, 1), (2, 1), (2, 2), and so on."""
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


def cor_fd(evalarg1: Any, fdobj1: Any, evalarg2: Any = None, fdobj2: Any = None) -> FloatArray:
    """Return the correlations between the values at two sets of points."""
    evalarg2 = evalarg1 if evalarg2 is None else evalarg2
    first = one_variable(fdobj1, "cor_fd")
    second = first if fdobj2 is None else fdobj2
    scales = np.outer(first.variance(evalarg1), as_fd(second).variance(evalarg2))
    if not scales.all():
        raise ValueError("The curves do not vary at one of the points, so it has no correlation.")
    return var_fd(first, second)(evalarg1, evalarg2) / np.sqrt(scales)

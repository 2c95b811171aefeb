"""Values, derivatives and integrals. The integrals are exact, where R's are approximate."""

from typing import Any

import numpy as np

from fdabridge._utils.blocks import apply_matrix
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.compat.objects import as_basis, as_fd
from fdabridge.data import Bivariate, FunctionalData
from fdabridge.smoothing import smooth
from fdabridge.spaces import Basis, Constant
from fdabridge.spaces.axis import as_domain
from fdabridge.spaces.integrals import inner_products


def eval_basis(evalarg: Any, basisobj: Any, Lfdobj: Any = 0) -> FloatArray:
    """Return the points x functions matrix of a basis, or of an operator applied to it."""
    if isinstance(evalarg, Basis):
        evalarg, basisobj = basisobj, evalarg
    return as_basis(basisobj)(evalarg, Lfdobj)


def eval_fd(evalarg: Any, fdobj: Any, Lfdobj: Any = 0) -> FloatArray:
    """Return points x curves (x variables). A matrix of points has a column for each curve."""
    if isinstance(evalarg, FunctionalData):
        evalarg, fdobj = fdobj, evalarg
    curves = as_fd(fdobj)
    if np.ndim(evalarg) < 2 or np.shape(evalarg)[1] == 1:
        return curves(evalarg if np.ndim(evalarg) < 2 else np.ravel(evalarg), Lfdobj).swapaxes(0, 1)
    columns = as_float_array(evalarg, "evalarg").T
    if len(columns) != len(curves):
        raise ValueError(f"evalarg has {len(columns)} columns, but there are {len(curves)} curves.")
    values = [curve(points, Lfdobj)[0] for curve, points in zip(curves, columns, strict=True)]
    return np.stack(values, axis=1)


def eval_bifd(
    sevalarg: Any, tevalarg: Any, bifd: Bivariate, sLfdobj: Any = 0, tLfdobj: Any = 0
) -> FloatArray:
    """Return a function of two arguments at every pair of points."""
    return bifd(sevalarg, tevalarg, (sLfdobj, tLfdobj))


def eval_penalty(basisobj: Any, Lfdobj: Any = 0, rng: Any = None) -> FloatArray:
    """Return the penalty matrix."""
    basis = as_basis(basisobj)
    return basis.penalty(Lfdobj) if rng is None else inprod(basis, basis, Lfdobj, Lfdobj, rng)


def inprod(
    fdobj1: Any,
    fdobj2: Any = None,
    Lfdobj1: Any = 0,
    Lfdobj2: Any = 0,
    rng: Any = None,
    wtfd: Any = 0,
) -> FloatArray:
    """Return the inner products of two sets of curves or bases; with one, their integrals."""
    first = as_basis(fdobj1)
    fdobj2 = Constant(first.domain) if fdobj2 is None else fdobj2
    weight = None if isinstance(wtfd, int | float) and not wtfd else as_fd(wtfd)
    domain = None if rng is None else as_domain(rng)
    products = inner_products(first, as_basis(fdobj2), Lfdobj1, Lfdobj2, domain, weight)
    for side in (fdobj1, fdobj2):
        if not isinstance(side, Basis):
            products = one_variable(side, "inprod").array("inprod") @ products
        products = products.T
    return products


def one_variable(fdobj: Any, purpose: str) -> FunctionalData:
    """Return curves that have one variable."""
    curves = as_fd(fdobj)
    if curves.coefs.ndim != 2:
        raise ValueError(f"{purpose} takes one variable at a time: select it with .variable(...).")
    return curves


def refitted(curves: FunctionalData, points: FloatArray, values: FloatArray) -> FunctionalData:
    """Return the least-squares fit of values in the basis of some curves."""
    return smooth(curves.adopt(values, points), as_basis(curves), 0).data


def deriv_fd(expr: Any, Lfdobj: Any = 1) -> FunctionalData:
    """Return derivatives fitted in the same basis, as R does. ``.derivative()`` is exact."""
    curves = as_fd(expr)
    basis = as_basis(curves)
    points = np.linspace(*basis.domain, 10 * basis.n_basis + 1)
    # The fit is linear, so it is made once for the functions, and not for each curve.
    functions = FunctionalData(np.eye(basis.size), basis)
    fitted = refitted(functions, points, basis(points, Lfdobj).T)
    return curves.adopt(apply_matrix(fitted.coefs.T, curves.coefs))

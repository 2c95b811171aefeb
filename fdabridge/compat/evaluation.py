"""Values, derivatives and integrals. The integrals are exact, where R's are approximate."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.blocks import apply_matrix
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.compat.objects import (
    BasisLike,
    FdLike,
    LfdLike,
    as_basis,
    as_fd,
    as_vector,
    int2Lfd,
)
from fdabridge.compat.views import RView, unwrapped
from fdabridge.data import Bivariate, FunctionalData
from fdabridge.smoothing.shared_points import SharedPoints
from fdabridge.spaces import Basis, Constant
from fdabridge.spaces.axis import as_domain
from fdabridge.spaces.integrals import inner_products


def eval_basis(
    evalarg: ArrayLike | BasisLike, basisobj: BasisLike | ArrayLike, Lfdobj: LfdLike = 0
) -> FloatArray:
    """Evaluate the functions of a basis.

    Parameters
    ----------
    evalarg : array of shape (points,)
        The points. As in R, the first two arguments may come in either order.
    basisobj : Basis
        The basis.
    Lfdobj : int or DifferentialOperator
        A derivative or operator to apply first.

    Returns
    -------
    ndarray of shape (points, nbasis)
        The values.
    """
    if isinstance(evalarg, Basis | RView):
        evalarg, basisobj = basisobj, evalarg
    return as_basis(basisobj)(as_vector(evalarg), int2Lfd(Lfdobj))


def eval_fd(
    evalarg: ArrayLike | FdLike, fdobj: FdLike | ArrayLike, Lfdobj: LfdLike = 0
) -> FloatArray:
    """Evaluate curves.

    Parameters
    ----------
    evalarg : array of shape (points,) or (points, n)
        The points, or a column of them for each curve. As in R, the first two arguments may come
        in either order.
    fdobj : FunctionalData
        Curves in a basis, or an ``fdPar`` or ``fdSmooth`` that holds them.
    Lfdobj : int or DifferentialOperator
        A derivative or operator to apply first.

    Returns
    -------
    ndarray of shape (points, n) or (points, n, variables)
        A column for each curve.
    """
    if isinstance(evalarg, FunctionalData | RView):
        evalarg, fdobj = fdobj, evalarg
    curves, points = as_fd(fdobj), as_vector(evalarg)
    if np.ndim(points) == 2:
        points = np.transpose(points)
        if len(points) != len(curves):
            raise ValueError(
                f"evalarg has {len(points)} columns, but there are {len(curves)} curves."
            )
    values: FloatArray = curves(points, int2Lfd(Lfdobj))
    return values.swapaxes(0, 1)


def eval_bifd(
    sevalarg: ArrayLike,
    tevalarg: ArrayLike,
    bifd: Bivariate | RView,
    sLfdobj: LfdLike = 0,
    tLfdobj: LfdLike = 0,
) -> FloatArray:
    """Evaluate a function of two arguments at every pair of points.

    Parameters
    ----------
    sevalarg, tevalarg : array of shape (s,) and (t,)
        The points of the two arguments.
    bifd : Bivariate
        The function, such as `var_fd` gives.
    sLfdobj, tLfdobj : int or DifferentialOperator
        A derivative or operator to apply along each argument.

    Returns
    -------
    ndarray of shape (s, t, ...)
        The values, with any further axes that the coefficients have.
    """
    surface = unwrapped(bifd)
    if not isinstance(surface, Bivariate):
        raise ValueError(f"This needs a bifd, such as var_fd gives, not {surface!r:.80}.")
    return surface(as_vector(sevalarg), as_vector(tevalarg), (int2Lfd(sLfdobj), int2Lfd(tLfdobj)))


def eval_penalty(
    basisobj: BasisLike, Lfdobj: LfdLike = 0, rng: ArrayLike | None = None
) -> FloatArray:
    """Compute the penalty matrix ∫(Lφ)(Lφ)ᵀ of a basis φ.

    Parameters
    ----------
    basisobj : Basis
        The basis, or curves or an ``fdPar`` in it.
    Lfdobj : int or DifferentialOperator
        The operator L. With 0 the result is the Gram matrix.
    rng : pair, optional
        A part of the range to integrate over.

    Returns
    -------
    ndarray of shape (nbasis, nbasis)
        The exact integrals.
    """
    basis, operator = as_basis(basisobj), int2Lfd(Lfdobj)
    if rng is None:
        return as_float_array(basis.penalty(operator), "A penalty")
    return inprod(basis, basis, operator, operator, rng)


def inprod(
    fdobj1: BasisLike,
    fdobj2: BasisLike | None = None,
    Lfdobj1: LfdLike = 0,
    Lfdobj2: LfdLike = 0,
    rng: ArrayLike | None = None,
    wtfd: FdLike | float = 0,
) -> FloatArray:
    """Compute the inner products of two sets of curves or basis functions.

    Parameters
    ----------
    fdobj1, fdobj2 : FunctionalData or Basis
        Curves of one variable, or bases. Without the second, the result is the integrals of the
        first.
    Lfdobj1, Lfdobj2 : int or DifferentialOperator
        A derivative or operator to apply to each.
    rng : pair, optional
        A part of the range to integrate over.
    wtfd : FunctionalData or 0
        One curve that weights the integral, or 0 for none.

    Returns
    -------
    ndarray of shape (n1, n2)
        The exact integrals.
    """
    first = unwrapped(fdobj1)
    basis = as_basis(first)
    second = Constant(basis.domain) if fdobj2 is None else unwrapped(fdobj2)
    weight = None if isinstance(wtfd, Real) and not wtfd else as_fd(wtfd)
    domain = None if rng is None else as_domain(rng)
    operators = int2Lfd(Lfdobj1), int2Lfd(Lfdobj2)
    products = inner_products(basis, as_basis(second), *operators, domain, weight)
    for side in (first, second):
        if not isinstance(side, Basis):
            products = one_variable(side, "inprod").array("inprod") @ products
        products = products.T
    return products


def one_variable(fdobj: FdLike, purpose: str) -> FunctionalData:
    """Return curves that have one variable."""
    curves = as_fd(fdobj)
    if curves.n_variables != 1:
        raise ValueError(f"{purpose} takes one variable at a time: select it with .variable(...).")
    return curves if curves.coefs.ndim == 2 else curves.variable(0)


def refitted(curves: FunctionalData, points: FloatArray, values: FloatArray) -> FunctionalData:
    """Return the least-squares fit of values in the basis of some curves."""
    matrix = SharedPoints(points, as_basis(curves), None).coefficient_map(0.0)
    return curves.adopt(apply_matrix(matrix, values))


def deriv_fd(expr: FdLike, Lfdobj: LfdLike = 1) -> FunctionalData:
    """Fit the derivatives of curves in the same basis, as R does.

    A basis seldom holds its own derivatives, so this is approximate. `eval_fd` with ``Lfdobj``, and
    the method ``derivative``, are exact.

    Parameters
    ----------
    expr : FunctionalData
        Curves in a basis.
    Lfdobj : int or DifferentialOperator
        The derivative or operator.

    Returns
    -------
    FunctionalData
        Curves in the same basis.
    """
    curves = as_fd(expr)
    basis = as_basis(curves)
    points = np.linspace(*basis.domain, 10 * basis.n_basis + 1)
    # The fit is linear, so it is made once for the functions, and not for each curve.
    functions = FunctionalData(np.eye(basis.size), basis)
    fitted = refitted(functions, points, basis(points, int2Lfd(Lfdobj)).T)
    return curves.adopt(apply_matrix(fitted.coefs.T, curves.coefs))

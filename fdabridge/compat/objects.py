"""fda's ``fd``, ``bifd``, ``fdPar`` and ``Lfd``, and what may stand for each as an argument."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge.compat.views import RView, unwrapped
from fdabridge.data import Bivariate, FunctionalData, Names
from fdabridge.r.objects import FdPar
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, BSpline, DifferentialOperator, Fourier, Polygonal

FdLike: TypeAlias = FunctionalData | FdPar | SmoothResult | RView
BasisLike: TypeAlias = Basis | FdLike
LfdLike: TypeAlias = int | DifferentialOperator | RView
FdNames: TypeAlias = Sequence[Any] | Mapping[str, Any] | RView | None


def as_fd(obj: object) -> FunctionalData:
    """Return the curves of an ``fd``, ``fdPar`` or ``fdSmooth``."""
    obj = unwrapped(obj)
    curves = obj.data if isinstance(obj, SmoothResult) else getattr(obj, "fd", obj)
    if not (isinstance(curves, FunctionalData) and isinstance(curves.space, Basis)):
        raise ValueError(
            f"This needs an fd, that is curves in a basis, not {type(obj).__name__} {obj!r:.80}. "
            "Make one with smooth_basis, Data2fd or fdata2fd."
        )
    return curves


def as_basis(obj: object) -> Basis:
    """Return a basis, or that of curves."""
    obj = unwrapped(obj)
    return obj if isinstance(obj, Basis) else cast(Basis, as_fd(obj).space)


def as_parameter(obj: Any) -> FdPar:
    """Return an ``fdPar``. A basis or curves stand for one with no penalty."""
    obj = unwrapped(obj)
    return obj if isinstance(obj, FdPar) else fdPar(obj)


def as_vector(points: Any) -> Any:
    """Return a matrix of one column as a vector, which to R it is."""
    return np.asarray(points)[:, 0] if np.shape(points)[1:] == (1,) else points


def from_columns(values: ArrayLike, rows: int, what: str) -> tuple[FloatArray, Any]:
    """Return R's matrix of one curve a column as rows, and the labels if it has any."""
    array = as_float_array(values, what)
    if not 1 <= array.ndim <= 3 or len(array) != rows:
        raise ValueError(
            f"{what} must have {rows} rows and a column for each curve, as in R, but has shape "
            f"{array.shape}."
        )
    labels = getattr(values, "columns", None)
    return array[None] if array.ndim == 1 else array.swapaxes(0, 1), labels


def named(curves: FunctionalData, fdnames: FdNames) -> FunctionalData:
    """Apply R's three ``fdnames``: each is the name of an axis, or the labels along it."""
    if fdnames is None:
        return curves
    given = unwrapped(fdnames)
    entries = list(given.values() if isinstance(given, Mapping) else given)
    if len(entries) != 3:
        raise ValueError("fdnames has three entries: for the argument, the curves and the values.")
    argument, sample, value = entries
    texts = [entry if isinstance(entry, str) else None for entry in (argument, value, sample)]
    several = np.ndim(value) and len(value) == curves.n_variables > 1
    names = Names(texts[0], texts[1], texts[2], tuple(value) if several else None)
    labels = sample if np.ndim(sample) and len(sample) == len(curves) else curves.labels
    return curves.replace(labels=labels, names=names)


def fd(
    coef: ArrayLike | None = None, basisobj: Basis | RView | None = None, fdnames: FdNames = None
) -> FunctionalData:
    """Make curves from their coefficients in a basis.

    Parameters
    ----------
    coef : array of shape (nbasis,), (nbasis, n) or (nbasis, n, variables), optional
        A column for each curve. By default, one curve that is zero.
    basisobj : Basis, optional
        By default, as in R, cubic B-splines on the range of the coefficients.
    fdnames : sequence of three, optional
        What the argument, the curves and the values are called. The last two may be lists of
        labels.

    Returns
    -------
    FunctionalData
        The curves. Their own ``coefs`` have a row for each; ``fields(x).coefs`` is R's.
    """
    if coef is not None and not np.ndim(coef):
        coef = np.ravel(coef)
    if basisobj is not None:
        basis = as_basis(basisobj)
    elif coef is None:
        raise ValueError("fd needs coefficients, a basis, or both.")
    else:
        numbers = as_float_array(coef, "coef")
        low, high = numbers.min(), numbers.max()
        basis = BSpline((low, high if high > low else low + 1), max(4, len(numbers)))
    coefs, labels = from_columns(np.zeros(basis.size) if coef is None else coef, basis.size, "coef")
    return named(FunctionalData(coefs, basis, labels), fdnames)


def bifd(coef: ArrayLike, sbasisobj: BasisLike, tbasisobj: BasisLike) -> Bivariate:
    """Make a function of two arguments from its coefficients.

    Parameters
    ----------
    coef : array of shape (s nbasis, t nbasis, ...)
        Further axes hold several functions.
    sbasisobj, tbasisobj : Basis
        The bases of the two arguments.

    Returns
    -------
    Bivariate
        The function, for `eval_bifd`.
    """
    return Bivariate(coef, as_basis(sbasisobj), as_basis(tbasisobj))


def fdPar(
    fdobj: BasisLike,
    Lfdobj: LfdLike | None = None,
    lambda_: float = 0,
    estimate: bool = True,
    penmat: ArrayLike | None = None,
) -> FdPar:
    """Join a basis and a roughness penalty.

    Parameters
    ----------
    fdobj : Basis or FunctionalData
        The basis, or curves in it, from which a fit may start.
    Lfdobj : int or DifferentialOperator, optional
        What is penalised. By default, the derivative of order ``norder - 2`` of B-splines, the
        harmonic acceleration of a Fourier basis, and otherwise the curve itself.
    lambda_ : float
        The weight of the penalty.
    estimate : bool
        Whether a fit estimates the curves, or holds them fixed.
    penmat : array of shape (nbasis, nbasis), optional
        A penalty matrix, which `smooth_basis` uses in place of ``Lfdobj``.

    Returns
    -------
    FdPar
        It has ``fd``, ``Lfd``, ``lambda_``, ``estimate`` and ``penmat``.
    """
    fdobj, operator = unwrapped(fdobj), unwrapped(Lfdobj)
    basis = as_basis(fdobj)
    if operator is None:
        operator = 0
        if isinstance(basis, Fourier):
            operator = DifferentialOperator.harmonic(basis.domain[1] - basis.domain[0])
        elif isinstance(basis, BSpline) and not isinstance(basis, Polygonal):
            operator = max(basis.order - 2, 0)
    return FdPar(fdobj if fdobj is basis else as_fd(fdobj), operator, lambda_, estimate, penmat)


def int2Lfd(m: LfdLike = 0) -> DifferentialOperator:
    """Make the operator that takes a derivative.

    Parameters
    ----------
    m : int or DifferentialOperator
        The order of the derivative. An operator is returned as it is.

    Returns
    -------
    DifferentialOperator
        Dᵐ.
    """
    given = unwrapped(m)
    return given if isinstance(given, DifferentialOperator) else DifferentialOperator(given)


def vec2Lfd(bwtvec: ArrayLike, rangeval: ArrayLike = (0, 1)) -> DifferentialOperator:
    """Make an operator with constant weights.

    Parameters
    ----------
    bwtvec : array of shape (m,)
        The weights β₀ to βₘ₋₁ of the lower derivatives.
    rangeval : pair
        Not used, since constants hold on any range.

    Returns
    -------
    DifferentialOperator
        Dᵐ + β₀ + β₁D + … + βₘ₋₁Dᵐ⁻¹.
    """
    weights = np.ravel(bwtvec).tolist()
    return DifferentialOperator(len(weights), weights)


def Lfd(
    nderiv: int = 0, bwtlist: Sequence[FdLike | float] | FunctionalData | None = None
) -> DifferentialOperator:
    """Make an operator whose weights are curves.

    Parameters
    ----------
    nderiv : int
        The highest derivative, m.
    bwtlist : sequence or FunctionalData, optional
        The weights β₀ to βₘ₋₁, each one curve, an ``fdPar`` or a number; or m curves together.
        As in R, one more entry is allowed and not used. By default they are zero.

    Returns
    -------
    DifferentialOperator
        Dᵐ + β₀ + β₁D + … + βₘ₋₁Dᵐ⁻¹.
    """
    order = check_count(nderiv, "nderiv", minimum=0)
    weights: list[Any] = [
        one if isinstance(one, Real) or callable(one) else as_fd(one)
        for one in (() if bwtlist is None else bwtlist)
    ]
    weights = weights[:order] if len(weights) == order + 1 else weights
    return DifferentialOperator(order, weights or None)

"""fda's ``create.*.basis``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import check_count
from fdabridge.spaces import (
    Basis,
    BSpline,
    Constant,
    Exponential,
    Fourier,
    Monomial,
    Polygonal,
    Power,
)


def _range(rangeval: ArrayLike) -> Any:
    """One number stands for the range from 0 to it."""
    return (0, np.ravel(rangeval)[0]) if np.size(rangeval) == 1 else rangeval


def _drop(dropind: ArrayLike | None) -> list[int]:
    indices = [] if dropind is None else np.ravel(dropind).tolist()
    return [check_count(index, "An entry of dropind") - 1 for index in indices]


def _parameters(given: ArrayLike | None, nbasis: int | None, what: str) -> ArrayLike:
    """Return exponents or rates, which are 0, 1, 2, … by default."""
    if given is None:
        return np.arange(2 if nbasis is None else check_count(nbasis, "nbasis"))
    if nbasis is not None and nbasis != np.size(given):
        raise ValueError(f"nbasis is {nbasis}, but {what} has {np.size(given)} entries.")
    return np.ravel(given)


def create_bspline_basis(
    rangeval: ArrayLike | None = None,
    nbasis: int | None = None,
    norder: int = 4,
    breaks: ArrayLike | None = None,
    dropind: ArrayLike | None = None,
) -> BSpline:
    """Make a B-spline basis.

    Parameters
    ----------
    rangeval : array, optional
        The two ends of the range, its upper end alone, or all the breaks. By default, the range of
        ``breaks``, or else 0 to 1.
    nbasis : int, optional
        How many functions. It equals ``norder + len(breaks) - 2``.
    norder : int
        The degree plus one: 4 is cubic.
    breaks : array, optional
        The knots with both ends, evenly spaced by default. As in R, the first and the last stand
        for the ends of the range, even if they do not reach them.
    dropind : array of int, optional
        The functions to leave out, counted from 1.

    Returns
    -------
    BSpline
        The basis.
    """
    if breaks is None and rangeval is not None and np.size(rangeval) > 2:
        rangeval, breaks = None, rangeval
    if breaks is None:
        ends = (0, 1) if rangeval is None else _range(rangeval)
        return BSpline(ends, nbasis, norder, drop=_drop(dropind))
    knots = np.ravel(breaks)
    if len(knots) < 2:
        raise ValueError("breaks holds both ends of the range, so it has at least two entries.")
    ends = (knots.min(), knots.max()) if rangeval is None else _range(rangeval)
    if (knots[1:] < knots[:-1]).any():
        raise ValueError("The breaks must not decrease.")
    return BSpline(ends, nbasis, norder, knots=knots[1:-1], drop=_drop(dropind))


def create_fourier_basis(
    rangeval: ArrayLike = (0, 1),
    nbasis: int = 3,
    period: float | None = None,
    dropind: ArrayLike | None = None,
) -> Fourier:
    """Make a Fourier basis: a constant, and then sines and cosines in turn.

    Parameters
    ----------
    rangeval : pair or float
        The ends of the range, or its upper end alone.
    nbasis : int
        How many functions. An even number is raised to the next odd one.
    period : float, optional
        By default, the width of the range.
    dropind : array of int, optional
        The functions to leave out, counted from 1.

    Returns
    -------
    Fourier
        The basis.
    """
    return Fourier(_range(rangeval), nbasis, period, drop=_drop(dropind))


def create_monomial_basis(
    rangeval: ArrayLike = (0, 1),
    nbasis: int | None = None,
    exponents: ArrayLike | None = None,
    dropind: ArrayLike | None = None,
) -> Monomial:
    """Make a basis of whole powers of t.

    Parameters
    ----------
    rangeval : pair or float
        The ends of the range, or its upper end alone.
    nbasis : int, optional
        How many functions: by default, one for each exponent, or else 2.
    exponents : array of int, optional
        By default, 0, 1, 2 and so on.
    dropind : array of int, optional
        The functions to leave out, counted from 1.

    Returns
    -------
    Monomial
        The basis.
    """
    return Monomial(_range(rangeval), nbasis, exponents=exponents, drop=_drop(dropind))


def create_constant_basis(rangeval: ArrayLike = (0, 1)) -> Constant:
    """Make the basis whose one function is 1.

    Parameters
    ----------
    rangeval : pair or float
        The ends of the range, or its upper end alone.

    Returns
    -------
    Constant
        The basis.
    """
    return Constant(_range(rangeval))


def create_exponential_basis(
    rangeval: ArrayLike = (0, 1),
    nbasis: int | None = None,
    ratevec: ArrayLike | None = None,
    dropind: ArrayLike | None = None,
) -> Exponential:
    """Make a basis of the functions exp(rt).

    Parameters
    ----------
    rangeval : pair or float
        The ends of the range, or its upper end alone.
    nbasis : int, optional
        How many functions: by default, one for each rate, or else 2.
    ratevec : array, optional
        The rates r: by default, 0, 1, 2 and so on.
    dropind : array of int, optional
        The functions to leave out, counted from 1.

    Returns
    -------
    Exponential
        The basis.
    """
    rates = _parameters(ratevec, nbasis, "ratevec")
    return Exponential(_range(rangeval), rates, drop=_drop(dropind))


def create_power_basis(
    rangeval: ArrayLike = (0, 1),
    nbasis: int | None = None,
    exponents: ArrayLike | None = None,
    dropind: ArrayLike | None = None,
) -> Power:
    """Make a basis of any powers of t.

    Parameters
    ----------
    rangeval : pair or float
        The ends of the range, or its upper end alone.
    nbasis : int, optional
        How many functions: by default, one for each exponent, or else 2.
    exponents : array, optional
        By default, 0, 1, 2 and so on. They are sorted, as in R.
    dropind : array of int, optional
        The functions to leave out, counted from 1.

    Returns
    -------
    Power
        The basis.
    """
    powers = np.sort(_parameters(exponents, nbasis, "exponents"))
    return Power(_range(rangeval), powers, drop=_drop(dropind))


def create_polygonal_basis(
    rangeval: ArrayLike | None = None,
    argvals: ArrayLike | None = None,
    dropind: ArrayLike | None = None,
) -> Polygonal:
    """Make a basis of hat functions, in which a curve joins its coefficients by straight lines.

    Parameters
    ----------
    rangeval : array, optional
        The ends of the range, or all the nodes.
    argvals : array, optional
        The increasing nodes, with both ends.
    dropind : array of int, optional
        The functions to leave out, counted from 1.

    Returns
    -------
    Polygonal
        The basis.
    """
    if argvals is None:
        return Polygonal((0, 1) if rangeval is None else _range(rangeval), drop=_drop(dropind))
    if rangeval is None:
        return Polygonal(argvals, drop=_drop(dropind))
    return Polygonal(_range(rangeval), argvals, drop=_drop(dropind))


def create_basis(kind: str, rangeval: ArrayLike, nbasis: int, **options: Any) -> Basis:
    """Return the basis that fda.usc's ``type.basis`` names."""
    makers: dict[str, Any] = {
        "bspline": create_bspline_basis,
        "fourier": create_fourier_basis,
        "monomial": create_monomial_basis,
        "exponential": create_exponential_basis,
        "power": create_power_basis,
    }
    if kind not in makers:
        raise ValueError(f"The type of basis is one of {', '.join(makers)}, not {kind!r}.")
    basis: Basis = makers[kind](rangeval, nbasis, **options)
    return basis

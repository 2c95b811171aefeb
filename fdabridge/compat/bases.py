"""fda's ``create.*.basis``."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import check_count
from fdabridge.spaces import BSpline, Constant, Exponential, Fourier, Monomial, Polygonal, Power


def _range(rangeval: Any) -> Any:
    """One number stands for the range from 0 to it."""
    return (0, np.ravel(rangeval)[0]) if np.size(rangeval) == 1 else rangeval


def _drop(dropind: Any) -> list[int]:
    indices = [] if dropind is None else np.ravel(dropind).tolist()
    return [check_count(index, "An entry of dropind") - 1 for index in indices]


def _parameters(given: Any, nbasis: int | None, what: str) -> Any:
    """Return exponents or rates, which are 0, 1, 2, … by default."""
    if given is None:
        return np.arange(2 if nbasis is None else check_count(nbasis, "nbasis"))
    if nbasis is not None and nbasis != np.size(given):
        raise ValueError(f"nbasis is {nbasis}, but {what} has {np.size(given)} entries.")
    return given


def create_bspline_basis(
    rangeval: Any = None,
    nbasis: int | None = None,
    norder: int = 4,
    breaks: Any = None,
    dropind: Any = None,
) -> BSpline:
    """Return B-splines. A ``rangeval`` of more than two numbers is taken as the breaks."""
    if breaks is None and np.size(rangeval) > 2:
        rangeval, breaks = None, rangeval
    if rangeval is None:
        rangeval = (0, 1) if breaks is None else (np.min(breaks), np.max(breaks))
    return BSpline(_range(rangeval), nbasis, norder, knots=breaks, drop=_drop(dropind))


def create_fourier_basis(
    rangeval: Any = (0, 1), nbasis: int = 3, period: Any = None, dropind: Any = None
) -> Fourier:
    """Return a Fourier basis."""
    return Fourier(_range(rangeval), nbasis, period, drop=_drop(dropind))


def create_monomial_basis(
    rangeval: Any = (0, 1), nbasis: int | None = None, exponents: Any = None, dropind: Any = None
) -> Monomial:
    """Return monomials."""
    return Monomial(_range(rangeval), nbasis, exponents=exponents, drop=_drop(dropind))


def create_constant_basis(rangeval: Any = (0, 1)) -> Constant:
    """Return the constant basis."""
    return Constant(_range(rangeval))


def create_exponential_basis(
    rangeval: Any = (0, 1), nbasis: int | None = None, ratevec: Any = None, dropind: Any = None
) -> Exponential:
    """Return exponentials."""
    rates = _parameters(ratevec, nbasis, "ratevec")
    return Exponential(_range(rangeval), rates, drop=_drop(dropind))


def create_power_basis(
    rangeval: Any = (0, 1), nbasis: int | None = None, exponents: Any = None, dropind: Any = None
) -> Power:
    """Return powers, which R sorts by their exponents."""
    powers = np.sort(np.ravel(_parameters(exponents, nbasis, "exponents")))
    return Power(_range(rangeval), powers, drop=_drop(dropind))


def create_polygonal_basis(
    rangeval: Any = None, argvals: Any = None, dropind: Any = None
) -> Polygonal:
    """Return hat functions on the nodes ``argvals``, or else on those in ``rangeval``."""
    if argvals is None:
        return Polygonal((0, 1) if rangeval is None else _range(rangeval), drop=_drop(dropind))
    if rangeval is None:
        return Polygonal(argvals, drop=_drop(dropind))
    return Polygonal(_range(rangeval), argvals, drop=_drop(dropind))

"""Bases of powers and exponentials, neither shifted nor scaled, as in R."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, check_count, frozen
from fdabridge._utils.hints import Domain
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.basis import Basis, short_list
from fdabridge.spaces.operators import DifferentialOperator

# How near to 0, as a share of the domain, quadrature follows a fractional power.
_NEAREST_TO_ZERO = 1e-250


def _distinct(values: ArrayLike, what: str) -> FloatArray:
    numbers = np.atleast_1d(as_points(values, what)).copy()
    if numbers.ndim != 1 or not numbers.size or len(np.unique(numbers)) < len(numbers):
        raise ValueError(f"The {what} must be a vector of different numbers, not {values!r}.")
    return frozen(numbers)


def _finite(values: FloatArray, points: FloatArray, basis: Basis) -> FloatArray:
    bad = ~np.isfinite(values).all(axis=1)
    if bad.any():
        raise ValueError(
            f"A function of {basis!r}, or its derivative, is infinite or too large at "
            f"{points[bad][0]:.12g}. Shift or rescale the argument."
        )
    return values


class Power(Basis):
    """The powers tᵖ for any real exponents.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    exponents : array
        Distinct numbers. Fractional or negative ones need a domain that is not negative.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Power((1, 9), [-1, 0.5])([4])
    array([[0.25, 2.  ]])
    """

    def __init__(self, domain: Domain, exponents: ArrayLike, *, drop: Iterable[int] = ()) -> None:
        self.exponents = _distinct(exponents, "exponents")
        super().__init__(domain, len(self.exponents), drop)
        start, end = self.domain
        whole = not (self.exponents % 1).any()
        if whole and self.exponents.min() >= 0:
            self.degree = int(self.exponents.max())
        elif start < 0:
            raise ValueError(
                f"Negative or fractional exponents need a domain from 0 up, not ({start}, {end})."
            )

    def _parameters(self) -> FloatArray:
        return self.exponents

    def _factors(self, order: int) -> FloatArray:
        return np.prod(self.exponents[:, None] - np.arange(order), axis=1)

    def _all_derivatives(self, points: FloatArray, order: int) -> FloatArray:
        factors = self._factors(order)
        factors[list(self.drop)] = 0.0
        with np.errstate(all="ignore"):
            values = factors * points[:, None] ** np.where(factors, self.exponents - order, 0.0)
        return _finite(values, points, self)

    def _all_constant(self) -> FloatArray:
        return (self.exponents == 0).astype(np.float64)

    def breaks(self) -> FloatArray:
        start, end = self.domain
        if self.degree is not None:
            return np.array(self.domain)
        nearest = max(start, _NEAREST_TO_ZERO * end)
        pieces = np.log2(end / nearest) * max(1.0, np.abs(self.exponents).max() / 6)
        return np.append(start, np.geomspace(nearest, end, int(pieces) + 2))

    def check_integrable(self, operator: DifferentialOperator) -> None:
        powers = (self.exponents - operator.order)[self._kept]
        steep = powers[self._factors(operator.order)[self._kept] != 0]
        if self.domain[0] == 0 and (steep <= -0.5).any():
            raise ValueError(
                f"Derivative {operator.order} of {self!r} grows so fast at 0 that its square has "
                "no integral. Start the domain above 0, or use a lower derivative."
            )

    def derivative_space(self, order: int) -> "Power":
        powers = (self.exponents - order)[self._kept][self._factors(order)[self._kept] != 0]
        kind = Power if type(self) is Power else Monomial
        return kind(self.domain, exponents=powers if powers.size else [0]).with_clock(self.clock)

    def _arguments(self) -> str:
        return f", exponents={short_list(self.exponents)}"


class Monomial(Power):
    """The monomials 1, t, t², and so on.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    n_basis : int, optional
        How many of them, from 1 on. Two by default.
    exponents : array, optional
        The whole exponents, if they are others.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Monomial((0, 5), 3)([2])
    array([[1., 2., 4.]])
    """

    def __init__(
        self,
        domain: Domain,
        n_basis: int | None = None,
        *,
        exponents: ArrayLike | None = None,
        drop: Iterable[int] = (),
    ) -> None:
        if exponents is None:
            exponents = np.arange(2 if n_basis is None else check_count(n_basis, "n_basis"))
        for exponent in np.ravel(exponents).tolist():
            check_count(exponent, "The exponent of a monomial", minimum=0)
        super().__init__(domain, exponents, drop=drop)
        if n_basis is not None and n_basis != self.n_basis:
            raise ValueError(f"n_basis is {n_basis}, but {self.n_basis} exponents were given.")


class Constant(Power):
    """The one function 1.

    Parameters
    ----------
    domain : pair
        The ends of the interval.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Constant((0, 5)).gram()
    array([[5.]])
    """

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain, [0])

    def _arguments(self) -> str:
        return ""


class Exponential(Basis):
    """The functions exp(rt) for given rates r.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    rates : array
        Distinct numbers.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Exponential((0, 1), [0, 1])([1]).round(3)
    array([[1.   , 2.718]])
    """

    def __init__(self, domain: Domain, rates: ArrayLike, *, drop: Iterable[int] = ()) -> None:
        self.rates = _distinct(rates, "rates")
        super().__init__(domain, len(self.rates), drop)
        self._all_derivatives(np.array(self.domain), 0)

    def _parameters(self) -> FloatArray:
        return self.rates

    def _all_derivatives(self, points: FloatArray, order: int) -> FloatArray:
        with np.errstate(all="ignore"):
            return _finite(self.rates**order * np.exp(np.outer(points, self.rates)), points, self)

    def _all_constant(self) -> FloatArray:
        return (self.rates == 0).astype(np.float64)

    def breaks(self) -> FloatArray:
        growth = np.abs(self.rates).max() * (self.domain[1] - self.domain[0])
        return np.linspace(*self.domain, int(growth / 4) + 2)

    def _arguments(self) -> str:
        return f", rates={short_list(self.rates)}"

"""What spaces of functions of one argument add: a domain, a time axis and derivatives."""

import copy
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import EPSILON, FloatArray, Matrix
from fdabridge.spaces.axis import Clock, as_domain, as_points, display, domain_text
from fdabridge.spaces.base import Space
from fdabridge.spaces.integrals import inner_products
from fdabridge.spaces.operators import Derivative, DifferentialOperator, as_operator


class IntervalSpace(Space):
    """A space of functions of one argument."""

    domain: tuple[float, float]
    clock: Clock | None
    #: The degree of the functions between breaks, or None if they are not polynomials.
    degree: int | None = None

    @abstractmethod
    def derivative_design(self, points: FloatArray, order: int) -> Matrix:
        """Return a plain derivative of the functions at points that are already checked.

        :meta private:
        """

    @abstractmethod
    def breaks(self) -> FloatArray:
        """Return the ends of pieces on which Gauss-Legendre quadrature is exact to rounding."""

    @abstractmethod
    def sample_points(self) -> FloatArray:
        """Return increasing points, enough of them to draw any curve of the space."""

    def derivative_space(self, order: int) -> "IntervalSpace":
        return self

    def check_integrable(self, operator: DifferentialOperator) -> None:
        """Refuse an operator whose square has no integral on this space.

        :meta private:
        """

    @property
    def rounding(self) -> float:
        """The distance within which two points count as the same."""
        start, end = self.domain
        return 1e-12 * (end - start) + 4 * EPSILON * max(abs(start), abs(end))

    def covers(self, domain: tuple[float, float]) -> bool:
        """Tell whether the curves can be integrated over a domain.

        :meta private:
        """
        slack = self.rounding
        return self.domain[0] - slack <= domain[0] and domain[1] <= self.domain[1] + slack

    def inside(self, points: ArrayLike) -> FloatArray:
        """Return points as a vector of numbers, and refuse any outside the domain.

        :meta private:
        """
        numbers = np.atleast_1d(as_points(points))
        if numbers.ndim != 1:
            raise ValueError(f"The points must be a vector, but have shape {numbers.shape}.")
        clipped = np.clip(numbers, *self.domain)
        outside = np.abs(clipped - numbers) > self.rounding
        if outside.any():
            point = self.display(numbers[outside])[0]
            raise ValueError(f"The point {point} is outside the domain of {self!r}.")
        return clipped

    def _part(self, domain: ArrayLike) -> tuple[float, float]:
        ends = as_domain(domain)
        if not self.covers(ends):
            raise ValueError(f"{domain_text(ends, self.clock)} reaches beyond {self!r}.")
        return max(ends[0], self.domain[0]), min(ends[1], self.domain[1])

    def design(self, points: ArrayLike, deriv: Derivative = 0) -> Matrix:
        return self.operator_design(self.inside(points), as_operator(deriv))

    def operator_design(self, points: FloatArray, operator: DifferentialOperator) -> Matrix:
        """Return the operator applied to the functions, at points that are already checked.

        :meta private:
        """
        return operator.apply(lambda order: self.derivative_design(points, order), points)

    def cross_gram(self, other: Space) -> Matrix:
        if other != self and isinstance(other, IntervalSpace):
            return inner_products(self, other)
        return super().cross_gram(other)

    def with_clock(self, clock: Clock | None) -> Self:
        """Return this space with its numbers read as the dates or durations of a clock.

        :meta private:
        """
        if clock is self.clock:
            return self
        space = copy.copy(self)
        vars(space)["clock"] = clock
        return space

    def same_kind_of_axis(self, other: "IntervalSpace") -> bool:
        """Tell whether both axes are numbers, or both dates, durations or times of day.

        :meta private:
        """
        return (self.clock and self.clock.kind) == (other.clock and other.clock.kind)

    def display(self, points: ArrayLike) -> Any:
        """Return points as the axis was given: as dates or durations if it was, else as numbers.

        Parameters
        ----------
        points : array
            Numbers on the axis.

        Returns
        -------
        array
            The same points, for people to read.
        """
        return display(points, self.clock)

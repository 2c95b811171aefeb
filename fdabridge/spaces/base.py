"""What every space offers, and what spaces on an interval add."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.linalg.roots import dense, triangular_root
from fdabridge.spaces.axis import Clock, as_points
from fdabridge.spaces.integrals import inner_products
from fdabridge.spaces.operators import Derivative, DifferentialOperator, as_operator
from fdabridge.spaces.penalties import PenaltyLike, matrix_root, penalty_terms


class Space(ABC):
    """A finite set of functions, whose weighted sums are the curves. Immutable, equal by value."""

    size: int
    origin: Any = None

    @abstractmethod
    def _key(self) -> Hashable:
        """Return everything that defines the space."""

    @abstractmethod
    def design(self, points: Any, deriv: Derivative = 0) -> Any:
        """Return the functions' values, points x size, as a sparse matrix where that is quicker."""

    @abstractmethod
    def gram(self) -> Any:
        """Return the inner products of the functions. Sparse for grids and meshes."""

    def evaluate(self, points: Any, deriv: Derivative = 0) -> FloatArray:
        """Return the values of the functions, or of a derivative, as a points x size array."""
        return dense(self.design(points, deriv))

    def __call__(self, points: Any, deriv: Derivative = 0) -> FloatArray:
        return self.evaluate(points, deriv)

    @property
    def diagonal_gram(self) -> FloatArray | None:
        """The quadrature weights, where the Gram matrix holds nothing else."""
        return None

    def gram_root(self) -> FloatArray:
        """Return the upper triangular U with UᵀU the Gram matrix."""
        weights = self.diagonal_gram
        if weights is None:
            raise ValueError(f"This needs a grid or a basis. For {self!r}, use MeshFPCA.")
        return np.diag(np.sqrt(weights))

    def apply_gram(self, rows: FloatArray) -> FloatArray:
        """Multiply rows of coefficients, on the last axis, by the Gram matrix."""
        weights = self.diagonal_gram
        if weights is not None:
            return rows * weights
        return (self.gram() @ rows.reshape(-1, self.size).T).T.reshape(rows.shape)

    def cross_gram(self, other: "Space") -> Any:
        """Return the inner products of these functions (rows) with another space's (columns)."""
        if other == self:
            return self.gram()
        if not (isinstance(self, IntervalSpace) and isinstance(other, IntervalSpace)):
            raise ValueError(f"{self!r} and {other!r} have no inner products in common.")
        return inner_products(self, other)

    def operator_root(self, operator: DifferentialOperator) -> Any:
        """Return any matrix R, sparse or dense, with RᵀR the penalty ∫(Lf)²."""
        raise ValueError(f"This penalty is not defined on {self!r}. On a mesh, use MeshFPCA.")

    def penalty_root(self, penalty: PenaltyLike = 2) -> Any:
        """Return a matrix R with RᵀR the penalty matrix."""
        roots = [
            np.sqrt(weight)
            * (
                self.operator_root(term)
                if isinstance(term, DifferentialOperator)
                else matrix_root(term, self.size)
            )
            for weight, term in penalty_terms(penalty)
        ]
        if all(sparse.issparse(root) for root in roots):
            return sparse.vstack(roots, format="csr")
        stacked = np.vstack([dense(root) for root in roots])
        return triangular_root(stacked) if len(stacked) > self.size else stacked

    def penalty(self, penalty: PenaltyLike = 2) -> Any:
        """Return the matrix P with cᵀPc the roughness of the curve with coefficients c.

        ``penalty`` is the order of a derivative, a `DifferentialOperator`, a matrix, or a list of
        ``(weight, penalty)`` tuples to add up. The result is sparse on a grid.
        """
        root = self.penalty_root(penalty)
        return root.T @ root

    def constant(self) -> FloatArray | None:
        """Return the coefficients of the function 1, or None if the space does not hold it."""
        return np.ones(self.size)

    def arrange(self, coefs: Any) -> tuple[Any, "Space"]:
        """Return coefficients and their space in the order in which curves are stored."""
        return coefs, self

    def matches(self, other: "Space") -> bool:
        """Tell whether coefficients mean the same in both spaces, rounding aside."""
        return self == other

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__ and name != "origin":
            raise AttributeError(f"A space is immutable: make a new one to change {name}.")
        object.__setattr__(self, name, value)


class IntervalSpace(Space):
    """A space of functions of one argument."""

    domain: tuple[float, float]
    clock: Clock | None
    #: The degree of the functions between breaks, or None if they are not polynomials.
    degree: int | None = None

    @abstractmethod
    def derivative_design(self, points: FloatArray, order: int) -> Any:
        """Return a plain derivative of the functions at points that are already checked."""

    @abstractmethod
    def breaks(self) -> FloatArray:
        """Return the ends of pieces on which Gauss-Legendre quadrature is exact to rounding."""

    @abstractmethod
    def sample_points(self) -> FloatArray:
        """Return increasing points, enough of them to draw any curve of the space."""

    def derivative_space(self, order: int) -> "IntervalSpace":
        """Return a space that holds the derivatives of this one's curves."""
        return self

    def check_integrable(self, operator: DifferentialOperator) -> None:
        """Refuse an operator whose square has no integral on this space."""

    @property
    def rounding(self) -> float:
        """The distance within which two points count as the same."""
        start, end = self.domain
        return 1e-12 * (end - start) + 4 * EPSILON * max(abs(start), abs(end))

    def covers(self, domain: tuple[float, float]) -> bool:
        """Tell whether the curves can be integrated over a domain."""
        slack = self.rounding
        return self.domain[0] - slack <= domain[0] and domain[1] <= self.domain[1] + slack

    def inside(self, points: Any) -> FloatArray:
        """Return points as a vector of numbers, and refuse any outside the domain."""
        numbers = np.atleast_1d(as_points(points))
        if numbers.ndim != 1:
            raise ValueError(f"The points must be a vector, but have shape {numbers.shape}.")
        clipped = np.clip(numbers, *self.domain)
        outside = np.abs(clipped - numbers) > self.rounding
        if outside.any():
            point = self.display(numbers[outside])[0]
            raise ValueError(f"The point {point} is outside the domain of {self!r}.")
        return clipped

    def design(self, points: Any, deriv: Derivative = 0) -> Any:
        return self.operator_design(self.inside(points), as_operator(deriv))

    def operator_design(self, points: FloatArray, operator: DifferentialOperator) -> Any:
        """Return the operator applied to the functions, at points that are already checked."""
        return operator.apply(lambda order: self.derivative_design(points, order), points)

    def set_clock(self, clock: Clock | None) -> Self:
        """Give a space that was just made from plain numbers the dates of its source."""
        self.__dict__["clock"] = clock
        return self

    def display(self, points: Any) -> Any:
        """Return points as the axis was given: as dates or durations if it was, else as numbers."""
        return self.clock.restore(points) if self.clock else np.asarray(points)

    def _domain_text(self) -> str:
        start, end = self.display(self.domain)
        return f"({start}, {end})" if self.clock else f"({start:.12g}, {end:.12g})"

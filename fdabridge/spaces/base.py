"""What every space offers."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge._utils.records import Immutable
from fdabridge.linalg.roots import dense, triangular_root
from fdabridge.spaces.operators import Derivative, DifferentialOperator
from fdabridge.spaces.penalties import PenaltyLike, matrix_root, penalty_terms


class Space(Immutable):
    """A finite set of functions, whose weighted sums are the curves.

    Spaces are immutable, and equal if all that defines them is equal, their time axis included.

    Attributes
    ----------
    size : int
        The number of functions.
    nodal : bool
        Whether coefficients are the curves' values at the space's own points, as on a grid or mesh.

    Examples
    --------
    >>> import fdabridge as fb
    >>> space = fb.Monomial((0, 2), n_basis=3)
    >>> isinstance(space, fb.Space), float(space.penalty(2)[2, 2].round(9))
    (True, 8.0)
    """

    size: int
    nodal: ClassVar[bool] = False

    @abstractmethod
    def _key(self) -> Hashable:
        """Return everything that defines the space."""

    @abstractmethod
    def design(self, points: ArrayLike, deriv: Derivative = 0) -> Matrix:
        """Return the values of the functions, as a sparse matrix where that is quicker.

        Parameters
        ----------
        points : array of shape (points,) or (points, dimensions)
            Where to evaluate them.
        deriv : int or DifferentialOperator
            The derivative to take first.

        Returns
        -------
        matrix of shape (points, size)
            One column a function.
        """

    @abstractmethod
    def gram(self) -> Matrix:
        """Return the inner products of the functions.

        Returns
        -------
        matrix of shape (size, size)
            Sparse for grids and meshes.
        """

    def evaluate(self, points: ArrayLike, deriv: Derivative = 0) -> FloatArray:
        """Return the values of the functions. Calling the space does the same.

        Parameters
        ----------
        points : array of shape (points,) or (points, dimensions)
            Where to evaluate them.
        deriv : int or DifferentialOperator
            The derivative to take first.

        Returns
        -------
        ndarray of shape (points, size)
            One column a function.
        """
        return dense(self.design(points, deriv))

    def __call__(self, points: ArrayLike, deriv: Derivative = 0) -> FloatArray:
        return self.evaluate(points, deriv)

    @property
    def value_shape(self) -> tuple[int, ...]:
        """The shape in which users give one curve's coefficients."""
        return (self.size,)

    @property
    def diagonal_gram(self) -> FloatArray | None:
        """The quadrature weights, where the Gram matrix holds nothing else."""
        return None

    def gram_root(self) -> FloatArray:
        """Return the upper triangular U with UᵀU the Gram matrix.

        :meta private:
        """
        weights = self.diagonal_gram
        if weights is None:
            raise ValueError(f"This needs a grid or a basis. For {self!r}, use MeshFPCA.")
        return np.diag(np.sqrt(weights))

    def apply_gram(self, rows: FloatArray) -> FloatArray:
        """Multiply rows of coefficients, on the last axis, by the Gram matrix.

        :meta private:
        """
        weights = self.diagonal_gram
        if weights is not None:
            return rows * weights
        return (self.gram() @ rows.reshape(-1, self.size).T).T.reshape(rows.shape)

    def cross_gram(self, other: "Space") -> Matrix:
        """Return the inner products of these functions (rows) with another space's (columns).

        Parameters
        ----------
        other : Space
            A space on the same domain.

        Returns
        -------
        matrix of shape (size, other.size)
            The integrals of the products.
        """
        if not other.matches(self):
            raise ValueError(f"{self!r} and {other!r} have no inner products in common.")
        return self.gram()

    def dual_rows(self, rows: FloatArray, other: "Space") -> FloatArray:
        """Return what takes coefficients in another space to inner products with these curves.

        :meta private:
        """
        return other.apply_gram(rows) if other.matches(self) else self._dual_rows(rows, other)

    def _dual_rows(self, rows: FloatArray, other: "Space") -> FloatArray:
        return rows @ self.cross_gram(other)

    def transfer_from(self, source: "Space", deriv: int = 0) -> Matrix:
        """Return the size x source.size matrix of evaluation on a grid, or L2 projection.

        :meta private:
        """
        raise ValueError(f"Functions cannot be moved from {source!r} to {self!r}.")

    def derivative_space(self, order: int) -> "Space":
        """Return a space that holds the derivatives of this one's curves.

        :meta private:
        """
        raise ValueError(f"Only curves of one argument have a derivative, not {self!r}.")

    def restriction(self, domain: ArrayLike) -> tuple["Space", Matrix]:
        """Return the space on a part of the domain, and the matrix that moves curves there.

        :meta private:
        """
        raise ValueError(f"Only curves of one argument can be cut to an interval, not {self!r}.")

    def operator_root(self, operator: DifferentialOperator) -> Matrix:
        """Return any matrix R, sparse or dense, with RᵀR the penalty ∫(Lf)².

        :meta private:
        """
        raise ValueError(f"This penalty is not defined on {self!r}. On a mesh, use MeshFPCA.")

    def penalty_root(self, penalty: PenaltyLike = 2) -> Matrix:
        """Return a matrix R with RᵀR the penalty matrix.

        :meta private:
        """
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

    def penalty(self, penalty: PenaltyLike = 2) -> Matrix:
        """Return the matrix P with cᵀPc the roughness of the curve with coefficients c.

        Parameters
        ----------
        penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
            The order of a derivative, an operator, a matrix, or several of these to add up.

        Returns
        -------
        matrix of shape (size, size)
            Sparse on a grid.
        """
        root = self.penalty_root(penalty)
        return root.T @ root

    def constant(self) -> FloatArray | None:
        """Return the coefficients of the function 1, or None if the space does not hold it.

        :meta private:
        """
        return np.ones(self.size)

    def arrange(self, coefs: Any) -> tuple[Any, "Space"]:
        """Return coefficients and their space in the order in which curves are stored.

        :meta private:
        """
        return coefs, self

    def matches(self, other: "Space") -> bool:
        """Tell whether coefficients mean the same in both spaces, rounding aside.

        Parameters
        ----------
        other : Space
            The space to compare with.

        Returns
        -------
        bool
            Whether curves in one are also curves in the other.
        """
        return self == other

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

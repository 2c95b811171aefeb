"""Several variables as one space: ⟨x, y⟩ = Σᵥ ⟨xᵥ, yᵥ⟩."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.checks import FloatArray, IntArray, Matrix
from fdabridge.linalg.roots import dense
from fdabridge.spaces.base import Space
from fdabridge.spaces.operators import Derivative, DifferentialOperator


class DirectSum(Space):
    """The spaces of several variables, side by side in one row of coefficients.

    `combine` makes one, and ``FunctionalData.direct_sum`` describes any sample this way.

    Parameters
    ----------
    parts : mapping of str to Space
        The name and space of each variable.
    interleaved : bool
        Whether the variables share a space and take turns, as in a flattened (size, variables)
        array. Otherwise each has its coefficients in one run.

    Attributes
    ----------
    names : tuple of str
        The variables.
    parts : tuple of Space
        Their spaces.
    columns : tuple of slice
        Where each one's coefficients lie in a row.

    Examples
    --------
    >>> import fdabridge as fb
    >>> space = fb.DirectSum({"hip": fb.Fourier((0, 1), 5), "rain": fb.Grid([1, 2, 3])})
    >>> space.size, space.columns[1]
    (8, slice(5, 8, None))
    """

    def __init__(self, parts: Mapping[str, Space], interleaved: bool = False) -> None:
        self.names, self.parts = tuple(parts), tuple(parts.values())
        if not parts or any(
            not isinstance(p, Space) or isinstance(p, DirectSum) for p in self.parts
        ):
            raise ValueError("A DirectSum takes a dict of names and spaces of one variable each.")
        count = len(self.parts)
        self.interleaved = bool(interleaved) and count > 1
        if self.interleaved and any(part != self.parts[0] for part in self.parts):
            raise ValueError("Only variables that share a space can be interleaved.")
        ends = [0, *accumulate(part.size for part in self.parts)]
        self.size = ends[-1]
        self.columns = tuple(
            slice(number, self.size, count) if self.interleaved else slice(*run)
            for number, run in enumerate(pairwise(ends))
        )

    def with_parts(self, parts: Sequence[Space]) -> "DirectSum":
        """Return the same variables in other spaces.

        :meta private:
        """
        return DirectSum(dict(zip(self.names, parts, strict=True)), self.interleaved)

    def split(self, rows: Any) -> list[Any]:
        """Return a view of each variable's coefficients, which lie on the last axis.

        Parameters
        ----------
        rows : array of shape (..., size)
            Coefficients in this space.

        Returns
        -------
        list of array
            One for each variable.
        """
        return [rows[..., columns] for columns in self.columns]

    def join(self, pieces: Sequence[Any]) -> Any:
        """Put the variables' coefficients into one row each: the inverse of `split`.

        Parameters
        ----------
        pieces : sequence of array
            One for each variable, with its coefficients on the last axis.

        Returns
        -------
        array of shape (..., size)
            Coefficients in this space.
        """
        if len(pieces) == 1:
            return pieces[0]
        if self.interleaved:
            return np.stack(pieces, axis=-1).reshape(*pieces[0].shape[:-1], self.size)
        return np.concatenate(pieces, axis=-1)

    def _by_part(self, action: Callable[[Space], FloatArray | None]) -> FloatArray | None:
        pieces = [action(part) for part in self.parts]
        return None if any(piece is None for piece in pieces) else self.join(pieces)

    def _block_diagonal(self, blocks: Sequence[Matrix], rows: "DirectSum | None" = None) -> Matrix:
        """Return the matrix in which each block acts on its own variable."""
        matrix = sparse.block_diag(list(map(sparse.csr_array, blocks)), "csr")[:, self._places()]
        return matrix if rows is None else matrix[rows._places()]

    def _places(self) -> slice | IntArray:
        """Return where each coefficient would lie if every variable had one run."""
        sizes = np.cumsum([part.size for part in self.parts])
        return self.join(np.split(np.arange(self.size), sizes[:-1]))

    def _paired(self, other: Space) -> "DirectSum":
        if not isinstance(other, DirectSum) or len(other.parts) != len(self.parts):
            raise ValueError(f"{self!r} and {other!r} have other variables.")
        return other

    def design(self, points: ArrayLike, deriv: Derivative = 0) -> Matrix:
        """Return the matrix that gives every variable's value at each point in turn.

        :meta private:
        """
        try:
            blocks = [part.design(points, deriv) for part in self.parts]
        except ValueError as error:
            raise ValueError(f"{error} Evaluate one variable: .variable(name)(points).") from None
        order = np.arange(len(blocks) * blocks[0].shape[0]).reshape(len(blocks), -1).T.ravel()
        return self._block_diagonal(blocks)[order]

    def gram(self) -> Matrix:
        return self._block_diagonal([part.gram() for part in self.parts], self)

    @property
    def diagonal_gram(self) -> FloatArray | None:
        return self._by_part(lambda part: part.diagonal_gram)

    def gram_root(self) -> FloatArray:
        return dense(self._block_diagonal([part.gram_root() for part in self.parts], self))

    def apply_gram(self, rows: FloatArray) -> FloatArray:
        pairs = zip(self.parts, self.split(rows), strict=True)
        return self.join([part.apply_gram(own) for part, own in pairs])

    def dual_rows(self, rows: FloatArray, other: Space) -> FloatArray:
        other = self._paired(other)
        triples = zip(self.parts, self.split(rows), other.parts, strict=True)
        return other.join([part.dual_rows(own, theirs) for part, own, theirs in triples])

    def cross_gram(self, other: Space) -> Matrix:
        other = self._paired(other)
        pairs = zip(self.parts, other.parts, strict=True)
        return other._block_diagonal([ours.cross_gram(theirs) for ours, theirs in pairs], self)

    def transfer_from(self, source: Space, deriv: int = 0) -> Matrix:
        source = self._paired(source)
        blocks = [
            sparse.eye_array(new.size)
            if new.matches(old) and not deriv
            else new.transfer_from(old, deriv)
            for new, old in zip(self.parts, source.parts, strict=True)
        ]
        return source._block_diagonal(blocks, self)

    def derivative_space(self, order: int) -> "DirectSum":
        return self.with_parts([part.derivative_space(order) for part in self.parts])

    def restriction(self, domain: ArrayLike) -> tuple["DirectSum", Matrix]:
        spaces, blocks = zip(*(part.restriction(domain) for part in self.parts), strict=True)
        space = self.with_parts(spaces)
        return space, self._block_diagonal(blocks, space)

    def operator_root(self, operator: DifferentialOperator) -> Matrix:
        return self._block_diagonal([part.operator_root(operator) for part in self.parts])

    def constant(self) -> FloatArray | None:
        return self._by_part(lambda part: part.constant())

    def arrange(self, coefs: Any) -> tuple[Any, "DirectSum"]:
        pairs = zip(self.parts, self.split(coefs), strict=True)
        pieces, parts = zip(*(part.arrange(own) for part, own in pairs), strict=True)
        if all(new is old for new, old in zip(parts, self.parts, strict=True)):
            return coefs, self
        return self.join(pieces), self.with_parts(parts)

    def matches(self, other: Space) -> bool:
        return (
            isinstance(other, DirectSum)
            and (self.names, self.interleaved) == (other.names, other.interleaved)
            and all(
                ours.matches(theirs) for ours, theirs in zip(self.parts, other.parts, strict=True)
            )
        )

    def _key(self) -> Hashable:
        return self.names, self.parts, self.interleaved

    def __repr__(self) -> str:
        return f"DirectSum({dict(zip(self.names, self.parts, strict=True))})"

"""A sample of curves: coefficients in a space, with labels."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fdabridge._utils.blocks import apply_matrix, first_row_where, is_lazy, map_rows
from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge.data.bivariate import Bivariate
from fdabridge.data.labels import Names, as_labels, describe_curve, selection
from fdabridge.data.moments import Moments
from fdabridge.data.storage import as_coefs, fit_to_space
from fdabridge.spaces import Basis, Grid, IntervalSpace, Space
from fdabridge.spaces.integrals import shared_domain
from fdabridge.spaces.operators import Derivative
from fdabridge.spaces.transfer import transfer

SAME: Any = object()


class FunctionalData:
    """Curves on a grid, in a basis or on a mesh: R's ``fd`` and ``fdata``.

    Calling it evaluates the curves, indexing selects them, and arithmetic works curve by curve.

    Parameters
    ----------
    coefs : array of shape (curves, size) or (curves, size, variables)
        Values on a grid, or coefficients in a basis. NaN and masked entries are missing. A memory
        map stays on disk, and a Dask array stays lazy.
    space : Space or array
        An array of points stands for its `Grid`. Unsorted points are sorted, with their values.
    labels : sequence, optional
        One label for each curve.
    names : Names, optional
        The names of the axes and variables.
    copy : bool, optional
        Whether to copy ``coefs``. By default arrays up to 16 MiB are copied, and larger ones are
        shared, read-only. Results never share memory with their input.
    """

    # NumPy then leaves `array * curves` to __rmul__.
    __array_ufunc__ = None

    def __init__(
        self,
        coefs: Any,
        space: Any,
        labels: Any = None,
        *,
        names: Names | None = None,
        copy: bool | None = None,
        origin: Any = None,
    ) -> None:
        space = space if isinstance(space, Space) else Grid(space)
        self.coefs, self.space = fit_to_space(as_coefs(coefs, copy), space)
        self.labels = as_labels(labels, len(self.coefs))
        self.names = names or Names()
        self.origin = origin
        variables = self.names.variables
        if variables is not None and len(variables) != self.n_variables:
            raise ValueError(
                f"There are {self.n_variables} variables, but the names are {variables}."
            )

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the coefficients."""
        return self.coefs.shape

    @property
    def n_variables(self) -> int:
        """How many variables each curve has."""
        return self.coefs.shape[2] if self.coefs.ndim == 3 else 1

    @property
    def points(self) -> FloatArray:
        """The points of curves on a grid, as numbers."""
        if not isinstance(self.space, Grid):
            raise AttributeError(f"Only curves on a Grid have points, unlike {self!r}.")
        return self.space.points

    def with_coefs(self, coefs: Any, space: Any = None, labels: Any = SAME) -> "FunctionalData":
        """Return other curves with these names. The new array is taken over, not copied."""
        names = self.names
        if names.variables is not None and coefs.shape[2:] != self.shape[2:]:
            names = names._replace(variables=None)
        space = self.space if space is None else space
        labels = self.labels if labels is SAME else labels
        return FunctionalData(coefs, space, labels, names=names, copy=False)

    def array(self, purpose: str) -> FloatArray:
        """Return the coefficients as float64 in memory, for a job that cannot run lazily."""
        if is_lazy(self.coefs):
            raise ValueError(
                f"These curves are a Dask array, and {purpose} cannot run lazily. If they fit in "
                "memory, call .compute() on them first; if not, take a sample: data[:1000]."
            )
        return as_float_array(self.coefs, "The coefficients")

    def finite_array(self, purpose: str) -> FloatArray:
        """Return `array`, and refuse curves that hold NaN or infinity."""
        array = self.array(purpose)
        self.require_finite(purpose)
        return array

    def require_finite(self, purpose: str) -> None:
        """Refuse NaN and infinity, naming the first curve that holds one."""
        position = first_row_where(lambda block: ~np.isfinite(block), self.coefs)
        if position is None:
            return
        curve = describe_curve(position, self.labels)
        if np.isinf(np.asarray(self.coefs[position])).any():
            raise ValueError(
                f"There is an infinite value (inf) in {curve}; {purpose} needs finite ones."
            )
        raise ValueError(
            f"There is a missing value (NaN) in {curve}, and {purpose} needs whole curves. Fill "
            "gaps with fdabridge.smooth, or use SparseFPCA for curves with few points."
        )

    def compute(self) -> "FunctionalData":
        """Load curves that are a Dask array into memory."""
        return self.with_coefs(self.coefs.compute()) if is_lazy(self.coefs) else self

    def __call__(self, points: Any, deriv: Derivative = 0) -> Any:
        """Return values, or derivatives, as (curves, points) or (curves, points, variables)."""
        return apply_matrix(self.space.design(points, deriv), self.coefs)

    def to(self, space: Any) -> "FunctionalData":
        """Move the curves to a grid by evaluating them, or to a basis by L2 projection.

        Use `smooth` instead for noisy values on a grid.
        """
        space = space if isinstance(space, Space) else Grid(space)
        if space.matches(self.space):
            return self.with_coefs(self.coefs, space)
        return self.with_coefs(apply_matrix(transfer(self.space, space), self.coefs), space)

    def derivative(self, order: int = 1) -> "FunctionalData":
        """Return derivatives as curves: exact in a basis, and finite differences on a grid."""
        order = check_count(order, "The order of a derivative", minimum=0)
        if not isinstance(self.space, IntervalSpace):
            raise ValueError(f"Only curves of one argument have a derivative, not {self.space!r}.")
        space = self.space.derivative_space(order)
        return self.with_coefs(apply_matrix(transfer(self.space, space, order), self.coefs), space)

    def mean(self) -> "FunctionalData":
        """Return the mean curve."""
        mean = Moments.of(self.coefs, "mean").mean
        return self.with_coefs(mean.reshape(1, *self.shape[1:]), labels=["mean"])

    def _divisor(self, ddof: int) -> int:
        if len(self) <= ddof:
            raise ValueError(f"A variance needs at least {ddof + 1} curves, not {len(self)}.")
        return len(self) - ddof

    def variance(self, points: Any = None, ddof: int = 1) -> FloatArray:
        """Return the variance at points, by default a grid's own. The divisor is n - ddof."""
        if points is None and isinstance(self.space, Basis):
            raise ValueError("Give the points at which to find the variance of curves in a basis.")
        if points is not None and self.coefs.ndim == 2 and len(self) > 4 * self.space.size:
            # A few rows with the same scatter stand for all the curves.
            root = Moments.of(self.coefs, "root").spread
            return ((self.space.design(points) @ root.T) ** 2).sum(axis=1) / self._divisor(ddof)
        values = self.coefs if points is None else self(points)
        squares = Moments.of(values, "diagonal").spread.reshape(values.shape[1:])
        return np.maximum(squares, 0) / self._divisor(ddof)

    def covariance(self, ddof: int = 1) -> Bivariate:
        """Return the covariance surface. The divisor is n - ddof, as in R's ``var.fd``."""
        matrix = Moments.of(self.coefs, "scatter").spread / self._divisor(ddof)
        if self.coefs.ndim == 3:
            matrix = matrix.reshape(self.shape[1:] * 2).transpose(0, 2, 1, 3)
        return Bivariate(matrix, self.space, self.space, self.names)

    def inner(self, other: "FunctionalData | None" = None) -> Any:
        """Return the L2 inner products with other curves, or with these, summed over variables."""
        other = self if other is None else other
        if other.n_variables != self.n_variables:
            raise ValueError(
                f"The curves have {self.n_variables} and {other.n_variables} variables."
            )
        return apply_matrix(other.dual(self.space), self.coefs.reshape(len(self), -1))

    def dual(self, space: Space) -> FloatArray:
        """Return the rows that take flat coefficients in a space to inner products with these."""
        coefs = self.array("the second argument of inner")
        rows = coefs if coefs.ndim == 2 else coefs.transpose(0, 2, 1).reshape(-1, self.space.size)
        if space.matches(self.space):
            rows = space.apply_gram(rows)
        elif isinstance(space, IntervalSpace) and isinstance(self.space, Basis):
            shared_domain(space, self.space)
            rows = self.space.apply_gram(rows) @ transfer(space, self.space)
        elif isinstance(space, Basis) and isinstance(self.space, Grid):
            rows = self.space.apply_gram(rows) @ transfer(space, self.space)
        else:
            rows = rows @ self.space.cross_gram(space)
        return rows.reshape(len(self), -1, space.size).transpose(0, 2, 1).reshape(len(self), -1)

    def norm(self) -> Any:
        """Return the L2 norm of each curve."""
        space = self.space

        def norms(block: FloatArray) -> FloatArray:
            rows = np.atleast_3d(block).transpose(0, 2, 1).reshape(-1, space.size)
            squares = np.einsum("ij,ij->i", space.apply_gram(rows), rows)
            return np.sqrt(np.maximum(squares.reshape(len(block), -1).sum(axis=1), 0))

        return map_rows(norms, self.coefs, ())

    def variable(self, which: int | str) -> "FunctionalData":
        """Return one variable of multivariate curves, by position or name."""
        variables = self.names.variables or ()
        position = variables.index(which) if which in variables else which
        if self.coefs.ndim != 3 or position not in range(self.n_variables):
            raise ValueError(f"{self!r} has no variable {which!r}.")
        value = variables[int(position)] if variables else self.names.value
        names = self.names._replace(value=value, variables=None)
        coefs = self.coefs[:, :, position]
        return FunctionalData(coefs, self.space, self.labels, names=names, copy=False)

    def __len__(self) -> int:
        return len(self.coefs)

    def __iter__(self) -> Iterator["FunctionalData"]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> "FunctionalData":
        """Select curves by position, slice, mask or text label."""
        key = selection(key, self.labels)
        return self.with_coefs(
            self.coefs[key], labels=None if self.labels is None else self.labels[key]
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.array("conversion to a NumPy array"), dtype=dtype, copy=copy)

    def _combine(self, other: Any, operation: Callable[[Any, Any], Any]) -> "FunctionalData":
        labels = self.labels
        scaling = operation in (operator.mul, operator.truediv)
        if isinstance(other, FunctionalData):
            require_same_space(self, other)
            if scaling and isinstance(self.space, Basis):
                raise ValueError(
                    f"Products of curves leave {self.space!r}. Move both to a grid: .to(points)."
                )
            operand = other.coefs
            labels = other.labels if len(self) == 1 and len(other) != 1 else labels
        else:
            operand = as_float_array(other, "What is combined with curves")
            if operand.ndim > 1:
                raise ValueError("Curves combine with curves, a number, or one number a curve.")
            operand = operand.reshape(-1, *[1] * (self.coefs.ndim - 1))
            labels = None if len(self) == 1 and len(operand) != 1 else labels
            if not scaling and operand.any():
                one = self.space.constant()
                if one is None:
                    raise ValueError(f"A number cannot be added: {self.space!r} holds no constant.")
                operand = operand * one.reshape(-1, *[1] * (self.coefs.ndim - 2))
        if len(operand) != len(self) and 1 not in (len(operand), len(self)):
            raise ValueError(f"{len(self)} curves cannot be combined with {len(operand)}.")
        coefs = operation(self.coefs.astype(np.float64, copy=False), operand)
        return self.with_coefs(coefs, labels=labels)

    def __add__(self, other: Any) -> "FunctionalData":
        return self._combine(other, operator.add)

    def __sub__(self, other: Any) -> "FunctionalData":
        return self._combine(other, operator.sub)

    def __mul__(self, other: Any) -> "FunctionalData":
        return self._combine(other, operator.mul)

    def __truediv__(self, other: Any) -> "FunctionalData":
        return self._combine(other, operator.truediv)

    def __neg__(self) -> "FunctionalData":
        return self * -1.0

    def __rsub__(self, other: Any) -> "FunctionalData":
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        variables = f" of {self.n_variables} variables" if self.coefs.ndim == 3 else ""
        lazy = ", lazy" if is_lazy(self.coefs) else ""
        curves = f"{len(self)} curve{'' if len(self) == 1 else 's'}"
        return f"FunctionalData({curves}{variables}, {self.space!r}{lazy})"


def require_same_space(expected: FunctionalData, found: FunctionalData) -> None:
    """Refuse curves whose coefficients mean something other than the expected ones'."""
    if not expected.space.matches(found.space):
        ours, theirs = repr(expected.space), repr(found.space)
        detail = " (their points or knots differ)" if ours == theirs else ""
        raise ValueError(
            f"The curves are in another space: expected {ours}, but found {theirs}{detail}. "
            "Move them with .to(space), or smooth them into it."
        )
    if expected.shape[2:] != found.shape[2:]:
        raise ValueError(
            f"The curves have other variables: expected coefficients of shape "
            f"{expected.shape[1:]} for each, but found {found.shape[1:]}."
        )
    ours_named, theirs_named = expected.names.variables, found.names.variables
    if (
        ours_named
        and theirs_named
        and ours_named != theirs_named
        and set(ours_named) == set(theirs_named)
    ):
        raise ValueError(f"The variables are in another order: {theirs_named}, not {ours_named}.")


def concatenate(samples: Sequence[FunctionalData]) -> FunctionalData:
    """Join samples that share a space. Curves without labels get None beside those that have."""
    first, *rest = samples
    for sample in rest:
        require_same_space(first, sample)
    labels = None
    if any(sample.labels is not None for sample in samples):
        parts = [[None] * len(s) if s.labels is None else list(s.labels) for s in samples]
        labels = [label for part in parts for label in part]
    return first.with_coefs(np.concatenate([sample.coefs for sample in samples]), labels=labels)

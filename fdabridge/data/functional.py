"""A sample of curves: coefficients in a space, with labels."""

from collections.abc import Iterator, Sequence
from copy import copy as shallow_copy
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fdabridge._utils.blocks import apply_matrix, first_row_where, is_lazy, map_rows
from fdabridge._utils.checks import FloatArray, as_float_array, check_count, frozen
from fdabridge._utils.hints import CurveKey, LabelArray, Labels
from fdabridge._utils.records import Immutable
from fdabridge.data.arithmetic import Arithmetic
from fdabridge.data.bivariate import Bivariate
from fdabridge.data.evaluation import evaluate
from fdabridge.data.labels import LabelIndex, Names, as_labels, describe_curve, variable_position
from fdabridge.data.moments import Moments, mean_of_present
from fdabridge.data.storage import as_coefs, fit_to_space
from fdabridge.spaces import DirectSum, Grid, PenaltyLike, Space
from fdabridge.spaces.operators import Derivative
from fdabridge.spaces.penalties import penalty_terms

SAME: Any = object()
NO_NAMES = Names()


class FunctionalData(Arithmetic, Immutable):
    """Curves on a grid, in a basis or on a mesh: R's ``fd`` and ``fdata``.

    Calling it evaluates the curves, indexing selects them, and arithmetic works curve by curve.
    Curves on a grid or mesh also take powers and NumPy's ufuncs. It is immutable.

    Parameters
    ----------
    coefs : array of shape (curves, size) or (curves, size, variables)
        Values on a grid, or coefficients in a basis. NaN and masked entries are missing.
    space : Space or array
        An array of points stands for its `Grid`. Unsorted points are sorted, with their values.
    labels : sequence, optional
        One label for each curve.
    names : Names, optional
        The names of the axes and variables.
    copy : bool
        Whether to copy an array that could still be written to. With False it is shared, and must
        not be changed afterwards. A memory map stays on disk, and a Dask array stays lazy.

    Examples
    --------
    >>> import fdabridge as fb
    >>> curves = fb.FunctionalData([[0, 2, 6], [1, 1, 3]], [0, 1, 2], labels=["a", "b"])
    >>> curves([0.5, 1.5])
    array([[1., 4.],
           [1., 2.]])
    >>> (curves["a"] - curves.mean()).coefs
    array([[-0.5,  0.5,  1.5]])
    """

    _to_change = (
        "use .with_coefs(coefs) or .replace(labels=..., names=...), which return new curves"
    )

    #: A read-only NumPy array or memory map, or a Dask array.
    coefs: Any
    space: Space
    #: Whether the points were given out of order, so that the columns have been sorted.
    reordered: bool
    labels: LabelArray | None
    names: Names

    def __init__(
        self,
        coefs: ArrayLike,
        space: Space | ArrayLike,
        labels: Labels | None = None,
        *,
        names: Names | None = None,
        copy: bool = True,
    ) -> None:
        given = _as_space(space)
        coefs, space = fit_to_space(as_coefs(coefs, copy), given)
        labels, names = as_labels(labels, len(coefs)), names or NO_NAMES
        if type(space) is DirectSum:
            if coefs.ndim != 2 or space.interleaved:
                raise ValueError("Curves in a DirectSum have one run of coefficients a variable.")
            names = names._replace(variables=space.names)
        vars(self).update(
            coefs=coefs, space=space, reordered=space is not given, labels=labels, names=names
        )
        if names.variables is not None and len(names.variables) != self.n_variables:
            raise ValueError(
                f"There are {self.n_variables} variables, but the names are {names.variables}."
            )

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the coefficients."""
        return self.coefs.shape

    @cached_property
    def direct_sum(self) -> DirectSum:
        """The space of `rows`, with one part for each variable, however they are stored."""
        if isinstance(self.space, DirectSum):
            return self.space
        count = self.shape[2] if self.coefs.ndim == 3 else 1
        names = self.names.variables
        if names is None or len(set(names)) != count:
            names = tuple(str(number + 1) for number in range(count))
        return DirectSum(dict.fromkeys(names, self.space), interleaved=True)

    @property
    def rows(self) -> Any:
        """All the coefficients of each curve in one row: (curves, ``direct_sum.size``)."""
        return self.coefs.reshape(len(self), self.direct_sum.size)

    @property
    def n_variables(self) -> int:
        """How many variables each curve has."""
        return len(self.direct_sum.parts)

    @property
    def points(self) -> FloatArray:
        """The points of curves on a grid, as numbers."""
        if not isinstance(self.space, Grid):
            raise AttributeError(f"Only curves on a Grid have points, unlike {self!r}.")
        return self.space.points

    def with_coefs(
        self, coefs: ArrayLike, space: Space | ArrayLike | None = None, labels: Labels | None = SAME
    ) -> "FunctionalData":
        """Return other curves with these names.

        Parameters
        ----------
        coefs : array of shape (curves, size) or (curves, size, variables)
            The new coefficients, which are copied as the constructor copies them.
        space : Space or array, optional
            Their space, if it is another.
        labels : sequence or None, optional
            Their labels, if they are others.

        Returns
        -------
        FunctionalData
            The new curves.
        """
        return self.adopt(as_coefs(coefs, copy=True), space, labels)

    def adopt(
        self, coefs: Any, space: Space | ArrayLike | None = None, labels: Labels | None = SAME
    ) -> "FunctionalData":
        """Do what `with_coefs` does, taking over an array that nothing else will write to.

        :meta private:
        """
        labels, names = self.labels if labels is SAME else labels, self.names
        alike = (space is None or space is self.space) and coefs.shape[1:] == self.coefs.shape[1:]
        if alike and type(coefs) is np.ndarray and coefs.dtype == np.float64:
            return self._sibling(frozen(coefs.view()), as_labels(labels, len(coefs)))
        if names.variables is not None and coefs.shape[2:] != self.shape[2:]:
            names = names._replace(variables=None, of_variables=None)
        made = FunctionalData(
            coefs, self.space if space is None else space, labels, names=names, copy=False
        )
        return made.after_sorting(self.reordered and made.space.matches(self.space))

    def _sibling(self, coefs: Any, labels: LabelArray | None) -> "FunctionalData":
        """Return other curves of this space and shape, which need none of the checks again."""
        made = object.__new__(FunctionalData)
        state = vars(made)
        state.update(vars(self), coefs=coefs, labels=labels)
        state.pop("_index", None)
        return made

    def after_sorting(self, reordered: bool) -> "FunctionalData":
        """Return these curves, marked if they come from ones whose points had to be sorted.

        :meta private:
        """
        if self.reordered or not reordered:
            return self
        marked = shallow_copy(self)
        vars(marked)["reordered"] = True
        return marked

    def with_rows(
        self, rows: Any, direct_sum: DirectSum | None = None, labels: Labels | None = SAME
    ) -> "FunctionalData":
        """Adopt `rows`, in this direct sum or another, as curves that are stored as these are.

        :meta private:
        """
        direct_sum = direct_sum or self.direct_sum
        if isinstance(self.space, DirectSum):
            return self.adopt(rows, direct_sum, labels)
        space = direct_sum.parts[0]
        return self.adopt(rows.reshape(len(rows), space.size, *self.shape[2:]), space, labels)

    def replace(
        self, *, labels: Labels | None = SAME, names: Names | None = None
    ) -> "FunctionalData":
        """Return the same curves under other labels or names.

        Parameters
        ----------
        labels : sequence or None, optional
            One label for each curve.
        names : Names, optional
            The names of the axes and variables.

        Returns
        -------
        FunctionalData
            Curves that share these coefficients.
        """
        labels, space = self.labels if labels is SAME else labels, self.space
        if names and names.variables and isinstance(space, DirectSum):
            space = DirectSum(dict(zip(names.variables, space.parts, strict=True)))
        made = FunctionalData(self.coefs, space, labels, names=names or self.names, copy=False)
        return made.after_sorting(self.reordered)

    def array(self, purpose: str) -> FloatArray:
        """Return the coefficients as float64 in memory, for a job that cannot run lazily.

        :meta private:
        """
        if is_lazy(self.coefs):
            raise ValueError(
                f"These curves are a Dask array, and {purpose} cannot run lazily. If they fit in "
                "memory, call .compute() on them first; if not, take a sample: data[:1000]."
            )
        return as_float_array(self.coefs, "The coefficients")

    def finite_array(self, purpose: str) -> FloatArray:
        """Return `array`, and refuse curves that hold NaN or infinity.

        :meta private:
        """
        array = self.array(purpose)
        self.require_finite(purpose)
        return array

    def require_finite(self, purpose: str) -> None:
        """Refuse NaN and infinity, naming the first curve that holds one.

        :meta private:
        """
        position = first_row_where(lambda block: ~np.isfinite(block), self.coefs)
        if position is None:
            return
        curve = describe_curve(position, self.labels)
        if np.isinf(np.asarray(self.coefs[position])).any():
            raise ValueError(
                f"There is an infinite value (inf) in {curve}; {purpose} needs finite ones."
            )
        raise ValueError(
            f"There is a missing value (NaN) in {curve}, and {purpose} needs whole curves. "
            "SparseFPCA takes curves with gaps, as R's fpca.face, fpca.sc and fdapace do, and "
            "fdabridge.smooth fills short gaps."
        )

    def along(self, weights: Any) -> FloatArray:
        """Return weights whose last axis follows the points. A function is evaluated at them.

        :meta private:
        """
        if callable(weights):
            return as_float_array(weights(self.points), "weights")
        numbers = as_float_array(weights, "weights")
        if self.reordered and numbers.ndim and np.ptp(numbers):
            raise ValueError(
                "The points were given out of order and have been sorted, so it is unclear which "
                "weight belongs to which. Sort them first, or give a function of the points."
            )
        return numbers

    def require_order_for(self, penalty: PenaltyLike) -> None:
        """Refuse a penalty matrix for points that have been sorted since the user saw them.

        :meta private:
        """
        if self.reordered and any(isinstance(t, np.ndarray) for _, t in penalty_terms(penalty)):
            raise ValueError(
                "The points were given out of order and have been sorted, so it is unclear which "
                "row of the penalty matrix belongs to which. Sort them first."
            )

    def compute(self) -> "FunctionalData":
        """Load curves that are a Dask array into memory.

        Returns
        -------
        FunctionalData
            These curves, in a NumPy array.
        """
        return self.adopt(self.coefs.compute()) if is_lazy(self.coefs) else self

    def __call__(self, points: ArrayLike, deriv: Derivative = 0) -> Any:
        """Evaluate the curves, or a derivative of them.

        Parameters
        ----------
        points : array of shape (points,) or (curves, points)
            Points for all curves, or a row of its own for each. On a product grid or a mesh, the
            (points, dimensions) coordinates.
        deriv : int or DifferentialOperator
            The derivative to take first.

        Returns
        -------
        array of shape (curves, points) or (curves, points, variables)
            The values, lazy for a Dask array.
        """
        return evaluate(self.coefs, self.space, points, deriv)

    def to(self, space: Space | ArrayLike) -> "FunctionalData":
        """Move the curves to a grid by evaluating them, or to a basis by L2 projection.

        Parameters
        ----------
        space : Space or array
            The new space, or its points. For noisy values, use `smooth` instead.

        Returns
        -------
        FunctionalData
            The curves in that space.
        """
        target = self._for_each_variable(_as_space(space))
        if target.matches(self.space):
            return self.adopt(self.coefs, target)
        return self.adopt(apply_matrix(target.transfer_from(self.space), self.coefs), target)

    def _for_each_variable(self, space: Space) -> Space:
        if isinstance(self.space, DirectSum) and not isinstance(space, DirectSum):
            return self.space.with_parts([space] * self.n_variables)
        return space

    def restrict(self, domain: ArrayLike) -> "FunctionalData":
        """Cut the curves to a part of their domain.

        Parameters
        ----------
        domain : pair
            The ends of the part. A grid keeps its points between them, both included.

        Returns
        -------
        FunctionalData
            The same functions on that part.
        """
        space, matrix = self.space.restriction(domain)
        return self.adopt(apply_matrix(matrix, self.coefs), space)

    def derivative(self, order: int = 1) -> "FunctionalData":
        """Return derivatives as curves: exact in a basis, and finite differences on a grid.

        Parameters
        ----------
        order : int
            Which derivative.

        Returns
        -------
        FunctionalData
            Curves in a space that holds them, such as splines of a lower order.
        """
        order = check_count(order, "The order of a derivative", minimum=0)
        space = self.space.derivative_space(order)
        return self.adopt(apply_matrix(space.transfer_from(self.space, order), self.coefs), space)

    def mean(
        self, *, skipna: bool = False, axis: int | None = None, dtype: None = None, out: None = None
    ) -> "FunctionalData":
        """Return the mean curve.

        Parameters
        ----------
        skipna : bool
            Whether to average, at each point, only the curves that have a value there. Otherwise a
            gap in any curve is a gap in the mean.
        axis : None or 0
            So that ``np.mean(curves)`` gives the mean curve too.
        dtype, out : None
            Likewise.

        Returns
        -------
        FunctionalData
            One curve.
        """
        if axis not in (None, 0) or dtype is not None or out is not None:
            raise ValueError(
                "The mean of curves is a new curve, taken over axis 0. For other means of their "
                "values, use np.mean(curves(points), ...)."
            )
        mean = mean_of_present(self.rows) if skipna else Moments.of(self.rows, "mean").mean
        return self.with_rows(mean[None], labels=["mean"])

    def _divisor(self, ddof: int) -> int:
        if len(self) <= ddof:
            raise ValueError(f"A variance needs at least {ddof + 1} curves, not {len(self)}.")
        return len(self) - ddof

    def variance(self, points: ArrayLike | None = None, ddof: int = 1) -> FloatArray:
        """Return the variance of the curves at each point.

        Parameters
        ----------
        points : array of shape (points,), optional
            By default, a grid's or mesh's own.
        ddof : int
            The divisor is the number of curves less this.

        Returns
        -------
        ndarray of shape (points,) or (points, variables)
            The variances.
        """
        if points is None and not self.space.nodal:
            raise ValueError(f"Give the points at which to find the variance of {self!r}.")
        values = self.coefs
        if points is not None and len(self) > 4 * self.direct_sum.size:
            # A few rows with the same scatter stand for all the curves.
            root = self.with_rows(Moments.of(self.rows, "root").spread, labels=None)
            return (root(points) ** 2).sum(axis=0) / self._divisor(ddof)
        if points is not None:
            values = self(points)
        squares = Moments.of(values, "diagonal").spread.reshape(values.shape[1:])
        return np.maximum(squares, 0) / self._divisor(ddof)

    def covariance(self, ddof: int = 1) -> Bivariate:
        """Return the covariance function.

        Parameters
        ----------
        ddof : int
            The divisor is the number of curves less this. R's ``var.fd`` uses 1.

        Returns
        -------
        Bivariate
            Called at ``(s, t)``, it gives (s, t) or (s, t, variables, variables) covariances.
        """
        matrix = Moments.of(self.rows, "scatter").spread / self._divisor(ddof)
        by_variable = np.moveaxis(matrix.reshape(self.shape[1:] * 2), len(self.shape) - 1, 1)
        return Bivariate(by_variable, self.space, self.space, self.names)

    def inner(self, other: "FunctionalData | None" = None) -> FloatArray:
        """Return L2 inner products, summed over the variables.

        Parameters
        ----------
        other : FunctionalData, optional
            Curves on the same domain, in any space. By default, these.

        Returns
        -------
        array of shape (curves, other curves)
            The integrals of the products.
        """
        other = self if other is None else other
        if other.n_variables != self.n_variables:
            raise ValueError(
                f"The curves have {self.n_variables} and {other.n_variables} variables."
            )
        require_same_order(self, other)
        return apply_matrix(other.dual(self.direct_sum), self.rows)

    def dual(self, space: Space) -> FloatArray:
        """Return the rows that take `rows` in a space to inner products with these curves.

        :meta private:
        """
        ours = self.direct_sum
        theirs = (
            space if isinstance(space, DirectSum) else ours.with_parts([space] * len(ours.parts))
        )
        rows = self.array("the second argument of inner").reshape(len(self), ours.size)
        return ours.dual_rows(rows, theirs)

    def norm(self) -> FloatArray:
        """Return the L2 norm of each curve, over all its variables.

        Returns
        -------
        array of shape (curves,)
            The square roots of the integrated squares.
        """
        space = self.direct_sum

        def norms(rows: FloatArray) -> FloatArray:
            return np.sqrt(np.maximum(np.vecdot(space.apply_gram(rows), rows), 0))

        return map_rows(norms, self.rows, ())

    def variable(self, which: int | str) -> "FunctionalData":
        """Return one variable of multivariate curves.

        Parameters
        ----------
        which : int or str
            Its position or name.

        Returns
        -------
        FunctionalData
            That variable in its own space, sharing these coefficients.
        """
        space = self.direct_sum
        position = variable_position(which, space.names, self)
        coefs, names = self.rows[:, space.columns[position]], self.names.of_variable(position)
        one = FunctionalData(coefs, space.parts[position], self.labels, names=names, copy=False)
        return one.after_sorting(self.reordered)

    def __len__(self) -> int:
        return len(self.coefs)

    def __iter__(self) -> Iterator["FunctionalData"]:
        return (self[position] for position in range(len(self)))

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(self.labels)

    def __getitem__(self, key: CurveKey) -> "FunctionalData":
        """Select curves by position, slice, mask or text label."""
        key = self._index(key)
        return self.adopt(self.coefs[key], labels=None if self.labels is None else self.labels[key])

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError(f"Curves are immutable: {self._to_change}.")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array("conversion to a NumPy array"), dtype=dtype, copy=copy)

    def _require_like(self, other: "FunctionalData") -> None:
        require_same_space(self, other)

    def __repr__(self) -> str:
        variables = f" of {self.n_variables} variables" if self.coefs.ndim == 3 else ""
        lazy = ", lazy" if is_lazy(self.coefs) else ""
        curves = f"{len(self)} curve{'' if len(self) == 1 else 's'}"
        return f"FunctionalData({curves}{variables}, {self.space!r}{lazy})"


def _as_space(space: Space | ArrayLike) -> Space:
    return space if isinstance(space, Space) else Grid(space)


def require_same_space(expected: FunctionalData, found: FunctionalData) -> None:
    """Refuse curves whose coefficients mean something other than the expected ones'."""
    require_same_order(expected, found)
    if expected.space is not found.space and not expected.space.matches(found.space):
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


def require_same_order(expected: FunctionalData, found: FunctionalData) -> None:
    """Refuse the same variables in another order."""
    ours, theirs = expected.names.variables, found.names.variables
    if ours and theirs and ours != theirs and set(ours) == set(theirs):
        raise ValueError(
            f"The variables are in another order: {theirs}, not {ours}. Put them in that order "
            "where they are combined or stacked."
        )


def concatenate(samples: Sequence[FunctionalData]) -> FunctionalData:
    """Join samples that share a space into one.

    Parameters
    ----------
    samples : sequence of FunctionalData
        Curves without labels get None beside those that have them.

    Returns
    -------
    FunctionalData
        All the curves in order, under the first sample's names.

    Examples
    --------
    >>> import fdabridge as fb
    >>> heights = fb.datasets.load_growth().height
    >>> len(fb.concatenate([heights[:3], heights[-2:]]))
    5
    """
    if not len(samples):
        raise ValueError("There are no samples to join.")
    if other := [type(s).__name__ for s in samples if not isinstance(s, FunctionalData)]:
        raise ValueError(
            f"concatenate joins FunctionalData, not {other[0]}. Convert a table with from_pandas."
        )
    first, *rest = samples
    for sample in rest:
        require_same_space(first, sample)
    labels = None
    if any(sample.labels is not None for sample in samples):
        parts = [[None] * len(s) if s.labels is None else list(s.labels) for s in samples]
        labels = [label for part in parts for label in part]
    return first.adopt(np.concatenate([sample.coefs for sample in samples]), labels=labels)

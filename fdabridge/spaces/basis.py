"""What R's seven bases share: a domain, dropped functions, and exact integrals."""

import copy
from abc import abstractmethod
from collections.abc import Hashable, Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, Matrix, check_count, frozen
from fdabridge._utils.hints import Domain
from fdabridge.linalg.roots import dense, scaled_condition, solve_upper, triangular_root
from fdabridge.spaces.axis import as_domain, clock_of, domain_text
from fdabridge.spaces.base import Space
from fdabridge.spaces.integrals import shared_domain, weighted_designs
from fdabridge.spaces.interval import IntervalSpace
from fdabridge.spaces.operators import DifferentialOperator, as_operator
from fdabridge.spaces.penalties import PenaltyLike

# Coefficients in a basis with this condition number still hold six digits of their curve.
LARGEST_CONDITION = 1e10


class Basis(IntervalSpace):
    """A basis of functions on an interval: R's ``basisfd``.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    n_basis : int
        The number of functions, counted as R does. ``size`` leaves out those in ``drop``.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> basis = fb.BSpline((0, 1), n_basis=6, drop=[0])
    >>> isinstance(basis, fb.Basis), basis.n_basis, basis.size
    (True, 6, 5)
    """

    def __init__(self, domain: Domain, n_basis: int, drop: Iterable[int] = ()) -> None:
        self.domain = as_domain(domain)
        self.clock = clock_of(domain)
        self.n_basis = n_basis
        self.drop = tuple(sorted({check_count(i, "An index in drop", minimum=0) for i in drop}))
        if self.drop and (self.drop[-1] >= n_basis or len(self.drop) == n_basis):
            raise ValueError(
                f"drop takes indices from 0 to {n_basis - 1} and must leave a function, "
                f"but is {list(self.drop)}."
            )
        self.size = n_basis - len(self.drop)

    @abstractmethod
    def _parameters(self) -> FloatArray:
        """Return the numbers that, with the domain and n_basis, define the functions."""

    @abstractmethod
    def _all_derivatives(self, points: FloatArray, order: int) -> Matrix:
        """Return a derivative of all n_basis functions."""

    @abstractmethod
    def _all_constant(self) -> FloatArray:
        """Return the coefficients of the function 1 among all n_basis functions, or zeros."""

    @abstractmethod
    def _arguments(self) -> str:
        """Return what the repr shows after the domain."""

    @property
    def _kept(self) -> Matrix:
        return np.delete(np.arange(self.n_basis), self.drop)

    def derivative_design(self, points: FloatArray, order: int) -> Matrix:
        values = self._all_derivatives(points, order)
        return values[:, self._kept] if self.drop else values

    def constant(self) -> FloatArray | None:
        coefs = self._all_constant()
        return coefs[self._kept] if coefs.any() and not coefs[list(self.drop)].any() else None

    def _weighted_design(self, operator: DifferentialOperator) -> Matrix:
        return weighted_designs([(self, operator)], self.domain)[0]

    def operator_root(self, operator: DifferentialOperator) -> FloatArray:
        return dense(self._weighted_design(operator))

    def penalty(self, penalty: PenaltyLike = 2) -> FloatArray:
        if isinstance(penalty, int | DifferentialOperator):
            design = self._weighted_design(as_operator(penalty))
            return dense(design.T @ design)
        return super().penalty(penalty)

    def gram(self) -> FloatArray:
        return self.penalty(0)

    def gram_root(self) -> FloatArray:
        return _gram_root(self)

    def apply_gram(self, rows: FloatArray) -> FloatArray:
        # Going through the root loses digits to the basis's condition number, not to its square.
        root = self.gram_root()
        return rows @ root.T @ root

    def _dual_rows(self, rows: FloatArray, other: Space) -> FloatArray:
        if not isinstance(other, IntervalSpace):
            return super()._dual_rows(rows, other)
        shared_domain(other, self)
        return self.apply_gram(rows) @ self.transfer_from(other)

    def transfer_from(self, source: Space, deriv: int = 0) -> Matrix:
        if not isinstance(source, IntervalSpace):
            return super().transfer_from(source)
        if not source.covers(self.domain):
            raise ValueError(f"{self!r} reaches beyond the curves, which are on {source!r}.")
        old, new = weighted_designs([(source, deriv), (self, 0)], self.domain)
        root = self.gram_root()
        # Making the target orthonormal first keeps its condition number from being squared.
        orthonormal = new @ solve_upper(root, np.eye(self.size))
        return solve_upper(root, dense(old.T @ orthonormal).T)

    def restriction(self, domain: ArrayLike) -> tuple["Basis", Matrix]:
        # Only splines change their functions with their domain.
        basis = copy.copy(self)
        vars(basis)["domain"] = self._part(domain)
        return basis, np.eye(self.size)

    def sample_points(self) -> FloatArray:
        return np.linspace(*self.domain, max(201, 10 * self.n_basis + 1))

    def matches(self, other: Space) -> bool:
        if self == other:
            return True
        if not isinstance(other, Basis) or type(other) is not type(self):
            return False
        ours, theirs = self._parameters(), other._parameters()
        return (
            (self.n_basis, self.drop, ours.shape) == (other.n_basis, other.drop, theirs.shape)
            and self.same_kind_of_axis(other)
            and self.covers(other.domain)
            and other.covers(self.domain)
            and bool((np.abs(ours - theirs) <= 1e-14 * np.abs(ours).max(initial=0)).all())
        )

    def _key(self) -> Hashable:
        return (
            self.domain,
            self.clock,
            self.n_basis,
            self.drop,
            (self._parameters() + 0.0).tobytes(),
        )

    def __repr__(self) -> str:
        dropped = f", drop={list(self.drop)}" if self.drop else ""
        ends = domain_text(self.domain, self.clock)
        return f"{type(self).__name__}({ends}{self._arguments()}{dropped})"


@lru_cache(maxsize=16)
def _gram_root(basis: Basis) -> FloatArray:
    with np.errstate(over="ignore", invalid="ignore"):
        root = triangular_root(basis._weighted_design(DifferentialOperator(0)))
        condition = scaled_condition(root)
    if not condition < LARGEST_CONDITION:
        raise ValueError(
            f"The functions of {basis!r} are too nearly dependent on this domain for double "
            f"precision (condition number {condition:.0e}). Use fewer of them, shift the argument "
            "to start near 0, or use B-splines."
        )
    return frozen(root)


def short_list(numbers: FloatArray) -> str:
    """Show a few numbers in full, and many by their ends."""
    texts = [f"{number:.6g}" for number in numbers]
    return f"[{', '.join(texts if len(texts) <= 6 else [*texts[:3], '...', *texts[-2:]])}]"

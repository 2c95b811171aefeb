"""What R has a class for and the core has not."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import (
    FloatArray,
    as_float_array,
    brief,
    check_count,
    check_lambda,
    frozen,
)
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.spaces import Basis, Monomial
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.operators import as_operator


class FdPar(Record):
    """A basis with a roughness penalty: R's ``fdPar``, under R's field names.

    To use it, pass its parts: ``smooth(data, par.basis, par.lambda_, par.Lfd)``.

    Parameters
    ----------
    fd : FunctionalData or Basis
        Curves in the basis. A basis stands for zero curves, one for each function, as in R.
    Lfd : int or DifferentialOperator
        What is penalised.
    lambda_ : float
        The smoothing parameter.
    estimate : bool
        Whether R's fitting functions estimate the curves or hold them fixed.
    penmat : array of shape (size, size), optional
        A penalty matrix, which only some of R's functions read.
    """

    fd: Any
    Lfd: Any = 2
    lambda_: float = 0.0
    estimate: bool = True
    penmat: Any = None

    def __post_init__(self) -> None:
        curves, matrix = self.fd, self.penmat
        if isinstance(curves, Basis):
            curves = FunctionalData(np.zeros((curves.size, curves.size)), curves)
        if not (isinstance(curves, FunctionalData) and isinstance(curves.space, Basis)):
            raise ValueError(f"FdPar takes a basis, or curves in a basis, not {brief(curves)}.")
        if matrix is not None:
            matrix = frozen(as_float_array(matrix, "penmat").copy())
            size = curves.space.size
            if matrix.shape != (size, size):
                raise ValueError(f"penmat must be {size} x {size}, but is {matrix.shape}.")
        self.__dict__.update(
            fd=curves,
            Lfd=as_operator(self.Lfd),
            lambda_=check_lambda(self.lambda_),
            estimate=bool(self.estimate),
            penmat=matrix,
        )
        super().__post_init__()

    @property
    def basis(self) -> Basis:
        """The basis of ``fd``."""
        return self.fd.space

    def __repr__(self) -> str:
        return f"FdPar({self.basis!r}, {self.Lfd!r}, lambda_={self.lambda_:g})"


class CentredMonomial(Basis):
    """The powers 1, t − c, (t − c)², …: the basis "polynom" of old versions of fda.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    n_basis : int
        The number of functions.
    centre : float
        The point c.
    drop : sequence of int
        Functions to leave out, counted from 0.
    """

    def __init__(
        self, domain: ArrayLike, n_basis: int, centre: float, *, drop: Iterable[int] = ()
    ) -> None:
        super().__init__(domain, check_count(n_basis, "n_basis"), drop)
        self.centre, self.degree = as_points(centre, "centre").item(), self.n_basis - 1

    def _parameters(self) -> FloatArray:
        return np.array([self.centre])

    def _all_derivatives(self, points: FloatArray, order: int) -> FloatArray:
        about_zero = Monomial(np.subtract(self.domain, self.centre), self.n_basis)
        return about_zero.derivative_design(points - self.centre, order)

    def _all_constant(self) -> FloatArray:
        return np.eye(1, self.n_basis)[0]

    def breaks(self) -> FloatArray:
        return np.array(self.domain)

    def derivative_space(self, order: int) -> "CentredMonomial":
        return CentredMonomial(self.domain, self.n_basis, self.centre).with_clock(self.clock)

    def _arguments(self) -> str:
        return f", n_basis={self.n_basis}, centre={self.centre:.12g}"

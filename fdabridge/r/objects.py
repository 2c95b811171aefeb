"""What R has a class for and the core has not."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from fdabridge._utils.checks import as_float_array, check_lambda, frozen
from fdabridge.data import FunctionalData
from fdabridge.r.tree import Value
from fdabridge.spaces import Basis
from fdabridge.spaces.operators import as_operator


class RBacked(ABC):
    """An object that lays itself out for R."""

    @abstractmethod
    def r_tree(self) -> Value:
        """Return the R value that stands for this object."""


@dataclass(frozen=True, eq=False, repr=False)
class FdPar:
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
            raise ValueError(f"FdPar takes a basis, or curves in a basis, not {curves!r}.")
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

    @property
    def basis(self) -> Basis:
        """The basis of ``fd``."""
        return self.fd.space

    def __repr__(self) -> str:
        return f"FdPar({self.basis!r}, {self.Lfd!r}, lambda_={self.lambda_:g})"

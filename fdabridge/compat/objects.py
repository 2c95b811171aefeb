"""fda's ``fd``, ``fdPar`` and ``Lfd``, and what may stand for each as an argument."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data import FunctionalData, Names
from fdabridge.r.objects import FdPar
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, BSpline, DifferentialOperator, Fourier, Polygonal


def as_fd(obj: Any) -> FunctionalData:
    """Return the curves of an ``fd``, ``fdPar`` or ``fdSmooth``."""
    curves = obj.data if isinstance(obj, SmoothResult) else getattr(obj, "fd", obj)
    if not (isinstance(curves, FunctionalData) and isinstance(curves.space, Basis)):
        raise ValueError(
            f"This needs an fd, that is curves in a basis, not {type(obj).__name__} {obj!r:.80}. "
            "Make one with smooth_basis, Data2fd or fdata2fd."
        )
    return curves


def as_basis(obj: Any) -> Basis:
    """Return a basis, or that of curves."""
    return obj if isinstance(obj, Basis) else as_fd(obj).space  # type: ignore[return-value]


def as_parameter(obj: Any) -> FdPar:
    """Return an ``fdPar``. A basis or curves stand for one with no penalty."""
    return obj if isinstance(obj, FdPar) else fdPar(obj)


def from_columns(values: Any, rows: int, what: str) -> tuple[FloatArray, Any]:
    """Return R's matrix of one curve a column as rows, and the labels if it has any."""
    array = as_float_array(values, what)
    if not 1 <= array.ndim <= 3 or len(array) != rows:
        raise ValueError(
            f"{what} must have {rows} rows and a column for each curve, as in R, but has shape "
            f"{array.shape}."
        )
    return array[None] if array.ndim == 1 else array.swapaxes(0, 1), getattr(
        values, "columns", None
    )


def named(curves: FunctionalData, fdnames: Any) -> FunctionalData:
    """Apply R's three ``fdnames``: each is the name of an axis, or the labels along it."""
    if fdnames is None:
        return curves
    argument, sample, value = fdnames.values() if isinstance(fdnames, Mapping) else fdnames
    texts = [entry if isinstance(entry, str) else None for entry in (argument, value, sample)]
    several = np.ndim(value) and len(value) == curves.n_variables > 1
    names = Names(texts[0], texts[1], texts[2], tuple(value) if several else None)
    labels = sample if np.ndim(sample) else curves.labels
    return FunctionalData(curves.coefs, curves.space, labels, names=names, copy=False)


def fd(coef: Any = None, basisobj: Basis | None = None, fdnames: Any = None) -> FunctionalData:
    """Return curves from coefficients that have a column for each curve."""
    if basisobj is None:
        if coef is None:
            raise ValueError("fd needs coefficients, a basis, or both.")
        basisobj = BSpline((0, 1), max(4, len(coef)))
    coef = np.zeros(basisobj.size) if coef is None else coef
    coefs, labels = from_columns(coef, basisobj.size, "coef")
    return named(FunctionalData(coefs, basisobj, labels), fdnames)


def fdPar(
    fdobj: Any, Lfdobj: Any = None, lambda_: float = 0, estimate: bool = True, penmat: Any = None
) -> FdPar:
    """Return a basis with a penalty, by default the one that R picks for that kind of basis."""
    basis = as_basis(fdobj)
    if Lfdobj is None:
        Lfdobj = 0
        if isinstance(basis, Fourier):
            Lfdobj = DifferentialOperator.harmonic(basis.domain[1] - basis.domain[0])
        elif isinstance(basis, BSpline) and not isinstance(basis, Polygonal):
            Lfdobj = max(basis.order - 2, 0)
    return FdPar(fdobj if fdobj is basis else as_fd(fdobj), Lfdobj, lambda_, estimate, penmat)


def int2Lfd(m: int = 0) -> DifferentialOperator:
    """Return the derivative of order m."""
    return DifferentialOperator(m)


def vec2Lfd(bwtvec: Any, rangeval: Any = (0, 1)) -> DifferentialOperator:
    """Return the operator with these constant weights. They hold on any range."""
    weights = np.ravel(bwtvec).tolist()
    return DifferentialOperator(len(weights), weights)


def Lfd(nderiv: int = 0, bwtlist: Sequence[Any] | None = None) -> DifferentialOperator:
    """Return the operator whose weights are these curves."""
    return DifferentialOperator(nderiv, bwtlist or None)

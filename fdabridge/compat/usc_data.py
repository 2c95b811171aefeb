"""fda.usc's ``fdata``, its inner products, and its conversion to ``fd``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge.compat import bases
from fdabridge.compat.evaluation import deriv_fd
from fdabridge.compat.objects import as_basis, as_fd, fdPar
from fdabridge.compat.smoothing import INTERPOLATING
from fdabridge.data import FunctionalData, Names
from fdabridge.data.functional import require_same_space
from fdabridge.r.results.usc import usc_weights
from fdabridge.smoothing import smooth
from fdabridge.spaces import Basis, Grid, ProductGrid


FdataLike = FunctionalData | ArrayLike


def fdata(
    mdata: Any,
    argvals: Any = None,
    rangeval: Any = None,
    names: Mapping[str, str] | None = None,
    fdata2d: bool = False,
) -> FunctionalData:
    """Return curves on a grid, from a matrix with a row for each or from an ``fd``."""
    names = names or {}
    titles = Names(names.get("xlab"), names.get("ylab"), title=names.get("main"))
    if isinstance(mdata, FunctionalData) and not isinstance(mdata.space, Basis):
        return mdata
    if isinstance(mdata, FunctionalData) or hasattr(mdata, "fd"):
        basis = as_basis(mdata)
        points = np.linspace(*basis.domain, basis.n_basis) if argvals is None else argvals
        return as_fd(mdata).to(Grid(points, limits=rangeval))
    labels = mdata.index if hasattr(mdata, "columns") else None
    values = np.atleast_2d(as_float_array(mdata, "mdata"))
    if fdata2d or values.ndim == 3:
        values = values[None] if values.ndim == 2 else values
        axes = [np.arange(1, size + 1) for size in values.shape[1:]] if argvals is None else argvals
        space = ProductGrid(*(axes.values() if isinstance(axes, Mapping) else axes))
        return FunctionalData(values, space, labels, names=titles)
    points = np.arange(1, values.shape[1] + 1) if argvals is None else argvals
    return FunctionalData(values, Grid(points, limits=rangeval), labels, names=titles)


def as_fdata(obj: Any) -> tuple[FunctionalData, Grid]:
    """Return curves of one variable on a grid, and that grid. A matrix stands for its ``fdata``."""
    curves = fdata(obj)
    if not isinstance(curves.space, Grid) or curves.coefs.ndim != 2:
        raise ValueError(f"This needs an fdata of one variable and one argument, not {curves!r}.")
    return curves, curves.space


def fdata2fd(
    fdataobj: Any,
    type_basis: str | None = None,
    nbasis: int | None = None,
    nderiv: int = 0,
    lambda_: float | None = None,
    **basis_options: Any,
) -> FunctionalData:
    """Return curves in a basis, by default with a third as many functions as there are points."""
    curves, grid = as_fdata(fdataobj)
    create = getattr(bases, f"create_{type_basis or 'bspline'}_basis", None)
    if create is None:
        raise ValueError(
            f'type_basis is a kind such as "bspline" or "fourier", not {type_basis!r}.'
        )
    nderiv = check_count(nderiv, "nderiv", minimum=0)
    if nbasis is None:
        nbasis = min(grid.size // 3, (grid.size - basis_options.get("norder", 4) - nderiv) // 2)
    basis = create(grid.limits, nbasis, **basis_options)
    lambda_ = INTERPOLATING / np.ptp(grid.limits) if lambda_ is None else lambda_
    fitted = smooth(curves, basis, lambda_, fdPar(basis).Lfd).data
    return deriv_fd(fitted, nderiv) if nderiv else fitted


def _weights(curves: FunctionalData, grid: Grid, w: Any) -> FloatArray:
    extra = curves.along(w)
    if extra.size not in (1, grid.size):
        raise ValueError(f"w must be one number or {grid.size} of them, not {extra.size}.")
    return usc_weights(grid) * extra


def inprod_fdata(fdata1: Any, fdata2: Any = None, w: Any = 1) -> FloatArray:
    """Return the inner products of two sets of curves, with the weight function ``w``."""
    first, grid = as_fdata(fdata1)
    second = first if fdata2 is None else as_fdata(fdata2)[0]
    require_same_space(first, second)
    return first.array("inprod_fdata") @ (second.array("inprod_fdata") * _weights(first, grid, w)).T


def norm_fdata(fdataobj: Any, *, lp: float = 2, w: Any = 1) -> FloatArray:
    """Return the Lp norm of each curve. ``lp=0`` is the supremum, as in R."""
    curves, grid = as_fdata(fdataobj)
    sizes = np.abs(curves.array("norm_fdata"))
    return (sizes**lp @ _weights(curves, grid, w)) ** (1 / lp) if lp else sizes.max(axis=1)

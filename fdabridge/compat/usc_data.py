"""fda.usc's ``fdata`` and ``ldata``, and the conversion of an ``fdata`` to a basis."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import as_float_array, check_count
from fdabridge._utils.hints import TableLike
from fdabridge.compat.bases import create_basis
from fdabridge.compat.evaluation import deriv_fd
from fdabridge.compat.objects import FdLike, as_basis, as_fd, as_vector, fdPar
from fdabridge.compat.smoothing import INTERPOLATING
from fdabridge.compat.views import RView, unwrapped
from fdabridge.data import FunctionalData, Names
from fdabridge.r.mapping import as_ldata, from_tree
from fdabridge.r.plain import RDict
from fdabridge.smoothing import smooth
from fdabridge.spaces import Basis, Grid, ProductGrid

FdataLike: TypeAlias = FunctionalData | RView | ArrayLike


def fdata(
    mdata: FdataLike | FdLike,
    argvals: ArrayLike | Mapping[str, ArrayLike] | None = None,
    rangeval: ArrayLike | None = None,
    names: Mapping[str, str] | RView | None = None,
    fdata2d: bool = False,
) -> FunctionalData:
    """Make curves on a grid.

    Parameters
    ----------
    mdata : array of shape (points,), (n, points) or (n, s, t), or FunctionalData
        The values, with a row for each curve; or curves in a basis, to evaluate.
    argvals : array of shape (points,), or a pair of arrays for surfaces, optional
        The points. By default 1, 2, 3 and so on, or as many even points as a basis has functions.
    rangeval : pair, optional
        The range, if it is wider than the points.
    names : mapping, optional
        The titles ``main``, ``xlab`` and ``ylab``.
    fdata2d : bool
        Whether a matrix is one surface, and not several curves.

    Returns
    -------
    FunctionalData
        The curves. ``fields(x)`` has R's ``data``, ``argvals``, ``rangeval`` and ``names``.
    """
    given, texts = unwrapped(mdata), unwrapped(names) or {}
    titles = Names(texts.get("xlab"), texts.get("ylab"), title=texts.get("main"))
    if isinstance(given, FunctionalData) and not isinstance(given.space, Basis):
        return given
    if isinstance(given, FunctionalData) or hasattr(given, "fd"):
        basis = as_basis(given)
        points = np.linspace(*basis.domain, basis.n_basis) if argvals is None else argvals
        curves = as_fd(given).to(Grid(as_vector(points), limits=rangeval))
        return curves.replace(names=titles) if texts else curves
    labels = getattr(given, "index", None) if hasattr(given, "columns") else None
    values = np.atleast_2d(as_float_array(given, "mdata"))
    if fdata2d or values.ndim == 3:
        values = values[None] if values.ndim == 2 else values
        axes: Any = (
            [np.arange(1, size + 1) for size in values.shape[1:]] if argvals is None else argvals
        )
        space = ProductGrid(*(axes.values() if isinstance(axes, Mapping) else axes))
        return FunctionalData(values, space, labels, names=titles)
    points = np.arange(1, values.shape[1] + 1) if argvals is None else as_vector(argvals)
    return FunctionalData(values, Grid(points, limits=rangeval), labels, names=titles)


def as_fdata(obj: Any) -> tuple[FunctionalData, Grid]:
    """Return curves of one variable on a grid, and that grid. A matrix stands for its ``fdata``."""
    curves = fdata(obj)
    if not isinstance(curves.space, Grid) or curves.coefs.ndim != 2:
        raise ValueError(f"This needs an fdata of one variable and one argument, not {curves!r}.")
    return curves, curves.space


def ldata(df: TableLike | None = None, **curves: FdataLike) -> RDict:
    """Join a table of covariates and the curves of the same subjects.

    Parameters
    ----------
    df : DataFrame, optional
        A row for each subject. By default, a column ``index`` that numbers them.
    **curves : FunctionalData
        Curves on a grid, under the names that they are to have.

    Returns
    -------
    dict
        ``df`` and the curves, as `read_rds` gives an ``ldata``. It goes to R as one.
    """
    import pandas as pd

    samples = {name: fdata(sample) for name, sample in curves.items()}
    if not samples:
        raise ValueError("ldata needs curves under a name, as in ldata(df, x=curves).")
    count = len(next(iter(samples.values())))
    table = pd.DataFrame({"index": np.arange(1, count + 1)} if df is None else df)
    joined: RDict = from_tree(as_ldata(table, samples))
    # The user's own objects keep what R has no place for, such as labels that are not text.
    joined.update(df=table, **samples)
    return joined


def fdata2fd(
    fdataobj: FdataLike,
    type_basis: str | None = None,
    nbasis: int | None = None,
    nderiv: int = 0,
    lambda_: float | None = None,
    **basis_options: Any,
) -> FunctionalData:
    """Fit curves on a grid in a basis, with next to no penalty.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    type_basis : str, optional
        ``"bspline"`` (the default), ``"fourier"``, ``"monomial"``, ``"exponential"`` or
        ``"power"``.
    nbasis : int, optional
        How many functions. By default, about a third as many as there are points, which loses
        detail.
    nderiv : int
        A derivative to take afterwards, by `deriv_fd`.
    lambda_ : float, optional
        The weight of the default penalty of `fdPar`: by default, 3e-8 over the width of the range.
    **basis_options
        For the function that makes the basis, such as ``norder``.

    Returns
    -------
    FunctionalData
        Curves in the basis.
    """
    curves, grid = as_fdata(fdataobj)
    nderiv = check_count(nderiv, "nderiv", minimum=0)
    if nbasis is None:
        nbasis = min(grid.size // 3, (grid.size - basis_options.get("norder", 4) - nderiv) // 2)
    basis = create_basis(type_basis or "bspline", grid.limits, nbasis, **basis_options)
    lambda_ = INTERPOLATING / float(np.ptp(grid.limits)) if lambda_ is None else lambda_
    fitted = smooth(curves, basis, lambda_, fdPar(basis).Lfd, fill_long_gaps=True).data
    return deriv_fd(fitted, nderiv) if nderiv else fitted


def create_fdata_basis(
    fdataobj: FdataLike,
    l: ArrayLike = (1, 2, 3, 4, 5),  # noqa: E741
    maxl: int | None = None,
    type_basis: str = "bspline",
    rangeval: ArrayLike | None = None,
    class_out: str = "fd",
) -> Basis | FunctionalData:
    """Choose some functions of a basis on the range of some curves.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    l : array of int
        The functions to keep, counted from 1.
    maxl : int, optional
        The size of the whole basis: by default, the largest entry of ``l``.
    type_basis : str
        As in `fdata2fd`. For principal components, use `create_pc_basis`.
    rangeval : pair, optional
        By default, the range of the curves.
    class_out : {"fd", "fdata"}
        Whether to return the basis, or its functions on the curves' grid.

    Returns
    -------
    Basis or FunctionalData
        The chosen functions.
    """
    grid, kept = as_fdata(fdataobj)[1], np.ravel(l)
    count = check_count(kept.max() if maxl is None else maxl, "maxl")
    ends = grid.limits if rangeval is None else rangeval
    dropped = np.setdiff1d(np.arange(1, count + 1), kept)
    basis = create_basis(type_basis, ends, count, dropind=dropped)
    return FunctionalData(basis(grid.points).T, grid) if wants_fdata(class_out) else basis


def wants_fdata(class_out: str) -> bool:
    """Read fda.usc's ``class.out``."""
    if class_out not in ("fd", "fdata"):
        raise ValueError(f'class_out is "fd" or "fdata", not {class_out!r}.')
    return class_out == "fdata"

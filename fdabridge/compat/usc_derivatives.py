"""fda.usc's ``fdata.deriv``."""

from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from fdabridge._utils.checks import FloatArray, check_count
from fdabridge.compat.usc_data import FdataLike, as_fdata, fdata2fd, wants_fdata
from fdabridge.data import FunctionalData

_BASES = ("bspline", "fourier", "monomial", "exponential")
_INTERPOLANTS = ("fmm", "natural", "periodic")


def fdata_deriv(
    fdataobj: FdataLike,
    nderiv: int = 1,
    method: str = "bspline",
    class_out: str = "fdata",
    nbasis: int | None = None,
    **basis_options: Any,
) -> FunctionalData:
    """Estimate a derivative of curves on a grid.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    nderiv : int
        The order of the derivative.
    method : str
        ``"bspline"``, ``"fourier"``, ``"monomial"`` and ``"exponential"`` fit that basis by
        `fdata2fd`, which smooths. ``"diff"`` averages the slopes on either side of each point.
        ``"fmm"``, ``"natural"`` and ``"periodic"`` interpolate by a cubic spline with those ends.
    class_out : {"fdata", "fd"}
        Whether a fit in a basis is evaluated on the grid, or stays in the basis.
    nbasis : int, optional
        The size of the basis: by default, about a third of the points.
    **basis_options
        For `fdata2fd`, such as ``norder`` or ``lambda_``.

    Returns
    -------
    FunctionalData
        The derivatives.
    """
    curves, grid = as_fdata(fdataobj)
    values, order = curves.finite_array("fdata_deriv"), check_count(nderiv, "nderiv", minimum=0)
    on_grid = wants_fdata(class_out)
    if method in _BASES:
        fitted = fdata2fd(curves, method, nbasis, order, **basis_options)
        if not on_grid:
            return fitted
        values = fitted(grid.points)
    elif method not in ("diff", *_INTERPOLANTS):
        known = ", ".join((*_BASES, "diff", *_INTERPOLANTS))
        raise ValueError(f"method is one of {known}, not {method!r}.")
    elif basis_options:
        raise ValueError(f"The method {method} fits no basis, so it takes no {[*basis_options]}.")
    elif grid.size < 4 or not np.diff(grid.points).all():
        raise ValueError(f"The method {method} needs four or more points, and none twice.")
    elif method == "diff":
        for _ in range(order):
            values = _mean_slopes(values, grid.points)
    else:
        values = _interpolated(values, grid.points, order, method)
    name = curves.names.value
    names = curves.names._replace(value=name and f"d({name},{order})")
    return curves.adopt(values).replace(names=names)


def _mean_slopes(values: FloatArray, points: FloatArray) -> FloatArray:
    slopes = np.pad(np.diff(values) / np.diff(points), ((0, 0), (1, 1)), "edge")
    return (slopes[:, 1:] + slopes[:, :-1]) / 2


def _interpolated(values: FloatArray, points: FloatArray, order: int, method: str) -> FloatArray:
    if order > 2:
        raise ValueError(
            "The third derivative of a cubic spline jumps at the points. Use method='bspline' with "
            "a higher norder."
        )
    columns, ends = values.T, method
    if method == "periodic":
        # As in R, the first value stands for the last.
        columns = np.vstack([columns[:-1], columns[0]])
    if method == "fmm":
        # Forsythe, Malcolm and Moler: at each end, the third derivative of the cubic through the
        # last four points.
        thirds = (_third_derivative(points[end], columns[end]) for end in (np.s_[:4], np.s_[-4:]))
        ends = tuple([(3, third)] for third in thirds)  # type: ignore[assignment]
    derivatives: FloatArray = make_interp_spline(points, columns, bc_type=ends)(points, order)
    return derivatives.T


def _third_derivative(points: FloatArray, columns: FloatArray) -> FloatArray:
    for gap in (1, 2, 3):
        columns = gap * np.diff(columns, axis=0) / (points[gap:] - points[:-gap])[:, None]
    return columns.ravel()

"""Curves to and from scikit-fda's ``FDataGrid`` and ``FDataBasis``."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData, Names
from fdabridge.spaces import Basis, BSpline, Constant, Fourier, Grid, Monomial, ProductGrid, Space


def from_skfda(data: Any) -> FunctionalData:
    """Return the functions of a scikit-fda object, on its domain.

    Parameters
    ----------
    data : FDataGrid or FDataBasis
        Curves or surfaces on a grid, or curves in a B-spline, Fourier, monomial or constant basis.

    Returns
    -------
    FunctionalData
        A grid with a spline interpolation becomes those very splines. A monotone one is refused.
    """
    space: Space
    if hasattr(data, "data_matrix") and data.dim_domain <= 2:
        pairs = zip(data.grid_points, data.domain_range, strict=True)
        grids = [Grid(points, limits=limits) for points, limits in pairs]
        space, coefs = grids[0] if len(grids) == 1 else ProductGrid(*grids), data.data_matrix
        if getattr(data.interpolation, "interpolation_order", None) != 1:
            space, coefs = _interpolating_splines(data)
    elif hasattr(data, "coefficients") and data.dim_domain == 1:
        parts = {_read_basis(part) for part in getattr(data.basis, "basis_list", [data.basis])}
        if len(parts) > 1:
            raise ValueError("The variables must share one basis. Convert with .to_grid() first.")
        space = parts.pop()
        coefs = data.coefficients.reshape(len(data), data.dim_codomain, -1).mT
    else:
        raise ValueError(
            f"This needs an FDataGrid or FDataBasis, not {type(data).__name__} {data.shape}."
        )
    several, titles = data.dim_codomain > 1, tuple(data.coordinate_names)
    names = Names(
        argument=data.argument_names[0],
        value=None if several else titles[0],
        variables=titles if several and all(titles) else None,
        title=data.dataset_name,
    )
    labels = None if all(name is None for name in data.sample_names) else data.sample_names
    return FunctionalData(coefs if several else coefs[..., 0], space, labels, names=names)


def _interpolating_splines(data: Any) -> tuple[BSpline, FloatArray]:
    """Return the splines through which scikit-fda evaluates a grid, up to its domain's ends."""
    from scipy.interpolate import make_interp_spline

    degree = getattr(data.interpolation, "interpolation_order", None)
    if degree is None or data.interpolation.monotone or data.dim_domain > 1:
        raise ValueError(
            f"There is no counterpart of {data.interpolation!r} here. To take the values with "
            "straight lines between them, pass data.copy(interpolation=SplineInterpolation(1))."
        )
    points = data.grid_points[0]
    inner = make_interp_spline(points, points, degree).t[degree + 1 : -degree - 1]
    start, end = data.domain_range[0]
    knots = np.r_[[start] * (degree + 1), inner, [end] * (degree + 1)]
    coefs = make_interp_spline(points, data.data_matrix, degree, knots, axis=1).c
    return BSpline((start, end), order=degree + 1, knots=inner), coefs.swapaxes(0, 1)


def _read_basis(basis: Any) -> Basis:
    domain = basis.domain_range[0]
    match type(basis).__name__.removesuffix("Basis"):
        case "BSpline":
            return BSpline(domain, order=basis.order, knots=basis.knots[1:-1])
        case "Fourier":
            return Fourier(domain, basis.n_basis, basis.period)
        case "Monomial":
            return Monomial(domain, basis.n_basis)
        case "Constant":
            return Constant(domain)
    raise ValueError(f"There is no counterpart of {type(basis).__name__}. Use .to_grid() first.")


def to_skfda(data: FunctionalData) -> Any:
    """Return the same functions as a scikit-fda object.

    Parameters
    ----------
    data : FunctionalData
        Curves or surfaces on a grid, or curves in a B-spline, Fourier, monomial or constant basis.

    Returns
    -------
    FDataGrid or FDataBasis
        A grid's ``limits`` are its domain.
    """
    from skfda.representation import FDataBasis, FDataGrid
    from skfda.representation.basis import VectorValuedBasis

    space, names, count = data.space, data.names, data.n_variables
    coefs = np.atleast_3d(np.array(data.array("conversion to scikit-fda")))
    options: dict[str, Any] = {
        "dataset_name": names.title,
        "coordinate_names": names.variables or (names.value,) * count,
        "sample_names": None if data.labels is None else tuple(map(str, data.labels)),
    }
    if isinstance(space, ProductGrid):
        points = space.first.points, space.second.points
        values = coefs.reshape(len(data), *space.shape, count)
        limits = space.first.limits, space.second.limits
        return FDataGrid(values, points, domain_range=limits, **options)
    options["argument_names"] = (names.argument,)
    if isinstance(space, Grid):
        return FDataGrid(coefs, space.points, domain_range=space.limits, **options)
    basis, places = _write_basis(space)
    full = np.zeros((len(data), count, basis.n_basis))
    full[:, :, places] = coefs.mT
    basis = basis if count == 1 else VectorValuedBasis([basis] * count)
    return FDataBasis(basis, full.reshape(len(data), -1), **options)


def _write_basis(space: Any) -> tuple[Any, Any]:
    """Return scikit-fda's basis, and where our functions are among its own."""
    from skfda.representation import basis as theirs

    if not isinstance(space, BSpline | Fourier | Monomial | Constant):
        raise ValueError(
            f"scikit-fda has no basis like {space!r}. Move the curves with .to(space)."
        )
    kept = np.delete(np.arange(space.n_basis), space.drop)
    if isinstance(space, BSpline):
        return theirs.BSplineBasis(space.domain, order=space.order, knots=space.breaks()), kept
    if isinstance(space, Fourier):
        return theirs.FourierBasis(space.domain, space.n_basis, space.period), kept
    if isinstance(space, Constant):
        return theirs.ConstantBasis(space.domain), kept
    powers = space.exponents.astype(int)[kept]
    return theirs.MonomialBasis(domain_range=space.domain, n_basis=int(powers.max()) + 1), powers

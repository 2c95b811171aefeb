"""Curves to and from xarray."""

from typing import Any

import numpy as np

from fdabridge.data import FunctionalData, Names
from fdabridge.interop.advice import as_list
from fdabridge.interop.export import on_grid, variable_names
from fdabridge.interop.points import read_points
from fdabridge.interop.sides import Side, orientation
from fdabridge.interop.words import (
    CURVE,
    POINT,
    SURFACE_AXES,
    VARIABLE,
    names_axis,
    names_curves,
    own_name,
)
from fdabridge.spaces import Grid, ProductGrid


def to_xarray(data: FunctionalData, points: Any = None) -> Any:
    """Return curves as a DataArray, which is lazy if they are.

    Parameters
    ----------
    data : FunctionalData
        Curves or surfaces whose variables share their points.
    points : array of shape (points,), optional
        Where to evaluate them. By default a grid's own points, and a fine grid for a basis.

    Returns
    -------
    DataArray
        Curves by points, and by variables if there are several.
    """
    import xarray

    (data, grids), names = on_grid(data, points), data.names
    titles = [names.argument or POINT] if len(grids) == 1 else SURFACE_AXES
    coords = {title: grid.display(grid.points) for title, grid in zip(titles, grids, strict=True)}
    if data.coefs.ndim == 3:
        coords[VARIABLE] = variable_names(data)
    sample = names.sample or CURVE
    values = data.coefs.reshape(len(data), *map(len, coords.values())).copy()
    labels = {} if data.labels is None else {sample: data.labels}
    return xarray.DataArray(values, labels | coords, [sample, *coords], name=names.value)


def from_xarray(array: Any, point: Any = None, sample: str | None = None) -> FunctionalData:
    """Return the curves in a DataArray. A Dask array stays lazy.

    Parameters
    ----------
    array : DataArray or Dataset
        A Dataset has one array a variable. A further dimension of text names variables, too.
    point : str or pair of str, optional
        The dimension of the points, or two for surfaces. It is needed only if more than one could
        be meant.
    sample : str, optional
        The dimension of the curves.

    Returns
    -------
    FunctionalData
        On the dimension's coordinates, or on 1 to M if it has none.
    """
    return read_array(array, as_list(point), sample)


def read_array(
    array: Any,
    axes: list[str] | None = None,
    sample: str | None = None,
    samples_first: bool = False,
) -> FunctionalData:
    """Do what `from_xarray` does. For an estimator, the curves lie along the first dimension."""
    array = array.to_dataarray(VARIABLE) if hasattr(array, "data_vars") else array
    dims = [dim for dim in array.dims if dim != VARIABLE]
    if not {*(axes or ()), sample} <= {*dims, None}:
        raise ValueError(f"point= and sample= must be among the dimensions {dims}.")
    labels = {dim: array.indexes.get(dim, np.arange(1, array.sizes[dim] + 1)) for dim in dims}
    sides = {dim: Side(labels[dim], None if dim.startswith("dim_") else dim) for dim in dims}
    if sample is None and not axes and len(dims) > 1:
        sample = _sample_dimension(sides, samples_first)
    free = [dim for dim in dims if dim != sample]
    axes = axes or [dim for dim in free if sides[dim].points and not sides[dim].affix] or free[:1]
    rest = [dim for dim in free if dim not in axes]
    if sample is None and rest:
        sample = rest.pop(0)
    rest += [VARIABLE] * (VARIABLE in array.dims)
    if not 0 < len(axes) <= 2 or len(rest) > 1:
        raise ValueError(f"Curves have one or two axes and one of variables, unlike {array.dims}.")
    array = array.transpose(*as_list(sample), *axes, *rest)
    spelled = [read_points(labels[dim]) for dim in axes]
    if None in spelled:
        raise ValueError(
            f"The coordinates of {axes} are not numbers or dates. Assign some that are."
        )
    grids = [Grid(points.values) for points in spelled if points]
    names = Names(
        argument=own_name(sides[axes[0]].name, POINT) if len(axes) == 1 else None,
        value=own_name(array.name),
        sample=own_name(sides[sample].name, CURVE) if sample else None,
        variables=tuple(map(str, array[rest[0]].values)) if rest else None,
    )
    space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
    values = array.data if sample else array.data[None]
    return FunctionalData(
        values, space, array.indexes.get(sample), names=names, copy=not samples_first
    )


def _sample_dimension(sides: dict[str, Side], samples_first: bool) -> str:
    """Return the only dimension that cannot be points."""
    dims = list(sides)
    found = [dim for dim in dims if names_curves(dim)] or [d for d in dims if not sides[d].points]
    if len(dims) == 2 and len(found) != 1:
        layout = orientation(sides[dims[1]], sides[dims[0]])
        found = [dims[layout == "columns"]] if layout else []
    if len(found) == 1:
        return found[0]
    if samples_first and not names_axis(dims[0]):
        return dims[0]
    calls = "".join(f"\n  fb.interop.from_xarray(array, sample={dim!r})" for dim in found or dims)
    raise ValueError(f"More than one of the dimensions {dims} could hold the curves. Run:{calls}")

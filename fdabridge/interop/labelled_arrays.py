"""Curves to and from xarray."""

from typing import Any

import numpy as np

from fdabridge.data import FunctionalData, Names
from fdabridge.interop.export import on_grid, variable_names
from fdabridge.interop.long import POINT
from fdabridge.interop.wide import CURVE, VARIABLE
from fdabridge.interop.words import names_axis, names_curves
from fdabridge.spaces import Grid, ProductGrid


def to_xarray(data: FunctionalData, points: Any = None) -> Any:
    """Return a DataArray of curves by points, and by variables if there are several."""
    import xarray

    (data, grids), names = on_grid(data, points), data.names
    titles = [names.argument or POINT] if len(grids) == 1 else [f"{POINT} 1", f"{POINT} 2"]
    coords = {title: grid.display(grid.points) for title, grid in zip(titles, grids, strict=True)}
    if data.coefs.ndim == 3:
        coords[VARIABLE] = variable_names(data)
    sample = names.sample or CURVE
    values = data.coefs.reshape(len(data), *map(len, coords.values())).copy()
    labels = {} if data.labels is None else {sample: data.labels}
    return xarray.DataArray(values, labels | coords, [sample, *coords], name=names.value)


def from_xarray(array: Any, point: Any = None, sample: str | None = None) -> FunctionalData:
    """Return the curves in a DataArray, or in a Dataset with one array a variable.

    ``point`` names the dimension of the points, or two for surfaces, and ``sample`` that of the
    curves. Each may be left out if the names make it clear. A Dask array stays lazy.
    """
    if hasattr(array, "data_vars"):
        array = array.to_dataarray(VARIABLE)
    dims = [dim for dim in array.dims if dim != VARIABLE]
    axes = [point] if isinstance(point, str) else list(point or ())
    if not axes:
        curves = [sample] if sample else list(filter(names_curves, dims))
        axes = [dim for dim in dims if (dim not in curves if curves else names_axis(dim))]
    rest = [dim for dim in dims if dim not in axes]
    if not (0 < len(axes) <= 2 and set(axes) <= set(dims) and len(rest) <= 1) or (
        not rest and len(axes) == 2 and point is None
    ):
        raise ValueError(f"Say which of the dimensions {dims} holds the points, with point=.")
    array = array.transpose(*rest, *axes, ...)
    grids = [
        Grid(array.indexes[dim] if dim in array.indexes else np.arange(1, array.sizes[dim] + 1))
        for dim in axes
    ]
    names = Names(
        argument=axes[0] if len(axes) == 1 and axes[0] != POINT else None,
        value=array.name,
        sample=rest[0] if rest and rest[0] != CURVE else None,
        variables=tuple(map(str, array[VARIABLE].values)) if VARIABLE in array.dims else None,
    )
    space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
    labels = array.indexes.get(rest[0]) if rest else None
    return FunctionalData(array.data if rest else array.data[None], space, labels, names=names)

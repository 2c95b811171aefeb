"""Curves and scores as DataFrames."""

from typing import Any

import numpy as np
import pandas as pd

from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.long import POINT, VALUE
from fdabridge.interop.table import LAYOUTS
from fdabridge.interop.wide import CURVE, VARIABLE
from fdabridge.pca import as_decomposition
from fdabridge.spaces import Basis, Grid, ProductGrid


def on_grid(data: FunctionalData, points: Any = None) -> tuple[FunctionalData, list[Grid]]:
    """Return curves as values, by default at enough points to draw them, and the grid's axes."""
    if points is None and isinstance(data.space, Basis):
        points = data.space.display(data.space.sample_points())
    data = data if points is None else data.to(points)
    if isinstance(data.space, ProductGrid):
        return data, [data.space.first, data.space.second]
    if not isinstance(data.space, Grid):
        raise ValueError(f"Functions on {data.space!r} have no axis of points. Use write_mesh.")
    return data, [data.space]


def variable_names(data: FunctionalData) -> list[str]:
    """Return the names of the variables, or numbered ones."""
    return list(data.names.variables or (f"{VALUE} {v + 1}" for v in range(data.n_variables)))


def to_pandas(obj: Any, layout: str | None = None, *, points: Any = None) -> pd.DataFrame:
    """Return curves as a table, or the scores of a fit with the curves' labels.

    Parameters
    ----------
    obj : FunctionalData, IrregularData, Decomposition or fitted estimator
    layout : {"rows", "columns", "long"}, optional
        One curve a row (the default), one a column, or one observation a row.
    points : array, optional
        Where to evaluate the curves. By default a grid's own points, and a fine grid for a basis.
    """
    if layout not in (None, *LAYOUTS):
        raise ValueError(f"The layout must be one of {LAYOUTS}, not {layout!r}.")
    if not isinstance(obj, FunctionalData | IrregularData):
        fit = as_decomposition(obj)
        if not isinstance(fit.scores, np.ndarray):
            raise ValueError("This fit holds no scores in memory. Use its transform.")
        index = _labels(fit.labels, len(fit.scores), fit.mean.names.sample)
        return pd.DataFrame(fit.scores.copy(), index, fit.names)
    names = obj.names
    sample, argument, value = names.sample or CURVE, names.argument or POINT, names.value or VALUE
    if isinstance(obj, IrregularData):
        if layout not in (None, "long") or points is not None:
            raise ValueError("Irregular curves have their own points, so their table is long.")
        return pd.DataFrame({sample: obj.ids, argument: obj.display(obj.points), value: obj.values})
    data, grids = on_grid(obj, points)
    titles = [names.argument] if len(grids) == 1 else [f"{POINT} 1", f"{POINT} 2"]
    axes = [pd.Index(g.display(g.points), name=t) for g, t in zip(grids, titles, strict=True)]
    labels, values = _labels(data.labels, len(data), names.sample), np.array(data.array("a table"))
    if layout == "long":
        if labels.has_duplicates or labels.hasnans:
            raise ValueError("A long table would merge curves whose labels repeat or are missing.")
        columns = variable_names(data) if values.ndim == 3 else [value]
        keys = [labels.to_flat_index(), *axes]
        index = pd.MultiIndex.from_product(keys, names=[sample, *(t or argument for t in titles)])
        return pd.DataFrame(values.reshape(len(index), -1), index, columns).reset_index()
    if values.ndim == 3:
        axes, values = [pd.Index(variable_names(data), name=VARIABLE), *axes], values.mT
    header = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
    table = pd.DataFrame(values.reshape(len(data), -1), labels, header, copy=False)
    return table.T if layout == "columns" else table


def _labels(labels: Any, count: int, name: str | None) -> pd.Index:
    if labels is None:
        return pd.RangeIndex(count, name=name)
    return pd.Index(labels, name=name, tupleize_cols=False)

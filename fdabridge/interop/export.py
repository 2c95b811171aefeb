"""Curves and scores as DataFrames."""

from typing import Any

import numpy as np
import pandas as pd

from fdabridge.data import FunctionalData
from fdabridge.data.combined import is_combined
from fdabridge.data.hints import Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.table import LAYOUTS
from fdabridge.interop.words import CURVE, POINT, SURFACE_AXES, VALUE, VARIABLE
from fdabridge.spaces import Basis, DirectSum, Grid, ProductGrid


def on_grid(data: FunctionalData, points: Any = None) -> tuple[FunctionalData, list[Grid]]:
    """Return curves as values, by default at enough points to draw them, and the grid's axes."""
    if points is None and isinstance(data.space, Basis):
        points = data.space.display(data.space.sample_points())
    data = data if points is None else data.to(points)
    if isinstance(data.space, ProductGrid):
        return data, [data.space.first, data.space.second]
    if isinstance(data.space, DirectSum):
        raise ValueError("These variables have their own points: take each with .variable(name).")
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
    obj : FunctionalData, IrregularData, CombinedData, Decomposition or fitted estimator
        The curves, or the fit.
    layout : {"rows", "columns", "long"}, optional
        One curve a row (the default), one a column, or one observation a row. Irregular and
        combined data are always long, the latter with a column that names the variable.
    points : array of shape (points,), optional
        Where to evaluate the curves. By default a grid's own points, and a fine grid for a basis.

    Returns
    -------
    DataFrame
        In a long table, a subject with no observation has one row with no point and no value.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.to_pandas(fb.datasets.load_growth().height[:2], points=[2, 18]).index.tolist()
    ['boy01', 'boy02']
    """
    if layout not in (None, *LAYOUTS):
        raise ValueError(f"The layout must be one of {LAYOUTS}, not {layout!r}.")
    if not isinstance(obj, Sample):
        return _scores(getattr(obj, "decomposition_", obj))
    if not len(obj):
        raise ValueError("There are no curves to put in a table.")
    if not isinstance(obj, FunctionalData) and points is not None:
        raise ValueError("Irregular curves have their own points, and cannot be given others.")
    if layout == "long" or not isinstance(obj, FunctionalData) or is_combined(obj):
        if layout not in (None, "long"):
            raise ValueError("These curves or variables have their own points: the table is long.")
        return _long(obj, points)
    data, grids = on_grid(obj, points)
    titles = [data.names.argument] if len(grids) == 1 else SURFACE_AXES
    axes = [pd.Index(g.display(g.points), name=t) for g, t in zip(grids, titles, strict=True)]
    values = np.array(data.array("a table"))
    if values.ndim == 3:
        axes, values = [pd.Index(variable_names(data), name=VARIABLE), *axes], values.mT
    header = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
    labels = _labels(data.labels, len(data), data.names.sample)
    table = pd.DataFrame(values.reshape(len(data), -1), labels, header, copy=False)
    return table.T if layout == "columns" else table


def _scores(fit: Any) -> pd.DataFrame:
    if not hasattr(fit, "components"):
        raise ValueError(f"This needs curves or a fitted FPCA, not this {type(fit).__name__}.")
    if not isinstance(fit.scores, np.ndarray):
        raise ValueError("This fit holds no scores in memory. Use its transform.")
    index = _labels(fit.labels, len(fit.scores), fit.mean.names.sample)
    return pd.DataFrame(fit.scores.copy(), index, fit.names)


def _long(data: Any, points: Any) -> pd.DataFrame:
    """Return the columns of ids, of variables if they are combined, of points and of values."""
    names, labels = data.names, _labels(data.labels, len(data), None)
    if labels.has_duplicates or labels.hasnans:
        raise ValueError("A long table would merge curves whose labels repeat or are missing.")
    if is_combined(data):
        parts = {name: _observations(data.variable(name), points) for name in names.variables}
        table = pd.concat(parts, names=[VARIABLE]).reset_index(VARIABLE)
        table, measured = table[[CURVE, VARIABLE, *table.filter(like=POINT), 0]], [VALUE]
    else:
        table = _observations(data, points)
        several = 1 in table or names.variables
        measured = variable_names(data) if several else [names.value or VALUE]
    table = table.reset_index(drop=True).assign(**{CURVE: labels[table[CURVE].to_numpy()]})
    titles = {CURVE: names.sample or CURVE} | dict(enumerate(measured))
    if SURFACE_AXES[1] not in table:
        titles[SURFACE_AXES[0]] = names.argument or POINT
    return table.rename(columns=titles)


def _observations(data: FunctionalData | IrregularData, points: Any) -> pd.DataFrame:
    """Return each observation's curve by position, its points, and its values by number."""
    if isinstance(data, IrregularData):
        times = data.display(data.points)
        table = pd.DataFrame({CURVE: data.subjects, SURFACE_AXES[0]: times, 0: data.values})
        if data.counts.all():
            return table
        return pd.DataFrame({CURVE: range(len(data))}).merge(table, how="left")
    data, grids = on_grid(data, points)
    axes = [range(len(data)), *(grid.display(grid.points) for grid in grids)]
    index = pd.MultiIndex.from_product(axes, names=[CURVE, *SURFACE_AXES[: len(grids)]])
    return pd.DataFrame(data.array("a table").reshape(len(index), -1), index).reset_index()


def _labels(labels: Any, count: int, name: str | None) -> pd.Index:
    if labels is None:
        return pd.RangeIndex(count, name=name)
    return pd.Index(labels, name=name, tupleize_cols=False)

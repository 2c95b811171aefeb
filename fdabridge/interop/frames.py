"""Curves from a DataFrame."""

from typing import Any

import pandas as pd

from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.layout import choose_layout, may_be_point
from fdabridge.interop.long import from_long
from fdabridge.interop.table import Hints, Table
from fdabridge.interop.wide import from_columns, from_rows
from fdabridge.interop.words import names_axis, names_curves


def from_pandas(
    frame: Any,
    layout: str | None = None,
    *,
    id: Any = None,
    time: Any = None,
    value: Any = None,
    points: Any = None,
    ignore: Any = None,
    date_format: str | None = None,
) -> Any:
    """Return the curves in a wide or a long DataFrame.

    Points may be numbers, dates, durations or times of day, or text that spells them, such as
    ``X1.5``, ``week4`` or ``2024-01-31``. A table that could be read in two ways is refused.

    Parameters
    ----------
    frame : DataFrame or Series
        A Series is one curve, or a long table if its index has two levels.
    layout : {"rows", "columns", "long"}, optional
        Whether a curve is a row or a column, or each row is one observation. By default it is
        told from the labels. If it is given and the labels hold no digits, the points are 1 to M.
    id : name or list of names, optional
        The column that says which curve a row belongs to.
    time : name, optional
        The column of points, in a long table or beside curves in columns. Two give surfaces.
    value : name or list of names, optional
        The column of values in a long table. Several give multivariate curves.
    points : array, optional
        The points of a wide table, in place of its labels.
    ignore : name or list of names, optional
        Columns to leave out, such as covariates.
    date_format : str, optional
        How text spells its dates, such as ``"%d/%m/%Y"``.

    Returns
    -------
    FunctionalData or IrregularData
        `IrregularData` for a long table whose subjects do not all have the same points.
    """
    if isinstance(frame, pd.Series):
        layout = layout or ("columns" if frame.index.nlevels == 1 else "long")
        frame = frame.to_frame(name="value" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"This needs a DataFrame or a Series, not {type(frame).__name__}.")
    if isinstance(frame.columns, pd.MultiIndex):
        layout = layout or "rows"
    return read_table(Table(frame, Hints(layout, id, time, value, points, ignore, date_format)))


def names_visits(frame: pd.DataFrame) -> bool:
    """Tell whether a table's columns name both a subject and a time, as only a long one's do."""
    words = [name for name in frame.columns if isinstance(name, str) and not may_be_point(name)]
    return any(map(names_curves, words)) and any(map(names_axis, words))


def read_table(table: Table) -> FunctionalData | IrregularData:
    """Return the curves in a table of any layout."""
    layout, hints = choose_layout(table), table.hints
    unused = {"rows": ("time", "value"), "columns": ("id", "value"), "long": ()}[layout]
    for option in unused:
        if getattr(hints, option) is not None:
            raise ValueError(f'{option}= has no meaning with layout="{layout}".')
    if layout == "long":
        return from_long(table)
    return from_rows(table) if layout == "rows" else from_columns(table)

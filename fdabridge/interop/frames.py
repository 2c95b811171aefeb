"""Curves from a table in memory."""

from typing import Any

import pandas as pd

from fdabridge._utils.frames import as_pandas
from fdabridge.interop.advice import Choice, with_advice
from fdabridge.interop.layout import choose_reading
from fdabridge.interop.long import from_long
from fdabridge.interop.table import Options, Reading, Table
from fdabridge.interop.wide import from_columns, from_levels, from_rows
from fdabridge.interop.words import VALUE


def from_pandas(
    frame: Any,
    layout: str | None = None,
    *,
    id: Any = None,
    time: Any = None,
    value: Any = None,
    variable: Any = None,
    points: Any = None,
    ignore: Any = None,
    skip: Any = None,
    date_format: str | None = None,
    start: Any = None,
) -> Any:
    """Return the curves in a wide or a long table of pandas, polars or Arrow.

    Points may be numbers, dates, durations or times of day, or text that spells them, such as
    ``X1.5``, ``week4`` or ``2024-01-31``. A table that could be read in two ways is refused, and
    the error prints a working call for each.

    Parameters
    ----------
    frame : DataFrame, Table or Series
        A Series is one curve, or a long table if its index has two levels.
    layout : {"rows", "columns", "long"}, optional
        Whether a curve is a row or a column, or each row is one observation. If it is given and
        the labels hold no digits, the points are 1 to M.
    id : name or list of names, optional
        The column that says which curve a row belongs to.
    time : name or list of two names, optional
        The column of points, in a long table or beside curves in columns. Two give surfaces.
    value : name or list of names, optional
        The column of values in a long table. Several are joined as by `combine`.
    variable : name, optional
        The column that says which variable a row belongs to. They are joined as by `combine`.
    points : array of shape (points,), optional
        The points of a wide table, in place of its labels.
    ignore : name or list of names, optional
        Columns to leave out, such as covariates.
    skip : label or list of labels, optional
        Rows to leave out, such as units or totals.
    date_format : str, optional
        How text spells its dates, such as ``"%d/%m/%Y"``.
    start : str or int, optional
        The time of day, hour or month at which curves begin. Earlier ones are a day or year later.

    Returns
    -------
    FunctionalData, IrregularData or CombinedData
        Irregular for a long table whose subjects do not all have the same points.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import pandas as pd
    >>> fb.from_pandas(pd.DataFrame({"week0": [3, 4], "week6": [5, 9]}, ["ann", "bob"])).points
    array([0., 6.])
    """
    options = {"layout": layout, "id": id, "time": time, "value": value, "variable": variable}
    options |= {"points": points, "ignore": ignore, "skip": skip, "date_format": date_format}
    return read_frame(frame, options | {"start": start})


def read_frame(frame: Any, options: Choice, in_rows: bool = False, copy: bool = True) -> Any:
    """Do what `from_pandas` does. With ``in_rows``, curves are rows unless the table is long."""
    frame = as_pandas(frame)
    if isinstance(frame, pd.Series):
        layout = options.get("layout") or ("columns" if frame.index.nlevels == 1 else "long")
        frame = frame.to_frame(name=VALUE if frame.name is None else frame.name)
        options = options | {"layout": layout}
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"This needs a DataFrame or a Series, not {type(frame).__name__}.")

    def read(chosen: Choice) -> Any:
        table = Table(frame, Options(**chosen, copy=copy))
        if isinstance(frame.columns, pd.MultiIndex):
            return from_levels(table)
        return build(table, choose_reading(table, in_rows and chosen is options))

    return with_advice(read, options, "fb.from_pandas(frame")


def build(table: Table, reading: Reading) -> Any:
    """Return the curves of a table, read in this way."""
    readers = {"rows": from_rows, "columns": from_columns, "long": from_long}
    return readers[reading.layout](table, reading)

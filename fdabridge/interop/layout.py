"""Which reading a table's structure allows. A name may confirm or veto one, never choose it."""

import re
from collections import Counter
from contextlib import suppress
from itertools import dropwhile

import numpy as np
import pandas as pd

from fdabridge.interop.advice import Choice, UnclearTable
from fdabridge.interop.points import is_monotonic, read_points
from fdabridge.interop.roles import long_choices, long_reading
from fdabridge.interop.sides import Side, orientation
from fdabridge.interop.table import Column, Reading, Table, keys
from fdabridge.interop.words import (
    CURVE,
    POINT,
    SURFACE_AXES,
    VARIABLE,
    is_unnamed,
    names_axis,
    names_curves,
)

# So many cells of the first row tell units from values.
_UNIT_CELLS = 20


def choose_reading(table: Table, samples_are_rows: bool = False) -> Reading:
    """Return the one reading, or raise with the likely ones. Estimators take samples as rows."""
    options, columns = table.options, table.columns
    _refuse_units(table)
    layout = options.layout or _stated_layout(table)
    if layout == "long":
        if options.points is not None:
            raise ValueError("A long table has its points in a column: give time=, not points=.")
        if reading := long_reading(table):
            return reading
        raise UnclearTable(
            f"It is unclear which of {keys(columns)} hold the ids, the points and the values.",
            *long_choices(table),
        )
    stubs, series = _split(table)
    first = next(dropwhile(lambda column: column.is_row_number, stubs), None)
    if first is None or not (names_axis(first.name) or names_curves(first.name)):
        first = stubs[0] if stubs else None
    across = Side(
        header(table, series), table.frame.columns.name, options.date_format, table.decimal
    )
    if layout is None:
        layout = _wide_layout(table, across, first, stubs, series)
        extras = [one for one in stubs if one is not first and not one.is_row_number]
        # y1 and y2 may be the variables of a long table, unlike 0.5 and week4.
        may_be_long = len(series) < 2 or not across.points or (across.affix and not across.named)
        searched = may_be_long and (layout is None or extras) and options.points is None
        if searched and (reading := long_reading(table)):
            return reading
        seems_long = searched and long_choices(table, likely=True)
        if layout is None and not seems_long:
            layout = "rows" if samples_are_rows else "columns" if options.time else None
        if layout is None or seems_long:
            wide: list[Choice] = [{"layout": "rows"}, {"layout": "columns"}]
            wide = wide if across.possible else [] if seems_long else wide[::-1]
            long = long_choices(table) if searched else []
            raise UnclearTable(
                f"The table could be read in more than one way (its columns are {keys(columns)}).",
                *(long[:3] + wide if seems_long else wide + long),
            )
    if layout == "columns" and samples_are_rows:
        raise UnclearTable(
            "The table seems transposed: its rows are points, and an estimator's are curves.",
            {"layout": "columns"},
            {"layout": "rows"},
        )
    for option in ("time", "value") if layout == "rows" else ("id", "value", "variable"):
        if getattr(options, option) is not None:
            raise ValueError(f'{option}= has no meaning with layout="{layout}".')
    return _rows(table, stubs, series) if layout == "rows" else _columns(table)


def header(table: Table, columns: list[Column]) -> pd.Index:
    """Return the names of columns, with their own type."""
    names = table.frame.columns[[column.position for column in columns]]
    return names if names.dtype.kind != "O" else pd.Index([column.name for column in columns])


def _refuse_units(table: Table) -> None:
    """Refuse a first row that has words or dashes where the other rows have numbers."""
    cells = table.frame.iloc[0, :_UNIT_CELLS].tolist()
    if any(re.search(r"\d", str(cell)) for cell in cells[1:]):
        return
    for column in table.columns:
        cell = None if column.is_index or column.position >= len(cells) else cells[column.position]
        if isinstance(cell, str) and cell.strip() and column.position and column.is_numeric:
            raise table.without_row(0, f"holds {cell!r} and no numbers, like a row of units.")


def _stated_layout(table: Table) -> str | None:
    options, roles = table.options, [column.role for column in table.columns[:3]]
    has_id = options.id is not None or CURVE in roles
    names = [column.key for column in table.columns[1:4]]
    if names[:2] == SURFACE_AXES and names[2:] not in ([], [f"{POINT} 3"]):
        return "long"
    if options.value is not None or (has_id and (options.time is not None or POINT in roles)):
        return "long"
    return "rows" if CURVE in roles else "columns" if POINT in roles else None


def _split(table: Table) -> tuple[list[Column], list[Column]]:
    """Divide the columns into those that describe a row, and the series of values."""
    options = table.options
    chosen = table.find(options.id) + table.find(options.variable)
    own = [one for one in table.columns if not (one.is_index or one.role or one in chosen)]
    own = list(dropwhile(lambda column: is_unnamed(column.name), own))
    numbered = [one for one in own if re.search(r"\d", str(one.name)) or _is_month(one.name)]
    series = list(dropwhile(lambda one: one.key[0].isalpha() and not one.is_numeric, numbered))
    if len(series) > 1 and not Side(header(table, series), None, options.date_format).points:
        # cd4 beside week1 and week2 is a covariate.
        shapes = [re.sub(r"[-+]?[\d.,]+", "0", column.key) for column in series]
        [(usual, count)] = Counter(shapes).most_common(1)
        if count > 1 and shapes[-count:] == [usual] * count:
            series = series[-count:]
    if len(series) < 2 or (options.points is not None and len(series) != len(options.points)):
        series = [one for one in own if one.is_numeric]
        series = series[
            bool(series) and series[0] not in numbered and names_curves(series[0].key) :
        ]
    taken = set(series)
    return [column for column in table.columns if column not in taken], series


def _is_month(name: object) -> bool:
    with suppress(UnclearTable):
        return len(str(name)) > 2 and read_points([name]) is not None
    return False


def _wide_layout(
    table: Table, across: Side, first: Column | None, stubs: list[Column], series: list[Column]
) -> str | None:
    options = table.options
    if options.time is not None:
        others = [one for one in table.columns if one not in table.find(options.time)]
        return "columns" if table.find(options.time)[0].is_unique and _are_curves(others) else None
    if options.id is not None or options.variable is not None:
        return "rows" if across.points else None
    if options.points is not None and len(series) != len(table.frame):
        return "rows" if len(options.points) == len(series) else "columns"
    if not across.possible or len(series) < 2:
        # Any first column may then be the points, if all the others are numbers.
        first = _leading(table)
        if stubs == [first] and names_curves(first.name) and first.is_unique and not across.vetoed:
            # The header is meant as points, so the reader will say which one is misspelt.
            return "rows" if all(re.search(r"\d", one.key) for one in series) else None
        if not (first.is_unique and _are_curves([c for c in table.columns if c is not first])):
            return None
        return orientation(Side([], None), first.side)
    if first is None or names_curves(first.name):
        return orientation(across, Side([""] * len(stubs), first and first.name))
    layout = orientation(across, first.side)
    return layout if layout == "rows" or first.is_unique else None


def _leading(table: Table) -> Column:
    """Return the column that would hold the points if the curves were columns."""
    named = next(dropwhile(lambda one: one.is_row_number, table.columns), table.columns[0])
    if table.columns[0].is_row_number and (names_axis(named.name) or not named.is_numeric):
        return named
    return table.columns[0]


def _are_curves(columns: list[Column]) -> bool:
    columns = [column for column in columns if not column.is_row_number]
    return bool(columns) and all(
        one.is_numeric and not one.is_index and one.key.lower() not in ("id", "subject", CURVE)
        for one in columns
    )


def _rows(table: Table, stubs: list[Column], series: list[Column]) -> Reading:
    if not series:
        raise ValueError(f"None of the columns {keys(table.columns)} holds values.")
    marked = [one for one in stubs[1:] if VARIABLE in (one.role, one.key.lower())]
    variable = table.find(table.options.variable) or marked[:1]
    stubs = [column for column in stubs if column not in variable]
    stubs = [column for column in stubs if not column.is_row_number] or stubs[:1]
    identity = table.find(table.options.id) or [one for one in stubs if one.is_index or one.role]
    if not identity:
        fit = [one for one in stubs if not one.is_numeric or _may_label(one)]
        fit.sort(key=lambda one: (not names_curves(one.name), not one.is_unique))
        identity = fit[:1]
    others = [one for one in stubs if one not in identity and not one.is_row_number]
    names = [column.key for column in others]
    if any(column.is_numeric for column in others):
        raise UnclearTable(
            f"Beside the curves there are columns that are not points: {keys(others)}.",
            {"layout": "rows", "ignore": names},
        )
    if others and not variable and len(identity) == 1 and not identity[0].is_unique:
        raise UnclearTable(
            f"Labels repeat in {keys(identity)}, and {keys(others)} may tell the rows apart.",
            {"layout": "rows", "variable": names[0]},
            {"layout": "rows", "id": [identity[0].key, names[0]]},
            {"layout": "rows", "ignore": names},
        )
    return Reading("rows", identity, [], series, variable)


def _may_label(column: Column) -> bool:
    name, whole = column.name, column.factors[1].dtype.kind in "iu"
    serial = whole and len(column.cells) > 3 and is_monotonic(column.labels)
    return serial or is_unnamed(name) or names_curves(name) or names_axis(name)


def _columns(table: Table) -> Reading:
    options = table.options
    axis = table.find(options.time)[:1] or [_leading(table)]
    column = axis[0]
    stated = options.time is not None or column.role or column.is_index or is_unnamed(column.name)
    if not stated and column.is_numeric and not (names_axis(column.name) and column.key.isalpha()):
        if options.layout and options.points is None and is_monotonic(table.numbers(axis)[:, 0]):
            raise UnclearTable(
                f"The column {column.key!r} may hold the points or a curve.",
                {"time": column.key},
                {"points": range(1, len(table.frame) + 1)},
            )
        axis = axis if options.layout is None and options.points is None else []
    curves = [one for one in table.columns if not (one in axis or one.is_index)]
    curves = list(
        dropwhile(lambda one: one.position < column.position and one.is_row_number, curves)
    )
    if not curves:
        raise ValueError(f"There is no curve beside the column {keys(axis)}.")
    if words := [one for one in curves if not one.is_numeric and np.any(one.cells.notna())]:
        raise UnclearTable(
            f"Beside the curves there are columns of text: {keys(words)}.",
            {"layout": "columns", "ignore": [one.key for one in words]},
        )
    return Reading("columns", [], axis, curves, [])

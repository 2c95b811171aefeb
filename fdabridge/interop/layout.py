"""Which reading a table's structure allows. A name may confirm or veto one, never choose it."""

import re
from itertools import dropwhile

from fdabridge.interop.advice import Choice, UnclearTable
from fdabridge.interop.points import MONTH, is_monotonic
from fdabridge.interop.roles import long_choices, long_reading
from fdabridge.interop.sides import Kind, Side, orientation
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


def choose_reading(table: Table, samples_are_rows: bool = False) -> Reading:
    """Return the one reading, or raise with the likely ones. Estimators take samples as rows."""
    options = table.options
    _refuse_units(table)
    layout = options.layout or _stated_layout(table)
    unclear = f"The table of {keys(table.columns)} could be read in more than one way."
    hint = " A long table takes id=, time=, and one value= or several."
    if layout == "long":
        if options.points is not None:
            raise ValueError("A long table has its points in a column: give time=, not points=.")
        if reading := long_reading(table):
            return reading
        raise UnclearTable(unclear + hint, *long_choices(table)[0])
    stubs, series = _split(table)
    wide: list[Choice] = [{"layout": "rows"}, {"layout": "columns"}]
    if layout is None:
        across = table.side(table.header(series if series[1:] else []), table.frame.columns.name)
        layout = _wide_layout(table, across, stubs, series)
        # y1 and y2 may be the variables of a long table, unlike 0.5 and week4.
        spelled = across.points and (across.kind > Kind.NUMBERING or not across.affix)
        extras = sum(not one.is_row_number for one in stubs) > 1 and layout == "rows"
        searched = not spelled and (layout is None or extras) and options.points is None
        if searched and (reading := long_reading(table)):
            return reading
        long, likely = long_choices(table) if searched else ([], False)
        first = _leading(table)
        # A first column of 10, 20, 30, 40 holds ids or points, and no values.
        if serial := first in series and not across.points and _is_serial(first):
            wide[0]["id"] = first.key
        elif first in series and not across.points and first.is_unique and first.side.whole:
            wide.insert(1, {"layout": "rows", "id": first.key})
        in_rows = samples_are_rows and not serial
        layout = layout or ("rows" if in_rows else "columns" if options.time else None)
        if likely or layout is None:
            wide = wide if across.points else [] if likely else wide[::-1]
            raise UnclearTable(
                unclear + hint * likely, *(long[:3] + wide if likely else wide + long)
            )
    if layout == "columns" and samples_are_rows:
        reason = "The table seems transposed: its rows are points, and an estimator's are curves."
        raise UnclearTable(reason, *wide[::-1])
    for option in ("time", "value") if layout == "rows" else ("id", "value", "variable"):
        if getattr(options, option) is not None:
            raise ValueError(f'{option}= has no meaning with layout="{layout}".')
    return _rows(table, stubs, series) if layout == "rows" else _columns(table)


def _refuse_units(table: Table) -> None:
    """Refuse a first row that has words or dashes where the other rows have numbers."""
    cells = table.frame.iloc[0].tolist()
    if any(re.search(r"\d", str(cell)) for cell in cells[1:]):
        return
    for column in (one for one in table.columns if one.position > 0):
        if isinstance(cell := cells[column.position], str) and cell.strip() and column.is_numeric:
            raise table.without_row(0, f"holds {cell!r} and no numbers, like a row of units.")


def _stated_layout(table: Table) -> str | None:
    options, roles = table.options, [column.role for column in table.columns[:3]]
    names = [column.key for column in table.columns[1:4]]
    surfaces = names[:2] == SURFACE_AXES and names[2:] not in ([], [f"{POINT} 3"])
    has_id, has_time = options.id is not None or CURVE in roles, options.time is not None
    if surfaces or options.value is not None or (has_id and (has_time or POINT in roles)):
        return "long"
    return "rows" if CURVE in roles else "columns" if POINT in roles else None


def _split(table: Table) -> tuple[list[Column], list[Column]]:
    """Divide the columns into those that describe a row, and the series of values."""
    options = table.options
    chosen = table.find(options.id) + table.find(options.variable)
    own = [one for one in table.columns if not (one.is_index or one.role or one in chosen)]
    own = list(dropwhile(lambda column: is_unnamed(column.name), own))
    series = [one for one in own if re.search(r"\d", str(one.name)) or MONTH.fullmatch(one.key)]
    series = list(dropwhile(lambda one: one.key[0].isalpha() and not one.is_numeric, series))
    # cd4 beside week1 and week2 is a covariate.
    stems = [re.sub(r"[-+.]?\d.*", "", column.key) for column in series]
    if stems[2:] and len(set(stems[1:])) == 1 and stems[0] != stems[1]:
        series = series[1:]
    if len(series) < 2 or (options.points is not None and len(series) != len(options.points)):
        series = [one for one in own if one.is_numeric]
        series = list(dropwhile(lambda one: names_curves(one.key) and one.key.isalpha(), series))
    taken = set(series)
    return [column for column in table.columns if column not in taken], series


def _wide_layout(
    table: Table, across: Side, stubs: list[Column], series: list[Column]
) -> str | None:
    options, first = table.options, _leading(table)
    if options.id is not None or options.variable is not None:
        return "rows" if across.points else None
    if options.time is None and options.points is not None and len(series) != len(table.frame):
        return "rows" if len(options.points) == len(series) else "columns"
    if options.time is not None or across.vetoed or not across.points:
        if stubs == [first] and first.side.vetoed and first.is_unique and across.kind > Kind.TEXT:
            # The header is meant as points, so the reader will say which one is misspelt.
            return "rows"
        # The points may then be in a column, if all the others are numbers.
        rest = [one for one in table.columns if one is not first and not one.is_row_number]
        curves = all(one.is_numeric and not one.is_index and one.key != "id" for one in rest)
        if not (rest and curves and first.is_unique):
            return None
        return "columns" if options.time is not None else orientation(Side([], None), first.side)
    layout = orientation(across, first.side if first in stubs else Side([], None))
    return layout if layout == "rows" or first.is_unique else None


def _leading(table: Table) -> Column:
    """Return the column that holds the points or the labels, perhaps after R's row numbers."""
    first = table.columns[0]
    after = next(dropwhile(lambda one: one.is_row_number, table.columns), first)
    named = names_axis(after.name) or names_curves(after.name)
    confirmed = (named and not re.search(r"\d", after.key)) or not after.is_numeric
    return [*table.find(table.options.time), after if confirmed else first][0]


def _rows(table: Table, stubs: list[Column], series: list[Column]) -> Reading:
    if not series:
        raise ValueError(f"None of the columns {keys(table.columns)} holds values.")
    marked = [one for one in stubs[1:] if VARIABLE in (one.role, one.key.lower())]
    variable = table.find(table.options.variable) or marked[:1]
    stubs = [one for one in stubs if one not in variable and not one.is_row_number] or stubs[:1]
    identity = table.find(table.options.id) or [one for one in stubs if one.is_index or one.role]
    labels = sorted(filter(_may_label, stubs), key=lambda c: (not c.side.vetoed, not c.is_unique))
    identity = identity or labels[:1]
    others = [one for one in stubs if one not in identity]
    rows: Choice = {"layout": "rows"}
    without = rows | {"ignore": [column.key for column in others]}
    if any(column.is_numeric for column in others):
        reason = f"Beside the curves there are columns that are not points: {keys(others)}."
        raise UnclearTable(reason, without)
    if others and not variable and len(identity) == 1 and not identity[0].is_unique:
        raise UnclearTable(
            f"Labels repeat in {keys(identity)}, and {keys(others)} may tell the rows apart.",
            rows | {"variable": others[0].key},
            rows | {"id": [identity[0].key, others[0].key]},
            without,
        )
    return Reading("rows", identity, [], series, variable)


def _may_label(column: Column) -> bool:
    named = is_unnamed(column.name) or column.side.vetoed or column.side.named
    return named or not column.is_numeric or _is_serial(column)


def _is_serial(column: Column) -> bool:
    return len(column.cells) > 3 and is_monotonic(column.labels) and column.side.whole


def _columns(table: Table) -> Reading:
    options, first = table.options, _leading(table)
    stated = options.time is not None or first.role or first.is_index or is_unnamed(first.name)
    named = names_axis(first.name) and not re.search(r"\d", first.key)
    axis = [first] if stated or named or not first.is_numeric or not options.layout else []
    if not axis and options.points is None and is_monotonic(table.numbers([first])[:, 0]):
        raise UnclearTable(
            f"The column {first.key!r} may hold the points or a curve.",
            {"time": first.key},
            {"points": range(1, len(table.frame) + 1)},
        )
    axis = axis if stated or named or options.points is None or not first.is_numeric else []
    curves = [one for one in table.columns if not (one in axis or one.is_index)]
    curves = [one for one in curves if one.position > first.position or not one.is_row_number]
    if not curves:
        raise ValueError(f"There is no curve beside the column {keys(axis)}.")
    if words := [one for one in curves if not one.is_numeric]:
        raise UnclearTable(
            f"Beside the curves there are columns of text: {keys(words)}.",
            {"layout": "columns", "ignore": [one.key for one in words]},
        )
    return Reading("columns", [], axis, curves, [])

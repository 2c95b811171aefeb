"""Which way round a table is. It is told only from evidence; a table with none is refused."""

import re

from fdabridge.interop.dates import is_month
from fdabridge.interop.points import Points, is_monotonic
from fdabridge.interop.table import Table
from fdabridge.interop.words import is_unnamed, names_axis, names_curves, names_period

_DEFAULT_PREFIXES = ("X", "V", "x", "v")


def without_row_numbers(table: Table, positions: list[int]) -> list[int]:
    """Leave out the unnamed whole numbers that R and pandas write in front of a table."""
    while (
        len(positions) > 1
        and is_unnamed(table.names[positions[0]])
        and (labels := table.labels(positions[0])).dtype.kind in "iu"
        and (labels.is_unique or not table.from_file)
    ):
        positions = positions[1:]
    return positions


def split_header(table: Table) -> tuple[list[int], list[int]]:
    """Divide the columns into those that describe a row, and the series of like columns."""
    chosen = set(table.find_all(table.hints.id))
    own = [at for at in table.used if at >= table.levels and at not in chosen]
    series = [at for at in own if may_be_point(table.names[at])]
    if len(series) < 2 or (table.hints.points is not None and not table.read(table.header(series))):
        series = [at for at in own if not names_curves(table.names[at]) or at in series]
    while series and (is_unnamed(table.names[series[0]]) or _is_label(table, series[0])):
        series = series[1:]
    taken = set(series)
    return [at for at in table.used if at not in taken], series


def _is_label(table: Table, position: int) -> bool:
    name = table.names[position]
    return isinstance(name, str) and not name[:1].isdigit() and table.is_text(position)


def may_be_point(name: object) -> bool:
    if not isinstance(name, str):
        return name is not None
    return not is_unnamed(name) and (bool(re.search(r"\d", name)) or is_month(name))


def side_points(table: Table, position: int) -> Points | None:
    """Return the points of a column that could be the axis of curves in columns."""
    column = table.column(position)
    if names_curves(table.names[position]) or not column.is_unique:
        return None
    try:
        return table.read(column, dated=False)
    except ValueError:
        # Dates that read in two ways are dates all the same.
        return Points(column, temporal=True)


def is_axis(table: Table, position: int) -> bool:
    """Tell whether a column holds points, by its name or by their kind."""
    points = side_points(table, position)
    if points is None:
        return False
    return names_axis(table.names[position]) or (
        points.is_measured and (points.temporal or is_monotonic(points.values))
    )


def first_column(table: Table) -> int:
    """Return the column that would be the axis if the curves were columns."""
    rest = without_row_numbers(table, table.used)
    return rest[0] if names_axis(table.names[rest[0]]) else table.used[0]


def choose_layout(table: Table) -> str:
    """Return "rows", "columns" or "long"."""
    hints = table.hints
    if hints.layout is not None:
        return hints.layout
    if hints.value is not None or (hints.id is not None and hints.time is not None):
        return "long"
    stubs, series = split_header(table)
    header = table.read(table.header(series), hints.time is None) if len(series) > 1 else None
    if (header is None or any(names_axis(table.names[at]) for at in stubs)) and _is_long(table):
        return "long"
    if hints.time is not None:
        return "columns"
    if hints.id is not None:
        return "rows"
    first = first_column(table)
    down = is_axis(table, first) and (first in stubs or not header)
    across = header is not None and _is_header_axis(table, header, stubs[0] if stubs else None)
    if down and header is not None and not across:
        # A year or a date a row, under 1, 2, 3 or h1, h2, h3, is as often a curve as a point.
        bare = len(header.affix) <= 1 and names_period(table.names[first])
        across = bare or names_axis(table.frame.columns.name)
    if across != down:
        return "rows" if across else "columns"
    if hints.points is not None and len(series) != len(table.frame):
        return "rows" if len(hints.points) == len(series) else "columns"
    both = "both the header and the first column" if down else "neither the header nor a column"
    raise ValueError(
        f"The table could be read in more than one way, as {both} clearly "
        f"{'hold' if down else 'holds'} points (the columns are {table.describe(table.used)}). "
        'Give layout="rows" if each row is a curve, layout="columns" if each column is, or '
        "id=, time= and value= for one observation a row."
    )


def _is_long(table: Table) -> bool:
    """Tell whether one column names subjects that recur, beside a column of times."""
    columns = without_row_numbers(table, table.used)
    if len(columns) < 3:
        return False
    named = table.find_all(table.hints.id) or [
        at for at in columns if names_curves(table.names[at]) and not may_be_point(table.names[at])
    ]
    timed = table.hints.time is not None or any(
        names_axis(table.names[at]) and not may_be_point(table.names[at]) for at in columns
    )
    if named and timed:
        return True
    return (timed or len(columns) == 3) and all(
        not table.column(at).is_unique for at in {columns[0], *named}
    )


def _is_header_axis(table: Table, header: Points, stub: int | None) -> bool:
    if header.is_measured:
        return True
    if names_curves(header.affix):
        return False
    if stub is not None and names_curves(table.names[stub]):
        return True
    side = None if stub is None else side_points(table, stub)
    if header.affix and (header.is_counter or header.affix != "X"):
        # V1, V2 or boy01, boy02 count curves as often as points: fda keeps curves in columns.
        worded = stub is not None and (side is None or bool(side.affix and not side.is_measured))
        return worded and (header.affix in _DEFAULT_PREFIXES or not header.is_counter)
    # Beside a header of whole numbers, rising whole numbers that skip may be the points.
    return side is None or bool(side.affix) or side.is_counter or not is_monotonic(side.values)

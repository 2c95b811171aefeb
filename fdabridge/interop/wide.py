"""Tables with one curve in each row, or in each column."""

import re
from typing import Any

import numpy as np
import pandas as pd

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData, Names
from fdabridge.data.combined import combine
from fdabridge.interop.advice import UnclearTable, listing
from fdabridge.interop.points import MONTH
from fdabridge.interop.table import Column, Reading, Table, as_labels
from fdabridge.interop.words import CURVE, POINT, VARIABLE, names_axis, own_name
from fdabridge.spaces import Grid, ProductGrid

_SUMMARY = re.compile(r"(?i)\W*((grand )?totals?|sum|all|mean|average)?\W*")
_TWO_NUMBERS = re.compile(r"[A-Za-z]\D*\d+\.\d+")


def from_rows(table: Table, reading: Reading) -> Any:
    """Read a table whose rows are curves and whose header holds the points."""
    grid, affix = _grid(table, table.header(reading.value))
    sample = own_name(reading.id[0].name, CURVE) if len(reading.id) == 1 else None
    names = Names(own_name(table.frame.columns.name) or affix, sample=sample)
    values, labels = table.numbers(reading.value), row_labels(reading.id)
    whole = FunctionalData(values, grid, labels, names=names, copy=False)
    if not reading.variable:
        if labels is not None and not reading.id[0].role and _summarises(values, labels[-1]):
            raise table.without_row(-1, f"({labels[-1]!r}) seems to add up the others.")
        return whole
    codes, kinds = reading.variable[0].factors
    parts = {str(kind): whole[codes == at] for at, kind in enumerate(kinds)}
    joined: Any = combine(parts)
    if table.options.variable is not None:
        return joined
    stacked = np.stack([joined.variable(name).coefs for name in parts], axis=-1)
    names = names._replace(variables=tuple(parts))
    return FunctionalData(stacked, whole.space, joined.labels, names=names, copy=False)


def from_columns(table: Table, reading: Reading) -> FunctionalData:
    """Read a table whose columns are curves, as in R's fda, beside one column of points."""
    values, labels = table.numbers(reading.value).T, table.header(reading.value)
    side = reading.time[0].labels if reading.time else pd.RangeIndex(1, len(table.frame) + 1)
    if not any(column.role for column in reading.time):
        if _summarises(values.T, side[-1]):
            raise table.without_row(-1, f"({side[-1]!r}) seems to add up the others.")
        if _summarises(values, labels[-1]):
            reason = f"The column {labels[-1]!r} seems to add up the others."
            raise UnclearTable(reason, {"ignore": [reading.value[-1].key]})
    grid, affix = _grid(table, side)
    argument = own_name(reading.time[0].name, POINT) if reading.time else None
    names = Names(argument or affix, sample=own_name(table.frame.columns.name))
    labels = as_labels(labels) if table.from_file else labels
    return FunctionalData(np.ascontiguousarray(values), grid, labels, names=names, copy=False)


def row_labels(columns: list[Column], rows: Any = slice(None)) -> pd.Index | None:
    """Return the labels of some rows: tuples, if several columns make them."""
    parts = [whole_if_possible(column.factors[1])[column.factors[0][rows]] for column in columns]
    if len(parts) > 1:
        return pd.MultiIndex.from_arrays(parts).to_flat_index()
    return parts[0] if parts else None


def whole_if_possible(ids: Any) -> Any:
    """Return ids such as 7.0, which R and spreadsheets hold as doubles, as whole numbers."""
    whole = ids.dtype.kind == "f" and np.all((ids == np.trunc(ids)) & (abs(ids) < 2**53))
    return ids.astype(np.int64) if whole else ids


def _summarises(values: FloatArray, label: Any) -> bool:
    """Tell whether the last row is the sum of the others or, if its label says so, their mean."""
    named = isinstance(label, str) and bool(_SUMMARY.fullmatch(label))
    if len(values) < (3 if named else 6) or not isinstance(label, str):
        return False
    seen = np.isfinite(values[-1])
    last, total = values[-1, seen], np.nansum(values[:-1], axis=0)[seen]
    # Rounding, or a row that was deleted later, leaves a total a little off.
    limits = {1: 0.05, len(values) - 1: 0.002} if named else {1: 1e-6}
    size = np.linalg.norm(last)
    return any(np.linalg.norm(total / count - last) < size * at for count, at in limits.items())


def _grid(table: Table, labels: pd.Index) -> tuple[Grid, str | None]:
    """Return the points of an axis, and what its labels call them."""
    options, count = table.options, len(labels)
    if options.points is not None:
        if np.shape(options.points) != (count,):
            raise ValueError(
                f"The curves have {count} values each ({listing(labels, 3)}), but "
                f"{np.size(options.points)} points were given."
            )
        return Grid(options.points), None
    if 2 * sum(bool(re.search(r"\d", str(x)) or MONTH.fullmatch(str(x))) for x in labels) < count:
        return Grid(np.arange(1.0, count + 1)), None
    _refuse_ranges(labels)
    try:
        points = table.points(labels, np.arange(count), np.zeros(count, np.intp))
    except UnclearTable:
        raise
    except ValueError as error:
        choices = [{"points": range(1, count + 1)}] * (options.start is None)
        raise UnclearTable(str(error), *choices) from None
    # V2, V3 only count the columns of a file with no header, its labels included.
    counted = points.affix == "V" and (np.diff(points.values) == 1).all()
    grid = Grid(np.arange(1.0, count + 1) if counted else points.values)
    return grid, points.affix if names_axis(points.affix) else None


def _refuse_ranges(labels: pd.Index) -> None:
    """Ask about X0.4, X5.9, X10.14, which is how R's make.names spells 0-4, 5-9, 10-14."""
    if len(labels) < 3 or not all(_TWO_NUMBERS.fullmatch(str(label)) for label in labels):
        return
    digits = [re.findall(r"\d+", label) for label in labels]
    starts, ends = np.array(digits, float).T
    if (starts < ends).all() and set(starts[1:] - ends[:-1]) in ({0}, {1}):
        raise UnclearTable(
            f"The labels {listing(labels, 3)} may be ranges or decimals.",
            {"points": (starts + ends) / 2},
            {"points": np.array([".".join(pair) for pair in digits], float)},
        )


def from_levels(table: Table) -> FunctionalData:
    """Read columns of (variable, point), (point, point) or (variable, point, point)."""
    values = [column for column in table.columns if not column.is_index]
    columns = table.frame.columns[[column.position for column in values]]
    levels = [columns.unique(at) for at in range(columns.nlevels)]
    sides = [table.side(level, level.name) for level in levels]
    axes = [s.points and s.name != VARIABLE and (s.named or not s.affix) for s in sides]
    order = sorted(range(len(axes)), key=lambda at: not axes[at])
    grids = [_grid(table, level)[0] for level, axis in zip(levels, axes, strict=True) if axis]
    full = columns.is_unique and len(columns) == np.prod([len(level) for level in levels])
    if not (full and 0 < len(grids) <= 2 and len(axes) <= len(grids) + 1):
        raise ValueError(
            "Columns with several levels must hold every point once for every variable, with one "
            "or two levels of points and at most one of variables."
        )
    matrix = table.numbers(values)[:, columns.get_indexer(pd.MultiIndex.from_product(levels))]
    matrix = matrix.reshape(-1, *map(len, levels)).transpose(0, *(at + 1 for at in order))
    argument = own_name(levels[order[0]].name) if len(grids) == 1 else None
    variables = tuple(map(str, levels[order[-1]])) if len(axes) > len(grids) else None
    names = Names(argument, None, own_name(table.frame.index.name), variables)
    space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
    labels = row_labels([column for column in table.columns if column.is_index])
    return FunctionalData(matrix, space, labels, names=names, copy=False)

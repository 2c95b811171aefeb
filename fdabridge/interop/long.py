"""Tables with one observation in each row."""

from typing import Any

import numpy as np
import pandas as pd

from fdabridge.data import FunctionalData, Names
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.cells import is_missing
from fdabridge.interop.layout import without_row_numbers
from fdabridge.interop.table import Table
from fdabridge.interop.wide import CURVE, VARIABLE, unreadable_points
from fdabridge.interop.words import is_unnamed, names_axis, names_curves, own_name
from fdabridge.spaces import Grid, ProductGrid

#: What we call the columns of points and values when the curves have no words for them.
POINT, VALUE = "point", "value"
# What melt, gather and pivot_longer call the column that holds the old header.
_MELTED = (VARIABLE, "key", "name")


def from_long(table: Table) -> FunctionalData | IrregularData:
    """Return curves on a grid if all have one row at each of the same points, else irregular."""
    if table.hints.points is not None:
        raise ValueError("A long table has its points in a column: give time=, and not points=.")
    identity, times, measured = _roles(table)
    subjects, labels = _subjects(table, identity)
    axes = [_axis(table, at) for at in times]
    values = table.numbers(measured)
    several = len(measured) > 1
    names = Names(
        argument=_name(table, times, POINT),
        value=_name(table, measured, VALUE),
        sample=_name(table, identity, CURVE),
        variables=tuple(str(table.names[at]) for at in measured) if several else None,
    )
    shape = (len(labels), *(len(points) for _, points in axes))
    complete = np.prod(shape, dtype=float) == len(values)
    if complete or several or len(axes) > 1:
        cells = np.ravel_multi_index([subjects, *(codes for codes, _ in axes)], shape)
        if pd.Index(cells).is_unique and np.prod(shape, dtype=float) <= 10 * len(values):
            matrix = np.full((*shape, len(measured)), np.nan)
            matrix.reshape(-1, len(measured))[cells] = values
            grids = [Grid(points) for _, points in axes]
            space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
            coefs = matrix if several else matrix[..., 0]
            return FunctionalData(coefs, space, labels, names=names, copy=False)
    if several or len(axes) > 1:
        raise ValueError(
            "Several variables or axes need curves that share their points, each seen once. For "
            "irregular curves choose one value= and one time=."
        )
    codes, points = axes[0]
    return IrregularData(labels[subjects], points[codes], values[:, 0], names=names)


def _name(table: Table, positions: list[int], default: str) -> str | None:
    name = own_name(table.names[positions[0]]) if len(positions) == 1 else None
    return None if name == default else name


def _roles(table: Table) -> tuple[list[int], list[int], list[int]]:
    """Return the columns of ids, of times and of values. Each is found only if it is the one."""
    hints, names = table.hints, table.names
    identity, times, measured = map(table.find_all, (hints.id, hints.time, hints.value))
    named = [*identity, *times, *measured]
    if len(set(named)) < len(named) or len(times) > 2:
        raise ValueError("id=, time= and value= must name different columns, and time= one or two.")
    free = [at for at in without_row_numbers(table, table.used) if at not in named]

    def take(role: list[int], candidates: list[int]) -> None:
        if not role and len(candidates) == 1:
            role += candidates
            free.remove(role[0])

    take(times, [at for at in free if names_axis(names[at])])
    take(identity, [at for at in free if names_curves(names[at]) and names[at] not in _MELTED])
    take(identity, [at for at in free if names_curves(names[at])])
    if identity:
        take(times, [at for at in free if str(names[at]).lower() in _MELTED])
    if times:
        take(identity, [at for at in free if table.is_text(at)])
    take(measured, [at for at in free if len(free) == 2 and str(names[at]).lower() == VALUE])
    roles = {"id=": identity, "time=": times, "value=": measured}
    if len(lacking := [role for role in roles.values() if not role]) == 1:
        take(lacking[0], [at for at in free if not is_unnamed(names[at])])
    if options := [option for option, role in roles.items() if not role]:
        raise ValueError(
            f"The table has one observation a row, in the columns {table.describe(table.used)}. "
            f"Say which to read with {' and '.join(options)}."
        )
    return identity, times, measured


def _distinct(table: Table, position: int, column: pd.Index, what: str) -> tuple[Any, pd.Index]:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    absent = distinct.isna()
    if distinct.dtype.kind == "O":
        # A subject may be called "None" or "NA", but a time cannot be.
        absent = absent | [cell == "" if what == "id" else is_missing(cell) for cell in distinct]
    if absent.any():
        where = table.place(int(np.argmax(absent[codes])), position)
        raise ValueError(f"There is no {what} in {where}. Fill it in, or remove the row.")
    return codes, distinct


def _subjects(table: Table, identity: list[int]) -> tuple[Any, pd.Index]:
    parts = [_distinct(table, at, table.labels(at), "id") for at in identity]
    if len(parts) == 1:
        return parts[0]
    codes, pairs = pd.MultiIndex.from_arrays([own[codes] for codes, own in parts]).factorize()
    return codes, pairs.to_flat_index()


def _axis(table: Table, position: int) -> tuple[Any, Any]:
    """Return the distinct points of a column, and for each row which of them it has."""
    codes, labels = _distinct(table, position, table.column(position), "time")
    points = table.read(labels)
    if points is None:
        texts = [str(label) for label in labels]
        raise unreadable_points(table, texts, "or choose another column with time=")
    # "1" and "1.0" are one point.
    merged, distinct = pd.factorize(points.values)
    return merged[codes], distinct

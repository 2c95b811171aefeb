"""Tables with one curve in each row, or in each column."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from fdabridge.data import FunctionalData, Names
from fdabridge.interop.dates import is_month
from fdabridge.interop.layout import first_column, is_axis, split_header, without_row_numbers
from fdabridge.interop.points import is_monotonic
from fdabridge.interop.table import Table
from fdabridge.interop.words import is_unnamed, listing, names_axis, names_curves, own_name
from fdabridge.spaces import Grid, ProductGrid

#: The column, or level of the columns, that tells the variables of one curve apart.
VARIABLE = "variable"
#: What we call the column of labels when the curves have no word for it.
CURVE = "curve"


def from_rows(table: Table) -> FunctionalData:
    """Read a table whose rows are curves and whose header holds the points."""
    if isinstance(table.frame.columns, pd.MultiIndex):
        return _from_levels(table)
    stubs, series = split_header(table)
    if not series:
        raise ValueError(f"None of the columns {table.describe(table.used)} holds values.")
    variable = next((at for at in stubs[1:] if str(table.names[at]).lower() == VARIABLE), None)
    labels, sample = _row_labels(table, [at for at in stubs if at != variable])
    points, affix = _points(table, table.header(series), stubs)
    names = Names(argument=own_name(table.frame.columns.name) or affix, sample=sample)
    values = table.numbers(series)
    if variable is not None:
        values, labels, variables = _stack(values, labels, table.labels(variable))
        names = names._replace(variables=variables)
    return FunctionalData(values, Grid(points), labels, names=names, copy=False)


def _row_labels(table: Table, stubs: list[int]) -> tuple[Any, str | None]:
    chosen = table.find_all(table.hints.id)
    stubs = [at for at in without_row_numbers(table, stubs) if at not in chosen]
    if chosen:
        stubs = [at for at in stubs if at >= table.levels and not is_unnamed(table.names[at])]
    else:
        chosen = [at for at in stubs if at < table.levels] or [
            at for at in stubs if _holds_labels(table, at)
        ][:1]
    if others := [at for at in stubs if at not in chosen]:
        raise ValueError(
            f"Beside the curves there are columns that are not points: {table.describe(others)}. "
            "Leave them out with ignore=, choose the labels with id=, or give all the points=."
        )
    if len(chosen) != 1:
        return list(zip(*map(table.labels, chosen), strict=True)) or None, None
    sample = own_name(table.names[chosen[0]])
    return table.labels(chosen[0]), None if sample == CURVE else sample


def _holds_labels(table: Table, position: int) -> bool:
    name, labels = table.names[position], table.labels(position)
    if is_unnamed(name) or names_curves(name) or names_axis(name) or table.is_text(position):
        return True
    return labels.dtype.kind in "iu" and len(labels) > 3 and is_monotonic(labels)


def _points(table: Table, labels: pd.Index, stubs: list[int]) -> tuple[Any, str | None]:
    """Return the points of an axis, and what its labels call them."""
    given = table.hints.points
    if given is not None:
        if np.shape(given) != (len(labels),):
            raise ValueError(
                f"The curves have {len(labels)} values each ({listing(labels, 3)}), but "
                f"{np.size(given)} points were given."
            )
        return given, None
    points = table.read(labels)
    unclear = points is None or (points.affix and not points.is_measured)
    if unclear and any(is_axis(table, at) for at in stubs[:1]) and not table.from_file:
        raise ValueError(
            f"The table seems transposed: its index holds points, and its columns, "
            f'{listing(labels, 3)}, do not. Transpose it, or give layout="columns" or points=.'
        )
    if points is not None:
        values = points.values
        if (
            isinstance(values[0], datetime.time)
            and values[-1] < values[0]
            and np.sum(values[1:] < values[:-1]) == 1
        ):
            raise ValueError(
                f"The times run past midnight, from {values[0]} to {values[-1]}, and would be put "
                "out of order. Add their dates, or give points=, such as hours from the start."
            )
        return values, points.affix if names_axis(points.affix) else None
    texts = [str(label) for label in labels]
    if any(re.search(r"\d", text) or is_month(text) for text in texts):
        raise unreadable_points(table, texts, "or give points=")
    return np.arange(1.0, len(labels) + 1), None


def unreadable_points(table: Table, texts: list[str], remedy: str) -> ValueError:
    """Explain that labels are no points, and show the first that is spelled unlike the others."""
    shapes = pd.Index([re.sub(r"[-+]?\d+([.,]\d+)?", "0", text) for text in texts])
    odd = texts[int(np.argmax(shapes != shapes.value_counts().index[0]))]
    return ValueError(
        f"{odd!r}, among {listing(texts, 3)}, is not a number or a date spelled like the others. "
        f"Correct it, say how dates are spelled with date_format=, {remedy}."
    )


def _stack(values: Any, labels: Any, variables: pd.Index) -> tuple[Any, Any, tuple[str, ...]]:
    """Join the rows of each curve's variables."""
    which, names = pd.factorize(variables, use_na_sentinel=False)
    rows = [np.flatnonzero(which == at) for at in range(len(names))]
    labels = pd.Index(labels, tupleize_cols=False)
    first = labels[rows[0]]
    for at, own in enumerate(rows):
        if not labels[own].equals(first):
            if len(own) != len(first) or not first.is_unique or set(labels[own]) != set(first):
                raise ValueError(
                    f"The variables {names[0]!r} and {names[at]!r} are given for different "
                    "curves. Each curve needs one row for each variable."
                )
            rows[at] = own[labels[own].get_indexer(first)]
    return np.stack([values[own] for own in rows], axis=-1), first, tuple(map(str, names))


def _from_levels(table: Table) -> FunctionalData:
    """Read columns of (variable, point), (point, point) or (variable, point, point)."""
    frame = table.frame
    columns = frame.columns.remove_unused_levels()
    levels = [columns.unique(at) for at in range(columns.nlevels)]
    axes = [None if level.name == VARIABLE else table.read(level) for level in levels]
    axes = [axis if axis and (axis.is_measured or not axis.affix) else None for axis in axes]
    order = sorted(range(len(axes)), key=lambda at: axes[at] is None)
    grids = [Grid(axis.values) for axis in axes if axis]
    if not grids or len(grids) > 2 or len(axes) > len(grids) + 1 or not columns.is_unique:
        raise ValueError(
            "Columns with several levels must be distinct, with one or two levels of points and "
            "at most one of variables."
        )
    where = columns.get_indexer(pd.MultiIndex.from_product(levels))
    if (where < 0).any():
        raise ValueError("The columns do not hold every point for every variable.")
    values = table.numbers(range(table.levels, len(table.names)))[:, where]
    values = values.reshape(-1, *map(len, levels)).transpose(0, *(at + 1 for at in order))
    labels, sample = _row_labels(table, list(range(table.levels)))
    variables = tuple(map(str, levels[order[-1]])) if len(axes) > len(grids) else None
    argument = own_name(levels[order[0]].name) if len(grids) == 1 else None
    names = Names(argument=argument, sample=sample, variables=variables)
    space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
    return FunctionalData(values, space, labels, names=names, copy=False)


def from_columns(table: Table) -> FunctionalData:
    """Read a table whose columns are curves, as in R's fda, beside one column of points."""
    hints = table.hints
    first = (table.find_all(hints.time) or [first_column(table)])[0]
    name = table.names[first]
    has_axis = (
        hints.time is not None
        or first < table.levels
        or is_unnamed(name)
        or table.is_text(first)
        or (names_axis(name) and not re.search(r"\d", str(name)))
    )
    if not has_axis and hints.points is None and is_monotonic(table.numbers([first])[:, 0]):
        raise ValueError(
            f"The column {name!r} may hold the points or a curve. Give time={name!r} if it holds "
            "the points, or else give points=."
        )
    others = [at for at in table.used if at >= table.levels and not (has_axis and at == first)]
    curves = [at for at in others if at > first or not is_unnamed(table.names[at])]
    if not curves:
        raise ValueError(f"There is no curve beside the column {table.describe([first])}.")
    side = table.column(first) if has_axis else pd.RangeIndex(1, len(table.frame) + 1)
    points, affix = _points(table, side, [])
    argument = (own_name(name) if has_axis else None) or affix
    names = Names(argument=argument, sample=own_name(table.frame.columns.name))
    values = np.ascontiguousarray(table.numbers(curves).T)
    return FunctionalData(values, Grid(points), table.header(curves), names=names, copy=False)

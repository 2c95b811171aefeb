"""Tables with one observation in each row."""

import math
import unicodedata
import warnings
from typing import Any

import numpy as np
import pandas as pd

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.data import FunctionalData, Names
from fdabridge.data.combined import CombinedData, combine
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import as_labels
from fdabridge.interop.advice import UnclearTable
from fdabridge.interop.points import MISSING
from fdabridge.interop.table import Column, Reading, Table, joint_codes
from fdabridge.interop.wide import row_labels
from fdabridge.interop.words import CURVE, POINT, VALUE, own_name
from fdabridge.spaces import Grid, ProductGrid

# Surfaces with a smaller share of their grid than this are scattered points.
_LEAST_FILL = 0.1


def from_long(table: Table, reading: Reading) -> FunctionalData | IrregularData | CombinedData:
    """Return each variable on a grid if all subjects have its points once, else as irregular."""
    values, subjects = table.numbers(reading.value), joint_codes(reading.id)
    for column, own in zip(reading.value, values.T, strict=True):
        _require(column, np.isinf(own), "finite value")
    for column in (*reading.id, *reading.variable):
        _require(column, _is_blank(column, ""), "label")
    labels = row_labels(
        reading.id, np.flatnonzero(np.diff(np.maximum.accumulate(subjects), prepend=-1))
    )
    _refuse_misspelt_ids(table, reading)

    def name(columns: list[Column], default: str) -> str | None:
        return own_name(columns[0].name, default) if len(columns) == 1 else None

    names = Names(name(reading.time, POINT), name(reading.value, VALUE), name(reading.id, CURVE))

    def sample(rows: Any, block: FloatArray, names: Names) -> FunctionalData | IrregularData:
        return _sample(table, reading, rows, subjects[rows], labels, block[rows], names)

    titles, everything = tuple(column.key for column in reading.value), slice(None)
    if not reading.variable and (len(titles) == 1 or table.options.value is None):
        return sample(everything, values, names._replace(variables=titles if titles[1:] else None))
    groups: dict[str, Any] = {"": everything}
    if reading.variable:
        codes, kinds = reading.variable[0].factors
        groups = {str(kind): np.flatnonzero(codes == at) for at, kind in enumerate(kinds)}
    variables = {}
    for kind, rows in groups.items():
        for at, title in enumerate(titles):
            key = f"{kind} {title}" if kind and titles[1:] else kind or title
            if not kind:
                # A variable has only those points at which somebody was measured.
                points = joint_codes(reading.time)
                rows = np.flatnonzero(np.bincount(points, ~np.isnan(values[:, at]))[points])
            if np.isnan(values[rows, at]).all():
                raise ValueError(f"The variable {key!r} has no values. Leave it out.")
            variables[key] = sample(rows, values[:, at : at + 1], names._replace(value=key))
    return combine(variables)


def _require(column: Column, absent: Any, what: str, rows: Any = slice(None)) -> None:
    if absent.any():
        row = np.arange(len(column.cells))[rows][absent.argmax()]
        raise column.table.without_row(row, f"has no {what} in the column {column.key!r}.")


def _sample(
    table: Table,
    reading: Reading,
    rows: Any,
    subjects: IntArray,
    labels: Any,
    values: FloatArray,
    names: Names,
) -> FunctionalData | IrregularData:
    """Return the curves in some of the rows."""
    gaps = {column: _is_blank(column, *MISSING)[rows] for column in reading.time}
    times = [one for one in reading.time if not gaps[one].all()] or reading.time[:1]
    # A row with neither a point nor a value only says that its subject exists.
    for column in (one for one in times if gaps[one].any()):
        _require(column, gaps[column] & ~np.isnan(values).all(axis=1), "point", rows)
    if (blank := gaps[times[0]]).any():
        rows = np.arange(len(table.frame))[rows][~blank]
        subjects, values = subjects[~blank], values[~blank]
    axes = [_axis(table, column, rows, subjects) for column in times]
    shape = (len(labels), *(len(points) for _, points in axes))
    cells = np.ravel_multi_index([subjects, *(codes for codes, _ in axes)], shape)
    size, whole = math.prod(shape), len(axes) > 1 or values.shape[1] > 1
    full = size == len(cells) or (whole and _LEAST_FILL * size < len(cells))
    repeated = np.bincount(cells).max() > 1 if full else not pd.Index(cells).is_unique
    if repeated:
        _refuse_stacking(table, reading, rows, cells)
    if full and not repeated:
        matrix = np.full((size, values.shape[1]), np.nan)
        matrix[cells] = values
        grids = [Grid(points) for _, points in axes]
        space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
        coefs = matrix.reshape(*shape, -1) if names.variables else matrix.reshape(shape)
        return FunctionalData(coefs, space, labels, names=names, copy=False)
    if len(axes) > 1:
        raise ValueError("Surfaces must share a grid of points, each seen once in a subject.")
    if whole:
        raise UnclearTable("The variables are irregular.", {"value": list(names.variables or ())})
    data = IrregularData(subjects, axes[0][1][axes[0][0]], values[:, 0], names=names)
    places = pd.Index(data.labels).get_indexer(range(len(labels)))
    return data.spread_over(as_labels(labels, len(labels)), places)  # type: ignore[arg-type]


def _is_blank(column: Column, *spellings: str) -> Any:
    codes, cells = column.factors
    return (cells.isna() | (cells.dtype.kind == "O" and cells.isin(spellings)))[codes]


def _axis(table: Table, column: Column, rows: Any, subjects: IntArray) -> tuple[IntArray, Any]:
    """Return for each row which of a column's distinct points it has, and those points."""
    codes, cells = column.factors
    if not isinstance(rows, slice):
        codes, used = pd.factorize(codes[rows])
        cells = cells[used]
    # "1" and "1.0" are one point.
    merged, distinct = pd.factorize(table.points(cells, codes, subjects).values)
    return merged[codes], distinct


def _refuse_stacking(table: Table, reading: Reading, rows: Any, cells: IntArray) -> None:
    """Refuse repeated times that another column tells apart: they are not replicates."""
    repeats = pd.Index(cells).duplicated().sum()
    for column in table.columns:
        codes, kinds = column.factors
        if any(column in role for role in reading[1:]) or len(kinds) ** 2 > 4 * len(codes):
            continue
        left = pd.MultiIndex.from_arrays([cells, codes[rows]]).duplicated().sum()
        if left <= repeats / 2 and (not column.is_numeric or repeats > len(cells) / 5):
            identity, time = ([one.key for one in (*role, column)] for role in reading[1:3])
            raise UnclearTable(
                f"Subjects repeat their times, and the column {column.key!r} tells the repeats "
                "apart. It may name variables, curves within subjects, or replicates.",
                *([] if reading.variable else [{"variable": column.key}]),
                {"id": identity, "time": table.options.time or time[:-1]},
                *[{"time": time}] * column.is_numeric,
                {"ignore": [column.key]},
            )


def _refuse_misspelt_ids(table: Table, reading: Reading) -> None:
    """Refuse ids that differ only in case, spaces or Unicode form, unless they act as two."""
    column = reading.id[0]
    first: dict[str, int] = {}
    codes, labels = column.factors
    for at, label in enumerate(labels if labels.dtype.kind == "O" and not column.role else ()):
        folded = unicodedata.normalize("NFKC", str(label)).casefold().strip()
        if (twin := first.setdefault(folded, at)) == at:
            continue
        times = joint_codes(reading.id[1:] + reading.variable + reading.time)
        if np.intersect1d(times[codes == at], times[codes == twin]).size:
            continue
        problem = (
            f"The ids {labels[twin]!r} and {label!r} "
            f"({table.row(np.argmax(codes == at).item())}) differ only in case, spaces or Unicode "
            "form. If they are one subject, spell them alike."
        )
        if table.options.id is None and column.key != CURVE:
            raise UnclearTable(f"{problem} If they are two, name the ids.", {"id": column.key})
        warnings.warn(f"{problem} They are read as two.", stacklevel=2)
        return

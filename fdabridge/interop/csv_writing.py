"""Writing CSV files that read back with no options."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdabridge._utils.atomic import atomic_path
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge.data import FunctionalData
from fdabridge.data.combined import is_combined
from fdabridge.data.hints import Sample
from fdabridge.interop.csv_reading import parse
from fdabridge.interop.export import to_pandas
from fdabridge.interop.frames import build
from fdabridge.interop.inputs import read_curves
from fdabridge.interop.layout import choose_reading
from fdabridge.interop.points import read_number
from fdabridge.interop.table import FORMULA
from fdabridge.interop.words import CURVE, POINT, VALUE, VARIABLE
from fdabridge.spaces import ProductGrid


def write_csv(
    path: str | os.PathLike[str],
    obj: Any,
    layout: str | None = None,
    *,
    points: Any = None,
    sep: str = ",",
    decimal: str = ".",
) -> None:
    """Write curves, the scores of a fit, or a table. If this fails, an old file is kept.

    Curves read back with no options. Only where their table would otherwise be unclear does its
    header mark the columns' roles, as in ``Dose [point]``. Text that a spreadsheet would run, such
    as ``=1+1``, gets a leading apostrophe, which `read_csv` takes off again.

    Parameters
    ----------
    path : str or path
        The file to write, in UTF-8.
    obj : FunctionalData, IrregularData, CombinedData, Decomposition, fitted estimator or table
        What to write.
    layout : {"rows", "columns", "long"}, optional
        As for `to_pandas`. Surfaces are always long.
    points : array of shape (points,), optional
        As for `to_pandas`.
    sep : str
        The separator.
    decimal : {".", ","}
        The decimal mark.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "heights.csv")
    ...     fb.write_csv(path, fb.datasets.load_growth().height, "long")
    ...     path.read_text().splitlines()[1]
    'boy01,1.0,81.3'
    """
    if sep == decimal:
        raise ValueError('The separator cannot be the decimal mark. With decimal=",", use sep=";".')
    obj = as_pandas(obj) if is_table(obj) else read_curves(obj)
    roles: list[str] = []
    if isinstance(obj, Sample):
        table, roles = _curves(obj, layout, points)
    else:
        table = obj if isinstance(obj, pd.DataFrame) else to_pandas(obj)
        table = table if table is obj else table.rename_axis(table.index.name or CURVE)
        if table.index.name is not None or not isinstance(table.index, pd.RangeIndex):
            table = _with_index(table, "")
    with atomic_path(Path(path).expanduser()) as temporary:
        _write(temporary, table, [], sep, decimal)
        if roles and not _reads_back(temporary, roles):
            _write(temporary, table, roles, sep, decimal)


def _curves(data: Sample, layout: str | None, points: Any) -> tuple[pd.DataFrame, list[str]]:
    """Return a table with one row of headers, and the roles of the columns before its values."""
    axes = 2 if isinstance(getattr(data, "space", None), ProductGrid) else 1
    if layout == "long" or not isinstance(data, FunctionalData) or is_combined(data) or axes > 1:
        if axes > 1 and layout not in (None, "long"):
            raise ValueError('Surfaces need layout="long".')
        table = to_pandas(data, layout or "long", points=points)
        if is_combined(data):
            return table, [CURVE, VARIABLE, *[POINT] * (table.shape[1] - 3)]
        return table, [CURVE, *[POINT] * axes]
    if layout == "columns":
        if data.coefs.ndim > 2:
            raise ValueError('Several variables need layout="rows" or layout="long".')
        if data.labels is None:
            data = data.replace(labels=[f"{CURVE} {number + 1}" for number in range(len(data))])
        return _with_index(to_pandas(data, layout, points=points), POINT), [POINT]
    table = to_pandas(data, layout, points=points)
    if table.columns.nlevels == 1:
        return _with_index(table, CURVE), [CURVE]
    parts = {name: table[name] for name in table.columns.unique(0)}
    return _with_index(pd.concat(parts, names=[VARIABLE]).swaplevel(), CURVE), [CURVE, VARIABLE]


def _with_index(table: pd.DataFrame, default: str) -> pd.DataFrame:
    names = [name or default for name in table.index.names]
    return table.reset_index(names=names, allow_duplicates=True)


def _reads_back(path: Path, roles: list[str]) -> bool:
    """Tell whether the reader, told nothing, gives each column its role and has no doubt."""
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):
            table = parse(path)
            reading = choose_reading(table)
            build(table, reading)
    except (ValueError, UserWarning):
        return False
    parts = zip((CURVE, POINT, VALUE, VARIABLE), reading[1:], strict=True)
    found = {column: role for role, columns in parts for column in columns}
    expected = roles + [VALUE] * (len(table.columns) - len(roles))
    return list(map(found.get, table.columns)) == expected


def _write(path: Path, table: pd.DataFrame, roles: list[str], sep: str, decimal: str) -> None:
    names = [f"{name} [{role}]" for name, role in zip(table.columns, roles, strict=False)]
    names += table.columns.tolist()[len(roles) :]
    # Joining each row's numbers at once is twice as fast as DataFrame.to_csv.
    floats = [dtype == np.float64 for dtype in table.dtypes]
    split = len(floats) - floats[::-1].index(False) if False in floats else 0
    texts = [_cells(table.iloc[:, at], sep, decimal) for at in range(split)]
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(sep.join(_cell(name, sep, decimal) for name in names) + "\n")
        for *cells, row in zip(*texts, table.iloc[:, split:].to_numpy(), strict=True):
            if len(row):
                numbers = sep.join(map(repr, row.tolist()))
                cells.append(numbers.replace("nan", "NA").replace(".", decimal))
            file.write(sep.join(cells) + "\n")


def _cell(item: Any, sep: str, decimal: str) -> str:
    """Return a cell in which text stays text, whichever separator a spreadsheet assumes."""
    text = str(item)
    if isinstance(item, float):
        return text.replace(".", decimal)
    if FORMULA.match(text) and read_number(text) is None:
        text = "'" + text
    plain = sep not in text and not re.search(r'[",;|\t\r\n]|^ | $', text)
    return text if plain else '"' + text.replace('"', '""') + '"'


def _cells(column: pd.Series, sep: str, decimal: str) -> list[str]:
    if column.dtype == "O":
        column = column.map(lambda x: x if isinstance(x, float) else str(x), na_action="ignore")
    codes, distinct = pd.factorize(column)
    items = distinct.astype(str) if column.dtype.kind in "mM" else distinct
    return np.array([*(_cell(x, sep, decimal) for x in items), "NA"], dtype=object)[codes].tolist()

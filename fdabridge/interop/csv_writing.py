"""Writing CSV files."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdabridge._utils.atomic import atomic_path
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.cells import FORMULA, read_number
from fdabridge.interop.export import to_pandas
from fdabridge.interop.wide import VARIABLE
from fdabridge.interop.words import names_axis, names_curves


def write_csv(
    path: str | os.PathLike[str],
    obj: Any,
    layout: str | None = None,
    *,
    points: Any = None,
    sep: str = ",",
    decimal: str = ".",
) -> None:
    """Write curves, the scores of a fit, or a DataFrame. If this fails, an old file is kept.

    ``layout`` and ``points`` are those of `to_pandas`. Text that a spreadsheet would run, such as
    ``=1+1``, gets a leading apostrophe, which `read_csv` takes off again.
    """
    if sep == decimal:
        raise ValueError('The separator cannot be the decimal mark. With decimal=",", use sep=";".')
    table = obj if isinstance(obj, pd.DataFrame) else _table(obj, layout, points)
    if table.index.name is not None or not isinstance(table.index, pd.RangeIndex):
        table = table.reset_index(
            names=[name or "" for name in table.index.names], allow_duplicates=True
        )
    names = [
        str(name).replace(".", decimal) if isinstance(name, float) else _quoted(str(name), sep)
        for name in table.columns
    ]
    # Joining each row's numbers at once is twice as fast as DataFrame.to_csv.
    floats = [dtype == np.float64 for dtype in table.dtypes]
    split = len(floats) - floats[::-1].index(False) if False in floats else 0
    texts = [_cells(table.iloc[:, at], sep, decimal) for at in range(split)]
    numbers = table.iloc[:, split:].to_numpy()
    with (
        atomic_path(Path(path).expanduser()) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.write(sep.join(names) + "\n")
        for *cells, row in zip(*texts, numbers, strict=True):
            if len(row):
                cells.append(
                    sep.join(map(repr, row.tolist())).replace("nan", "NA").replace(".", decimal)
                )
            file.write(sep.join(cells) + "\n")


def _quoted(text: str, sep: str) -> str:
    """Return text as a cell that stays text, whichever separator a spreadsheet assumes."""
    if FORMULA.match(text) and read_number(text) is None:
        text = "'" + text
    plain = sep not in text and not re.search(r'[",;\t\r\n]', text)
    return text if plain else '"' + text.replace('"', '""') + '"'


def _cells(column: pd.Series, sep: str, decimal: str) -> list[str]:
    codes, distinct = pd.factorize(
        column.map(str, na_action="ignore") if column.dtype == "O" else column
    )
    if column.dtype.kind == "f":
        texts = [text.replace(".", decimal) for text in distinct.astype(str)]
    else:
        texts = [_quoted(text, sep) for text in distinct.astype(str)]
    return np.array([*texts, "NA"], dtype=object)[codes].tolist()


def _table(obj: Any, layout: str | None, points: Any) -> pd.DataFrame:
    """Return a table with one row of headers, in words that tell a reader how it is laid out."""
    if not isinstance(obj, FunctionalData | IrregularData):
        table = to_pandas(obj)
        return table.rename_axis(table.index.name or "curve")
    sample, argument = obj.names.sample, obj.names.argument
    names = obj.names._replace(
        sample=sample if names_curves(sample) else "curve",
        argument=argument if names_axis(argument) else "point",
    )
    obj = obj.replace(names=names)
    if obj.labels is None and layout == "columns":
        obj = obj.replace(labels=[f"curve {number + 1}" for number in range(len(obj))])
    table = to_pandas(obj, layout, points=points)
    if table.columns.names[0] == VARIABLE and table.columns.nlevels == 2:
        parts = {name: table[name] for name in table.columns.unique(0)}
        return pd.concat(parts, names=[VARIABLE]).swaplevel()
    if table.columns.nlevels > 1 or table.index.nlevels > 1:
        raise ValueError("Surfaces, and several variables in columns, need the long layout.")
    return table

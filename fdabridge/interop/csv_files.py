"""CSV files as R and spreadsheets save them."""

import csv
import io
import os
import re
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdabridge.atomic import atomic_path
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.cells import MISSING, read_number
from fdabridge.interop.dialect import Dialect, find_dialect
from fdabridge.interop.export import to_pandas
from fdabridge.interop.frames import read_table
from fdabridge.interop.points import is_monotonic
from fdabridge.interop.table import Hints, Table, as_list
from fdabridge.interop.wide import VARIABLE
from fdabridge.interop.words import is_unnamed, names_axis, names_curves

# A spreadsheet runs text that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*\s*[-+=@\t\r]")


def _guarded(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and read_number(cell) is None
    return "'" + cell if risky else cell


def _unguarded(cell: Any) -> Any:
    guarded = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell)
    return cell[1:] if guarded else cell


def read_csv(
    path: str | os.PathLike[str],
    layout: str | None = None,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    header: bool | None = None,
    **options: Any,
) -> Any:
    """Return the curves in a wide or long CSV file, or say why it is unclear how to read it.

    Parameters
    ----------
    path : path
    layout, **options
        As for `from_pandas`.
    sep, decimal : str, optional
        The separator and the decimal mark. By default they are told from the cells.
    encoding : str
        UTF-8, with or without a byte-order mark, by default.
    header : bool, optional
        Whether the first row is a header. By default it must be, and not look like a curve.

    Returns
    -------
    FunctionalData or IrregularData
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    try:
        text = Path(path).expanduser().read_text(encoding)
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, or give "
            f'its encoding, such as encoding="cp1252" or encoding="utf-16" ({error}).'
        ) from None
    hints = Hints(layout, **options)
    try:
        dialect = find_dialect(text, sep, decimal)
        if header is False:
            names = [
                "V" + "".join(chr(97 + int(d)) for d in str(at))
                for at in range(len(dialect.header))
            ]
            dialect = dialect._replace(header=names, end=dialect.start)
        table = Table(_frame(text, dialect, hints), hints, dialect.decimal)
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise ValueError(f"{path} is not a well-formed table: {str(error).strip()}.") from None
    if header is None and _header_is_data(table):
        raise ValueError(
            "The first row looks like data, and not like a header. If the file has none, give "
            "header=False with layout=; if it is one, give header=True."
        )
    curves = read_table(table)
    if header is False and isinstance(curves, FunctionalData) and layout == "columns":
        return curves.with_coefs(curves.coefs, labels=None)
    return curves


def _frame(text: str, dialect: Dialect, hints: Hints) -> pd.DataFrame:
    """Return the rows that hold anything, indexed by their line numbers."""
    names, ids = list(map(_unguarded, dialect.header)), [str(n).lower() for n in as_list(hints.id)]
    # 007 and NA must stay as they are in a column of labels.
    labels = [
        at for at, name in enumerate(names) if not at or names_curves(name) or name.lower() in ids
    ]
    body = text.split("\n", dialect.end)[-1] if text.count("\n") >= dialect.end else ""
    if not body.strip():
        raise ValueError("The file has a header, but no rows.")
    _check_rows(body, dialect)
    # pandas takes its width from the first row, so it is given one of the right width.
    frame = pd.read_csv(
        io.BytesIO((dialect.sep * (len(names) - 1) + "\n" + body).encode()),
        sep=dialect.sep,
        decimal=dialect.decimal,
        header=None,
        dtype=dict.fromkeys(labels, object),
        na_values={at: [""] if at in labels else MISSING for at in range(len(names))},
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        on_bad_lines="error",
    )
    frame.index += dialect.end
    empty = frame.isna()
    frame = frame.loc[
        ~empty.all(axis=1), ~(empty.all() & np.array(list(map(is_unnamed, names))))
    ].copy()
    for at in frame.columns.intersection(labels):
        frame[at] = frame[at].fillna("")
    if "'" in body:
        for at in frame.columns[frame.dtypes.map(lambda dtype: dtype.kind == "O").astype(bool)]:
            frame[at] = frame[at].map(_unguarded)
    return frame.set_axis([names[at] for at in frame.columns], axis=1)


def _check_rows(body: str, dialect: Dialect) -> None:
    """Refuse a row with too few or too many cells, which would shift or lose values."""
    width, lines = len(dialect.header), body.split("\n")
    if all(line.count(dialect.sep) == width - 1 or not line for line in lines):
        return
    reader = csv.reader(io.StringIO(body), delimiter=dialect.sep, skipinitialspace=True)
    for cells in reader:
        if len(cells) != width and any(cell.strip() for cell in cells):
            raise ValueError(
                f"Line {dialect.end + reader.line_num} has {len(cells)} cells, but the header has "
                f"{width}. Correct or remove it: it starts with {cells[0][:30]!r}."
            )


def _header_is_data(table: Table) -> bool:
    """Tell whether numbers in the header are more like a row of values than like points."""
    numbers = [read_number(name, table.decimal) for name in table.names]
    used = [at for at, number in enumerate(numbers) if number is not None and number == number]
    if len(used) < max(2, len(numbers) - 1) or is_unnamed(table.names[0]):
        return False
    if names_curves(table.names[0]) or names_axis(table.names[0]):
        return False
    first = np.array([numbers[at] for at in used], dtype=float)
    if any(map(table.is_text, used[:3])) or not is_monotonic(first):
        return True
    steps = np.diff(first)
    if len(steps) > 2 and np.ptp(steps) < 1e-3 * abs(steps[0]):
        return False
    values = table.numbers(used)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return bool(np.all((2 * low - high <= first) & (first <= 2 * high - low)))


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
    table = table.copy(deep=False)
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            table.isetitem(at, table.iloc[:, at].astype(object).map(_guarded))
    names = [
        str(n).replace(".", decimal) if isinstance(n, float) else _guarded(str(n))
        for n in table.columns
    ]
    with atomic_path(Path(path).expanduser()) as temporary:
        table.to_csv(
            temporary,
            sep=sep,
            decimal=decimal,
            na_rep="NA",
            header=names,
            index=False,
            errors="backslashreplace",
        )


def _table(obj: Any, layout: str | None, points: Any) -> pd.DataFrame:
    """Return a table with one row of headers, in words that tell a reader how it is laid out."""
    if not isinstance(obj, FunctionalData | IrregularData):
        table = to_pandas(obj)
        return table.rename_axis(table.index.name or "curve")
    obj = copy(obj)
    sample, argument = obj.names.sample, obj.names.argument
    obj.names = obj.names._replace(
        sample=sample if names_curves(sample) else "curve",
        argument=argument if names_axis(argument) else "point",
    )
    table = to_pandas(obj, layout, points=points)
    if table.columns.names[0] == VARIABLE and table.columns.nlevels == 2:
        parts = {name: table[name] for name in table.columns.unique(0)}
        return pd.concat(parts, names=[VARIABLE]).swaplevel()
    if table.columns.nlevels > 1 or table.index.nlevels > 1:
        raise ValueError('Surfaces, and several variables in columns, need layout="long".')
    return table

"""Reading CSV files as R and spreadsheets save them."""

import csv
import io
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdabridge.data import FunctionalData
from fdabridge.interop.cells import FORMULA, MISSING, read_number
from fdabridge.interop.dialect import Dialect, filled_rows, find_dialect
from fdabridge.interop.frames import read_table
from fdabridge.interop.points import is_monotonic
from fdabridge.interop.table import Hints, Table, as_list
from fdabridge.interop.words import is_unnamed, names_axis, names_curves

_TOTALS = ("total", "totals", "grand total", "sum")


def _unguarded(cell: Any) -> Any:
    guarded = isinstance(cell, str) and cell.startswith("'") and FORMULA.match(cell)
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
    if sep is not None and len(sep) != 1:
        raise ValueError(f"The separator must be one character, not {sep!r}.")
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
        lines = text.split("\n")
        dialect = find_dialect(text, lines, sep, decimal)
        if header is False:
            names = [
                "V" + "".join(chr(97 + int(d)) for d in str(at))
                for at in range(len(dialect.header))
            ]
            dialect = dialect._replace(header=names, end=dialect.start)
        table = Table(_frame(lines, dialect, hints), hints, dialect.decimal)
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise ValueError(f"{path} is not a well-formed table: {str(error).strip()}.") from None
    if header is None and _header_is_data(table):
        raise ValueError(
            "The first row looks like data, and not like a header. If the file has none, give "
            "header=False with layout=; if it is one, give header=True."
        )
    curves = read_table(table)
    last = None if curves.labels is None else str(curves.labels[-1])
    if last and last.lower().rstrip(":") in _TOTALS:
        raise ValueError(
            f"The last curve, {last!r}, seems to add up the others. Remove or rename it."
        )
    if header is False and isinstance(curves, FunctionalData) and layout == "columns":
        return curves.adopt(curves.coefs, labels=None)
    return curves


def _frame(lines: list[str], dialect: Dialect, hints: Hints) -> pd.DataFrame:
    """Return the rows that hold anything, indexed by their line numbers."""
    names, ids = list(map(_unguarded, dialect.header)), [str(n).lower() for n in as_list(hints.id)]
    # Labels such as 007 and NA must stay text: a leading space hides them from pandas.
    labels = [
        at for at, name in enumerate(names) if not at or names_curves(name) or name.lower() in ids
    ]
    body, numbers = _checked_rows(lines[dialect.end :], dialect)
    frame = pd.read_csv(
        io.BytesIO("\n".join(body).encode()),
        sep=dialect.sep,
        decimal=dialect.decimal,
        header=None,
        converters=dict.fromkeys(labels, " ".__add__),
        na_values=MISSING,
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=False,
    )
    frame.index = numbers
    for at in labels:
        frame[at] = frame[at].str[1:]
    for at in [at for at, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]:
        if any(isinstance(cell, str) and cell.startswith("'") for cell in frame[at].unique()):
            frame[at] = frame[at].map(_unguarded)
    # Spreadsheets leave empty columns beside a table.
    for at in [at for at, name in enumerate(names) if not name]:
        if frame[at].isna().all() or (frame[at] == "").all():
            del frame[at]
    frame.columns = [names[at] for at in frame.columns]
    return frame


def _checked_rows(lines: list[str], dialect: Dialect) -> tuple[list[str], list[int]]:
    """Return the rows that hold anything, with their line numbers, and refuse a ragged one."""
    width, sep, blank = len(dialect.header), dialect.sep, dialect.sep + ' \t"'
    numbers = [at for at, line in enumerate(lines, dialect.end + 1) if line.lstrip(blank)]
    if not numbers:
        raise ValueError("The file has a header, but no rows.")
    rows = [lines[number - dialect.end - 1] for number in numbers]
    if all(row.count(sep) == width - 1 and not row.count('"') % 2 for row in rows):
        return rows, numbers
    rows, numbers = [], []
    for start, end, cells in filled_rows((f"{line}\n" for line in lines), sep):
        if len(cells) != width:
            raise ValueError(
                f"Line {dialect.end + start + 1} has {len(cells)} cells, but the header has "
                f"{width}. Correct or remove it: it starts with {cells[0][:30]!r}."
            )
        rows.append("\n".join(lines[start:end]))
        numbers.append(dialect.end + start + 1)
    return rows, numbers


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

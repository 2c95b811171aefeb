"""Reading CSV files as R and spreadsheets save them."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdabridge.interop.advice import Choice, UnclearTable, as_list, with_advice
from fdabridge.interop.frames import build
from fdabridge.interop.layout import choose_reading
from fdabridge.interop.parsing import TextFile
from fdabridge.interop.points import is_monotonic, read_number
from fdabridge.interop.table import Options, Table
from fdabridge.interop.words import is_unnamed, names_axis, names_curves

ENCODING = "utf-8-sig"


def read_csv(
    path: str | os.PathLike[str],
    layout: str | None = None,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = ENCODING,
    header: bool | None = None,
    **options: Any,
) -> Any:
    """Return the curves in a wide or long CSV file, or print the calls that would read it.

    Parameters
    ----------
    path : str or path
        A text file with commas, semicolons, tabs, bars or spaces between its cells.
    layout : {"rows", "columns", "long"}, optional
        As for `from_pandas`.
    sep : str, optional
        The separator. By default it is told from the first lines.
    decimal : {".", ","}, optional
        The decimal mark. By default it is told from the first lines.
    encoding : str
        UTF-8, with or without a byte-order mark, by default.
    header : bool, optional
        Whether the first row is a header. By default it must be, and not look like a curve.
    **options
        As for `from_pandas`. ``skip`` takes line numbers, which count from 1.

    Returns
    -------
    FunctionalData, IrregularData or CombinedData
        Irregular for a long table whose subjects do not all have the same points.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "heights.csv")
    ...     _ = path.write_text("child;1,5;3\\nann;80,5;96\\nbob;83;98,5\\n")
    ...     fb.read_csv(path).coefs
    array([[80.5, 96. ],
           [83. , 98.5]])
    """
    if sep is not None and len(sep) != 1:
        raise ValueError(f"The separator must be one character, not {sep!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    given = {"layout": layout, "sep": sep, "decimal": decimal, "header": header, **options}

    def read(chosen: Choice) -> Any:
        table = parse(Path(path).expanduser(), **chosen)
        data = build(table, reading := choose_reading(table))
        nameless = chosen["header"] is False and reading.layout == "columns"
        return data.replace(labels=None) if nameless else data

    given |= {} if encoding == ENCODING else {"encoding": encoding}
    return with_advice(read, given, f"fb.read_csv({os.fspath(path)!r}")


def read_text_table(path: Path, options: Choice) -> Table:
    """Return a file's table, or raise with the options that would parse it."""
    return with_advice(lambda chosen: parse(path, **chosen), options, f"fb.read_csv({str(path)!r}")


def parse(
    path: Path,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = ENCODING,
    header: bool | None = None,
    **given: Any,
) -> Table:
    """Return a file's table, indexed by line numbers."""
    options = Options(**given)
    try:
        skip = sorted(set(map(int, as_list(options.skip))))
        file = TextFile(path, encoding, sep, decimal, header is not False, skip)
        frame = file.frame([str(name).lower() for name in as_list(options.id)])
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, or give "
            f'its encoding, such as encoding="cp1252" or encoding="utf-16" ({error}).'
        ) from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} is not a well-formed table: {str(error).strip()}.") from None
    table = Table(frame, options._replace(skip=None), file.decimal)
    if header is None and _header_is_data(table):
        reason = "The first row looks like data, and not like a header."
        raise UnclearTable(reason, {"header": False}, {"header": True})
    return table


def _header_is_data(table: Table) -> bool:
    """Tell whether the numbers in the header are more like a row of values than like points."""
    name = table.columns[0].name
    if table.columns[0].role or is_unnamed(name) or names_curves(name) or names_axis(name):
        return False
    numbers = {one: read_number(one.name, table.decimal) for one in table.columns}
    used = [one for one, number in numbers.items() if number is not None and number == number]
    if len(used) < max(2, len(numbers) - 1) and None in list(numbers.values())[1:]:
        return False
    first = np.array([numbers[one] for one in used])
    steps = np.diff(first)
    if len(used) < 2 or not is_monotonic(first) or not all(one.is_numeric for one in used[:3]):
        return bool(used)
    if len(steps) > 1 and np.ptp(steps) < 1e-3 * abs(steps[0]):
        return False
    values = table.numbers(used)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return bool(np.all((2 * low - high <= first) & (first <= 2 * high - low)))

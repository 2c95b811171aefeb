"""Reading CSV files as R and spreadsheets save them. pandas parses them."""

import csv
import os
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fdabridge.interop.advice import Choice, UnclearTable, as_list, with_advice
from fdabridge.interop.frames import build
from fdabridge.interop.layout import choose_reading
from fdabridge.interop.points import MISSING, is_monotonic, read_number
from fdabridge.interop.table import Options, Table, unguarded
from fdabridge.interop.words import is_unnamed, names_axis, names_curves

ENCODING = "utf-8-sig"
_SAMPLE_LINES = 30
_COMMA = re.compile(r"[-+−]?[\d.\s]*\d,\d+([eE][-+]?\d+)?")
# Before 3.1, pandas rounds the last digit wrongly unless it is asked not to.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT = {"float_precision": "round_trip"} if _OLD_PANDAS else {}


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


class _Row(NamedTuple):
    #: The line that it ends on, counted from 1.
    line: int
    cells: list[str]


def _rows(
    path: Path, encoding: str, sep: str, padded: bool, count: int | None = None
) -> list[_Row]:
    """Return the rows that hold anything."""
    with path.open(encoding=encoding, newline="") as file:
        lines = islice(file, count)
        lines = (line.strip() + "\n" for line in lines) if sep == " " else lines
        reader = csv.reader(lines, delimiter=sep, skipinitialspace=padded or sep == " ")
        return [_Row(reader.line_num, cells) for cells in reader if "".join(cells).strip()]


def parse(
    path: Path,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = ENCODING,
    header: bool | None = None,
    **given: Any,
) -> Table:
    """Return a file's table, indexed by line numbers."""
    try:
        table = _parse(path, sep, decimal, encoding, header is not False, Options(**given))
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, or give "
            f'its encoding, such as encoding="cp1252" or encoding="utf-16" ({error}).'
        ) from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} is not a well-formed table: {str(error).strip()}.") from None
    if header is None and _header_is_data(table):
        reason = "The first row looks like data, and not like a header."
        raise UnclearTable(reason, {"header": False}, {"header": True})
    return table


def _parse(
    path: Path, sep: str | None, decimal: str | None, encoding: str, named: bool, options: Options
) -> Table:
    with path.open(encoding=encoding) as file:
        sample = re.sub(r'"[^"]*"', "x", "".join(islice(file, _SAMPLE_LINES)))
    lines = [line for line in sample.split("\n") if line.strip()]
    if not lines:
        raise ValueError("The file is empty.")
    usual = (mark for mark in "\t;,|" if 2 * sum(mark in line for line in lines) > len(lines))
    sep = sep or next(usual, " ")
    padded = sep != " " and all(line.count(sep + " ") == line.count(sep) for line in lines[-2:])
    skipped = sorted(set(map(int, as_list(options.skip))))
    rows = _rows(path, encoding, sep, padded, _SAMPLE_LINES)
    rows = [row for row in rows if row.line not in skipped]
    [(width, _)] = Counter(len(row.cells) for row in rows[::-1]).most_common(1) or [(0, 0)]
    if width < 2:
        raise ValueError("The file has only one column. If it has more, give sep=.")
    # A title is shorter than the table, or fills only its first cell.
    while len(rows) > 1 and (len(rows[0].cells) < width - 1 or not any(rows[0].cells[1:])):
        rows = rows[1:]
    names = [unguarded(name.strip() if padded else name) for name in rows[0].cells]
    if all(name.endswith(" ") for name in names[:-1]):
        names = [name.strip() for name in names]
    # R's write.table gives the row names no header.
    names = [""] * (len(names) == width - 1) + names
    if not named:
        names = [f"V{at + 1}" for at in range(len(names))]
    elif not (rows := rows[1:]):
        raise ValueError("The file has a header, but no rows.")
    decimal = decimal or _decimal([cell.strip() for row in rows for cell in row.cells], names, sep)
    ids = [str(name).lower() for name in as_list(options.id)]
    labels = [
        at
        for at, name in enumerate(names)
        if name.lower() in ids
        or not (at or name[:1].isdigit())
        or (not re.search(r"\d", name) and names_curves(name))
    ]
    first = rows[0].line - "".join(rows[0].cells).count("\n")
    unread = [line - first for line in skipped if line >= first]
    with path.open(encoding=encoding) as file:
        list(islice(file, first - 1))
        try:
            frame = pd.read_csv(
                file,
                sep=r"\s+" if sep == " " else sep,
                decimal=decimal,
                header=None,
                skiprows=unread,
                # Labels such as 007 and NA must stay text: a leading space hides them from pandas.
                converters=dict.fromkeys(labels, " ".__add__),
                na_values=MISSING,
                keep_default_na=False,
                skipinitialspace=padded,
                skip_blank_lines=False,
                low_memory=False,
                **_EXACT,
            )
        except (pd.errors.ParserError, IndexError):
            _refuse_ragged(_rows(path, encoding, sep, padded), first, skipped, len(names))
            raise
    frame.index = np.delete(np.arange(len(frame) + len(unread)), unread) + first
    for at in labels:
        codes, texts = pd.factorize(frame[at])
        texts = [text.strip() if padded or text.isspace() else text[1:] for text in texts]
        merged, distinct = pd.factorize(np.array([text or None for text in texts]))
        frame[at] = pd.Categorical.from_codes(merged[codes], distinct)
    # pandas fills a short row with gaps, and spreadsheets leave empty rows and columns.
    if frame.shape[1] != len(names) or frame.iloc[:, -1].hasnans:
        with path.open(encoding=encoding) as file:
            even = all(line.count(sep) == len(names) - 1 for line in file if line.strip())
        if not even:
            _refuse_ragged(_rows(path, encoding, sep, padded), first, skipped, len(names))
        frame = frame.dropna(how="all")
    empty = [at for at, name in enumerate(names) if not name and frame[at].isna().all()]
    frame = frame.drop(columns=empty) if empty else frame
    frame.columns = pd.Index([names[at] for at in frame.columns], dtype=object)
    return Table(frame, options._replace(skip=None), decimal)


def _decimal(cells: list[str], names: list[str], sep: str) -> str:
    commas = [cell for cell in cells if "," in cell and _COMMA.fullmatch(cell)]
    if not commas or sep != ";":
        if any(re.fullmatch(r"[-+]?[\d,]*\.\d+", cell) for cell in cells) and not any(
            "." in cell for cell in commas
        ):
            return "."
        commas = commas or list(filter(_COMMA.fullmatch, names))
    if commas and sep != ";" and all(read_number(cell) is not None for cell in commas):
        reason = f"The comma in {commas[0]} may mark decimals or thousands."
        raise UnclearTable(reason, {"decimal": ","}, {"decimal": "."})
    return "," if commas else "."


def _refuse_ragged(rows: list[_Row], first: int, skipped: list[int], width: int) -> None:
    for line, cells in rows:
        if line >= first and line not in skipped and len(cells) != width:
            raise UnclearTable(
                f"Line {line} has {len(cells)} cells, but the header has {width}. Correct it, or "
                f"leave it out: it starts with {cells[0][:30]!r}.",
                {"skip": [line]},
            )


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

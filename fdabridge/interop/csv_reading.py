"""Reading CSV files as R and spreadsheets save them."""

import csv
import os
import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path
from statistics import mode
from typing import Any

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
# Before 3.1, pandas rounds the last digit wrongly unless it is asked not to.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT: Choice = {"float_precision": "round_trip"} if _OLD_PANDAS else {}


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

    def read(chosen: Choice) -> Any:
        table = parse(Path(path).expanduser(), **chosen)
        data = build(table, reading := choose_reading(table))
        nameless = chosen["header"] is False and reading.layout == "columns"
        return data.replace(labels=None) if nameless else data

    given = {"layout": layout, "sep": sep, "decimal": decimal, "header": header, **options}
    given |= {} if encoding == ENCODING else {"encoding": encoding}
    return with_advice(read, given, f"fb.read_csv({os.fspath(path)!r}")


def parse(path: Path, encoding: str = ENCODING, header: bool | None = None, **given: Any) -> Table:
    """Return a file's table, indexed by line numbers."""
    try:
        table = _parse(path, encoding, header is not False, **given)
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, or give "
            f'its encoding, such as encoding="cp1252" or encoding="utf-16" ({error}).'
        ) from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} is not a table: {str(error).strip()}. Give sep=.") from None
    if header is None and _header_is_data(table):
        reason = "The first row looks like data, and not like a header."
        raise UnclearTable(reason, {"header": False}, {"header": True})
    return table


def _sniff(path: Path, encoding: str, marks: str) -> type[csv.Dialect]:
    """Return the dialect of a line that is neither a title nor a footnote."""
    with path.open(encoding=encoding) as file:
        unquoted = re.sub(r'"[^"]*"', "x", "".join(islice(file, _SAMPLE_LINES)))
    if not (lines := list(filter(str.strip, unquoted.split("\n")))):
        raise ValueError("The file is empty.")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(marks)
    return sniffer.sniff(re.sub("['\"]", "", lines[len(lines) // 2]), marks)


def _parse(
    path: Path, encoding: str, header: bool, sep: Any = None, decimal: Any = None, **given: Any
) -> Table:
    skip = set(map(int, as_list(given.pop("skip", None))))
    # Commas may be decimal marks, and spaces may be anywhere, so they come last.
    dialect = _sniff(path, encoding, sep or "\t;|, ")
    sep, padded = dialect.delimiter, dialect.skipinitialspace

    def rows() -> Iterator[tuple[int, list[str]]]:
        with path.open(encoding=encoding) as file:
            texts = (line.strip() + "\n" for line in file) if sep == " " else file
            cells = csv.reader(texts, delimiter=sep, skipinitialspace=padded or sep == " ")
            yield from (
                r for r in enumerate(cells, 1) if "".join(r[1]).strip() and r[0] not in skip
            )

    head = list(islice(rows(), _SAMPLE_LINES))
    # A title is shorter than the table, or fills only its first cell.
    width = mode([len(cells) for _, cells in reversed(head)] or [0])
    head = list(dropwhile(lambda row: len(row[1]) < width - 1 or not any(row[1][1:]), head))
    if len(head) <= header:
        raise ValueError("The file has no rows of values. If it has, give sep= or header=.")
    # R's write.table gives the row names no header.
    names = [""] * (len(head[0][1]) == width - 1) + head[0][1]
    spaced = padded or all(name.endswith(" ") for name in names[:-1])
    names = [unguarded(name.strip() if spaced else name) for name in names]
    names = names if header else [f"V{at + 1}" for at in range(len(names))]
    first, ids = head[header][0], list(map(str, as_list(given.get("id"))))
    decimal = decimal or _decimal([cell.strip() for _, row in head for cell in row[:50]], sep)
    # 007 and NA are labels like any other.
    labels = [
        at
        for at, name in enumerate(names)
        if name in ids
        or not (at or name[:1].isdigit())
        or (not re.search(r"\d", name) and names_curves(name))
    ]
    missing = {at: [""] if at in labels else MISSING for at in range(len(names))}
    types: Choice = {"dtype": dict.fromkeys(labels, object), "na_values": missing}
    if wide := len(names) > 50:
        # Options for each column are slow. A leading space hides the labels from pandas instead.
        types = {"converters": dict.fromkeys(labels, " ".__add__), "na_values": MISSING}

    def refuse_ragged() -> None:
        for line, cells in rows():
            if line >= first and len(cells) != len(names):
                reason = f"Line {line} has {len(cells)} cells, but the header has {len(names)}."
                raise UnclearTable(f"{reason} Correct it, or leave it out.", {"skip": [line]})

    try:
        frame = pd.read_csv(
            path,
            sep=r"\s+" if sep == " " else sep,
            decimal=decimal,
            encoding=encoding,
            header=None,
            names=range(len(names)),
            skiprows=[line - 1 for line in {*range(1, first), *skip}] if skip else first - 1,
            keep_default_na=False,
            skipinitialspace=padded,
            skip_blank_lines=False,
            low_memory=False,
            **types | _EXACT,
        )
    except pd.errors.ParserError:
        refuse_ragged()
        raise
    # pandas fills a short row with gaps.
    if gaps := frame.iloc[:, -1].hasnans:
        refuse_ragged()
    numbers = pd.RangeIndex(first, first + len(frame) + len(skip))
    frame.index = numbers.difference(list(skip))[: len(frame)]
    for at in labels if gaps or wide or padded else ():
        bare = frame[at].str.strip()
        frame[at] = (bare if padded else frame[at].str[wide:]).where(bare != "")
    frame = frame.dropna(how="all") if gaps else frame
    if empty := [at for at, name in enumerate(names) if not name and frame[at].isna().all()]:
        frame = frame.drop(columns=empty)
    frame.columns = pd.Index([names[at] for at in frame.columns], dtype=object)
    return Table(frame, Options(**given), decimal)


def _decimal(cells: list[str], sep: str) -> str:
    commas = [x for x in cells if "," in x and re.fullmatch(r"[-+−\d.\s]+,[-+eE\d]+", x)]
    if not commas or (sep != ";" and any(re.fullmatch(r"[-+\d,]*\.\d+", cell) for cell in cells)):
        return "."
    if sep != ";" and None not in map(read_number, commas):
        reason = f"The comma in {commas[0]} may mark decimals or thousands."
        raise UnclearTable(reason, {"decimal": ","}, {"decimal": "."})
    return ","


def _header_is_data(table: Table) -> bool:
    """Tell whether the numbers in the header are more like a row of values than like points."""
    first, *rest = table.columns
    if first.role or is_unnamed(first.name) or names_curves(first.name) or names_axis(first.name):
        return False
    rest = rest if read_number(first.name, table.decimal) is None else table.columns
    numbers = [read_number(column.name, table.decimal) for column in rest]
    if len(numbers) < 2 or None in numbers:
        return False
    header, steps = np.array(numbers), np.diff(np.array(numbers))
    if not (is_monotonic(header) and rest[0].is_numeric):
        return True
    if len(steps) > 1 and np.ptp(steps) < 1e-3 * abs(steps[0]):
        return False
    values = table.numbers(rest)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return bool(np.all((2 * low - high <= header) & (header <= 2 * high - low)))

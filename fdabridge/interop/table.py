"""A DataFrame or a file as columns, with what the user has said about them."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.interop.advice import UnclearTable, as_list, listing
from fdabridge.interop.cycles import unwrapped
from fdabridge.interop.points import Points, read_number, read_points
from fdabridge.interop.sides import Side
from fdabridge.interop.words import MARK, is_unnamed

LAYOUTS = ("rows", "columns", "long")
#: A spreadsheet runs text that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[-+=@\t\r]")


class Options(NamedTuple):
    """What `from_pandas` and `read_csv` are told about a table."""

    layout: str | None = None
    id: Any = None
    time: Any = None
    value: Any = None
    variable: Any = None
    points: Any = None
    ignore: Any = None
    skip: Any = None
    date_format: str | None = None
    start: Any = None
    #: Whether the curves need values of their own, unlike those that an estimator only reads.
    copy: bool = True


class Reading(NamedTuple):
    """A layout, and the columns that play each part in it."""

    layout: str
    id: list["Column"]
    time: list["Column"]
    value: list["Column"]
    variable: list["Column"]


def as_labels(texts: pd.Index) -> pd.Index:
    """Return a file's text as labels: 7 is a number, 007 is text, and '=1+1 has lost its guard."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", str(text)) for text in texts):
        return texts.astype(np.int64)
    return texts.map(unguarded)


def unguarded(cell: Any) -> Any:
    """Take off the apostrophe that keeps a spreadsheet from running a text."""
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and FORMULA.match(cell) else cell


class Column:
    """A column or a level of the index. Its cells are looked at only when they are needed."""

    def __init__(self, table: "Table", position: int, name: Any) -> None:
        mark = MARK.search(name) if isinstance(name, str) else None
        self.table, self.position, self.is_index = table, position, position < 0
        self.name = name[: mark.start()] if mark else name
        self.role: str | None = mark[1] if mark else None
        #: How an option names it.
        self.key = "(index)" if name is None else str(self.name) or f"Unnamed: {position}"

    @cached_property
    def cells(self) -> Any:
        frame = self.table.frame
        if self.is_index:
            return frame.index.get_level_values(self.position + frame.index.nlevels)
        return frame.iloc[:, self.position]

    @cached_property
    def factors(self) -> tuple[IntArray, pd.Index]:
        """The distinct cells in order of first appearance, and which of them each row has."""
        codes, distinct = pd.factorize(self.cells, use_na_sentinel=False)
        if isinstance(distinct, pd.CategoricalIndex):
            distinct = pd.Index(list(distinct), tupleize_cols=False)
        from_text = self.table.from_file and distinct.dtype.kind == "O"
        return codes, as_labels(distinct) if from_text else distinct

    @property
    def labels(self) -> pd.Index:
        return self.factors[1][self.factors[0]]

    @cached_property
    def side(self) -> Side:
        """The evidence that it holds points."""
        return self.table.side(self.factors[1].dropna(), self.name)

    @property
    def is_unique(self) -> bool:
        return len(self.factors[1]) == len(self.cells)

    @property
    def is_row_number(self) -> bool:
        """Whether it is the unnamed count that R and pandas put in front of a table."""
        bare = is_unnamed(self.name) and (self.is_index or self.is_unique)
        return bare and all(str(cell).isdigit() for cell in self.factors[1].tolist())

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, even if some are mistyped. 007 is a code."""
        if self.cells.dtype == "category" and not self.table.from_file:
            return False
        if self.cells.dtype.kind != "O":
            return self.cells.dtype.kind in "iufb"
        cells = ["code" if re.match(r"0\d", str(cell)) else cell for cell in self.cells[:100]]
        numbers = [read_number(cell, self.table.decimal) for cell in cells]
        return bool(numbers.count(None) <= np.isfinite(np.array(numbers, float)).sum())


class Table:
    """The columns of a table. A file has a ``decimal`` mark, and line numbers for its index."""

    def __init__(self, frame: pd.DataFrame, options: Options, decimal: str | None = None) -> None:
        if options.layout not in (None, *LAYOUTS):
            raise ValueError(f"The layout must be one of {LAYOUTS}, not {options.layout!r}.")
        self.options, self.from_file, self.decimal = options, bool(decimal), decimal or "."
        index = frame.index
        bare = self.from_file or (index.name is None and index.equals(pd.RangeIndex(len(index))))
        skipped = list(map(str, as_list(options.skip)))
        self.frame = frame[~index.astype(str).isin(skipped)] if skipped else frame
        if not self.frame.size:
            raise ValueError(f"The table is empty: it has shape {self.frame.shape}.")
        names = [*(() if bare else index.names), *frame.columns.tolist()]
        first = frame.shape[1] - len(names)
        self.columns = [Column(self, at, name) for at, name in enumerate(names, first)]
        ignored = self.find(options.ignore)
        self.columns = [column for column in self.columns if column not in ignored]

    def find(self, names: Any) -> list[Column]:
        """Return the columns that an option names."""
        found = {name: [c for c in self.columns if c.key == str(name)] for name in as_list(names)}
        for name, columns in found.items():
            if len(columns) != 1:
                count = "more than one" if columns else "no"
                raise ValueError(f"There is {count} column {name!r} among {keys(self.columns)}.")
        return [column for [column] in found.values()]

    def row(self, row: int) -> str:
        """Say where a row is."""
        return f"{'line' if self.from_file else 'row'} {self.frame.index[row]}"

    def without_row(self, row: int, reason: str) -> UnclearTable:
        """Return an error that offers to leave a row out."""
        label = self.frame.index[[row]].tolist()[0]
        skip = [label if isinstance(label, int) else str(label)]
        return UnclearTable(f"{self.row(row).replace('line', 'Line', 1)} {reason}", {"skip": skip})

    def header(self, columns: Sequence[Column]) -> pd.Index:
        """Return the names of columns, with their own type."""
        names = self.frame.columns[[column.position for column in columns]]
        return names if names.dtype.kind != "O" else pd.Index([column.name for column in columns])

    def side(self, labels: Any, name: Any = None) -> Side:
        """Return the evidence that labels are points."""
        return Side(labels, name, self.options.date_format, self.decimal)

    def points(self, labels: Any, codes: IntArray, curves: IntArray) -> Points:
        """Return the points that labels spell. Curve ``curves[i]`` has point ``codes[i]``."""
        spelling = self.options.date_format
        if points := read_points(labels, spelling, self.decimal):
            return points._replace(values=unwrapped(points, self.options.start, codes, curves))
        shapes = pd.Index([re.sub(r"[-+]?\d+([.,]\d+)?", "0", str(label)) for label in labels])
        odd = labels[np.argmax(shapes != shapes.value_counts().index[0])]
        odd = next((x for x in labels if spelling and not read_points([x], spelling)), odd)
        raise ValueError(
            f"{str(odd)!r}, among {listing(labels, 3)}, is not a number or a date spelled like the "
            "others. Correct it, or say how dates are spelled with date_format=."
        )

    def numbers(self, columns: Sequence[Column]) -> FloatArray:
        """Return columns as a matrix, or name the first cell that holds no number."""
        if any(column.is_index for column in columns):
            raise ValueError("The values cannot be in the index: use .reset_index() first.")
        places = [column.position for column in columns]
        run = places == list(range(places[0], places[-1] + 1))
        block = self.frame.iloc[:, slice(places[0], places[-1] + 1) if run else places]
        plain = np.array([dtype.kind in "iufb" for dtype in block.dtypes.tolist()])
        if plain.all():
            return block.to_numpy(np.float64, na_value=np.nan, copy=self.options.copy)
        matrix = np.empty(block.shape)
        matrix[:, plain] = block.iloc[:, plain].to_numpy(np.float64, na_value=np.nan)
        for at in np.flatnonzero(~plain).tolist():
            codes, cells = columns[at].factors
            numbers = [read_number(cell, self.decimal) for cell in cells]
            if None in numbers:
                odd = numbers.index(None)
                other = {".": ",", ",": "."}[self.decimal]
                marked = self.from_file and read_number(cells[odd], other) is not None
                raise UnclearTable(
                    f"{cells[odd]!r} in {self.row(np.argmax(codes == odd).item())}, column "
                    f"{columns[at].key!r} is not a number. Correct it, or make it NA if missing.",
                    *[{"decimal": other}] * marked,
                )
            matrix[:, at] = np.array(numbers)[codes]
        return matrix


def joint_codes(columns: list[Column]) -> IntArray:
    """Number the distinct rows of some columns, in order of first appearance."""
    codes = columns[0].factors[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * len(column.factors[1]) + column.factors[0])[0]
    return codes


def keys(columns: Sequence[Column]) -> str:
    """List columns in a message."""
    return listing([column.key for column in columns])

"""A DataFrame or a CSV file as named columns, with what the user has said about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fdabridge._utils.checks import FloatArray
from fdabridge.interop.cells import read_number
from fdabridge.interop.points import Points, read_points
from fdabridge.interop.words import is_unnamed, listing

LAYOUTS = ("rows", "columns", "long")


@dataclass(frozen=True)
class Hints:
    """The options that `from_pandas` and `read_csv` share."""

    layout: str | None = None
    id: Any = None
    time: Any = None
    value: Any = None
    points: Any = None
    ignore: Any = None
    date_format: str | None = None


def as_list(names: Any) -> list[Any]:
    """Return an option that names no column, one, or several, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, list | tuple | pd.Index) else [names]


class Table:
    """Columns by position. The levels of a DataFrame's own index come first.

    ``decimal`` is given for a file: its index then holds line numbers, and is not data.
    """

    def __init__(self, frame: pd.DataFrame, hints: Hints, decimal: str | None = None) -> None:
        if hints.layout not in (None, *LAYOUTS):
            raise ValueError(f"The layout must be one of {listing(LAYOUTS)}, not {hints.layout!r}.")
        if not frame.size:
            raise ValueError(f"The table is empty: it has shape {frame.shape}.")
        self.frame, self.hints = frame, hints
        self.from_file = decimal is not None
        self.decimal = decimal or "."
        index = frame.index
        default = index.name is None and index.equals(pd.RangeIndex(len(index)))
        self.levels = 0 if self.from_file or default else index.nlevels
        self.names: list[Any] = [*index.names[: self.levels], *frame.columns]
        ignored = set(self.find_all(hints.ignore))
        #: The positions of the columns that are to be read.
        self.used = [at for at in range(len(self.names)) if at not in ignored]

    def find_all(self, names: Any) -> list[int]:
        """Return the positions of the columns that an option names. Letter case may differ."""
        positions = []
        for name in as_list(names):
            found = [at for at, own in enumerate(self.names) if str(own) == str(name)] or [
                at for at, own in enumerate(self.names) if str(own).lower() == str(name).lower()
            ]
            if len(found) != 1:
                count = "more than one" if found else "no"
                raise ValueError(f"There is {count} column {name!r} among {listing(self.names)}.")
            positions += found
        return positions

    def describe(self, positions: Sequence[int]) -> str:
        """List columns in a message."""
        return listing([self.names[at] if self.names[at] is not None else "" for at in positions])

    def place(self, row: int, position: int) -> str:
        """Say where a cell is."""
        name = self.names[position]
        column = f"{position + 1}" if is_unnamed(name) else repr(str(name))
        return f"{'line' if self.from_file else 'row'} {self.frame.index[row]}, column {column}"

    def column(self, position: int) -> pd.Index:
        """Return the cells of a column."""
        if position < self.levels:
            return self.frame.index.get_level_values(position)
        return pd.Index(self.frame.iloc[:, position - self.levels], tupleize_cols=False)

    def labels(self, position: int) -> pd.Index:
        """Return a column as labels. In a file, 7 is a number and 007 is text."""
        column = self.column(position)
        if not self.from_file or column.dtype.kind in "iuf":
            return column
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        distinct = distinct.str.strip()
        if distinct.str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
            distinct = distinct.astype(np.int64)
        return distinct[codes]

    def read(self, labels: Any, dated: bool = True) -> Points | None:
        """Return the points that labels spell. ``dated`` holds them to the user's date format."""
        return read_points(labels, self.hints.date_format if dated else None, self.decimal)

    def header(self, positions: Sequence[int]) -> pd.Index:
        """Return the names of columns, with their own type."""
        if len(positions) == self.frame.shape[1] and positions[0] == self.levels:
            return self.frame.columns
        return pd.Index([self.names[at] for at in positions])

    def is_text(self, position: int) -> bool:
        """Tell whether a column holds words or dates rather than numbers."""
        column = self.column(position)
        if column.dtype.kind in "iufbmM":
            return column.dtype.kind in "mM"
        numbers = [read_number(cell, self.decimal) for cell in column[:100]]
        return (
            None in numbers
            and 2 * numbers.count(None) > np.isfinite(np.array(numbers, float)).sum()
        )

    def numbers(self, positions: Sequence[int]) -> FloatArray:
        """Return columns as a matrix, or name the first cell that holds no number."""
        if positions[0] < self.levels:
            raise ValueError(f"The values cannot be the index, {self.describe(positions[:1])}.")
        whole = list(positions) == list(range(self.levels, len(self.names)))
        block = self.frame if whole else self.frame.iloc[:, np.array(positions) - self.levels]
        plain = np.array([dtype.kind in "iufb" for dtype in block.dtypes])
        if plain.all():
            return block.to_numpy(np.float64, na_value=np.nan, copy=True)
        matrix = np.empty(block.shape)
        matrix[:, plain] = block.iloc[:, plain].to_numpy(np.float64, na_value=np.nan)
        for at in np.flatnonzero(~plain):
            codes, cells = pd.factorize(block.iloc[:, at], use_na_sentinel=False)
            numbers = [read_number(cell, self.decimal) for cell in cells.tolist()]
            if None in numbers:
                odd = numbers.index(None)
                where = self.place(int(np.argmax(codes == odd)), positions[at])
                raise ValueError(
                    f"{cells[odd]!r} in {where} is not a number. Correct it, make it NA if it is "
                    "missing, or leave the column out with ignore=."
                )
            matrix[:, at] = np.array(numbers)[codes]
        return matrix

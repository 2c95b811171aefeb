"""From a text file to columns. The first lines give the dialect, and pandas does the parsing."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fdabridge.interop.advice import UnclearTable
from fdabridge.interop.points import MISSING, read_number
from fdabridge.interop.table import unguarded
from fdabridge.interop.words import names_curves

_SAMPLE_LINES = 30
_COMMA = re.compile(r"[-+−]?[\d.\s]*\d,\d+([eE][-+]?\d+)?")
# From this width on, a type for each column costs pandas more than a converter for the labels.
_WIDE = 50
# Before 3.1, pandas rounds the last digit wrongly unless it is asked not to.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT = {"float_precision": "round_trip"} if _OLD_PANDAS else {}


class Row(NamedTuple):
    """The line that a row ends on, counted from 1, and its cells."""

    line: int
    cells: list[str]


class TextFile:
    """A file whose separator, header and decimal mark are given, or seen in its first lines."""

    def __init__(
        self,
        path: Path,
        encoding: str,
        sep: str | None,
        decimal: str | None,
        header: bool,
        skip: list[int],
    ) -> None:
        self.path, self.encoding, self.skip = path, encoding, skip
        with path.open(encoding=encoding) as file:
            sample = re.sub(r'"[^"]*"', "x", "".join(islice(file, _SAMPLE_LINES)))
        lines = [line for line in sample.split("\n") if line.strip()]
        if not lines:
            raise ValueError("The file is empty.")
        usual = (mark for mark in "\t;,|" if 2 * sum(mark in line for line in lines) > len(lines))
        self.sep = sep = sep or next(usual, " ")
        #: Whether spaces after the separator are layout, and so no part of the labels.
        self.padded = sep != " " and lines[-1].count(sep + " ") == lines[-1].count(sep)
        rows = self._rows(_SAMPLE_LINES)
        [(width, _)] = Counter(len(row.cells) for row in rows[::-1]).most_common(1) or [(0, 0)]
        if width < 2:
            raise ValueError("The file has only one column. If it has more, give sep=.")
        # A title is shorter than the table, or fills only its first cell.
        while len(rows) > 1 and (len(rows[0].cells) < width - 1 or not any(rows[0].cells[1:])):
            rows = rows[1:]
        names = list(map(unguarded, rows[0].cells))
        if self.padded or all(name.endswith(" ") for name in names[:-1]):
            names = [name.strip() for name in names]
        # R's write.table gives the row names no header.
        self.names = [""] * (len(names) == width - 1) + names
        if not header:
            self.names = [f"V{at + 1}" for at in range(len(self.names))]
        elif not (rows := rows[1:]):
            raise ValueError("The file has a header, but no rows.")
        self.first_line = rows[0].line - "".join(rows[0].cells).count("\n")
        self.decimal = decimal or self._decimal([c.strip() for r in rows for c in r.cells[:_WIDE]])

    def _rows(self, count: int | None = None) -> list[Row]:
        """Return the rows that hold anything."""
        with self.path.open(encoding=self.encoding) as file:
            spaced, lines = self.sep == " ", islice(file, count)
            texts = (line.strip() + "\n" for line in lines) if spaced else lines
            reader = csv.reader(texts, delimiter=self.sep, skipinitialspace=self.padded or spaced)
            rows = [Row(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
        return [row for row in rows if row.line not in self.skip]

    def _decimal(self, cells: list[str]) -> str:
        commas = [cell for cell in cells if "," in cell and _COMMA.fullmatch(cell)]
        if not commas or self.sep != ";":
            if any(re.fullmatch(r"[-+]?[\d,]*\.\d+", c) for c in cells):
                return "."
            commas = commas or list(filter(_COMMA.fullmatch, self.names))
        if commas and self.sep != ";" and None not in map(read_number, commas):
            reason = f"The comma in {commas[0]} may mark decimals or thousands."
            raise UnclearTable(reason, {"decimal": ","}, {"decimal": "."})
        return "," if commas else "."

    def frame(self, ids: list[str]) -> pd.DataFrame:
        """Return the rows that hold anything, by line number. Columns of labels stay text."""
        names, width = self.names, len(self.names)
        labels = [
            at
            for at, name in enumerate(names)
            if name.lower() in ids
            or not (at or name[:1].isdigit())
            or (not re.search(r"\d", name) and names_curves(name))
        ]
        frame = self._parse(labels)
        # pandas fills a short row with gaps, and spreadsheets leave empty rows and columns.
        if frame.shape[1] != width or frame.iloc[:, -1].hasnans:
            with self.path.open(encoding=self.encoding) as file:
                if any(line.count(self.sep) != width - 1 for line in file if line.strip()):
                    self._refuse_ragged()
            frame = frame.dropna(how="all")
        if empty := [at for at, name in enumerate(names) if not name and frame[at].isna().all()]:
            frame = frame.drop(columns=empty)
        frame.columns = pd.Index([names[at] for at in frame.columns], dtype=object)
        return frame

    def _parse(self, labels: list[int]) -> pd.DataFrame:
        wide, others = len(self.names) >= _WIDE, set(range(len(self.names))) - set(labels)
        # 007 and NA are labels like any other. A converter's leading space hides them from pandas.
        typing: dict[str, Any] = (
            {"converters": dict.fromkeys(labels, " ".__add__), "na_values": MISSING}
            if wide
            else {
                "dtype": dict.fromkeys(labels, object),
                "na_values": dict.fromkeys(others, MISSING),
            }
        )
        unread = [line - self.first_line for line in self.skip if line >= self.first_line]
        with self.path.open(encoding=self.encoding) as file:
            list(islice(file, self.first_line - 1))
            try:
                frame = pd.read_csv(
                    file,
                    sep=r"\s+" if self.sep == " " else self.sep,
                    decimal=self.decimal,
                    header=None,
                    skiprows=unread,
                    keep_default_na=False,
                    skipinitialspace=self.padded,
                    skip_blank_lines=False,
                    low_memory=False,
                    **typing,
                    **_EXACT,
                )
            except (pd.errors.ParserError, IndexError):
                self._refuse_ragged()
                raise
        lines = np.arange(len(frame) + len(unread))
        frame.index = np.delete(lines, [at for at in unread if at in lines])[: len(frame)]
        frame.index += self.first_line
        for at in set(labels) & set(frame.columns):
            codes, texts = pd.factorize(frame[at])
            texts = [text.strip() if self.padded else text[wide:] for text in texts]
            merged, distinct = pd.factorize(np.array([t if t.strip() else None for t in texts]))
            frame[at] = pd.Categorical.from_codes(np.append(merged, -1)[codes], distinct)
        return frame

    def _refuse_ragged(self) -> None:
        for line, cells in self._rows():
            if line >= self.first_line and len(cells) != len(self.names):
                raise UnclearTable(
                    f"Line {line} has {len(cells)} cells, but the header has {len(self.names)}. "
                    f"Correct it, or leave it out: it starts with {cells[0][:30]!r}.",
                    {"skip": [line]},
                )

"""How a CSV file is laid out: its separator, its decimal mark, and the line its table starts on."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from fdabridge.interop.cells import read_number

SEPARATORS = ("\t", ";", ",", "|")
_SAMPLE_ROWS = 30
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


class Dialect(NamedTuple):
    """What reading the table needs."""

    sep: str
    decimal: str
    #: The cells of the table's first row, and the lines before and up to its end.
    header: list[str]
    start: int
    end: int


def filled_rows(lines: Iterable[str], sep: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the rows that hold anything, with the lines before and up to the end of each."""
    reader, before = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield before, reader.line_num, cells
        before = reader.line_num


def _width(rows: list[tuple[int, int, list[str]]]) -> int:
    """Return the usual number of cells in a row; among equally usual ones, the later rows'."""
    return Counter(len(cells) for *_, cells in reversed(rows)).most_common(1)[0][0]


def find_dialect(text: str, lines: list[str], sep: str | None, decimal: str | None) -> Dialect:
    """Work out what the user has not said. A title above the table is passed over."""
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    sample = lines[: first + _SAMPLE_ROWS]
    present = [one for one in SEPARATORS if any(one in line for line in sample)]
    for separator in [sep] if sep else present or ",":
        rows = list(filled_rows(sample, separator))
        if not rows:
            raise ValueError("The file is empty.")
        if (width := _width(rows)) > 1:
            break
    else:
        raise ValueError(
            "The file has only one column. Its cells must be separated by commas, semicolons or "
            "tabs, or else give sep=."
        )
    while len(rows) > 1 and _is_title(rows[0][2], width):
        rows = rows[1:]
    start, end, cells = rows[0]
    header = [cell.strip() for cell in cells]
    if len(header) == width - 1:
        # R's write.table gives the row names no header.
        header = ["", *header]
    return Dialect(separator, decimal or _decimal(text, separator), header, start, end)


def _is_title(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    lone_text = len(filled) == 1 and bool(cells[0]) and read_number(cells[0]) is None
    return lone_text or len(cells) < width - 1


def _decimal(text: str, sep: str) -> str:
    edge = r'"' if sep == "," else rf'(?:^|$|["{re.escape(sep)}])'
    found = []
    # Most files have no comma inside a cell, and this is far quicker to learn.
    if ('"' if sep == "," else ",") in text:
        cell = rf"{edge} *([-+−]?[\d.]*\d,\d+(?:[eE][-+]?\d+)?) *(?={edge})"
        found = [match[1] for match in islice(re.finditer(cell, text, re.MULTILINE), 2000)]
    if not found:
        return "."
    if sep == ";" or not all(map(_THOUSANDS.fullmatch, found)):
        return ","
    if re.search(r"\d\.\d", text):
        return "."
    raise ValueError(
        f'The comma in {found[0]} may mark decimals or thousands. Give decimal="," or decimal=".".'
    )

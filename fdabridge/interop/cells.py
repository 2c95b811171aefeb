"""Numbers that a table holds as text."""

import math
import re
from typing import Any

MISSING = ("", "NA", "NaN", "N/A", "#N/A", "<NA>", "NULL", "None", ".", "-", "–", "—")
#: A spreadsheet runs text that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[-+=@\t\r]")
_MISSING = {word.lower() for word in MISSING}
_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?"),
}


def is_missing(cell: Any) -> bool:
    """Tell whether a cell is empty, or holds one of the usual words for a missing value."""
    if isinstance(cell, str):
        return cell.strip().lower() in _MISSING
    return cell is None or str(cell) in ("nan", "<NA>", "NaT")


def read_number(cell: Any, decimal: str = ".") -> float | None:
    """Return the number in a cell, NaN if it is missing, and None if it holds something else."""
    if is_missing(cell):
        return math.nan
    if not isinstance(cell, str):
        try:
            return None if isinstance(cell, complex) else float(cell)
        except (TypeError, ValueError):
            return None
    text = cell.strip().replace("−", "-")
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-+\d{decimal}]", "", text)
    if decimal == ",":
        if "." in text:
            return None
        text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None

"""The numbers in cells, and the points that a header or a column spells."""

import datetime
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fdabridge.interop.advice import UnclearTable

MISSING = ("", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "NULL", "None")
_DASHES = (".", "-", "–", "—")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?"),
}
MONTH = re.compile(
    r"(?i)jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?"
)
_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64, pd.Period)
_NUMBERED = re.compile(r"(\D*?)([-+−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)(\D*|\s*\(?cm-1\)?)")
_COMPACT = re.compile(r"X?(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])?")
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$")
# These are matched after every run of punctuation has become one space.
_HOURS = ["%H %M", "%H %M %S", "%I %M %p", "%I %M %S %p", "%H %M %S %f"]
_DAYS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m %d"]
_DAYS += ["%d %b %Y", "%b %d %Y", "%d %b %y", "%d%b%Y", "%b %Y", "%d %B %Y", "%B %d %Y", "%B %Y"]
_DATES = [*_DAYS, *(f"{day} {hour}" for day in _DAYS for hour in _HOURS)]


class Points(NamedTuple):
    """Points, with what their spelling says about them."""

    values: Any
    #: The text around each number, such as "week" or "nm".
    affix: str = ""
    #: Whether they are dates, times or names of months.
    temporal: bool = False
    #: For times of day and names of months or days: the length of the cycle, in their units.
    cycle: int = 0


def read_number(cell: Any, decimal: str = ".") -> float | None:
    """Return the number in a cell, NaN if it is missing, and None if it holds something else."""
    if isinstance(cell, str):
        cell = cell.strip().replace("−", "-")
        if cell in MISSING or cell in _DASHES:
            return math.nan
        if _GROUPED[decimal].fullmatch(cell):
            cell = re.sub(rf"[^-+\d{decimal}]", "", cell)
        if "_" in cell or (decimal == "," and "." in cell):
            return None
        cell = cell.replace(decimal, ".")
    try:
        return math.nan if pd.isna(cell) is True else float(cell)
    except (TypeError, ValueError):
        return None


def is_monotonic(values: Any) -> bool:
    """Tell whether values rise throughout, or fall throughout."""
    index = pd.Index(values)
    return index.is_unique and (index.is_monotonic_increasing or index.is_monotonic_decreasing)


def read_points(labels: Any, date_format: str | None = None, decimal: str = ".") -> Points | None:
    """Return the points that labels spell, or None unless all do so in one way."""
    index = pd.Index(labels, tupleize_cols=False)
    index = pd.Index(index.tolist(), tupleize_cols=False) if index.dtype.kind == "O" else index
    index = index.mid if isinstance(index, pd.IntervalIndex) else index
    if not len(index) or isinstance(index, pd.MultiIndex) or index.hasnans:
        return None
    if all(isinstance(label, datetime.time) for label in index):
        return Points(index.to_numpy(), temporal=True, cycle=24)
    if all(isinstance(label, _TIMES) for label in index):
        return Points(index, temporal=True)
    # As numbers, 20240131 and 20240201 would lie 70 days apart.
    compact = all(_COMPACT.fullmatch(str(label)) for label in index)
    if index.dtype.kind in "iuf" and not (compact or date_format):
        return Points(index.to_numpy())
    texts = [str(label).strip() for label in index.tolist()]
    if date_format:
        return _dates(texts, [date_format])
    if compact and (len(texts[0]) > 7 or 1 < len({text[:-2] for text in texts}) < len(texts)):
        return _dates([text.removeprefix("X") for text in texts], ["%Y%m", "%Y%m%d"])
    if all(map(MONTH.fullmatch, texts)):
        months = pd.to_datetime([text[:3] for text in texts], format="%b").month
        return Points(months.to_numpy(), temporal=True, cycle=12)
    # fda calls the days of a year jan01 to dec31.
    year = 2000 if "feb29" in map(str.lower, texts) else 2001
    if MONTH.fullmatch(texts[0][:-2]) and (
        days := _dates([f"{year}{t}" for t in texts], ["%Y%b%d"])
    ):
        return Points(days.values.day_of_year.to_numpy(), temporal=True, cycle=2366 - year)
    durations = all(re.fullmatch(r"-?\d+ days", text) for text in texts)
    return (not durations and _numbered(texts, decimal)) or _times(texts)


def _numbered(texts: Sequence[str], decimal: str) -> Points | None:
    """Read 4, 12 or week4, week12 or 400 nm, 402 nm: numbers with the same text around each."""
    if decimal == "." and "_" not in "".join(texts):
        with suppress(ValueError):
            plain = np.array(list(map(float, texts)))
            return Points(plain) if np.isfinite(plain).all() else None
    # R's make.names turns -1.5 into X.1.5.
    found = (_NUMBERED.fullmatch(re.sub(r"^X\.(?=\d)", "X-", text)) for text in texts)
    parts = [part.groups() for part in takewhile(bool, found) if part]
    # "1 day" stands beside "2 days".
    affixes = {(a.strip().lower(), b.strip().lower().rstrip("s")) for a, _, b in parts}
    if len(parts) < len(texts) or len(affixes) > 1:
        return None
    affix, numbers = " ".join(parts[0][::2]).strip(" _.=:()"), [part[1] for part in parts]
    if parts[0][0] not in ("", "X") and all(number[0] == "-" for number in numbers):
        numbers = [number[1:] for number in numbers]
    # write.csv2 leaves decimal points in names, so the mark of the values may not be theirs.
    mark = decimal if any(re.search(r",|\.\d\d0$", number) for number in numbers) else "."
    values = [read_number(number, mark) for number in numbers]
    return None if None in values else Points(np.array(values), affix)


def _times(texts: Sequence[str]) -> Points | None:
    """Read dates, durations or times of day."""
    if re.match(r"\d{4}-\d\d", texts[0]):
        return _dates([text.replace(" UTC", "Z") for text in texts], ["ISO8601"])
    if not re.match(r"[-X]?\d|[A-Za-z]+\W+\d", texts[0]) or any(map(_ZONE.search, texts)):
        return None
    # R's make.names puts an X in front, and turns all punctuation into dots.
    bare = [re.sub(r"[\W_]+", " ", text.removeprefix("X")).strip() for text in texts]
    if re.match(r"X|\d+:", texts[0]) and (hours := _dates(bare, _HOURS)):
        return Points(hours.values.time, temporal=True, cycle=24)
    if re.match(r"-?\d+( days?|:\d\d:\d\d)", texts[0]):
        with suppress(ValueError):
            return Points(pd.to_timedelta(texts), temporal=True)
    return _dates(bare, _DATES, texts)


def _dates(texts: Sequence[str], formats: list[str], written: Sequence[str] = ()) -> Points | None:
    """Return the dates that some format reads, and refuse those that read in two ways."""
    zoned, readings = {bool(_ZONE.search(text)) for text in texts}, {}
    for spelling in formats if len(zoned) == 1 else ():
        with suppress(ValueError):
            if spelling != "ISO8601":
                datetime.datetime.strptime(texts[0], spelling)
            readings[spelling] = pd.to_datetime(list(texts), format=spelling, utc=True in zoned)
    first = next(iter(readings.values()), None)
    if written and any(not other.equals(first) for other in readings.values()):
        marks = re.split(r"[^\W_]+", re.sub(r"^X", "", written[0]))
        prefix = "X" * written[0].startswith("X")
        spelled = ["".join(map(str.__add__, marks, [*one.split(), ""])) for one in readings]
        raise UnclearTable(
            f"The date {written[0]!r} can be read with the day or the month first.",
            *({"date_format": prefix + spelling} for spelling in spelled),
        )
    return None if first is None or first.hasnans else Points(first, temporal=True)

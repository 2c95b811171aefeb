"""The points that headers, or the cells of a column, stand for."""

import datetime
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fdabridge.interop.cells import read_number
from fdabridge.interop.dates import read_calendar, read_compact_dates, read_dates
from fdabridge.interop.words import names_axis

_TIME_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_NUMBERED = re.compile(r"(\D*?)([-+−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)(\D*|\s*\(?cm-1\)?)")
# make.names turns -1.5 into X.1.5, and both 1e-04 and 1e+04 into X1e.04.
_MADE_BY_R = re.compile(r"X(\.?)(\d+(?:\.\d+)?)(?:e\.(\d+))?")


class Points(NamedTuple):
    """Points, and what their spelling says about whether they are meant as points."""

    values: Any
    #: The text around each number, such as "week" or "nm".
    affix: str = ""
    #: Whether they are dates, times or names of days.
    temporal: bool = False

    @property
    def is_counter(self) -> bool:
        """Whether they only count 1, 2, 3 or 0, 1, 2, as default labels do."""
        values = self.values
        return not self.temporal and values[0] in (0, 1) and bool((np.diff(values) == 1).all())

    @property
    def is_measured(self) -> bool:
        """Whether they are times or fractions, which nobody numbers subjects with."""
        return self.temporal or names_axis(self.affix) or bool((self.values % 1 != 0).any())


def is_monotonic(values: Any) -> bool:
    """Tell whether values rise throughout, or fall throughout."""
    index = pd.Index(values)
    return index.is_unique and (index.is_monotonic_increasing or index.is_monotonic_decreasing)


def read_points(labels: Any, date_format: str | None = None, decimal: str = ".") -> Points | None:
    """Return the points that labels spell, or None unless all do so in one way."""
    index = labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index))
    if not len(index) or isinstance(index, pd.MultiIndex) or index.hasnans:
        return None
    if isinstance(index, pd.IntervalIndex):
        index = index.mid
    if index.dtype.kind in "mM" or all(isinstance(at, (*_TIME_TYPES, pd.Period)) for at in index):
        return Points(index, temporal=True)
    if index.dtype.kind in "iuf" and date_format is None:
        values = index.to_numpy()
        if index.dtype.kind == "f" or not 190000 < values[0] < 21000000:
            return Points(values)
    texts = [str(label).strip() for label in index]
    if date_format is None:
        if (dates := read_compact_dates([text.removeprefix("X") for text in texts])) is not None:
            return Points(dates, temporal=True)
        if (days := read_calendar(texts)) is not None:
            return Points(days, temporal=True)
        if points := _plain(texts, decimal) or _made_by_r(texts) or _numbered(texts, decimal):
            return points
    dates = read_dates(texts, date_format)
    return None if dates is None else Points(dates, temporal=True)


def _plain(texts: Sequence[str], decimal: str) -> Points | None:
    if decimal == "." and not any("_" in text for text in texts):
        for kind in (np.int64, np.float64):
            try:
                values: Any = np.array(texts, dtype=object).astype(kind)
            except (ValueError, OverflowError):
                continue
            return Points(values) if np.isfinite(values).all() else None
    # write.csv2 leaves decimal points in names, so the marks of the values may not be theirs.
    if decimal == "," and not any("," in text for text in texts):
        points = _plain(texts, ".")
        grouped = all(re.fullmatch(r"\d{1,3}(\.\d{3})*", text) for text in texts)
        if points and not (grouped and any(re.search(r"\.\d\d0$", text) for text in texts)):
            return points
    numbers = []
    for text in texts:
        number = read_number(text, decimal)
        if number is None or not np.isfinite(number):
            return None
        numbers.append(number)
    return Points(np.array(numbers))


def _made_by_r(texts: Sequence[str]) -> Points | None:
    parts = [found.groups() for text in texts if (found := _MADE_BY_R.fullmatch(text))]
    if len(parts) < len(texts):
        return None
    small, large = (
        np.array(
            [float(f"{'-' * len(minus)}{size}e{sign}{power or 0}") for minus, size, power in parts]
        )
        for sign in "-+"
    )
    if np.array_equal(small, large):
        return Points(small, "X")
    readings = [values for values in (small, large) if is_monotonic(values)]
    if len(readings) != 1:
        raise ValueError(
            f"R has dropped the sign of the exponent from {texts[np.argmax(small != large)]!r}. "
            "Give points=, or write the table again with check.names = FALSE."
        )
    return Points(readings[0], "X")


def _numbered(texts: Sequence[str], decimal: str) -> Points | None:
    """Read week4, week12 or 400 nm, 402 nm: numbers with the same text around each."""
    parts = []
    for text in texts:
        if not (found := _NUMBERED.fullmatch(text)):
            return None
        parts.append(found.groups())
    affixes = {(before.strip().lower(), after.strip().lower()) for before, _, after in parts}
    before, after = min(affixes)
    # "1 day" stands beside "2 days".
    if not affixes <= {(before, after), (before, after + "s")}:
        return None
    numbers = [number for _, number, _ in parts]
    if before and all(number.startswith("-") for number in numbers):
        numbers = [number[1:] for number in numbers]
    points = _plain(numbers, decimal)
    return points and Points(points.values, " ".join(filter(None, parts[0][::2])).strip(" _.=:()"))

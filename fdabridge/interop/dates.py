"""Dates, times of day and names of days, as tables spell them."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

_MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)
}
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?")
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])?")
_DURATION = re.compile(r"-?\d+ days?( \+?\d\d:\d\d:\d\d(\.\d+)?)?|\d+:\d\d:\d\d(\.\d+)?")
# These are matched after every run of punctuation has become one space.
_DAYS = [
    *(f"{day} {year}" for year in ("%Y", "%y") for day in ("%d %m", "%m %d")),
    *(
        spelling.format(month)
        for month in ("%b", "%B")
        for spelling in ("%d {} %Y", "{} %d %Y", "%d {} %y", "%d{}%Y", "{} %Y", "%Y {} %d")
    ),
    "%Y %m %d",
]
_HOURS = ["%H %M", "%H %M %S", "%I %M %p", "%I %M %S %p", "%H %M %S %f"]
_FORMATS = [*_DAYS, *(f"{day} {hour}" for day in _DAYS for hour in _HOURS)]


def is_month(text: str) -> bool:
    """Tell whether a word is the English name of a month."""
    return text.lower() in _MONTH_NUMBERS


def read_calendar(texts: Sequence[str]) -> Any:
    """Return months as 1 to 12, and fda's jan01 to dec31 as days of the year. Else None."""
    parts = []
    for text in texts:
        found = re.fullmatch(r"([a-z]+)(\d\d)?", text.lower())
        if not found or found[1] not in _MONTH_NUMBERS:
            return None
        parts.append((_MONTH_NUMBERS[found[1]], int(found[2] or 0)))
    numbers = [month for month, _ in parts]
    if any(day for _, day in parts):
        year = 2000 if (2, 29) in parts else 2001
        try:
            numbers = [datetime.date(year, *part).timetuple().tm_yday for part in parts]
        except ValueError:
            return None
    # October to September is a year too, but not one that these numbers describe.
    return np.array(numbers, np.float64) if (np.diff(numbers) > 0).all() else None


def read_compact_dates(texts: Sequence[str]) -> Any:
    """Return 20240131 or 202401 as dates, since as numbers they would jump. Else None."""
    if not all(_COMPACT.fullmatch(text) for text in texts):
        return None
    if len(texts[0]) == 6 and len({text[:4] for text in texts}) in (1, len(texts)):
        return None
    return _parse(texts, "%Y%m%d" if len(texts[0]) == 8 else "%Y%m")


def read_dates(texts: Sequence[str], date_format: str | None = None) -> Any:
    """Return dates, durations or times of day, or None. Refuse dates that read in two ways."""
    if date_format is not None:
        dates = _parse(texts, date_format)
        if dates is None:
            odd = next((text for text in texts if _parse([text], date_format) is None), texts[0])
            raise ValueError(f'{odd!r} is not a date as date_format="{date_format}" spells it.')
        return dates
    if all(_ISO.fullmatch(text) for text in texts):
        return _parse([text.replace(" UTC", "Z") for text in texts], "ISO8601")
    # R's make.names puts an X in front, and turns all punctuation into dots.
    bare = [re.sub(r"[\W_]+", " ", re.sub(r"^X(?=\d)", "", text)).strip() for text in texts]
    if ":" in texts[0] or texts[0].startswith("X"):
        for hours in _HOURS:
            if (times := _parse(bare, hours)) is not None:
                return times.time
    if all(_DURATION.fullmatch(text) for text in texts):
        return pd.to_timedelta(texts)
    if any(_ZONE.search(text) for text in texts):
        return None
    readings = [
        dates
        for spelling in _FORMATS
        if _fits(bare[0], spelling) and (dates := _parse(bare, spelling)) is not None
    ]
    for other in readings[1:]:
        if not other.equals(readings[0]):
            text = texts[int(np.argmax(other != readings[0]))]
            mark, year = re.sub(r"\w", "", text)[0], "%Y" if re.search(r"\d{4}", text) else "%y"
            raise ValueError(
                f"The date {text!r} can be read with the day or the month first. Give "
                f'date_format="%d{mark}%m{mark}{year}" or date_format="%m{mark}%d{mark}{year}".'
            )
    return readings[0] if readings else None


def _fits(text: str, spelling: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.datetime.strptime(text, spelling))
    return False


def _parse(texts: Sequence[str], spelling: str) -> Any:
    zoned = {bool(_ZONE.search(text)) for text in texts}
    if len(zoned) > 1:
        return None
    try:
        return pd.to_datetime(list(texts), format=spelling, utc=True in zoned)
    except ValueError:
        return None

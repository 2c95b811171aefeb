"""Which side of a matrix holds the points, and which the curves' labels."""

from typing import Any

import numpy as np

from fdabridge.interop.advice import UnclearTable
from fdabridge.interop.points import Points, is_monotonic, read_points
from fdabridge.interop.words import POINT, is_unnamed, names_axis, names_calendar, names_curves

# How many quarters, days, months, hours, weeks or shorter steps fill a longer stretch of time.
_CYCLES = {4, 7, 12, 24, 28, 29, 30, 31, 48, 52, 53, 96, 144, 288, 365, 366, 1440}


class Side:
    """A run of labels, and the evidence that they are points."""

    def __init__(self, labels: Any, name: Any, date_format: str | None = None, decimal: str = "."):
        try:
            points = date_format and read_points(labels, date_format)
            points = points or read_points(labels, decimal=decimal)
        except UnclearTable:
            # Dates that read in two ways are dates all the same.
            points = Points(np.arange(len(labels)), temporal=True)
        self.name, self.points, self.count = name, points, len(labels)
        self.temporal, self.affix = (points.temporal, points.affix) if points else (False, "")
        self.vetoed = names_curves(name) or names_curves(self.affix)
        self.possible = points is not None and not self.vetoed
        self.named = self.possible and (names_axis(name) or names_axis(self.affix))
        numbers = points.values if points and not points.temporal else np.array([np.nan])
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
        steps = np.diff(numbers)
        #: Whether labels that we cannot read may be points: ages such as "100+", or "Mon", "Tue".
        self.unread = not (points or self.vetoed) and (
            names_axis(name)
            or 2 * sum(str(x)[:1].isdigit() for x in labels[:99]) > min(self.count, 99)
        )
        self.counts = bool(numbers[0] in (0, 1) and (steps == 1).all())
        self.whole = bool((numbers == np.trunc(numbers)).all())
        regular = len(steps) > 1 and steps[0] != 1 and not np.ptp(steps)
        #: Whether nobody would number subjects so: dates, fractions, 400, 402, 404 or 0, 3, 12.
        self.measured = self.possible and (
            not self.whole or (not (self.counts or self.affix) and (regular or numbers.min() <= 0))
        )
        self.years = self.whole and numbers.min() >= 1700 and numbers.max() <= 2100
        self.calendar = self.temporal or names_calendar(name) or self.years
        if self.affix == "X" and not self.counts:
            self.affix = ""
        #: Whether they may only number the curves, as boy01, an index and unsorted ids do.
        self.numbering = not (self.named or self.measured) and (
            bool(self.affix)
            or (self.counts and is_unnamed(name))
            or (self.whole and is_unnamed(name) and not is_monotonic(numbers))
        )


def is_cycle_of(side: Side, other: Side) -> bool:
    """Tell whether two sides are like hours and days, which are curves either way round."""
    return (
        side.possible
        and other.possible
        and side.counts
        and side.count in _CYCLES
        and other.calendar
    )


def orientation(across: Side, down: Side) -> str | None:
    """Return "rows" or "columns" if only the header or only the first column can be the points."""
    if down.name == POINT and down.possible:
        return "columns"
    bare_count = across.possible and across.counts and across.affix in ("", "X", "V")
    if is_cycle_of(across, down) or is_cycle_of(down, across):
        return None
    months = across.years and down.count in (7, 12) and is_unnamed(down.name) and not down.points
    if down.unread or months or (down.possible and down.calendar and bare_count):
        return None
    if across.possible and (not down.possible or down.numbering):
        labelled = down.vetoed or (across.affix in "XVxv" and (down.affix or not down.points))
        plain = not (across.affix or down.possible) or (down.affix and not across.affix)
        if across.named or across.measured or plain or (labelled and down.count):
            return "rows"
    if not (down.named or down.measured) or (across.possible and not across.numbering):
        return None
    # Sorted numbers beside V1, V2 may as well be a response by which the rows were sorted.
    confirmed = down.named or down.temporal or is_unnamed(down.name)
    in_order = down.temporal or (down.points and is_monotonic(down.points.values))
    if across.possible:
        return "columns" if confirmed and in_order else None
    return "columns" if in_order or down.named else None

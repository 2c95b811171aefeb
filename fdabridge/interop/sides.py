"""Which side of a matrix holds the points, and which the curves' labels."""

import re
from enum import IntEnum
from typing import Any

import numpy as np

from fdabridge.interop.advice import UnclearTable
from fdabridge.interop.points import Points, is_monotonic, read_points
from fdabridge.interop.words import POINT, is_unnamed, names_axis, names_calendar, names_curves

# How many quarters, days, months, hours, weeks or shorter steps fill a longer stretch of time.
_CYCLES = {4, 7, 12, 24, 28, 29, 30, 31, 48, 52, 53, 96, 144, 288, 365, 366, 1440}


class Kind(IntEnum):
    """What a run of labels looks like."""

    TEXT = 0  # ann, bob; or anything headed "Subject"
    NUMBERING = 1  # boy01, boy02; an index; unsorted ids
    EITHER = 2  # 101, 102, 105; or labels such as "100+", which we cannot read
    POINTS = 3  # dates, fractions, week4; or anything headed "Age"


class Side:
    """A run of labels, and the evidence that they are points."""

    def __init__(self, labels: Any, name: Any, date_format: str | None = None, decimal: str = "."):
        try:
            points = date_format and read_points(labels, date_format)
            points = points or read_points(labels, decimal=decimal)
        except UnclearTable:
            # Dates that read in two ways are dates all the same.
            points = Points(np.arange(len(labels)), temporal=True)
        self.labels, self.name, self.points = labels, name, points
        self.temporal, self.affix = (points.temporal, points.affix) if points else (False, "")
        self.vetoed = names_curves(name) or names_curves(self.affix)
        self.named = names_axis(name) or names_axis(self.affix)
        numbers = points.values if points and not points.temporal else np.array([np.nan])
        steps, unnamed = np.diff(np.nan_to_num(numbers, posinf=0, neginf=0)), is_unnamed(name)
        self.whole = bool((numbers == np.trunc(numbers)).all())
        self.counts = self.affix in ("", "X", "V") and numbers[0] in (0, 1) and (steps == 1).all()
        years = self.whole and numbers.min() >= 1700 and numbers.max() <= 2100
        self.calendar = bool(points) and (self.temporal or names_calendar(name) or years)
        # Nobody numbers subjects 400, 402, 404 or 0, 3, 12.
        spaced = numbers.min() <= 0 or (len(steps) > 1 and steps[0] != 1 and not np.ptp(steps))
        if self.vetoed or not points:
            unread = self.named or all(str(label)[:1].isdigit() for label in labels[:3])
            self.kind = Kind.EITHER if unread and len(labels) and not self.vetoed else Kind.TEXT
        elif self.named or self.temporal:
            self.kind = Kind.POINTS
        elif self.affix not in ("", "X") or (unnamed and self.counts):
            self.kind = Kind.NUMBERING
        elif not self.whole or (unnamed and spaced):
            self.kind = Kind.POINTS
        else:
            self.kind = Kind.NUMBERING if unnamed and not is_monotonic(numbers) else Kind.EITHER


def is_cycle_of(side: Side, other: Side) -> bool:
    """Tell whether two sides are like hours and days, which are curves either way round."""
    count = len(side.labels)
    words = count in (4, 7, 12) and is_unnamed(side.name) and side.kind < Kind.EITHER
    cycle = (side.counts and count in _CYCLES) or (words and other.whole)
    return bool(cycle and other.calendar and not side.vetoed)


def orientation(across: Side, down: Side) -> str | None:
    """Return "rows" or "columns" if only the header or only the first column can be the points."""
    if down.kind == Kind.POINTS and down.points:
        # 1.0, 2.0, as we write points, do not count anything.
        written = down.named and all(re.fullmatch(r"-?\d+[.,]\d+", str(x)) for x in down.labels)
        written = written and isinstance(down.labels[0], str)
        if down.name == POINT or (written and across.kind < Kind.POINTS):
            return "columns"
        if across.kind > Kind.NUMBERING or (down.calendar and across.counts):
            return None
        # Sorted numbers beside V1, V2 may as well be a response by which the rows were sorted.
        plain = across.kind == Kind.TEXT or is_unnamed(down.name)
        sure = down.named or down.temporal or (plain and is_monotonic(down.points.values))
        return "columns" if sure else None
    if down.kind > Kind.NUMBERING or across.vetoed or is_cycle_of(down, across):
        return None
    labelled = bool(down.affix or not down.points) and (len(down.labels) > 0 or not across.affix)
    sure = across.kind > Kind.NUMBERING or down.vetoed or (across.counts and labelled)
    return "rows" if sure and across.points else None

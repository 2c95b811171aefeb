"""Times that pass midnight, and months that pass the new year, which sorting would tear apart."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from fdabridge._utils.checks import IntArray
from fdabridge.interop.advice import UnclearTable
from fdabridge.interop.points import Points, read_points
from fdabridge.spaces.axis import as_points


def unwrapped(points: Points, start: Any, codes: IntArray, curves: IntArray) -> Any:
    """Return the points, with those before ``start`` a cycle later.

    The table lists point ``codes[i]`` of curve ``curves[i]``. With no ``start``, it is refused if
    a curve's points go round the end of a day or a year.
    """
    values, cycle = points.values, points.cycle
    clock = isinstance(values[0], datetime.time)
    if not points.temporal and np.isin(values, range(25)).all():
        cycle = 12 if (values.min(), values.max()) == (1, 12) else 24
    if not cycle:
        if start is not None:
            raise ValueError("start= is for times of day, hours and months, unlike these points.")
        return values
    numbers = as_points(values) * (24 if clock else 1)
    if start is not None:
        first = read_points([start])
        if first is None or clock != isinstance(first.values[0], datetime.time):
            raise ValueError(f"start= must be a point such as {values[0]}, not {start!r}.")
        later = numbers + cycle * (numbers < as_points(first.values) * (24 if clock else 1))
        return pd.to_timedelta(np.rint(later * 3.6e9), unit="us") if clock else later
    order = np.argsort(curves, kind="stable")
    steps = np.diff(numbers[codes[order]])[np.diff(curves[order]) == 0]
    back, forward = steps[steps < 0], steps[steps > 0]
    wraps = len(forward) > len(back) > 0 and (back + cycle).max() <= forward.max()
    if not (len(back) if points.cycle else wraps and numbers[codes[0]] > numbers.min()):
        return values
    # The curves begin after the longest pause or, if there is none, where the table does.
    rising = np.argsort(numbers)
    pauses = np.diff(numbers[rising], prepend=numbers.max() - cycle)
    begin = rising[pauses.argmax()] if pauses.max() > 1.5 * np.median(pauses) else codes[0]
    raise UnclearTable(
        f"The points run past {'midnight' if cycle == 24 else 'the new year'} or are out of order, "
        "and sorting would move them. Add their dates, or say where the curves start.",
        *(
            {"start": str(values[at]) if clock else int(values[at])}
            for at in dict.fromkeys([begin, rising[0]])
        ),
    )

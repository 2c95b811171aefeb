"""The values at which curves are drawn."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.hints import Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import describe_curve
from fdabridge.spaces import Grid, IntervalSpace, Space
from fdabridge.spaces.axis import Clock

_BLOCK_VALUES = 2**22


def interval(space: Space) -> IntervalSpace:
    """Return the space of curves of one argument, and refuse any other."""
    if not isinstance(space, IntervalSpace):
        raise ValueError(
            f"This plot needs curves of one argument, not functions on {space!r}. "
            "For functions on a mesh, use plot.surface."
        )
    return space


def shared_points(*samples: FunctionalData) -> tuple[FloatArray, Clock | None]:
    """Return points that show every detail of several samples where all are defined."""
    spaces = [interval(sample.space) for sample in samples]
    start, end = max(s.domain[0] for s in spaces), min(s.domain[1] for s in spaces)
    points = np.unique(np.concatenate([space.sample_points() for space in spaces]).clip(start, end))
    return points, next((space.clock for space in spaces if space.clock), None)


def variables(data: Sample) -> list[Any]:
    """Split a sample into one for each variable."""
    if isinstance(data, IrregularData):
        return [data]
    return [data.variable(position) for position in range(data.n_variables)]


def is_image(data: FunctionalData | IrregularData) -> bool:
    """Tell whether one variable is a function of more than one argument."""
    return isinstance(data, FunctionalData) and not isinstance(data.space, IntervalSpace)


def cycle_points(
    data: Sample, pair: Sequence[int | str]
) -> tuple[FunctionalData, FunctionalData, FloatArray]:
    """Return two variables to draw against each other, and the points at which to."""
    if not isinstance(data, FunctionalData) or data.n_variables < 2 or np.shape(pair) != (2,):
        raise ValueError(f"A cycle plot needs two variables of whole curves, not {data!r}.")
    across, up = (data.variable(which) for which in pair)
    first, second = interval(across.space), interval(up.space)
    if not (first.covers(second.domain) and second.covers(first.domain)):
        raise ValueError(f"A cycle plot needs one domain, but has {first!r} and {second!r}.")
    return across, up, shared_points(across, up)[0]


def drawn_values(data: FunctionalData) -> FloatArray:
    """Return the values of curves at their space's sample points, replicates and gaps included."""
    coefs = data.array("a plot")
    return coefs if isinstance(data.space, Grid) else data(interval(data.space).sample_points())


def drawn_blocks(data: FunctionalData) -> Iterator[tuple[slice, FloatArray]]:
    """Yield `drawn_values` in blocks of curves, so that a large sample is never held twice."""
    rows = _BLOCK_VALUES // len(interval(data.space).sample_points()) + 1
    for start in range(0, len(data), rows):
        block = slice(start, start + rows)
        yield block, drawn_values(data[block])


def require_drawable(data: FunctionalData) -> None:
    """Refuse curves that would give an empty or misleading picture."""
    if not len(data):
        raise ValueError("There are no curves to plot.")
    # This refuses a Dask array, with the remedy.
    data[:1].array("a plot")
    low, high = np.fmin.reduce(data.coefs, axis=None), np.fmax.reduce(data.coefs, axis=None)
    if np.isnan(low):
        raise ValueError("There is nothing to plot: every value is missing.")
    if np.isinf(low) or np.isinf(high):
        position = int(np.isinf(data.coefs).reshape(len(data), -1).any(axis=1).argmax())
        raise ValueError(
            f"There is an infinite value (inf) in {describe_curve(position, data.labels)}. "
            "Make it NaN to leave a gap in the plot."
        )

"""Drawing a sample of curves in one panel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.typing import ColorType

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.data import FunctionalData
from fdabridge.plot.density import Density
from fdabridge.plot.groups import Groups
from fdabridge.plot.sampling import drawn_values, interval
from fdabridge.plot.style import BAND_ALPHA, BLUE, INK, LINE_WIDTH

_MOST_LINES = 500
# Only separate lines are thinned to the resolution by matplotlib, and long curves need that.
_MOST_SEPARATE = 50
_MOST_VERTICES = 300_000
#: Vector files with more marks than this grow large and slow to open.
MOST_VECTOR_MARKS = 2000


def is_crowded(data: FunctionalData) -> bool:
    """Tell whether there are too many curves to draw as lines."""
    vertices = len(data) * len(interval(data.space).sample_points())
    return len(data) > _MOST_LINES or (len(data) > _MOST_SEPARATE and vertices > _MOST_VERTICES)


def draw_sample(
    ax: Axes, x: FloatArray, data: FunctionalData, groups: Groups, dense: bool, **style: Any
) -> None:
    """Draw curves of one variable, given the positions of their space's sample points."""
    if dense and x[0] < x[-1]:
        Density(ax, x, data, groups).set_alpha(style.get("alpha"))
        return
    values = drawn_values(data)
    paths = np.stack(np.broadcast_arrays(x, values), axis=-1)
    colours = groups.colours[groups.codes]
    draw_paths(ax, paths, colours, **style)
    # A value between two gaps is part of no line.
    known = np.pad(~np.isnan(values), ((0, 0), (1, 1)))
    alone = known[:, 1:-1] & ~known[:, :-2] & ~known[:, 2:]
    if alone.any():
        draw_dots(ax, paths[alone], colours[alone.nonzero()[0]])


def draw_paths(
    ax: Axes, paths: Sequence[FloatArray] | FloatArray, colours: FloatArray, **style: Any
) -> None:
    """Draw (points, 2) paths, the thinner and fainter the more there are."""
    crowding = np.log10(len(paths))
    look = {
        "linewidth": np.interp(crowding, [0.9, 1.5, 2.7], [LINE_WIDTH, 0.9, 0.5]),
        "alpha": np.interp(crowding, [0.9, 1.5, 2.7, 4], [1, 0.75, 0.3, 0.08]),
    } | style
    if len(paths) <= _MOST_SEPARATE or not look.keys() <= {"linewidth", "linestyle", "alpha"}:
        for path, colour in zip(paths, colours, strict=True):
            ax.plot(*path.T, color=colour, **look)
        return
    order = mixed_order(len(paths))
    lines = LineCollection([paths[i] for i in order], colors=colours[order], **look)
    lines.set_rasterized(len(paths) > MOST_VECTOR_MARKS)
    ax.add_collection(lines)
    ax.autoscale_view()


def draw_band(
    ax: Axes,
    x: FloatArray,
    lower: FloatArray,
    middle: FloatArray,
    upper: FloatArray,
    colour: ColorType = BLUE,
) -> None:
    """Draw a curve within its band."""
    ax.fill_between(x, lower, upper, color=colour, alpha=BAND_ALPHA, linewidth=0)
    ax.plot(x, middle, color=colour, linewidth=LINE_WIDTH)


def draw_observed(ax: Axes, x: FloatArray, values: FloatArray, colour: ColorType = INK) -> None:
    """Mark the observations of one curve, the smaller the more there are."""
    size = np.interp(len(x), [15, 150], [4, 1.8])
    ax.plot(x, values, "o", color=colour, markersize=size, markeredgewidth=0)


def draw_dots(ax: Axes, spots: FloatArray, colours: FloatArray) -> None:
    """Mark single observations."""
    size, alpha = (np.interp(np.log10(len(spots)), [2, 4], ends) for ends in ([9, 2], [0.8, 0.35]))
    many = len(spots) > MOST_VECTOR_MARKS
    ax.scatter(*spots.T, s=size, c=colours, alpha=alpha, linewidths=0, rasterized=many)


def mixed_order(count: int) -> IntArray:
    """Return a fixed order of drawing in which no group lies on top of all others."""
    return np.random.default_rng(0).permutation(count)

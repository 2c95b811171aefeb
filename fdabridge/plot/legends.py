"""Legends that hide no curve. matplotlib's own search is slow on many, and blind to an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fdabridge._utils.checks import FloatArray
from fdabridge.plot.axes import add_legend
from fdabridge.plot.style import LINE_WIDTH, literal

# Where each place lies, as shares of the room that the legend leaves.
_PLACES = {
    "upper right": (1, 1),
    "upper left": (0, 1),
    "lower right": (1, 0),
    "lower left": (0, 0),
    "lower center": (0.5, 0),
    "upper center": (0.5, 1),
    "center right": (1, 0.5),
    "center left": (0, 0.5),
}
_MARGIN = 0.025
_MOST_HIDDEN = 0.001
_MOST_TRACED = 300


def entry(label: Any, colour: Any, **style: Any) -> Line2D:
    """Return a line that stands only in a legend."""
    return Line2D([], [], label=literal(label), color=colour, **{"linewidth": LINE_WIDTH} | style)


def trace(x: FloatArray, values: FloatArray) -> FloatArray:
    """Return (m, 2) spots along some of the curves, so close that no legend fits between them."""
    even = np.linspace(x[0], x[-1], 80)
    some = values[:: len(values) // _MOST_TRACED + 1]
    heights = np.ravel([np.interp(even, x, row) for row in some])
    return np.column_stack([np.tile(even, len(some)), heights])


def clear_legend(
    axes: Sequence[Axes] | Any,
    spots: Sequence[FloatArray],
    handles: Sequence[Artist],
    title: str | None = None,
) -> None:
    """Put a legend in the first panel that has room among its spots, or else beside the last."""
    if not handles:
        return
    for ax, ink in zip(axes, spots, strict=True):
        earlier = ax.get_legend()
        add_legend(ax, handles, title, loc="upper left")
        legend = ax.get_legend()
        if legend.get_bbox_to_anchor() is not ax.bbox:
            place = None
        else:
            place = _free_place(ax, legend.get_window_extent().size / ax.bbox.size, ink)
        if place and earlier is None:
            legend.set_loc(place)
            return
        if earlier is not None:
            # The spots of the earlier plot are not known, so no place inside is sure to be free.
            add_legend(ax, handles, title, loc="upper left", bbox_to_anchor=(1, 1))
            return
        legend.remove()
    add_legend(axes[-1], handles, title, loc="upper left", bbox_to_anchor=(1, 1))


def _free_place(ax: Axes, size: FloatArray, spots: FloatArray) -> str | None:
    # Asking for the limits makes matplotlib bring them up to date.
    ax.get_xlim(), ax.get_ylim()
    shares = (ax.transData - ax.transAxes).transform(spots)
    room = 1 - 2 * _MARGIN - size
    hidden = {}
    for place, anchor in _PLACES.items():
        corner = _MARGIN + room * anchor
        hidden[place] = ((shares > corner - 0.01) & (shares < corner + size + 0.01)).all(1).sum()
    best = min(hidden, key=hidden.__getitem__)
    return best if room.min() > 0 and hidden[best] <= _MOST_HIDDEN * len(spots) else None

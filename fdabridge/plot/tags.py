"""Labels beside the points of a scatter plot, kept clear of each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge.plot.style import INK, MUTED, literal

_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# In points: the distances from its point at which a label is tried, and the room of a marker.
_GAPS = (3.5, 10.0, 18.0, 28.0)
_MARKER = 2.5
_MOST_AVOIDED = 500


class Tags(Artist):
    """Moves labels to free places just before they are drawn, when the axes' size is known.

    Earlier labels choose first. One that finds no place is hidden, unless ``keep_all``.
    """

    def __init__(
        self,
        ax: Axes,
        spots: FloatArray,
        tagged: NDArray[np.intp],
        texts: Sequence[Any],
        keep_all: bool,
    ) -> None:
        super().__init__()
        self._spots, self._tagged, self._keep_all = spots, tagged, keep_all
        self._view: Any = None
        self._notes = [
            ax.annotate(
                literal(text),
                tuple(spot),
                (0, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize="x-small",
                color=INK,
                path_effects=[withStroke(linewidth=1.5, foreground="white")],
                arrowprops={"arrowstyle": "-", "color": MUTED, "lw": 0.5, "shrinkA": 0},
                bbox={"pad": 0.5, "facecolor": "none", "edgecolor": "none"},
                in_layout=False,
            )
            for spot, text in zip(spots[tagged], texts, strict=True)
        ]
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        view = (ax.bbox.bounds, ax.viewLim.bounds, ax.get_xscale(), ax.get_yscale())
        if view == self._view:
            return
        self._view = view
        point = renderer.points_to_pixels(1.0)
        pixels = ax.transData.transform(self._spots)
        dots = np.vstack([pixels[:: len(pixels) // _MOST_AVOIDED + 1], pixels[self._tagged]])
        taken = np.hstack([dots - _MARKER * point, dots + _MARKER * point])
        if ax.get_legend() is not None:
            taken = np.vstack([taken, ax.get_legend().get_window_extent(renderer).extents])
        for note, spot in zip(self._notes, pixels[self._tagged], strict=True):
            note.set_visible(True)
            half = Text.get_window_extent(note, renderer).size / 2
            slant = np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
            moves = np.vstack([_DIRECTIONS * (half + gap * point / slant) for gap in _GAPS])
            boxes = np.hstack([spot + moves - half, spot + moves + half])
            outside = 4 * half.prod() - _overlap(boxes, ax.bbox.extents[None])
            cost = np.rint(_overlap(boxes, taken) + outside)
            best = cost.argmin()
            note.xyann = tuple(moves[best] / point)
            note.arrow_patch.set_visible(best >= len(_DIRECTIONS))
            note.set_visible(self._keep_all or cost[best] == 0)
            if note.get_visible():
                taken = np.vstack([taken, boxes[best]])


def _overlap(boxes: FloatArray, others: FloatArray) -> FloatArray:
    """Return the area that each box, as (left, bottom, right, top), shares with the others."""
    low = np.maximum(boxes[:, None, :2], others[:, :2])
    high = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return (high - low).clip(0).prod(axis=2).sum(axis=1)

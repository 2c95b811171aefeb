"""Legends: inside a lone panel, where matplotlib finds the place, or else beside the panels."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from fdabridge.plot.axes import make_room
from fdabridge.plot.hints import Drawn
from fdabridge.plot.style import BAND_ALPHA, BLUE, LINE_WIDTH, SMALL, literal

_MOST_INSIDE, _MOST_ROWS = 4, 14


def entry(label: object, colour: ColorType, **style: Any) -> Line2D:
    """Return a line that stands only in a legend."""
    return Line2D([], [], label=literal(label), color=colour, **{"linewidth": LINE_WIDTH} | style)


def band_entry(label: object, colour: ColorType = BLUE) -> Line2D:
    """Return what stands for a band in a legend."""
    return entry(label, colour, linewidth=7, alpha=BAND_ALPHA, solid_capstyle="butt")


def add_legend(
    axes: Drawn,
    handles: Sequence[Artist],
    title: str | None = None,
    *,
    beside: bool = False,
    loc: str = "best",
) -> None:
    """Add entries to the legend of one Axes or of several.

    Ask for ``beside`` where a panel is full, or holds collections, which matplotlib cannot avoid.
    """
    if not (handles and np.size(axes)):
        return
    axes = np.ravel(axes)
    ax = max(axes, key=lambda panel: tuple(panel.get_position(original=True).max.round(3)))
    entries = {} if ax.get_legend() is None else _entries(ax.get_legend())
    new = [(str(handle.get_label()), handle) for handle in handles]
    pairs = [*(pair for pair in entries.items() if pair[0] not in dict(new)), *new]
    place: dict[str, Any] = {"loc": loc}
    if beside or len(axes) > 1 or len(pairs) > _MOST_INSIDE:
        columns = ceil(len(pairs) / _MOST_ROWS)
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
    # matplotlib would drop a label that starts with an underscore, so the texts are set after.
    legend = ax.legend(
        [handle for _, handle in pairs],
        ["label"] * len(pairs),
        title=title,
        fontsize=SMALL,
        title_fontsize=SMALL,
        edgecolor="none",
        framealpha=0.75,
        **place,
    )
    for text, (label, _) in zip(legend.get_texts(), pairs, strict=True):
        text.set_text(label)
    if "bbox_to_anchor" in place:
        make_room(legend)


def _entries(legend: Legend) -> dict[str, Artist]:
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): handle for text, handle in pairs if handle is not None}

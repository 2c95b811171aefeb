"""Thousands of curves as one picture of how many pass through each pixel.

Lines drawn one over another are slow, saturate to a blot, and show only the last group. Here a
curve covers one run of pixels in each column, so it adds +1 and −1 at the run's ends, and a
cumulative sum gives the counts. The picture is made when the figure is drawn, so it is sharp at
any resolution, zoom or axis scale.
"""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.plot.groups import Groups
from fdabridge.plot.sampling import drawn_blocks

_LINE_POINTS = 0.5
# The opacity of a lone curve, which must stay visible, and of the densest pixels.
_FAINTEST, _DARKEST = 0.16, 0.9


class Density(Artist):
    """Curves of one variable, shaded by their number and coloured by their mix of groups."""

    def __init__(self, ax: Axes, x: FloatArray, data: FunctionalData, groups: Groups) -> None:
        super().__init__()
        self._x, self._data, self._codes, self._colours = x, data, groups.codes, groups.colours
        self._view: Any = None
        self._picture = np.zeros((0, 0, 4), np.uint8)
        self.set_in_layout(False)
        self.set_zorder(1)
        ax.add_artist(self)
        for _, values in drawn_blocks(data):
            low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
            ax.update_datalim([(x[0], low), (x[-1], high)])
        ax.autoscale_view()

    def draw(self, renderer: RendererBase) -> None:
        ax: Any = self.axes
        if not self.get_visible():
            return
        zoom = renderer.get_image_magnification()
        thickness = renderer.points_to_pixels(_LINE_POINTS) * zoom
        view = (ax.bbox.bounds, ax.viewLim.bounds, ax.get_xscale(), ax.get_yscale(), thickness)
        if view != self._view:
            self._view, self._picture = view, _shade(self.count(zoom, thickness))
        picture, alpha = self._picture, self.get_alpha()
        if alpha is not None:
            picture = (picture * [1, 1, 1, alpha]).astype(np.uint8)
        context = renderer.new_gc()
        context.set_clip_rectangle(ax.bbox)
        renderer.draw_image(context, ax.bbox.x0, ax.bbox.y0, picture)
        context.restore()
        self.stale = False

    def count(self, zoom: float = 1.0, thickness: float = 1.0) -> FloatArray:
        """Return (rows, columns, 4): the sums of the curves' red, green and blue, and the count."""
        ax: Any = self.axes
        width, height = np.maximum(np.ceil(ax.bbox.size * zoom), 1).astype(int)
        # Cartesian axes scale each coordinate by itself, and then stretch and shift it.
        stretch = (ax.transLimits + ax.transAxes).get_matrix()
        gain, start = np.diag(stretch)[:2] * zoom, (stretch[:2, 2] - ax.bbox.p0) * zoom
        across = ax.xaxis.get_transform().transform(self._x) * gain[0] + start[0]
        order = slice(None, None, 1 if across[0] <= across[-1] else -1)
        inks = np.column_stack([self._colours[:, :3], np.ones(len(self._colours))])
        ends = np.zeros((width, height + 1, 4))
        for block, values in drawn_blocks(self._data):
            scaled = ax.yaxis.get_transform().transform(values.ravel()).reshape(values.shape)
            up = np.empty(values.shape[::-1], np.float32)
            np.add(scaled.T * gain[1], start[1], out=up, casting="same_kind")
            used, codes = np.unique(self._codes[block], return_inverse=True)
            _mark_runs(ends, across[order], up[order], codes, inks[used], thickness)
        return ends[:, :-1].cumsum(axis=1).transpose(1, 0, 2)


def _mark_runs(
    ends: FloatArray,
    across: FloatArray,
    up: NDArray[np.float32],
    codes: NDArray[np.intp],
    inks: FloatArray,
    thickness: float,
) -> None:
    """In each column, add ink where a curve's run of pixels starts and take it off after its end.

    ``across`` and ``up`` are in pixels, and ``up`` has one row a point and one column a curve.
    """
    width, rows = ends.shape[:2]
    edges = np.arange(width + 1).clip(across[0], across[-1])
    after = np.searchsorted(across, edges, side="right").clip(1, len(across) - 1)
    steps = across[after] - across[after - 1]
    shares = ((edges - across[after - 1]) / np.where(steps > 0, steps, 1)).astype(np.float32)
    firsts = np.searchsorted(across, np.arange(width + 1))
    offsets, reach = codes * rows, max(thickness, 1.0) / 2

    def at_edge(edge: int) -> NDArray[np.float32]:
        before = up[after[edge] - 1]
        return before + shares[edge] * (up[after[edge]] - before)

    def tally(heights: NDArray[np.floating]) -> NDArray[np.intp]:
        # fmax sends both ends of a gap to row 0, where they cancel.
        pixels = np.minimum(np.fmax(heights, 0), rows - 1).astype(np.intp)
        return np.bincount(pixels + offsets, minlength=len(inks) * rows)

    right = at_edge(0)
    for column in range(width):
        left, right = right, at_edge(column + 1)
        if edges[column] == edges[column + 1]:
            continue
        low, high = np.fmin(left, right), np.fmax(left, right)
        inside = up[firsts[column] : firsts[column + 1]]
        if len(inside):
            low, high = np.fmin(low, np.fmin.reduce(inside)), np.fmax(high, np.fmax.reduce(inside))
        marks = tally(low + (0.5 - reach)) - tally(high + (0.5 + reach))
        ends[column] += marks.reshape(len(inks), rows).T @ inks


def _shade(sums: FloatArray) -> NDArray[np.uint8]:
    counts = np.rint(sums[..., 3])
    covered = counts > 0
    picture = np.zeros(sums.shape, np.uint8)
    if covered.any():
        found = counts[covered]
        # Not the maximum: one point that all curves share would make everything else pale.
        full = max(np.quantile(found, 0.99), 10)
        opacity = _FAINTEST + (_DARKEST - _FAINTEST) * np.sqrt(np.minimum((found - 1) / full, 1))
        mixed = sums[covered] / found[:, None]
        mixed[:, 3] = opacity
        picture[covered] = np.rint(255 * mixed)
    return picture

"""Functions of two arguments, as coloured maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.plot.axes import add_colourbar, panels, returned, variable_name
from fdabridge.plot.clocks import positions
from fdabridge.plot.style import colour_scale, literal, set_title
from fdabridge.spaces import ProductGrid


def draw_map(ax: Axes, x: FloatArray, y: FloatArray, values: FloatArray, **scale: Any) -> Any:
    """Colour the (len(x), len(y)) values, each as far as halfway to the next point."""
    return ax.pcolormesh(_edges(x), _edges(y), values.T, rasterized=True, **scale)


def _edges(points: FloatArray) -> FloatArray:
    if len(points) == 1:
        return points + np.array([-0.5, 0.5])
    # The outer cells of an even grid are as wide as the others.
    padded = np.pad(points, 1, mode="reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def draw_surfaces(
    ax: Any,
    data: FunctionalData,
    titles: Sequence[Any],
    *,
    signed: bool = False,
    columns: int | None = None,
) -> Any:
    """Draw surfaces on a product grid, one a panel, on one colour scale for each variable."""
    space = data.space
    assert isinstance(space, ProductGrid)
    count, several = len(data), data.n_variables > 1
    surfaces = data.array("a plot").reshape(count, *space.shape, -1)
    axes = panels(ax, count * data.n_variables, columns or (count if several else None))
    for variable, row in enumerate(axes.reshape(-1, count)):
        scale = colour_scale(surfaces[..., variable], signed)
        for panel, surface, title in zip(row, surfaces[..., variable], titles, strict=True):
            x = positions(panel.xaxis, space.first.clock, space.first.points)
            y = positions(panel.yaxis, space.second.clock, space.second.points)
            mesh = draw_map(panel, x, y, surface, **scale)
            set_title(panel, literal(title))
        value = None if signed or not data.names.value else literal(data.names.value)
        add_colourbar(mesh, row, variable_name(data.names, variable) if several else value)
    return returned(axes)

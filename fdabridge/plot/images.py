"""Functions of two arguments, as coloured maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.plot.axes import add_colourbar, value_label
from fdabridge.plot.clocks import positions
from fdabridge.plot.hints import Drawn
from fdabridge.plot.mesh import draw_on_mesh
from fdabridge.plot.style import colour_scale, literal, set_title
from fdabridge.spaces import ProductGrid


def draw_map(
    ax: Axes, x: FloatArray, y: FloatArray, values: FloatArray, **scale: Any
) -> ScalarMappable:
    """Colour the (len(x), len(y)) values, each as far as halfway to the next point."""
    return ax.pcolormesh(_edges(x), _edges(y), values.T, rasterized=True, **scale)


def _edges(points: FloatArray) -> FloatArray:
    if len(points) == 1:
        return points + np.array([-0.5, 0.5])
    # The outer cells of an even grid are as wide as the others.
    padded = np.pad(points, 1, mode="reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def draw_images(
    axes: Drawn,
    data: FunctionalData,
    variable: int,
    titles: Sequence[object],
    *,
    signed: bool = False,
    value: str = "Component",
) -> None:
    """Draw one variable on a product grid or mesh, one function a panel.

    ``signed`` functions are coloured about 0, and their bar is labelled ``value``.
    """
    own = data.variable(variable)
    space = own.space
    if not isinstance(space, ProductGrid):
        draw_on_mesh(axes, own, titles, "top", signed)
        return
    surfaces = own.array("a plot").reshape(len(own), *space.shape)
    scale = colour_scale(surfaces, signed)
    for panel, surface, title in zip(axes, surfaces, titles, strict=True):
        x = positions(panel.xaxis, space.first.clock, space.first.points)
        y = positions(panel.yaxis, space.second.clock, space.second.points)
        mesh = draw_map(panel, x, y, surface, **scale)
        set_title(panel, literal(title))
    add_colourbar(mesh, axes, value_label(data, variable, value if signed else None))

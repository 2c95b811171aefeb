"""Making axes or checking those that the user passes, and naming them."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from numpy.typing import NDArray

from fdabridge.data import FunctionalData, Names
from fdabridge.plot.style import SMALL, literal, tidy

# Inches. One panel suits a journal's column, and a row of three its page.
SINGLE_SIZE = (5.2, 3.6)
PANEL_SIZE = (3.3, 2.7)
MOST_PANELS = 64


def panels(
    ax: Any, count: int, columns: int | None = None, *, projection: str | None = None
) -> NDArray[Any]:
    """Return a flat array of ``count`` axes: the user's, or those of a new pyplot figure."""
    if ax is not None:
        given = np.asarray(ax, dtype=object).ravel()
        if len(given) != count or not all(isinstance(one, Axes) for one in given):
            raise ValueError(
                f"This plot has {count} panel{'s' * (count != 1)}, so ax must hold {count} "
                f"matplotlib Axes, or be None for a new figure; it is {ax!r}."
            )
        return given
    if count > MOST_PANELS:
        raise ValueError(f"This plot would have {count} panels. Select fewer things to draw.")
    import matplotlib.pyplot as plt

    columns = columns or (count if count <= 3 else ceil(count**0.5))
    rows = ceil(count / columns)
    size = SINGLE_SIZE if count == 1 else (PANEL_SIZE[0] * columns, PANEL_SIZE[1] * rows + 0.2)
    figure = plt.figure(figsize=size, layout="constrained")
    made = np.empty(count, dtype=object)
    grid = figure.add_gridspec(rows, columns)
    for place in range(count):
        made[place] = figure.add_subplot(grid[place], projection=projection)
        tidy(made[place])
    return made


def single(ax: Any) -> Axes:
    """Return the user's axes, or those of a new figure with one panel."""
    return panels(ax, 1)[0]


def returned(axes: NDArray[Any]) -> Any:
    """Return what a plot hands back: the axes of its one panel, or a flat array of them."""
    return axes[0] if len(axes) == 1 else axes


def variable_name(names: Names, variable: int) -> str:
    """Name one variable of multivariate curves."""
    return literal(names.variables[variable]) if names.variables else f"Variable {variable + 1}"


def name_axes(ax: Axes, names: Names) -> None:
    """Label the axes with the data's names, and leave alone those that it does not have."""
    if names.argument:
        ax.set_xlabel(literal(names.argument))
    if names.value:
        ax.set_ylabel(literal(names.value))


def name_panel(ax: Axes, data: FunctionalData, variable: int, value: str | None = None) -> None:
    """Label the axes of a panel that shows one variable of the curves, or some other ``value``."""
    names = data.names._replace(value=value or data.names.value)
    name_axes(ax, names)
    if data.n_variables > 1:
        unit = f"\n{literal(names.value)}" if names.value else ""
        ax.set_ylabel(variable_name(data.names, variable) + unit)


def add_colourbar(mappable: Any, axes: Any, label: str | None = None) -> Colorbar:
    """Add one colour bar beside one or several panels."""
    axes = list(np.ravel(axes))
    bar = axes[0].figure.colorbar(mappable, ax=axes if len(axes) > 1 else axes[0], aspect=25)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=SMALL, length=2)
    if label:
        bar.set_label(label)
    return bar

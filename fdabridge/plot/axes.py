"""Making axes or checking those that the user passes, and naming them."""

from collections.abc import Sequence
from math import ceil
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from numpy.typing import NDArray

from fdabridge.data import FunctionalData, Names
from fdabridge.data.hints import Sample
from fdabridge.data.labels import variable_position
from fdabridge.plot.hints import AxesLike, Drawn
from fdabridge.plot.style import SMALL, literal, tidy

# Inches. One panel suits a journal's column, and a row of three its page.
SINGLE_SIZE = (5.2, 3.6)
PANEL_SIZE = (3.3, 2.7)
_LEGEND_WIDTH = 0.8
MOST_PANELS = 64
# For each figure that we made, the inches that a legend may take from its panels.
_legend_room: WeakKeyDictionary[Figure, float] = WeakKeyDictionary()


def panels(
    ax: AxesLike, count: int, columns: int | None = None, *, projection: str | None = None
) -> NDArray[np.object_]:
    """Return a flat array of ``count`` axes: the user's, or those of a new pyplot figure."""
    if ax is not None:
        given = np.asarray(ax, dtype=object).ravel()
        if len(given) != count or not all(isinstance(one, Axes) for one in given):
            raise ValueError(
                f"This plot has {count} panel{'s' * (count != 1)}, so ax must hold {count} "
                f"matplotlib Axes, or be None for a new figure; it is {ax!r}."
            )
        return given
    columns = columns or (count if count <= 3 else 3 if count == 6 else ceil(count**0.5))
    return _new_panels(np.arange(count), columns, projection)


def _new_panels(places: Any, columns: int, projection: str | None = None) -> NDArray[np.object_]:
    if len(places) > MOST_PANELS:
        raise ValueError(f"This plot would have {len(places)} panels. Select fewer things to draw.")
    import matplotlib.pyplot as plt

    rows = places[-1] // columns + 1
    size = (PANEL_SIZE[0] * columns + _LEGEND_WIDTH, PANEL_SIZE[1] * rows + 0.2)
    figure = plt.figure(figsize=SINGLE_SIZE if len(places) == 1 else size, layout="constrained")
    _legend_room[figure] = 1.5 * _LEGEND_WIDTH
    made = np.empty(len(places), dtype=object)
    grid = figure.add_gridspec(rows, columns)
    for at, place in enumerate(places):
        made[at] = figure.add_subplot(grid[place], projection=projection)
        tidy(made[at])
    return made


def make_room(legend: Legend) -> None:
    """Widen a figure of ours for the legend beside its panels, which long labels would crush."""
    figure: Any = legend.figure
    if figure in _legend_room:
        lacking = max(legend.get_window_extent().width / figure.dpi - _legend_room[figure], 0)
        figure.set_figwidth(figure.get_figwidth() + lacking)
        _legend_room[figure] += lacking


def panel_rows(
    ax: AxesLike, lengths: Sequence[int], *, share: bool = False
) -> list[NDArray[np.object_]]:
    """Return rows of axes. A lone row may wrap. With ``share``, each new row has one scale."""
    if ax is not None or len(lengths) == 1:
        axes = panels(ax, sum(lengths))
    else:
        widest = max(lengths)
        axes = _new_panels(np.flatnonzero(np.arange(widest) < np.c_[list(lengths)]), widest)
    rows = np.split(axes, np.cumsum(lengths)[:-1])
    for first, *others in rows if share and ax is None else ():
        for panel in others:
            panel.sharey(first)
    return rows


def single(ax: Axes | None) -> Axes:
    """Return the user's axes, or those of a new figure with one panel."""
    return panels(ax, 1)[0]


def returned(axes: NDArray[np.object_]) -> Drawn:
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


def value_label(data: Sample, variable: int, value: str | None = None) -> str:
    """Say what one variable of the curves measures, or that a panel shows some other ``value``."""
    names = data.names
    own = names.of_variables[variable] if names.of_variables else names
    value = literal(value or own.value or "")
    name = variable_name(names, variable) if data.n_variables > 1 else ""
    return value if name.casefold() in ("", value.casefold()) else f"{name}\n{value}".rstrip()


def name_panel(ax: Axes, data: Sample, variable: int, value: str | None = None) -> None:
    """Label the axes of a panel that shows one variable of the curves, or some other ``value``."""
    name_axes(ax, data.names.of_variable(variable)._replace(value=None))
    if label := value_label(data, variable, value):
        ax.set_ylabel(label)


def name_cycle(ax: Axes, data: FunctionalData, pair: Sequence[int | str]) -> None:
    """Label the axes of a panel that shows one variable against another."""
    places = (variable_position(which, data.direct_sum.names, data) for which in pair)
    across, up = (value_label(data, place).replace("\n", ", ") for place in places)
    ax.set(xlabel=across, ylabel=up)


def add_colourbar(mappable: ScalarMappable, axes: Drawn, label: str | None = None) -> Colorbar:
    """Add one colour bar beside one or several panels."""
    axes = list(np.ravel(axes))
    bar = axes[0].figure.colorbar(mappable, ax=axes if len(axes) > 1 else axes[0], aspect=25)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=SMALL, length=2)
    if label:
        bar.set_label(label)
    return bar

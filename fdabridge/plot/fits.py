"""The components of a fit, as curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition
from fdabridge.plot.axes import name_cycle, name_panel, panel_rows, panels, returned
from fdabridge.plot.clocks import positions
from fdabridge.plot.hints import AxesLike, Drawn, FitLike, Which
from fdabridge.plot.images import draw_images
from fdabridge.plot.inputs import Level, levels_of
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.sampling import cycle_points, is_image, shared_points, variables
from fdabridge.plot.selection import chosen_components, component_name, room_for, titled
from fdabridge.plot.style import (
    BLUE,
    DASHES,
    INK,
    LINE_WIDTH,
    MUTED,
    RED,
    colours,
    literal,
    set_title,
    zero_line,
)

_SPOKES = 24


def components(fit: FitLike, which: Which = None, *, ax: AxesLike = None) -> Drawn:
    """Draw components together, with one panel for each variable and level.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
        Any FPCA, also one from R or ``compat``. With images, each component has its own panels.
    which : int or sequence of int, optional
        How many components, or their numbers from 1. The first four by default.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    levels = levels_of(fit)
    if any(map(is_image, variables(levels[0].fit.components))):
        return _components_apart(levels, which, ax)
    count = levels[0].fit.components.n_variables
    axes = panels(ax, len(levels) * count, count if min(len(levels), count) > 1 else None)
    for level, row in zip(levels, axes.reshape(len(levels), count), strict=True):
        chosen = chosen_components(level.fit, which, 4)
        curves = level.fit.components[chosen]
        handles = [
            entry(component_name(level.fit, position), colour, linestyle=DASHES[at % len(DASHES)])
            for at, (position, colour) in enumerate(zip(chosen, colours(len(chosen)), strict=True))
        ]
        for variable, panel in enumerate(row):
            _draw_lines(panel, curves.variable(variable), handles)
            zero_line(panel)
            name_panel(panel, curves, variable, "Component")
            set_title(panel, level.title)
        add_legend(row, handles, beside=len(axes) > 1)
    return returned(axes)


def _draw_lines(ax: Axes, curves: FunctionalData, handles: Sequence[Artist]) -> None:
    """Draw curves of one variable, each as its entry in the legend looks."""
    points, clock = shared_points(curves)
    x = positions(ax.xaxis, clock, points)
    for values, like in zip(curves(points), handles, strict=True):
        ax.plot(x, values, color=like.get_color(), ls=like.get_linestyle(), lw=LINE_WIDTH)


def _components_apart(levels: Sequence[Level], which: Which, ax: AxesLike) -> Drawn:
    (_, fit), *_ = levels
    chosen = chosen_components(fit, which, room_for(ax, fit.mean.n_variables, 4))
    curves, titles = fit.components[chosen], [component_name(fit, at) for at in chosen]
    rows = panel_rows(ax, [len(chosen)] * curves.n_variables)
    for variable, (row, own) in enumerate(zip(rows, variables(curves), strict=True)):
        if is_image(own):
            draw_images(row, curves, variable, titles, signed=True)
            continue
        for panel, curve, title in zip(row, own, titles, strict=True):
            _draw_lines(panel, curve, [entry("", BLUE)])
            zero_line(panel)
            name_panel(panel, curves, variable, "Component")
            set_title(panel, literal(title))
    return returned(np.concatenate(rows))


def modes(
    fit: FitLike,
    which: Which = None,
    *,
    scale: float = 2.0,
    cycle: bool | Sequence[int | str] = False,
    ax: AxesLike = None,
) -> Drawn:
    """Draw the mean, plus and minus some standard deviations of each component.

    Each component has a panel, and each variable and level a row. An image shows the change alone.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
        Any FPCA, also one from R or ``compat``.
    which : int or sequence of int, optional
        How many components, or their numbers from 1. The first few by default.
    scale : float
        How many standard deviations to go each way.
    cycle : bool or pair of int or str
        Whether to draw one variable against another, as R's ``plot.pca.fd(cycle=TRUE)`` does. True
        takes the first two.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels, row by row.
    """
    levels = levels_of(fit)
    each = 1 if cycle else levels[0].fit.mean.n_variables
    count = len(levels) * each
    chosen = [
        chosen_components(level.fit, which, room_for(ax, count, 4 if count == 1 else 3))
        for level in levels
    ]
    rows = panel_rows(ax, np.repeat([len(own) for own in chosen], each).tolist())
    for number, (level, own) in enumerate(zip(levels, chosen, strict=True)):
        found = [_mode(level.fit, position, scale) for position in own]
        titles = [titled(level.title, component_name(level.fit, position)) for position in own]
        if cycle:
            for panel, mode, title in zip(rows[number], found, titles, strict=True):
                _draw_cycle(panel, mode, (0, 1) if cycle is True else cycle, scale)
                set_title(panel, literal(title))
        else:
            _draw_rows(rows[number * each : (number + 1) * each], found, titles, scale)
    add_legend([panel for row in rows for panel in row if panel.lines], _mode_entries(scale))
    return returned(np.concatenate(rows))


def _mode(fit: Decomposition, position: int, scale: float) -> FunctionalData:
    """Return the mean, and the mean plus and minus a component."""
    scores = np.zeros((3, fit.n_components))
    scores[:, position] = np.array([0, scale, -scale]) * np.sqrt(fit.eigenvalues[position])
    rows = fit.inverse_transform(scores).rows
    return fit.mean.with_rows(fit.mean.rows + (rows - rows[0]), labels=None)


def _mode_entries(scale: float) -> list[Artist]:
    return [
        entry("mean", INK),
        entry(f"+ {scale:g} sd", RED, linestyle="--"),
        entry(f"− {scale:g} sd", BLUE, linestyle=":"),
    ]


def _draw_rows(
    rows: Sequence[Any], found: Sequence[FunctionalData], titles: Sequence[str], scale: float
) -> None:
    for variable, row in enumerate(rows):
        if is_image(found[0].variable(variable)):
            changes = np.array([mode.rows[1] - mode.rows[0] for mode in found])
            shown = [f"{title}, + {scale:g} sd" for title in titles]
            draw_images(row, found[0].with_rows(changes), variable, shown, signed=True)
            continue
        for panel, mode, title in zip(row, found, titles, strict=True):
            _draw_lines(panel, mode.variable(variable), _mode_entries(scale))
            set_title(panel, literal(title))
            name_panel(panel, mode, variable)


def draw_modes(
    ax: AxesLike, found: Sequence[FunctionalData], titles: Sequence[str], scale: float
) -> Drawn:
    """Draw triples of curves (mean, plus, minus), with a row of panels for each variable."""
    rows = panel_rows(ax, [len(found)] * found[0].n_variables)
    _draw_rows(rows, found, titles, scale)
    add_legend(np.concatenate(rows), _mode_entries(scale))
    return np.concatenate(rows)


def _draw_cycle(ax: Axes, mode: FunctionalData, pair: Sequence[int | str], scale: float) -> None:
    across, up, points = cycle_points(mode, pair)
    for x, y, like in zip(across(points), up(points), _mode_entries(scale), strict=True):
        ax.plot(x, y, color=like.get_color(), ls=like.get_linestyle(), lw=LINE_WIDTH)
    # Spokes join the three curves at equal times, which the cycles alone do not show.
    times = np.linspace(points[0], points[-1], _SPOKES, endpoint=False)
    ax.plot(across(times)[1:], up(times)[1:], color=MUTED, linewidth=0.6, zorder=1)
    ax.plot(across(points[0])[0], up(points[0])[0], "o", color=INK, markersize=5)
    name_cycle(ax, mode, pair)

"""The components of a fit, as curves."""

from typing import Any

import numpy as np

from fdabridge.pca import as_decomposition
from fdabridge.pca.bootstrap import Bootstrap
from fdabridge.plot.axes import name_panel, panels, returned
from fdabridge.plot.clocks import positions
from fdabridge.plot.images import draw_surfaces
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.sampling import shared_points
from fdabridge.plot.selection import chosen_components, component_name, room_for
from fdabridge.plot.style import (
    BAND_ALPHA,
    BLUE,
    DASHES,
    INK,
    LINE_WIDTH,
    RED,
    colours,
    set_title,
    zero_line,
)
from fdabridge.spaces import ProductGrid


def components(fit: Any, which: Any = None, *, ax: Any = None) -> Any:
    """Draw components together, with one panel for each variable.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
    which : int or sequence of int, optional
        How many components, or their numbers from 1. The first four by default.
    ax : Axes or sequence of Axes, optional
    """
    fit = as_decomposition(fit)
    chosen = chosen_components(fit, which, 4)
    curves, names = fit.components[chosen], [component_name(fit, at) for at in chosen]
    if isinstance(curves.space, ProductGrid):
        return draw_surfaces(ax, curves, names, signed=True)
    points, clock = shared_points(curves)
    values, axes = np.atleast_3d(curves(points)), panels(ax, curves.n_variables)
    looks = [
        {"color": colour, "linestyle": DASHES[at % len(DASHES)]}
        for at, colour in enumerate(colours(len(chosen)))
    ]
    for variable, panel in enumerate(axes):
        x = positions(panel.xaxis, clock, points)
        for row, look in zip(values[:, :, variable], looks, strict=True):
            panel.plot(x, row, linewidth=LINE_WIDTH, **look)
        zero_line(panel)
        name_panel(panel, curves, variable, "Component")
    handles = [
        entry(name, look["color"], linestyle=look["linestyle"])
        for name, look in zip(names, looks, strict=True)
    ]
    add_legend(axes, handles)
    return returned(axes)


def modes(fit: Any, which: Any = None, *, scale: float = 2.0, ax: Any = None) -> Any:
    """Draw the mean, plus and minus ``scale`` standard deviations of each component.

    Each component has a panel, and each variable a row. The rest is as in `components`.
    """
    fit = as_decomposition(fit)
    variables = fit.mean.n_variables
    chosen = chosen_components(fit, which, room_for(ax, variables, 4 if variables == 1 else 3))
    deviations = np.diag(scale * np.sqrt(fit.eigenvalues))[chosen]
    shifts = fit.inverse_transform(deviations) - fit.inverse_transform(0 * deviations)
    if isinstance(fit.mean.space, ProductGrid):
        titles = [f"{component_name(fit, at)}, + {scale:g} sd" for at in chosen]
        return draw_surfaces(ax, shifts, titles, signed=True)
    points, clock = shared_points(fit.mean)
    mean, steps = np.atleast_3d(fit.mean(points))[0], np.atleast_3d(shifts(points))
    axes = panels(ax, variables * len(chosen), len(chosen) if variables > 1 else None)
    lines = [
        ("mean", 0, INK, "-"),
        (f"+ {scale:g} sd", 1, RED, "--"),
        (f"− {scale:g} sd", -1, BLUE, ":"),
    ]
    for place, panel in enumerate(axes):
        variable, column = divmod(place, len(chosen))
        x = positions(panel.xaxis, clock, points)
        rows = np.array(
            [mean[:, variable] + line[1] * steps[column, :, variable] for line in lines]
        )
        for row, (_, _, colour, dashes) in zip(rows, lines, strict=True):
            panel.plot(x, row, color=colour, linestyle=dashes, linewidth=LINE_WIDTH)
        set_title(panel, component_name(fit, chosen[column]))
        name_panel(panel, fit.mean, variable)
    add_legend(axes, [entry(name, colour, linestyle=dashes) for name, _, colour, dashes in lines])
    return returned(axes)


def bands(
    result: Bootstrap,
    which: Any = None,
    *,
    level: float = 0.95,
    simultaneous: bool = False,
    ax: Any = None,
) -> Any:
    """Draw each component with its bootstrap band. ``result`` is what `bootstrap` returns."""
    if not isinstance(result, Bootstrap):
        raise ValueError(f"plot.bands needs the result of fdabridge.bootstrap, not {result!r}.")
    fit = result.fit
    variables = fit.mean.n_variables
    chosen = chosen_components(fit, which, room_for(ax, variables, 4))
    points, clock = shared_points(fit.components)
    limits = result.bands(points, level, simultaneous=simultaneous)
    middle, lower, upper = map(np.atleast_3d, (fit.components(points), *limits))
    axes = panels(ax, variables * len(chosen), len(chosen) if variables > 1 else None)
    for place, panel in enumerate(axes):
        variable, column = divmod(place, len(chosen))
        x = positions(panel.xaxis, clock, points)
        rows = np.array([side[chosen[column], :, variable] for side in (middle, lower, upper)])
        panel.fill_between(x, *rows[1:], color=BLUE, alpha=BAND_ALPHA, linewidth=0)
        panel.plot(x, rows[0], color=BLUE, linewidth=LINE_WIDTH)
        zero_line(panel)
        set_title(panel, component_name(fit, chosen[column]))
        name_panel(panel, fit.components, variable, "Component")
    kind = f"{level:.0%} {'simultaneous' if simultaneous else 'pointwise'}"
    add_legend(axes, [entry(kind, BLUE, linewidth=7, alpha=BAND_ALPHA)])
    return returned(axes)

"""How a sample of curves spreads."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdabridge.data import Bivariate, FunctionalData
from fdabridge.depths import functional_boxplot
from fdabridge.pca import as_decomposition
from fdabridge.plot.axes import add_colourbar, name_panel, panels, returned, single
from fdabridge.plot.clocks import positions
from fdabridge.plot.groups import one_group
from fdabridge.plot.images import draw_map
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.lines import draw_paths
from fdabridge.plot.sampling import interval
from fdabridge.plot.style import BLUE, INK, RED, colour_scale, literal

_MOST_POINTS = 400


def covariance(obj: Any, *, correlation: bool = False, ax: Any = None) -> Axes:
    """Draw the covariance surface of curves, the one that a fit implies, or a `Bivariate`."""
    if not isinstance(obj, FunctionalData | Bivariate):
        fit = as_decomposition(obj)
        shapes = fit.inverse_transform(
            np.diag(np.sqrt(fit.eigenvalues))
        ).coefs - fit.centre.reshape(fit.mean.shape)
        obj = Bivariate(
            np.tensordot(shapes, shapes, (0, 0)), fit.mean.space, fit.mean.space, fit.mean.names
        )
    if obj.coefs.ndim != 2:
        raise ValueError("A covariance plot shows one variable: select it with .variable(...).")
    spaces = [obj.space] * 2 if isinstance(obj, FunctionalData) else [obj.first, obj.second]
    first, second = (interval(space).sample_points() for space in spaces)
    first, second = (
        p[np.unique(np.linspace(0, len(p) - 1, _MOST_POINTS).astype(int))] for p in (first, second)
    )
    if isinstance(obj, FunctionalData):
        obj.require_finite("a covariance")
        obj = (obj.to(first) if obj.space.size > _MOST_POINTS else obj).covariance()
    values, ax = obj(first, second), single(ax)
    if correlation:
        deviations = np.sqrt(np.where(np.diagonal(values) > 0, np.diagonal(values), np.nan))
        values = values / np.outer(deviations, deviations)
    x = positions(ax.xaxis, interval(spaces[0]).clock, first)
    y = positions(ax.yaxis, interval(spaces[1]).clock, second)
    mesh = draw_map(ax, x, y, values, **colour_scale(values, signed=bool(np.nanmin(values) < 0)))
    add_colourbar(mesh, ax, "Correlation" if correlation else "Covariance")
    if obj.names.argument:
        ax.set(xlabel=literal(obj.names.argument), ylabel=literal(obj.names.argument))
    ax.set_box_aspect(1)
    return ax


def boxplot(
    data: FunctionalData, method: str = "modified_band", *, ax: Any = None, **options: Any
) -> Any:
    """Draw the functional boxplot. ``method`` and ``options`` are `functional_boxplot`'s."""
    box = functional_boxplot(data, method, **options)
    axes = panels(ax, data.n_variables)
    rows = np.atleast_3d(np.array([box.median, *box.central, *box.whiskers]))
    count = int(box.outliers.sum())
    for variable, panel in enumerate(axes):
        x, own = (
            positions(panel.xaxis, interval(data.space).clock, box.points),
            rows[:, :, variable],
        )
        panel.fill_between(x, own[1], own[2], color=BLUE, alpha=0.35, linewidth=0)
        panel.plot(x, own[3:].T, color=BLUE, linewidth=1)
        panel.plot(x, own[0], color=INK, linewidth=2, zorder=3)
        if count:
            outlying = np.atleast_3d(data[box.outliers](box.points))[:, :, variable]
            paths = np.stack(np.broadcast_arrays(x, outlying), axis=-1)
            draw_paths(
                panel,
                paths,
                one_group(1, RED).colours.repeat(count, 0),
                linestyle="--",
                linewidth=0.9,
            )
            own = np.vstack([own, outlying])
        name_panel(panel, data, variable)
    handles = [
        entry("median", INK, linewidth=2),
        entry("deepest half", BLUE, linewidth=7, alpha=0.35),
        entry("all but outliers", BLUE, linewidth=1),
    ]
    if count:
        named = data.labels is not None and count <= 3
        text = (
            ", ".join(map(str, np.compress(box.outliers, data.labels)))
            if named
            else f"outliers ({count})"
        )
        handles.append(entry(text, RED, linestyle="--", linewidth=0.9))
    add_legend(axes, handles)
    return returned(axes)

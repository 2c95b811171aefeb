"""How a sample of curves spreads."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from fdabridge.data import Bivariate, FunctionalData
from fdabridge.data.hints import CurvesLike
from fdabridge.depths import functional_boxplot
from fdabridge.pca import Decomposition
from fdabridge.plot.axes import add_colourbar, name_panel, panels, returned, variable_name
from fdabridge.plot.clocks import positions
from fdabridge.plot.groups import one_group
from fdabridge.plot.hints import AxesLike, Drawn, FitLike
from fdabridge.plot.images import draw_map
from fdabridge.plot.inputs import levels_of, sample_of
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.lines import draw_paths
from fdabridge.plot.sampling import interval, variables
from fdabridge.plot.selection import titled
from fdabridge.plot.style import BLUE, INK, RED, colour_scale, label_text, literal, set_title

_MOST_POINTS = 400


def covariance(
    obj: FitLike | CurvesLike, *, correlation: bool = False, ax: AxesLike = None
) -> Drawn:
    """Draw the covariance surface of curves, or the one that a fit implies.

    Parameters
    ----------
    obj : FunctionalData, result, fit or Bivariate
        Each variable and level has a panel.
    correlation : bool
        Whether to draw correlations instead.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    if isinstance(obj, Bivariate):
        if obj.coefs.ndim != 2:
            raise ValueError("This covariance has several variables: plot their curves instead.")
        shown = [("", obj)]
    elif isinstance(curves := getattr(obj, "data", obj), FunctionalData):
        shown = _by_variable("", curves)
    else:
        shown = [
            (title, Bivariate(own.coefs.T @ own.coefs, own.space, own.space, own.names))
            for level in levels_of(obj)
            for title, own in _by_variable(level.title, _factors(level.fit))
        ]
    axes = panels(ax, len(shown))
    for panel, (title, own) in zip(axes, shown, strict=True):
        _draw_covariance(panel, own, correlation)
        set_title(panel, title)
    return returned(axes)


def _factors(fit: Decomposition) -> FunctionalData:
    """Return curves whose products add up to the covariance that a fit implies."""
    root = np.diag(np.sqrt(fit.eigenvalues))
    if fit.rotation is not None and fit.unrotated_eigenvalues is not None:
        # Rotated scores are correlated.
        root = np.sqrt(fit.unrotated_eigenvalues)[:, None] * fit.rotation
    return fit.mean.with_rows(fit.inverse_transform(root).rows - fit.centre, labels=None)


def _by_variable(level: str, data: FunctionalData) -> list[tuple[str, Any]]:
    if data.n_variables == 1:
        return [(level, data.variable(0))]
    names = (variable_name(data.names, position) for position in range(data.n_variables))
    return [(titled(level, name), own) for name, own in zip(names, variables(data), strict=True)]


def _draw_covariance(ax: Axes, obj: FunctionalData | Bivariate, correlation: bool) -> None:
    spaces = [obj.space] * 2 if isinstance(obj, FunctionalData) else [obj.first, obj.second]
    first, second = (interval(space).sample_points() for space in spaces)
    first, second = (
        p[np.unique(np.linspace(0, len(p) - 1, _MOST_POINTS).astype(int))] for p in (first, second)
    )
    if isinstance(obj, FunctionalData):
        obj.require_finite("a covariance")
        obj = (obj.to(first) if obj.space.size > _MOST_POINTS else obj).covariance()
    values = obj(first, second)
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


def boxplot(
    data: CurvesLike, method: str = "modified_band", *, ax: AxesLike = None, **options: Any
) -> Drawn:
    """Draw the functional boxplot.

    Parameters
    ----------
    data : FunctionalData or result
        The curves.
    method : str
        The depth that orders them, as in `functional_boxplot`.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.
    **options
        Further arguments of `functional_boxplot`.

    Returns
    -------
    Axes or array of Axes
        A panel for each variable.
    """
    # The boxplot refuses any other kind of sample.
    data = cast(FunctionalData, sample_of(data, "boxplot"))
    box = functional_boxplot(data, method, **options)
    axes = panels(ax, data.n_variables)
    rows = np.atleast_3d(np.array([box.median, *box.central, *box.whiskers]))
    count = int(box.outliers.sum())
    for variable, panel in enumerate(axes):
        x, own = (
            positions(panel.xaxis, interval(data.variable(variable).space).clock, box.points),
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
        name_panel(panel, data, variable)
    handles = [
        entry("median", INK, linewidth=2),
        entry("deepest half", BLUE, linewidth=7, alpha=0.35),
        entry("all but outliers", BLUE, linewidth=1),
    ]
    if count:
        text = (
            ", ".join(map(label_text, np.compress(box.outliers, data.labels)))
            if data.labels is not None and count <= 3
            else f"outliers ({count})"
        )
        handles.append(entry(text, RED, linestyle="--", linewidth=0.9))
    add_legend(axes, handles, beside=True)
    return returned(axes)

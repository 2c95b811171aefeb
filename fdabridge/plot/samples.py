"""Samples of curves."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.plot.axes import name_axes, name_panel, panels, returned, single
from fdabridge.plot.clocks import positions
from fdabridge.plot.groups import Groups, as_groups, one_group
from fdabridge.plot.images import draw_surfaces
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.lines import draw_dots, draw_paths, draw_sample, is_crowded
from fdabridge.plot.sampling import drawn_values, interval, require_drawable, variables
from fdabridge.plot.style import PALETTE, literal, set_title
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, ProductGrid

_MOST_SURFACES = 16


def curves(
    data: Any,
    groups: Any = None,
    *,
    means: bool | None = None,
    density: bool | None = None,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Draw curves, coloured by group, with one panel for each variable.

    Parameters
    ----------
    data : FunctionalData, IrregularData, SmoothResult or Basis
        Missing values leave gaps. A `SmoothResult` of up to eight curves also shows its
        observations. Surfaces on a `ProductGrid` get a panel each.
    groups : sequence, Series or dict, optional
        One value for each curve. Categories get a legend, and more than twelve distinct numbers or
        dates a colour bar. A dict, or a Series indexed by the curves' labels, is matched by label.
    means : bool, optional
        Whether to add each group's mean as a bold line. By default, where a density shows groups.
    density : bool, optional
        Whether to shade each pixel by the number of curves through it, in place of drawing lines.
        By default, above 500 curves, and for fewer that are very long.
    ax : Axes or sequence of Axes, optional
    **style
        Properties of the lines, such as ``color``, ``alpha``, ``linestyle`` and ``label``.

    Returns
    -------
    Axes, or a flat array of them
    """
    style = normalize_kwargs(style, Line2D)
    data, source = _sample_and_source(data)
    if isinstance(data, IrregularData):
        if means or density:
            raise ValueError("Irregular curves have no pointwise mean or density: use SparseFPCA.")
        return _irregular_curves(data, groups, ax, style)
    require_drawable(data)
    if isinstance(data.space, ProductGrid):
        return _surfaces(data, groups, ax)
    space = interval(data.space)
    given = _given_groups(data, groups, style)
    dense = is_crowded(data) if density is None else density
    if means is None:
        means = dense and given is not None and 0 < len(given.names) <= len(PALETTE)
    if means and given is not None and given.scale is not None:
        raise ValueError("Means need groups that are categories. Bin the values, as pd.cut does.")
    axes = panels(ax, data.n_variables)
    colouring, handles = _colouring(data, given, axes[0], style)
    for variable, (panel, sample) in enumerate(zip(axes, variables(data), strict=True)):
        x = positions(panel.xaxis, space.clock, space.sample_points())
        draw_sample(
            panel,
            x,
            sample,
            colouring,
            dense,
            **({"alpha": 0.3} if means and not dense else {}) | style,
        )
        if means:
            _draw_means(panel, x, sample, given or one_group(len(data), colouring.colours[0]))
        if source is not None:
            _draw_observations(panel, source, variable, colouring)
        panel.set_xmargin(0.01)
        name_panel(panel, data, variable)
    if data.names.title:
        set_title(axes[0], literal(data.names.title))
    add_legend(axes, handles, colouring.title)
    colouring.add_scale(axes)
    return returned(axes)


def _sample_and_source(data: Any) -> tuple[FunctionalData | IrregularData, Any]:
    if isinstance(data, SmoothResult):
        return data.data, data.source if len(data.data) <= len(PALETTE) else None
    if isinstance(data, Basis):
        return FunctionalData(np.eye(data.size), data), None
    if not isinstance(data, FunctionalData | IrregularData):
        raise ValueError(
            f"plot.curves needs curves, not {type(data).__name__}. Wrap an array as "
            "FunctionalData(values, points), and a DataFrame with from_pandas."
        )
    return data, None


def _given_groups(data: Any, groups: Any, style: dict[str, Any]) -> Groups | None:
    if groups is None:
        return None
    if style.keys() & {"color", "label"}:
        raise ValueError("The groups set the colours and the legend: leave out color and label.")
    return as_groups(groups, len(data), data.labels)


def _colouring(
    data: Any, given: Groups | None, ax: Axes, style: dict[str, Any]
) -> tuple[Groups, list[Line2D]]:
    """Return the colours and the legend's entries. ``color`` and ``label`` leave the style."""
    colour, label = style.pop("color", None), style.pop("label", None)
    look = {key: style[key] for key in ("linestyle", "marker") if key in style}
    # Curves that are added to a plot go on through the palette.
    drawn = len(ax.lines) + len(ax.collections) + len(ax.artists)
    turn = drawn % len(PALETTE) or int(drawn > 0)
    if given is None and colour is None and label is None and len(data) <= len(PALETTE):
        palette = np.roll([one_group(1, colour).colours[0] for colour in PALETTE], -turn, axis=0)
        given = Groups(np.arange(len(data)), palette)
        if data.labels is not None:
            title = literal(data.names.sample) if data.names.sample and len(data) > 1 else None
            given = replace(given, names=tuple(data.labels), title=title)
    if given is None:
        given = one_group(len(data), PALETTE[turn] if colour is None else colour)
        given = replace(given, names=() if label is None else (label,))
    return given, [entry(name, given.colours[at], **look) for at, name in enumerate(given.names)]


def _draw_means(ax: Axes, x: FloatArray, sample: FunctionalData, groups: Groups) -> None:
    outline = [withStroke(linewidth=3.6, foreground="white")]
    for code in np.unique(groups.codes):
        member = (groups.codes == code)[:, None] & ~np.isnan(sample.coefs)
        with np.errstate(invalid="ignore"):
            mean = sample.coefs.sum(axis=0, where=member, dtype=float) / member.sum(axis=0)
        values = drawn_values(sample.adopt(mean[None], labels=None))[0]
        ax.plot(x, values, color=groups.colours[code], linewidth=2, path_effects=outline, zorder=3)


def _draw_observations(ax: Axes, source: Any, variable: int, groups: Groups) -> None:
    if isinstance(source, IrregularData):
        clock, points, values, owners = source.clock, source.points, source.values, source.subjects
    else:
        clock, values = source.space.clock, drawn_values(variables(source)[variable]).ravel()
        points = np.tile(source.space.points, len(source))
        owners = np.repeat(np.arange(len(source)), source.space.size)
    spots = np.column_stack([positions(ax.xaxis, clock, points), values])
    draw_dots(ax, spots, groups.colours[groups.codes[owners]])


def _irregular_curves(data: IrregularData, groups: Any, ax: Any, style: dict[str, Any]) -> Axes:
    given = _given_groups(data, groups, style)
    ax = single(ax)
    colouring, handles = _colouring(data, given, ax, style)
    spots = np.column_stack([positions(ax.xaxis, data.clock, data.points), data.values])
    paths = np.split(spots, data.offsets[1:-1])
    draw_paths(ax, paths, colouring.colours[colouring.codes], **style)
    _draw_observations(ax, data, 0, colouring)
    name_axes(ax, data.names)
    add_legend(ax, handles, colouring.title)
    colouring.add_scale(ax)
    return ax


def _surfaces(data: FunctionalData, groups: Any, ax: Any) -> Any:
    if groups is not None:
        raise ValueError("Surfaces cannot be coloured by group. Plot the mean of each group.")
    if len(data) > _MOST_SURFACES and ax is None:
        raise ValueError(
            f"Each of the {len(data)} surfaces needs its own panel. Select up to "
            f"{_MOST_SURFACES}, such as data[:9], or plot data.mean()."
        )
    return draw_surfaces(ax, data, range(len(data)) if data.labels is None else list(data.labels))

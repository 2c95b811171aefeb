"""Samples of curves."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import Estimator
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.hints import CurvesLike, Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.plot.axes import name_cycle, name_panel, panel_rows, panels, returned, single
from fdabridge.plot.clocks import positions
from fdabridge.plot.groups import Groups, as_groups, one_group
from fdabridge.plot.hints import AxesLike, Drawn, Grouping
from fdabridge.plot.images import draw_images
from fdabridge.plot.inputs import sample_of
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.lines import draw_dots, draw_paths, draw_sample, is_crowded
from fdabridge.plot.sampling import (
    cycle_points,
    drawn_values,
    interval,
    is_image,
    require_drawable,
    variables,
)
from fdabridge.plot.style import PALETTE, colours, literal, set_title
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, Grid
from fdabridge.spaces.operators import Derivative

_MOST_SURFACES = 16
# Up to this many curves each have a colour, and leave room for a legend among them.
_FEW = 12


def curves(
    data: CurvesLike | Basis | Record | Estimator,
    groups: Grouping = None,
    *,
    deriv: Derivative = 0,
    means: bool | None = None,
    density: bool | None = None,
    ax: AxesLike = None,
    **style: Any,
) -> Drawn:
    """Draw curves, coloured by group, with one panel for each variable.

    Parameters
    ----------
    data : FunctionalData, IrregularData, CombinedData, result, table or Basis
        Missing values leave gaps. Up to twelve curves each have a colour, and a `SmoothResult` of
        up to eight also shows its observations. Images get a panel each; beside curves, their mean.
    groups : sequence, Series or dict, optional
        One value for each curve. Categories get a legend, and more than twelve distinct numbers or
        dates a colour bar. A dict, or a Series indexed by the curves' labels, is matched by label.
    deriv : int or DifferentialOperator
        The derivative to draw.
    means : bool, optional
        Whether to add each group's mean as a bold line. By default, where a density shows groups.
    density : bool, optional
        Whether to shade each pixel by the number of curves through it, in place of drawing lines.
        By default, above 500 curves, and for fewer that are very long.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.
    **style
        Properties of the lines, such as ``color``, ``alpha``, ``linestyle`` and ``label``.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    style, sample = normalize_kwargs(style, Line2D), sample_of(data, "curves")
    parts = [_drawable(own, deriv, bool(means or density)) for own in variables(sample)]
    if all(map(is_image, parts)):
        return _surfaces(sample, groups, ax)
    source = data.source if isinstance(data, SmoothResult) else None
    few = len(sample) <= len(PALETTE) and deriv == 0
    sources = variables(source) if few and source is not None else None
    given = _given_groups(sample, groups, style)
    if means and given is not None and given.scale is not None:
        raise ValueError("Means need groups that are categories. Bin the values, as pd.cut does.")
    axes = panels(ax, len(parts))
    colouring, handles = _colouring(sample, given, axes[0], style)
    for variable, (panel, own) in enumerate(zip(axes, parts, strict=True)):
        if isinstance(own, IrregularData):
            spots = np.column_stack([positions(panel.xaxis, own.clock, own.points), own.values])
            paths = np.split(spots, own.offsets[1:-1])
            draw_paths(panel, paths, colouring.colours[colouring.codes], **style)
            _draw_observations(panel, own, colouring)
        elif is_image(own):
            draw_images([panel], own.mean(skipna=True), 0, ["mean"])
            continue
        else:
            _draw_whole(panel, own, colouring, given, means, density, style)
        if sources:
            _draw_observations(panel, sources[variable], colouring)
        name_panel(panel, sample, variable, _derivative_name(own.names.value, deriv, len(parts)))
    set_title(axes[0], literal(sample.names.title or ""))
    add_legend(axes, handles, colouring.title, beside=len(sample) > _FEW)
    colouring.add_scale(axes)
    return returned(axes)


def _drawable(data: Any, deriv: Derivative, pointwise: bool) -> FunctionalData | IrregularData:
    """Return one variable, or its derivative."""
    if isinstance(data, IrregularData):
        if pointwise or deriv != 0:
            raise ValueError(
                "Irregular curves have no pointwise mean, density or derivative: use SparseFPCA."
            )
        return data
    require_drawable(data)
    if deriv == 0:
        return data
    space = interval(data.space)
    grid = Grid(space.sample_points()).with_clock(space.clock)
    return data.adopt(data(grid.points, deriv), grid)


def _derivative_name(value: str | None, deriv: Derivative, count: int) -> str | None:
    if deriv == 0:
        return None
    name = f"Derivative {deriv}".removesuffix(" 1") if isinstance(deriv, Real) else "Operator"
    return f"{name} of {value}" if value and count == 1 else name


def _draw_whole(
    ax: Axes,
    sample: FunctionalData,
    colouring: Groups,
    given: Groups | None,
    means: bool | None,
    density: bool | None,
    style: dict[str, Any],
) -> None:
    space = interval(sample.space)
    dense = is_crowded(sample) if density is None else density
    if means is None:
        means = dense and given is not None and 0 < len(given.names) <= len(PALETTE)
    x = positions(ax.xaxis, space.clock, space.sample_points())
    faint = {"alpha": 0.3} if means and not dense else {}
    draw_sample(ax, x, sample, colouring, dense, **faint | style)
    if means:
        _draw_means(ax, x, sample, given or one_group(len(sample), colouring.colours[0]))
    ax.set_xmargin(0.01)


def cycle(
    data: CurvesLike,
    groups: Grouping = None,
    *,
    variables: Sequence[int | str] = (0, 1),
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw one variable of each curve against another. A dot marks where each starts.

    Parameters
    ----------
    data : FunctionalData or result
        Curves of two or more variables, on one domain.
    groups : sequence, Series or dict, optional
        What to colour the curves by, as in `curves`.
    variables : pair of int or str
        The variables across and up, by position or name.
    ax : Axes, optional
        Where to draw. By default a new figure is made.
    **style
        Properties of the lines, such as ``color`` and ``alpha``.

    Returns
    -------
    Axes
        The panel.
    """
    style, sample = normalize_kwargs(style, Line2D), sample_of(data, "cycle")
    across, up, points = cycle_points(sample, variables)
    assert isinstance(sample, FunctionalData)
    require_drawable(sample)
    given, ax = _given_groups(sample, groups, style), single(ax)
    colouring, handles = _colouring(sample, given, ax, style)
    paths = np.stack([across(points), up(points)], axis=-1)
    draw_paths(ax, paths, colouring.colours[colouring.codes], **style)
    draw_dots(ax, paths[:, 0], colouring.colours[colouring.codes])
    name_cycle(ax, sample, variables)
    add_legend(ax, handles, colouring.title, beside=len(sample) > _FEW)
    colouring.add_scale(ax)
    return ax


def _given_groups(data: Sample, groups: Grouping, style: dict[str, Any]) -> Groups | None:
    if groups is None:
        return None
    if style.keys() & {"color", "label"}:
        raise ValueError("The groups set the colours and the legend: leave out color and label.")
    return as_groups(groups, len(data), data.labels)


def _colouring(
    data: Sample, given: Groups | None, ax: Axes, style: dict[str, Any]
) -> tuple[Groups, list[Line2D]]:
    """Return the colours and the legend's entries. ``color`` and ``label`` leave the style."""
    colour, label = style.pop("color", None), style.pop("label", None)
    look = {key: style[key] for key in ("linestyle", "marker") if key in style}
    # Curves that are added to a plot go on through the palette.
    drawn = len(ax.lines) + len(ax.collections) + len(ax.artists)
    first = drawn % len(PALETTE) or int(drawn > 0)
    if given is None and colour is None and label is None and len(data) <= _FEW:
        palette = np.roll(to_rgba_array(colours(max(len(data), len(PALETTE)))), -first, axis=0)
        given = Groups(np.arange(len(data)), palette)
        if data.labels is not None:
            title = literal(data.names.sample) if data.names.sample and len(data) > 1 else None
            given = replace(given, names=tuple(data.labels), title=title)
    if given is None:
        given = one_group(len(data), PALETTE[first] if colour is None else colour)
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


def _draw_observations(ax: Axes, source: FunctionalData | IrregularData, groups: Groups) -> None:
    if isinstance(source, IrregularData):
        clock, points, values, owners = source.clock, source.points, source.values, source.subjects
    else:
        clock, values = interval(source.space).clock, drawn_values(source).ravel()
        points = np.tile(source.points, len(source))
        owners = np.repeat(np.arange(len(source)), source.space.size)
    spots = np.column_stack([positions(ax.xaxis, clock, points), values])
    draw_dots(ax, spots, groups.colours[groups.codes[owners]])


def _surfaces(data: Sample, groups: Grouping, ax: AxesLike) -> Drawn:
    assert isinstance(data, FunctionalData)
    if groups is not None:
        raise ValueError("Surfaces cannot be coloured by group. Plot the mean of each group.")
    if len(data) > _MOST_SURFACES and ax is None:
        raise ValueError(
            f"Each of the {len(data)} surfaces needs its own panel. Select up to "
            f"{_MOST_SURFACES}, such as data[:9], or plot data.mean()."
        )
    rows = panel_rows(ax, [len(data)] * data.n_variables)
    titles = list(range(len(data)) if data.labels is None else data.labels)
    for variable, row in enumerate(rows):
        draw_images(row, data, variable, titles)
    return returned(np.concatenate(rows))

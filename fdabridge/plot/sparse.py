"""Subjects that are seen at a few times each."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from fdabridge.pca import as_decomposition
from fdabridge.pca.latent.model import Model, as_subjects
from fdabridge.plot.axes import add_colourbar, name_axes, panels, returned, single
from fdabridge.plot.clocks import positions
from fdabridge.plot.images import draw_map
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.sampling import shared_points
from fdabridge.plot.style import (
    BAND_ALPHA,
    BLUE,
    INK,
    LINE_WIDTH,
    MUTED,
    SEQUENTIAL,
    literal,
    set_title,
)

_BINS = 60


def trajectories(
    fit: Any,
    data: Any,
    subjects: Any = None,
    *,
    level: float = 0.95,
    simultaneous: bool = False,
    ax: Any = None,
) -> Any:
    """Draw subjects' observations with their fitted curves and bands, one a panel.

    ``fit`` is a `SparseFPCA`. ``subjects`` selects from ``data`` by position or text label; by
    default they are the first six.
    """
    fit = as_decomposition(fit)
    if not isinstance(fit.scoring, Model):
        raise ValueError("plot.trajectories needs a SparseFPCA fit, which knows its uncertainty.")
    data = as_subjects(data)[
        slice(6 if ax is None else np.size(ax)) if subjects is None else subjects
    ]
    points, clock = shared_points(fit.mean)
    lower, upper = fit.scoring.bands(data, points, level, simultaneous)
    axes = panels(ax, len(data))
    for panel, subject, low, high in zip(axes, data, lower, upper, strict=True):
        x = positions(panel.xaxis, clock, points)
        panel.fill_between(x, low, high, color=BLUE, alpha=BAND_ALPHA, linewidth=0)
        panel.plot(x, fit.mean(points)[0], color=MUTED, linestyle="--", linewidth=1)
        panel.plot(x, (low + high) / 2, color=BLUE, linewidth=LINE_WIDTH)
        panel.plot(
            positions(panel.xaxis, clock, subject.points),
            subject.values,
            "o",
            color=INK,
            markersize=4,
        )
        set_title(panel, literal(f"{data.names.sample or 'Subject'} {subject.labels[0]}"))
        name_axes(panel, data.names)
        if ax is None and panel is not axes[0]:
            panel.sharey(axes[0])
    axes[0].autoscale()
    handles = [
        entry("fitted", BLUE),
        entry(f"{level:.0%} band", BLUE, linewidth=7, alpha=BAND_ALPHA),
        entry("mean", MUTED, linestyle="--", linewidth=1),
    ]
    add_legend(axes, handles)
    return returned(axes)


def design(data: Any, *, ax: Any = None) -> Axes:
    """Draw how often two times are seen in one subject. Where none are, a covariance is a guess."""
    from scipy import sparse

    data, ax = as_subjects(data), single(ax)
    times, cells = np.unique(data.points, return_inverse=True)
    if len(times) > _BINS:
        edges = np.linspace(*data.domain, _BINS + 1)
        times, cells = (edges[1:] + edges[:-1]) / 2, np.searchsorted(edges[1:-1], data.points)
    visits = sparse.csr_array(
        (np.ones(len(cells)), (data.subjects, cells)), (len(data), len(times))
    )
    pairs = (visits.T @ visits).toarray() - np.diag(visits.sum(axis=0))
    x, y = (positions(axis, data.clock, times) for axis in (ax.xaxis, ax.yaxis))
    norm = LogNorm(1, pairs.max()) if pairs.max() > 100 else None
    mesh = draw_map(ax, x, y, np.where(pairs > 0, pairs, np.nan), cmap=SEQUENTIAL, norm=norm)
    add_colourbar(mesh, ax, "Pairs of observations")
    name_axes(ax, data.names._replace(value=data.names.argument))
    ax.set_box_aspect(1)
    return ax

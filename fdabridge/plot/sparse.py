"""Subjects that are seen at a few times each, or on several occasions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from scipy import sparse

from fdabridge._utils.hints import CurveKey
from fdabridge.data.hints import CurvesLike
from fdabridge.data.irregular import IrregularData
from fdabridge.pca.latent import ConditionalExpectation, MultilevelFit, as_subjects
from fdabridge.plot.axes import (
    add_colourbar,
    name_axes,
    name_panel,
    panel_rows,
    panels,
    returned,
    variable_name,
)
from fdabridge.plot.clocks import positions
from fdabridge.plot.hints import AxesLike, Drawn, FitLike, Grouping
from fdabridge.plot.images import draw_map
from fdabridge.plot.inputs import (
    Sample,
    chosen_curves,
    curve_title,
    fit_of,
    observed,
    result_of,
    sample_of,
)
from fdabridge.plot.legends import add_legend, band_entry, entry
from fdabridge.plot.lines import draw_band, draw_observed
from fdabridge.plot.sampling import shared_points, variables
from fdabridge.plot.selection import room_for
from fdabridge.plot.style import BLUE, INK, MUTED, SEQUENTIAL, colours, literal, set_title

_BINS = 60
_MEAN: dict[str, Any] = {"linestyle": "--", "linewidth": 1}


def trajectories(
    fit: FitLike,
    data: CurvesLike,
    subjects: CurveKey | None = None,
    *,
    level: float = 0.95,
    simultaneous: bool = False,
    noise: bool = False,
    groups: Grouping = None,
    visits: Grouping = None,
    ax: AxesLike = None,
) -> Drawn:
    """Draw subjects' observations with their fitted curves and bands, one subject a panel.

    Parameters
    ----------
    fit : SparseFPCA, MultilevelFPCA, or the result of either
        With several levels, each curve of a subject is drawn, and no band.
    data : IrregularData, FunctionalData or CombinedData
        The observations. Each variable has a row of panels.
    subjects : int, str, slice or sequence, optional
        The subjects to draw, by position or text label. The first few by default.
    level : float
        The coverage of the bands.
    simultaneous : bool
        Whether a band holds the whole curve.
    noise : bool
        Whether a band is for a new measurement, and not for the curve.
    groups, visits : sequence, optional
        For several levels, the subject and visit of each curve, as they were given to ``fit``.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels, row by row.
    """
    sample, result = sample_of(data, "trajectories"), result_of(fit)
    default = room_for(ax, sample.n_variables, 6 if sample.n_variables == 1 else 3)
    if isinstance(result, MultilevelFit):
        return _repeated_curves(result, sample, groups, visits, subjects, default, ax)
    mean, model = fit_of(fit).mean, fit_of(fit).scoring
    if not isinstance(model, ConditionalExpectation):
        raise ValueError(
            "plot.trajectories needs a SparseFPCA fit, which knows its uncertainty. For any other, "
            "use plot.fitted."
        )
    chosen = chosen_curves(sample, subjects, default)
    curves = model.trajectories(sample[chosen])
    rows = panel_rows(ax, [len(chosen)] * curves.n_variables, share=True)
    for variable, row in enumerate(rows):
        points, clock = shared_points(mean.variable(variable))
        lower, upper = model.bands(sample[chosen], points, level, simultaneous, noise, variable)
        middle = curves.variable(variable)(points)
        # The data may list their variables in another order than the fit.
        given = sample.names.variables or ()
        name = curves.direct_sum.names[variable]
        for at, (panel, position) in enumerate(zip(row, chosen, strict=True)):
            x = positions(panel.xaxis, clock, points)
            panel.plot(x, mean.variable(variable)(points)[0], color=MUTED, **_MEAN)
            draw_band(panel, x, lower[at], middle[at], upper[at])
            if name in given or not given or len(rows) == 1:
                seen = observed(sample, position, given.index(name) if name in given else variable)
                draw_observed(panel, positions(panel.xaxis, clock, seen.points), seen.values)
            set_title(panel, literal(curve_title(sample, position, "Subject")))
            name_panel(panel, curves, variable)
    band = band_entry(f"{100 * level:g}% {'prediction' if noise else 'band'}")
    add_legend(np.concatenate(rows), [entry("fitted", BLUE), band, entry("mean", MUTED, **_MEAN)])
    return returned(np.concatenate(rows))


def _repeated_curves(
    fit: MultilevelFit,
    sample: Sample,
    groups: Grouping,
    visits: Grouping,
    which: CurveKey,
    default: int,
    ax: AxesLike,
) -> Drawn:
    if groups is None:
        raise ValueError("With several levels, give the subject of each curve as groups=.")
    owners = fit.scores(sample, groups, visits).subjects.codes
    curves = fit.trajectories(sample, groups, "curve", visits)
    subjects = fit.trajectories(sample, groups, "subject", visits)
    subjects = subjects.replace(names=subjects.names._replace(sample=None))
    chosen = chosen_curves(subjects, which, default)
    rows = panel_rows(ax, [len(chosen)] * curves.n_variables, share=True)
    for variable, row in enumerate(rows):
        own = curves.variable(variable)
        points, clock = shared_points(own)
        for panel, subject in zip(row, chosen, strict=True):
            x, members = positions(panel.xaxis, clock, points), np.flatnonzero(owners == subject)
            panel.plot(x, fit.between.mean.variable(variable)(points)[0], color=MUTED, **_MEAN)
            for position, colour in zip(members.tolist(), colours(len(members)), strict=True):
                seen = observed(sample, position, variable)
                draw_observed(
                    panel, positions(panel.xaxis, clock, seen.points), seen.values, colour
                )
                panel.plot(x, own[position](points)[0], color=colour, linewidth=1)
            panel.plot(x, subjects.variable(variable)[subject](points)[0], color=INK, linewidth=2)
            set_title(panel, literal(curve_title(subjects, subject, "Subject")))
            name_panel(panel, curves, variable)
    handles = [
        entry("subject", INK, linewidth=2),
        entry("its curves", BLUE, linewidth=1),
        entry("mean", MUTED, **_MEAN),
    ]
    add_legend(np.concatenate(rows), handles)
    return returned(np.concatenate(rows))


def design(data: CurvesLike, *, ax: AxesLike = None) -> Drawn:
    """Draw how often two times are seen in one subject. Where none are, a covariance is a guess.

    Parameters
    ----------
    data : IrregularData, FunctionalData with gaps, or CombinedData
        The observations.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        A panel for each variable.
    """
    sample = sample_of(data, "design")
    axes = panels(ax, sample.n_variables)
    for variable, (panel, own) in enumerate(zip(axes, variables(sample), strict=True)):
        _draw_pairs(panel, as_subjects(own))
        if len(axes) > 1:
            set_title(panel, variable_name(sample.names, variable))
    return returned(axes)


def _draw_pairs(ax: Axes, data: IrregularData) -> None:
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

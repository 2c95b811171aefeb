"""The mean and the components of a fit, within their bands."""

from typing import NamedTuple, cast

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import Estimator
from fdabridge.pca import Decomposition
from fdabridge.pca.bootstrap import Bootstrap
from fdabridge.pca.latent import ConditionalExpectation
from fdabridge.plot.axes import name_panel, panel_rows, returned
from fdabridge.plot.clocks import positions
from fdabridge.plot.hints import AxesLike, Drawn, Which
from fdabridge.plot.inputs import fit_of
from fdabridge.plot.legends import add_legend, band_entry
from fdabridge.plot.lines import draw_band
from fdabridge.plot.sampling import shared_points
from fdabridge.plot.selection import chosen_components, component_name, room_for
from fdabridge.plot.style import literal, set_title, zero_line


class _Band(NamedTuple):
    lower: FloatArray
    middle: FloatArray
    upper: FloatArray


def bands(
    result: Bootstrap | Estimator,
    which: Which = None,
    *,
    level: float = 0.95,
    simultaneous: bool = False,
    ax: AxesLike = None,
) -> Drawn:
    """Draw each component within its confidence band, with a row of panels for each variable.

    Parameters
    ----------
    result : Bootstrap or SparseFPCA
        What `bootstrap` returned, or a sparse fit, whose mean is drawn first.
    which : int or sequence of int, optional
        How many components, or their numbers from 1. The first few by default.
    level : float
        The coverage.
    simultaneous : bool
        Whether a band holds whole curves. This needs a `Bootstrap`.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels, row by row.
    """
    fit = fit_of(result)
    model = None if isinstance(result, Bootstrap) else _latent_model(fit, simultaneous)
    count, first = fit.mean.n_variables, int(model is not None)
    chosen = chosen_components(fit, which, max(1, room_for(ax, count, 4 - (count > 1)) - first))
    rows = panel_rows(ax, [first + len(chosen)] * count)
    for variable, row in enumerate(rows):
        curves = fit.components.variable(variable)
        points, clock = shared_points(curves)
        if model is None:
            limits = cast(Bootstrap, result).bands(
                points, level, simultaneous=simultaneous, variable=variable
            )
        else:
            limits = model.component_bands(points, level, variable)
            lower, upper = model.mean_bands(points, level, variable)
            mean = fit.mean.variable(variable)(points)[0]
            draw_band(row[0], positions(row[0].xaxis, clock, points), lower, mean, upper)
            set_title(row[0], "Mean")
            name_panel(row[0], fit.mean, variable)
        band = _Band(limits[0], curves(points), limits[1])
        for panel, position in zip(row[first:], chosen, strict=True):
            draw_band(
                panel, positions(panel.xaxis, clock, points), *(own[position] for own in band)
            )
            zero_line(panel)
            set_title(panel, literal(component_name(fit, position)))
            name_panel(panel, fit.components, variable, "Component")
    axes = np.concatenate(rows)
    add_legend(
        axes, [band_entry(f"{100 * level:g}% {'simultaneous' if simultaneous else 'pointwise'}")]
    )
    return returned(axes)


def _latent_model(fit: Decomposition, simultaneous: bool) -> ConditionalExpectation:
    if simultaneous or not isinstance(fit.scoring, ConditionalExpectation):
        raise ValueError(
            "plot.bands needs the result of fdabridge.bootstrap; a SparseFPCA fit has pointwise "
            "bands of its own."
        )
    return fit.scoring

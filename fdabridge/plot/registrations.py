"""Curves before and after registration, their warps, and modes of amplitude and phase."""

import numpy as np
from matplotlib.axes import Axes

from fdabridge._utils.hints import Estimator
from fdabridge.data import FunctionalData, Names
from fdabridge.pca.phase import AmplitudePhase
from fdabridge.plot.axes import panels, returned, single
from fdabridge.plot.clocks import positions, shift
from fdabridge.plot.fits import draw_modes
from fdabridge.plot.hints import AxesLike, Drawn, Grouping, Which
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.samples import curves
from fdabridge.plot.sampling import shared_points
from fdabridge.plot.selection import chosen_components, component_name, room_for
from fdabridge.plot.style import INK, LINE_WIDTH, literal, set_title
from fdabridge.registration import Warps
from fdabridge.registration.result import RegistrationResult, as_registration


def registration(
    result: RegistrationResult | Estimator, groups: Grouping = None, *, ax: AxesLike = None
) -> Drawn:
    """Draw curves before and after registration, each with their mean.

    Parameters
    ----------
    result : RegistrationResult or Registration
        What `register` returned, a fitted estimator, or a registration from R.
    groups : array of shape (curves,), optional
        What to colour the curves by.
    ax : array of Axes, optional
        Two for each variable. By default a new figure is made.

    Returns
    -------
    array of Axes
        Before and after, for each variable in turn.
    """
    result = as_registration(result)
    before = result.source or result.warps.inverse().apply(result.data)
    axes = panels(ax, 2 * before.n_variables, 2)
    titles = f"Before ({result.phase_share:.0%} phase)", "Registered"
    for variable, pair in enumerate(axes.reshape(-1, 2)):
        for panel, sample, title in zip(pair, (before, result.data), titles, strict=True):
            own = sample.variable(variable)
            curves(own, groups, means=False, ax=panel)
            points, clock = shared_points(own)
            x, mean = positions(panel.xaxis, clock, points), own.mean(skipna=True)(points)[0]
            panel.plot(x, mean, color=INK, linewidth=1.3 * LINE_WIDTH)
            if panel is not axes[1] and panel.get_legend():
                panel.get_legend().remove()
            if not variable:
                set_title(panel, title)
        limits = [limit for panel in pair for limit in panel.get_ylim()]
        for panel in pair:
            panel.set_ylim(min(limits), max(limits))
    add_legend(axes, [entry("mean", INK)])
    return axes


def warps(
    result: RegistrationResult | Warps | Estimator,
    groups: Grouping = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each curve's own time against registered time. Above the diagonal, it is late.

    Parameters
    ----------
    result : RegistrationResult, Registration or Warps
        The warps, or what holds them.
    groups : array of shape (curves,), optional
        What to colour the warps by.
    ax : Axes, optional
        By default a new figure is made.

    Returns
    -------
    Axes
        The panel.
    """
    argument = None
    if not isinstance(result, Warps):
        argument = as_registration(result).data.names.argument
        result = as_registration(result).warps
    ax, clock = single(ax), result.grid.clock
    drawn: FunctionalData = result.curves().replace(names=Names()) + shift(clock)
    curves(drawn, groups, means=False, ax=ax)
    ends = positions(ax.yaxis, clock, np.array(result.domain))
    ax.plot(ends, ends, color=INK, linestyle="--", linewidth=1)
    ax.set_xlabel(f"{literal(argument)}, registered" if argument else "Registered time")
    ax.set_ylabel(f"{literal(argument)}, own" if argument else "Own time")
    return ax


def phase_modes(
    fit: AmplitudePhase, which: Which = None, *, scale: float = 2.0, ax: AxesLike = None
) -> Drawn:
    """Draw modes of amplitude and phase variation in the original time.

    Parameters
    ----------
    fit : AmplitudePhase
        What `amplitude_phase_fpca` returned.
    which : int or sequence of int, optional
        How many components to draw, or their numbers, from 1.
    scale : float
        How many standard deviations to go each way.
    ax : Axes or array of Axes, optional
        One for each component and variable. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        A panel for each component, and a row of them for each variable.
    """
    if not isinstance(fit, AmplitudePhase):
        raise ValueError(
            f"plot.phase_modes needs the result of amplitude_phase_fpca, not {type(fit).__name__}."
        )
    decomposition, variables = fit.decomposition, fit.template.n_variables
    chosen = chosen_components(decomposition, which, room_for(ax, variables, 3))
    titles = [component_name(decomposition, position) for position in chosen]
    if fit.part == "both":
        shares = decomposition.variable_shares[chosen, -1]
        titles = [
            f"{title}, {share:.0%} phase" for title, share in zip(titles, shares, strict=True)
        ]
    modes = [fit.mode(position + 1, (0, scale, -scale)) for position in chosen]
    return returned(draw_modes(ax, modes, titles, scale))

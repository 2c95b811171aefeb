"""Coefficient functions and canonical weights."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.plot.axes import name_axes, panels, returned
from fdabridge.plot.clocks import positions
from fdabridge.plot.hints import AxesLike, Drawn, FitLike, Which
from fdabridge.plot.images import draw_images
from fdabridge.plot.inputs import result_of
from fdabridge.plot.legends import add_legend, band_entry, entry
from fdabridge.plot.lines import draw_band
from fdabridge.plot.sampling import is_image, shared_points
from fdabridge.plot.selection import chosen_components
from fdabridge.plot.style import BLUE, LINE_WIDTH, RED, literal, set_title, zero_line
from fdabridge.r.results import CcaFd, FregreFd, FregrePcCv, FRegress
from fdabridge.r.results.fregress import entries
from fdabridge.regression import CanonicalCorrelation, CurveRegression, ScalarRegression
from fdabridge.regression.bands import Band, t_quantile

_SHOWN_PAIRS = 3


class _Coefficient(NamedTuple):
    curve: FunctionalData
    #: Takes points, and gives the limits there.
    band: Callable[[FloatArray], Band] | None = None


def coefficients(
    fit: FitLike,
    terms: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    simultaneous: bool = False,
    ax: AxesLike = None,
) -> Drawn:
    """Draw each coefficient function of a regression in its band, one panel a term.

    That of an image is a coloured map, with no band.

    Parameters
    ----------
    fit : FunctionalRegression, or the result of ``fRegress`` or ``fregre_pc``
        A fitted model. R's have a pointwise band if they hold standard errors.
    terms : str or sequence of str, optional
        The terms to draw. By default, all.
    level : float
        The coverage of the bands.
    simultaneous : bool
        Whether each band should hold its whole function.
    ax : Axes or sequence of Axes, optional
        One for each term.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.
    """
    known = _coefficients(result_of(fit), level, simultaneous)
    names = list(known) if terms is None else [terms] if isinstance(terms, str) else list(terms)
    if not names or not set(names) <= set(known):
        raise ValueError(f"The fit has the terms {list(known)}, but terms is {terms!r}.")
    axes = panels(ax, len(names))
    for panel, name in zip(axes, names, strict=True):
        curve, band = known[name]
        if is_image(curve):
            draw_images([panel], curve, 0, [name], signed=True, value="Coefficient")
            continue
        points, clock = shared_points(curve)
        x, middle = positions(panel.xaxis, clock, points), curve(points)[0]
        if band:
            lower, upper = band(points)
            draw_band(panel, x, lower[0], middle, upper[0])
        else:
            panel.plot(x, middle, color=BLUE, linewidth=LINE_WIDTH)
        zero_line(panel)
        set_title(panel, literal(name))
        name_axes(panel, curve.names._replace(value="Coefficient"))
    if any(known[name].band and not is_image(known[name].curve) for name in names):
        kind = "simultaneous" if simultaneous else "pointwise"
        add_legend(axes, [band_entry(f"{100 * level:g}% {kind}")])
    return returned(axes)


def _coefficients(fit: FitLike, level: float, simultaneous: bool) -> dict[str, _Coefficient]:
    if isinstance(fit, ScalarRegression | CurveRegression):
        band = partial(fit.bands, level=level, simultaneous=simultaneous)
        return {t: _Coefficient(fit.function(t), partial(band, term=t)) for t in fit.terms}
    fit = fit.fregre_pc if isinstance(fit, FregrePcCv) else fit
    if not isinstance(fit, FRegress | FregreFd):
        raise ValueError(f"plot.coefficients needs a fitted regression, not {fit!r}.")
    if simultaneous:
        raise ValueError("Simultaneous bands need a fit by FunctionalRegression.")
    if isinstance(fit, FregreFd):
        return {"beta.est": _Coefficient(fit.beta_est)}

    def normal_band(curve: FunctionalData, error: FunctionalData, points: FloatArray) -> Band:
        reach = t_quantile(level, np.inf) * np.abs(error(points))
        return Band(curve(points) - reach, curve(points) + reach)

    curves = [par.fd[0] for par in entries(fit.betaestlist)]
    named = [one for one in (fit.betaestlist, fit.xfdlist) if isinstance(one, Mapping)]
    names = list(named[0]) if named else [f"beta {at + 1}" for at in range(len(curves))]
    errors = entries(fit.betastderrlist) if fit.betastderrlist else [None] * len(curves)
    return {
        name: _Coefficient(curve, None if error is None else partial(normal_band, curve, error))
        for name, curve, error in zip(names, curves, errors, strict=True)
    }


def canonical_weights(result: FitLike, which: Which = None, *, ax: AxesLike = None) -> Drawn:
    """Draw pairs of canonical weight functions, a column for each pair.

    Two samples on one domain share a panel. Otherwise each variable has a row.

    Parameters
    ----------
    result : CanonicalCorrelation or CcaFd
        What `fdabridge.cca` or ``cca_fd`` returns.
    which : int or sequence of int, optional
        How many pairs, or their numbers from 1. The first three by default.
    ax : Axes or sequence of Axes, optional
        One for each panel.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.
    """
    if isinstance(result, CcaFd):
        sides, correlations = (result.ccawtfd1, result.ccawtfd2), result.ccacorr
    elif isinstance(result, CanonicalCorrelation):
        sides, correlations = (result.x_weights, result.y_weights), result.correlations
    else:
        raise ValueError(f"plot.canonical_weights needs the result of cca, not {result!r}.")
    chosen = chosen_components(_Count(len(sides[0])), which, _SHOWN_PAIRS)  # type: ignore[arg-type]
    lines = [
        (side.variable(at), look)
        for side, look in zip(sides, ((BLUE, "-", "x"), (RED, "--", "y")), strict=True)
        for at in range(side.n_variables)
    ]
    labels = [curves.names.value or look[2] for curves, look in lines]
    if len(set(labels)) < len(labels):
        labels = [f"{look[2]}: {label}" for (_, look), label in zip(lines, labels, strict=True)]
    domains = {getattr(curves.space, "domain", None) for curves, _ in lines}
    shared = len(lines) == 2 and len(domains) == 1 and not any(is_image(c) for c, _ in lines)
    rows = 1 if shared else len(lines)
    titles = [f"Pair {pair + 1}, correlation {correlations[pair]:.2f}" for pair in chosen]
    axes = panels(ax, rows * len(chosen), len(chosen) if rows > 1 else None)
    for number, (curves, (colour, dashes, _)) in enumerate(lines):
        row = axes.reshape(rows, -1)[number % rows]
        if is_image(curves):
            draw_images(row, curves[chosen], 0, titles, signed=True, value=labels[number])
            continue
        points, clock = shared_points(curves)
        for panel, pair, title in zip(row, chosen, titles, strict=True):
            x = positions(panel.xaxis, clock, points)
            panel.plot(x, curves[pair](points)[0], dashes, color=colour, linewidth=LINE_WIDTH)
            name_axes(panel, curves.names._replace(value=labels[number] if rows > 1 else "Weight"))
            if number < rows:
                zero_line(panel)
            if number == 0:
                set_title(panel, title)
    if rows == 1:
        pairs = zip(labels, lines, strict=True)
        add_legend(axes, [entry(name, look[0], linestyle=look[1]) for name, (_, look) in pairs])
    return returned(axes)


class _Count(NamedTuple):
    """All that `chosen_components` reads of a fit."""

    n_components: int

"""Observations against the curves that were fitted to them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdabridge._utils.checks import IntArray
from fdabridge._utils.hints import CurveKey
from fdabridge.data import FunctionalData
from fdabridge.data.hints import CurvesLike
from fdabridge.pca import Decomposition
from fdabridge.plot.axes import name_panel, panel_rows, returned
from fdabridge.plot.clocks import positions
from fdabridge.plot.hints import AxesLike, Drawn, FitLike
from fdabridge.plot.inputs import (
    Observed,
    Sample,
    chosen_curves,
    curve_title,
    observed,
    result_of,
    sample_of,
)
from fdabridge.plot.lines import draw_observed
from fdabridge.plot.sampling import interval, shared_points
from fdabridge.plot.selection import room_for
from fdabridge.plot.style import BLUE, LINE_WIDTH, literal, set_title, zero_line
from fdabridge.regression.scalar_response import ScalarRegression


def fitted(
    result: FitLike | FunctionalData,
    data: CurvesLike | None = None,
    which: CurveKey | None = None,
    *,
    residuals: bool = False,
    ax: AxesLike = None,
) -> Drawn:
    """Draw observations with their fitted curve, one curve a panel: R's ``plotfit.fd``.

    Parameters
    ----------
    result : SmoothResult, FunctionalData, Smoother or fitted FPCA
        The fitted curves, or what makes them from ``data``.
    data : FunctionalData or IrregularData, optional
        The observations. A `SmoothResult` has its own.
    which : int, str, slice or sequence, optional
        The curves to draw, by position or text label. The first few by default.
    residuals : bool
        Whether to draw the observations less the fit instead.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels, with a row for each variable. Titles give the root mean squared residual.
    """
    if isinstance(result_of(result), ScalarRegression):
        raise ValueError(
            "plot.fitted draws curves, and this regression predicts numbers. Plot its predict(X) "
            "against y, or use plot.coefficients."
        )
    data = getattr(result, "source", None) if data is None else data
    if data is None:
        raise ValueError("This does not hold its observations. Pass them: plot.fitted(fit, data).")
    sample = sample_of(data, "fitted")
    count = sample.n_variables
    chosen = chosen_curves(sample, which, room_for(ax, count, 6 if count == 1 else 3))
    curves = _fitted_curves(result, sample, chosen)
    rows = panel_rows(ax, [len(chosen)] * count)
    for variable, row in enumerate(rows):
        for panel, curve, position in zip(row, curves.variable(variable), chosen, strict=True):
            error = _draw_fit(panel, curve, observed(sample, position, variable), residuals)
            set_title(panel, literal(f"{curve_title(sample, position)} (RMS {error:.3g})"))
            name_panel(panel, sample, variable, "Residual" if residuals else None)
    return returned(np.concatenate(rows))


def _fitted_curves(result: Any, sample: Sample, chosen: IntArray) -> FunctionalData:
    fit = result_of(result)
    if isinstance(fit, Decomposition):
        return fit.inverse_transform(fit.transform(sample[chosen]))
    if hasattr(fit, "transform"):
        return fit.transform(sample[chosen])
    curves = sample_of(fit, "fitted")
    alike = (len(curves), curves.n_variables) == (len(sample), sample.n_variables)
    if not (alike and isinstance(curves, FunctionalData)):
        raise ValueError(f"The observations, {sample!r}, are not those of the fit, {curves!r}.")
    return curves[chosen]


def _draw_fit(ax: Axes, curve: FunctionalData, seen: Observed, residuals: bool) -> float:
    """Draw one curve, and return its root mean squared residual."""
    errors = seen.values - curve(seen.points)[0]
    clock = interval(curve.space).clock
    if residuals:
        draw_observed(ax, positions(ax.xaxis, clock, seen.points), errors)
        zero_line(ax)
    else:
        points, _ = shared_points(curve)
        x = positions(ax.xaxis, clock, points)
        ax.plot(x, curve(points)[0], color=BLUE, linewidth=LINE_WIDTH, zorder=3)
        draw_observed(ax, positions(ax.xaxis, clock, seen.points), seen.values)
    return float(np.sqrt(np.mean(errors**2))) if errors.size else np.nan

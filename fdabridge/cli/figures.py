"""The one-page figures that commands write."""

from pathlib import Path

from matplotlib.figure import Figure

from fdabridge import plot
from fdabridge._utils.atomic import atomic_path
from fdabridge.pca import Decomposition
from fdabridge.plot.style import tidy
from fdabridge.registration import RegistrationResult

MOST_MODES = 3


def save_overview(path: Path, fit: Decomposition) -> None:
    """Draw the modes of variation above the variance and the scores. It needs no display."""
    count, variables = min(fit.n_components, MOST_MODES), fit.mean.n_variables
    figure = Figure((10.5, 3 * variables + 3.9), layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=[3 * variables, 3.9])
    modes = top.subplots(variables, count, squeeze=False)
    summaries = bottom.subplots(1, min(count, 2), squeeze=False, width_ratios=[1, 2][:count])[0]
    for ax in (*modes.flat, *summaries):
        tidy(ax)
    plot.modes(fit, count, ax=modes)
    plot.scree(fit, ax=summaries[0])
    if count > 1:
        plot.scores(fit, ax=summaries[1])
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=110)


def save_registration(path: Path, result: RegistrationResult) -> None:
    """Draw the curves before and after registration, above their warps."""
    variables = result.data.n_variables
    figure = Figure((9, 3 * variables + 3.6), layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=[3 * variables, 3.6])
    curves, warps = top.subplots(variables, 2, squeeze=False), bottom.subplots()
    for ax in (*curves.flat, warps):
        tidy(ax)
    plot.registration(result, ax=curves)
    plot.warps(result, ax=warps)
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=110)

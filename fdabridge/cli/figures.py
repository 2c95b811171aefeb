"""The one-page figure of a fit that commands write."""

from pathlib import Path

from matplotlib.figure import Figure

from fdabridge import plot
from fdabridge._utils.atomic import atomic_path
from fdabridge.pca import Decomposition
from fdabridge.plot.style import tidy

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

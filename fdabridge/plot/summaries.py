"""A fit in numbers: its variance, its scores, and its choice of lambda."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import LabelArray
from fdabridge.data.hints import CurvesLike
from fdabridge.pca import Decomposition
from fdabridge.plot.axes import panels, returned
from fdabridge.plot.groups import Groups, as_groups, one_group
from fdabridge.plot.hints import AxesLike, Drawn, FitLike, Grouping, Which
from fdabridge.plot.inputs import levels_of, result_of, sample_of
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.lines import MOST_VECTOR_MARKS, mixed_order
from fdabridge.plot.selection import chosen_components, component_name
from fdabridge.plot.style import (
    BLUE,
    INK,
    LINE_WIDTH,
    MARKERS,
    MUTED,
    RED,
    literal,
    set_title,
    zero_line,
)
from fdabridge.smoothing import LambdaSearch

# Of up to this many points, all that have room are labelled. Of more, a few of the outermost are.
_ALL_LABELLED, _OUTERMOST = 40, 8
_LETTER_POINTS, _LINE_POINTS = 4.5, 7.5
_MOST_SHAPED = 500


def scree(fit: FitLike, which: Which = None, *, ax: AxesLike = None) -> Drawn:
    """Draw each component's share of the variance, and their running total.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
        Any FPCA, also one from R or ``compat``.
    which : int or sequence of int, optional
        How many components, or their numbers from 1. The first 15 by default.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        A panel for each level.
    """
    levels = levels_of(fit)
    axes = panels(ax, len(levels))
    for panel, (title, own) in zip(axes, levels, strict=True):
        chosen = np.array(chosen_components(own, which, 15))
        panel.bar(chosen + 1, own.variance_ratio[chosen], color=BLUE, width=0.7)
        panel.plot(chosen + 1, np.cumsum(own.variance_ratio)[chosen], "o-", color=INK, markersize=4)
        panel.set(xlabel="Component", ylabel="Share of the variance", ylim=(0, 1.04))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        set_title(panel, title)
    handles = [entry("cumulative", INK, marker="o", markersize=4), entry("each", BLUE, linewidth=7)]
    add_legend(axes, handles, loc="center right")
    return returned(axes)


def scores(
    fit: FitLike,
    groups: Grouping = None,
    *,
    which: Which = (1, 2),
    data: CurvesLike | None = None,
    labels: ArrayLike | None = None,
    ax: AxesLike = None,
) -> Drawn:
    """Draw two components' scores against each other.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
        Any FPCA, also one from R or ``compat``.
    groups : sequence, Series or dict, optional
        What to colour the points by, as in `curves`. With two levels, one value a subject.
    which : pair of int
        The components, numbered from 1.
    data : FunctionalData or IrregularData, optional
        Curves to score, in place of the training curves.
    labels : bool or sequence, optional
        True labels every point, and False none. By default, of a few dozen points those that have
        room, and of more the outermost.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        A panel for each level.
    """
    levels = levels_of(fit)
    if len(levels) > 1 and (data is not None or (labels is not None and np.ndim(labels))):
        raise ValueError("With two levels, choose one for this: fit.between_ or fit.within_.")
    # A level that has only one component shows it against the curves' positions.
    tables: list[FloatArray] = [
        np.column_stack([own.scores, np.arange(len(own.scores), dtype=float)])
        if title and own.n_components == 1
        else _two_scores(own, which, data)
        for title, own in levels
    ]
    names = levels[0].fit.labels if data is None else sample_of(data, "scores").labels
    count = len(tables[0])
    colouring = one_group(count, BLUE) if groups is None else as_groups(groups, count, names)
    axes = panels(ax, len(levels))
    for panel, spots, (title, own) in zip(axes, tables, levels, strict=True):
        if panel is not axes[0]:
            names, colouring = (
                own.labels,
                replace(colouring, codes=colouring.codes[result_of(fit).groups]),
            )
        handles = _scatter(panel, spots, colouring)
        chosen = chosen_components(own, which, 2) if own.n_components > 1 else [0]
        across, up, *_ = (*(component_name(own, at) for at in chosen), "Position")
        panel.set(xlabel=literal(across), ylabel=literal(up))
        set_title(panel, title)
        _label(panel, spots, names, labels)
    add_legend(axes, handles, colouring.title, beside=count > _MOST_SHAPED)
    colouring.add_scale(axes)
    return returned(axes)


def _two_scores(fit: Decomposition, which: Which, data: Any) -> FloatArray:
    chosen = chosen_components(fit, which, 2)
    if len(chosen) != 2:
        raise ValueError(f"A score plot needs two components, such as which=(1, 2), not {which!r}.")
    table = fit.scores if data is None else fit.transform(sample_of(data, "scores"))
    if not isinstance(table, np.ndarray):
        raise ValueError("This fit holds no scores in memory. Pass some curves to score as data=.")
    return table[:, chosen]


def _scatter(ax: Axes, spots: FloatArray, colouring: Groups) -> list[Artist]:
    """Draw the points, and return the entries of their legend."""
    size, alpha = (
        np.interp(np.log10(len(spots)), [1.7, 4], ends) for ends in ([24, 3], [0.9, 0.35])
    )
    look = {
        "s": size,
        "alpha": alpha,
        "linewidths": 0,
        "rasterized": len(spots) > MOST_VECTOR_MARKS,
    }
    shaped = 0 < len(colouring.names) <= len(MARKERS) and len(spots) <= _MOST_SHAPED
    shapes, order = colouring.codes * shaped, mixed_order(len(spots))
    for shape in np.unique(shapes):
        own = order[shapes[order] == shape]
        ax.scatter(
            *spots[own].T, c=colouring.colours[colouring.codes[own]], marker=MARKERS[shape], **look
        )
    zero_line(ax)
    ax.axvline(0, color=MUTED, linewidth=0.6, zorder=0.5)
    ax.margins(0.08)
    return [
        entry(name, colouring.colours[at], marker=MARKERS[at * shaped], linestyle="", markersize=5)
        for at, name in enumerate(colouring.names)
    ]


def _label(ax: Axes, spots: FloatArray, names: LabelArray | None, labels: Any) -> None:
    if np.ndim(labels):
        names, labels = np.asarray(labels, dtype=object), True
        if len(names) != len(spots):
            raise ValueError(f"There are {len(spots)} points, but {len(names)} labels.")
    if labels is False or (names is None and not labels):
        return
    names = np.arange(len(spots)) if names is None else names
    shares = (spots - spots.min(axis=0)) / np.where(np.ptp(spots, axis=0), np.ptp(spots, axis=0), 1)
    order = np.argsort(-np.linalg.norm(shares - shares.mean(axis=0), axis=1))
    width, height = np.array([_LETTER_POINTS, _LINE_POINTS]) / (ax.bbox.size * 72 / ax.figure.dpi)
    # The left end, the right end and the height of each point, and then of each label.
    taken = shares[:: len(shares) // _MOST_SHAPED + 1][:, [0, 0, 1]]
    for at in order if labels or len(spots) <= _ALL_LABELLED else order[:_OUTERMOST]:
        (x, y), text = shares[at], str(names[at])
        beside = taken[np.abs(taken[:, 2] - y) < height]
        for side in (1, -1) if x < 0.9 else (-1, 1):
            left, right = sorted(x + side * width * np.array([0.5, len(text) + 1]))
            if labels or not ((beside[:, 0] < right) & (beside[:, 1] > left)).any():
                look = {
                    "fontsize": "x-small",
                    "va": "center",
                    "ha": "left" if side > 0 else "right",
                }
                ax.annotate(
                    literal(text), spots[at], (4 * side, 0), textcoords="offset points", **look
                )
                taken = np.vstack([taken, [left, right, y]])
                break


def lambda_search(result: FitLike, *, ax: AxesLike = None) -> Drawn:
    """Draw the criterion by which a lambda was chosen, and mark the choice.

    Parameters
    ----------
    result : result, fitted estimator or LambdaSearch
        Anything that searched for a lambda.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        A panel for each search: variables may have their own.
    """
    holder = result_of(result)
    found = getattr(holder, "search", getattr(holder, "search_", holder))
    searches = dict(found) if isinstance(found, Mapping) else {"": found}
    if not (searches and all(isinstance(search, LambdaSearch) for search in searches.values())):
        raise ValueError(
            'This holds no search for lambda. smooth and Smoother keep one with lam="reml", "gcv" '
            'or a list, and FPCA with lam="loo" or a list. Regression and cca keep none.'
        )
    axes = panels(ax, len(searches))
    for panel, (name, search) in zip(axes, searches.items(), strict=True):
        _draw_search(panel, search)
        set_title(panel, literal(name))
    return returned(axes)


def _draw_search(ax: Axes, search: LambdaSearch) -> None:
    order = np.argsort(search.lams)
    lams, errors = search.lams[order], search.errors[order]
    ax.plot(
        lams,
        errors,
        color=BLUE,
        linewidth=LINE_WIDTH,
        marker="o" if len(lams) < 40 else "",
        markersize=3,
    )
    ax.plot(search.best, errors.min(), "o", color=RED)
    if lams[0] > 0:
        ax.set_xscale("log")
    elif lams[-1] > 0:
        ax.set_xscale("symlog", linthresh=lams[lams > 0][0])
    finite = errors[np.isfinite(errors)]
    # The minimum is what matters, and a steep end would flatten it out of sight.
    if finite.size and 0 < 4 * finite.min() < finite.max():
        ax.set_yscale("log")
    ax.set(xlabel="λ", ylabel=search.criterion)
    add_legend(ax, [entry(f"λ = {search.best:.3g}", RED, marker="o", linestyle="")])

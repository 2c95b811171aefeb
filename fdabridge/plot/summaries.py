"""A fit in numbers: its variance, its scores, and its choice of lambda."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fdabridge.pca import as_decomposition
from fdabridge.plot.axes import single
from fdabridge.plot.groups import as_groups, one_group
from fdabridge.plot.legends import add_legend, entry
from fdabridge.plot.lines import MOST_VECTOR_MARKS, mixed_order
from fdabridge.plot.selection import chosen_components, component_name
from fdabridge.plot.style import BLUE, INK, LINE_WIDTH, MARKERS, MUTED, RED, zero_line
from fdabridge.plot.tags import Tags
from fdabridge.smoothing import LambdaSearch

# Up to this many points are all labelled. Of more, only a few of the outermost are.
_ALL_TAGGED, _OUTERMOST = 40, 8
_MOST_SHAPED = 500


def scree(fit: Any, which: Any = None, *, ax: Any = None) -> Axes:
    """Draw each component's share of the variance, and their running total: 15 by default."""
    fit, ax = as_decomposition(fit), single(ax)
    chosen = np.array(chosen_components(fit, which, 15))
    ax.bar(chosen + 1, fit.variance_ratio[chosen], color=BLUE, width=0.7)
    ax.plot(chosen + 1, np.cumsum(fit.variance_ratio)[chosen], "o-", color=INK, markersize=4)
    ax.set(xlabel="Component", ylabel="Share of the variance", ylim=(0, 1.04))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    handles = [entry("cumulative", INK, marker="o", markersize=4), entry("each", BLUE, linewidth=7)]
    add_legend(ax, handles)
    return ax


def scores(
    fit: Any,
    groups: Any = None,
    *,
    which: Any = (1, 2),
    data: Any = None,
    labels: Any = None,
    ax: Any = None,
) -> Axes:
    """Draw two components' scores against each other.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
    groups : sequence, Series or dict, optional
        As in `curves`.
    which : pair of int
        The components, numbered from 1.
    data : curves, optional
        Curves to score, in place of the training curves.
    labels : bool or sequence, optional
        True labels every point, and False none. By default a few dozen points are all labelled,
        and of more the outermost.
    ax : Axes, optional
    """
    fit = as_decomposition(fit)
    chosen = chosen_components(fit, which, 2)
    table = fit.scores if data is None else fit.transform(data)
    if len(chosen) != 2:
        raise ValueError(f"A score plot needs two components, such as which=(1, 2), not {which!r}.")
    if not isinstance(table, np.ndarray):
        raise ValueError("This fit holds no scores in memory. Pass some curves to score as data=.")
    spots, names, ax = table[:, chosen], fit.labels if data is None else data.labels, single(ax)
    colouring = (
        one_group(len(spots), BLUE) if groups is None else as_groups(groups, len(spots), names)
    )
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
    ax.set(xlabel=component_name(fit, chosen[0]), ylabel=component_name(fit, chosen[1]))
    ax.margins(0.08)
    handles = [
        entry(name, colouring.colours[at], marker=MARKERS[at * shaped], linestyle="", markersize=5)
        for at, name in enumerate(colouring.names)
    ]
    add_legend(ax, handles, colouring.title)
    colouring.add_scale(ax)
    _tag(ax, spots, names, labels)
    return ax


def _tag(ax: Axes, spots: Any, names: Any, labels: Any) -> None:
    if np.ndim(labels):
        names, labels = np.asarray(labels, dtype=object), True
        if len(names) != len(spots):
            raise ValueError(f"There are {len(spots)} points, but {len(names)} labels.")
    if labels is False or (names is None and not labels):
        return
    names = np.arange(len(spots)) if names is None else names
    spreads = np.where(spots.std(axis=0) > 0, spots.std(axis=0), 1)
    outermost = np.argsort(-np.linalg.norm((spots - spots.mean(axis=0)) / spreads, axis=1))
    tagged = outermost if labels or len(spots) <= _ALL_TAGGED else outermost[:_OUTERMOST]
    Tags(ax, spots, tagged, list(names[tagged]), keep_all=bool(labels))


def lambda_search(result: Any, *, ax: Any = None) -> Axes:
    """Draw the GCV or leave-one-out curve of a smooth or a fit, and mark the lambda chosen."""
    holder = getattr(result, "decomposition_", result)
    search = getattr(holder, "search", getattr(holder, "search_", holder))
    if not isinstance(search, LambdaSearch):
        raise ValueError('No lambda was searched for here. Fit with lam="gcv", "loo" or a list.')
    order, ax = np.argsort(search.lams), single(ax)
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
    return ax

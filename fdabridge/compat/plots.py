"""R's names for the plots of `fdabridge.plot`. Each returns its matplotlib axes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge import plot
from fdabridge._utils.checks import check_count
from fdabridge._utils.hints import Labels
from fdabridge.compat.objects import (
    BasisLike,
    FdLike,
    LfdLike,
    as_fd,
    as_vector,
    from_columns,
)
from fdabridge.compat.views import RView, unwrapped
from fdabridge.pca import Decomposition, as_decomposition
from fdabridge.r.results.fregress import CcaFd

if TYPE_CHECKING:
    from fdabridge.plot.hints import AxesLike, Drawn

_AXES = {"main": "title", "xlab": "xlabel", "ylab": "ylabel", "xlim": "xlim", "ylim": "ylim"}
# These suit R's devices, and change no number.
_UNUSED = {"ask", "axes", "cex", "cex_main", "cexval", "href", "nfine", "nx", "pointplot", "type"}
_DASHES = {1: "-", 2: "--", 3: ":", 4: "-."}
_PALETTE = {1: "black", 2: "red", 3: "green", 4: "blue", 5: "cyan", 6: "magenta", 7: "gold"}


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """Return R's graphical parameters as properties of matplotlib's axes."""
    if unknown := options.keys() - _AXES.keys() - _UNUSED:
        raise TypeError(f"This plot takes no {sorted(unknown)}: style the axes that it returns.")
    return {ours: options[name] for name, ours in _AXES.items() if name in options}


def _with_settings(axes: "Drawn", settings: dict[str, Any]) -> "Drawn":
    for panel in np.ravel(axes):
        panel.set(**settings)
    return axes


def plot_fd(
    x: BasisLike,
    *,
    Lfdobj: LfdLike = 0,
    col: int | str | None = None,
    lty: int | str | None = None,
    lwd: float | None = None,
    ax: "AxesLike" = None,
    **options: Any,
) -> "Drawn":
    """Draw curves, with a panel for each variable.

    Parameters
    ----------
    x : FunctionalData, Basis or FdSmooth
        Curves in a basis or on a grid, or the functions of a basis.
    Lfdobj : int or DifferentialOperator
        A derivative or operator to apply first.
    col, lty : int or str, optional
        One colour and one kind of line for all the curves, by R's number or matplotlib's name.
    lwd : float, optional
        The width of the lines.
    ax : Axes or sequence of Axes, optional
        Where to draw: pass an earlier result for R's ``lines``. By default a new figure is made.
    **options
        R's ``main``, ``xlab``, ``ylab``, ``xlim`` and ``ylim``. Those that only suit its
        devices, such as ``cex`` and ``ask``, are accepted and not used.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    settings = _settings(options)
    style = {
        "color": _PALETTE.get(col, "grey") if isinstance(col, int) else col,
        "linestyle": _DASHES.get(lty, "--") if isinstance(lty, int) else lty,
        "linewidth": lwd,
    }
    given: dict[str, Any] = {name: value for name, value in style.items() if value is not None}
    axes = plot.curves(unwrapped(x), deriv=unwrapped(Lfdobj), ax=ax, **given)
    return _with_settings(axes, settings)


def plot_pca_fd(
    x: Decomposition | RView,
    *,
    harm: ArrayLike = 0,
    cycle: bool = False,
    ax: "AxesLike" = None,
    **options: Any,
) -> "Drawn":
    """Draw the mean, plus and minus two standard deviations of each harmonic.

    Parameters
    ----------
    x : PcaFd
        The result of `pca_fd`, or any other fit.
    harm : int or array of int
        The numbers of the harmonics, from 1. By default, all.
    cycle : bool
        Whether to draw the second of two variables against the first.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.
    **options
        R's graphical parameters, as in `plot_fd`.

    Returns
    -------
    Axes or array of Axes
        A panel for each harmonic and variable.
    """
    fit, settings = as_decomposition(unwrapped(x)), _settings(options)
    which = np.ravel(harm) if np.any(harm) else fit.n_components
    axes = plot.modes(fit, which, cycle=bool(cycle) and fit.mean.n_variables == 2, ax=ax)
    return _with_settings(axes, settings)


def plot_cca_fd(x: CcaFd | RView, *, ax: "AxesLike" = None, **options: Any) -> "Drawn":
    """Draw each pair of canonical weight functions.

    Parameters
    ----------
    x : CcaFd
        The result of `cca_fd`.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.
    **options
        R's graphical parameters, as in `plot_fd`.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    result, settings = unwrapped(x), _settings(options)
    count = len(result.ccawtfd1) if isinstance(result, CcaFd) else None
    return _with_settings(plot.canonical_weights(result, count, ax=ax), settings)


def plotfit_fd(
    y: ArrayLike,
    argvals: ArrayLike,
    fdobj: FdLike,
    *,
    index: ArrayLike | None = None,
    residual: bool = False,
    sortwrd: bool = False,
    rng: ArrayLike | None = None,
    titles: Labels | None = None,
    ax: "AxesLike" = None,
    **options: Any,
) -> "Drawn":
    """Draw values with the curves that were fitted to them, one curve a panel.

    Parameters
    ----------
    y : array of shape (points,), (points, n) or (points, n, variables)
        The values, with a column for each curve.
    argvals : array of shape (points,)
        Their points.
    fdobj : FunctionalData
        The fitted curves.
    index : int or array of int, optional
        The numbers of the curves to draw, from 1. By default the first few, where R pages through
        them all.
    residual : bool
        Whether to draw the values less the fit instead.
    sortwrd : bool
        Whether to put the curves in order first, from the least squared error to the greatest.
    rng : pair, optional
        The part of the range to show.
    titles : array of shape (n,), optional
        What the curves are called.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.
    **options
        R's graphical parameters, as in `plot_fd`.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    curves, points = as_fd(fdobj), as_vector(argvals)
    values = from_columns(y, len(points), "y")[0]
    settings = _settings(options if rng is None else options | {"xlim": rng})
    if (len(values), *values.shape[2:]) != (len(curves), *curves.shape[2:]):
        raise ValueError(f"y has shape {np.shape(y)}, so it is not the values of {curves!r}.")
    labels = np.arange(1, len(curves) + 1) if curves.labels is None else curves.labels
    data = curves.with_coefs(values, points, labels if titles is None else titles)
    order = np.arange(len(curves))
    if sortwrd:
        errors = ((values - curves(points)) ** 2).reshape(len(curves), -1)
        order = np.argsort(np.nanmean(errors, axis=1), kind="stable")
    numbers = None if index is None else np.ravel(index).tolist()
    which = numbers and [check_count(number, "An entry of index") - 1 for number in numbers]
    axes = plot.fitted(curves[order], data[order], which, residuals=bool(residual), ax=ax)
    return _with_settings(axes, settings)

"""R's names for the plots of `fdabridge.plot`. Each returns its matplotlib axes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge import plot
from fdabridge._utils.checks import check_count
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

_AXES_OPTIONS = {
    "main": "title",
    "xlab": "xlabel",
    "ylab": "ylabel",
    "xlim": "xlim",
    "ylim": "ylim",
}


def plot_fd(x: BasisLike, *, Lfdobj: LfdLike = 0, ax: Any = None, **options: Any) -> Any:
    """Draw curves, with a panel for each variable.

    Parameters
    ----------
    x : FunctionalData, Basis or FdSmooth
        Curves in a basis or on a grid, or the functions of a basis.
    Lfdobj : int or DifferentialOperator
        A derivative or operator to apply first.
    ax : Axes or sequence of Axes, optional
        Where to draw: pass an earlier result for R's ``lines``. By default a new figure is made.
    **options
        R's ``main``, ``xlab``, ``ylab``, ``xlim`` and ``ylim``, and those of `plot.curves`.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    settings = {ours: options.pop(name) for name, ours in _AXES_OPTIONS.items() if name in options}
    axes = plot.curves(unwrapped(x), deriv=unwrapped(Lfdobj), ax=ax, **options)
    for panel in np.ravel(axes):
        panel.set(**settings)
    return axes


def plot_pca_fd(
    x: Decomposition | RView, *, harm: ArrayLike = 0, cycle: bool = False, ax: Any = None
) -> Any:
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

    Returns
    -------
    Axes or array of Axes
        A panel for each harmonic and variable.
    """
    fit = as_decomposition(unwrapped(x))
    which = np.ravel(harm) if np.any(harm) else fit.n_components
    return plot.modes(fit, which, cycle=bool(cycle) and fit.mean.n_variables == 2, ax=ax)


def plot_cca_fd(x: Any, *, ax: Any = None) -> Any:
    """Draw each pair of canonical weight functions.

    Parameters
    ----------
    x : CcaFd
        The result of `cca_fd`.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    result = unwrapped(x)
    return plot.canonical_weights(result, len(result.ccawtfd1), ax=ax)


def plotfit_fd(
    y: ArrayLike,
    argvals: ArrayLike,
    fdobj: FdLike,
    *,
    index: ArrayLike | None = None,
    residual: bool = False,
    sortwrd: bool = False,
    ax: Any = None,
) -> Any:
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
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    curves, points = as_fd(fdobj), as_vector(argvals)
    values = from_columns(y, len(points), "y")[0]
    if (len(values), *values.shape[2:]) != (len(curves), *curves.shape[2:]):
        raise ValueError(f"y has shape {np.shape(y)}, so it is not the values of {curves!r}.")
    labels = np.arange(1, len(curves) + 1) if curves.labels is None else curves.labels
    data, order = curves.with_coefs(values, points, labels), np.arange(len(curves))
    if sortwrd:
        errors = ((values - curves(points)) ** 2).reshape(len(curves), -1)
        order = np.argsort(np.nanmean(errors, axis=1), kind="stable")
    numbers = None if index is None else np.ravel(index).tolist()
    which = numbers and [check_count(number, "An entry of index") - 1 for number in numbers]
    return plot.fitted(curves[order], data[order], which, residuals=bool(residual), ax=ax)

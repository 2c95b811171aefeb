"""`smooth`: its arguments, and the choice between a linear and a constrained fit."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, brief
from fdabridge.data import FunctionalData
from fdabridge.data.combined import is_combined
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.inputs import read_curves
from fdabridge.smoothing.constrained import fit_shaped
from fdabridge.smoothing.linear import Request, Smoothed, smooth_linear
from fdabridge.smoothing.result import SmoothResult
from fdabridge.smoothing.search import as_candidates
from fdabridge.spaces import Grid, IntervalSpace, PenaltyLike
from fdabridge.spaces.penalties import penalty_terms

Weights = ArrayLike | Callable[[FloatArray], ArrayLike] | None


def smooth(
    data: FunctionalData | IrregularData,
    basis: IntervalSpace,
    lam: float | ArrayLike | str = "reml",
    penalty: PenaltyLike = 2,
    weights: Weights = None,
    constraint: str | None = None,
    *,
    fill_long_gaps: bool = False,
) -> SmoothResult:
    """Fit curves to noisy values: R's ``smooth.basis``, ``smooth.monotone`` and ``smooth.pos``.

    Each curve minimises its weighted squared error plus lambda times its roughness.

    Parameters
    ----------
    data : FunctionalData or IrregularData
        Values on a grid, where NaN is missing and points may repeat, or irregular observations.
    basis : Basis
        The basis of the curves, or under a constraint that of their latent function W.
    lam : "reml", "gcv", float or sequence of float
        The smoothing parameter, which serves all curves. ``"reml"`` (restricted likelihood) and
        ``"gcv"`` (R's criterion) search from interpolation to the penalty's null space, whatever
        the units. Of a sequence, the one with the least GCV is taken.
    penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
        What counts as rough: in the curves, or under a constraint in W.
    weights : array of shape (points,) or (curves, points), or function, optional
        The weights of the observations, or a function of the points. 0 leaves one out.
    constraint : {"monotone", "increasing", "decreasing", "positive"}, optional
        A positive curve is exp W, and a monotone one β₀ + β₁∫exp W. With ``"monotone"``, each
        curve rises or falls as its values do.
    fill_long_gaps : bool
        Whether to accept a curve whose gap leaves its fit less certain than the sample's own
        spread. By default that is an error; `SparseFPCA` is the tool for such curves.

    Returns
    -------
    SmoothResult
        The curves are its ``data``.

    References
    ----------
    Ramsay, J. O. and Silverman, B. W. (2005). *Functional Data Analysis*, 2nd edition, chapters 5
    and 6. Springer.

    Wahba, G. (1985). A comparison of GCV and GML for choosing the smoothing parameter in the
    generalized spline smoothing problem. *Annals of Statistics* 13, 1378–1402.

    Examples
    --------
    >>> import fdabridge as fb
    >>> heights = fb.datasets.load_growth().height
    >>> result = fb.smooth(heights, fb.BSpline((1, 18), 30, order=6), penalty=4)
    >>> round(result.df)
    12
    >>> result.data([5, 10], deriv=1).shape
    (93, 2)
    """
    request = checked(read_curves(data), basis, lam, penalty, weights, fill_long_gaps)
    result = smoothed(request, constraint).result
    return result.replace(penalty=_owned(penalty), source=request.data, weights=request.weights)


def smoothed(request: Request, constraint: str | None) -> Smoothed:
    """Make the linear or the constrained fit."""
    if constraint is None:
        return smooth_linear(request)
    fit = fit_shaped(request, constraint, None)
    return Smoothed(fit.result, (fit.gap_rule,))


def checked(
    data: FunctionalData | IrregularData,
    basis: IntervalSpace,
    lam: float | ArrayLike | str,
    penalty: PenaltyLike,
    weights: Weights,
    fill_long_gaps: bool,
) -> Request:
    """Check the arguments of `smooth`."""
    if not isinstance(basis, IntervalSpace):
        raise ValueError(
            f"Smoothing needs a basis, such as BSpline(domain, 20), not {brief(basis)}."
        )
    if is_combined(data):
        raise ValueError(
            "Combined variables each need their own basis and lambda. Smooth each "
            "data.variable(name) and combine the results, as "
            "Smoother({name: basis, ...}).fit_transform(data) does."
        )
    on_grid = isinstance(data, FunctionalData) and isinstance(data.space, Grid)
    if not (on_grid or isinstance(data, IrregularData)):
        given = repr(data) if isinstance(data, FunctionalData) else type(data).__name__
        raise ValueError(
            f"Smoothing needs values on a grid, or IrregularData, not {given}. Use "
            "FunctionalData(values, points), or evaluate curves with .to(points)."
        )
    if not len(data):
        raise ValueError("There are no curves to smooth.")
    lams = as_candidates(lam, "reml", "gcv")
    penalty_terms(penalty)
    return Request(
        data,
        basis,
        lams,
        lam.upper() if isinstance(lam, str) else "GCV",
        None if isinstance(lams, float) and lams == 0 else penalty,
        None if weights is None else _weights(data, weights),
        bool(fill_long_gaps),
    )


def _weights(data: FunctionalData | IrregularData, weights: Weights) -> FloatArray:
    shapes: tuple[tuple[int, ...], ...]
    if isinstance(data, FunctionalData):
        numbers, shapes = data.along(weights), (data.shape[1:2], data.shape[:2])
    elif callable(weights):
        numbers, shapes = as_float_array(weights(data.points), "The weights"), (data.points.shape,)
    else:
        raise ValueError(
            "IrregularData sorts its rows, so give weights as a function of the times."
        )
    if callable(weights) and not numbers.ndim:
        numbers = np.broadcast_to(numbers, shapes[0])
    if not (np.isfinite(numbers).all() and (numbers >= 0).all()):
        raise ValueError("The weights must be finite and not negative.")
    if numbers.shape not in shapes:
        raise ValueError(
            f"The weights must have shape {' or '.join(map(str, shapes))}, not {numbers.shape}."
        )
    return numbers.copy()


def _owned(penalty: PenaltyLike) -> Any:
    """Return a penalty that later changes to the user's matrices cannot reach."""
    terms = [(weight, copy.copy(term)) for weight, term in penalty_terms(penalty)]
    if len(terms) > 1 or terms[0][0] != 1:
        return terms
    return terms[0][1] if isinstance(terms[0][1], np.ndarray) else penalty

"""The smoothing of a sample: c = (ΦᵀWΦ + λP)⁻¹ΦᵀWy for each curve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fdabridge._utils.blocks import first_row_where, is_lazy, map_rows, reduce_rows
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge._utils.threads import parallel_map, single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import describe_curve
from fdabridge.linalg.roots import dense
from fdabridge.smoothing.own_points import BATCH_NUMBERS, OwnPoints
from fdabridge.smoothing.search import LambdaSearch, as_candidates
from fdabridge.smoothing.shared_points import SharedPoints, underdetermined
from fdabridge.spaces import Grid, IntervalSpace, PenaltyLike
from fdabridge.spaces.penalties import penalty_terms


@dataclass(frozen=True, eq=False, repr=False)
class SmoothResult:
    """Smoothed curves and how well they fit: R's ``fdSmooth``."""

    data: FunctionalData
    lam: float
    #: The trace of the hat matrix; one for each curve if their points or weights differ.
    df: Any
    #: For each curve and variable, points · SSE / (points − df)².
    gcv: Any
    #: The total squared error. As in R, this and ``gcv`` ignore the weights.
    sse: Any
    search: LambdaSearch | None = None
    penalty: Any = None
    #: What was smoothed.
    source: Any = None
    weights: Any = None

    def penalty_matrix(self) -> FloatArray | None:
        """Return R's ``penmat``, or None if nothing was penalised."""
        return dense(self.data.space.penalty(self.penalty)) if self.lam else None

    def coefficient_map(self) -> FloatArray | None:
        """Return R's ``y2cMap``, from values to coefficients, if the curves share one."""
        if np.ndim(self.df) or np.isnan(self.lam) or not isinstance(self.source, FunctionalData):
            return None
        basis: Any = self.data.space
        points, penalty = self.source.points, self.penalty if self.lam else None
        return SharedPoints(points, basis, penalty, self.weights).coefficient_map(self.lam)

    def __repr__(self) -> str:
        df = "" if is_lazy(self.df) else f", df={np.mean(self.df):.4g}"
        return f"SmoothResult({self.data!r}, lam={self.lam:.4g}{df})"


def smooth(
    data: FunctionalData | IrregularData,
    basis: IntervalSpace,
    lam: Any = "gcv",
    penalty: PenaltyLike = 2,
    weights: Any = None,
) -> SmoothResult:
    """Fit curves in a basis to noisy values, as R's ``smooth.basis`` does.

    Parameters
    ----------
    data : FunctionalData or IrregularData
        Values on a grid, where NaN is missing and points may repeat, or irregular observations.
    basis : Basis
    lam : float, sequence or "gcv"
        The smoothing parameter, or candidates for it. One lambda serves all curves: the one with
        the least pooled, weighted GCV. ``"gcv"`` searches from interpolation to the penalty's null
        space, whatever the units.
    penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
        What counts as rough.
    weights : array or function, optional
        One weight a point, one a curve and point, or a function of the points. 0 leaves one out.

    Returns
    -------
    SmoothResult
    """
    if not isinstance(basis, IntervalSpace):
        raise ValueError(f"Smoothing needs a basis, such as BSpline(domain, 20), not {basis!r}.")
    irregular = isinstance(data, IrregularData)
    if not (irregular or (isinstance(data, FunctionalData) and isinstance(data.space, Grid))):
        raise ValueError(
            f"Smoothing needs values on a grid, or IrregularData, not {_describe(data)}. Use "
            "FunctionalData(values, points), or evaluate curves with .to(points)."
        )
    if not len(data):
        raise ValueError("There are no curves to smooth.")
    lams = as_candidates(lam, "gcv")
    penalty_terms(penalty)
    used = None if isinstance(lams, float) and lams == 0 else penalty
    if isinstance(data, IrregularData):
        fit = _smooth_subjects(data, basis, lams, used, weights)
    else:
        weights = _point_weights(data, weights)
        fit = _smooth_grid(data, basis, lams, used, weights)
    coefs, errors, counts, df, chosen, search = fit
    with np.errstate(divide="ignore", invalid="ignore"):
        gcv = counts * errors / np.where(counts - df > 1e-9, counts - df, np.nan) ** 2
    curves = FunctionalData(coefs, basis, data.labels, names=data.names, copy=False)
    return SmoothResult(curves, chosen, df, gcv, errors.sum(), search, penalty, data, weights)


def _describe(data: Any) -> str:
    return repr(data) if isinstance(data, FunctionalData) else type(data).__name__


def _checked(weights: FloatArray) -> FloatArray:
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise ValueError("The weights must be finite and not negative.")
    return weights


def _point_weights(data: FunctionalData, weights: Any) -> FloatArray | None:
    if weights is None:
        return None
    assert isinstance(data.space, Grid)
    numbers = _checked(data.along(weights)).copy()
    if numbers.shape not in (data.shape[1:2], data.shape[:2]):
        raise ValueError(
            f"The weights must have shape {data.shape[1:2]} or {data.shape[:2]}, "
            f"not {numbers.shape}."
        )
    return numbers


def _choose(
    lams: Any, default: Callable[[], FloatArray], terms: Callable[[FloatArray], Any], total: Any
) -> tuple[float, LambdaSearch | None]:
    """Return the lambda of least pooled GCV, given the sums of errors and residual freedom."""
    if isinstance(lams, float):
        return lams, None
    lams = default() if lams is None else lams
    errors, freedom = terms(lams)
    # A fit that interpolates has no GCV, and loses to any that has.
    usable = freedom > 1e-9 * total
    gcv = np.where(usable, total * errors / np.where(usable, freedom, 1.0) ** 2, np.inf)
    search = LambdaSearch(lams, gcv, "GCV")
    return search.best, search


def _smooth_grid(
    data: FunctionalData, basis: IntervalSpace, lams: Any, penalty: Any, weights: Any
) -> tuple[Any, ...]:
    rows = data.coefs
    if rows.ndim == 3:
        rows = rows.transpose(0, 2, 1).reshape(-1, data.space.size)
    points = data.points
    fit = None
    if weights is None or (weights.ndim == 1 and weights.all()):
        fit = _shared(rows, points, basis, lams, penalty, weights)
    if fit is None:
        position = first_row_where(np.isinf, data.coefs)
        if position is not None:
            curve = describe_curve(position, data.labels)
            raise ValueError(
                f"There is an infinite value (inf) in {curve}. Make it NaN to omit it."
            )
        fit = _gapped(data, rows, basis, lams, penalty, weights)
    coefs, *each_curve, lam, search = fit
    if data.coefs.ndim == 3:
        coefs = coefs.reshape(len(data), -1, basis.size).transpose(0, 2, 1)
        each_curve = [x.reshape(len(data), -1) if np.ndim(x) else x for x in each_curve]
    return coefs, *each_curve, lam, search


def _shared(
    rows: Any, points: FloatArray, basis: IntervalSpace, lams: Any, penalty: Any, weights: Any
) -> tuple[Any, ...] | None:
    """Smooth whole curves, or return None if one has a gap."""
    with single_threaded():
        solver = SharedPoints(points, basis, penalty, weights)
    summary = map_rows(solver.summarise, rows, (2 + solver.frame.shape[1],), least_rows=256)
    tried = solver.candidates() if lams is None else np.atleast_1d(lams)
    terms = reduce_rows(partial(solver.search_terms, lams=tried), np.add, summary, 4096)
    if not np.isfinite(terms).all():
        return None
    lam, search = _choose(lams, lambda: tried, lambda _: terms, len(rows) * solver.count)
    fitted = map_rows(partial(solver.finish, lam=lam), summary, (basis.size + 1,))
    coefs, errors = fitted[:, :-1], fitted[:, -1]
    if weights is not None:
        errors = ((rows - coefs @ solver.design.T) ** 2).sum(axis=1)
    return coefs, errors, solver.count, solver.count - float(solver.freedom(lam)), lam, search


def _gapped(
    data: FunctionalData, rows: Any, basis: IntervalSpace, lams: Any, penalty: Any, weights: Any
) -> tuple[Any, ...]:
    solver, size = OwnPoints(basis, penalty), data.space.size
    design = solver.design(data.points)
    weights = np.ones(size) if weights is None else weights
    if weights.ndim == 2:
        # Beside their values, weights are cut into the same blocks.
        rows = np.concatenate([rows, np.repeat(weights, data.n_variables, axis=0)], axis=1)

    def batches(block: FloatArray) -> Any:
        own = block[:, size:] if block.shape[1] > size else weights
        return solver.grid_batches(design, block[:, :size], own)

    def terms(tried: FloatArray) -> FloatArray:
        return reduce_rows(
            lambda block: sum(solver.search_terms(batch, tried) for batch in batches(block)),
            np.add,
            rows,
        )

    def seen(block: FloatArray) -> int:
        return sum(np.count_nonzero(b.root_weights[b.which]) for b in batches(block))

    total = 0 if isinstance(lams, float) else reduce_rows(seen, np.add, rows)
    lam, search = _choose(lams, partial(solver.candidates, weights.mean() * size), terms, total)
    fitted = map_rows(
        lambda block: np.vstack([solver.fit(batch, lam) for batch in batches(block)]),
        rows,
        (basis.size + 3,),
    )
    return *_split(fitted, basis, lam, data), lam, search


def _smooth_subjects(
    data: IrregularData, basis: IntervalSpace, lams: Any, penalty: Any, weights: Any
) -> tuple[Any, ...]:
    if weights is not None and not callable(weights):
        raise ValueError(
            "IrregularData sorts its rows, so give weights as a function of the times."
        )
    solver = OwnPoints(basis, penalty)
    each = np.ones(len(data.points))
    if weights is not None:
        each *= _checked(as_float_array(weights(data.points), "The weights"))
    # Subjects with like numbers of points go together, so that little is padding.
    order = np.argsort(data.counts, kind="stable")
    sizes = np.maximum(data.counts[order], basis.size) * basis.size
    parts = np.split(order, np.flatnonzero(np.diff(np.cumsum(sizes) // BATCH_NUMBERS)) + 1)

    def each_batch(function: Callable[..., FloatArray], setting: Any) -> list[FloatArray]:
        return parallel_map(
            lambda p: function(solver.subject_batch(data[p], weights), setting), parts
        )

    lam, search = _choose(
        lams,
        partial(solver.candidates, each.sum() / len(data)),
        lambda tried: sum(each_batch(solver.search_terms, tried)),
        np.count_nonzero(each),
    )
    fitted = np.vstack(each_batch(solver.fit, lam))[np.argsort(order)]
    return *_split(fitted, basis, lam, data), lam, search


def _split(fitted: Any, basis: IntervalSpace, lam: float, data: Any) -> tuple[Any, ...]:
    """Return coefficients, errors, counts and df, or name a curve that has no fit."""
    row = first_row_where(np.isnan, fitted)
    if row is not None:
        curve = describe_curve(row * len(data) // len(fitted), data.labels)
        raise underdetermined(basis, lam > 0, f"the points of {curve}")
    return fitted[:, :-3], fitted[:, -3], fitted[:, -2], fitted[:, -1]

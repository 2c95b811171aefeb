"""The smoothing of a sample with no constraint: c = (ΦᵀWΦ + λP)⁻¹ΦᵀWy for each curve."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.blocks import first_row_where, map_rows, reduce_rows
from fdabridge._utils.checks import FloatArray
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import describe_curve
from fdabridge.smoothing.batches import Coordinates
from fdabridge.smoothing.gaps import CurveFits, GapRule, probe_points, require_certain, rule_of
from fdabridge.smoothing.own_points import OwnGaps, OwnPoints, OwnTimes
from fdabridge.smoothing.result import SmoothResult
from fdabridge.smoothing.search import LambdaSearch, Terms, criterion_values, descend
from fdabridge.smoothing.shared_points import SharedPoints, underdetermined
from fdabridge.spaces import IntervalSpace, PenaltyLike

# Beyond this many gapped curves, a search sets out from the best lambda of a pilot sample.
MOST_SEARCHED_WHOLE, PILOT_CURVES = 200, 50
SUMMARY_ROWS = 1024


class Request(NamedTuple):
    """The checked arguments of `smooth`."""

    data: FunctionalData | IrregularData
    basis: IntervalSpace
    #: A fixed lambda, candidates, or None for the whole range.
    lams: float | FloatArray | None
    criterion: str
    #: None if lambda is 0.
    penalty: PenaltyLike | None
    weights: FloatArray | None
    fill_long_gaps: bool
    #: Each variable's rule from a training sample. By default the data give their own.
    gap_rules: tuple[GapRule, ...] = ()

    def probes(self) -> FloatArray:
        """Return the points at which fits are judged."""
        if self.gap_rules:
            return self.gap_rules[0].probes
        return probe_points(self.data.points, self.basis)


class Smoothed(NamedTuple):
    """A result, and the rule by which each variable's gaps are judged."""

    result: SmoothResult
    gap_rules: tuple[GapRule, ...]


def gcv_of(errors: Any, counts: Any, df: Any) -> Any:
    """Return each curve's GCV, or NaN for one that is interpolated."""
    return counts * errors / np.where(counts - df > 1e-9, counts - df, np.nan) ** 2


def require_no_infinity(data: FunctionalData) -> None:
    """Refuse infinite values, naming the first curve that holds one."""
    position = first_row_where(np.isinf, data.coefs)
    if position is not None:
        curve = describe_curve(position, data.labels)
        raise ValueError(f"There is an infinite value (inf) in {curve}. Make it NaN to omit it.")


def require_sound(
    fits: CurveFits, n_free: int, request: Request, variable: int, lam: float
) -> GapRule:
    """Refuse a curve that its points do not determine, or only too loosely; return the rule."""
    data = request.data
    if isinstance(data, FunctionalData):
        data = data.variable(variable)
    row = first_row_where(np.isnan, fits.coefs)
    if row is not None:
        curve = describe_curve(row, data.labels)
        raise underdetermined(request.basis, lam > 0, f"the points of {curve}")
    # This computes a lazy table once, and leaves out its coefficients.
    fits = CurveFits.of(np.asarray(fits._replace(coefs=fits.coefs[:, :0]).table()))
    given = request.gap_rules
    rule = given[variable] if given else rule_of(fits, n_free, request.probes())
    # Plain least squares is asked for by name, and has the error above for its gaps.
    if lam and not request.fill_long_gaps:
        require_certain(fits, rule, data, request.basis)
    return rule


def smooth_linear(request: Request) -> Smoothed:
    """Smooth all variables with one lambda."""
    data, weights = request.data, request.weights
    if isinstance(data, IrregularData):
        coordinates = Coordinates(request.basis, request.penalty)
        return _smooth_own(request, [OwnTimes(data, coordinates, weights, request.probes())])
    variables = [data.variable(position) for position in range(data.n_variables)]
    if weights is None or (weights.ndim == 1 and weights.all()):
        result = _smooth_shared(request, variables)
        if result is not None:
            return result
    require_no_infinity(data)
    coordinates = Coordinates(request.basis, request.penalty)
    probes = request.probes()
    return _smooth_own(request, [OwnGaps(v, coordinates, weights, probes) for v in variables])


def _joined(request: Request, pieces: Sequence[Any]) -> Any:
    """Give one array a variable the shape that the data's variables have."""
    return np.stack(pieces, axis=-1) if request.data.shape[2:] else pieces[0]


def _result(
    request: Request,
    lam: float,
    search: LambdaSearch | None,
    *,
    coefs: Any,
    errors: Any,
    counts: Any,
    df: Any,
) -> SmoothResult:
    data = request.data
    curves = FunctionalData(coefs, request.basis, data.labels, names=data.names, copy=False)
    return SmoothResult(curves, lam, df, gcv_of(errors, counts, df), errors.sum(), search)


def _smooth_shared(request: Request, variables: Sequence[FunctionalData]) -> Smoothed | None:
    """Smooth whole curves, or return None if one has a gap."""
    with single_threaded():
        solver = SharedPoints(variables[0].points, request.basis, request.penalty, request.weights)
    shape = (2 + solver.frame.shape[1],)
    tables = [map_rows(solver.summarise, v.coefs, shape, least_rows=256) for v in variables]
    lams = solver.candidates() if request.lams is None else np.atleast_1d(request.lams)
    terms = [reduce_rows(partial(solver.terms, lams=lams), Terms.plus, t, 4096) for t in tables]
    if not all(np.isfinite(own.errors).all() for own in terms):
        return None
    search = LambdaSearch(lams, criterion_values(request.criterion, terms), request.criterion)
    lam = search.best

    def each(function: Callable[..., FloatArray], shape: tuple[int, ...]) -> list[Any]:
        return [map_rows(partial(function, lam=lam), t, shape, SUMMARY_ROWS) for t in tables]

    coefs = each(solver.coefficients, (request.basis.size,))
    if request.weights is None:
        errors = each(solver.errors, ())
    else:
        pairs = zip(variables, coefs, strict=True)
        errors = [((v.coefs - own @ solver.design.T) ** 2).sum(axis=1) for v, own in pairs]
    result = _result(
        request,
        lam,
        None if isinstance(request.lams, float) else search,
        coefs=_joined(request, coefs),
        errors=_joined(request, errors),
        counts=solver.count,
        df=solver.count - float(solver.freedom(lam)),
    )
    best, probes = int(search.errors.argmin()), request.probes()
    weight = len(request.data) * (
        solver.count if request.weights is None else request.weights.sum()
    )
    return Smoothed(result, tuple(GapRule.of(own.at(best), weight, probes) for own in terms))


def _search_own(request: Request, problems: Sequence[OwnPoints]) -> LambdaSearch:
    criterion, count = request.criterion, len(request.data)
    lams = problems[0].candidates() if request.lams is None else np.atleast_1d(request.lams)
    quick = [problem for problem in problems if isinstance(problem, OwnGaps) and problem.shortcuts]
    if not (quick and count > MOST_SEARCHED_WHOLE and lams.all()):
        terms = [problem.terms(lams) for problem in problems]
        return LambdaSearch(lams, criterion_values(criterion, terms), criterion)

    def errors_at(some: FloatArray) -> FloatArray:
        terms = [problem.terms_at(some, with_df=criterion == "GCV") for problem in quick]
        return criterion_values(criterion, terms)

    if request.lams is not None:
        few = np.array_split(lams, -(-len(lams) // 4))
        return LambdaSearch(lams, np.concatenate([errors_at(some) for some in few]), criterion)
    pilot = [problem.terms(lams, step=count // PILOT_CURVES) for problem in quick]
    return descend(errors_at, lams, int(criterion_values(criterion, pilot).argmin()), criterion)


def _smooth_own(request: Request, problems: Sequence[OwnPoints]) -> Smoothed:
    if isinstance(request.lams, float):
        lam, search = request.lams, None
    else:
        search = _search_own(request, problems)
        lam = search.best
    found = [problem.fit(lam) for problem in problems]
    n_free = problems[0].coordinates.n_free
    rules = tuple(require_sound(own, n_free, request, at, lam) for at, own in enumerate(found))
    fits = CurveFits(*(_joined(request, pieces) for pieces in zip(*found, strict=True)))
    result = _result(
        request, lam, search, coefs=fits.coefs, errors=fits.errors, counts=fits.counts, df=fits.df
    )
    return Smoothed(result, rules)

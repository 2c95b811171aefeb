"""The choice of lambda by leave-one-out, and with it of the number of components.

For a given count k, lambda minimises e(λ, 1) + … + e(λ, k). Otherwise lambda and the count together
minimise the error with which a point of a curve is predicted, which `loo` defines. That error
sees only the span of the components, which for many of them hardly depends on lambda. So lambda is
at most the one that the first rule gives the leading components.

A narrow feature cannot be predicted from other points either. So the count is at least the one that
`noise` reads from the spectrum, and if that is the larger, lambda minimises e(λ, k).
"""

import warnings
from collections.abc import Callable, Mapping
from math import isqrt
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.pca.dense.loo import Lambda, LeaveOneOut, Trial
from fdabridge.pca.dense.problem import DenseProblem
from fdabridge.smoothing.search import LambdaSearch, log_range
from fdabridge.spaces import DirectSum, Grid, PenaltyLike, ProductGrid, Space
from fdabridge.spaces.inner_product import for_each_variable
from fdabridge.spaces.penalties import penalty_terms
from fdabridge.spaces.spectrum import penalty_spectrum

# A grid this fine has the same smooth functions as any finer one.
COARSE_POINTS = 200
RANGE_MARGIN = 30.0
# Beyond this many curves × directions × components, not every default lambda is tried: every
# third is, with at most so many components, and then the neighbours of the best until it is a
# minimum.
LARGEST_EXHAUSTIVE = 250_000
SCAN_STEP = 3
SCAN_COMPONENTS = 8
# What is left in fewer basis functions than this cannot be told from signal.
FEWEST_FOR_NOISE = 10
LEADING_COMPONENTS = 3
# The cost of leaving one out grows with the square of the count, so from this many components the
# spectrum gives the count, and these first ones give lambda.
MOST_TOGETHER = 24
# Up to this many curves × directions × components², a later minimum is looked for all the same.
LARGEST_TOGETHER = 30_000_000
# Where no share is asked for, keeping less than this is worth a warning.
LEAST_QUIET_SHARE = 0.5
SWEEPS = 2


def choose_lambda(problem: DenseProblem, data: FunctionalData) -> tuple[DenseProblem, Any]:
    """Return the problem with lambda and the count fixed, and the search or searches."""
    space = problem.components_sum
    penalties = for_each_variable(problem.penalty, space.names, "penalty")
    with single_threaded():
        curves = LeaveOneOut(problem, data)
        if not (isinstance(problem.lam, Mapping) or isinstance(data.space, DirectSum)):
            path = _Path(curves, problem.lam, space.parts[0], penalties[0])
            count, search = path.choose()
            _report_shortfall(problem, count, path.share)
            return problem.replace(lam=search.best, n_components=count), search
        # Variables have their own units of time, so each has its own lambda, chosen in turn.
        given = for_each_variable(problem.lam, space.names, "lam")
        lams = {
            n: g if isinstance(g, float) else 0.0 for n, g in zip(space.names, given, strict=True)
        }
        free = [position for position, own in enumerate(given) if not isinstance(own, float)]
        searches: dict[str, LambdaSearch] = {}
        for at in free * min(SWEEPS, len(free)):
            name = space.names[at]
            path = _Path(curves, given[at], space.parts[at], penalties[at], lams, name)
            count, searches[name] = path.choose()
            lams[name] = searches[name].best
    _report_shortfall(problem, count, path.share)
    return problem.replace(lam=lams, n_components=count), searches


def _report_shortfall(problem: DenseProblem, count: int, share: float) -> None:
    asked = problem.truncation.share
    if not problem.truncation.number and share < (asked or LEAST_QUIET_SHARE):
        short = f", not the share of {asked} that was asked for" if asked else ""
        warnings.warn(
            f"Leave-one-out kept {count} components with {share:.1%} of the variance{short}, as "
            "the rest looks like noise. To keep more, give a count.",
            stacklevel=5,
        )


def _summed(trial: Trial, count: int) -> float:
    return float(trial.errors[:count].sum())


def _last(trial: Trial, count: int) -> float:
    return float(trial.errors[count - 1])


def _least_at_points(trial: Trial, count: int) -> float:
    return float(trial.point_errors[:count].min())


class _Path:
    """The candidates for one lambda: that of all variables, or of one with the others' fixed."""

    def __init__(
        self,
        curves: LeaveOneOut,
        candidates: FloatArray | None,
        space: Space,
        penalty: PenaltyLike,
        others: Mapping[str, float] | None = None,
        name: str = "",
    ) -> None:
        self.curves, self.given, self.others, self.name = curves, candidates, others, name
        self.lams = default_lambdas(space, penalty) if candidates is None else candidates
        #: By position among the candidates.
        self.trials: dict[int, Trial] = {}
        self.criterion: Callable[[Trial, int], float] = _summed
        self.largest = np.inf
        #: The share of the variance in the components that were chosen.
        self.share = 1.0

    def choose(self) -> tuple[int, LambdaSearch]:
        """Return the number of components, and the errors of the lambdas that were tried."""
        curves, truncation = self.curves, self.curves.problem.truncation
        if truncation.number:
            return truncation.number, self._search(truncation.number)
        # Noise only adds to the components that a share needs.
        most = truncation.among(curves.spectrum[: curves.most], curves.spectrum.sum())
        self.largest = self._search(min(most, LEADING_COMPONENTS)).best
        certain, above_white = curves.signal_ranks
        count, search = self._together(most) if certain < min(most, MOST_TOGETHER) else (0, None)
        if max(count, certain) >= MOST_TOGETHER:
            certain = max(count, above_white)
        if search is None or certain > count:
            count, used = certain, min(certain, most, MOST_TOGETHER)
            # Components that span the whole space rebuild every curve, whatever lambda is.
            self.criterion = _last if used < curves.space.size else _summed
            search = self._search(used)
        values = self.trials[int(np.flatnonzero(self.lams == search.best)[0])].eigenvalues
        # A penalty shrinks rough components' variance, so a share must hold without it too.
        signal = curves.spectrum[:count]
        plain = most if count >= most else truncation.among(signal, signal.sum())
        kept = max(plain, truncation.among(values[:count], values.sum()))
        self.share = float(values[:kept].sum() / values.sum())
        if search.best == self.largest < self.lams.max():
            search = search.replace(criterion=f"{search.criterion} (λ capped by the first PCs)")
        return kept, search

    def _together(self, most: int) -> tuple[int, LambdaSearch]:
        """Return the count and lambda that best predict the points of a curve that is left out."""
        curves = self.curves
        affordable = isqrt(LARGEST_TOGETHER // (len(curves) * len(curves.root)))
        limit = min(most, max(affordable, _beyond(MOST_TOGETHER)))
        self.criterion = _least_at_points
        count, reach = _pilot_count(curves), 0
        while reach < min(limit, _beyond(count)):
            reach = min(limit, max(SCAN_COMPONENTS, _beyond(count), 2 * reach))
            search = self._search(reach)
            count = 1 + int(self.trials[self._best(reach)].point_errors[:reach].argmin())
            in_basis = not any(part.nodal for part in curves.space.parts)
            if in_basis and curves.space.size - count < FEWEST_FOR_NOISE:
                count = most
        return count, search

    def _lambda(self, position: int) -> Lambda:
        lam = float(self.lams[position])
        return lam if self.others is None else {**self.others, self.name: lam}

    def _errors(self, count: int) -> tuple[list[int], FloatArray]:
        """Return the positions that have been tried with so many components, and their errors."""
        tried = [
            at
            for at, trial in sorted(self.trials.items())
            if len(trial.errors) >= count and self.lams[at] <= self.largest
        ]
        return tried, np.array([self.criterion(self.trials[at], count) for at in tried])

    def _best(self, count: int) -> int:
        tried, errors = self._errors(count)
        return tried[errors.argmin()]

    def _try(self, positions: range, count: int) -> bool:
        """Find the errors at those positions that lack them, and tell whether any did."""
        allowed = np.flatnonzero(self.lams <= self.largest).tolist()
        new = sorted(set(positions).intersection(allowed).difference(self._errors(count)[0]))
        trials = self.curves.trials([self._lambda(at) for at in new], count)
        self.trials.update(zip(new, trials, strict=True))
        return bool(new)

    def _search(self, count: int) -> LambdaSearch:
        """Try enough lambdas to know the best for this count."""
        work = len(self.curves) * len(self.curves.root) * count
        if self.given is not None or work <= LARGEST_EXHAUSTIVE:
            self._try(range(len(self.lams)), count)
        else:
            scanned = min(
                self.curves.problem.truncation.number or self.curves.most, SCAN_COMPONENTS
            )
            self._try(range(0, len(self.lams), SCAN_STEP), scanned)
            best = self._best(min(count, max(len(trial.errors) for trial in self.trials.values())))
            while self._try(range(best - 1, best + 2), count):
                best = self._best(count)
        tried, errors = self._errors(count)
        return LambdaSearch(self.lams[tried], errors, "Leave-one-out error")


def _beyond(count: int) -> int:
    """Return how far the errors must be known, for a minimum at this count to be believed."""
    return count + max(3, count // 4)


def _pilot_count(curves: LeaveOneOut) -> int:
    """Return a rough count from the plain spectrum, so that no early minimum ends the search."""
    counts = np.arange(curves.most)
    left = np.cumsum(curves.spectrum[::-1])[::-1][: curves.most]
    freedom = (len(curves) - curves.problem.centering - counts) * (curves.space.size - counts)
    return int(np.argmin(left / freedom.astype(float) ** 2))


def default_lambdas(space: Space, penalty: PenaltyLike) -> FloatArray:
    """Return lambdas from one that touches no function to one that leaves only the null space."""
    matrix = any(isinstance(term, np.ndarray) for _, term in penalty_terms(penalty))
    axes = [space.first, space.second] if isinstance(space, ProductGrid) and not matrix else [space]
    found = []
    for axis in axes:
        if isinstance(axis, Grid) and not matrix and axis.size > COARSE_POINTS:
            found.append(np.median(axis.penalty(penalty).diagonal() / axis.weights, keepdims=True))
            axis = Grid(np.linspace(*axis.domain, COARSE_POINTS))
        found.append(penalty_spectrum(axis, penalty).roughness)
    rough = np.concatenate(found)
    if not rough.any():
        return np.zeros(1)
    return log_range(1 / RANGE_MARGIN / rough.max(), RANGE_MARGIN / rough[rough > 0].min(), 2)

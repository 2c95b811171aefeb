"""The choice of lambda by leave-one-out, and with it of the number of components.

For k components, λₖ minimises e(λ, 1) + … + e(λ, k). The error itself always falls with k, since a
curve's own noise is projected too. So the count minimises the error with which a *point* of a curve
that was left out is predicted from its other points:

    e(λₖ, k) · Σⱼ rⱼ/(1 − hⱼ)² / Σⱼ rⱼ,

where rⱼ is the residual variance at point j, and hⱼ its leverage on the k components. In a basis,
hⱼ is the mean leverage, which makes this generalised cross-validation.
"""

from collections.abc import Mapping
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
    return problem.replace(lam=lams, n_components=count), searches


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

    def choose(self) -> tuple[int, LambdaSearch]:
        """Return the number of components, and the errors of the lambdas that were tried for it."""
        count = self.curves.problem.truncation.number or self._count()
        self._explore(count)
        tried, errors = self._errors(count)
        return count, LambdaSearch(self.lams[tried], errors, "Leave-one-out error")

    def _lambda(self, position: int) -> Lambda:
        lam = float(self.lams[position])
        return lam if self.others is None else {**self.others, self.name: lam}

    def _errors(self, count: int) -> tuple[list[int], FloatArray]:
        tried = sorted(at for at, trial in self.trials.items() if len(trial.errors) >= count)
        return tried, np.array([self.trials[at].errors[:count].sum() for at in tried])

    def _best(self, count: int) -> int:
        tried, errors = self._errors(count)
        return tried[errors.argmin()]

    def _try(self, positions: range, count: int) -> bool:
        """Find the errors at those positions that lack them, and tell whether any did."""
        known = self._errors(count)[0]
        new = [at for at in positions if 0 <= at < len(self.lams) and at not in known]
        trials = self.curves.trials([self._lambda(at) for at in new], count)
        self.trials.update(zip(new, trials, strict=True))
        return bool(new)

    def _explore(self, count: int) -> None:
        """Try enough lambdas to know the best for this count."""
        work = len(self.curves) * len(self.curves.root) * count
        if self.given is not None or work <= LARGEST_EXHAUSTIVE:
            self._try(range(len(self.lams)), count)
            return
        if not self.trials:
            self._try(range(0, len(self.lams), SCAN_STEP), min(count, SCAN_COMPONENTS))
        best = self._best(min(count, max(len(trial.errors) for trial in self.trials.values())))
        while self._try(range(best - 1, best + 2), count):
            best = self._best(count)

    def _count(self) -> int:
        """Return the count with the least error, or a smaller one that reaches the share."""
        curves, share = self.curves, self.curves.problem.truncation.share
        pilot = _pilot_count(curves)
        reach = min(curves.most, SCAN_COMPONENTS if share else max(SCAN_COMPONENTS, _beyond(pilot)))
        while True:
            self._explore(reach)
            count = self._least_error(reach)
            self._explore(count)
            count = self._least_error(reach)
            settled = reach == curves.most or reach >= _beyond(max(count, pilot))
            in_basis = not any(part.nodal for part in curves.space.parts)
            if in_basis and curves.space.size - count < FEWEST_FOR_NOISE:
                count, settled = reach, reach == curves.most
            for fewer in range(1, count + 1) if share else ():
                if self._reaches(fewer, share):
                    self._explore(fewer)
                    if self._reaches(fewer, share):
                        return fewer
            if settled:
                return count
            reach = min(curves.most, 2 * reach)

    def _reaches(self, count: int, share: Any) -> bool:
        return bool(self.trials[self._best(count)].shares[count - 1] >= share)

    def _least_error(self, reach: int) -> int:
        best, errors = np.array([self._best(k + 1) for k in range(reach)]), np.empty(reach)
        for position in set(best.tolist()):
            trial, own = self.trials[position], np.flatnonzero(best == position)
            factors = _inflation(self.curves, trial.components[: own[-1] + 1])
            errors[own] = trial.errors[own] * factors[own]
        return 1 + int(errors.argmin())


def _beyond(count: int) -> int:
    """Return how far the errors must be known, for a minimum at this count to be believed."""
    return count + max(3, count // 4)


def _pilot_count(curves: LeaveOneOut) -> int:
    """Return a rough count from the plain spectrum, so that no early minimum ends the search."""
    counts = np.arange(curves.most)
    left = np.cumsum(curves.spectrum[::-1])[::-1][: curves.most]
    freedom = (len(curves) - curves.problem.centering - counts) * (curves.space.size - counts)
    return int(np.argmin(left / freedom.astype(float) ** 2))


def _inflation(curves: LeaveOneOut, components: FloatArray) -> FloatArray:
    """Return Σ rⱼ/(1 − hⱼ)² / Σ rⱼ for the first 1, 2, … components."""
    frame = np.linalg.qr(components.T)[0].T
    leverages, residuals = np.cumsum(frame**2, axis=0), np.empty_like(frame)
    rest = curves.root.copy()
    for number, direction in enumerate(frame):
        rest -= np.outer(rest @ direction, direction)
        residuals[number] = np.einsum("ij,ij->j", rest, rest)
    ends = np.cumsum([part.size for part in curves.space.parts])
    for part, own in zip(curves.space.parts, np.hsplit(leverages, ends[:-1]), strict=True):
        if not part.nodal:
            own[:] = own.mean(axis=1, keepdims=True)
    residuals += np.finfo(np.float64).tiny
    inflated = (residuals / np.maximum(1 - leverages, 1e-8) ** 2).sum(axis=1)
    factors = (inflated + curves.unreachable) / (residuals.sum(axis=1) + curves.unreachable)
    # As many components as points fit any curve, and predict nothing.
    factors[curves.space.size - 1 :] = np.finfo(np.float64).max ** 0.25
    return factors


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

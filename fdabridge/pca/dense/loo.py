"""Leave-one-out errors of FPCA, exact and without refitting.

e(λ, k) is the mean squared L2 distance of a curve from the first k components of all the others.
It always falls with k, since the curve's own noise is projected too. The error with which a *point*
of that curve is predicted from its other points does not, and is close to

    e(λ, k) · Σⱼ rⱼ/(1 − hⱼ)² / Σⱼ rⱼ,

where rⱼ is the residual variance at point j, and hⱼ its leverage on the k components. In a basis,
hⱼ is the mean leverage, which makes this generalised cross-validation.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.blocks import THREAD_NUMBERS
from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge._utils.hints import PerVariable, Scale
from fdabridge._utils.progress import progress
from fdabridge._utils.threads import parallel_map, single_threaded, usable_cores
from fdabridge.data import FunctionalData
from fdabridge.data.moments import Moments
from fdabridge.pca.dense.direct import rounding_floor
from fdabridge.pca.dense.downdate import Downdates, slacks, squared_errors
from fdabridge.pca.dense.noise import SignalRanks, signal_ranks
from fdabridge.pca.dense.problem import DenseProblem
from fdabridge.pca.inputs import as_curves, identical_curves, require_enough
from fdabridge.spaces import Space
from fdabridge.spaces.inner_product import metric_for
from fdabridge.spaces.penalties import PenaltyLike

# An eigenvalue this far below the largest keeps ten digits when the curves are squared.
SMALLEST_SQUARED = 1e-6

Lambda = float | Mapping[str, float]


class Trial(NamedTuple):
    """The fit at one lambda, with 1, 2, … components."""

    errors: FloatArray
    #: Those of predicting points. Empty if the number of components is given.
    point_errors: FloatArray
    #: All eigenvalues of the scatter matrix.
    eigenvalues: FloatArray


class LeaveOneOut:
    """Curves, decomposed once so that any of them can be left out at any lambda."""

    def __init__(self, problem: DenseProblem, data: FunctionalData) -> None:
        count, centering = len(data), problem.centering
        if count < 2 + centering:
            raise ValueError(f"Leaving one out needs at least {2 + centering} curves, not {count}.")
        self.problem, self.space, self._data = problem, problem.components_sum, data
        require_enough(count - 1, self.space.size, problem.truncation, centering)
        rows = data.finite_array("leave-one-out").reshape(count, -1)
        mean = rows.mean(axis=0) * centering
        rows = rows - mean
        rows -= rows.mean(axis=0) * centering
        self._weights = problem.variable_weights(Moments.of(data.rows, "diagonal"), data)
        own = metric_for(data.direct_sum, variable_weights=self._weights)
        self._plain = metric_for(self.space, variable_weights=self._weights)
        moved = metric_for(data.direct_sum, 0.0, 2, self.space, self._weights)
        whitened = moved.whiten(rows)
        directions, singular, scores = np.linalg.svd(whitened.T, full_matrices=False)
        #: The sum of squares that lies outside the components' space.
        self.unreachable = 0.0
        if self.space != data.direct_sum:
            self.unreachable = max(0.0, own.total(rows, 0 * mean) - float(singular @ singular))
        self._tolerance = 8 * EPSILON * np.sqrt(max(whitened.shape))
        floor = max(self._tolerance * singular[0], np.sqrt(rounding_floor(count, mean, own)))
        rank = int(np.count_nonzero(singular > floor))
        if not rank:
            raise identical_curves()
        #: The eigenvalues of the scatter matrix, without a penalty.
        self.spectrum = singular[:rank] ** 2
        #: The most components that the fit of all curves but one has.
        self.most = min(rank, count - 1 - centering)
        #: One row a direction, in L2-orthonormal coordinates, with the scatter of the curves.
        self.root = singular[:rank, None] * directions.T[:rank]
        self._scores = np.ascontiguousarray(scores[:rank].T)
        self._slack = slacks(self._scores, centering)
        self._coefs = self._plain.components(self.root)

    def __len__(self) -> int:
        return len(self._scores)

    @cached_property
    def signal_ranks(self) -> SignalRanks:
        """The fewest components that leave nothing but noise."""
        return signal_ranks(self._data, self.problem.centering, len(self.root))

    def trials(self, lams: Sequence[Lambda], count: int) -> list[Trial]:
        """Return the errors with up to ``count`` components at each lambda."""
        step = usable_cores() if self._scores.size * count > THREAD_NUMBERS // 2 else 1
        lots = [lams[at : at + step] for at in range(0, len(lams), step)]
        return [
            trial
            for lot in progress(lots, "Leave-one-out")
            for trial in parallel_map(lambda lam: self._trial(lam, count), lot)
        ]

    def _trial(self, lam: Lambda, count: int) -> Trial:
        metric = metric_for(self.space, lam, self.problem.penalty, None, self._weights)
        smoothed, used = metric.whiten(self._coefs), min(count, len(self.root))
        values, rotation = np.linalg.eigh(smoothed @ smoothed.T)
        values, rotation = values[::-1], np.ascontiguousarray(rotation[:, ::-1])
        if values[min(used, len(values) - 1)] > SMALLEST_SQUARED * values[0]:
            directions = rotation.T @ smoothed
        else:
            right, lengths, left = np.linalg.svd(smoothed.T, full_matrices=False)
            values, rotation, directions = lengths**2, left.T, (right * lengths).T
        components = self._plain.whiten(metric.components(directions))
        fit = Downdates(values, rotation, components, self.root)
        errors = squared_errors(fit, self._scores, self._slack, used, self._tolerance)
        errors = errors[np.minimum(np.arange(count), used - 1)] + self.unreachable
        # A curve lies further from the mean of the others than from the mean of all.
        errors *= len(self) / (len(self) - self.problem.centering) ** 2
        if self.problem.truncation.number:
            return Trial(errors, np.empty(0), values)
        return Trial(errors, self._at_points(errors, components[:used]), values)

    def _at_points(self, errors: FloatArray, components: FloatArray) -> FloatArray:
        """Turn the errors of the first 1, 2, … components into those of predicting points."""
        frame = np.linalg.qr(components.T)[0].T
        scores = frame @ self.root.T
        rest, products = self.root - scores.T @ frame, scores @ scores.T
        # What each component takes from the residuals is added back from the last, so that small
        # residuals keep their digits.
        later = scores @ rest + np.triu(products, 1) @ frame
        taken = frame * (2 * later + np.diagonal(products)[:, None] * frame)
        steps = np.vstack([taken[1:], np.einsum("ij,ij->j", rest, rest)])
        residuals = np.maximum(np.cumsum(steps[::-1], axis=0)[::-1], np.finfo(np.float64).tiny)
        leverages, parts = np.cumsum(frame**2, axis=0), self.space.parts
        ends = np.cumsum([part.size for part in parts])
        for part, own in zip(parts, np.hsplit(leverages, ends[:-1]), strict=True):
            if not part.nodal:
                own[:] = own.mean(axis=1, keepdims=True)
        # Other points say nothing of one that has a component to itself: its error is its variance.
        alone = 1 - leverages < np.sqrt(EPSILON)
        inflated = (residuals / np.where(alone, np.inf, 1 - leverages) ** 2).sum(axis=1)
        factors = (inflated + self.unreachable) / (residuals.sum(axis=1) + self.unreachable)
        return errors * factors + alone @ np.einsum("ij,ij->j", self.root, self.root) / len(self)


def loo_error(
    data: FunctionalData,
    lams: ArrayLike,
    n_components: int | float | None = None,
    penalty: PerVariable[PenaltyLike] = 2,
    *,
    centering: bool = True,
    components_basis: PerVariable[Space] | None = None,
    scale: Scale = "auto",
) -> FloatArray:
    """Return the leave-one-out errors of FPCA at each lambda and number of components.

    Parameters
    ----------
    data : FunctionalData
        Whole curves, in memory.
    lams : array of shape (lambdas,)
        The weights of the penalty to try, each for all variables.
    n_components : int, float or None
        A count, a share of the variance without a penalty, or None for all.
    penalty : int, DifferentialOperator, matrix, list of (weight, penalty), or dict
        What counts as rough.
    centering : bool
        Whether to take out the mean.
    components_basis : Space or dict, optional
        A space for the components, if it is not that of the data.
    scale : "auto", bool, array of shape (variables,) or dict
        As in `FPCA`. The variables' weights are learnt once, from all the curves.

    Returns
    -------
    ndarray of shape (lambdas, components)
        Column k is the mean squared L2 error of a curve that is rebuilt from the mean and the first
        k + 1 components of the other curves.

    References
    ----------
    Silverman, B. W. (1996). Smoothed functional principal components analysis by choice of norm.
    *The Annals of Statistics* 24, 1-24.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.loo_error(fb.datasets.load_growth().height, [0, 1, 100], n_components=2).shape
    (3, 2)
    """
    data, lams = as_curves(data), np.atleast_1d(lams)
    problem = DenseProblem.of(data, n_components, centering, lams, penalty, components_basis, scale)
    with single_threaded():
        curves = LeaveOneOut(problem, data)
        count = problem.truncation.among(curves.spectrum[: curves.most], curves.spectrum.sum())
        return np.array([trial.errors for trial in curves.trials(problem.lam.tolist(), count)])

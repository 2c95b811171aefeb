"""Regularised canonical correlation (Leurgans, Moyeed and Silverman, 1993).

Weight functions ξ and η maximise cov(∫xξ, ∫yη)² / ((var∫xξ + λ₁PEN(ξ))·(var∫yη + λ₂PEN(η))).
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np

from fdabridge._utils.checks import FloatArray, check_count, check_lambda
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.data.results import unwrap_result
from fdabridge.interop.inputs import read_curves
from fdabridge.regression.expansion import FIRST_SPLINES, Expansion, expand
from fdabridge.regression.predictors import common_labels
from fdabridge.regression.scatter import compress
from fdabridge.regression.variates import CanonicalProblem, Variates
from fdabridge.spaces import PenaltyLike

FOLDS = 10
CANDIDATES = 12
FEWEST_FOR_CV = 8
# Variates that are shrunk below this make no difference to the choice of lambda.
NEGLIGIBLE = 1e-4


class CanonicalCorrelation(Record):
    """Pairs of weight functions, in order of falling correlation.

    Parameters
    ----------
    x_weights, y_weights : FunctionalData
        One curve for each pair, of unit norm.
    x_scores, y_scores : ndarray of shape (subjects, pairs)
        The integrals of the centred curves times the weight functions.
    all_correlations : ndarray
        The regularised correlation of every possible pair: R's ``ccacorr``.
    held_out_correlations : ndarray of shape (pairs,), or None
        The correlations of cross-validated scores, if lambda was chosen.
    lam : tuple of two floats
        The lambdas of x and of y.
    x_mean, y_mean : FunctionalData
        The curves that were subtracted.
    """

    x_weights: FunctionalData
    y_weights: FunctionalData
    x_scores: FloatArray
    y_scores: FloatArray
    all_correlations: FloatArray
    held_out_correlations: FloatArray | None
    lam: tuple[float, float]
    x_mean: FunctionalData
    y_mean: FunctionalData

    @property
    def correlations(self) -> FloatArray:
        """The regularised correlation of each pair, which is at most that of its scores."""
        return self.all_correlations[: len(self.x_weights)]

    def transform(self, x: FunctionalData, y: FunctionalData) -> tuple[FloatArray, FloatArray]:
        """Return the scores of new subjects.

        Parameters
        ----------
        x, y : FunctionalData
            Curves in the spaces of the fit.

        Returns
        -------
        tuple of two ndarrays of shape (subjects, pairs)
            The scores of x and of y.
        """
        x, y = unwrap_result(x), unwrap_result(y)
        require_same_space(self.x_mean, x)
        require_same_space(self.y_mean, y)
        return (x - self.x_mean).inner(self.x_weights), (y - self.y_mean).inner(self.y_weights)

    def __repr__(self) -> str:
        return f"CanonicalCorrelation(correlations {self.correlations.round(3).tolist()})"


class _Side:
    """One sample of curves, with the functions in which its weights are sought."""

    def __init__(self, curves: FunctionalData, penalty: PenaltyLike, centering: bool) -> None:
        curves.require_order_for(penalty)
        self.curves, self.penalty, self.centering = curves, penalty, centering
        rows = curves.array("cca").reshape(len(curves), -1)
        with np.errstate(invalid="ignore"):
            mean = np.full(len(rows), 1 / len(rows)) @ rows
        if not np.isfinite(mean).all():
            curves.require_finite("cca")
        self.mean = mean * centering
        self.rows = rows - self.mean
        self._expand(FIRST_SPLINES)

    def _expand(self, splines: int) -> None:
        self.splines, space = splines, self.curves.direct_sum
        self.expansions = [expand(part, self.penalty, splines) for part in space.parts]
        if len(space.parts) > 1:
            # Each variable and its penalty are put in the units of the first.
            parts = zip(space.parts, space.split(self.rows), strict=True)
            spreads = [np.vdot(part.apply_gram(own), own) ** 0.5 for part, own in parts]
            if not all(spreads):
                raise ValueError(f"The variable {space.names[spreads.index(0)]!r} does not vary.")
            least = self.expansions[0].least_roughness
            self.expansions = [
                Expansion(
                    e.space, e.functions * spreads[0] / s, e.roughness * least / e.least_roughness
                )
                for e, s in zip(self.expansions, spreads, strict=True)
            ]
        self.roughness = np.concatenate([one.roughness for one in self.expansions])

    def _split(self, values: FloatArray) -> Iterator[tuple[FloatArray, Expansion]]:
        ends = np.cumsum([len(one.roughness) for one in self.expansions])
        return zip(np.split(values, ends[:-1]), self.expansions, strict=True)

    def widen(self, edf: FloatArray) -> bool:
        """Double the splines on a fine grid if a fit needs more, and tell whether it did."""
        if cramped := any(one.cramps(own) for own, one in self._split(edf)):
            self._expand(2 * self.splines)
        return cramped

    def coordinates(self, rows: FloatArray) -> FloatArray:
        pairs = zip(self.curves.direct_sum.split(rows), self.expansions, strict=True)
        return np.hstack([own @ one.space.apply_gram(one.functions).T for own, one in pairs])

    def functions(self, weights: FloatArray) -> FloatArray:
        pairs = self._split(weights)
        return self.curves.direct_sum.join([own.T @ one.functions for own, one in pairs])


def cca(
    x: FunctionalData,
    y: FunctionalData,
    n_components: int = 2,
    lam: Literal["cv"] | float | Sequence[float] = "cv",
    *,
    penalty: PenaltyLike = 2,
    y_penalty: PenaltyLike | None = None,
    centering: bool = True,
) -> CanonicalCorrelation:
    """Find the smooth weight functions by which two samples of curves correlate most.

    Parameters
    ----------
    x, y : FunctionalData
        Curves of the same subjects, in the same order. Each has its own space and variables.
    n_components : int
        How many pairs of weight functions.
    lam : "cv", float or pair of floats
        The weight of the roughness penalty, for both sides or for each; as in R's ``cca.fd``.
        By default each side's is chosen by 10-fold cross-validation of the correlations.
    penalty : int, DifferentialOperator, matrix, or list of (weight, penalty)
        What is penalised.
    y_penalty : the same, optional
        Another penalty for the weights of y.
    centering : bool
        Whether to subtract the mean curves.

    Returns
    -------
    CanonicalCorrelation
        With ``x_weights``, ``y_weights``, ``x_scores``, ``y_scores`` and ``correlations``.

    References
    ----------
    Leurgans, Moyeed and Silverman (1993). Canonical correlation analysis when the data are curves.
    Journal of the Royal Statistical Society B, 55, 725-740.

    Examples
    --------
    >>> import fdabridge as fb
    >>> angles = fb.datasets.load_gait().angles
    >>> result = fb.cca(angles.variable(0), angles.variable(1), n_components=2)
    >>> result.x_scores.shape, bool(result.held_out_correlations[0] > 0.6)
    ((39, 2), True)
    """
    x, y = (read_curves(unwrap_result(one)) for one in (x, y))
    count = check_count(n_components, "n_components")
    if not (isinstance(x, FunctionalData) and isinstance(y, FunctionalData)):
        raise ValueError("cca takes two samples of whole curves: FunctionalData(values, points).")
    if len(x) != len(y) or len(x) < 2:
        raise ValueError(f"cca needs the same two or more subjects, not {len(x)} and {len(y)}.")
    common_labels(x.labels, y, "y")
    first = _Side(x, penalty, centering)
    second = _Side(y, penalty if y_penalty is None else y_penalty, centering)
    given = _given_lambdas(lam)
    roots = np.hsplit(compress(first.rows, second.rows) / np.sqrt(len(x)), [first.rows.shape[1]])
    widened = True
    while widened:
        x_root, y_root = first.coordinates(roots[0]), second.coordinates(roots[1])
        problem = CanonicalProblem(np.hstack([x_root, y_root]), first.roughness, second.roughness)
        if count > problem.rank:
            raise ValueError(
                f"{count} pairs were asked for, but the curves have rank {problem.rank}."
            )
        lams, held_out = (given, None) if given else _cross_validate(first, second, problem, count)
        widened = first.widen(problem.x.edf(x_root, lams[0]))
        widened |= second.widen(problem.y.edf(y_root, lams[1]))
    pairs = problem.solve(lams, count)
    x_rows, y_rows = first.functions(pairs.x_weights), second.functions(pairs.y_weights)
    signs = np.where(x_rows.sum(axis=1) < 0, -1.0, 1.0)
    labels = [f"CV{number + 1}" for number in range(count)]

    def finished(side: _Side, rows: FloatArray) -> tuple[FunctionalData, FloatArray]:
        dual = side.curves.direct_sum.apply_gram(rows)
        scale = (signs / np.sqrt(np.vecdot(dual, rows)))[:, None]
        return side.curves.with_rows(rows * scale, labels=labels), side.rows @ (dual * scale).T

    (x_weights, x_scores), (y_weights, y_scores) = finished(first, x_rows), finished(second, y_rows)
    return CanonicalCorrelation(
        x_weights=x_weights,
        y_weights=y_weights,
        x_scores=x_scores,
        y_scores=y_scores,
        all_correlations=pairs.correlations,
        held_out_correlations=held_out,
        lam=lams,
        x_mean=x.with_rows(first.mean[None], labels=None),
        y_mean=y.with_rows(second.mean[None], labels=None),
    )


def _given_lambdas(lam: Any) -> tuple[float, float] | None:
    if isinstance(lam, str) and lam == "cv":
        return None
    if isinstance(lam, str) or np.shape(lam) not in ((), (2,)):
        raise ValueError(f'lam must be "cv", a number, or a pair for x and y, not {lam!r}.')
    first, second = lam if np.ndim(lam) else (lam, lam)
    return check_lambda(first), check_lambda(second)


def _candidates(side: Variates, subjects: int) -> FloatArray:
    """Return lambdas from the smoothest fit to one that uses a third of the subjects' freedom."""
    critical_lambdas = 1 / side.roughness[side.roughness > 0]
    if not len(critical_lambdas):
        return np.zeros(CANDIDATES)
    last = max(subjects // 3, 1)
    least = critical_lambdas[last] if last < len(critical_lambdas) else critical_lambdas[-1] / 30
    return np.geomspace(30 * critical_lambdas[0], least, CANDIDATES)


def _cross_validate(
    first: _Side, second: _Side, whole: CanonicalProblem, count: int
) -> tuple[tuple[float, float], FloatArray]:
    """Return the lambdas whose held-out scores correlate most, and those correlations."""
    rows = np.hstack([first.coordinates(first.rows), second.coordinates(second.rows)])
    if len(rows) < FEWEST_FOR_CV:
        raise ValueError(f"Choosing lambda needs {FEWEST_FOR_CV} subjects: give lam as a number.")
    width, folds = len(first.roughness), np.arange(len(rows)) % FOLDS
    trials = []
    for fold in np.unique(folds):
        kept = rows[folds != fold]
        mean = kept.mean(axis=0) * first.centering
        root, held = compress(kept - mean) / np.sqrt(len(kept)), rows[folds == fold] - mean
        trials.append((CanonicalProblem(root, first.roughness, second.roughness), root, held))
    count = min(count, *(problem.rank for problem, _, _ in trials))
    ladders = _candidates(whole.x, len(rows)), _candidates(whole.y, len(rows))

    @cache
    def correlations(steps: tuple[int, int]) -> FloatArray:
        scores = []
        for problem, root, held in trials:
            pairs = problem.solve((ladders[0][steps[0]], ladders[1][steps[1]]), count, NEGLIGIBLE)
            sides = (slice(width), pairs.x_weights), (slice(width, None), pairs.y_weights)
            scores.append(
                [held[:, at] @ w / np.linalg.norm(root[:, at] @ w, axis=0) for at, w in sides]
            )
        x, y = np.concatenate(scores, axis=1)
        return np.sum(x * y, axis=0) / np.linalg.norm(x, axis=0) / np.linalg.norm(y, axis=0)

    def merit(steps: tuple[int, int]) -> float:
        found = correlations(steps)
        return float(found @ np.abs(found))

    best = max(((step, step) for step in range(CANDIDATES)), key=merit)
    best = max(((step, best[1]) for step in range(CANDIDATES)), key=merit)
    best = max(((best[0], step) for step in range(CANDIDATES)), key=merit)
    return (float(ladders[0][best[0]]), float(ladders[1][best[1]])), correlations(best)

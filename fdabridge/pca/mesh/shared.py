"""Components when all subjects share an operator: z is the top eigenvector of YHYᵀ."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.progress import progress
from fdabridge._utils.threads import single_threaded
from fdabridge.pca.mesh.smoothers import NodeFactors, SensorSpectrum, Smoother
from fdabridge.smoothing.search import LambdaSearch

CRITERIA = {"auto": "Expected error", "gcv": "GCV", "kfold": "K-fold error"}


class Component(NamedTuple):
    """One term z cᵀ, with ‖z‖ = 1."""

    function: FloatArray
    scores: FloatArray
    lam: float
    search: LambdaSearch | None = None
    converged: bool = True


def top_eigenvector(matrix: FloatArray) -> FloatArray:
    """Return the leading eigenvector of a symmetric matrix."""
    with single_threaded():
        return eigh(matrix, subset_by_index=[len(matrix) - 1] * 2, check_finite=False)[1][:, 0]


class Chooser:
    """Chooses each component's lambda from n × n matrices, made once for each lambda."""

    def __init__(self, rows: FloatArray, smoother: Smoother, criterion: str, n_folds: int) -> None:
        if criterion == "auto" and not isinstance(smoother, SensorSpectrum):
            criterion = "kfold" if len(rows) >= 2 * n_folds else "gcv"
        self.rows, self.smoother, self.criterion = rows, smoother, criterion
        self.sensors, self.folds = rows.shape[1], np.arange(len(rows)) * n_folds // len(rows)
        self.plain, self.keep = rows @ rows.T, np.eye(len(rows))

        @cache
        def products(lam: float) -> tuple[FloatArray, FloatArray, float]:
            """Return Y(I − H)Yᵀ, Y(I − H)²Yᵀ, and for GCV the trace of H."""
            left = rows - smoother.fitted(rows, lam)
            return left @ rows.T, left @ left.T, smoother.trace(lam) if criterion == "gcv" else 0.0

        self._products = products

    def error(self, lam: float) -> float:
        """Return the criterion for the next component."""
        if not lam and self.criterion != "kfold":
            return np.inf
        once, twice, size = self._products(lam)
        plain, once, twice = (self.keep @ m @ self.keep for m in (self.plain, once, twice))
        if self.criterion == "kfold":
            return self._kfold(plain, plain - once, plain - 2 * once + twice)
        scores = top_eigenvector(plain - once)
        return self.sensors * (scores @ twice @ scores) / (self.sensors - size) ** 2

    def _kfold(self, plain: FloatArray, once: FloatArray, twice: FloatArray) -> float:
        error = np.trace(plain)
        for fold in np.unique(self.folds):
            used, scores = self.folds != fold, np.zeros(len(plain))
            scores[used] = top_eigenvector(once[np.ix_(used, used)])
            pulls = once @ scores
            held = pulls[~used] / (scores @ pulls)
            error -= 2 * held @ pulls[~used] - held @ held * (scores @ twice @ scores)
        return error / (len(plain) * self.sensors)

    def search(self, lams: FloatArray | None) -> LambdaSearch:
        """Try the given lambdas, or else find the least error in the smoother's own range."""
        if self.criterion == "auto":
            return self._least_risk(self.smoother.candidates() if lams is None else lams)
        if lams is not None:
            errors = {lam: self.error(lam) for lam in progress(lams.tolist(), "Lambda")}
        else:
            # A factorisation is dear, so there the search walks downhill from the middle.
            grid = self.smoother.candidates().tolist()
            walk = isinstance(self.smoother, NodeFactors)
            tried = {
                at: self.error(grid[at])
                for at in ([len(grid) // 2] if walk else range(0, len(grid), 4))
            }
            for step in (2, 1):
                while True:
                    best = min(tried, key=tried.__getitem__)
                    new = [
                        at
                        for at in (best - step, best + step)
                        if at in range(len(grid)) and at not in tried
                    ]
                    if not new:
                        break
                    tried[new[0]] = self.error(grid[new[0]])
            errors = {grid[at]: tried[at] for at in sorted(tried)}
        return LambdaSearch(
            np.array(list(errors)), np.array(list(errors.values())), CRITERIA[self.criterion]
        )

    def _least_risk(self, lams: FloatArray) -> LambdaSearch:
        assert isinstance(self.smoother, SensorSpectrum)
        rows = fitted = self.keep @ self.rows
        # The scores hardly depend on lambda, so one revision settles them.
        for _ in range(2):
            signal = top_eigenvector(fitted @ rows.T) @ rows
            search = LambdaSearch(lams, self.smoother.risks(signal, lams), CRITERIA["auto"])
            fitted = self.smoother.fitted(rows, search.best)
        return search

    def remove(self, scores: FloatArray) -> None:
        """Leave a component out of later searches."""
        rest = self.keep @ scores
        self.keep = self.keep - np.outer(rest, rest) / max(rest @ rest, 1e-12)


def shared_components(
    rows: FloatArray, smoother: Any, lams: Any, criterion: str, n_folds: int
) -> Iterator[Component]:
    """Yield one component after another."""
    frame = None
    by_subject = criterion == "kfold" or (criterion == "auto" and isinstance(smoother, NodeFactors))
    if len(rows) > rows.shape[1] and (isinstance(lams, float) or not by_subject):
        frame, rows = np.linalg.qr(rows)
    chooser = None if isinstance(lams, float) else Chooser(rows, smoother, criterion, n_folds)
    fitted, fitted_at = rows, None
    while True:
        search = chooser.search(lams) if chooser else None
        lam = search.best if search else lams
        if lam != fitted_at:
            fitted, fitted_at = smoother.fitted(rows, lam), lam
        scores = top_eigenvector(fitted @ rows.T)
        function = smoother.functions((scores @ rows)[None], lam)[0]
        yield Component(function, scores if frame is None else frame @ scores, lam, search)
        signal = scores @ fitted
        rows = rows - np.outer(scores, signal)
        fitted = fitted - np.outer(scores, smoother.fitted(signal[None], lam))
        if chooser:
            chooser.remove(scores)

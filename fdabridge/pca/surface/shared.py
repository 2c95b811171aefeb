"""Components when all subjects share an operator: z is the top eigenvector of YHYᵀ."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh

from fdabridge.checks import FloatArray
from fdabridge.pca.surface.smoothers import NodeFactors, Smoother
from fdabridge.progress import progress
from fdabridge.smoothing.search import LambdaSearch
from fdabridge.threads import single_threaded

CRITERIA = {"likelihood": "Negative log likelihood", "gcv": "GCV", "kfold": "K-fold error"}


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
        self.smoother, self.criterion, self.sensors = smoother, criterion, rows.shape[1]
        self.folds = np.arange(len(rows)) % n_folds
        self.plain, self.keep = rows @ rows.T, np.eye(len(rows))

        @cache
        def products(lam: float) -> tuple[FloatArray, FloatArray, float]:
            """Return Y(I − H)Yᵀ, Y(I − H)²Yᵀ, and what the criterion needs of H."""
            left = rows - smoother.fitted(rows, lam)
            size = 0.0
            if criterion != "kfold":
                size = smoother.trace(lam) if criterion == "gcv" else smoother.log_spread(lam)
            return left @ rows.T, left @ left.T, size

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
        if self.criterion == "gcv":
            return self.sensors * (scores @ twice @ scores) / (self.sensors - size) ** 2
        # Yᵀz is Kc plus white noise, and the penalty is a prior on c, which is integrated out.
        misfit = max(scores @ once @ scores, np.finfo(float).tiny)
        return ((self.sensors - self.smoother.n_free) * np.log(misfit) + size) / 2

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
        if lams is not None:
            errors = {lam: self.error(lam) for lam in progress(lams.tolist(), "Lambda")}
        else:
            # A factorisation is dear, so there the search walks downhill from the middle.
            grid = self.smoother.candidates().tolist()
            walk = isinstance(self.smoother, NodeFactors)
            tried = {at: self.error(grid[at]) for at in ([len(grid) // 2] if walk else range(0, len(grid), 4))}
            for step in (2, 1):
                while True:
                    best = min(tried, key=tried.__getitem__)
                    new = [at for at in (best - step, best + step) if at in range(len(grid)) and at not in tried]
                    if not new:
                        break
                    tried[new[0]] = self.error(grid[new[0]])
            errors = {grid[at]: tried[at] for at in sorted(tried)}
        return LambdaSearch(np.array(list(errors)), np.array(list(errors.values())), CRITERIA[self.criterion])

    def remove(self, scores: FloatArray) -> None:
        """Leave a component out of later searches."""
        rest = self.keep @ scores
        self.keep = self.keep - np.outer(rest, rest) / max(rest @ rest, 1e-12)


def shared_components(
    rows: FloatArray, smoother: Any, lams: Any, criterion: str, n_folds: int
) -> Iterator[Component]:
    """Yield one component after another."""
    frame = None
    if len(rows) > rows.shape[1] and (isinstance(lams, float) or criterion != "kfold"):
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

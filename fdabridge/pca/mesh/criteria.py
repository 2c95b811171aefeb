"""The choice of each component's lambda when all subjects share an operator."""

from functools import cache

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.progress import progress
from fdabridge.pca.mesh.leading import MOST_TABULATED, Solved, Tabulated, leading_scores
from fdabridge.pca.mesh.smoothers import NodeFactors, SensorSpectrum, Smoother
from fdabridge.smoothing.search import LambdaSearch

CRITERIA = {"auto": "Expected error", "gcv": "GCV", "kfold": "K-fold error"}
# Under an operator, K-fold on fewer subjects than this is unsteady.
LEAST_FOR_FOLDS = 25


class Chooser:
    """Chooses a lambda for one component after another."""

    def __init__(self, rows: FloatArray, smoother: Smoother, criterion: str, n_folds: int) -> None:
        if criterion == "auto" and not isinstance(smoother, SensorSpectrum):
            criterion = "kfold" if len(rows) >= 2 * n_folds else "gcv"
        elif criterion == "auto" and len(rows) >= LEAST_FOR_FOLDS:
            criterion = "kfold"
        self.smoother, self.criterion = smoother, criterion
        tabulated = criterion != "auto" and len(rows) <= MOST_TABULATED
        self.subjects = (Tabulated if tabulated else Solved)(rows, smoother)
        self.folds = np.arange(len(rows)) * n_folds // len(rows)
        self._trace = cache(smoother.trace)
        self._last_lam = 0.0
        self._removed = np.zeros((0, len(rows)))

    def _gcv(self, lam: float) -> float:
        if not lam:
            return np.inf
        count, sensors = self.subjects.rows.shape
        scores = self.subjects.leading(lam, np.ones(count, bool))
        residual = self.subjects.forms(lam, scores).residual
        return sensors * residual / (sensors - self._trace(lam)) ** 2

    def _kfold(self, lam: float) -> float:
        rows = self.subjects.rows
        error = np.vdot(rows, rows)
        for fold in np.unique(self.folds):
            used = self.folds != fold
            scores = self.subjects.leading(lam, used)
            forms = self.subjects.forms(lam, scores)
            held_out = forms.pulls[~used] / (scores @ forms.pulls)
            error -= 2 * held_out @ forms.pulls[~used] - held_out @ held_out * forms.fitted
        return float(error / rows.size)

    def search(self, lams: FloatArray | None) -> LambdaSearch:
        """Try the given lambdas, or else find the least error in the smoother's own range."""
        if self.criterion == "auto":
            return self._least_risk(self.smoother.candidates() if lams is None else lams)
        error = self._gcv if self.criterion == "gcv" else self._kfold
        if lams is not None:
            errors = {lam: error(lam) for lam in progress(lams.tolist(), "Lambda")}
        else:
            # Where each lambda costs a factorisation, the search walks downhill from the middle.
            grid = self.smoother.candidates().tolist()
            walks = isinstance(self.smoother, NodeFactors)
            starts = [len(grid) // 2] if walks else range(0, len(grid), 4)
            tried = {at: error(grid[at]) for at in starts}
            for step in (2, 1):
                while (new := _untried_neighbour(tried, step, len(grid))) is not None:
                    tried[new] = error(grid[new])
            errors = {grid[at]: tried[at] for at in sorted(tried)}
        return LambdaSearch(
            np.array(list(errors)), np.array(list(errors.values())), CRITERIA[self.criterion]
        )

    def _least_risk(self, lams: FloatArray) -> LambdaSearch:
        assert isinstance(self.smoother, SensorSpectrum)
        rows = self.subjects.rows
        # A weak component shows only when smoothed, so it starts from the last one's lambda.
        lam = self._last_lam or float(np.median(lams))
        # The first needs one revision. Revising a weak one lets it drift to the free constants.
        for _ in range(1 if self._last_lam else 2):
            signal = leading_scores(rows, self.smoother, lam, tolerance=1e-8) @ rows
            search = LambdaSearch(lams, self.smoother.risks(signal, lams), CRITERIA["auto"])
            lam = self._last_lam = search.best
        return search

    def remove(self, scores: FloatArray) -> None:
        """Leave a component out of later searches."""
        rest = scores - self._removed @ scores @ self._removed
        direction = rest / max(float(np.linalg.norm(rest)), 1e-6)
        self._removed = np.vstack([self._removed, direction])
        self.subjects.remove(direction)


def _untried_neighbour(tried: dict[int, float], step: int, count: int) -> int | None:
    best = min(tried, key=tried.__getitem__)
    return next(
        (at for at in (best - step, best + step) if 0 <= at < count and at not in tried), None
    )

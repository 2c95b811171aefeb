"""Components when each subject has an operator, by minimising in a growing subspace.

Only a new direction needs the operators. It is the gradient, preconditioned by the exact solver for
a typical operator. Lambda is chosen within the subspace.
"""

import numpy as np
from scipy.linalg import eigh

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge._utils.threads import parallel_map
from fdabridge.pca.mesh.criteria import CRITERIA
from fdabridge.pca.mesh.inputs import power
from fdabridge.pca.mesh.risk import expected_errors
from fdabridge.pca.mesh.shared import Component, Lambdas
from fdabridge.pca.mesh.smoothers import SensorSpectrum
from fdabridge.smoothing.search import LambdaSearch

# The subspace starts with the smoothest directions: more if they must also show the right lambda.
FIRST_DIRECTIONS, FOR_CHOOSING = 10, 40
# Lambda is held once it repeats, or from this step on, so that two cannot take turns for ever.
LAST_CHOICE = 12
TOLERANCE = 2e-8
MOST_ALTERNATIONS = 200


def typical_operator(operators: list[Matrix]) -> Matrix:
    """Return the mean operator or, if they are too unlike for that, one of them."""
    mean = operators[0].copy()
    for operator in operators[1:]:
        mean += operator
    mean /= len(operators)
    return (
        mean if power(mean) > np.mean([power(one) for one in operators[:3]]) / 2 else operators[0]
    )


class Subspace:
    """Functions that are orthonormal in L2, with each subject's signals from them."""

    def __init__(
        self, operators: list[Matrix], typical: SensorSpectrum, max_iter: int, choosing: bool
    ) -> None:
        self.operators, self.typical, self.max_iter = operators, typical, max_iter
        self.laplacian, self.mesh = typical.laplacian, typical.laplacian.mesh
        self.functions = self.penalised = np.zeros((0, self.mesh.size))
        #: (subjects, functions, sensors).
        self.signals = np.zeros((len(operators), 0, operators[0].shape[0]))
        self.products = np.zeros((len(operators), 0, 0))
        count = min(
            FOR_CHOOSING if choosing else FIRST_DIRECTIONS, max(1, len(typical.values) // 2)
        )
        self._extend(typical.constants.toarray())
        self._extend(typical.pulled_back(typical.vectors[:, ::-1][:, :count].T))

    def _extend(self, rows: FloatArray) -> bool:
        known = len(self.functions)
        for row in rows:
            length = np.sqrt(row @ (self.mesh.areas * row))
            for _ in range(2):
                row = row - self.functions @ (self.mesh.areas * row) @ self.functions
            if (left := np.sqrt(row @ (self.mesh.areas * row))) > 1e-10 * length:
                self.functions = np.vstack([self.functions, row / left])
        new = self.functions[known:]
        if len(new):
            seen = np.array(parallel_map(lambda operator: (operator @ new.T).T, self.operators))
            self.signals = np.concatenate([self.signals, seen], axis=1)
            self.penalised = np.vstack([self.penalised, self.laplacian.penalise(new)])
            self.products = np.pad(self.products, ((0, 0), (0, len(new)), (0, len(new))))
            self.products[:, known:] = seen @ self.signals.mT
            self.products[:, :, known:] = self.products[:, known:].mT
        return len(new) > 0

    def signals_of(self, function: FloatArray) -> FloatArray:
        """Return each subject's Kᵢc for a function of the subspace."""
        return self.functions @ (self.mesh.areas * function) @ self.signals

    def _start(self, rows: FloatArray) -> FloatArray:
        """Return first scores, from a fit to each subject alone."""
        pulls = (self.signals @ rows[:, :, None])[:, :, 0]
        mean = self.products.mean(axis=0)
        root = np.linalg.cholesky(mean + 1e-6 * np.trace(mean) * np.eye(len(mean)))
        return np.linalg.svd(np.linalg.solve(root, pulls.T), full_matrices=False)[2][0]

    def _choose(
        self,
        pulls: FloatArray,
        rough: FloatArray,
        scores: FloatArray,
        weights: FloatArray,
        lams: FloatArray,
    ) -> LambdaSearch:
        products, pull = np.tensordot(scores**2, self.products, 1), scores @ pulls
        scale = np.trace(products) / np.trace(rough)
        shares, vectors = eigh(products, products + scale * rough)
        # These are the directions of risk.py, for the subspace. The constants are not among them.
        kept = np.flatnonzero(shares[: len(shares) - self.typical.n_free] > 1e-13)
        shares, vectors = shares[kept].clip(max=1 - 1e-13), vectors[:, kept] / np.sqrt(shares[kept])
        values, sizes = scale * shares / (1 - shares), np.vecdot(vectors.T, vectors.T)
        # Where operators differ, the other components do not cancel, and act as noise. So the
        # noise is measured by how subjects' residuals scatter along the weakest directions.
        residuals = pulls - scores[:, None] * (self.products[:, :, : len(weights)] @ weights)
        weakest = scores[:, None] * residuals @ vectors[:, : len(kept) // 4 + 1]
        noise = power(weakest) * len(pulls), weakest.size
        errors = expected_errors(values, pull @ vectors, sizes, lams[lams > 0], noise)
        return LambdaSearch(lams[lams > 0], errors, CRITERIA["auto"])

    def component(self, rows: FloatArray, lams: Lambdas, mean: bool = False) -> Component:
        """Return the best term for these rows or, as their ``mean``, the best with equal scores."""
        scores = np.full(len(rows), len(rows) ** -0.5) if mean else self._start(rows)
        weights, known, held = np.zeros(0), len(self.functions), isinstance(lams, float)
        lam = lams if isinstance(lams, float) else 0.0
        search, previous = None, np.zeros(self.mesh.size)
        for step in range(self.max_iter):
            pulls = (self.signals @ rows[:, :, None])[:, :, 0]
            rough = self.penalised @ self.functions.T
            if not held:
                tried = self.typical.candidates() if lams is None else np.atleast_1d(lams)
                search = self._choose(pulls, rough, scores, weights, tried)
                held = step >= LAST_CHOICE or (step > 0 and search.best == lam)
                lam = search.best
            weights, scores = self._alternate(pulls, lam * rough, scores, mean)
            function = weights @ self.functions
            change = np.abs(function - previous).max() / (np.abs(function).max() or 1.0)
            if change <= TOLERANCE:
                self._restart(known, weights)
                return Component(function, scores, lam, search)
            left = scores[:, None] * (rows - scores[:, None] * (weights @ self.signals))
            pull = sum(
                parallel_map(lambda pair: pair[0] @ pair[1], zip(left, self.operators, strict=True))
            )
            self._extend(self._precondition(pull - lam * weights @ self.penalised, lam))
            previous = function
        return Component(previous, scores, lam, search, converged=False)

    def _restart(self, known: int, weights: FloatArray) -> None:
        """Replace the directions after the first ``known`` by the one that a result needs.

        The last of them are mostly rounding error, which must not sway a later choice of lambda.
        """
        if length := np.linalg.norm(weights[known:]):
            keep = np.eye(known + 1, len(weights))
            keep[known, known:] = weights[known:] / length
            self.functions, self.penalised = keep @ self.functions, keep @ self.penalised
            self.signals, self.products = keep @ self.signals, keep @ self.products @ keep.T

    def _alternate(
        self, pulls: FloatArray, rough: FloatArray, scores: FloatArray, fixed: bool
    ) -> tuple[FloatArray, FloatArray]:
        for _ in range(MOST_ALTERNATIONS):
            system = np.tensordot(scores**2, self.products, 1) + rough
            weights = np.asarray(np.linalg.solve(system, scores @ pulls), np.float64)
            if fixed:
                break
            new = pulls @ weights / (self.products @ weights @ weights + weights @ rough @ weights)
            new /= np.linalg.norm(new)
            if np.abs(new - scores).max() < 1e-12:
                break
            scores = new
        return weights, scores

    def _precondition(self, gradient: FloatArray, lam: float) -> FloatArray:
        """Return λ(KᵀK + λR)⁻¹g for the typical K. The subspace already holds the constants."""
        smooth = self.laplacian.penalty_inverse(gradient[None])
        return smooth - self.typical.functions((self.typical.operator @ smooth.T).T, lam)

"""The uncertainty of eigenvalues and components, by resampling the curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray, check_count, check_level
from fdabridge._utils.progress import progress
from fdabridge._utils.threads import parallel_map
from fdabridge.data import FunctionalData
from fdabridge.pca.decomposition import Decomposition
from fdabridge.pca.dense.fit import Problem
from fdabridge.pca.inputs import as_curves
from fdabridge.spaces import PenaltyLike, Space

# Spare components among which one that has changed places is looked for.
SPARE_COMPONENTS = 3
RESAMPLES_A_TASK = 25


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """A fit and its refits to resamples, whose order and signs are matched to it."""

    fit: Decomposition
    #: (resamples, k).
    eigenvalues: FloatArray
    #: The coefficients of the components: (resamples, k, size) or (resamples, k, size, variables).
    coefs: FloatArray

    def intervals(self, level: float = 0.95) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper limits of each eigenvalue.

        They are normal intervals for its logarithm, corrected for the bootstrap's bias.
        """
        from scipy.special import ndtri

        # Ratios stand in for logarithms, which a resample of lower rank would make infinite.
        ratios = self.eigenvalues / self.fit.eigenvalues
        middle = self.fit.eigenvalues * np.exp(1 - ratios.mean(axis=0))
        reach = np.exp(ndtri((1 + check_level(level)) / 2) * ratios.std(axis=0, ddof=1))
        return middle / reach, middle * reach

    def bands(
        self, points: Any, level: float = 0.95, *, simultaneous: bool = False
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper limits of each component, as (k, points) arrays.

        Pointwise bands are percentile intervals. A simultaneous band holds that share of the
        resampled components whole.
        """
        level, components = check_level(level), self.fit.components
        flat = components.adopt(self.coefs.reshape(-1, *components.shape[1:]), labels=None)
        fitted = components(points)
        values = flat(points).reshape(len(self.coefs), *fitted.shape)
        if not simultaneous:
            lower, upper = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=0)
            return lower, upper
        spread = np.sqrt(np.mean((values - fitted) ** 2, axis=0))
        scaled = np.abs(values - fitted) / np.where(spread > 0, spread, 1.0)
        worst = np.quantile(scaled.reshape(*values.shape[:2], -1).max(axis=2), level, axis=0)
        reach = (spread.T * worst).T
        return fitted - reach, fitted + reach

    def __repr__(self) -> str:
        return f"Bootstrap({len(self.coefs)} resamples of {self.fit!r})"


def bootstrap(
    data: FunctionalData,
    n_components: Any = 3,
    n_resamples: int = 1000,
    *,
    random_state: Any = 0,
    centering: bool = True,
    lam: Any = 0.0,
    penalty: PenaltyLike = 2,
    components_basis: Space | None = None,
    weights: Any = None,
) -> Bootstrap:
    """Fit FPCA to curves, and again to samples drawn from them with replacement.

    The options are those of `FPCA`. A lambda that is chosen from the data is chosen once.
    """
    from scipy.linalg import eigh
    from scipy.optimize import linear_sum_assignment

    data = as_curves(data, weights)
    rows = data.array("the bootstrap").reshape(len(data), -1)
    n_resamples = check_count(n_resamples, "n_resamples", 2)
    problem = Problem.of(data, n_components, centering, lam, penalty, components_basis)
    fit, metric = problem.fit(data)[0], problem.metric
    # Every resample lies in the span of the curves, so that is where it is decomposed.
    left, singular, frame = np.linalg.svd(metric.whiten(rows - fit.centre), full_matrices=False)
    coordinates, count, size = left * singular, fit.n_components, len(singular)
    shapes = metric.components(frame)
    flips = np.sign(np.vecdot(shapes[:count], fit.components.coefs.reshape(count, -1)))
    first = max(0, size - count - SPARE_COMPONENTS)

    def refit(generator: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        times = np.bincount(generator.integers(len(rows), size=len(rows)), minlength=len(rows))
        drawn, shares = coordinates[times > 0], times[times > 0] / len(rows)
        drawn = (drawn - centering * (shares @ drawn)) * np.sqrt(shares)[:, None]
        values, vectors = eigh(
            drawn.T @ drawn, subset_by_index=(first, size - 1), check_finite=False
        )
        own, order = linear_sum_assignment(np.abs(vectors[:count]), maximize=True)
        turned = vectors[:, order] * np.where(vectors[own, order] < 0, -flips, flips)
        return np.maximum(values[order], 0), turned.T @ shapes

    seed = random_state.randint(2**31) if hasattr(random_state, "randint") else random_state
    generators = np.random.default_rng(seed).spawn(n_resamples)
    lots = [
        generators[at : at + RESAMPLES_A_TASK] for at in range(0, n_resamples, RESAMPLES_A_TASK)
    ]
    refits = [one for lot in progress(lots, "Bootstrap") for one in parallel_map(refit, lot)]
    values, coefs = map(np.array, zip(*refits, strict=True))
    return Bootstrap(fit, values, coefs.reshape(n_resamples, *fit.components.shape))

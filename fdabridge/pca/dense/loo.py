"""Leave-one-out cross-validation of lambda, exact and without refitting.

e(λ, k) is the mean squared L2 distance of a curve from the first k components of all the others.
"""

from contextlib import nullcontext
from typing import Any

import numpy as np

from fdabridge._utils.blocks import THREAD_NUMBERS
from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge._utils.progress import progress
from fdabridge._utils.threads import parallel_map, single_threaded, usable_cores
from fdabridge.data import FunctionalData
from fdabridge.pca.dense.downdate import Downdates, slacks, squared_errors
from fdabridge.pca.dense.eigen import Wanted, identical_curves, rounding_floor
from fdabridge.pca.dense.metric import metric_for
from fdabridge.pca.inputs import as_curves, require_enough
from fdabridge.smoothing.search import LambdaSearch, as_candidates, log_range
from fdabridge.spaces import Grid, PenaltyLike, ProductGrid, Space
from fdabridge.spaces.penalties import penalty_terms
from fdabridge.spaces.spectrum import penalty_spectrum

# A grid this fine has the same smooth functions as any finer one.
COARSE_POINTS = 200
RANGE_MARGIN = 30.0


def loo_error(
    data: FunctionalData,
    lams: Any,
    n_components: int | float | None = None,
    penalty: PenaltyLike = 2,
    *,
    centering: bool = True,
    components_basis: Space | None = None,
) -> FloatArray:
    """Return the leave-one-out errors of FPCA, as a (len(lams), components) array.

    Column k is the mean squared L2 error of a curve that is rebuilt from the mean and the first
    k + 1 components of the other curves. The other parameters are those of `FPCA`.
    """
    data = as_curves(data)
    candidates = np.atleast_1d(as_candidates(np.atleast_1d(lams), "loo"))
    if len(data) < 2 + centering:
        raise ValueError(f"Leaving one out needs at least {2 + centering} curves, not {len(data)}.")
    coefs = data.finite_array("leave-one-out")
    mean = coefs.mean(axis=0) * centering
    centred = coefs - mean
    curves = data.adopt(centred - centred.mean(axis=0) * centering)
    unreachable = 0.0
    if components_basis is not None:
        moved = curves.to(components_basis)
        unreachable = max(0.0, (curves.norm() ** 2).sum() - (moved.norm() ** 2).sum())
        curves = moved
    space, variables = curves.space, curves.n_variables
    plain, wanted = metric_for(space, n_variables=variables), Wanted.of(n_components)
    require_enough(len(data) - 1, plain.size, wanted, centering)
    with single_threaded():
        whitened = plain.whiten(curves.coefs.reshape(len(curves), -1))
        scores, singular, directions = np.linalg.svd(whitened, full_matrices=False)
    tolerance = 8 * EPSILON * np.sqrt(max(whitened.shape))
    floor = rounding_floor(len(data), mean.ravel(), metric_for(data.space, n_variables=variables))
    rank = int(np.count_nonzero(singular > max(tolerance * singular[0], np.sqrt(floor))))
    if not rank:
        raise identical_curves()
    scores, rows = scores[:, :rank], singular[:rank, None] * directions[:rank]
    count = wanted.among(singular[: min(rank, len(data) - 1 - centering)] ** 2, singular @ singular)
    slack, spanning = slacks(scores, centering), plain.components(rows)

    def errors(lam: float) -> FloatArray:
        metric = metric_for(space, lam, penalty, variables)
        smoothed = metric.whiten(spanning)
        right, lengths, rotation = np.linalg.svd(smoothed.T, full_matrices=False)
        components, targets = plain.whiten(metric.components((right * lengths).T)), rows
        if plain.size > 2 * rank:
            both = np.linalg.qr(np.vstack([components, rows]).T, mode="r").T
            components, targets = both[:rank], both[rank:]
        fit = Downdates(lengths**2, rotation.T, components, targets)
        found = squared_errors(fit, scores, slack, min(count, rank), tolerance)
        return np.pad(found, (0, count - len(found)), mode="edge")

    step = usable_cores() if len(data) * rank * count > THREAD_NUMBERS // 2 else 1
    rounds = [candidates[at : at + step].tolist() for at in range(0, len(candidates), step)]
    with single_threaded() if step == 1 else nullcontext():
        totals = [
            row for lot in progress(rounds, "Leave-one-out") for row in parallel_map(errors, lot)
        ]
    # A curve lies further from the mean of the others than from the mean of all.
    stretch = len(data) / (len(data) - centering)
    return (np.array(totals) + unreachable) * stretch**2 / len(data)


def search_lambda(
    data: FunctionalData,
    lams: FloatArray | None,
    n_components: Any,
    penalty: PenaltyLike,
    centering: bool,
    components_basis: Space | None,
) -> LambdaSearch:
    """Return the error of each lambda, summed over the components asked for."""
    if lams is None:
        lams = default_lambdas(components_basis or data.space, penalty)
    errors = loo_error(
        data, lams, n_components, penalty, centering=centering, components_basis=components_basis
    )
    return LambdaSearch(lams, errors.sum(axis=1), "Leave-one-out error")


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

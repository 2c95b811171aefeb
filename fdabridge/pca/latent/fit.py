"""From irregular data to a decomposition."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import check_count
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.linalg.roots import solve_upper
from fdabridge.pca.decomposition import Decomposition, component_labels
from fdabridge.pca.dense.eigen import Wanted, identical_curves
from fdabridge.pca.dense.metric import signs
from fdabridge.pca.latent.model import Model, as_subjects
from fdabridge.pca.latent.noise import Observations
from fdabridge.pca.latent.ranks import choose_rank
from fdabridge.pca.latent.rounds import Candidate, fit_rank
from fdabridge.spaces import BSpline
from fdabridge.spaces.spectrum import penalty_spectrum

MOST_SPLINES = 30
MOST_CHOSEN = 10
PENALTY = 3
# With less of the domain observed, the components would be mostly extrapolation.
LEAST_COVERED = 0.4


class SparseFit(NamedTuple):
    """A decomposition, and the model behind it."""

    decomposition: Decomposition
    model: Model
    noise_variance: float
    iterations: int
    converged: bool


def sparse_fpca(
    data: Any, n_components: Any = None, *, n_basis: int | None = None, max_iter: int = 300
) -> SparseFit:
    """Fit sparse curves, without scikit-learn. See `SparseFPCA`."""
    data, wanted = as_subjects(data), Wanted.of(n_components)
    times = _identifying_times(data)
    basis = _splines(data, times, n_basis, wanted.number or 1)
    most = min(basis.size, len(times), np.count_nonzero(data.counts) - 1)
    if (wanted.number or 1) > most:
        raise ValueError(f"n_components is {wanted.number}, but these data allow at most {most}.")
    # On the unit interval and with unit variance, no constant of the method depends on units.
    start, width = basis.domain[0], basis.domain[1] - basis.domain[0]
    unit = BSpline((0, 1), knots=(basis.knots - start) / width)
    level, scale = float(data.values.mean()), float(data.values.std())
    design = unit.design((data.points - start) / width)
    observations = Observations(design, (data.values - level) / scale, data.offsets)
    spectrum, max_iter = penalty_spectrum(unit, PENALTY), check_count(max_iter, "max_iter")
    # Components beyond those asked for are fitted too, or they would pass for noise.
    fewest = wanted.number or 1
    ranks = range(fewest, min(most, max(MOST_CHOSEN, fewest + 2)) + 1)
    with single_threaded():
        fit = partial(fit_rank, observations, spectrum, max_iter=max_iter)
        best = choose_rank(fit, ranks, unit.gram_root())
    noise = (
        best.estimate.parameters.noise * np.exp(observations.log_variances(best.noise_shape)).mean()
    )
    return _result(data, basis, level, scale, best, noise, wanted)


def _identifying_times(data: IrregularData) -> Any:
    """Return the distinct times, if the design can tell a covariance from noise."""
    seen = np.flatnonzero(data.counts)
    repeated = data.points[data.offsets[seen + 1] - 1] > data.points[data.offsets[seen]]
    times, first, places = np.unique(data.points, return_index=True, return_inverse=True)
    if len(times) < 2:
        raise ValueError("All observations are at one time, so they cannot identify a covariance.")
    if np.count_nonzero(repeated) < 3:
        raise ValueError(
            f"Only {np.count_nonzero(repeated)} subjects are seen at more than one time. A "
            "covariance cannot be told from noise without several that are."
        )
    if len(times) == 2:
        raise ValueError("Two distinct times cannot identify a covariance function and the noise.")
    ordered, few = np.sort(data.points), min(5, len(data.points) // 20)
    if ordered[-1 - few] - ordered[few] < LEAST_COVERED * np.ptp(data.domain):
        (first_time, last_time), (start, end) = (
            data.display(ordered[[few, -1 - few]]),
            data.display(data.domain),
        )
        raise ValueError(
            f"Almost all times lie between {first_time} and {last_time}, which cannot identify "
            f"curves from {start} to {end}. Narrow the domain, leave out stray visits, or take "
            "the times' logarithm."
        )
    visits = 1 + np.count_nonzero(np.diff(data.points) != 0)
    one_curve = np.array_equal(data.values[first][places], data.values)
    if not np.ptp(data.values) or (one_curve and visits >= 2 * len(times)):
        raise identical_curves()
    return times


def _splines(data: IrregularData, times: Any, n_basis: int | None, rank: int) -> BSpline:
    """Return cubic splines whose knots lie halfway between even ones and the times' quantiles."""
    if n_basis is None:
        n_basis = min(MOST_SPLINES, 4 + round(len(data.points) ** (1 / 3)), len(times) + 2)
        n_basis = max(n_basis, min(rank + 4, len(times) + 2))
    shares = np.linspace(0, 1, check_count(n_basis, "n_basis", 5) - 2)[1:-1]
    start, end = data.domain
    knots = (start + shares * (end - start) + np.quantile(times, shares)) / 2
    return BSpline(data.domain, knots=knots).with_clock(data.clock)


def _result(
    data: IrregularData,
    basis: BSpline,
    level: float,
    scale: float,
    best: Candidate,
    noise: float,
    wanted: Wanted,
) -> SparseFit:
    estimate = best.estimate
    mean, factors, _ = estimate.parameters
    root = basis.gram_root()
    directions, lengths, turn = np.linalg.svd(scale * root @ factors, full_matrices=False)
    count = wanted.among(lengths**2, lengths @ lengths)
    flips = signs(directions.T)
    to_scores = (turn.T * lengths * flips)[:, :count]
    model = Model(
        basis, level, scale, estimate.parameters, best.noise_shape, estimate.covariance, to_scores
    )
    components = solve_upper(root, directions * flips).T[:count]
    decomposition = Decomposition(
        FunctionalData(level + scale * mean, basis, ["mean"], names=data.names),
        FunctionalData(components, basis, component_labels(count), names=data.names),
        lengths[:count] ** 2,
        lengths[:count] ** 2 / (lengths @ lengths),
        model.scores(None, data),
        labels=data.labels,
        spectrum=lengths**2,
        lam=estimate.lams * (basis.domain[1] - basis.domain[0]) ** (2 * PENALTY - 1) / scale**2,
        scoring=model,
    )
    return SparseFit(
        decomposition, model, noise * scale**2, estimate.iterations, estimate.converged
    )

"""Learning the default method's model from a sample.

Elastic alignment gives a start that is free of local optima. Each round then takes the mean and
components of the aligned curves, the noise, and the covariance of the warps (as in EM), and moves
every curve a few steps towards its mode. Last, the model must beat one that has no warps at all.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.registration.aligner import Aligner
from fdabridge.registration.amplitude import amplitude_of, largest_noise_component
from fdabridge.registration.descent import Minimum, WarpFamily, minimise
from fdabridge.registration.lattice import smooth_paths
from fdabridge.registration.mixed import (
    TOLERANCE,
    IdentityAligner,
    MixedAligner,
    least_squares,
    residual_variances,
)
from fdabridge.registration.no_phase import heights_suffice
from fdabridge.registration.sample import Sample
from fdabridge.registration.start import ElasticStart, choose_start
from fdabridge.registration.tables import invert, look_up, unit_nodes

ROUNDS, WARM_UP_ROUNDS, STEPS_A_ROUND = 4, 2, 2
#: The variance of the first cosine's coefficient, when curves set out from no alignment.
UNALIGNED_VARIANCE = 0.03
#: The covariance of the warps is drawn towards a Brownian W, which counts as so many curves.
PRIOR_CURVES = 10.0
#: Warps that leave less of the variance are real, even if components could imitate them, as a
#: cosine imitates the shift of a sine.
PLAINLY_PHASE = 0.5
#: The elastic start is kept if it leaves this share of what no start leaves.
CLEARLY_LESS = 0.8
#: And a start without blur, if it leaves this share of what the others leave.
SHARPER = 0.9


class _Fit(NamedTuple):
    """A model, the modes of the curves that it was learnt from, and their residual variances."""

    model: MixedAligner
    modes: Minimum
    variances: FloatArray
    #: The variance of the aligned curves, as a share of that of the unaligned ones.
    remaining: float


def fit_mixed(sample: Sample, target: FloatArray | None) -> Aligner:
    """Return the model of a sample, around its own mean or a target's table."""
    start, paths, agreed = choose_start(sample.tables, target)
    family = WarpFamily.of_cosines(start.size, sample.times)
    coefs = smooth_paths(paths, start.size, inverse=True)
    fit = _learn(sample, target, start, family, coefs)
    if not agreed:
        # The elastic start may have matched noise. It must do clearly better than none.
        cautious = _learn(sample, target, start, family, np.zeros_like(coefs))
        fits_worse = np.mean(fit.variances / cautious.variances) > 1
        if fits_worse or fit.remaining > CLEARLY_LESS * cautious.remaining:
            fit = cautious
    if start.blur:
        # Narrow peaks under heavy noise never agree, and a blur runs them into each other.
        start, paths, _ = choose_start(sample.tables, target, widest=0.0)
        family = WarpFamily.of_cosines(start.size, sample.times)
        sharp = _learn(sample, target, start, family, smooth_paths(paths, start.size, inverse=True))
        aligns_better = sharp.remaining < min(PLAINLY_PHASE, SHARPER * fit.remaining)
        if aligns_better and np.mean(sharp.variances / fit.variances) < 1:
            fit = sharp
    doubtful = target is None and fit.remaining > PLAINLY_PHASE
    if doubtful and heights_suffice(fit.model, fit.modes, fit.variances, sample):
        return IdentityAligner()
    return fit.model


def _learn(
    sample: Sample,
    target: FloatArray | None,
    start: ElasticStart,
    family: WarpFamily,
    coefs: FloatArray,
) -> _Fit:
    from scipy.linalg import block_diag

    (count, size), nodes = coefs.shape, sample.tables.shape[2]
    on_nodes = WarpFamily.of_cosines(size, unit_nodes(nodes))
    noise_edge = largest_noise_component(sample)
    # Curves that are not yet aligned get room to move, and no components to take up their phase.
    warm_up = 0 if coefs.any() else WARM_UP_ROUNDS
    uncertainty = count * UNALIGNED_VARIANCE * np.diag(_brownian(size)) * bool(warm_up)
    for number in range(warm_up + ROUNDS):
        aligned = look_up(sample.tables, invert(on_nodes.values(coefs), nodes))
        amplitude = amplitude_of(aligned, target)
        if number < warm_up + ROUNDS // 2:
            # The lattice misses warps that are smaller than its cells.
            amplitude = amplitude.without_timing()
        functions = amplitude.functions(amplitude.rank(noise_edge) if number >= warm_up else 0)
        scores, residuals = least_squares(functions, family.values(coefs), sample)
        mean = coefs.mean(axis=0) if target is None else np.zeros(size)
        noise = residual_variances(residuals, sample)
        model = MixedAligner(
            functions,
            np.pad(mean, (0, scores.shape[1])),
            block_diag(_warp_covariance(coefs - mean, uncertainty), _score_covariance(scores)),
            noise,
            redundancy_of(residuals / np.sqrt(noise)[sample.variable]),
            start,
        )
        both = np.hstack([coefs, scores])
        modes = minimise(model.criterion(family, sample), both, STEPS_A_ROUND, TOLERANCE)
        coefs = modes.coefs[:, :size]
        uncertainty = np.linalg.inv(modes.hessian)[:, :size, :size].sum(axis=0)
    residuals = least_squares(functions, family.values(coefs), sample)[1]
    before, after = (
        np.sum((tables - (tables.mean(axis=0) if target is None else target)) ** 2)
        for tables in (sample.tables, aligned)
    )
    return _Fit(model, modes, residual_variances(residuals, sample), after / (before + 1e-100))


def redundancy_of(residuals: FloatArray) -> float:
    """Return the integrated autocorrelation: 1 for noise, and more for a smooth misfit."""
    power = np.abs(np.fft.rfft(residuals, 2 * residuals.shape[1])) ** 2 + 1e-100
    lagged = np.fft.irfft((power / power.mean(axis=1, keepdims=True)).mean(axis=0))
    lagged = lagged[: residuals.shape[1]] / lagged[0]
    return float(2 * lagged @ np.cumprod(lagged > 0) - 1)


def _brownian(size: int) -> FloatArray:
    """Return the variances of the cosine coefficients of a random walk, up to a factor."""
    return np.arange(1.0, size + 1) ** -2


def _warp_covariance(deviations: FloatArray, uncertainty: FloatArray) -> FloatArray:
    count, size = deviations.shape
    scatter = deviations.T @ deviations + uncertainty
    brownian = _brownian(size)
    level = np.trace(scatter) / count / brownian.sum() + 1e-8
    return (scatter + PRIOR_CURVES * level * np.diag(brownian)) / (count + PRIOR_CURVES)


def _score_covariance(scores: FloatArray) -> FloatArray:
    count, size = scores.shape
    moments = scores.T @ scores / count
    return moments + (np.trace(moments) / size / count + 1e-6) * np.eye(size)

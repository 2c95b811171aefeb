"""The uncertainty of predicted curves, and of the components.

A curve's coefficients are predicted as m + Ψû, where û = Cᵀ(y - Bm) has the error covariance U. An
error in m and Ψ changes that, to first order, by

    (I - ΨCᵀ)(δm + δΨû) + ΨU δΨᵀ·pull,

whose covariance is added to ΨUΨᵀ. If subjects differ in spread, each one's variance has an inverse
gamma prior, and its bands follow Student's t, scaled by its own residuals. Prediction intervals are
also checked against the training values, each predicted from its curve's others.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln, ndtr, ndtri, stdtr, stdtrit

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.pca.latent.model import LatentModel, Part
from fdabridge.pca.latent.posterior import Posterior

TAIL_DFS = np.geomspace(2.5, 100, 24)
# In log-likelihood, what Student's t must gain over the normal distribution.
TAIL_EVIDENCE = 12.0
CALIBRATED_LEVELS = np.array([0.5, 0.8, 0.9, 0.95, 0.975, 0.99])


def sandwich(slopes: FloatArray, blocks: Sequence[FloatArray]) -> FloatArray:
    """Return JΣJᵀ for each J, where Σ has these diagonal blocks."""
    total, start = np.zeros((*slopes.shape[:-1], slopes.shape[-2])), 0
    for block in blocks:
        own = slopes[..., start : start + len(block)]
        total += (own.reshape(-1, len(block)) @ block).reshape(own.shape) @ own.mT
        start += len(block)
    return total


def curve_covariances(
    model: LatentModel, posterior: Posterior, curves: IntArray, part: Part
) -> FloatArray:
    """Return the error covariance of some curves' coefficients in one variable."""
    patterns, factors = posterior.statistics.curves.pattern[curves], model.factors.rows.T
    own = factors[part.rows]
    shared = own @ posterior.within_covariance[patterns]
    if not model.covariance:
        return shared @ own.T
    unfixed = np.eye(len(factors))[part.rows] - own @ posterior.gains[patterns].mT
    slopes = unfixed[:, :, None, :] * posterior.weights[curves][:, None, :, None]
    slopes[:, :, 1:] += shared[..., None] * posterior.pulls[curves][:, None, None, :]
    return shared @ own.T + sandwich(slopes.reshape(len(curves), len(own), -1), model.covariance)


def tube_quantiles(covariances: FloatArray, part: Part, miss: float) -> FloatArray:
    """Return the c that each standardised Gaussian curve stays within, by the Kac-Rice bound."""
    breaks = part.basis.breaks()
    places = np.linspace(0, len(breaks) - 1, max(60, 4 * len(breaks)))
    design = part.basis(np.interp(places, np.arange(len(breaks)), breaks))
    through = design @ covariances
    deviations = np.sqrt(np.vecdot(through, design).clip(min=1e-150))
    cosines = np.vecdot(through[:, 1:], design[:-1]) / (deviations[:, 1:] * deviations[:, :-1])
    length = np.arccos(cosines.clip(-1, 1)).sum(axis=1)
    low, high = np.zeros(len(covariances)), np.full(len(covariances), 10.0)
    for _ in range(30):
        middle = (low + high) / 2
        above = 2 * ndtr(-middle) + length / np.pi * np.exp(-(middle**2) / 2) > miss
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    return high


def normal_quantile(level: float) -> float:
    """Return the c that a standard normal variable stays within."""
    return float(ndtri((1 + level) / 2))


def small_sample(normal: FloatArray, curves: float) -> FloatArray:
    """Return Student's quantiles for these normal ones, as variances from so many curves need."""
    return normal if np.isinf(curves) else -stdtrit(curves - 1, ndtr(-normal))


def distances(posterior: Posterior, position: int) -> tuple[FloatArray, FloatArray]:
    """Return each curve's squared Mahalanobis distance in one variable, and its measurements."""
    return posterior.distances[:, position], posterior.statistics.counts[:, position]


def tail_df(squares: FloatArray, counts: FloatArray) -> float:
    """Return the most likely degrees of freedom of a multivariate t of known variance."""
    dfs = TAIL_DFS[:, None]
    sizes, repeats = np.unique(counts, return_counts=True)
    constants = gammaln((dfs + sizes) / 2) - gammaln(dfs / 2) - sizes / 2 * np.log(dfs / 2 - 1)
    gains = constants @ repeats + squares.sum() / 2
    gains -= np.vecdot(dfs + counts, np.log1p(squares / (dfs - 2))) / 2
    return float(TAIL_DFS[gains.argmax()]) if gains.max() > TAIL_EVIDENCE else np.inf


def student_quantiles(
    normal: FloatArray, df: float, squares: FloatArray, counts: FloatArray
) -> FloatArray:
    """Return what replaces a normal quantile for curves at these distances."""
    if np.isinf(df):
        return normal
    scales = np.sqrt((df - 2 + squares) / (df + counts))
    return -stdtrit(df + counts, ndtr(-normal)) * scales


def normal_deviates(
    errors: FloatArray, df: float, squares: FloatArray, counts: FloatArray
) -> FloatArray:
    """Return the normal quantiles whose replacements are these errors."""
    if np.isinf(df):
        return errors
    scales = np.sqrt((df - 2 + squares) / (df + counts))
    return -ndtri(stdtr(df + counts, -errors / scales).clip(min=1e-300))


def calibration(errors: FloatArray) -> FloatArray | None:
    """Return the quantiles of held-out errors, if clearly too many lie beyond the normal's 95 %."""
    misses, count = np.count_nonzero(errors > normal_quantile(0.95)), len(errors)
    if misses <= 0.05 * count + 2 * np.sqrt(0.05 * 0.95 * count):
        return None
    return np.quantile(errors, CALIBRATED_LEVELS)


def calibrated_quantile(level: float, quantiles: FloatArray | None) -> float:
    """Return the normal quantile, or that of the held-out errors if it is larger."""
    normal = normal_quantile(level)
    if quantiles is None:
        return normal
    excess = quantiles - ndtri((1 + CALIBRATED_LEVELS) / 2)
    return normal + max(0.0, float(np.interp(level, CALIBRATED_LEVELS, excess)))


def component_covariances(
    model: LatentModel, gram: FloatArray, to_scores: FloatArray
) -> FloatArray:
    """Return the covariance of each component's coefficients, by perturbing the eigenproblem."""
    factors = model.factors.rows.T
    variances, vectors = np.linalg.eigh(factors.T @ gram @ factors)
    lengths = np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    components, (size, rank) = factors @ vectors / lengths, factors.shape
    duals, gaps = gram @ components, variances[:, None] - variances
    mixing = gaps / (gaps**2 + (1e-9 * variances[-1]) ** 2)
    outside = np.eye(size) - components @ duals.T
    covariances = []
    for weights in (vectors.T @ to_scores / lengths[:, None]).T:
        # slopes[l] takes a change of the scaled eigenfunction l to that of this component.
        slopes = (weights / lengths)[:, None, None] * outside
        slopes += (components * ((weights * lengths)[:, None] * mixing)[:, None]) @ duals.T
        slopes += (
            components.T[:, :, None]
            * ((mixing.T * weights) @ duals.T)[:, None]
            * lengths[:, None, None]
        )
        slopes = np.concatenate([np.zeros((1, size, size)), np.tensordot(vectors, slopes, 1)])
        covariances.append(
            sandwich(slopes.swapaxes(0, 1).reshape(size, size * (rank + 1)), model.covariance)
        )
    return np.array(covariances)

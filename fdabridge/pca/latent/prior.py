"""The smoothness prior, and its choice by marginal likelihood.

Harmonic j of a function has the variance vⱼ ∝ (1 + (j/κ)²)^(-ν), which is the spectrum of a Matérn
process. Its size, range κ and smoothness ν are averaged over a grid, weighted by their marginal
likelihood. Given the other harmonics' priors, that of vⱼ is exactly

    ½ qⱼ² vⱼ / (1 + hⱼvⱼ) - ½ log(1 + hⱼvⱼ),

where hⱼ is what the data know about the harmonic and qⱼ their pull on it (Tipping and Faul, 2003).
The sum over j has the true gradient at the present prior, so its fixed points are the true ones.
"""

from functools import lru_cache

import numpy as np

from fdabridge._utils.checks import FloatArray, frozen

# The total variances, for values of variance 1. A mean may be flat, but a factor's prior must not
# shrink until it hides the factor.
ANY_SIZE = tuple(np.geomspace(1e-4, 4, 8))
FACTOR_SIZE = ANY_SIZE[3:]
SMOOTHNESSES = np.array([1.5, 3.0, 6.0, 12.0])
RANGE_COUNT = 11
SMALLEST_VARIANCE = 1e-13


def _spectra(size: int, ranges: FloatArray, smoothnesses: FloatArray) -> FloatArray:
    shapes = (1 + (np.arange(size) / ranges[:, None]) ** 2) ** -smoothnesses[:, None, None]
    return (shapes / shapes.sum(axis=2, keepdims=True)).reshape(-1, size)


@lru_cache(maxsize=16)
def _candidates(size: int, totals: tuple[float, ...]) -> tuple[FloatArray, np.ndarray]:
    """Return the log variances of the grid of priors, and the variances in single precision."""
    shapes = _spectra(size, np.geomspace(1, 2 * size, RANGE_COUNT), SMOOTHNESSES)
    variances = np.multiply.outer(totals, shapes).reshape(-1, size) + SMALLEST_VARIANCE
    return frozen(np.log(variances)), frozen(np.ascontiguousarray(variances.T, np.float32))


def matvec(matrices: FloatArray, vectors: FloatArray) -> FloatArray:
    """Multiply each matrix by its vector."""
    return (matrices @ vectors[..., None])[..., 0]


def first_variances(size: int) -> FloatArray:
    """Return a prior that is rough enough to hide nothing."""
    return 0.5 * _spectra(size, np.array([max(3.0, size / 4)]), np.array([1.5]))[0]


def choose_variances(
    precisions: FloatArray, pulls: FloatArray, totals: tuple[float, ...] = ANY_SIZE
) -> FloatArray:
    """Return the prior that some functions share, from their (functions, harmonics) h and q."""
    candidates, variances = _candidates(precisions.shape[1], totals)
    precisions = np.maximum(precisions, 1e-9)
    spreads = precisions.astype(np.float32)[..., None] * variances
    spreads += 1
    terms = np.minimum(pulls**2 / precisions, 1e30).astype(np.float32)[..., None] / spreads
    terms += np.log(spreads, out=spreads)
    deviances = terms.sum(axis=0).sum(axis=0, dtype=float)
    weights = np.exp((deviances.min() - deviances) / 2)
    return np.exp(weights @ candidates / weights.sum())


def penalised_inverse(information: FloatArray, variances: FloatArray) -> FloatArray:
    """Invert each block of information plus its prior's precision, which spans many magnitudes."""
    roots = np.sqrt(variances)
    scales = roots[..., :, None] * roots[..., None, :]
    return np.linalg.inv(information * scales + np.eye(variances.shape[-1])) * scales


def cavities(
    information: FloatArray, covariance: FloatArray, pulls: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return h and q for log-likelihoods ``pullsᵀx - ½xᵀ·information·x``."""
    variances = covariance.diagonal(axis1=-2, axis2=-1)
    return np.vecdot(covariance, information) / variances, matvec(covariance, pulls) / variances


def log_volume(information: FloatArray, variances: FloatArray) -> float:
    """Return ½ log |I + VH|: how far the data narrow the prior down."""
    roots = np.sqrt(variances)
    scaled = information * roots[..., :, None] * roots[..., None, :]
    return float(np.linalg.slogdet(scaled + np.eye(variances.shape[-1]))[1].sum() / 2)

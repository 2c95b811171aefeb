"""Fisher's information about each function, one block a function.

With V the covariance of a curve's values, let A = BᵀV⁻¹B = G - GΨUΨᵀG and C = AΨ. The information
about the mean is ΣA. That between columns k and l of Ψ is Σ (I - U)ₖₗ A + CₗCₖᵀ. The blocks with
k ≠ l are not formed: with wₖ = (I - U)ₖₖ the reliability of a score, their bound is added to the
diagonal, which gives Hₖ = Σ wₖA + Σₗ (w̄ₖ/w̄ₗ) CₗCₗᵀ. For Θ the same holds, with the sum of A over a
subject's curves in the place of G.
"""

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.posterior import Posterior

# Patterns are taken in blocks whose splines × splines matrices hold about this many numbers.
BLOCK_NUMBERS = 2**16
# The information about a factor vanishes as it shrinks, but the likelihood still holds it near
# zero, as a reliability of this over the root of the number of curves would.
LEAST_RELIABILITY = 3.0


def _outer_sums(weights: FloatArray, left: FloatArray, right: FloatArray) -> FloatArray:
    """Return Σ weight · left rightᵀ for each column of weights."""
    count, size, rank = left.shape
    total, thin = np.zeros((weights.shape[1], size, size)), rank <= 2
    step = max(8, BLOCK_NUMBERS // (size * (4 * len(total) if thin else size)))
    for start in range(0, count if rank else 0, step):
        block = slice(start, start + step)
        if thin:
            # One product over all patterns is quicker than an outer product for each.
            first, second = (one[block].transpose(1, 2, 0).copy() for one in (left, right))
            weighted = weights[block].T.copy()[:, None, None] * first
            total += weighted.reshape(len(total), size, -1) @ second.reshape(size, -1).T
        else:
            outer = left[block] @ np.ascontiguousarray(right[block].mT)
            total += (weights[block].T @ outer.reshape(-1, size**2)).reshape(total.shape)
    return total


def _coupling(gains: FloatArray, counts: FloatArray, reliabilities: FloatArray) -> FloatArray:
    """Return Σₗ (w̄ₖ/w̄ₗ) Σ CₗCₗᵀ for each k."""
    total = np.zeros((gains.shape[1], gains.shape[1]))
    step = max(8, BLOCK_NUMBERS // max(gains[0].size, 1))
    for start in range(0, len(gains), step):
        block = slice(start, start + step)
        scales = np.sqrt(counts[block] / reliabilities[:, None])
        rows = np.multiply(gains[block].transpose(1, 2, 0), scales, order="C")
        rows = rows.reshape(len(total), scales.size)
        total += rows @ rows.T
    return reliabilities[:, None, None] * total


def _reliabilities(counts: FloatArray, variances: FloatArray) -> FloatArray:
    """Return each score's summed 1 - variance in each pattern, given its summed variance."""
    own, count = counts[:, None] - variances, counts.sum()
    least = min(0.5, LEAST_RELIABILITY / np.sqrt(count))
    return own + np.outer(counts, np.maximum(least - own.sum(axis=0) / count, 0))


def _curve_sums(posterior: Posterior, weights: FloatArray) -> FloatArray:
    """Return the sum of the patterns' G - GΨUΨᵀG under each column of weights."""
    grams = posterior.statistics.gram_sums(weights) * posterior.precision
    products = posterior.products[:, :, posterior.columns.of_curves]
    return grams - _outer_sums(weights, posterior.gains, products)


def curve_precision(posterior: Posterior) -> FloatArray:
    """Return ΣA over the curves, as if their subjects' scores were known."""
    return _curve_sums(posterior, posterior.statistics.curves.counts[:, None])[0]


def span_information(posterior: Posterior) -> FloatArray:
    """Return what known scores would add to the information within the factors' span."""
    counts, random = posterior.statistics.curves.counts, posterior.columns.random
    products = np.tensordot(counts, posterior.products, 1)[:, random]
    inner = posterior.functions[:, random].T @ products
    return products @ np.linalg.solve(inner + np.eye(len(inner)) * counts.sum(), products.T)


def information(posterior: Posterior) -> FloatArray:
    """Return the (functions, splines, splines) blocks."""
    statistics, columns = posterior.statistics, posterior.columns
    curves, subjects = statistics.curves, statistics.subjects
    shared, own = columns.of_subjects, columns.of_curves
    weights = np.empty((len(curves.counts), sum(columns)))
    for column, values in enumerate(statistics.covariates.T):
        weights[:, column] = np.bincount(curves.pattern, values**2)
    variances = posterior.covariance_sums.diagonal(axis1=1, axis2=2)
    weights[:, columns.random] = _reliabilities(curves.counts, variances)
    if subjects is not None and columns.between:
        variances = posterior.between_covariance.diagonal(axis1=1, axis2=2)
        reliabilities = _reliabilities(subjects.counts, subjects.counts[:, None] * variances)
        weights[:, shared] = subjects.incidence.T @ reliabilities
    blocks = _curve_sums(posterior, weights)
    blocks[own] += _coupling(posterior.gains, curves.counts, weights[:, own].sum(axis=0))
    if subjects is not None and columns.between:
        products = posterior.products
        reduced = products[:, :, shared] - products[:, :, own] @ posterior.transfer
        reduced = subjects.from_curves(reduced)
        gains = reduced @ posterior.between_covariance
        sums = _outer_sums(np.column_stack([subjects.counts, reliabilities]), gains, reduced)
        blocks[0] -= sums[0]
        blocks[shared] += _coupling(gains, subjects.counts, reliabilities.sum(axis=0)) - sums[1:]
    # Under a prior that shrinks a factor its scores spread wider, and tell more than is expected.
    squares = np.sum(posterior.weights**2, axis=0)
    return blocks * np.maximum(squares / weights.sum(axis=0), 1)[:, None, None]

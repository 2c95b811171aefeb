"""A first guess, from the smoothed covariance, that keeps the search off poor local optima."""

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.likelihood import Block, Parameters
from fdabridge.spaces.spectrum import PenaltySpectrum

SPARE_FUNCTIONS = 5
# The smoothing halves about this function of the penalty's, counted from the smoothest.
MEAN_FUNCTIONS = 7


def first_guess(blocks: list[Block], spectrum: PenaltySpectrum, rank: int) -> Parameters:
    """Fit products of residuals by a covariance in the smoothest functions, plus noise."""
    roughness, functions, _ = spectrum
    count, size = sum(len(block.values) for block in blocks), len(roughness)
    products = sum((block.design.T @ block.design).toarray() for block in blocks)
    pull = sum(block.values @ block.design for block in blocks)
    ridge = count * (roughness / roughness[min(MEAN_FUNCTIONS, size - 1)] + 1e-9)
    mean = functions @ np.linalg.solve(
        functions.T @ products @ functions + np.diag(ridge), pull @ functions
    )

    few = min(size, rank + SPARE_FUNCTIONS)
    smooth = functions[:, :few]
    normal, right = np.zeros((few**2 + 1,) * 2), np.zeros(few**2 + 1)
    for block in blocks:
        residuals = block.values - block.design @ mean
        projected = smooth.T @ block.project(np.column_stack([block.design @ smooth, residuals]))
        grams, pulls = projected[:, :, :few].reshape(block.count, -1), projected[:, :, few]
        pairs = (grams.T @ grams).reshape((few,) * 4).transpose(0, 2, 1, 3)
        normal[:-1, :-1] += pairs.reshape(few**2, -1)
        normal[-1] += [*grams.sum(axis=0), len(residuals)]
        right += [*(pulls.T @ pulls).ravel(), residuals @ residuals]
    normal[:, -1] = normal[-1]
    damping = np.add.outer(roughness[:few], roughness[:few]).ravel() / roughness[few - 1] + 1e-6
    solution = np.linalg.solve(normal + np.diag([*(count * damping), 0.0]), right)
    values, vectors = np.linalg.eigh(solution[:-1].reshape(few, few))
    variance = max(right[-1] / count, 1e-12)
    lengths = np.sqrt(np.maximum(values[::-1][:rank], 0.01 * variance))
    factors: FloatArray = smooth @ vectors[:, ::-1][:, :rank] * lengths
    return Parameters(mean, factors, float(np.clip(solution[-1], 0.05 * variance, variance)))

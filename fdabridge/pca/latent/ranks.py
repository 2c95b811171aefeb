"""How many components the model has.

The rank rises while the residuals hold signal and BIC improves. Real data rarely have one true
rank, so the covariances of all ranks that predict about equally well are averaged.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.progress import progress
from fdabridge.pca.latent.likelihood import Parameters
from fdabridge.pca.latent.rounds import Candidate

# Errors within this factor of the least count as equal.
ABOUT_EQUAL = 1.03


def choose_rank(
    fit: Callable[[int], Candidate], ranks: Sequence[int], root: FloatArray
) -> Candidate:
    """Return the final model. ``root`` is that of the splines' Gram matrix."""
    tried: list[Candidate] = []
    for rank in progress(ranks, "Components"):
        found = fit(rank)
        if tried and (found.bic >= tried[-1].bic or found.error > ABOUT_EQUAL * tried[-1].error):
            break
        tried.append(found)
        if not found.incomplete:
            break
    least = min(one.error for one in tried)
    return _average([one for one in tried if one.error <= ABOUT_EQUAL * least], root)


def _average(models: list[Candidate], root: FloatArray) -> Candidate:
    """Average the models, and keep the rank and the uncertainty of the last."""
    last = models[-1]
    means, factors, noises = zip(*(one.estimate.parameters for one in models), strict=True)
    stacked = np.hstack(factors) / np.sqrt(len(models))
    leading = stacked @ np.linalg.svd(root @ stacked)[2][: factors[-1].shape[1]].T
    # The uncertainty is that of the last model's columns, so the average is turned to match them.
    left, _, right = np.linalg.svd((root @ leading).T @ root @ factors[-1])
    parameters = Parameters(np.mean(means, axis=0), leading @ left @ right, float(np.mean(noises)))
    shape = np.mean([one.noise_shape for one in models], axis=0)
    return last._replace(estimate=last.estimate._replace(parameters=parameters), noise_shape=shape)

"""One Gaussian latent-curve model, for visits, noisy curves, gaps, several variables and two levels.

A curve's values are y = μ(t) + Σₖ ξₖβₖ(t) + noise. The functions are splines with a smoothness prior,
fitted by reduced-rank likelihood (James, Hastie and Sugar, 2000). Scores are conditional
expectations (Yao, Müller and Wang, 2005).

============================================  ================================================
``inputs``, ``observations``, ``statistics``  from the user's data to sufficient statistics
``splines``, ``prior``, ``problem``           the functions' space and smoothness
``posterior``, ``information``, ``ascent``    the likelihood, and the fit of one model
``ranks``, ``residuals``, ``selection``       the choice among models
``fit``, ``multilevel``                       from the chosen model to decompositions
``model``, ``scoring``, ``bands``             the stored model, and what it predicts
============================================  ================================================
"""

from fdabridge.pca.latent.fit import SparseFit, refit, sparse_fpca
from fdabridge.pca.latent.inputs import as_subjects
from fdabridge.pca.latent.model import LatentModel, Noise
from fdabridge.pca.latent.multilevel import MultilevelFit, multilevel_fpca
from fdabridge.pca.latent.scoring import ConditionalExpectation

__all__ = [
    "ConditionalExpectation",
    "LatentModel",
    "MultilevelFit",
    "Noise",
    "SparseFit",
    "as_subjects",
    "multilevel_fpca",
    "refit",
    "sparse_fpca",
]

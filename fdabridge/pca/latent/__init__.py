"""One Gaussian model of latent curves: for visits, noise, gaps, several variables and two levels.

A curve's values are y = μ(t) + Σₖ ξₖβₖ(t) + noise. The functions are splines with a smoothness
prior, fitted by reduced-rank likelihood (James, Hastie and Sugar, 2000). Scores are conditional
expectations (Yao, Müller and Wang, 2005). The modules, by job:

- from the user's data to sufficient statistics: inputs, observations, statistics;
- the functions' space and smoothness: splines, prior, problem;
- the likelihood, and the fit of one model: posterior, information, ascent, estimate;
- the choice among models: selection, with proposals from ranks, residuals, periodogram and noise;
- from the chosen model to decompositions: fit, multilevel, principal;
- the stored model, and what it predicts: model, scoring, targets, bands.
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

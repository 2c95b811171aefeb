"""FPCA of curves that are seen at a few noisy times each.

The mean, the components and the noise variance maximise a penalised reduced-rank likelihood (James,
Hastie and Sugar, 2000). Scores are conditional expectations (Yao, Müller and Wang, 2005).
"""

from fdabridge.pca.latent.fit import SparseFit, sparse_fpca

__all__ = ["SparseFit", "sparse_fpca"]

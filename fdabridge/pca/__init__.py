"""Functional principal components: the solvers, and the `Decomposition` that they all produce."""

from fdabridge.pca.decomposition import Decomposition, as_decomposition
from fdabridge.pca.dense.fit import fpca

__all__ = ["Decomposition", "as_decomposition", "fpca"]

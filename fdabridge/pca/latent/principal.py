"""From a model's factors to orthonormal components."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.pca.decomposition import Decomposition, component_labels
from fdabridge.pca.inputs import Truncation
from fdabridge.pca.rotation import component_signs
from fdabridge.pca.scaling import standardising_weights


def variable_weights(scaling: bool | FloatArray, *factors: FunctionalData) -> FloatArray | None:
    """Return the variables' weights in the inner product, or None for equal ones."""
    if not isinstance(scaling, bool):
        return scaling
    if not scaling:
        return None
    names = factors[0].direct_sum.names
    variances = [sum(np.sum(one.variable(name).norm() ** 2) for one in factors) for name in names]
    return standardising_weights(names, np.array(variances))


class Principal(NamedTuple):
    """The orthonormal form of some factors."""

    components: FunctionalData
    #: All of them, kept or not.
    eigenvalues: FloatArray
    to_scores: FloatArray

    @classmethod
    def of(
        cls, factors: FunctionalData, truncation: Truncation, weights: FloatArray | None
    ) -> "Principal":
        """Turn the factors into components."""
        parts = factors.direct_sum.parts
        roots = np.ones(len(parts)) if weights is None else np.sqrt(weights)
        root = block_diag(*(own * part.gram_root() for own, part in zip(roots, parts, strict=True)))
        directions, lengths, rotation = np.linalg.svd(root @ factors.rows.T, full_matrices=False)
        count = truncation.among(lengths**2, lengths @ lengths)
        signs = component_signs(directions.T)
        rows = np.linalg.solve(root, directions * signs).T[:count]
        components = factors.with_rows(rows, labels=component_labels(count))
        return cls(components, lengths**2, (rotation.T * lengths * signs)[:, :count])

    def decomposition(
        self, mean: FunctionalData, scores: FloatArray, **fields: Any
    ) -> Decomposition:
        """Return the result, given the training curves' standard normal scores."""
        kept = self.eigenvalues[: len(self.components)]
        ratios, scores = kept / self.eigenvalues.sum(), scores @ self.to_scores
        # The smoothing is a prior with a size, a range and an order, which no one lambda describes.
        fields |= {"spectrum": self.eigenvalues, "lam": np.nan}
        return Decomposition(mean, self.components, kept, ratios, scores, **fields)

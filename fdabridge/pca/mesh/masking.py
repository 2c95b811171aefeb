"""The part of a mesh that a fit works on when some nodes are masked."""

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import BoolArray, FloatArray, Matrix
from fdabridge.spaces.mesh import Mesh


class Region:
    """A mesh without the triangles whose corners are all masked.

    Masked nodes on the rim stay, unobserved, so that no other node loses its last triangle.
    """

    def __init__(self, whole: Mesh, mask: BoolArray) -> None:
        if mask.all():
            raise ValueError("Every node is masked.")
        self.mask, self.mesh, self.nodes = mask, whole, np.arange(whole.size)
        if mask.any():
            triangles = whole.triangles[~mask[whole.triangles].all(axis=1)]
            self.nodes, corners = np.unique(triangles, return_inverse=True)
            self.mesh = Mesh(whole.vertices[self.nodes], corners.reshape(-1, 3), whole.lumped)
        entries = (~mask[self.nodes]).astype(float), (self.nodes, np.arange(len(self.nodes)))
        self._embedding = sparse.csr_array(entries, shape=(whole.size, len(self.nodes)))

    def restricted(self, operator: Matrix) -> Matrix:
        """Return an operator on the region, to which masked nodes add nothing."""
        return operator @ self._embedding if self.mask.any() else operator

    def extended(self, functions: FloatArray) -> FloatArray:
        """Return functions on the whole mesh, which are 0 at masked nodes."""
        return (self._embedding @ functions.T).T

"""Solves with a mesh's stiffness matrix, whose null space is the constant on each part."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import cg, splu

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge._utils.threads import parallel_map
from fdabridge.spaces.mesh import Mesh

# Right-hand sides solved at once: few enough to stay in the cache.
SOLVED_TOGETHER = 16


class Factor:
    """A sparse symmetric matrix, factorised without pivoting unless that is asked for."""

    def __init__(self, matrix: Matrix, pivoting: bool = False) -> None:
        matrix = sparse.csr_matrix(matrix)
        self._order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
        self._back = np.argsort(self._order)
        self._lu = splu(
            matrix[self._order][:, self._order].tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.01 * pivoting,
            # A mesh has small supernodes, which the defaults pad with zeros.
            relax=1,
            panel_size=4,
            options={"SymmetricMode": True},
        )
        self.entries = self._lu.nnz

    def solve(self, rows: FloatArray) -> FloatArray:
        """Return rows times the inverse."""
        result = np.empty(rows.shape)

        def fill(start: int) -> None:
            part = slice(start, start + SOLVED_TOGETHER)
            result[part] = self._lu.solve(rows[part].take(self._order, 1).T).T.take(self._back, 1)

        parallel_map(fill, range(0, len(rows), SOLVED_TOGETHER))
        return result


class Laplacian:
    """A mesh's operators, on rows of values at its nodes."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        #: N: a row for each part, which is 1 on it.
        self.constants = sparse.csr_array((np.ones(mesh.size), (mesh.parts, np.arange(mesh.size))))
        self.part_areas = self.constants @ mesh.areas
        #: The rows that take a function to its mean on each part.
        self.means = sparse.csr_array(self.constants * (mesh.areas / self.part_areas[mesh.parts]))
        #: The first node of each part is held at 0, which leaves the stiffness matrix regular.
        self.pinned = np.unique(mesh.parts, return_index=True)[1]
        self.unpinned = np.ones(mesh.size)
        self.unpinned[self.pinned] = 0.0

    def pin(self, matrix: Matrix) -> Matrix:
        """Replace the pinned nodes' rows and columns by those of the identity."""
        held = np.zeros(matrix.shape[0])
        held[self.pinned] = 1.0
        free = sparse.diags_array(1 - held)
        return free @ matrix @ free + sparse.diags_array(held)

    @cached_property
    def _stiffness(self) -> Factor:
        return Factor(self.pin(self.mesh.stiffness))

    def _over_mass(self, rows: FloatArray) -> FloatArray:
        """Return rows times M⁻¹. The lumped mass is so close to M that iteration beats a factor."""
        mesh = self.mesh
        if mesh.lumped:
            return rows / mesh.areas
        lumped = sparse.diags_array(1 / mesh.areas)
        return np.array([cg(mesh.mass, row, rtol=1e-14, M=lumped)[0] for row in rows])

    def without_means(self, rows: FloatArray) -> FloatArray:
        """Return functions less their mean on each part."""
        return rows - (self.means @ rows.T).T.take(self.mesh.parts, axis=1)

    def inverse(self, loads: FloatArray) -> FloatArray:
        """Return rows times A⁺: solutions of mean 0, for the loads' part that sums to 0."""
        sums = (self.constants @ loads.T).T / self.part_areas
        balanced = loads - sums.take(self.mesh.parts, axis=1) * self.mesh.areas
        balanced[:, self.pinned] = 0.0
        return self.without_means(self._stiffness.solve(balanced))

    def penalty_inverse(self, loads: FloatArray) -> FloatArray:
        """Return rows times R⁺."""
        return self.inverse(self.mesh.apply_gram(self.inverse(loads)))

    def penalise(self, rows: FloatArray) -> FloatArray:
        """Return rows times R = A M⁻¹A."""
        stiffness = self.mesh.stiffness
        return self._over_mass(self.without_means(rows) @ stiffness) @ stiffness

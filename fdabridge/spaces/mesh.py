"""Linear finite elements on a triangulated surface or plane region."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fdabridge._utils.checks import EPSILON, FloatArray, Matrix, as_float_array, frozen
from fdabridge.spaces.base import Space
from fdabridge.spaces.operators import Derivative, DifferentialOperator

# A point this share of a triangle's size away from it is on it: flat triangles cut across a curve.
_NEAR = 0.2


class Mesh(Space):
    """Functions that are linear on each triangle, given by their values at the vertices.

    Parameters
    ----------
    vertices : array of shape (nodes, 2) or (nodes, 3)
        The coordinates of the nodes.
    triangles : array of shape (triangles, 3)
        Indices of vertices, counted from 0. The mesh may have boundaries and several parts.
    lumped : bool
        Whether the mass matrix is lumped to its row sums, which keeps the penalty sparse.

    Attributes
    ----------
    mass, stiffness : sparse matrix
        ∫φφᵀ and ∫∇φ·∇φᵀ. The penalty ∫(Δf)² is ``stiffness @ inv(mass) @ stiffness``.
    areas : array
        The area that each vertex stands for.

    Examples
    --------
    >>> import fdabridge as fb
    >>> mesh = fb.Mesh([[0, 0], [3, 0], [0, 2]], [[0, 1, 2]])
    >>> mesh.areas
    array([1., 1., 1.])
    """

    nodal = True

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, lumped: bool = True) -> None:
        self.vertices = frozen(_checked_vertices(vertices))
        self.triangles = frozen(_checked_triangles(triangles, len(self.vertices)))
        self.size, self.lumped = len(self.vertices), bool(lumped)
        corners = np.pad(self.vertices, ((0, 0), (0, 3 - self.vertices.shape[1])))[self.triangles]
        # Edge i faces corner i.
        edges = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]
        sizes = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) / 2
        products = np.einsum("tik,tjk->tij", edges, edges)
        flat = np.flatnonzero(sizes <= 100 * EPSILON * np.einsum("tii->t", products))
        if flat.size:
            raise ValueError(
                f"Triangle {flat[0]}, on the vertices {self.triangles[flat[0]].tolist()}, is "
                "degenerate: it has no area. Remove it, or merge its vertices."
            )
        self.areas = frozen(np.bincount(self.triangles.ravel(), np.repeat(sizes / 3, 3)))
        self.stiffness = self._assemble(products / (4 * sizes[:, None, None]))
        self.mass = (
            sparse.diags_array(self.areas, format="csr")
            if lumped
            else self._assemble(sizes[:, None, None] * (1 + np.eye(3)) / 12)
        )
        self._lock_matrices()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[misc]
        self._lock_matrices()

    def _lock_matrices(self) -> None:
        frozen(self.stiffness.data)
        frozen(self.mass.data)

    def _assemble(self, local: FloatArray) -> Matrix:
        places = np.repeat(self.triangles, 3, axis=1).ravel(), np.tile(self.triangles, 3).ravel()
        matrix = sparse.csr_array((local.ravel(), places), shape=(self.size, self.size))
        # SciPy 1.13 would do this later, when the entries are read-only.
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def parts(self) -> NDArray[np.intp]:
        """For each vertex, the number of its connected part."""
        from scipy.sparse.csgraph import connected_components

        links = self._assemble(np.ones((len(self.triangles), 3, 3)))
        return frozen(connected_components(links, directed=False)[1].astype(np.intp))

    @property
    def diagonal_gram(self) -> FloatArray | None:
        return self.areas if self.lumped else None

    def gram(self) -> Matrix:
        return self.mass

    def gram_root(self) -> FloatArray:
        raise ValueError(f"This would need a nodes x nodes matrix. For {self!r}, use MeshFPCA.")

    def operator_root(self, operator: DifferentialOperator) -> Matrix:
        if operator != DifferentialOperator(2) or not self.lumped:
            raise ValueError(
                "A mesh has a sparse penalty matrix only for penalty=2, the squared Laplacian, and "
                "a lumped mass. MeshFPCA also takes a consistent mass."
            )
        return sparse.diags_array(self.areas**-0.5) @ self.stiffness

    def design(self, points: ArrayLike, deriv: Derivative = 0) -> Matrix:
        from scipy.spatial import KDTree

        spots = np.atleast_2d(as_float_array(points, "The points"))
        if deriv != 0 or spots.shape[1:] != self.vertices.shape[1:] or not np.isfinite(spots).all():
            raise ValueError(
                f"A mesh gives values, and no derivatives, at an (m, {self.vertices.shape[1]}) "
                "array of finite points."
            )
        corners = self.vertices[self.triangles]
        tree, count = KDTree(corners.mean(axis=1)), 8
        found, weights = np.zeros(len(spots), np.intp), np.zeros((len(spots), 3))
        left = np.arange(len(spots))
        while left.size:
            count = min(count, len(corners))
            near = tree.query(spots[left], count)[1].reshape(len(left), -1)
            shares, misses = _barycentric(corners[near], spots[left, None])
            best = np.arange(len(left)), misses.argmin(axis=1)
            found[left], weights[left] = near[best], shares[best]
            # A point beside a plane region is outside it, but one beside a surface may be on it.
            outside = misses[best] > (_NEAR if spots.shape[1] == 3 else 1e-9)
            if outside.any() and count >= min(512, len(corners)):
                raise ValueError(
                    f"The point {spots[left[outside][0]].tolist()} is not on {self!r}."
                )
            left, count = left[outside], 8 * count
        starts = 3 * np.arange(len(spots) + 1)
        entries = weights.ravel(), self.triangles[found].ravel(), starts
        return sparse.csr_array(entries, shape=(len(spots), self.size))

    def matches(self, other: Space) -> bool:
        return isinstance(other, Mesh) and self._bytes == other._bytes

    @cached_property
    def _bytes(self) -> Hashable:
        return self.vertices.tobytes(), self.triangles.tobytes()

    def _key(self) -> Hashable:
        return self._bytes, self.lumped

    def __repr__(self) -> str:
        mass = "" if self.lumped else ", consistent mass"
        return f"Mesh({self.size} vertices, {len(self.triangles)} triangles{mass})"


def _barycentric(corners: FloatArray, spots: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return weights of the corners that come close to each point, and how close, in sizes."""
    sides = corners[..., 1:, :] - corners[..., :1, :]
    offsets = (spots - corners[..., 0, :])[..., None]
    along = np.linalg.solve(sides @ sides.mT, sides @ offsets)[..., 0]
    shares = np.concatenate([1 - along.sum(axis=-1, keepdims=True), along], axis=-1).clip(min=0)
    shares /= shares.sum(axis=-1, keepdims=True)
    apart = (shares[..., None, 1:] @ sides)[..., 0, :] - offsets[..., 0]
    return shares, np.linalg.norm(apart, axis=-1) / np.linalg.norm(sides, axis=-1).max(axis=-1)


def _checked_vertices(vertices: ArrayLike) -> FloatArray:
    points = as_float_array(vertices, "The vertices") + 0.0
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError(f"The vertices must have shape (nodes, 2 or 3), not {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError(f"Vertex {np.argmin(np.isfinite(points).all(axis=1))} is not finite.")
    return points


def _checked_triangles(triangles: ArrayLike, count: int) -> NDArray[np.intp]:
    numbers = as_float_array(triangles, "The triangles")
    if numbers.ndim != 2 or numbers.shape[1] != 3 or not len(numbers):
        raise ValueError(f"The triangles must have shape (triangles, 3), not {numbers.shape}.")
    valid = ((numbers >= 0) & (numbers < count) & (numbers == np.rint(numbers))).all(axis=1)
    if not valid.all():
        from_one = (numbers.min(), numbers.max()) == (1, count)
        raise ValueError(
            f"Triangle {valid.argmin()} is {numbers[valid.argmin()].tolist()}, but indices must be "
            f"whole numbers from 0 to {count - 1}."
            + " R counts from 1: subtract 1."
            * bool(from_one)
        )
    indices = numbers.astype(np.intp, order="C")
    corners = np.sort(indices, axis=1)
    order = np.lexsort(corners.T)
    repeats = np.flatnonzero((corners[order[1:]] == corners[order[:-1]]).all(axis=1))
    if repeats.size:
        first, second = order[repeats[0] : repeats[0] + 2]
        raise ValueError(
            f"Triangle {second} is repeated: it has the vertices of triangle {first}, so their "
            f"area would count twice ({repeats.size} in all). Keep one of each."
        )
    unused = np.flatnonzero(np.bincount(indices.ravel(), minlength=count) == 0)
    if unused.size:
        raise ValueError(
            f"Vertex {unused[0]} is unused: it is in no triangle ({unused.size} in all). Remove "
            "such vertices, with their values."
        )
    return indices

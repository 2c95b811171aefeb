"""The leading eigenvectors of a positive semi-definite operator, by block Lanczos iteration.

A pass over a large matrix costs little more for eight vectors than for one, so blocks need several
times fewer passes than ARPACK. A thick restart (Wu and Simon, 2000) bounds the memory.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray

RESIDUAL_TOLERANCE = 1e-10
BLOCKS_BEFORE_RESTART = 10


class Eigenpairs(NamedTuple):
    """Decreasing eigenvalues, and their eigenvectors as rows."""

    values: FloatArray
    vectors: FloatArray


def leading_eigenvectors(
    apply: Callable[[FloatArray], FloatArray], start: FloatArray, count: int, most_steps: int
) -> Eigenpairs | None:
    """Return ``count`` eigenpairs, or None if ``most_steps`` products do not suffice.

    ``apply`` multiplies rows by the operator, and ``start`` holds the first block of rows.
    """
    width, size = start.shape
    capacity = BLOCKS_BEFORE_RESTART * width
    capacity = size if size < capacity + width else capacity
    basis, projected = np.empty((capacity, size)), np.zeros((capacity, capacity))
    block, used = _orthonormal(start, basis[:0]), 0
    for step in range(most_steps):
        image, new = apply(block), slice(used, used + len(block))
        basis[new], used = block, new.stop
        projected[new, :used] = image @ basis[:used].T
        image -= projected[new, :used] @ basis[:used]
        if step or used == size:
            values, vectors = np.linalg.eigh(projected[:used, :used])
            values, vectors = values[::-1], np.ascontiguousarray(vectors.T[::-1])
            residuals = np.linalg.norm(vectors[:count, new] @ image, axis=1)
            allowed = RESIDUAL_TOLERANCE * values[:count] + 16 * EPSILON * values[0]
            if used == size or (residuals <= allowed).all():
                return Eigenpairs(values[:count], vectors[:count] @ basis[:used])
        if size - used < width:
            image = np.random.default_rng(0).uniform(-1, 1, (size - used, size))
        block = _orthonormal(image, basis[:used])
        if used == capacity:
            used = 4 * width
            basis[:used] = vectors[:used] @ basis
            projected[:used, :used] = np.diag(values[:used])
    return None


def _orthonormal(rows: FloatArray, basis: FloatArray) -> FloatArray:
    """Return orthonormal rows that span what these add to a basis, or new ones if nothing."""
    for _ in range(4):
        rows = _unit_rows(rows)
        rows -= (rows @ basis.T) @ basis
        gram = rows @ rows.T
        error = gram - np.eye(len(rows))
        if np.abs(error).max() < 1e-9:
            # One Newton step squares what is left of the error.
            return rows - error @ rows / 2
    return _unit_rows(rows)


def _unit_rows(rows: FloatArray) -> FloatArray:
    values, vectors = np.linalg.eigh(rows @ rows.T)
    if values[0] > 1e-12 * values[-1]:
        return (vectors / np.sqrt(values)).T @ rows
    return np.ascontiguousarray(np.linalg.qr(rows.T)[0].T)

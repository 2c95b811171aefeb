"""The leading eigenvectors of a positive semi-definite operator, by block Lanczos iteration."""

from collections.abc import Callable

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray

RESIDUAL_TOLERANCE = 1e-10


def block_size(count: int) -> int:
    """Return how many vectors to iterate on: a few spare ones widen the gap that sets the speed."""
    return max(16, count + 8)


def leading_eigenvectors(
    apply: Callable[[FloatArray], FloatArray], size: int, count: int, most_vectors: int
) -> tuple[FloatArray, FloatArray] | None:
    """Return eigenvalues and eigenvectors (rows), or None if ``most_vectors`` do not suffice.

    ``apply`` multiplies rows by the operator. The start is seeded, so results repeat exactly.
    """
    random = np.random.default_rng(0)
    block = _orthonormal(random.uniform(-1, 1, (min(block_size(count), size), size)), [])
    blocks: list[FloatArray] = []
    projected, checked = np.zeros((0, 0)), 0
    while True:
        image = apply(block)
        blocks.append(block)
        overlaps = [image @ earlier.T for earlier in blocks]
        for overlap, earlier in zip(overlaps, blocks, strict=True):
            image -= overlap @ earlier
        projected = np.pad(projected, (0, len(block)))
        projected[-len(block) :] = np.hstack(overlaps)
        used = len(projected)
        last = used >= min(size, most_vectors)
        if last or (len(blocks) > 2 and used > 1.12 * checked):
            checked = used
            values, vectors = np.linalg.eigh(projected)
            values, vectors = values[: -count - 1 : -1], vectors[:, : -count - 1 : -1].T
            residuals = np.linalg.norm(vectors[:, -len(block) :] @ image, axis=1)
            allowed = RESIDUAL_TOLERANCE * values + 16 * EPSILON * values[0]
            if used == size or (residuals <= allowed).all():
                parts = np.hsplit(vectors, np.cumsum([len(one) for one in blocks[:-1]]))
                return values, sum(p @ one for p, one in zip(parts, blocks, strict=True))
            if last:
                return None
        if size - used < len(block):
            image = random.uniform(-1, 1, (size - used, size))
        block = _orthonormal(image, blocks)


def _orthonormal(rows: FloatArray, blocks: list[FloatArray]) -> FloatArray:
    """Return orthonormal rows that span what these add to the blocks, or new ones if nothing."""
    for attempt in range(4):
        rows = _unit_rows(rows)
        for block in blocks:
            rows -= (rows @ block.T) @ block
        if attempt and np.vecdot(rows, rows).min() > 0.5:
            break
    return _unit_rows(rows)


def _unit_rows(rows: FloatArray) -> FloatArray:
    values, vectors = np.linalg.eigh(rows @ rows.T)
    if values[0] > 1e-12 * values[-1]:
        return (vectors / np.sqrt(values)).T @ rows
    return np.ascontiguousarray(np.linalg.qr(rows.T)[0].T)

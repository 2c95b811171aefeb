"""The Demmler-Reinsch form: orthonormal functions in which a penalty is diagonal.

Adding G + λP in floating point loses the null space of P once λ is large. Here that null space is
exactly zero, so any λ is safe, and each further one is nearly free.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray, frozen
from fdabridge.linalg.roots import dense, solve_upper, triangular_root
from fdabridge.spaces.base import Space
from fdabridge.spaces.penalties import PenaltyLike, Term, cache_key, penalty_terms

LARGEST_CACHED_SIZE = 1000


class PenaltySpectrum(NamedTuple):
    """With T = ``functions``: TᵀGT = I and TᵀPT = diag(``roughness``), which increases from 0."""

    roughness: FloatArray
    #: The coefficients of the orthonormal functions, as columns.
    functions: FloatArray
    #: The inverse of ``functions``: it takes coefficients to coordinates in them.
    coordinates: FloatArray

    @property
    def null_size(self) -> int:
        """How many of the functions the penalty leaves free."""
        return int(np.count_nonzero(self.roughness == 0))


def penalty_spectrum(space: Space, penalty: PenaltyLike) -> PenaltySpectrum:
    """Diagonalise a penalty against the Gram matrix of a space."""
    terms = penalty_terms(penalty)
    key = cache_key(terms)
    if key is None or space.size > LARGEST_CACHED_SIZE:
        return _spectrum.__wrapped__(space, tuple(terms))
    return _spectrum(space, key)


@lru_cache(maxsize=8)
def _spectrum(space: Space, terms: tuple[Term, ...]) -> PenaltySpectrum:
    gram_root = space.gram_root()
    root = dense(space.penalty_root(terms))
    if len(root) > space.size:
        root = triangular_root(root)
    singular, rotation = np.zeros(space.size), np.eye(space.size)
    if len(root):
        whitened = solve_upper(gram_root, root.T, transposed=True)
        rotation, found, _ = np.linalg.svd(whitened)
        rank = _rank(root)
        singular[:rank] = found[:rank]
    rotation = rotation[:, ::-1]
    parts = singular[::-1] ** 2, solve_upper(gram_root, rotation), rotation.T @ gram_root
    return PenaltySpectrum(*map(frozen, parts))


def _rank(root: FloatArray) -> int:
    """Count the penalised directions, after scaling away the grading that uneven knots cause."""
    lengths = np.linalg.norm(root, axis=0)
    if not lengths.any():
        return 0
    singular = np.linalg.svd(root[:, lengths > 0] / lengths[lengths > 0], compute_uv=False)
    return int(np.count_nonzero(singular > 32 * EPSILON * singular[0]))

"""Roughness penalties: PEN(f) = Σ weight · ∫(Lf)², where a matrix may stand for an integral."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray, as_float_array, check_lambda
from fdabridge.linalg.roots import dense
from fdabridge.spaces.operators import Derivative, DifferentialOperator, as_operator

PenaltyLike = Derivative | FloatArray | Sequence[tuple[float, Any]]
Term = tuple[float, DifferentialOperator | FloatArray]

# A matrix that went through a text file is symmetric and semi-definite only to about this.
_MATRIX_TOLERANCE = 1e-8


def penalty_terms(penalty: PenaltyLike) -> list[Term]:
    """Return any way to state a penalty as (weight, operator or matrix) pairs."""
    if isinstance(penalty, DifferentialOperator | Real):
        return [(1.0, as_operator(penalty))]  # type: ignore[arg-type]
    if isinstance(penalty, list | tuple) and penalty and all(map(_is_pair, penalty)):
        terms = [
            (check_lambda(weight) * inner, term)
            for weight, part in penalty
            for inner, term in penalty_terms(part)
        ]
        return [term for term in terms if term[0] > 0] or terms[:1]
    penalty = dense(penalty)
    if np.asarray(penalty, dtype=object if isinstance(penalty, list | tuple) else None).ndim != 2:
        raise ValueError(
            "A penalty is the order of a derivative, a DifferentialOperator, a square matrix, or "
            f"a list of (weight, penalty) tuples, not {penalty!r}."
        )
    return [(1.0, as_float_array(penalty, "A penalty matrix"))]


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2


def cache_key(terms: list[Term]) -> tuple[Any, ...] | None:
    """Return the terms as a key, unless one is a matrix or function that its owner may change."""
    fixed = all(isinstance(term, DifferentialOperator) and not term.functions for _, term in terms)
    return tuple(terms) if fixed else None


def matrix_root(matrix: FloatArray, size: int, what: str = "penalty") -> FloatArray:
    """Return R with RᵀR = matrix, and no row for the matrix's null space."""
    if matrix.shape != (size, size):
        raise ValueError(f"The {what} matrix must be {size} x {size}, but is {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise ValueError(f"The {what} matrix holds NaN or infinity.")
    # Equilibrating keeps the small directions of a penalty whose columns differ hugely in size.
    scale = np.sqrt(np.abs(np.diagonal(matrix)))
    scale[scale == 0] = scale.max() or 1.0
    balanced = matrix / np.outer(scale, scale)
    if np.abs(balanced - balanced.T).max() > _MATRIX_TOLERANCE:
        raise ValueError(f"The {what} matrix must be symmetric.")
    values, vectors = np.linalg.eigh((balanced + balanced.T) / 2)
    if values[0] < -_MATRIX_TOLERANCE * max(values[-1], 1.0):
        raise ValueError(f"The {what} matrix must be positive semi-definite.")
    kept = values > max(16 * EPSILON * values[-1], -4 * values[0])
    return (vectors[:, kept] * np.sqrt(values[kept])).T * scale

"""R's ``wtvec``, which may be a whole matrix W: the inverse covariance of the errors.

With W = UᵀU and the penalty R = SᵀS, the coefficients solve [UΦ; √λ S] c ≈ [Uy; 0].
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data import FunctionalData
from fdabridge.r.objects import FdPar
from fdabridge.smoothing import SmoothResult
from fdabridge.smoothing.shared_points import underdetermined
from fdabridge.spaces.penalties import matrix_root


def read_weights(wtvec: ArrayLike, count: int) -> FloatArray:
    """Return one weight for each point, or a matrix if it is not diagonal."""
    weights = as_float_array(wtvec, "wtvec")
    if weights.shape == (count, count):
        if not np.array_equal(weights, np.diag(weights.diagonal())):
            return weights
        weights = weights.diagonal()
    weights = np.full(count, weights.item()) if weights.size == 1 else weights.ravel()
    if len(weights) != count or not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError(
            f"wtvec must hold {count} weights that are not negative, one a point, or be a "
            f"{count} x {count} matrix."
        )
    return weights


def smooth_with_matrix(
    data: FunctionalData, parameter: FdPar, weights: FloatArray
) -> tuple[SmoothResult, FloatArray]:
    """Return the smooth of curves on a grid, and the matrix from values to coefficients."""
    values, basis = data.finite_array("a matrix of weights"), parameter.basis
    design, root = basis(data.points), matrix_root(weights, data.space.size, "weight")
    penalty = parameter.Lfd if parameter.penmat is None else parameter.penmat
    stacked = root @ design
    if parameter.lambda_:
        rough = matrix_root(basis.penalty(penalty), basis.size)
        stacked = np.vstack([stacked, np.sqrt(parameter.lambda_) * rough])
    inverse, rank = linalg.pinv(stacked, return_rank=True)
    if rank < basis.size:
        raise underdetermined(basis, parameter.lambda_ > 0, f"the {len(design)} points")
    matrix = inverse[:, : len(root)] @ root
    curves = data.adopt(np.einsum("kj,nj...->nk...", matrix, values), basis)
    errors = ((values - curves(data.points)) ** 2).sum(axis=1)
    count, df = len(design), float(np.vdot(matrix, design.T))
    gcv = count * errors / (count - df) ** 2 if basis.size < count or parameter.lambda_ else None
    result = SmoothResult(
        curves,
        parameter.lambda_,
        df,
        np.full_like(errors, np.nan) if gcv is None else gcv,
        errors.sum(),
        penalty=penalty,
        source=data,
        weights=weights.copy(),
    )
    return result, matrix

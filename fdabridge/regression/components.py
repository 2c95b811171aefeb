"""Least squares on the first principal components, with their count by Schwarz's criterion."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray, check_count
from fdabridge.data import FunctionalData
from fdabridge.data.combined import combine
from fdabridge.pca import fpca
from fdabridge.regression.coding import ALIASED


class ComponentFit(NamedTuple):
    """Each curve's coefficient function, in that curve's space."""

    coefs: list[FloatArray]
    n_components: int


def regress_on_components(
    curves: Mapping[str, FunctionalData],
    design: FloatArray,
    response: FloatArray,
    weights: FloatArray,
    n_components: int | None,
) -> ComponentFit:
    """Fit the scores of the curves' joint FPCA, in which each variable has unit variance."""
    kept = weights > 0
    scales = [
        1 / np.sqrt(np.mean((one[kept] - one[kept].mean()).norm() ** 2)) for one in curves.values()
    ]
    joint = combine(
        {
            name: (one[kept] * scale).replace(labels=None)
            for (name, one), scale in zip(curves.items(), scales, strict=True)
        }
    )
    assert isinstance(joint, FunctionalData)
    if n_components is not None:
        n_components = check_count(n_components, "n_components")
    fit = fpca(joint, n_components)
    fixed, root = design.shape[1], np.sqrt(weights[kept])
    room = len(root) - fixed - 1
    if room < (n_components or 1):
        raise ValueError(f"{len(root)} subjects leave room for at most {room} components.")
    columns = np.hstack([design[kept], fit.scores[:, :room]]) * root[:, None]
    orthonormal, upper = np.linalg.qr(columns)
    aliased = (np.abs(np.diagonal(upper)) <= ALIASED * np.linalg.norm(upper, axis=0))[fixed:]
    usable = int(aliased.argmax()) if aliased.any() else len(aliased)
    if usable < (n_components or 1):
        raise ValueError(f"The covariates determine component {usable + 1}: leave one out.")
    target = response[kept] * root
    effects = target @ orthonormal
    rest = np.sum((target - orthonormal @ effects) ** 2)
    squares = rest + np.append(np.cumsum(effects[::-1] ** 2)[::-1], 0)[fixed + 1 :][:usable]
    count = n_components or _best_count(squares + EPSILON * squares[0], fixed, len(root))
    slopes = np.linalg.solve(upper[: fixed + count, : fixed + count], effects[: fixed + count])
    pieces = joint.direct_sum.split(slopes[fixed:] @ fit.components.rows[:count])
    return ComponentFit([piece * scale for piece, scale in zip(pieces, scales, strict=True)], count)


def _best_count(squares: FloatArray, fixed: int, subjects: int) -> int:
    """Minimise BIC, corrected for small samples, given the residual squares of nested models."""
    sizes = fixed + 1 + np.arange(max(1, min(len(squares), subjects - fixed - 3)))
    charges = np.log(subjects) * sizes / np.maximum(subjects - sizes - 2, 1)
    return int(np.argmin(np.log(squares[: len(sizes)] + 1e-300) + charges)) + 1

"""Weights of variables in the inner product ⟨x, y⟩ = Σᵥ wᵥ ∫xᵥyᵥ (Happ and Greven, 2018)."""

from collections.abc import Sequence

import numpy as np

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge._utils.hints import Scale
from fdabridge.data import FunctionalData
from fdabridge.spaces.inner_product import for_each_variable


def read_scale(scale: Scale, names: Sequence[str], combined: bool) -> bool | FloatArray:
    """Return whether to standardise the variables, or the weights that the user gave them."""
    if isinstance(scale, bool | np.bool_):
        return bool(scale)
    if isinstance(scale, str) and scale == "auto":
        return combined
    expected = (
        f'scale must be "auto", True, False, or a positive weight for each of {list(names)}, not '
        f"{scale!r}."
    )
    if isinstance(scale, str) or scale is None:
        raise ValueError(expected)
    if hasattr(scale, "keys"):
        scale = for_each_variable(dict(scale), names, "scale")
    weights = np.array(as_float_array(scale, "scale"), ndmin=1)
    if weights.shape != (len(names),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError(expected)
    return weights


def standardising_weights(
    names: Sequence[str], variances: FloatArray, rounding: FloatArray | float = 0.0
) -> FloatArray:
    """Return the weights that make each integrated variance 1. Up to ``rounding``, one is zero."""
    constant = ~(variances > rounding)
    if constant.any():
        raise ValueError(
            f"The variable {names[int(constant.argmax())]!r} has no variance: it is the same for "
            "every subject, so it cannot be scaled. Leave it out."
        )
    return 1 / variances


def weighted(curves: FunctionalData, weights: FloatArray | None) -> FunctionalData:
    """Return the curves with each variable multiplied by its weight."""
    if weights is None:
        return curves
    space = curves.direct_sum
    pieces = zip(weights, space.split(curves.rows), strict=True)
    return curves.with_rows(space.join([weight * piece for weight, piece in pieces]))

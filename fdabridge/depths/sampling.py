"""Curves in any space as plain rows: their values at points, or their L2 coordinates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.blocks import apply_matrix
from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.spaces import Basis, DirectSum, Grid, Space

# Curves in a basis are compared at points no further apart than the domain over this.
LEAST_STEPS = 500
# Relative errors in a coefficient, and in the value of a basis function.
COEFFICIENT_ROUNDING = 8 * EPSILON
FUNCTION_ROUNDING = 1e-13


def comparison_grid(basis: Basis) -> Grid:
    """Return the points at which curves in a basis are compared. They include its knots."""
    points = basis.sample_points()
    pieces = np.ceil(np.diff(points) / np.ptp(points) * LEAST_STEPS - 1e-3).clip(min=1)
    places = np.concatenate([[0], np.cumsum(pieces)])
    return Grid(np.interp(np.arange(places[-1] + 1), places, points))


def point_weights(space: DirectSum) -> FloatArray:
    """Return the share of the domain that each column of `joint_values` stands for."""
    grids = [comparison_grid(part) if isinstance(part, Basis) else part for part in space.parts]
    weights = [grid.apply_gram(np.ones(grid.size)) for grid in grids]
    # Variables count alike, however long their domains are.
    return np.concatenate([own / own.sum() for own in weights])


def joint_values(space: DirectSum, rows: FloatArray, n_reference: int | None = None) -> FloatArray:
    """Return the `point_values` of all the variables side by side."""
    pairs = zip(space.parts, space.split(rows), strict=True)
    values = [point_values(part, own, n_reference) for part, own in pairs]
    return values[0] if len(values) == 1 else np.hstack(values)


def point_values(space: Space, coefs: FloatArray, n_reference: int | None = None) -> FloatArray:
    """Return values that compare as the curves do. The first rows are the reference curves.

    In a basis, they are differences from one curve, and rounding errors do not break their ties.
    """
    if not isinstance(space, Basis):
        return coefs
    design = space.design(comparison_grid(space).points)
    values = keeping_ties(lambda rows: apply_matrix(design, rows), coefs, n_reference)
    reference = values[:n_reference]
    spread = np.ptp(reference, axis=0)
    noise = COEFFICIENT_ROUNDING * (abs(design) @ np.abs(coefs[:n_reference]).max(axis=0))
    noise += FUNCTION_ROUNDING * spread.max(axis=0)
    # Curves that are pinned to one value somewhere must not cross there.
    pinned = spread <= noise
    at_pins, pins = values[:, pinned], reference[0, pinned]
    values[:, pinned] = np.where(np.abs(at_pins - pins) <= noise[pinned], pins, at_pins)
    return values


def l2_coordinates(space: DirectSum, rows: FloatArray) -> FloatArray:
    """Return rows whose dot products are the curves' L2 inner products."""
    return space.join(
        [
            own * np.sqrt(part.apply_gram(np.ones(part.size)))
            if part.nodal
            else apply_matrix(part.gram_root(), own)
            for part, own in zip(space.parts, space.split(rows), strict=True)
        ]
    )


def standardised(space: DirectSum, rows: FloatArray, n_reference: int) -> FloatArray:
    """Return the rows with each variable of the reference curves at unit integrated variance."""
    pieces = []
    for part, own in zip(space.parts, space.split(rows), strict=True):
        shifted = own - own[0]
        centred = shifted[:n_reference] - shifted[:n_reference].mean(axis=0)
        variance = np.vdot(part.apply_gram(centred), centred) / n_reference
        pieces.append(shifted / (np.sqrt(variance) or 1.0))
    return space.join(pieces)


def keeping_ties(
    linear_map: Callable[[FloatArray], FloatArray], coefs: FloatArray, n_reference: int | None
) -> FloatArray:
    """Map differences from a central curve, so that offsets cost no digits.

    A matrix product rounds a row according to its position, so equal curves are mapped only once.
    """
    firsts, copies = distinct_rows(coefs)
    reference = coefs[:n_reference]
    centre = np.median(reference[:: 1 + len(reference) // 64], axis=0)
    return linear_map(coefs[firsts] - centre)[copies]


def distinct_rows(coefs: FloatArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return one position for each distinct curve, and which of those each curve is."""
    # Adding zero turns -0.0 into 0.0, so that equal numbers have equal bytes.
    rows = np.add(coefs, 0.0, order="C").reshape(len(coefs), -1)
    keys = rows.view(np.dtype((np.void, rows[0].nbytes))).ravel()
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, copies

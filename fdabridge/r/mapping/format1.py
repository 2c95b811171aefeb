"""The notes of format 1, which said nothing of the fields that they described.

Each is believed only while the fields still have the structure that it implies.
"""

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.pca.scoring import Projection, Scoring, Unscorable
from fdabridge.r.mapping.notes import note, noted_numbers, read_clock
from fdabridge.r.tree import Vector
from fdabridge.spaces import IntervalSpace
from fdabridge.spaces.axis import Clock, as_points

# How far from symmetric, beside its diagonal, the loadings' product with the components may be.
_ASYMMETRY = 0.02


def untied_clock(source: Vector, points: FloatArray) -> Clock | None:
    """Return a noted clock, unless the points are not whole units or count from a baseline."""
    clock = read_clock(note(source, "clock"))
    if clock is None or not len(points) or clock.kind == "time":
        return clock
    if clock.kind == "date" and points.min() == 0:
        return None
    shown = Clock(clock.kind, clock.unit).restore(points)
    whole = np.datetime_data(shown.dtype)[0] == clock.unit
    return clock if whole and np.allclose(as_points(shown), points, 0, 1e-9) else None


def scoring(
    source: Vector, mean: FunctionalData, components: FunctionalData, rotation: FloatArray | None
) -> Scoring:
    """Return how a format-1 fit scores, or a ``pca.fd`` that has no notes."""
    loadings = noted_numbers(source, "loadings")
    coefficients = note(source, "scores_are_coefficients") is not None
    if loadings is None and coefficients:
        return Unscorable(
            "it is a sparse fit, or one through a forward operator, and fdabridge 0.1.0 stored "
            "those without their model. Fit it again, or pass its pickle to read_model."
        )
    if loadings is None or _belong_together(loadings, mean, components, rotation):
        return Projection(loadings, coefficients)
    return Unscorable(
        "its harmonics were changed in R, so the loadings that fdabridge 0.1.0 stored with them no "
        "longer hold. Read the original file, and rotate that fit in Python.",
        coefficients,
    )


def _belong_together(
    loadings: FloatArray,
    mean: FunctionalData,
    components: FunctionalData,
    rotation: FloatArray | None,
) -> bool:
    count = len(components)
    if loadings.shape != (count, mean.coefs.size):
        return False
    rows = components.to(mean.space).rows
    if not (np.isfinite(rows).all() and np.isfinite(loadings).all()):
        return False
    if isinstance(mean.space, IntervalSpace):
        # Loadings are a symmetric, positive definite map of the components.
        product = loadings @ rows.T
        sizes = np.sqrt(np.abs(np.outer(product.diagonal(), product.diagonal())))
        symmetric = (np.abs(product - product.T) <= _ASYMMETRY * sizes).all()
        # That map, a smoother at most, never makes a component's own score exceed its norm.
        own = product.diagonal() / components.norm() ** 2
        return bool(symmetric and np.linalg.eigvalsh(product)[0] > 0 and own.max() < 1.05)
    # On a mesh they undo deflation: (tril(CCᵀ) + D) L = C, with a diagonal D ≥ 0.
    if rotation is not None and rotation.shape == (count, count):
        loadings, rows = rotation @ loadings, rotation @ rows
    rest = rows - np.tril(rows @ rows.T) @ loadings
    penalties = np.vecdot(rest, loadings) / np.vecdot(loadings, loadings)
    exact = np.allclose(rest, penalties[:, None] * loadings, 0, 1e-6 * np.abs(rows).max())
    return bool(exact and (penalties > -1e-6 * np.vecdot(rows, rows)).all())

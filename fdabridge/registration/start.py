"""Warps that align the main features of curves, from which a finer search can start.

Elastic alignment has no local optima, but it matches wiggles whatever their cause, and smoothing
leaves those of correlated noise. So the curves are blurred until, once aligned, they agree.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.registration.lattice import (
    best_paths,
    karcher_mean,
    lattice_size,
    root_slopes,
    smooth_paths,
    unit_roots,
    warp_size,
    warped_roots,
)
from fdabridge.registration.tables import centred, feature_width

# For a start, little is lost by ignoring faint features and by staying straight.
SOFTNESS, STIFFNESS = 0.3, 1.0
#: The share of the aligned square-root slopes that must lie in their mean.
AGREEMENT = 0.9
WIDEST_BLUR = 0.04


class ElasticStart(Record):
    """The resolution at which a sample's curves are compared."""

    #: The standard deviation of the Gaussian blur, as a share of the domain.
    blur: float
    cells: int

    @property
    def size(self) -> int:
        """The number of coefficients of a warp."""
        return warp_size(self.cells)

    def coefs(
        self, tables: FloatArray, template: FloatArray, inverse: bool, stiffer: float = 1.0
    ) -> FloatArray:
        """Return the cosine coefficients of the warps to a template, or of their inverses."""
        roots, target = (root_slopes(_blurred(x, self.blur), SOFTNESS) for x in (tables, template))
        paths = best_paths(roots, target, self.cells, stiffer * STIFFNESS)
        return smooth_paths(paths, self.size, inverse)


def _blurred(tables: FloatArray, blur: float) -> FloatArray:
    from scipy.ndimage import gaussian_filter1d

    if not blur:
        return tables
    return gaussian_filter1d(tables, blur * (tables.shape[2] - 1), mode="nearest")


class Choice(NamedTuple):
    """A resolution, and a sample's paths to a common shape at it."""

    start: ElasticStart
    paths: FloatArray
    #: Whether the curves agreed as they were, with no blur.
    agreed: bool


def choose_start(
    tables: FloatArray, target: FloatArray | None, widest: float = WIDEST_BLUR
) -> Choice:
    """Return the finest resolution at which curves agree, or that of the widest blur."""
    blur = 0.0
    while True:
        blurred = _blurred(tables, blur)
        roots, cells = unit_roots(root_slopes(blurred, SOFTNESS)), lattice_size(blurred)
        if target is None:
            template = karcher_mean(roots, cells, STIFFNESS, rounds=1)
            paths = centred(best_paths(roots, template, cells, STIFFNESS))
            aligned = warped_roots(roots, paths)
        else:
            template = unit_roots(root_slopes(_blurred(target, blur), SOFTNESS))
            paths = best_paths(roots, template, cells, STIFFNESS)
            aligned = np.concatenate([template, warped_roots(roots, paths)])
        # Leaving out each curve's product with itself makes this fair to a small sample.
        total, own = np.sum(aligned.sum(axis=0) ** 2), np.sum(aligned**2)
        wider = float(np.hypot(blur, feature_width(blurred)))
        agree = bool(total - own >= AGREEMENT * (len(aligned) - 1) * own)
        if agree or wider > widest:
            return Choice(ElasticStart(blur, cells), paths, agree and not blur)
        blur = wider

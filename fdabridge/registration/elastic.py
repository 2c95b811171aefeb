"""Elastic registration: the least Fisher–Rao distance (Srivastava and others, 2011).

With q = f′/√|f′|, each warp minimises ‖q₀ − q(h)√h′‖² + λ∫W′², and the template q₀ is the Karcher
mean. Dynamic programming finds the optimum on a lattice, and Gauss–Newton makes it smooth and
exact. The distance is the same with the template warped by g = h⁻¹, which is the form used here.
"""

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.registration.aligner import Aligner, Alignment, cosine_warps
from fdabridge.registration.descent import (
    Criterion,
    Minimum,
    Quadratic,
    WarpFamily,
    cosines,
    minimise,
    roughness,
)
from fdabridge.registration.lattice import (
    best_paths,
    karcher_mean,
    lattice_size,
    root_slopes,
    smooth_paths,
    warp_size,
    warped_roots,
)
from fdabridge.registration.sample import Sample
from fdabridge.registration.tables import centred, invert, look_up_with_slope, unit_nodes

DEFAULT_LAMBDA = 1e-3
# Just enough to decide between paths that are equally good.
STIFFNESS = 0.01
# The square root has an infinite slope at each peak, which this rounds off.
SOFTNESS = 0.05
TOLERANCE = 1e-4


class ElasticAligner(Aligner):
    """The template's square-root slope, (1, variables, nodes)."""

    root_template: FloatArray
    lam: float
    cells: int

    @property
    def size(self) -> int:
        """The number of coefficients of a warp. With no amplitude model, it needs more."""
        return 2 * warp_size(self.cells)

    def criterion(self, roots: FloatArray) -> Criterion:
        """Return the penalised squared distance, as a share of the template's squared norm."""
        size = self.size
        family = WarpFamily.of_cosines(size, unit_nodes(roots.shape[2]))
        basis, penalty = cosines(family.times, size), self.lam * roughness(size)
        weight = 1 / np.sum(self.root_template**2)

        def distance(coefs: FloatArray, rows: IntArray) -> Quadratic:
            root_slope = np.exp((coefs @ basis - family.log_total(coefs)[:, None]) / 2)[:, None]
            values, slopes = look_up_with_slope(self.root_template, family.values(coefs))
            values, slopes = values * root_slope, slopes * root_slope
            stretch = (basis - family.log_slope_means(coefs)[:, :, None]) / 2
            jacobian = family.jacobian(coefs)[:, :, None] * slopes[:, None]
            jacobian += stretch[:, :, None] * values[:, None]
            residuals = (values - roots[rows]).reshape(len(rows), -1)
            squares = Quadratic.of_squares(residuals, jacobian.reshape(len(rows), size, -1), weight)
            return squares.penalised(coefs, penalty)

        return distance

    def search(self, roots: FloatArray, max_iter: int) -> Minimum:
        """Return the coefficients of each curve's g."""
        paths = best_paths(roots, self.root_template, self.cells, STIFFNESS)
        start = smooth_paths(paths, self.size, inverse=True)
        return minimise(self.criterion(roots), start, max_iter, 1e-7, TOLERANCE)

    def align(self, sample: Sample, max_iter: int) -> Alignment:
        found = self.search(root_slopes(sample.tables, SOFTNESS), max_iter)
        return Alignment(cosine_warps(found.coefs).inverse(), found.converged)


def fit_elastic(sample: Sample, target: FloatArray | None, lam: float | None) -> Aligner:
    """Return the Karcher mean of a sample, or a target's table, as a template."""
    cells, lam = lattice_size(sample.tables), DEFAULT_LAMBDA if lam is None else lam
    if target is not None:
        return ElasticAligner(root_slopes(target, SOFTNESS), lam, cells)
    roots = root_slopes(sample.tables, SOFTNESS)
    rough = ElasticAligner(karcher_mean(roots, cells, STIFFNESS, rounds=2), lam, cells)
    coefs, nodes = rough.search(roots, 3).coefs, roots.shape[2]
    inverses = WarpFamily.of_cosines(coefs.shape[1], unit_nodes(nodes)).values(coefs)
    aligned = warped_roots(roots, centred(invert(inverses, nodes)))
    return rough.replace(root_template=aligned.mean(axis=0, keepdims=True))

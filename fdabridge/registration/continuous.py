"""Continuous registration by the two criteria of R's ``register.fd`` (Ramsay and Li, 1998).

With y₀ the target and y = x(h), summed over the variables, each warp minimises λ∫W′² plus either
the mean of (y − y₀)², or twice the smaller eigenvalue of the 2 × 2 matrix of the mean products of
y₀ and y. The eigenvalue is zero when the curves are proportional, whatever their sizes.
"""

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.registration.aligner import Aligner, Alignment, cosine_warps
from fdabridge.registration.descent import (
    Criterion,
    Minimum,
    Quadratic,
    WarpFamily,
    best_start,
    minimise,
    roughness,
)
from fdabridge.registration.sample import Sample
from fdabridge.registration.start import ElasticStart, choose_start
from fdabridge.registration.tables import centred, look_up, look_up_with_slope, unit_nodes

CRITERIA = ("eigenvalue", "squares")
DEFAULT_LAMBDA = 1e-2
TOLERANCE = 1e-5
TRIAL_STEPS = 6


def misfit(
    values: FloatArray, jacobian: FloatArray, target: FloatArray, criterion: str
) -> Quadratic:
    """Return a criterion of (curves, variables, points) values.

    Their derivatives are (curves, coefficients, variables, points).
    """
    count, size, _, points = jacobian.shape
    residuals = values - target
    if criterion == "eigenvalue":
        # The eigenvalue is the mean squared distance of the points (y₀, y) from their major axis.
        spread = np.vecdot(target, target) - np.vecdot(values, values)
        angle = np.arctan2(2 * np.vecdot(target, values), spread)[:, :, None] / 2
        residuals = np.sqrt(2) * (np.cos(angle) * values - np.sin(angle) * target)
        major = (np.cos(angle) * target + np.sin(angle) * values)[:, None]
        jacobian = jacobian * (np.sqrt(2) * np.cos(angle))[:, None]
        # The axis turns to absorb a change that is proportional to the curve.
        absorbed = np.vecdot(jacobian, major) / (np.vecdot(major, major) + 1e-290)
        jacobian -= absorbed[..., None] * major
    flat = jacobian.reshape(count, size, -1)
    return Quadratic.of_squares(residuals.reshape(count, -1), flat, 1 / points)


class ContinuousAligner(Aligner):
    """The template, (1, variables, nodes), and the criterion."""

    template: FloatArray
    criterion: str
    lam: float
    start: ElasticStart

    def objective(self, tables: FloatArray) -> Criterion:
        """Return the penalised criterion."""
        size = self.start.size
        family = WarpFamily.of_cosines(size, unit_nodes(tables.shape[2]))
        penalty = self.lam * roughness(size)

        def criterion(coefs: FloatArray, rows: IntArray) -> Quadratic:
            values, slopes = look_up_with_slope(tables[rows], family.values(coefs))
            jacobian = family.jacobian(coefs)[:, :, None] * slopes[:, None]
            return misfit(values, jacobian, self.template, self.criterion).penalised(coefs, penalty)

        return criterion

    def search(self, tables: FloatArray, max_iter: int) -> Minimum:
        """Return the coefficients of each curve's h."""
        criterion = self.objective(tables)
        elastic = self.start.coefs(tables, self.template, inverse=False)
        start = best_start(criterion, [elastic, np.zeros_like(elastic)], min(max_iter, TRIAL_STEPS))
        return minimise(criterion, start, max_iter, 1e-8, TOLERANCE)

    def align(self, sample: Sample, max_iter: int) -> Alignment:
        found = self.search(sample.tables, max_iter)
        return Alignment(cosine_warps(found.coefs), found.converged)


def fit_continuous(
    sample: Sample, target: FloatArray | None, criterion: str, lam: float | None
) -> Aligner:
    """Return the mean of the registered curves, or a target's table, as a template."""
    tables = sample.tables
    start, paths, _ = choose_start(tables, target)
    lam = DEFAULT_LAMBDA if lam is None else lam
    if target is not None:
        return ContinuousAligner(target, criterion, lam, start)
    nodes = unit_nodes(tables.shape[2])
    paths = look_up(paths[:, None], nodes[None])[:, 0]
    first = ContinuousAligner(look_up(tables, paths).mean(axis=0)[None], criterion, lam, start)
    warps = centred(cosine_warps(first.search(tables, 3).coefs)(nodes))
    return first.replace(template=look_up(tables, warps).mean(axis=0)[None])

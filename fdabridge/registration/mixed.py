"""The default method: a model in which both the heights and the timing of curves are random.

    y(t) = μ(g(t)) + Σₖ ξₖ φₖ(g(t)) + noise,
    g = h⁻¹ = ∫₀ᵗ exp W / ∫₀¹ exp W,    W = Σⱼ cⱼ √2 cos πjt.

The φₖ are a constant, the template, and a few components of the aligned curves, so a difference in
height need not be explained by a warp (Kneip and Ramsay, 2008). The model is warped and the data
are not, so nothing is gained by squeezing a badly fitted peak. (c, ξ) is Gaussian, with a
covariance learnt from the sample. Each curve gets its posterior mode, with a noise level of its
own integrated out, so that a curve unlike the others stays near the mean warp.
"""

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge.registration.aligner import Aligner, Alignment, cosine_warps
from fdabridge.registration.descent import (
    Criterion,
    Minimum,
    Quadratic,
    WarpFamily,
    best_start,
    minimise,
)
from fdabridge.registration.sample import Sample
from fdabridge.registration.start import ElasticStart
from fdabridge.registration.tables import locate

#: The degrees of freedom of the prior on a curve's noise level.
NOISE_FREEDOM = 4.0
#: A gain in twice the log posterior that is not worth another step.
TOLERANCE = 0.05
TRIAL_STEPS = 5
#: Tables and cosines are no more exact than this, for a variable of unit size.
LEAST_NOISE = 1e-3
#: Multiples of the elastic start's stiffness.
OTHER_STIFFNESSES = (0.15, 3.0)


class MixedAligner(Aligner):
    """The fitted model."""

    #: μ and then the φₖ: (functions, variables, nodes).
    functions: FloatArray
    #: The mean and covariance of (c, ξ).
    mean: FloatArray
    covariance: FloatArray
    #: The residual variance of each variable.
    noise: FloatArray
    #: How many neighbouring residuals are worth one independent residual.
    redundancy: float
    start: ElasticStart

    def criterion(self, family: WarpFamily, sample: Sample) -> Criterion:
        """Return minus twice the log posterior of (c, ξ)."""
        precision = np.linalg.inv(self.covariance)
        weights = sample.seen / np.sqrt(self.noise * self.redundancy)[sample.variable]
        freedom = sample.seen.sum(axis=1) / self.redundancy + NOISE_FREEDOM

        def criterion(coefs: FloatArray, rows: IntArray) -> Quadratic:
            fitted, jacobian = linearise(self.functions, family, sample, coefs)
            jacobian *= weights[rows, None]
            residuals = (fitted - sample.values[rows]) * weights[rows]
            squares, gradient, hessian = Quadratic.of_squares(residuals, jacobian, 1.0)
            value = freedom[rows] * np.log1p(squares / NOISE_FREEDOM)
            trust = (freedom[rows] / (NOISE_FREEDOM + squares))[:, None]
            fit = Quadratic(value, gradient * trust, hessian * trust[:, None])
            return fit.penalised(coefs - self.mean, np.asarray(precision, np.float64))

        return criterion

    def _search(self, sample: Sample, starts: list[FloatArray], max_iter: int) -> Minimum:
        """Return each curve's best mode, from several starts for c."""
        family = WarpFamily.of_cosines(self.start.size, sample.times)
        criterion = self.criterion(family, sample)
        both = [
            np.hstack([coefs, least_squares(self.functions, family.values(coefs), sample)[0]])
            for coefs in starts
        ]
        return minimise(criterion, best_start(criterion, both, TRIAL_STEPS), max_iter, TOLERANCE)

    def _is_poor(self, sample: Sample, values: FloatArray) -> NDArray[np.bool_]:
        """Tell which values of the criterion are far above what the model expects."""
        points = sample.seen.sum(axis=1) / self.redundancy
        expected = (points + NOISE_FREEDOM) * np.log1p(points / NOISE_FREEDOM) + len(self.mean)
        return values > expected + 2 * np.sqrt(2 * points)

    def align(self, sample: Sample, max_iter: int) -> Alignment:
        size, template = self.start.size, self.functions[:1]
        first = self.start.coefs(sample.tables, template, inverse=True)
        coefs, values, _, converged = self._search(sample, [first], max_iter)
        poor = np.flatnonzero(self._is_poor(sample, values))
        if poor.size:
            # Such a curve may have had one peak taken for another. Try it from elsewhere too.
            some = sample.rows(poor)
            starts = [
                coefs[poor, :size],
                np.tile(self.mean[:size], (len(poor), 1)),
                *(
                    self.start.coefs(some.tables, template, True, each)
                    for each in OTHER_STIFFNESSES
                ),
            ]
            coefs[poor], _, _, converged[poor] = self._search(some, starts, max_iter)
        return Alignment(cosine_warps(coefs[:, :size]).inverse(), converged)


class IdentityAligner(Aligner):
    """The fit to a sample that has no phase variation."""

    def align(self, sample: Sample, max_iter: int) -> Alignment:
        count = len(sample.values)
        return Alignment(cosine_warps(np.zeros((count, 1))), np.ones(count, dtype=bool))


def _functions_at(
    functions: FloatArray, times: FloatArray, variable: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return values, and rises from node to node, each as (functions, curves, columns)."""
    before, share = locate(times, functions.shape[2])
    before += functions.shape[2] * variable
    flat = functions.reshape(len(functions), -1)
    values, rises = flat.take(before, axis=1), np.diff(flat, axis=1).take(before, axis=1)
    values += rises * share
    return values, rises


def linearise(
    functions: FloatArray, family: WarpFamily, sample: Sample, coefs: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the model at the observed times, and its derivatives in (c, ξ)."""
    size = family.size
    values, rises = _functions_at(functions, family.values(coefs[:, :size]), sample.variable)
    scores = np.column_stack([np.ones(len(coefs)), coefs[:, size:]])
    slope = np.einsum("ik,kim->im", scores, rises) * (functions.shape[2] - 1)
    jacobian = np.empty((*coefs.shape, len(sample.times)))
    np.multiply(family.jacobian(coefs[:, :size]), slope[:, None], out=jacobian[:, :size])
    jacobian[:, size:] = values[1:].swapaxes(0, 1)
    return np.einsum("ik,kim->im", scores, values), jacobian


def least_squares(
    functions: FloatArray, times: FloatArray, sample: Sample
) -> tuple[FloatArray, FloatArray]:
    """Return the best ξ of each curve at its template times, and the residuals."""
    values = _functions_at(functions, times, sample.variable)[0] * sample.seen
    design, centred = values[1:].swapaxes(0, 1), sample.values - values[0]
    gram = design @ design.mT + 1e-9 * len(sample.times) * np.eye(len(functions) - 1)
    scores = np.linalg.solve(gram, design @ centred[:, :, None])
    return scores[:, :, 0], centred - (scores.mT @ design)[:, 0]


def residual_variances(residuals: FloatArray, sample: Sample) -> FloatArray:
    """Return each variable's residual variance."""
    squares = np.bincount(sample.variable, (residuals**2).sum(axis=0))
    return squares / np.bincount(sample.variable, sample.seen.sum(axis=0)) + LEAST_NOISE**2

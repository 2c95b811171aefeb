"""Gaussian conditioning on sufficient statistics, and the likelihood.

A curve has the values y = B(Mx + Θz + Ψu) + ε. Its covariates x are known, z ~ N(0, I) is shared by
the curves of its subject, and u ~ N(0, I) is its own. With one level there is no Θ. With G = BᵀB
divided by the noise variance, each curve's u is eliminated by a Schur complement::

    U = (I + ΨᵀGΨ)⁻¹,    T = UΨᵀGΘ,    W = (I + Σ Θᵀ(GΘ - GΨT))⁻¹.

W is the covariance of z given the subject's curves. That of u is U + TWTᵀ, and -TW is the
covariance between the two.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.statistics import Statistics


class Columns(NamedTuple):
    """How many functions there are of each kind. They are stored in this order."""

    #: The mean, and then any shifts by visit.
    fixed: int
    between: int
    within: int

    @property
    def of_subjects(self) -> slice:
        """The columns of Θ."""
        return slice(self.fixed, self.fixed + self.between)

    @property
    def of_curves(self) -> slice:
        """The columns of Ψ."""
        return slice(self.fixed + self.between, sum(self))

    @property
    def random(self) -> slice:
        """The columns of both."""
        return slice(self.fixed, sum(self))

    @property
    def kinds(self) -> tuple[slice, slice, slice, slice]:
        """The columns of the mean, the shifts, Θ and Ψ."""
        return slice(0, 1), slice(1, self.fixed), self.of_subjects, self.of_curves


def invert(matrices: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the inverses and log determinants of I plus positive semidefinite matrices."""
    count, size, _ = matrices.shape
    precisions = matrices + np.eye(size)
    if count < 8 * size or size > 12:
        return np.asarray(np.linalg.inv(precisions), np.float64), np.linalg.slogdet(precisions)[1]
    # LAPACK's overhead dominates for many tiny matrices, so sweep them all at once.
    swept, pivots = precisions.transpose(1, 2, 0).copy(), np.empty((size, count))
    for step in range(size):
        pivots[step] = swept[step, step]
        row = swept[step] / pivots[step]
        swept -= swept[:, step, None] * row
        swept[step] = swept[:, step] = row
        swept[step, step] = -1 / pivots[step]
    return np.negative(swept.transpose(2, 0, 1), order="C"), np.log(np.abs(pivots)).sum(axis=0)


class Posterior:
    """What the measurements say about the scores, given the functions and the noise.

    ``functions`` holds the spline coefficients of M, Θ and Ψ as columns, and ``noise`` one factor
    for each variable's noise variances.
    """

    def __init__(
        self, statistics: Statistics, functions: FloatArray, columns: Columns, noise: FloatArray
    ) -> None:
        self.statistics, self.functions = statistics, functions
        self.columns, self.noise = columns, noise
        curves, own = statistics.curves, columns.of_curves
        self.precision = statistics.membership @ (1 / noise)
        weighted = functions * self.precision[:, None]
        #: G times the functions, for each pattern.
        self.products = statistics.gram_times(weighted)
        inner = functions.T @ self.products
        centred = statistics.projections @ weighted
        centred -= curves.apply(inner[:, :, : columns.fixed], statistics.covariates)
        #: U.
        self.within_covariance, log_dets = invert(inner[:, own, own])
        within = curves.apply(self.within_covariance, centred[:, own])
        #: Each curve's covariates and expected scores: its weights for the functions.
        self.weights = np.hstack([statistics.covariates, centred[:, columns.of_subjects], within])
        self._subject_deviance = self._condition_on_subjects(inner) if columns.between else 0.0
        self._curve_deviances = curves.spread(log_dets) + np.vecdot(
            self.weights[:, own], self.weights[:, own]
        )
        projections = statistics.projections * self.precision
        #: Bᵀ times each curve's residuals, over the noise variance.
        self.pulls = projections - curves.apply(self.products, self.weights)
        explained = (projections + self.pulls) * (self.weights @ functions.T)
        #: Each curve's squared residuals in each variable, over the noise variance.
        self.residual_squares = statistics.squares / noise - explained @ statistics.membership

    def _condition_on_subjects(self, inner: FloatArray) -> float:
        """Find z, correct u for it, and return the subjects' part of the deviance."""
        curves, subjects = self.statistics.curves, self.statistics.subjects
        assert subjects is not None
        shared, own = self.columns.of_subjects, self.columns.of_curves
        #: T.
        self.transfer = self.within_covariance @ inner[:, own, shared]
        schur = inner[:, shared, shared] - inner[:, shared, own] @ self.transfer
        #: W.
        self.between_covariance, log_dets = invert(subjects.from_curves(schur))
        pulls = self.weights[:, shared] - curves.apply(inner[:, shared, own], self.weights[:, own])
        self.between_scores = subjects.apply(self.between_covariance, subjects.members @ pulls)
        self.weights[:, shared] = self.between_scores[subjects.groups]
        self.weights[:, own] -= curves.apply(self.transfer, self.weights[:, shared])
        return float(subjects.counts @ log_dets + np.vdot(self.between_scores, self.between_scores))

    @cached_property
    def log_likelihood(self) -> float:
        """The log density of all measurements."""
        statistics = self.statistics
        return -0.5 * float(
            np.sum(statistics.counts @ np.log(2 * np.pi * self.noise))
            + statistics.log_variances.sum()
            + self.residual_squares.sum()
            + self._curve_deviances.sum()
            + self._subject_deviance
        )

    @cached_property
    def covariance_sums(self) -> FloatArray:
        """The covariance of (z, u), summed over the curves of each pattern."""
        own = self.within_covariance * self.statistics.curves.counts[:, None, None]
        if not self.columns.between:
            return own
        assert self.statistics.subjects is not None
        shared = self.statistics.subjects.to_curves(self.between_covariance)
        cross = -self.transfer @ shared
        return np.block([[shared, cross.mT], [cross, own - cross @ self.transfer.mT]])

    @cached_property
    def gain_sum(self) -> FloatArray:
        """The sum over curves of G(Θ, Ψ) times the covariance of (z, u)."""
        return (self.products[:, :, self.columns.random] @ self.covariance_sums).sum(axis=0)

    @cached_property
    def gains(self) -> FloatArray:
        """GΨU for each pattern, which takes a change of the mean to the opposite change of u."""
        return self.products[:, :, self.columns.of_curves] @ self.within_covariance

    @cached_property
    def residual_df(self) -> FloatArray:
        """Each variable's measurements, less the degrees of freedom that the scores take."""
        used = np.vecdot(self.gain_sum, self.functions[:, self.columns.random])
        return self.statistics.counts.sum(axis=0) - used @ self.statistics.membership

    @cached_property
    def distances(self) -> FloatArray:
        """Each curve's squared Mahalanobis distance from its subject's mean, shared by variable."""
        counts, scores = self.statistics.counts, self.weights[:, self.columns.of_curves]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return self.residual_squares.clip(min=0) + shares * np.vecdot(scores, scores)[:, None]

    def gradient(self) -> FloatArray:
        """Return the gradient of the log-likelihood in the functions' coefficients."""
        gradient = self.pulls.T @ self.weights
        gradient[:, self.columns.random] -= self.gain_sum
        return gradient

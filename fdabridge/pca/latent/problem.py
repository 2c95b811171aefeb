"""What is fitted: each variable's measurements in its splines, and the state of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from fdabridge._utils.checks import FloatArray, IntArray, Matrix
from fdabridge.pca.latent.observations import Observations
from fdabridge.pca.latent.posterior import Columns, Posterior
from fdabridge.pca.latent.prior import first_variances
from fdabridge.pca.latent.splines import dropout_ridge, harmonics, warped_splines
from fdabridge.pca.latent.statistics import Statistics, Sums, summarise
from fdabridge.spaces import BSpline


@dataclass(frozen=True, eq=False)
class Variable:
    """One variable's standardised measurements, its splines, and the shape of its noise."""

    observations: Observations
    warp: FloatArray
    basis: BSpline
    #: The spline coefficients of the log noise variance, less a constant.
    noise_shape: FloatArray
    distinct_times: int
    #: Whether the user chose the number of splines.
    fixed_size: bool = True
    #: What the criterion charges for a noise shape that is not flat.
    noise_cost: float = 0.0

    @cached_property
    def design(self) -> Matrix:
        """The splines at the times."""
        return self.basis.design(self.observations.times)

    @cached_property
    def sums(self) -> Sums:
        """The sufficient statistics."""
        logs, hidden = self.design @ self.noise_shape, self.observations.bound_variances
        sums = summarise(self.observations, self.design, logs)
        return (
            sums if hidden is None else sums._replace(squares=sums.squares + hidden @ np.exp(-logs))
        )

    @cached_property
    def ridge(self) -> FloatArray:
        """See `dropout_ridge`."""
        return dropout_ridge(self.observations, self.basis)

    def resized(self, size: int) -> tuple["Variable", FloatArray]:
        """Return this variable in other splines, and the matrix that takes functions there."""
        basis = warped_splines(self.warp, self.basis.domain, size)
        points = np.interp(np.linspace(0, 1, 4 * size), np.linspace(0, 1, size - 2), basis.breaks())
        new = basis(points)
        transfer = np.asarray(np.linalg.solve(new.T @ new, new.T @ self.basis(points)), np.float64)
        return replace(self, basis=basis, noise_shape=transfer @ self.noise_shape), transfer


class State(NamedTuple):
    """The parameters of a model, and their prior."""

    #: (functions, harmonics).
    coordinates: FloatArray
    columns: Columns
    #: The noise variance of each variable, by which its shape is multiplied.
    noise: FloatArray
    #: (4, harmonics): the prior variances for each of `Columns.kinds`.
    priors: FloatArray
    #: By how much the curves' gradients scatter more than Gaussian ones would.
    dispersion: float = 1.0

    def variances(self) -> FloatArray:
        """Return the prior variance of each coordinate."""
        fixed, between, within = self.columns
        return np.repeat(self.priors, [1, fixed - 1, between, within], axis=0)

    def dispersions(self) -> FloatArray:
        """Return what each function's log-likelihood is divided by, as a column."""
        fixed = self.columns.fixed
        return np.repeat([1, self.dispersion], [fixed, len(self.coordinates) - fixed])[:, None]


class Problem:
    """All variables, with the curves' subjects and fixed covariates."""

    def __init__(
        self, variables: Sequence[Variable], groups: IntArray | None, covariates: FloatArray | None
    ) -> None:
        self.variables, self.groups, self.covariates = tuple(variables), groups, covariates
        self.statistics = Statistics([one.sums for one in variables], groups, covariates)
        #: Takes coordinates to spline coefficients.
        self.harmonics = block_diag(*(harmonics(one.basis.size) for one in variables))
        self.first_prior = np.concatenate([first_variances(one.basis.size) for one in variables])
        ridge = block_diag(*(one.ridge for one in variables))
        self.ridge = self.harmonics.T @ ridge @ self.harmonics

    def with_variables(self, variables: Sequence[Variable]) -> "Problem":
        """Return the same curves with other splines or noise shapes."""
        return Problem(variables, self.groups, self.covariates)

    def spreads(self, state: State) -> FloatArray:
        """Return each variable's variance about its mean: far below 1 if the mean is steep."""
        squares = (state.coordinates[state.columns.random] ** 2).sum(axis=0)
        return state.noise + squares @ self.statistics.membership

    def broad_prior(self, state: State) -> FloatArray:
        """Return prior variances for a factor that hide nothing."""
        return self.first_prior * (self.statistics.membership @ self.spreads(state))

    def posterior(self, state: State) -> Posterior:
        """Condition on the measurements."""
        functions = self.harmonics @ state.coordinates.T
        return Posterior(self.statistics, functions, state.columns, state.noise)

"""The choice of rank, splines and noise shape, by one criterion: the marginal likelihood.

The residuals propose each change. One that is far beyond doubt is made at once, and any other only
if a trial fit improves the criterion. The search ends when no proposal does.
"""

from collections.abc import Mapping

import numpy as np

from fdabridge.pca.latent.ascent import Estimate, climb
from fdabridge.pca.latent.posterior import Columns
from fdabridge.pca.latent.prior import first_variances
from fdabridge.pca.latent.problem import Problem, State
from fdabridge.pca.latent.ranks import (
    NEGLIGIBLE,
    Level,
    extended,
    missing_factors,
    present_factors,
    with_factors,
)
from fdabridge.pca.latent.residuals import Residuals
from fdabridge.pca.latent.splines import harmonics

# In log-likelihood, where 0.5 is one standard error: for trials, and for the final model.
ROUGH, FINE = 0.1, 0.005
CLEAR = 3.0
TRIAL_STEPS = 25
# Merits beyond which a factor is added, kept or dropped with no trial.
SURELY_NEEDED, SURELY_KEPT, SURELY_NOT = 3.0, 30.0, 0.3
# A smaller change of the noise's shape is well within its standard error.
SETTLED_NOISE = 1.5
MOST_NOISE_STEPS = 8


class Search:
    """The state of the search. ``fewest`` holds the levels, each with its least rank."""

    def __init__(self, problem: Problem, fewest: Mapping[Level, int], max_steps: int) -> None:
        self.fewest, self.max_steps, self.steps = fewest, max_steps, 0
        self.converged = False
        #: The sizes that have been fitted, which are not tried again.
        self._tried: set[Columns] = set()
        self._refused_splines: set[tuple[int, int]] = set()
        self._noise_steps = self._temperings = 0
        prior = problem.first_prior
        columns = Columns(problem.statistics.covariates.shape[1], 0, 0)
        coordinates, noise = np.zeros((columns.fixed, len(prior))), np.ones(len(problem.variables))
        start = State(coordinates, columns, noise, np.tile(prior, (4, 1)))
        self.best = climb(problem, start, ROUGH, 2, adapt=False)
        for level, count in fewest.items():
            if count > self._most(level):
                where = f" {level} subjects" if len(fewest) > 1 else ""
                raise ValueError(
                    f"n_components is {count}, but these data allow at most "
                    f"{self._most(level)}{where}."
                )

    def run(self) -> Estimate:
        """Return the best model."""
        moves = (
            self._drop_idle_factors,
            self._temper,
            self._add_evident_factors,
            self._follow_residuals,
            self._try_more_factors,
            self._try_fewer_factors,
        )
        while self.steps < 10 * self.max_steps and any(move() for move in moves):
            pass
        finished = self.steps < 10 * self.max_steps
        self.best = self._climb(self.best.problem, self._turned(), FINE, self.max_steps, False)
        self.converged = finished and self.best.converged
        return self.best

    def _climb(
        self,
        problem: Problem,
        state: State,
        tolerance: float = ROUGH,
        most: int = TRIAL_STEPS,
        adapt: bool = True,
    ) -> Estimate:
        found = climb(
            problem, state, tolerance * len(state.coordinates), min(most, self.max_steps), adapt
        )
        self.steps += max(found.steps, 1)
        self._tried.add(state.columns)
        return found

    def _turned(self) -> State:
        state = self.best.state
        for level in self.fewest:
            state = with_factors(state, level, present_factors(self.best, level).coordinates)
        return state

    def _most(self, level: Level) -> int:
        """Return the rank beyond which the curves, or the times, could not identify the model."""
        problem = self.best.problem
        curves = np.count_nonzero(problem.statistics.counts.any(axis=1))
        subjects = 0 if problem.groups is None else int(problem.groups.max()) + 1
        units = subjects - 1 if level == "between" else curves - max(subjects, 1)
        times = sum(min(one.basis.size, one.distinct_times) for one in problem.variables)
        return min(int(units), times)

    def _add_evident_factors(self) -> bool:
        added = False
        for level, fewest in self.fewest.items():
            missing, present = missing_factors(self.best, level), present_factors(self.best, level)
            evident = (missing.merits > SURELY_NEEDED) & (missing.shares > NEGLIGIBLE)
            rank = len(present.merits)
            count = max(int(evident.cumprod().sum()), fewest - rank)
            count = min(count, self._most(level) - rank)
            state = extended(self.best.state, level, present, missing, count)
            if count > 0 and state.columns not in self._tried:
                self.best, added = self._climb(self.best.problem, state), True
        return added

    def _drop_idle_factors(self) -> bool:
        state = self.best.state
        for level, fewest in self.fewest.items():
            present = present_factors(self.best, level)
            kept = (present.merits > SURELY_NOT) & (present.shares > NEGLIGIBLE / 4)
            kept[:fewest] = True
            state = with_factors(state, level, present.coordinates[kept])
        if state.columns == self.best.state.columns:
            return False
        self.best = self._climb(self.best.problem, state)
        return True

    def _accept(self, trial: Estimate) -> bool:
        better = trial.advantage(self.best) > 0
        if better:
            self.best = trial
        return better

    def _try_more_factors(self) -> bool:
        for level in self.fewest:
            missing, present = missing_factors(self.best, level), present_factors(self.best, level)
            if len(present.merits) >= self._most(level) or not len(missing.shares):
                continue
            state = extended(self.best.state, level, present, missing, 1)
            if state.columns not in self._tried and missing.shares[0] > NEGLIGIBLE:
                if self._accept(self._climb(self.best.problem, state)):
                    return True
        return False

    def _try_fewer_factors(self) -> bool:
        for level, fewest in self.fewest.items():
            present = present_factors(self.best, level)
            if len(present.merits) <= fewest or present.merits[-1] > SURELY_KEPT:
                continue
            state = with_factors(self.best.state, level, present.coordinates[:-1])
            if state.columns not in self._tried:
                if self._accept(self._climb(self.best.problem, state)):
                    return True
        return False

    def _temper(self) -> bool:
        """Discount the likelihood if the curves are further from Gaussian than was assumed."""
        state, dispersion = self._turned(), self.best.dispersion()
        if self._temperings >= 4 or abs(np.log(dispersion / state.dispersion)) < 0.25:
            return False
        self._temperings += 1
        self._tried.clear()
        self.best = self._climb(self.best.problem, state._replace(dispersion=dispersion))
        return True

    def _follow_residuals(self) -> bool:
        problem = self.best.problem
        residuals = [Residuals(self.best, number) for number in range(len(problem.variables))]
        for position, own in enumerate(residuals):
            size = own.variable.basis.size
            if (position, size) not in self._refused_splines:
                if (wanted := own.wanted_splines()) > size:
                    if self._try_splines(position, wanted):
                        return True
                    self._refused_splines.add((position, size))
        if self._noise_steps >= MOST_NOISE_STEPS:
            return False
        proposals = [own.reshaped_noise() for own in residuals]
        variables = [
            new if gain > SETTLED_NOISE else old
            for old, (new, gain) in zip(problem.variables, proposals, strict=True)
        ]
        if tuple(variables) == problem.variables:
            return False
        self._noise_steps += 1
        self._tried.clear()
        self.best = self._climb(problem.with_variables(variables), self._turned())
        return True

    def _try_splines(self, position: int, size: int) -> bool:
        problem, state = self.best.problem, self._turned()
        variables, rows = list(problem.variables), problem.statistics.rows[position]
        variables[position], transfer = variables[position].resized(size)
        transfer = np.linalg.solve(harmonics(size), transfer @ problem.harmonics[rows, rows])

        def spliced(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            return np.hstack([old[:, : rows.start], new, old[:, rows.stop :]])

        state = state._replace(
            coordinates=spliced(state.coordinates, state.coordinates[:, rows] @ transfer.T),
            priors=spliced(state.priors, np.tile(first_variances(size), (4, 1))),
        )
        before, tried = self.best, set(self._tried)
        self._tried.clear()
        self.best = self._climb(problem.with_variables(variables), state)
        # The detail may belong to a factor that the old splines could not hold.
        self._add_evident_factors()
        explained = before.state.noise[position] - self.best.state.noise[position]
        if self.best.advantage(before) > CLEAR and explained > NEGLIGIBLE / 10:
            return True
        self.best, self._tried = before, tried
        return False

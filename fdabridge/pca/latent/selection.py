"""The choice of rank, splines and noise shape, by one criterion: the marginal likelihood.

The residuals propose each change, a trial fit is made, and the change stays if the criterion
improves. The search ends when no proposal is left.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.latent.ascent import climb
from fdabridge.pca.latent.estimate import TEMPER_STEP, Estimate
from fdabridge.pca.latent.noise import reshaped_noise
from fdabridge.pca.latent.periodogram import saturated_splines, wanted_splines
from fdabridge.pca.latent.posterior import Columns
from fdabridge.pca.latent.prior import first_variances
from fdabridge.pca.latent.problem import Problem, State
from fdabridge.pca.latent.ranks import (
    NEGLIGIBLE,
    Level,
    extended,
    greatest_rank,
    missing_factors,
    present_factors,
    shared_factor,
    with_factors,
)
from fdabridge.pca.latent.residuals import Residuals
from fdabridge.pca.latent.splines import harmonics

# The log-likelihood a function that may be left to gain: in trials, and in the final model.
ROUGH, FINE = 0.1, 0.005
TRIAL_STEPS = 25
# The whole search may take this many times the steps that one model may.
SEARCH_MODELS = 10
# Merits above which several factors are added at once, one is tried early, and one is kept with no
# trial, and below which one is dropped with none.
EVIDENT, PROMISING, INDISPENSABLE, IDLE = 3.0, 1.0, 5.0, 0.3
# A factor or more splines must gain this much, and splines also this share of the curves' error.
CLEAR_GAIN, MATERIAL_SHARE = 3.0, 0.05
# Splines that the prior leaves unused cost the criterion nothing, but they cost time.
SPLINE_GAIN = 0.4
# A smaller change of the noise's shape is well within its standard error.
SETTLED_NOISE = 1.5
MOST_TEMPERINGS = 4
# A model may not predict worse by this factor. One whose scores leave this share of the
# measurements over need not be checked.
WORSE_PREDICTION, PLENTY_LEFT = 1.1, 0.7


class Diagnosis:
    """What an estimate's residuals and factors show, each found at most once."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self.missing = cache(partial(missing_factors, estimate))
        self.present = cache(partial(present_factors, estimate))

    @cached_property
    def residuals(self) -> list[Residuals]:
        """Those of each variable."""
        count = len(self.estimate.problem.variables)
        return [Residuals(self.estimate, position) for position in range(count)]

    def predicts_worse_than(self, other: "Diagnosis") -> bool:
        """Return whether values are predicted clearly worse from their curves' others.

        With about as many factors as a curve has values, runs of equal values can send the
        likelihood to infinity as the noise vanishes. Such a model shows itself here.
        """
        posterior = self.estimate.posterior
        if (posterior.residual_df > PLENTY_LEFT * posterior.statistics.counts.sum(axis=0)).all():
            return False
        pairs = zip(self.residuals, other.residuals, strict=True)
        ratios = [
            ours.prediction_error() / (theirs.prediction_error() + 1e-150) for ours, theirs in pairs
        ]
        return bool(np.mean(ratios) > WORSE_PREDICTION)


class Search:
    """The state of the search. ``asked`` holds the levels, each with its least rank."""

    def __init__(self, problem: Problem, asked: Mapping[Level, int], max_steps: int) -> None:
        self.asked, self.max_steps, self.steps = asked, max_steps, 0
        self.converged = False
        #: What has been tried since the rest of the model last changed.
        self._tried: set[Columns] = set()
        self._refused_splines: set[tuple[int, int]] = set()
        self._refused_noise: set[Columns] = set()
        self._temperings, self._cut_short = 0, False
        columns, prior = Columns(problem.statistics.covariates.shape[1], 0, 0), problem.first_prior
        coordinates, noise = np.zeros((columns.fixed, len(prior))), np.ones(len(problem.variables))
        start = State(coordinates, columns, noise, np.tile(prior, (4, 1)))
        self.best = climb(problem, start, ROUGH, 2, adapt=False)
        priors = np.vstack([prior, np.tile(problem.broad_prior(self.best.state), (3, 1))])
        self.best = replace(self.best, state=self.best.state._replace(priors=priors))
        for level, count in asked.items():
            if count > (most := self._most(level)):
                where = f" {level} subjects" if len(asked) > 1 else ""
                raise ValueError(
                    f"n_components is {count}, but these data allow at most {most}{where}."
                )

    @property
    def best(self) -> Estimate:
        """The best model so far."""
        return self._best.estimate

    @best.setter
    def best(self, estimate: Estimate) -> None:
        self._best = Diagnosis(estimate)

    def run(self) -> Estimate:
        """Return the best model."""
        moves = (
            self._drop_idle_factors,
            self._temper,
            self._add_evident_factors,
            # Signal that the model lacks can pass for a burst of noise, so look for it first.
            partial(self._add_splines, saturated_splines),
            partial(self._add_a_factor, PROMISING),
            self._reshape_noise,
            self._share_a_factor,
            self._add_a_factor,
            partial(self._add_splines, wanted_splines),
            self._drop_a_factor,
        )
        self._add_evident_factors()
        while any(move() for move in moves) and self.steps < SEARCH_MODELS * self.max_steps:
            pass
        finished, state = self.steps < SEARCH_MODELS * self.max_steps, self._rotated()
        # Factors that only the user wants come last, so that they have no say in the smoothing.
        for level, count in self.asked.items():
            present = self._best.present(level)
            if (lacking := count - len(present.merits)) > 0:
                state = extended(state, level, present, self._best.missing(level), lacking)
        tolerance = FINE * len(state.coordinates)
        self.best = climb(self.best.problem, state, tolerance, self.max_steps, adapt=False)
        self.steps += self.best.steps
        self.converged = finished and self.best.converged and not self._cut_short
        return self.best

    def _climb(self, problem: Problem, state: State) -> Estimate:
        steps = min(TRIAL_STEPS, self.max_steps)
        found = climb(problem, state, ROUGH * len(state.coordinates), steps)
        self.steps += max(found.steps, 1)
        self._tried.add(state.columns)
        self._cut_short |= steps < TRIAL_STEPS and not found.converged
        return found

    def _try_rank(self, state: State) -> bool:
        return state.columns not in self._tried and self._accept(
            self._climb(self.best.problem, state)
        )

    def _accept(self, trial: Estimate) -> bool:
        growth = len(trial.state.coordinates) - len(self.best.state.coordinates)
        better = trial.advantage(self.best) > 0
        if growth and np.sign(growth) * (trial.fit - self.best.fit) < CLEAR_GAIN:
            # The criterion hardly charges for a factor that does next to nothing.
            better = growth < 0
        found = Diagnosis(trial)
        if better and not found.predicts_worse_than(self._best):
            self._best = found
            return True
        return False

    def _rotated(self) -> State:
        """Return the best state, with factors for which the blocks of information are best."""
        state = self.best.state
        for level in self.asked:
            state = with_factors(state, level, self._best.present(level).coordinates)
        return state

    def _most(self, level: Level) -> int:
        return greatest_rank(self.best.problem, level)

    def _add_evident_factors(self) -> bool:
        added = False
        for level in self.asked:
            missing, present = self._best.missing(level), self._best.present(level)
            evident = (missing.merits > EVIDENT) & (missing.sizes > 1)
            # While a large factor is missing, uneven times make it show in many small ones.
            evident &= missing.merits > missing.merits[:1] / 20
            rank = len(present.merits)
            count = min(max(int(evident.cumprod().sum()), 1 - rank), self._most(level) - rank)
            # Nor can few measurements a curve vouch for many factors at once.
            count = min(
                count, max(2, int(self.best.problem.statistics.counts.sum(axis=1).mean() / 3))
            )
            state = extended(self.best.state, level, present, missing, count)
            if not rank:
                self.best, added = self._climb(self.best.problem, state), True
            elif count > 0:
                added |= self._try_rank(state)
        return added

    def _drop_idle_factors(self) -> bool:
        state = self.best.state
        for level in self.asked:
            present = self._best.present(level)
            kept = (present.merits > IDLE) & (present.sizes > 0.25)
            kept[:1] = True
            state = with_factors(state, level, present.coordinates[kept])
        if state.columns == self.best.state.columns:
            return False
        self.best = self._climb(self.best.problem, state)
        return True

    def _add_a_factor(self, least_merit: float = 0.0) -> bool:
        for level in self.asked:
            missing, present = self._best.missing(level), self._best.present(level)
            room = len(present.merits) < self._most(level) and missing.sizes[:1].sum() > 1
            room = room and missing.merits[0] >= least_merit
            if room and self._try_rank(extended(self.best.state, level, present, missing, 1)):
                return True
        return False

    def _share_a_factor(self) -> bool:
        state = shared_factor(self.best)
        room = state is not None and state.columns.between <= self._most("between")
        return state is not None and room and self._try_rank(state)

    def _drop_a_factor(self) -> bool:
        for level in self.asked:
            present = self._best.present(level)
            doubtful = len(present.merits) > 1 and present.merits[-1] < INDISPENSABLE
            if doubtful and self._try_rank(
                with_factors(self.best.state, level, present.coordinates[:-1])
            ):
                return True
        return False

    def _temper(self) -> bool:
        """Discount the likelihood by as much as the curves are further from Gaussian."""
        dispersion = self.best.kurtosis
        close = abs(np.log(dispersion / self.best.state.dispersion)) < np.log(TEMPER_STEP)
        if close or self._temperings == MOST_TEMPERINGS:
            return False
        self._temperings += 1
        self._tried.clear()
        self.best = self._climb(self.best.problem, self._rotated()._replace(dispersion=dispersion))
        return True

    def _add_splines(self, proposal: Callable[[Residuals], int]) -> bool:
        for position, own in enumerate(self._best.residuals):
            key = position, own.variable.basis.size
            if key not in self._refused_splines and (wanted := proposal(own)) > key[1]:
                if self._try_splines(position, wanted):
                    return True
                self._refused_splines.add(key)
        return False

    def _reshape_noise(self) -> bool:
        problem, columns = self.best.problem, self.best.state.columns
        if columns in self._refused_noise:
            return False
        variables = tuple(
            new if gain > SETTLED_NOISE else old
            for old, (new, gain) in zip(
                problem.variables, map(reshaped_noise, self._best.residuals), strict=True
            )
        )
        changed = variables != problem.variables
        if changed and self._accept(
            self._climb(problem.with_variables(variables), self._rotated())
        ):
            self._tried = {columns}
            return True
        self._refused_noise.add(columns)
        return False

    def _try_splines(self, position: int, size: int) -> bool:
        kept, before, tried, state = self._best, self.best, self._tried, self._rotated()
        variables, rows = list(before.problem.variables), before.problem.statistics.rows[position]
        variables[position], transfer = variables[position].resized(size)
        transfer = np.linalg.solve(harmonics(size), transfer @ before.problem.harmonics[rows, rows])

        def spliced(old: FloatArray, new: FloatArray) -> FloatArray:
            return np.hstack([old[:, : rows.start], new, old[:, rows.stop :]])

        state = state._replace(
            coordinates=spliced(state.coordinates, state.coordinates[:, rows] @ transfer.T),
            priors=spliced(state.priors, np.tile(first_variances(size), (4, 1))),
        )
        self._tried = set()
        self.best = self._climb(before.problem.with_variables(variables), state)
        # The detail may belong to a factor that the old splines could not hold.
        if not self._add_evident_factors() and self.best.advantage(before) < CLEAR_GAIN:
            self._add_a_factor()
        old, new = before.state.noise[position], self.best.state.noise[position]
        count = before.problem.statistics.counts[:, position].sum()
        error = old * (1 - before.posterior.residual_df[position] / count)
        rank = before.state.columns.between + before.state.columns.within
        added = size - (rows.stop - rows.start)
        # If factors took up what the splines missed, the likelihood shows it but not the noise.
        fall = max(old - new, -old * np.expm1(-2 * max(self.best.fit - before.fit, 0) / count))
        material = fall > max(
            MATERIAL_SHARE * error,
            NEGLIGIBLE * rank * before.problem.spreads(before.state)[position],
        )
        better = material and self.best.advantage(before) > CLEAR_GAIN + SPLINE_GAIN * added
        if better and not self._best.predicts_worse_than(kept):
            self._refused_noise.clear()
            return True
        self._best, self._tried = kept, tried
        return False

"""Seeded designs that break the Gaussian, smooth, low-rank model, each with a known truth.

The oracle is the best linear prediction from the true mean, covariance and noise variance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import cos, exp, pi, sin, sqrt

import fdabridge as fb
from tests.latent.designs import bump, cosine, legendre, sine, uniform


def normal(rng, size):
    return rng.normal(size=size)


def student(df):
    return lambda rng, size: rng.standard_t(df, size) * sqrt(1 - 2 / df)


def lognormal(rng, size):
    return (exp(0.8 * rng.normal(size=size)) - exp(0.32)) / sqrt(exp(0.64) * (exp(0.64) - 1))


def exponential(rng, size):
    return rng.exponential(size=size) - 1


def two_groups(rng, size):
    return 0.95 * rng.choice([-1, 1], size) + sqrt(1 - 0.95**2) * rng.normal(size=size)


def outliers(share, factor):
    def draw(rng, size):
        wild = np.where(rng.random(size) < share, factor, 1)
        return rng.normal(size=size) * wild / sqrt(1 - share + share * factor**2)

    return draw


def grid(points, missing=0.0):
    return lambda rng: np.linspace(0, 1, points)[rng.random(points) >= missing]


def gapped(points, width):
    def times(rng):
        t, start = np.linspace(0, 1, points), rng.uniform(-width / 2, 1 - width / 2)
        return t[(t < start) | (t > start + width)]

    return times


def lasting(points, duration):
    return lambda rng: np.linspace(0, 1, points)[: max(2, int(points * min(1, duration(rng))))]


def window(count, width):
    return lambda rng: (rng.uniform(-width, 1) + width * rng.random(count)).clip(0, 1)


def brownian(count):
    return [sine(j - 0.5) for j in range(1, count + 1)], 1 / (pi * (np.arange(count) + 0.5))


def step(at, width):
    return lambda u: 1 / (1 + exp((at - u) / width))


WAVES, LINES = [sine(1), cosine(1)], [legendre(0), legendre(1)]
FOURIER = [sine(2), cosine(2), sine(4), cosine(4)]


class Outcome(NamedTuple):
    #: The variance of the true curves that the fit explains, over what the oracle explains.
    found: float
    coverage: float
    rank: int
    converged: bool


@dataclass(frozen=True)
class Study:
    subjects: int
    visits: Callable
    shapes: Sequence[Callable]
    deviations: Sequence[float]
    #: The noise's standard deviation, a function of time that gives it, or "counts".
    noise: float | Callable | str
    mean: Callable = lambda u: 2 * u + sin(3 * u)
    scores: Callable = normal
    errors: Callable = normal
    #: The chance of leaving after a visit, given its value.
    hazard: Callable | None = None

    def terms(self, u):
        return self.mean(u), np.column_stack([f(u) for f in self.shapes]) * self.deviations

    def measure(self, rng, scores):
        """Return one subject's times and values, and the oracle's scores."""
        t = np.sort(self.visits(rng))
        mean, shapes = self.terms(t)
        if self.noise == "counts":
            values, sd = rng.poisson((mean + shapes @ scores).clip(min=0)), sqrt(mean)
        else:
            sd = self.noise(t) if callable(self.noise) else np.full(len(t), self.noise)
            values = mean + shapes @ scores + sd * self.errors(rng, len(t))
        stays = len(t)
        if self.hazard:
            stays = 1 + np.append(rng.random(len(t)) < self.hazard(values), True).argmax()
        design, centred = (shapes / sd[:, None])[:stays], ((values - mean) / sd)[:stays]
        best = np.linalg.solve(design.T @ design + np.eye(len(scores)), centred @ design)
        return t[:stays], values[:stays], best

    def sample(self, seed):
        """Return the data, the points of comparison, the true curves there, and the oracle's."""
        rng = np.random.default_rng(seed)
        scores = self.scores(rng, (self.subjects, len(self.shapes)))
        times, values, best = zip(*(self.measure(rng, own) for own in scores), strict=True)
        data = fb.IrregularData.from_lists(values, times)
        points = np.linspace(*data.domain, 151)
        mean, shapes = self.terms(points)
        return data, points, mean + scores @ shapes.T, mean + np.array(best) @ shapes.T

    def run(self, seed):
        data, points, truth, oracle = self.sample(seed)
        fit, some = fb.SparseFPCA().fit(data), slice(300)
        lower, upper = fit.bands(data[some], points)
        total = np.mean((truth - self.mean(points)) ** 2)
        ours, best = (np.mean((one - truth) ** 2) for one in (fit.trajectories()(points), oracle))
        coverage = np.mean((lower <= truth[some]) & (truth[some] <= upper))
        return Outcome((total - ours) / (total - best), coverage, fit.n_components_, fit.converged_)


def cosines(count):
    return [cosine(j) for j in range(1, count + 1)]


def decline(u):
    return 1 - 2 * u


# These guided the method.
DEVELOPMENT = {
    "narrow bumps": Study(
        60, uniform(8, 8), [bump(0.25, 0.05), bump(0.6, 0.05)], [0.27, 0.21], 0.05, np.zeros_like
    ),
    "a spike in dense curves": Study(80, grid(400), [legendre(0), bump(0.7, 0.008)], [1, 0.5], 0.3),
    "a step": Study(150, uniform(6, 12), [legendre(0), step(0.4, 0.01)], [1, 1.5], 0.3),
    "eight cycles in the mean": Study(
        200, uniform(5, 5), [legendre(0), cosine(1)], [2, 0.7], 0.3, lambda u: 3 * sin(16 * pi * u)
    ),
    "twelve cycles of random size": Study(
        150, uniform(8, 14), [legendre(0), sine(24)], [1, 0.8], 0.3
    ),
    "14 components": Study(120, grid(40, 0.1), cosines(14), np.linspace(1, 0.5, 14), 0.1),
    "Brownian, sparse": Study(300, uniform(3, 8), *brownian(100), 0.2),
    "Brownian, 1,000 points": Study(50, grid(1000), *brownian(300), 0.3),
    "lognormal scores": Study(200, uniform(3, 7), WAVES, [2, 1], 0.4, scores=lognormal),
    "scores like t with 3 df": Study(
        200, uniform(3, 7), FOURIER[:3], [2, 1, 0.7], 0.4, scores=student(3)
    ),
    "2 % outliers": Study(200, uniform(5, 9), WAVES, [2, 1], 0.8, errors=outliers(0.02, 15)),
    "small counts": Study(
        250, uniform(5, 10), LINES, [0.8, 0.3], "counts", lambda u: 2.5 + sin(5 * u)
    ),
    "high values leave": Study(
        300, grid(12), LINES, [1, 0.6], 0.4, decline, hazard=lambda y: 0.35 * (y > 1)
    ),
    "exponential durations": Study(
        200, lasting(60, lambda rng: rng.exponential(0.3)), [*LINES, sine(3)], [1, 0.5, 0.4], 0.4
    ),
    "10 subjects": Study(10, uniform(8, 12), WAVES, [2, 1], 0.3),
    "10 dense curves": Study(10, grid(200), FOURIER, [2, 1, 0.7, 0.5], 0.5),
    "5,000 subjects, 2 visits": Study(5000, uniform(2, 2), [*WAVES, sine(3)], [2, 1, 0.5], 0.3),
    "2 visits": Study(200, uniform(2, 2), WAVES, [2, 1], 0.3),
    "noise that grows 20-fold": Study(200, uniform(4, 8), WAVES, [1, 0.6], lambda u: 0.05 * 20**u),
    "almost no noise": Study(100, uniform(4, 8), FOURIER[:3], [2, 1, 0.5], 0.003),
    "noise thrice the signal": Study(300, grid(100), FOURIER, [0.7, 0.5, 0.35, 0.25], 3),
    "short windows": Study(400, window(6, 0.35), LINES, [1, 0.5], 0.3),
}

# These were set aside until the method was thought final. "A spike in the mean" then failed, and
# the search was mended, so they are no longer an independent test.
SET_ASIDE = {
    "three bumps": Study(
        100, uniform(10, 16), [bump(at, 0.04) for at in (0.15, 0.5, 0.85)], [0.5, 0.4, 0.3], 0.1
    ),
    "a spike in the mean": Study(
        300, uniform(4, 8), WAVES, [1, 0.5], 0.2, lambda u: bump(0.3, 0.012)(u)
    ),
    "a boundary layer": Study(
        150, uniform(6, 10), [legendre(0), lambda u: 6 * exp(-25 * u)], [1, 0.8], 0.2
    ),
    "20 cycles in the mean": Study(
        300, uniform(5, 9), LINES, [1, 0.5], 0.3, lambda u: 2 * cos(40 * pi * u)
    ),
    "a week of days of random phase": Study(
        80, grid(336), [legendre(0), sine(14), cosine(14)], [1, 0.7, 0.7], 1
    ),
    "a chirp": Study(
        150, uniform(10, 20), [legendre(0), lambda u: sqrt(2) * sin(30 * u**2)], [1, 1], 0.3
    ),
    "25 components": Study(200, gapped(120, 0.1), cosines(25), 0.93 ** np.arange(25), 0.2),
    "8 components, 6 to 10 visits": Study(
        500, uniform(6, 10), cosines(8), 0.8 ** np.arange(8), 0.2
    ),
    "Brownian, with gaps": Study(150, gapped(100, 0.25), *brownian(200), 0.1),
    "exponential scores": Study(100, uniform(2, 6), LINES, [1.5, 0.7], 0.4, scores=exponential),
    "two groups": Study(150, uniform(3, 6), [sine(1), cosine(3)], [2, 0.8], 0.5, scores=two_groups),
    "heavy tails throughout": Study(
        250, uniform(4, 9), FOURIER[:2], [1.5, 1], 0.6, scores=student(4), errors=student(3)
    ),
    "outliers in dense curves": Study(
        60, grid(300, 0.05), FOURIER, [1, 0.7, 0.5, 0.3], 1, errors=outliers(0.005, 30)
    ),
    "wild subjects": Study(200, uniform(4, 8), WAVES, [2, 1], 0.3, scores=outliers(0.03, 6)),
    "large counts": Study(
        120,
        grid(24, 0.3),
        [bump(0.35, 0.15), bump(0.75, 0.1)],
        [4, 3],
        "counts",
        lambda u: 12 + 40 * sin(pi * u) ** 2,
    ),
    "low values leave": Study(
        400,
        uniform(8, 10),
        [*LINES, legendre(2)],
        [1, 0.6, 0.3],
        0.3,
        decline,
        hazard=lambda y: 0.4 / (1 + exp(2 * y + 2)),
    ),
    "lognormal durations": Study(
        120,
        lasting(200, lambda rng: exp(rng.normal(-1, 0.6))),
        [legendre(0), sine(2), cosine(3)],
        [1, 0.7, 0.4],
        0.3,
    ),
    "15 subjects": Study(15, uniform(5, 8), LINES, [2, 1], 0.4),
    "5,000 subjects, 30 points": Study(5000, grid(30, 0.3), cosines(6), 0.7 ** np.arange(6), 0.7),
    "1 to 3 visits": Study(600, uniform(1, 3), LINES, [1, 0.6], 0.4),
    "four fixed times": Study(150, grid(4, 0.1), LINES, [1, 0.5], 0.3),
    "a burst of noise, 1,000 points": Study(
        40, grid(1000), FOURIER[:3], [1, 0.6, 0.3], lambda u: 0.2 + bump(0.5, 0.05)(u)
    ),
}

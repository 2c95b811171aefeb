"""Simulated longitudinal studies with known curves, and a thinning of real ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import cos, exp, pi, sin, sqrt
from numpy.polynomial.legendre import Legendre


@dataclass(frozen=True)
class Design:
    """A model on [0, 1] with independent scores, stretched to `domain` when it is sampled."""

    about: str
    mean: Callable
    shapes: list[Callable]
    variances: list[float]
    noise: float
    visits: Callable
    domain: tuple[float, float] = (0.0, 1.0)
    skewed: bool = False
    subjects: int = 200

    def terms(self, points):
        """Return the mean, and the shapes times their standard deviations."""
        u = (np.asarray(points) - self.domain[0]) / (self.domain[1] - self.domain[0])
        return self.mean(u), np.column_stack([f(u) for f in self.shapes]) * sqrt(self.variances)

    def sample(self, seed, n=None):
        n = n or self.subjects
        rng = np.random.default_rng(seed)
        visits = [np.sort(self.visits(rng)) for _ in range(n)]
        ids = np.repeat(np.arange(n), [len(v) for v in visits])
        points = self.domain[0] + np.concatenate(visits) * (self.domain[1] - self.domain[0])
        size = (n, len(self.shapes))
        scores = (rng.gamma(4, size=size) - 4) / 2 if self.skewed else rng.normal(size=size)
        mean, shapes = self.terms(points)
        noise = sqrt(self.noise) * rng.normal(size=len(ids))
        return Sample(self, ids, points, mean + (shapes * scores[ids]).sum(1) + noise, scores)


@dataclass(frozen=True)
class Sample:
    design: Design
    ids: np.ndarray
    points: np.ndarray
    values: np.ndarray
    scores: np.ndarray

    @property
    def grid(self):
        """Where errors are measured: the 51 points on which fdapace gives its curves."""
        return np.linspace(self.points.min(), self.points.max(), 51)

    def curves(self, scores=None):
        mean, shapes = self.design.terms(self.grid)
        return mean + (self.scores if scores is None else scores) @ shapes.T

    def error(self, fitted):
        return float(np.mean((fitted - self.curves()) ** 2))

    def limit(self):
        """Return the error of the best linear prediction with the true parameters."""
        mean, shapes = self.design.terms(self.points)
        scores = []
        for subject in range(len(self.scores)):
            own = self.ids == subject
            covariance = shapes[own] @ shapes[own].T + self.design.noise * np.eye(own.sum())
            scores.append(shapes[own].T @ np.linalg.solve(covariance, (self.values - mean)[own]))
        return self.error(self.curves(np.array(scores)))


def uniform(fewest, most):
    return lambda rng: rng.uniform(size=rng.integers(fewest, most + 1))


def clustered(rng):
    planned = np.linspace(0.04, 0.96, 6)
    attended = rng.choice(planned, rng.integers(3, 6), replace=False)
    return attended + rng.uniform(-0.04, 0.04, len(attended))


def drop_out(rng):
    planned = (np.arange(8) + rng.uniform(size=8)) / 8
    return planned[: rng.geometric(0.2)]


def schedule(rng):
    months = np.array([0, 1, 2, 3, 6, 9, 12, 18, 24, 30, 36])
    return rng.choice(months, rng.integers(3, 7), replace=False) / 36


def early(rng):
    return rng.beta(1, 2, rng.integers(3, 9))


def sine(j):
    return lambda u: sqrt(2) * sin(j * pi * u)


def cosine(j):
    return lambda u: sqrt(2) * cos(j * pi * u)


def legendre(j):
    return lambda u: sqrt(2 * j + 1) * Legendre.basis(j)(2 * u - 1)


def bump(centre, width):
    return lambda u: exp(-(((u - centre) / width) ** 2) / 2) / sqrt(width * sqrt(pi))


# The model behind r_reference/sparse/sparse_simulation.npz.
STANDARD = Design(
    "2 components, 2-6 uniform times",
    lambda u: 10 * u + sin(10 * u), [cosine(1), sine(1)], [0.4, 0.1], 0.25, uniform(2, 6), (0, 10),
)  # fmt: skip

DESIGNS = {
    "four": Design(
        "4 components, 4-10 uniform times",
        lambda u: 4 * (u - 0.5) ** 2, [sine(2), cosine(2), sine(4), cosine(4)],
        [1, 0.5, 0.25, 0.125], 0.1, uniform(4, 10),
    ),
    "noisy": Design(
        "noise as large as the signal, on [1990, 2020]",
        lambda u: 50 + 20 / (1 + exp(5 - 10 * u)), [legendre(0), cosine(1)],
        [16, 9], 25, uniform(3, 7), (1990, 2020),
    ),
    "quiet": Design(
        "3 components, noise 0.5% of the signal, on [-0.001, 0.001]",
        lambda u: exp(2 * u), [sine(0.5), sine(1.5), sine(2.5)],
        [1.4, 0.45, 0.15], 0.01, uniform(2, 6), (-0.001, 0.001),
    ),
    "clustered": Design(
        "3 components, 3-5 visits near 6 planned times",
        lambda u: 3 * sin(3 * u), [legendre(0), cosine(1), cosine(2)],
        [2, 1, 0.4], 0.2, clustered, (0, 60),
    ),
    "drop-out": Design(
        "2 components, a fifth leave after each of 8 visits",
        lambda u: 30 - 8 * u**2, [sine(0.5), sine(1.5)], [9, 2], 1, drop_out, (0, 730),
    ),
    "schedule": Design(
        "3 components, 3-6 of the months 0, 1, 2, 3, 6, 9, 12, 18, 24, 30, 36",
        lambda u: 5 * (1 - exp(-5 * u)), [legendre(0), legendre(1), legendre(2)],
        [1, 0.4, 0.15], 0.15, schedule, (0, 36),
    ),
    "peaks": Design(
        "2 local peaks, 5-10 uniform times",
        lambda u: bump(0.5, 0.12)(u), [bump(0.28, 0.08), bump(0.72, 0.08)],
        [1, 0.5], 0.1, uniform(5, 10), (0, 24),
    ),
    "skewed": Design(
        "2 components, skewed scores, 3-8 mostly early times",
        lambda u: np.log1p(9 * u), [legendre(0), sine(2)], [1, 0.3], 0.2, early, (20, 80), True,
    ),
    "kinked": Design(
        "2 components and a mean with corners, 3-8 uniform times",
        lambda u: 6 * abs(u - 0.3), [legendre(0), lambda u: sqrt(3) * (4 * abs(u - 0.5) - 1)],
        [1, 0.5], 0.2, uniform(3, 8), (-5, 5),
    ),
    "infant": Design(
        "2 components that change fast at first, 4-8 mostly early times",
        lambda u: 50 + 25 * sqrt(u + 0.01),
        [lambda u: 1.15 * (1 - exp(-6 * u)), lambda u: 3 * exp(-5 * u) - 0.3],
        [6, 2], 0.5, lambda rng: rng.uniform(size=rng.integers(4, 9)) ** 2, (0, 24),
    ),
    "six": Design(
        "6 components, 6-12 uniform times",
        lambda u: 2 * cos(5 * u), [sine(j - 0.5) for j in range(1, 7)],
        [2, 1, 0.6, 0.4, 0.25, 0.15], 0.2, uniform(6, 12), (100, 200),
    ),
    "small": Design(
        "60 subjects, 2 components, 3-7 uniform times",
        lambda u: 3 * u * exp(1 - 3 * u), [legendre(0), sine(2)],
        [1, 0.4], 0.15, uniform(3, 7), subjects=60,
    ),
}  # fmt: skip


# All of these were looked at while the method was built.


def thinned_medflies(frame, seed):
    """Return medfly25 as a flies × days matrix, and a mask that keeps five days a fly."""
    eggs = frame.pivot(index="ID", columns="Days", values="nEggs").to_numpy(float)
    ranks = np.random.default_rng(seed).uniform(size=eggs.shape).argsort(axis=1)
    return eggs, ranks < 5

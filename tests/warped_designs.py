"""Curves with known warps: shapes, families of warps, noise and sizes in seeded combinations."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

FINE = np.linspace(0, 1, 2001)


def bump(s, centre, width):
    return np.exp(-0.5 * ((s - centre) / width) ** 2)


def skewed(s, start, width):
    u = np.maximum(s - start, 0) / width
    return u**2 * np.exp(2 - 2 * u)


#: Each takes registered times and six random heights around 1.
SHAPES = {
    "heartbeat": lambda s, a: (
        0.3 * a[0] * bump(s, 0.2, 0.04)
        + a[1] * bump(s, 0.42, 0.022)
        - 0.4 * a[2] * bump(s, 0.5, 0.025)
        + 0.45 * a[3] * bump(s, 0.75, 0.06)
    ),
    "chirp": lambda s, a: 0.5 * (a[0] * (1 - s) + a[1] * s) * np.sin(2 * np.pi * (s + 2.5 * s**2)),
    "cycles": lambda s, a: 0.5 * a[0] * np.sin(10 * np.pi * s) + a[1] + (a[2] - 1) * s,
    "doses": lambda s, a: a[0] * skewed(s, 0.05, 0.12) + 0.7 * a[1] * skewed(s, 0.5, 0.12),
    "steps": lambda s, a: sum(0.25 * a[k] * np.tanh(25 * (s - 0.25 * (k + 1))) for k in range(3)),
    "ringing": lambda s, a: a[0] * np.exp(-2 * a[1] * s) * np.cos(7 * np.pi * s),
    "spectrum": lambda s, a: sum(
        a[k] * height * bump(s, centre, 0.018)
        for k, (centre, height) in enumerate(
            [(0.12, 0.5), (0.3, 1), (0.42, 0.4), (0.6, 0.8), (0.74, 0.5), (0.88, 0.7)]
        )
    ),
    "shoulder": lambda s, a: (
        a[0] * bump(s, 0.35, 0.1) + 0.5 * a[1] * bump(s, 0.68, 0.08) + a[2] * s
    ),
}


def _integral(logs):
    areas = np.cumsum(np.exp(logs[1:] + logs[:-1]) ** 0.5)
    return np.r_[0, areas / areas[-1]]


#: Each takes a generator and returns one warp at the fine points.
WARPS = {
    "none": lambda rng: FINE,
    "broken line": lambda rng: np.interp(
        FINE, [0, 0.33, 0.66, 1], [0, *(np.array([0.33, 0.66]) + rng.uniform(-0.08, 0.08, 2)), 1]
    ),
    "power": lambda rng: FINE ** np.exp(rng.uniform(-0.4, 0.4)),
    "beta": lambda rng: betainc(*np.exp(rng.normal(0, 0.18, 2)), FINE),
    "local": lambda rng: _integral(rng.normal(0, 0.6) * bump(FINE, rng.uniform(0.2, 0.8), 0.08)),
    "random walk": lambda rng: _integral(np.cumsum(rng.normal(0, 0.015, len(FINE)))),
    "two groups": lambda rng: FINE + rng.normal(rng.choice([-0.3, 0.3]), 0.05) * FINE * (1 - FINE),
}


class Design(NamedTuple):
    shape: str
    warps: str
    noise: float
    curves: int = 30
    points: int = 101
    #: The correlation of neighbouring errors, and whether the points are unevenly spaced.
    correlation: float = 0.0
    uneven: bool = False
    seed: int = 0

    def sample(self):
        """Return the points, the values, and the warps that align them."""
        rng = np.random.default_rng(self.seed)
        t = np.linspace(0, 1, self.points)
        if self.uneven:
            t = (t + t**2) / 2
        warps = [WARPS[self.warps](rng) for _ in range(self.curves)]
        times = np.array([np.interp(t, warp, FINE) for warp in warps])
        heights = np.exp(0.22 * rng.standard_normal((6, self.curves, 1)))
        errors = rng.standard_normal(times.shape)
        for column in range(1, self.points):
            fresh = np.sqrt(1 - self.correlation**2) * errors[:, column]
            errors[:, column] = self.correlation * errors[:, column - 1] + fresh
        values = SHAPES[self.shape](times, heights) + self.noise * errors
        return t, values, np.array([np.interp(t, FINE, warp) for warp in warps])


def battery(seed):
    """Yield every shape under every family of warps, with the other settings drawn at random."""
    rng = np.random.default_rng(seed)
    for shape in SHAPES:
        for warps in WARPS:
            narrow = shape in ("heartbeat", "spectrum")
            yield Design(
                shape,
                warps,
                noise=float(rng.choice([0, 0.02, 0.06, 0.15])),
                curves=int(rng.choice([6, 15, 40, 80])),
                points=int(rng.choice([120, 250] if narrow else [45, 100, 200])),
                correlation=float(rng.choice([0, 0, 0.6])),
                uneven=bool(rng.random() < 0.25),
                seed=int(rng.integers(2**31)),
            )

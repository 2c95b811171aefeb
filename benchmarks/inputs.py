"""The curves that the benchmarks share."""

import numpy as np

from fdabridge._utils.checks import FloatArray


def sine_curves(count: int, size: int, seed: int = 0) -> tuple[FloatArray, FloatArray]:
    """Return values and points: 40 sines with deviations 1/j, noise of 0.1 and a mean of 3."""
    rng = np.random.default_rng(seed)
    points, orders = np.linspace(0, 1, size), np.arange(1, 41)
    values = rng.normal(3, 0.1, (count, size))
    values += (rng.standard_normal((count, 40)) / orders) @ np.sin(np.pi * np.outer(orders, points))
    return values, points

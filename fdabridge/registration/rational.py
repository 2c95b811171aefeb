"""Rational quadratic interpolation (Gregory and Delbourgo, 1982).

Through rising values with any positive slopes it rises strictly, has a continuous derivative, and
is inverted by solving a quadratic. On a cell with secant s and end slopes d₀, d₁, at 0 ≤ u ≤ 1,

    y = y₀ + (y₁ − y₀) (s u² + d₀ u(1 − u)) / (s + (d₀ + d₁ − 2s) u(1 − u)).

Beyond the nodes it goes on with slope 1, as a shift does.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray


class Evaluated(NamedTuple):
    """Functions and their derivatives, each as (curves, points)."""

    values: FloatArray
    slopes: FloatArray


class _Cells:
    """The cell that each point falls in."""

    def __init__(
        self, nodes: FloatArray, values: FloatArray, slopes: FloatArray, index: IntArray
    ) -> None:
        index = np.clip(index, 0, len(nodes) - 2)
        rows = np.arange(len(values))[:, None]
        self.start, self.width = nodes[index], np.diff(nodes)[index]
        self.low = values[rows, index]
        self.rise = values[rows, index + 1] - self.low
        self.secant = self.rise / self.width
        self.first, self.last = slopes[rows, index], slopes[rows, index + 1]
        self.bend = self.first + self.last - 2 * self.secant

    def at(self, u: FloatArray) -> Evaluated:
        middle = u * (1 - u)
        divisor = self.secant + self.bend * middle
        values = self.low + self.rise * (self.secant * u**2 + self.first * middle) / divisor
        blend = self.last * u**2 + 2 * self.secant * middle + self.first * (1 - u) ** 2
        return Evaluated(values, blend * (self.secant / divisor) ** 2)


def interpolate(
    nodes: FloatArray, values: FloatArray, slopes: FloatArray, points: FloatArray
) -> Evaluated:
    """Evaluate (curves, nodes) interpolants at points that have one row, or a row for each."""
    inside = np.clip(points, nodes[0], nodes[-1])
    cells = _Cells(nodes, values, slopes, np.searchsorted(nodes, inside, side="right") - 1)
    found = cells.at((inside - cells.start) / cells.width)
    return _extended(found, points - inside, nodes)


def solve(
    nodes: FloatArray, values: FloatArray, slopes: FloatArray, points: FloatArray
) -> Evaluated:
    """Evaluate the inverses of the interpolants."""
    inside = np.clip(points, values[:, :1], values[:, -1:])
    rows = zip(np.broadcast_to(values, (len(inside), len(nodes))), inside, strict=True)
    index = np.array([np.searchsorted(row, own, side="right") for row, own in rows]) - 1
    cells = _Cells(nodes, values, slopes, index)
    share = (inside - cells.low) / cells.rise
    linear = cells.first - share * cells.bend
    constant = cells.secant * share
    root = np.sqrt(np.maximum(linear**2 + 4 * (cells.secant - linear) * constant, 0))
    u = np.minimum(2 * constant / (linear + root), 1)
    found = Evaluated(cells.start + u * cells.width, 1 / cells.at(u).slopes)
    return _extended(found, points - inside, nodes)


def _extended(found: Evaluated, beyond: FloatArray, nodes: FloatArray) -> Evaluated:
    outside = np.abs(beyond) > 1e-9 * (nodes[-1] - nodes[0])
    return Evaluated(found.values + beyond, np.where(outside, 1.0, found.slopes))


def natural_slopes(nodes: FloatArray, values: FloatArray) -> FloatArray:
    """Return positive slopes for rising values: geometric means of the neighbouring secants."""
    widths = np.diff(nodes)
    logs = np.log(np.diff(values, axis=1) / widths)
    if len(widths) == 1:
        return np.exp(np.repeat(logs, 2, axis=1))
    inner = (logs[:, :-1] * widths[1:] + logs[:, 1:] * widths[:-1]) / (widths[1:] + widths[:-1])
    first, last = 2 * logs[:, :1] - inner[:, :1], 2 * logs[:, -1:] - inner[:, -1:]
    return np.exp(np.hstack([first, inner, last]))

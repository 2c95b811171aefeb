"""Elastic alignment by dynamic programming, for all curves at once.

With q = f′/√|f′| the square-root slope of a curve, the Fisher–Rao distance to a template is least
for the warp h that maximises ∫ q₀(s) q(h(s)) √h′(s) ds (Srivastava and others, 2011). On a lattice
the reward of each kind of step is one matrix product, and the best path is the global optimum.
"""

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge.registration.descent import WarpFamily, nearest_coefs, roughness
from fdabridge.registration.tables import (
    centred,
    feature_width,
    invert,
    look_up,
    slopes,
    unit_nodes,
)

#: How far one step goes along the template's time, and along the curve's.
STEPS = np.array(
    [(1, 1), (1, 2), (2, 1), (2, 3), (3, 2), (1, 3), (3, 1), (1, 5), (5, 1)], dtype=np.intp
)
LATTICE_NUMBERS = 2**22
COARSEST, FINEST = 32, 256
CELLS_A_FEATURE = 2.0


def lattice_size(tables: FloatArray) -> int:
    """Return enough cells for a path to land within a feature's width of the best warp."""
    return int(np.clip(CELLS_A_FEATURE / feature_width(tables), COARSEST, FINEST))


def warp_size(cells: int) -> int:
    """Return how many cosines a smooth warp needs to follow the features of such a lattice."""
    return int(np.clip(cells // 4, 12, 32))


def root_slopes(tables: FloatArray, softness: float = 0.0) -> FloatArray:
    """Return square-root slopes. Those below ``softness`` times a curve's usual slope are damped.

    The square root magnifies the small wiggles that noise leaves where a curve is level.
    """
    velocity = slopes(tables)
    squares = (velocity**2).sum(axis=1, keepdims=True)
    floor = (softness**2 + 1e-12) * squares.mean(axis=2, keepdims=True)
    return velocity / np.sqrt(np.sqrt(squares + floor))


def unit_roots(roots: FloatArray) -> FloatArray:
    """Scale each curve's square-root slope to a mean square of 1."""
    return roots / np.sqrt((roots**2).sum(axis=1, keepdims=True).mean(axis=2, keepdims=True))


def best_paths(roots: FloatArray, template: FloatArray, cells: int, stiffness: float) -> FloatArray:
    """Return the best warp of each curve as a table of ``cells + 1`` nodes.

    ``stiffness`` rewards ∫√h′, which keeps a warp straight where the curve is level.
    """
    rows = max(1, LATTICE_NUMBERS // (len(STEPS) * (cells + 1) ** 2))
    roots, template = unit_roots(roots), unit_roots(template)
    blocks = (roots[start : start + rows] for start in range(0, len(roots), rows))
    return np.vstack([_trace(_totals(block, template, cells, stiffness)) for block in blocks])


def _along_steps(roots: FloatArray, cells: int, length: int, samples: int) -> FloatArray:
    """Return values within the steps that end at each node: (variables · samples, ends, curves)."""
    offsets = (np.arange(samples) + 0.5) * length / samples
    times = (offsets[:, None] + np.arange(cells + 1 - length)) / cells
    values = look_up(roots, times.reshape(1, -1))
    return values.reshape(len(roots), -1, times.shape[1]).transpose(1, 2, 0)


def _totals(
    roots: FloatArray, template: FloatArray, cells: int, stiffness: float
) -> NDArray[np.float32]:
    """Return the best reward of reaching each node by each step: (steps, nodes, nodes, curves)."""
    count = len(roots)
    totals = np.full((len(STEPS), cells + 1, cells + 1, count), -np.inf, dtype=np.float32)
    steps = STEPS.tolist()
    for rewards, (across, up) in zip(totals, steps, strict=True):
        samples, length = max(across, up, 2), np.sqrt(across * up)
        theirs = _along_steps(roots, cells, up, samples).astype(np.float32, order="C")
        ours = _along_steps(template, cells, across, samples)[..., 0].T * (length / samples)
        into = rewards.reshape(cells + 1, -1)[across:, up * count :]
        np.matmul(ours.astype(np.float32), theirs.reshape(len(theirs), -1), out=into)
        into += np.float32(stiffness * length)
    best = np.full(totals.shape[1:], -np.inf, dtype=np.float32)
    best[0, 0] = 0
    for node in range(1, cells + 1):
        for rewards, (across, up) in zip(totals, steps, strict=True):
            if across <= node:
                rewards[node, up:] += best[node - across, :-up]
        totals[:, node].max(axis=0, out=best[node])
    return totals


def _trace(totals: NDArray[np.float32]) -> FloatArray:
    """Follow the best steps back from the last node."""
    cells, count = totals.shape[1] - 1, totals.shape[3]
    corners = np.full((count, cells + 1), np.nan)
    corners[:, 0] = 0
    curves = np.arange(count)
    across, up = np.full((2, count), cells)
    while curves.size:
        corners[curves, across] = up
        step = STEPS[totals[:, across, up, curves].argmax(axis=0)]
        across, up = across - step[:, 0], up - step[:, 1]
        curves, across, up = curves[across > 0], across[across > 0], up[across > 0]
    known = np.flatnonzero(~np.isnan(corners))
    filled = np.interp(np.arange(corners.size), known, corners.ravel()[known])
    return filled.reshape(corners.shape) / cells


def warped_roots(roots: FloatArray, warps: FloatArray) -> FloatArray:
    """Return q(h)√h′, the square-root slopes of the warped curves."""
    times = look_up(warps[:, None], unit_nodes(roots.shape[2])[None])[:, 0]
    stretch = np.gradient(times, axis=1) * (times.shape[1] - 1)
    return look_up(roots, times) * np.sqrt(stretch)[:, None]


def karcher_mean(roots: FloatArray, cells: int, stiffness: float, rounds: int) -> FloatArray:
    """Return the square-root slope of the centred mean shape.

    The first template is the curve most like the others: a plain mean has lost their features.
    """
    unit = unit_roots(roots)
    template = roots[[np.einsum("ivk,vk->i", unit, unit.mean(axis=0)).argmax()]]
    for _ in range(rounds):
        warps = centred(best_paths(roots, template, cells, stiffness))
        template = warped_roots(roots, warps).mean(axis=0, keepdims=True)
    return template


def smooth_paths(paths: FloatArray, size: int, inverse: bool) -> FloatArray:
    """Return the cosine coefficients of smooth warps that follow paths, or their inverses."""
    nodes = paths.shape[1]
    family = WarpFamily.of_cosines(size, unit_nodes(nodes))
    return nearest_coefs(family, invert(paths, nodes) if inverse else paths, 1e-7 * roughness(size))

"""How many components the spectrum of the curves shows to be more than noise.

The eigenvalues of an a × b matrix of white noise, a ≤ b, lie between (1 − √(a/b))² and
(1 + √(a/b))² times their mean (Marchenko and Pastur, 1967). Each variable is judged on its own,
since each has its own noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.data import FunctionalData
from fdabridge.spaces import Grid
from fdabridge.spaces.inner_product import metric_for

# On so few points, what the other points cannot predict may well be signal.
LARGEST_COARSE = 30
# Noise with heavy tails, or of uneven size, seldom reaches this multiple of white noise's top.
CLEAR_OF_NOISE = 4.0
# How far a sample of white noise may stray beyond its limits.
EDGE_SLACK = 1.1
# The end of any slowly falling spectrum looks flat. So a flat end is believed only if it is most of
# the spectrum, or lies this many times below the eigenvalue before it.
MOST_OF_SPECTRUM = 2 / 3
SMALLEST_GAP = 3.0
FEWEST_FLAT = 3
# The noise at a point is a median over this many on either side, and at least this share of the
# largest.
NEIGHBOURS = 4
QUIETEST = 1e-3


class SignalRanks(NamedTuple):
    """Two lower bounds on the number of components to keep."""

    #: What must be kept, even if a curve's other points cannot predict it.
    certain: int
    #: What must be kept if only white noise may be dropped. `every` if the curves show none.
    above_white: int


def signal_ranks(data: FunctionalData, centering: bool, every: int) -> SignalRanks:
    """Return the largest bounds that any variable gives, and at most ``every``."""
    each = [_ranks(data.variable(at), centering, every) for at in range(data.n_variables)]
    certain, above_white = (min(max(bounds), every) for bounds in zip(*each, strict=True))
    return SignalRanks(certain, max(certain, above_white))


def _ranks(curves: FunctionalData, centering: bool, every: int) -> SignalRanks:
    rows = curves.array("leave-one-out")
    rows = rows if curves.space.nodal else metric_for(curves.direct_sum).whiten(rows)
    rows = rows[:, np.ptp(rows, axis=0) > 0]
    if not rows.size:
        return SignalRanks(0, 0)
    values, longer = _spectrum(rows, centering)
    rank = int(np.count_nonzero(values))
    if rank + FEWEST_FLAT <= len(values):
        # Noise would fill every direction that the distinct curves can span.
        distinct = len(np.unique(rows, axis=0))
        if rank + FEWEST_FLAT <= distinct - centering:
            return SignalRanks(rank, rank)
        values = values[:rank]
    start = _white_start(values, longer)
    white = every if start is None else start
    if rows.shape[1] <= LARGEST_COARSE:
        return SignalRanks(white, white)
    clear = _clear_count(values, longer)
    if isinstance(curves.space, Grid):
        # Noise that is large on one stretch of the curve stands out too, until it is evened.
        evened = _spectrum(rows / _local_noise(rows), centering)[0][: len(values)]
        clear = min(clear, _clear_count(evened, longer))
    return SignalRanks(clear, white)


def _local_noise(rows: FloatArray) -> FloatArray:
    """Return the relative size of the noise at each point, which no narrow feature raises."""
    rough = np.diff(rows, 2).std(axis=0)
    windows = sliding_window_view(np.pad(rough, NEIGHBOURS + 1, "reflect"), 2 * NEIGHBOURS + 1)
    levels = np.median(windows, axis=1)
    return np.maximum(levels / (levels.max() or 1), QUIETEST)


def _spectrum(rows: FloatArray, centering: bool) -> tuple[FloatArray, int]:
    """Return the eigenvalues of a scatter matrix, and the longer side of the rows."""
    shorter, longer = sorted((len(rows) - centering, rows.shape[1]))
    rows = rows - rows.mean(axis=0) * centering
    products = rows @ rows.T if len(rows) < rows.shape[1] else rows.T @ rows
    values = np.linalg.eigvalsh(products)[::-1][:shorter]
    return np.where(values > longer * EPSILON * values[0], values, 0.0), longer


def _clear_count(values: FloatArray, longer: int) -> int:
    """Count the eigenvalues far above those of white noise with the same median."""
    ratio = len(values) / longer
    # The median of the Marchenko-Pastur law is within 3 % of 1 − ratio/3.
    top = np.median(values) / (1 - ratio / 3) * (1 + np.sqrt(ratio)) ** 2
    return int(np.count_nonzero(values > CLEAR_OF_NOISE * top))


def _white_start(values: FloatArray, longer: int) -> int | None:
    """Return the first position from which the eigenvalues are those of white noise, if any."""
    before = np.arange(len(values))
    left = len(values) - before
    means, spread = np.cumsum(values[::-1])[::-1] / left, np.sqrt(left / (longer - before))
    top, bottom = means * (1 + spread) ** 2, means * (1 - spread) ** 2
    flat = (values <= EDGE_SLACK * top) & (values[-1] * EDGE_SLACK >= bottom)
    gap = np.append(np.inf, values[:-1]) > SMALLEST_GAP * top
    believed = (left >= FEWEST_FLAT) & (gap | (left >= MOST_OF_SPECTRUM * len(values)))
    found = np.flatnonzero(flat & believed & (means > 0))
    return int(found[0]) if found.size else None

"""What every method learns from a sample: a rule that finds the warp of any curve."""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.registration.descent import cosines
from fdabridge.registration.sample import Sample
from fdabridge.registration.tables import unit_nodes
from fdabridge.registration.warps import NODES, Warps, integrate
from fdabridge.spaces import Grid


class Alignment(NamedTuple):
    """Warps of [0, 1] for a block of curves, and whether the search for each one converged."""

    warps: Warps
    converged: NDArray[np.bool_]


class Aligner(Record):
    """A template, and all else that one method needs to align a curve without seeing others."""

    #: What to tell of curves whose search did not converge.
    remedy: ClassVar[str] = "Raise max_iter"

    def align(self, sample: Sample, max_iter: int) -> Alignment:
        """Return the warps of a block of curves."""
        raise NotImplementedError


def cosine_warps(coefs: FloatArray) -> Warps:
    """Return the warps of [0, 1] whose W has these coefficients in the cosines."""
    logs = coefs @ cosines(unit_nodes(2 * NODES - 1), coefs.shape[1])
    return Warps(Grid(unit_nodes(NODES)), *integrate(logs))

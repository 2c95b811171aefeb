"""What a registration has learnt, and its use on any number of curves, a block at a time."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import LabelArray
from fdabridge._utils.progress import progress
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.labels import describe_curve
from fdabridge.registration.aligner import Aligner
from fdabridge.registration.landmark import as_landmarks, landmark_warps
from fdabridge.registration.resampling import axis_of, in_blocks, require_same_domain
from fdabridge.registration.sample import Preparation, Sample, require_features
from fdabridge.registration.warps import Warps, even_grid
from fdabridge.spaces import Grid

NAMED_CURVES = 10

#: Returns the prepared curves of a block of rows.
Samples = Callable[[slice], Sample]


class RegistrationModel(Record):
    """All that is needed to register a new curve as the sample was."""

    #: Any grid on the domain.
    grid: Grid
    variables: tuple[str, ...]
    preparation: Preparation
    #: The method's own part, or for landmarks the times that they are moved to.
    aligner: Aligner | None
    marks: FloatArray | None
    period: float | None
    max_iter: int
    #: The warp that makes the sample's mean warp the identity, unless there was a target.
    centring: Warps | None = None

    def uncentred_warps(
        self, data: FunctionalData, landmarks: Any, samples: Samples
    ) -> tuple[Warps, NDArray[np.bool_]]:
        """Return the warps to the method's own template, and which of them converged."""
        converged = np.ones(len(data), dtype=bool)
        if self.aligner is None:
            assert self.marks is not None
            times = as_landmarks(landmarks, data)
            if times.shape[1] != len(self.marks):
                raise ValueError(f"The fit has {len(self.marks)} landmarks, not {times.shape[1]}.")
            warps = landmark_warps(times, self.marks, self.grid)
            return warps.replace(labels=data.labels), converged
        if landmarks is not None:
            raise ValueError('Only method="landmark" takes landmarks.')
        grid, (start, end) = even_grid(self.grid), self.grid.domain
        values, slopes = np.empty((2, len(data), grid.size))
        unit = np.linspace(0, 1, grid.size)
        for rows in progress(in_blocks(len(data)), "Registering"):
            found = self.aligner.align(samples(rows), self.max_iter)
            values[rows], slopes[rows] = found.warps(unit), found.warps(unit, deriv=1)
            converged[rows] = found.converged
        values *= end - start
        values += start
        warn_unless(converged, data.labels, self.aligner.remedy)
        return Warps(grid, values, slopes, period=self.period, labels=data.labels), converged

    def centred(self, warps: Warps) -> Warps:
        """Return warps to the sample's registered time."""
        return warps if self.centring is None else warps.compose(self.centring)

    def warps_of(self, data: FunctionalData, landmarks: Any = None) -> Warps:
        """Return the warps of new curves."""
        require_same_domain(self.grid, axis_of(data), "The new curves")
        require_variables(self.variables, data, "The new curves")
        require_features(data)
        found = self.uncentred_warps(data, landmarks, lambda r: self.preparation.sample(data[r]))
        return self.centred(found[0])


def require_variables(expected: tuple[str, ...], data: FunctionalData, what: str) -> None:
    """Refuse curves with another number of variables, or the same ones in another order."""
    names = data.direct_sum.names
    if len(names) != len(expected) or (names != expected and set(names) == set(expected)):
        raise ValueError(f"{what} must have the variables {expected}, not {names}.")


def warn_unless(converged: NDArray[np.bool_], labels: LabelArray | None, remedy: str) -> None:
    """Name the curves whose search did not converge, and say what may help."""
    failed = np.flatnonzero(~converged).tolist()
    if failed:
        names = ", ".join(describe_curve(position, labels) for position in failed[:NAMED_CURVES])
        others = f" and {len(failed) - NAMED_CURVES} more" if len(failed) > NAMED_CURVES else ""
        warnings.warn(
            f"The registration did not converge for {names}{others}. {remedy}. See "
            "whether they resemble the template.",
            RuntimeWarning,
            stacklevel=4,
        )

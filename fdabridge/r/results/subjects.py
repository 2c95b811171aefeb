"""What the scoring rules of fdapace and refund share: functions on a grid, and noisy subjects."""

import dataclasses
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.hints import Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.inputs import read_curves
from fdabridge.pca.scoring import Scoring
from fdabridge.spaces import Grid


class GridScoring(Scoring):
    """Scores of noisy subjects, from components that are known on a grid.

    Attributes
    ----------
    functions : ndarray of shape (k, points)
        The components, before any rotation.
    variances : ndarray of shape (k,)
        Their eigenvalues.
    noise : float
        The variance of the measurement error.
    rotation : ndarray of shape (k, at most k), optional
        The matrix that takes their scores to those of the fit.
    """

    functions: FloatArray
    variances: FloatArray
    noise: float
    _: dataclasses.KW_ONLY
    rotation: FloatArray | None = None

    def rotated(self, matrix: FloatArray) -> Self:
        return self.replace(rotation=self.turned(np.eye(len(self.variances))) @ matrix)

    def turned(self, scores: FloatArray) -> FloatArray:
        """Return the fit's scores, given those on the original components."""
        return scores if self.rotation is None else scores @ self.rotation


def subjects_on(grid: Grid, data: Sample, by_position: bool = False) -> IrregularData:
    """Return subjects inside a grid's domain. A bare matrix has a column for each of its points.

    With ``by_position``, so have curves on any grid of that size.
    """
    data = read_curves(data)
    if not isinstance(data, FunctionalData | IrregularData):
        data = FunctionalData(data, grid)
    if isinstance(data, FunctionalData):
        if by_position and isinstance(data.space, Grid) and data.space.size == grid.size:
            data = data.adopt(data.coefs, grid)
        data = IrregularData.from_matrix(data)
    grid.inside(data.points)
    return data


class SameTimes(NamedTuple):
    """Subjects that were seen at the same times, with a row of values each."""

    subjects: list[int]
    times: FloatArray
    values: FloatArray


def by_times(data: IrregularData) -> Iterator[SameTimes]:
    """Group the subjects that have observations, so that each design is worked out once."""
    groups: dict[bytes, list[int]] = {}
    for subject, (start, end) in enumerate(pairwise(data.offsets.tolist())):
        if end > start:
            groups.setdefault(data.points[start:end].tobytes(), []).append(subject)
    for key, subjects in groups.items():
        times = np.frombuffer(key)
        places = data.offsets[subjects][:, None] + np.arange(len(times))
        yield SameTimes(subjects, times, data.values[places])

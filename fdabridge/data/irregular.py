"""Longitudinal data: each subject is seen at its own times."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray, as_float_array, frozen
from fdabridge.data.functional import FunctionalData
from fdabridge.data.labels import Names, as_labels, describe_curve, selection
from fdabridge.spaces import Grid
from fdabridge.spaces.axis import as_domain, as_points, clock_of


class IrregularData:
    """Observations in long form, a few for each subject, at any times.

    Rows may come in any order, and a subject may repeat a time. Rows whose value is missing are
    left out; their subjects stay, even with no point, so that subjects line up with other tables.
    Indexing selects subjects, by position, slice, mask or text label, and keeps the domain.

    Parameters
    ----------
    ids : sequence
        The subject of each row. Subjects are kept in order of first appearance.
    points : array
        The time of each row: numbers, dates or durations.
    values : array
        What was measured.
    domain : pair, optional
        The interval on which the curves live. By default, from the first time to the last.
    names : Names, optional
        The names of the axes.

    Attributes
    ----------
    labels : array
        One id for each subject.
    points, values : array
        All observations, sorted by subject and then by time. Dates are days since 1970-01-01.
    offsets : array
        Subject ``i`` has the observations ``offsets[i]:offsets[i + 1]``.
    """

    def __init__(
        self, ids: Any, points: Any, values: Any, *, domain: Any = None, names: Names | None = None
    ) -> None:
        import pandas as pd

        numbers = as_float_array(values, "The values")
        shapes = [np.shape(ids)[:1], np.shape(points), numbers.shape]
        if numbers.ndim != 1 or len(set(shapes)) != 1:
            raise ValueError(
                f"ids, points and values must be vectors of one length, but have shapes {shapes}. "
                "For other layouts use IrregularData.from_matrix or IrregularData.from_lists."
            )
        subjects, labels = pd.factorize(as_labels(ids, len(numbers)))
        if (subjects < 0).any() or np.ma.is_masked(ids):
            raise ValueError("A row has no id. Give it one, or leave the row out.")
        self._fill(subjects, as_labels(labels, len(labels)), points, numbers, domain, names)

    def _fill(
        self, subjects: Any, labels: Any, points: Any, values: Any, domain: Any, names: Names | None
    ) -> None:
        seen = ~np.isnan(values)
        if not seen.any():
            raise ValueError("There are no observations: the values are empty, or all missing.")
        if np.isinf(values).any():
            curve = describe_curve(subjects[np.isinf(values).argmax()], labels)
            raise ValueError(
                f"There is an infinite value (inf) in {curve}. Make it NaN to omit it."
            )
        if not seen.all():
            points = (points if hasattr(points, "dtype") else np.asarray(points))[seen]
            subjects, values = subjects[seen], values[seen]
        times = as_points(points, "times")
        # Replicates are sorted too, so that no digit of a result depends on the order of the rows.
        order = np.lexsort((values, times, subjects))
        self.labels: NDArray[Any] = labels
        self.points: FloatArray = frozen(times[order])
        self.values: FloatArray = frozen(values[order])
        self.offsets = _offsets(np.bincount(subjects, minlength=len(labels)))
        self.names = names or Names()
        self.clock = clock_of(points)
        first, last = float(times.min()), float(times.max())
        self.domain = (first, last) if domain is None else as_domain(domain)
        if first < self.domain[0] or last > self.domain[1]:
            start, end = self.display([first, last])
            raise ValueError(f"The times run from {start} to {end}, outside the domain {domain}.")

    @classmethod
    def from_frame(
        cls, frame: Any, id: Any, time: Any, value: Any, *, domain: Any = None
    ) -> "IrregularData":
        """Take the three named columns of a long DataFrame. They also name the axes."""
        for column in (id, time, value):
            if column not in frame:
                raise ValueError(f"There is no column {column!r} among {list(frame)}.")
        names = Names(argument=str(time), value=str(value), sample=str(id))
        return cls(frame[id], frame[time], frame[value], domain=domain, names=names)

    @classmethod
    def from_matrix(cls, values: Any, points: Any = None, labels: Any = None) -> "IrregularData":
        """Take a subjects × points matrix with NaN where nothing was seen, or curves on a grid."""
        if isinstance(values, FunctionalData):
            if points is not None or labels is not None:
                raise ValueError("FunctionalData has its own points and labels: give no others.")
            curves = values
        elif points is None:
            raise ValueError(
                "A matrix needs the times of its columns: IrregularData.from_matrix(values, "
                "points). For a long table use IrregularData.from_frame(frame, id, time, value)."
            )
        else:
            rows = values.index if labels is None and hasattr(values, "columns") else labels
            curves = FunctionalData(values, points, rows)
        grid = curves.space
        if not isinstance(grid, Grid) or curves.n_variables != 1:
            raise ValueError(f"This needs values of one variable on a grid, not {curves!r}.")
        matrix = curves.array("conversion to IrregularData").reshape(len(curves), -1)
        subjects, columns = np.nonzero(~np.isnan(matrix))
        ids = frozen(np.arange(len(curves))) if curves.labels is None else curves.labels
        data = cls.__new__(cls)
        data._fill(subjects, ids, grid.points[columns], matrix[subjects, columns], None, None)
        data.domain, data.clock, data.names = grid.domain, grid.clock, curves.names
        return data

    @classmethod
    def from_lists(
        cls, Ly: Any, Lt: Any, labels: Any = None, *, domain: Any = None
    ) -> "IrregularData":
        """Take values and times as one vector a subject, in the order of fdapace's arguments.

        Named R lists, which arrive as dicts, give their names as labels.
        """
        if isinstance(Ly, Mapping):
            if isinstance(Lt, Mapping):
                if Ly.keys() != Lt.keys():
                    raise ValueError("Ly and Lt must name the same subjects, but do not.")
                Lt = [Lt[name] for name in Ly]
            labels, Ly = list(Ly) if labels is None else labels, Ly.values()
        values = [np.atleast_1d(as_float_array(own, "The values")) for own in Ly]
        times = [
            own if np.ndim(own) else [own]
            for own in (Lt.values() if isinstance(Lt, Mapping) else Lt)
        ]
        if len(values) != len(times) or not values:
            raise ValueError(f"Ly has {len(values)} subjects and Lt has {len(times)}.")
        ids = as_labels(np.arange(len(values)) if labels is None else labels, len(values))
        for subject, (own, when) in enumerate(zip(values, times, strict=True)):
            if own.shape != (len(when),):
                curve = describe_curve(subject, ids)
                raise ValueError(f"There are {own.size} values but {len(when)} times in {curve}.")
        subjects = np.repeat(np.arange(len(values)), [len(own) for own in values])
        points = np.concatenate([np.ma.filled(own, np.nan) for own in times if len(own)] or [[]])
        data = cls.__new__(cls)
        data._fill(subjects, ids, points, np.concatenate(values), domain, None)
        return data

    @property
    def shape(self) -> tuple[int]:
        """The number of subjects, where scikit-learn looks for it."""
        return (len(self),)

    @property
    def counts(self) -> NDArray[np.intp]:
        """The number of observations of each subject."""
        return np.diff(self.offsets)

    @property
    def subjects(self) -> NDArray[np.intp]:
        """For each observation, the position of its subject."""
        return np.repeat(np.arange(len(self)), self.counts)

    @property
    def ids(self) -> NDArray[Any]:
        """For each observation, the label of its subject."""
        return self.labels[self.subjects]

    def display(self, points: Any) -> Any:
        """Return points as the axis was given: as dates or durations if it was, else as numbers."""
        return self.clock.restore(points) if self.clock else np.asarray(points)

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator["IrregularData"]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> "IrregularData":
        key = selection(key, self.labels)
        starts = self.offsets[:-1][key]
        counts = self.offsets[1:][key] - starts
        chosen = copy.copy(self)
        chosen.labels, chosen.offsets = frozen(self.labels[key]), _offsets(counts)
        rows = np.repeat(starts - chosen.offsets[:-1], counts) + np.arange(chosen.offsets[-1])
        chosen.points, chosen.values = frozen(self.points[rows]), frozen(self.values[rows])
        return chosen

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        raise ValueError(
            "IrregularData is not a matrix: its subjects have their own times. Use SparseFPCA, or "
            "fdabridge.smooth if every subject has many points."
        )

    def __repr__(self) -> str:
        start, end = self.display(self.domain)
        ends = f"({start}, {end})" if self.clock else f"({start:.12g}, {end:.12g})"
        subjects = f"{len(self)} subject{'' if len(self) == 1 else 's'}"
        return f"IrregularData({subjects}, {len(self.points)} observations, domain={ends})"


def _offsets(counts: NDArray[np.intp]) -> NDArray[np.intp]:
    return frozen(np.concatenate([[0], np.cumsum(counts)]))

"""Longitudinal data: each subject is seen at its own times."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fdabridge._utils.checks import BoolArray, FloatArray, IntArray, as_float_array, frozen
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge._utils.hints import CurveKey, Domain, LabelArray, Labels, TableLike
from fdabridge._utils.records import Immutable, read_only
from fdabridge.data.functional import FunctionalData
from fdabridge.data.labels import LabelIndex, Names, as_labels, describe_curve
from fdabridge.spaces import Grid
from fdabridge.spaces.axis import Clock, as_domain, as_points, clock_of, display, domain_text


class IrregularData(Immutable):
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

    Examples
    --------
    >>> import fdabridge as fb
    >>> visits = fb.IrregularData(["a", "b", "a"], [2, 0, 1], [3.1, 4.0, 3.5])
    >>> visits["a"].points, visits["a"].values
    (array([1., 2.]), array([3.5, 3.1]))
    """

    _to_change = "use .replace(values=..., labels=..., domain=..., names=...)"

    def __init__(
        self,
        ids: Labels,
        points: ArrayLike,
        values: ArrayLike,
        *,
        domain: Domain | None = None,
        names: Names | None = None,
    ) -> None:
        import pandas as pd

        numbers = as_float_array(values, "The values")
        shapes = [np.shape(cast(ArrayLike, ids))[:1], np.shape(points), numbers.shape]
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
        self,
        subjects: IntArray,
        labels: Any,
        points: Any,
        values: FloatArray,
        domain: Any,
        names: Names | None,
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
        self.labels: LabelArray = labels
        self.points: FloatArray = frozen(times[order])
        self.values: FloatArray = frozen(values[order])
        self.offsets = _offsets(np.bincount(subjects, minlength=len(labels)))
        self.names = names or Names()
        self.clock = clock_of(points)
        self.domain = self._checked_domain(domain)

    def _checked_domain(self, domain: Domain) -> tuple[float, float]:
        if domain is None:
            return float(self.points.min()), float(self.points.max())
        ends = as_domain(domain)
        outside = np.flatnonzero((self.points < ends[0]) | (self.points > ends[1]))
        if outside.size:
            curve = describe_curve(self.subjects[outside[0]], self.labels)
            raise ValueError(
                f"The time {self.display(self.points[outside])[0]} of {curve} is outside the "
                f"domain {domain_text(ends, self.clock)}."
            )
        return ends

    def _changed(self, **attributes: object) -> "IrregularData":
        changed, state = object.__new__(type(self)), vars(self) | attributes | {"_sealed": True}
        state.pop("_index", None)
        vars(changed).update({name: read_only(value) for name, value in state.items()})
        return changed

    def replace(
        self,
        *,
        values: ArrayLike | None = None,
        labels: Labels | None = None,
        domain: Domain | None = None,
        names: Names | None = None,
    ) -> "IrregularData":
        """Return a copy with some parts changed.

        Parameters
        ----------
        values : array of shape (observations,), optional
            New values, in the order of ``values``. Those that are NaN are left out.
        labels : sequence, optional
            One id for each subject.
        domain : pair, optional
            The interval on which the curves live.
        names : Names, optional
            The names of the axes.

        Returns
        -------
        IrregularData
            The same subjects, in the same order.
        """
        changed = self._changed(
            labels=self.labels if labels is None else as_labels(labels, len(self)),
            domain=self.domain if domain is None else self._checked_domain(domain),
            names=names or self.names,
        )
        if values is None:
            return changed
        numbers = as_float_array(values, "The values")
        if numbers.shape != self.values.shape or np.isinf(numbers).any():
            raise ValueError(f"The new values must be {len(self.values)} numbers, none infinite.")
        return changed._changed(values=numbers)._observations(~np.isnan(numbers))

    def with_clock(self, clock: Clock | None) -> "IrregularData":
        """Return these data with their times read as the dates or durations of a clock.

        :meta private:
        """
        return self._changed(clock=clock)

    def _observations(self, kept: BoolArray) -> "IrregularData":
        offsets = _offsets(np.bincount(self.subjects[kept], minlength=len(self)))
        return self._changed(points=self.points[kept], values=self.values[kept], offsets=offsets)

    def restrict(self, domain: Domain) -> "IrregularData":
        """Keep the observations in a part of the domain, and every subject.

        Parameters
        ----------
        domain : pair
            The ends of the part, both included.

        Returns
        -------
        IrregularData
            The same subjects on the new domain. Some may have no observation left.
        """
        start, end = as_domain(domain)
        kept = (self.points >= start) & (self.points <= end)
        if not kept.any():
            raise ValueError(f"No observation lies in {domain_text((start, end), self.clock)}.")
        return self._observations(kept)._changed(domain=(start, end))

    def spread_over(self, labels: LabelArray, positions: IntArray) -> "IrregularData":
        """Return the subjects at ``positions`` under new labels; -1 is a subject with no data.

        :meta private:
        """
        padded = self._changed(offsets=np.append(self.offsets, self.offsets[-1]))
        return padded._subjects(positions, labels)

    def _subjects(self, key: Any, labels: LabelArray) -> "IrregularData":
        starts = self.offsets[:-1][key]
        counts = self.offsets[1:][key] - starts
        offsets = _offsets(counts)
        rows = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
        return self._changed(
            labels=labels, offsets=offsets, points=self.points[rows], values=self.values[rows]
        )

    @classmethod
    def from_frame(
        cls,
        frame: TableLike,
        id: Hashable,
        time: Hashable,
        value: Hashable,
        *,
        domain: Domain | None = None,
    ) -> "IrregularData":
        """Take three columns of a long table. Their names also name the axes.

        Parameters
        ----------
        frame : table
            A pandas, polars or Arrow table with one row an observation.
        id, time, value : str
            The columns of the subject, the time and the measurement.
        domain : pair, optional
            The interval on which the curves live.

        Returns
        -------
        IrregularData
            Subjects in order of first appearance.
        """
        frame = as_pandas(frame)
        for column in (id, time, value):
            if column not in frame:
                raise ValueError(f"There is no column {column!r} among {list(frame)}.")
        names = Names(argument=str(time), value=str(value), sample=str(id))
        return cls(frame[id], frame[time], frame[value], domain=domain, names=names)

    @classmethod
    def from_matrix(
        cls,
        values: ArrayLike | FunctionalData | TableLike,
        points: ArrayLike | None = None,
        labels: Labels | None = None,
    ) -> "IrregularData":
        """Take a matrix with NaN where nothing was seen, or curves on a grid.

        Parameters
        ----------
        values : array of shape (subjects, points), or FunctionalData
            The measurements.
        points : array of shape (points,), optional
            The times of a matrix's columns.
        labels : sequence, optional
            The ids of a matrix's rows.

        Returns
        -------
        IrregularData
            On the domain of the points.
        """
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
            values = as_pandas(values)
            rows = values.index if labels is None and is_table(values) else labels
            curves = FunctionalData(values, points, rows)
        grid = curves.space
        if not isinstance(grid, Grid) or curves.n_variables != 1:
            raise ValueError(f"This needs values of one variable on a grid, not {curves!r}.")
        matrix = curves.array("conversion to IrregularData").reshape(len(curves), -1)
        subjects, columns = np.nonzero(~np.isnan(matrix))
        ids = frozen(np.arange(len(curves))) if curves.labels is None else curves.labels
        data = cls.__new__(cls)
        data._fill(subjects, ids, grid.points[columns], matrix[subjects, columns], None, None)
        return data._changed(domain=grid.domain, clock=grid.clock, names=curves.names)

    @classmethod
    def from_lists(
        cls,
        Ly: Iterable[ArrayLike] | Mapping[Hashable, ArrayLike],
        Lt: Iterable[ArrayLike] | Mapping[Hashable, ArrayLike],
        labels: Labels | None = None,
        *,
        domain: Domain | None = None,
    ) -> "IrregularData":
        """Take values and times as one vector a subject, in the order of fdapace's arguments.

        Parameters
        ----------
        Ly, Lt : sequence or mapping of arrays
            Each subject's values and times. Named R lists, which arrive as dicts, are paired by
            name and give their names as labels.
        labels : sequence, optional
            One id for each subject.
        domain : pair, optional
            The interval on which the curves live.

        Returns
        -------
        IrregularData
            Subjects in the order of ``Ly``.
        """
        if isinstance(Ly, Mapping):
            if isinstance(Lt, Mapping):
                if Ly.keys() != Lt.keys():
                    raise ValueError("Ly and Lt must name the same subjects, but do not.")
                Lt = [Lt[name] for name in Ly]
            labels, Ly = list(Ly) if labels is None else labels, Ly.values()
        values = [np.atleast_1d(as_float_array(own, "The values")) for own in Ly]
        times: list[Any] = [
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
        points = np.concatenate(
            [np.ma.filled(own, np.nan) for own in times if len(own)] or [np.empty(0)]
        )
        data = cls.__new__(cls)
        data._fill(subjects, ids, points, np.concatenate(values), domain, None)
        return data._changed()

    @property
    def shape(self) -> tuple[int]:
        """The number of subjects, where scikit-learn looks for it."""
        return (len(self),)

    @property
    def n_variables(self) -> int:
        """Always 1: `combine` joins several."""
        return 1

    @property
    def counts(self) -> NDArray[np.intp]:
        """The number of observations of each subject."""
        return np.diff(self.offsets)

    @property
    def subjects(self) -> NDArray[np.intp]:
        """For each observation, the position of its subject."""
        return np.repeat(np.arange(len(self)), self.counts)

    @property
    def ids(self) -> LabelArray:
        """For each observation, the label of its subject."""
        return self.labels[self.subjects]

    def display(self, points: ArrayLike) -> Any:
        """Return points as the axis was given: as dates or durations if it was, else as numbers.

        Parameters
        ----------
        points : array
            Numbers on the axis.

        Returns
        -------
        array
            The same points, for people to read.
        """
        return display(points, self.clock)

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator["IrregularData"]:
        return (self[position] for position in range(len(self)))

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(self.labels)

    def __getitem__(self, key: CurveKey) -> "IrregularData":
        key = self._index(key)
        return self._subjects(key, self.labels[key])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NoReturn:
        raise ValueError(
            "IrregularData is not a matrix: its subjects have their own times. Use SparseFPCA, or "
            "fdabridge.smooth if every subject has many points."
        )

    def __repr__(self) -> str:
        ends = domain_text(self.domain, self.clock)
        subjects = f"{len(self)} subject{'' if len(self) == 1 else 's'}"
        return f"IrregularData({subjects}, {len(self.points)} observations, domain={ends})"


def _offsets(counts: NDArray[np.intp]) -> NDArray[np.intp]:
    return frozen(np.concatenate([[0], np.cumsum(counts)]))

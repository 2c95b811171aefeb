"""Several variables of the same subjects, each in its own space or at its own times."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from fdabridge._utils.checks import IntArray
from fdabridge._utils.hints import CurveKey, LabelArray
from fdabridge._utils.records import FrozenMapping, Immutable
from fdabridge.data.functional import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import LabelIndex, Names, as_labels, variable_position
from fdabridge.data.results import held_curves
from fdabridge.spaces import DirectSum

Variable = FunctionalData | IrregularData


class CombinedData(Immutable):
    """Several variables of the same subjects, one or more of them seen at irregular times.

    `combine` makes it, and `SparseFPCA` takes it. Indexing selects subjects.

    Parameters
    ----------
    variables : mapping of str to FunctionalData or IrregularData
        Samples of one variable each, with the same subjects in the same order.

    Attributes
    ----------
    labels : array
        One id for each subject.
    names : Names
        With the variables' names in ``variables``.

    Examples
    --------
    >>> import fdabridge as fb
    >>> albumin = fb.IrregularData(["a", "a", "b"], [0, 1, 0], [3.5, 3.1, 4.0])
    >>> platelets = fb.IrregularData(["b"], [2], [190])
    >>> fb.combine({"albumin": albumin, "platelets": platelets}).variable("platelets").counts
    array([0, 1])
    """

    _to_change = "combine the variables again"

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self.variables = FrozenMapping(variables)
        self.labels = next(iter(variables.values())).labels
        if any(not np.array_equal(one.labels, self.labels) for one in variables.values()):  # type: ignore[arg-type]
            raise ValueError("The variables' subjects differ. Let fdabridge.combine match them.")
        self.names = _joint_names(variables)

    @property
    def n_variables(self) -> int:
        """How many variables there are."""
        return len(self.variables)

    @property
    def shape(self) -> tuple[int]:
        """The number of subjects, where scikit-learn looks for it."""
        return (len(self),)

    def variable(self, which: int | str) -> Variable:
        """Return one variable.

        Parameters
        ----------
        which : int or str
            Its position or name.

        Returns
        -------
        FunctionalData or IrregularData
            With every subject, also those that lack this variable.
        """
        names = list(self.variables)
        return self.variables[names[variable_position(which, names, self)]]

    def __len__(self) -> int:
        return len(self.variable(0))

    def __iter__(self) -> Iterator["CombinedData"]:
        return (self[position] for position in range(len(self)))

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(self.labels)

    def __getitem__(self, key: CurveKey) -> "CombinedData":
        key = self._index(key)
        return CombinedData({name: sample[key] for name, sample in self.variables.items()})

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        raise ValueError("These variables are not a matrix: some are irregular. Use SparseFPCA.")

    def __repr__(self) -> str:
        return f"CombinedData({self.variables!r})"


def is_combined(data: object) -> bool:
    """Tell whether data are variables that `combine` has joined."""
    return isinstance(data, CombinedData) or isinstance(getattr(data, "space", None), DirectSum)


def combine(variables: Mapping[str, object]) -> FunctionalData | CombinedData:
    """Join several variables of the same subjects into one sample.

    Subjects are matched by label, and by position where curves have no labels. Whole curves must
    have the same subjects. If a variable is irregular, a subject may lack some of the variables.

    Parameters
    ----------
    variables : mapping of str to FunctionalData or IrregularData
        Each has its own grid, basis, mesh or times, and its own units.

    Returns
    -------
    FunctionalData or CombinedData
        Curves in a `DirectSum` of their spaces, or `CombinedData` if a variable is irregular.
        Subjects are in order of first appearance, and ``.variable(name)`` gives one variable back.

    Examples
    --------
    >>> import fdabridge as fb
    >>> weather = fb.datasets.load_canadian_weather()
    >>> smooth = weather.temperature.to(fb.Fourier((0, 365), 9))
    >>> both = fb.combine({"heat": smooth, "rain": weather.precipitation})
    >>> both.variable("heat").shape, both.variable("rain").shape
    ((35, 9), (35, 365))
    """
    if not (isinstance(variables, Mapping) and variables):
        raise ValueError('combine takes a dict of variables, such as {"hip": x, "knee": y}.')
    samples = _matched({name: _one_variable(name, sample) for name, sample in variables.items()})
    whole = [sample for sample in samples.values() if isinstance(sample, FunctionalData)]
    if len(whole) < len(samples):
        return CombinedData(samples)
    space = DirectSum({name: sample.space for name, sample in zip(samples, whole, strict=True)})
    rows = space.join([sample.rows for sample in whole])
    joined = FunctionalData(rows, space, whole[0].labels, names=_joint_names(samples), copy=False)
    return joined.after_sorting(any(sample.reordered for sample in whole))


def _one_variable(name: object, sample: Any) -> Variable:
    if not isinstance(name, str):
        raise ValueError(f"The name of a variable is text, not {name!r}.")
    sample = held_curves(sample)
    if not isinstance(sample, Variable):
        raise ValueError(
            f"The variable {name!r} must be FunctionalData or IrregularData, not "
            f"{type(sample).__name__}. Convert a table with from_pandas."
        )
    if sample.n_variables != 1:
        raise ValueError(f"{name!r} has {sample.n_variables} variables: give each by .variable().")
    if isinstance(sample, FunctionalData) and sample.names.variables:
        return sample.variable(0)
    return sample


def _joint_names(samples: Mapping[str, Variable]) -> Names:
    own = tuple(sample.names for sample in samples.values())
    arguments = {names.argument for names in own}
    return Names(
        argument=arguments.pop() if len(arguments) == 1 else None,
        sample=next((names.sample for names in own if names.sample), None),
        variables=tuple(samples),
        of_variables=own,
    )


def _matched(samples: dict[str, Variable]) -> dict[str, Variable]:
    """Give every variable the same subjects, in the same order."""
    labelled = {name: s.labels.tolist() for name, s in samples.items() if s.labels is not None}
    first = next(iter(labelled.values()), None)
    if all(own == first for own in labelled.values()):
        counts = {name: len(sample) for name, sample in samples.items()}
        if len(set(counts.values())) > 1:
            raise ValueError(
                f"The variables have different numbers of subjects, {counts}. Give them all labels "
                "to match them by."
            )
        labels = next((s.labels for s in samples.values() if s.labels is not None), None)
        return {name: sample.replace(labels=labels) for name, sample in samples.items()}
    if unlabelled := [name for name in samples if name not in labelled]:
        raise ValueError(
            f"{unlabelled[0]!r} has no labels, and the other variables' subjects differ or are in "
            "different orders, so positions cannot match them. Give it labels."
        )
    everyone = list(dict.fromkeys(label for own in labelled.values() for label in own))
    may_lack = any(isinstance(sample, IrregularData) for sample in samples.values())
    labels = as_labels(everyone, len(everyone))
    assert labels is not None
    return {
        name: _spread(sample, labels, _positions(name, labelled, everyone, may_lack))
        for name, sample in samples.items()
    }


def _positions(
    name: str, labelled: Mapping[str, list[object]], everyone: list[Any], may_lack: bool
) -> IntArray:
    """Return where a variable has each subject, or -1."""
    own = labelled[name]
    places = {label: position for position, label in enumerate(own)}
    if len(places) < len(own):
        twice = next(label for position, label in enumerate(own) if places[label] != position)
        raise ValueError(f"The label {twice!r} is repeated in {name!r}, so it cannot be matched.")
    positions = np.array([places.get(label, -1) for label in everyone], np.intp)
    shares_some = any(label in places for key in labelled if key != name for label in labelled[key])
    if (positions < 0).any() and not (may_lack and shares_some):
        raise ValueError(
            f"The labels do not match across variables: {name!r} lacks {(positions < 0).sum()} of "
            f"{len(everyone)} subjects, such as {everyone[positions.argmin()]!r}, and has such as "
            f"{own[0]!r}. Keep those that all have, or match by position with "
            ".replace(labels=...)."
        )
    return positions


def _spread(sample: Variable, labels: LabelArray, positions: IntArray) -> Variable:
    if isinstance(sample, IrregularData):
        return sample.spread_over(labels, positions)
    coefs = sample.coefs[positions]
    if (positions < 0).any():
        coefs = np.where(positions[:, None] < 0, np.nan, coefs)
    return sample.adopt(coefs, labels=labels)

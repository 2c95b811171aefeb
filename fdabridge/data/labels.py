"""What curves and their axes are called."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import frozen
from fdabridge._utils.hints import CurveKey, LabelArray, Labels


class Names(NamedTuple):
    """The names of the axes of a sample of curves. Plots and R objects use them.

    Parameters
    ----------
    argument : str, optional
        What the curves are functions of, such as "Age".
    value : str, optional
        What they measure, such as "Height".
    sample : str, optional
        What one curve belongs to, such as "Child".
    variables : tuple of str, optional
        One name for each variable of multivariate curves.
    title : str, optional
        The name of the whole sample.
    of_variables : tuple of Names, optional
        The names that each variable had before `combine` joined them.

    Examples
    --------
    >>> import fdabridge as fb
    >>> curves = fb.FunctionalData([[80, 92]], [1, 2], names=fb.Names("Age", "Height"))
    >>> curves.names.argument
    'Age'
    """

    argument: str | None = None
    value: str | None = None
    sample: str | None = None
    variables: tuple[str, ...] | None = None
    title: str | None = None
    of_variables: tuple["Names", ...] | None = None

    def of_variable(self, position: int) -> "Names":
        """Return the names of one variable on its own.

        :meta private:
        """
        if self.of_variables:
            own = self.of_variables[position]
            name = self.variables[position] if self.variables else None
            return own._replace(value=own.value or name, sample=self.sample or own.sample)
        value = self.variables[position] if self.variables else self.value
        return self._replace(value=value, variables=None)


def as_labels(labels: Labels | None, count: int) -> LabelArray | None:
    """Return one label for each curve, as a read-only vector."""
    if labels is None:
        return None
    if isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind != "U":
        # A read-only array that owns its memory is another object's labels, and safe to share.
        array = labels.copy() if labels.flags.writeable or labels.base is not None else labels
    elif hasattr(labels, "to_numpy"):
        array = np.array(labels.to_numpy())
    elif isinstance(labels, np.ndarray):
        array = labels.astype(object)
    else:
        array = np.fromiter([labels] if isinstance(labels, str) else labels, dtype=object)
    if array.shape != (count,):
        raise ValueError(f"There are {count} curves, but the labels have shape {array.shape}.")
    return frozen(array)


def describe_curve(position: int, labels: LabelArray | None) -> str:
    """Name a curve in a message."""
    return f"curve {position}" + ("" if labels is None else f" ({labels[position]})")


class LabelIndex:
    """Finds curves by position, slice, mask or text label, each label in constant time."""

    def __init__(self, labels: LabelArray | None) -> None:
        self._labels = labels

    @cached_property
    def _positions(self) -> dict[Hashable, list[int]]:
        positions: dict[Hashable, list[int]] = {}
        for position, label in enumerate(() if self._labels is None else self._labels):
            positions.setdefault(label, []).append(position)
        return positions

    def __call__(self, key: CurveKey) -> slice | NDArray[Any]:
        """Return an index of the rows that keeps their axis."""
        if isinstance(key, tuple):
            if any(part is not Ellipsis and part != slice(None) for part in key[1:]):
                raise IndexError(
                    "An index selects whole curves. To cut them, use .restrict((start, end))."
                )
            key = key[0]
        if isinstance(key, slice):
            return key
        key = np.atleast_1d(np.asarray(key))
        if key.dtype.kind not in "UO":
            return key if key.size else key.astype(np.intp)
        try:
            return np.array(
                [at for label in key.tolist() for at in self._positions[label]], np.intp
            )
        except KeyError as error:
            raise KeyError(f"No curve has the label {error}.") from None


def variable_position(which: int | str, names: Sequence[str], owner: object) -> int:
    """Return the position of a variable that is given by name or by position."""
    position = names.index(which) if which in names else which
    if position not in range(len(names)):
        raise ValueError(f"{owner!r} has no variable {which!r}.")
    return int(position)

"""What curves and their axes are called."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import frozen


class Names(NamedTuple):
    """The names of the axes of a sample of curves. Plots and R objects use them."""

    #: What the curves are functions of, such as "Age".
    argument: str | None = None
    #: What they measure, such as "Height".
    value: str | None = None
    #: What one curve belongs to, such as "Child".
    sample: str | None = None
    #: One name for each variable of multivariate curves.
    variables: tuple[str, ...] | None = None
    title: str | None = None


def as_labels(labels: Any, count: int) -> NDArray[Any] | None:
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


def describe_curve(position: int, labels: NDArray[Any] | None) -> str:
    """Name a curve in a message."""
    return f"curve {position}" + ("" if labels is None else f" ({labels[position]})")


def selection(key: Any, labels: NDArray[Any] | None) -> Any:
    """Turn a position, slice, mask or text labels into an index that keeps the axis."""
    if isinstance(key, tuple):
        if any(part is not Ellipsis and part != slice(None) for part in key[1:]):
            raise IndexError("An index selects whole curves, not points or coefficients.")
        key = key[0]
    if isinstance(key, slice):
        return key
    key = np.atleast_1d(np.asarray(key))
    if key.dtype.kind not in "UO":
        return key if key.size else key.astype(np.intp)
    places: dict[Any, list[int]] = {}
    for position, label in enumerate(() if labels is None else labels):
        places.setdefault(label, []).append(position)
    try:
        return np.array([at for label in key.tolist() for at in places[label]], np.intp)
    except KeyError as error:
        raise KeyError(f"No curve has the label {error}.") from None

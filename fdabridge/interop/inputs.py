"""Curves from the labelled containers that any entry point may be given."""

from typing import Any

from fdabridge._utils.frames import is_table
from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData
from fdabridge.data.irregular import IrregularData


def read_curves(data: Any, copy: bool = True) -> Any:
    """Return the curves in a table, a DataArray or a scikit-fda object, and the rest as it is."""
    if is_table(data):
        from fdabridge.interop.frames import read_frame

        return read_frame(data, {}, in_rows=True, copy=copy)
    if hasattr(data, "dims") and hasattr(data, "coords"):
        from fdabridge.interop.labelled_arrays import read_array

        return read_array(data, samples_first=True)
    if hasattr(data, "dim_codomain"):
        from fdabridge.interop.scikit_fda import from_skfda

        return from_skfda(data)
    samples = FunctionalData | IrregularData | CombinedData
    if isinstance(data, list | tuple) and any(isinstance(item, samples) for item in data):
        raise ValueError(
            "A list of samples is not an array of curves. Join variables of the same subjects with "
            'fdabridge.combine({"a": x, "b": y}), or more subjects with fdabridge.concatenate.'
        )
    return data

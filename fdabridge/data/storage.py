"""How the array that a user passes becomes the coefficients of a sample."""

from math import isnan
from mmap import mmap
from typing import Any

import numpy as np

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import FloatArray, as_float_array, frozen
from fdabridge.spaces import Space


def as_coefs(values: Any, copy: bool) -> Any:
    """Return a read-only or lazy array of real numbers."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.flags.writeable:
        return frozen(values.copy() if copy else values.view())
    if is_lazy(values):
        if not hasattr(values, "numblocks") or values.dtype.kind not in "fiub":
            raise ValueError("Lazy coefficients must be a Dask array of real numbers.")
        if any(isnan(length) for length in values.shape):
            raise ValueError("The Dask array's shape is unknown: call its compute_chunk_sizes().")
        return values
    if isinstance(values, np.memmap) and values.dtype.kind in "fiub":
        return frozen(values.view())
    if not copy and type(values) is np.ndarray and values.dtype == np.float32:
        return frozen(values.view())
    array = as_float_array(values, "The coefficients")
    return frozen(array.copy() if copy and _may_change(array, values) else array.view())


def _may_change(array: FloatArray, given: object) -> bool:
    """Tell whether the caller could still write to the memory of an array made from ``given``."""
    if isinstance(given, list | tuple):
        return False
    if isinstance(given, np.ndarray) and not np.may_share_memory(array, given):
        return False
    # A read-only view changes with the array that it looks at.
    owner: object = array
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        owner = owner.base
    return not (owner is None or isinstance(owner, bytes | mmap))


def fit_to_space(coefs: Any, space: Space) -> tuple[Any, Space]:
    """Return (curves, size) or (curves, size, variables) coefficients, in the space's order."""
    surfaces = len(space.value_shape) == 2 and coefs.shape[1:3] == space.value_shape
    if coefs.ndim == 1 and len(coefs) == space.size:
        coefs = coefs[None]
    if not (2 <= coefs.ndim - surfaces <= 3 and (surfaces or coefs.shape[1] == space.size)):
        transposed = coefs.ndim > 1 and len(coefs) == space.size
        raise ValueError(
            f"The values have shape {coefs.shape}, but {space!r} needs (curves, {space.size}) or "
            f"(curves, {space.size}, variables)."
            + (" Curves are rows here, not columns as in R's fd: transpose them." * transposed)
        )
    arranged, space = space.arrange(coefs)
    return arranged if arranged is coefs or is_lazy(coefs) else frozen(arranged), space

"""How the array that a user passes becomes the coefficients of a sample."""

from math import isnan
from typing import Any

import numpy as np

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import as_float_array, frozen
from fdabridge.spaces import ProductGrid, Space

# Copying up to this many bytes takes no time that anyone notices.
LARGEST_COPIED = 2**24


def as_coefs(values: Any, copy: bool | None) -> Any:
    """Return a read-only or lazy array of real numbers."""
    if is_lazy(values):
        if not hasattr(values, "numblocks") or values.dtype.kind not in "fiub":
            raise ValueError("Lazy coefficients must be a Dask array of real numbers.")
        if any(isnan(length) for length in values.shape):
            raise ValueError("The Dask array's shape is unknown: call its compute_chunk_sizes().")
        return values
    mapped = isinstance(values, np.memmap) and values.dtype.kind in "fiub"
    if copy is None:
        copy = not mapped and getattr(values, "nbytes", 0) <= LARGEST_COPIED
        copy = copy and not (hasattr(values, "isna") and values.size * 8 > LARGEST_COPIED)
    single = type(values) is np.ndarray and values.dtype == np.float32
    if not copy and (mapped or single):
        return frozen(values.view())
    array = as_float_array(values, "The coefficients")
    return frozen(array.copy() if copy else array.view())


def fit_to_space(coefs: Any, space: Space) -> tuple[Any, Space]:
    """Return (curves, size) or (curves, size, variables) coefficients, in the space's order."""
    surfaces = isinstance(space, ProductGrid) and coefs.shape[1:3] == space.shape
    if coefs.ndim == 1 and len(coefs) == space.size:
        coefs = coefs[None]
    if not (2 <= coefs.ndim - surfaces <= 3 and (surfaces or coefs.shape[1] == space.size)):
        transposed = coefs.ndim > 1 and len(coefs) == space.size
        raise ValueError(
            f"The values have shape {coefs.shape}, but {space!r} needs (curves, {space.size}) or "
            f"(curves, {space.size}, variables)."
            + (" Curves are rows here, not columns as in R's fd: transpose them." * transposed)
        )
    coefs, space = space.arrange(coefs)
    return coefs if is_lazy(coefs) else frozen(coefs), space

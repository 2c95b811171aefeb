"""Curves from what scikit-learn passes around: our own samples, tables and bare arrays."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import as_float_array
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.results import held_curves
from fdabridge.interop.inputs import read_curves
from fdabridge.spaces import Grid, Space


def read_input(estimator: Any, X: Any, reset: bool) -> Any:
    """Return curves, sharing an array's memory. As in R, a bare array lies on the points 1 to M."""
    X = as_pandas(held_curves(X))
    data = read_curves(X, copy=False)
    if not isinstance(data, FunctionalData | IrregularData | CombinedData):
        data = _from_array(estimator, X, reset)
    # Columns that name no points are known by their order, which scikit-learn then holds them to.
    wide = is_table(X) and isinstance(data, FunctionalData) and len(data) == len(X)
    checked = wide and (data.shape == X.shape or _counts(data.space))
    if checked:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    if reset:
        estimator._space = getattr(data, "space", None)
        if isinstance(data, FunctionalData) and not checked:
            estimator.n_features_in_ = data.space.size
    return data


def _counts(space: Space) -> bool:
    """Tell whether a space is the grid of 1 to M."""
    return space.matches(Grid(np.arange(1.0, space.size + 1)))


def _from_array(estimator: Any, X: Any, reset: bool) -> FunctionalData:
    masked_rows = isinstance(X, list | tuple) and any(map(np.ma.isMaskedArray, X))
    if masked_rows or np.ma.isMaskedArray(X) or isinstance(X, np.matrix):
        X = as_float_array(X, "The values")
    if not (is_lazy(X) or isinstance(X, np.memmap)):
        kinds = [np.float64, np.float32]
        X = check_array(X, dtype=kinds, ensure_all_finite=False, allow_nd=True, input_name="X")
    grid = Grid(np.arange(1.0, X.shape[1] + 1))
    if not reset and hasattr(estimator, "_space"):
        fitted = estimator._space
        if fitted is None or not _counts(fitted):
            raise ValueError(
                f"A bare array lies on the points 1 to {grid.size}, and the fit is in another "
                f"space: {fitted or 'irregular times'}. Pass FunctionalData(values, points)."
            )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return FunctionalData(X, grid, copy=False)

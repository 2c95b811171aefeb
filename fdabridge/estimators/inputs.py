"""Curves from what scikit-learn passes around: FunctionalData, DataFrames and bare arrays."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import as_float_array
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Grid


def read_input(estimator: Any, X: Any, reset: bool, layout: str | None = "rows") -> Any:
    """Return curves. As in R, a bare array lies on the points 1 to M."""
    X = X.data if isinstance(X, SmoothResult) else X
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        from fdabridge.interop.frames import from_pandas, names_visits

        layout = None if names_visits(X) else layout
        if layout:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        data = from_pandas(X, layout)
    elif isinstance(X, FunctionalData | IrregularData):
        data = X
    else:
        data = _from_array(estimator, X, reset)
    if reset:
        estimator._space = getattr(data, "space", None)
        if isinstance(data, FunctionalData):
            estimator.n_features_in_ = data.space.size
    return data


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
        if fitted is None or not fitted.matches(Grid(np.arange(1.0, fitted.size + 1))):
            raise ValueError(
                f"A bare array lies on the points 1 to {grid.size}, and the fit is in another "
                f"space: {fitted or 'irregular times'}. Pass FunctionalData(values, points)."
            )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return FunctionalData(X, grid, copy=False)

"""Curves from what scikit-learn passes around: FunctionalData, DataFrames and bare arrays."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from fdabridge.checks import as_float_array
from fdabridge.data import FunctionalData
from fdabridge.data.blocks import is_lazy
from fdabridge.data.irregular import IrregularData
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Grid


def read_input(estimator: Any, X: Any, reset: bool, layout: str | None = "rows") -> Any:
    """Return curves. As in R, a bare array lies on the points 1 to M."""
    if isinstance(X, SmoothResult):
        X = X.data
    if isinstance(X, FunctionalData | IrregularData):
        if reset and isinstance(X, FunctionalData):
            estimator.n_features_in_ = X.space.size
        return X
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        from fdabridge.interop import from_pandas

        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return from_pandas(X, layout)
    if np.ma.isMaskedArray(X) or isinstance(X, np.matrix):
        X = as_float_array(X, "The values")
    if not (is_lazy(X) or isinstance(X, np.memmap)):
        X = check_array(
            X,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            allow_nd=True,
            input_name="X",
        )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return FunctionalData(X, Grid(np.arange(1.0, X.shape[1] + 1)), copy=False)

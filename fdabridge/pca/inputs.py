"""What FPCA needs of its curves."""

from typing import Any

from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.pca.dense.eigen import Wanted
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Grid


def as_curves(data: Any, weights: Any = None) -> FunctionalData:
    """Return whole curves, with the quadrature weights that the user chose."""
    if isinstance(data, SmoothResult):
        data = data.data
    if isinstance(data, IrregularData):
        raise ValueError(
            "These subjects have their own times, and FPCA needs whole curves. Use SparseFPCA, or "
            "fdabridge.smooth first if every subject has many points."
        )
    if not isinstance(data, FunctionalData):
        raise ValueError(
            f"This needs FunctionalData, not {type(data).__name__}. Wrap values with "
            "FunctionalData(values, points), and a DataFrame with from_pandas."
        )
    if not len(data):
        raise ValueError("There are no curves.")
    if weights is None:
        return data
    if not isinstance(data.space, Grid):
        raise ValueError(f"weights are a quadrature rule for a Grid, not for {data.space!r}.")
    return data.adopt(data.coefs, data.space.with_weights(data.along(weights)))


def require_enough(count: int, size: int, wanted: Wanted, centering: bool) -> None:
    """Refuse more components than so many curves of this size can have."""
    if count - centering < 1:
        raise ValueError("FPCA needs at least 2 curves, but there is only 1 sample.")
    most = min(count - centering, size)
    if (wanted.number or 0) > most:
        raise ValueError(
            f"n_components is {wanted.number}, but {count} curves of size {size} have at most "
            f"{most} components."
        )

"""What every FPCA needs of its curves and of ``n_components``."""

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, check_count
from fdabridge._utils.hints import PerVariable, WeightsLike
from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.results import held_curves
from fdabridge.interop.inputs import read_curves
from fdabridge.spaces import Grid, Space
from fdabridge.spaces.inner_product import for_each_variable


class Truncation(NamedTuple):
    """How many components to keep: a number, a share of the variance, or neither for all."""

    number: int | None = None
    share: float | None = None

    @classmethod
    def of(cls, n_components: float | None) -> "Truncation":
        """Read the ``n_components`` of a user."""
        if n_components is None:
            return cls()
        if type(n_components) is int and n_components > 0:
            return cls(n_components)
        if isinstance(n_components, Real) and not isinstance(n_components, Integral):
            if n_components == 1:
                raise ValueError("n_components=1.0 is unclear: give 1 for one, or None for all.")
            if 0 < float(n_components) < 1:
                return cls(share=float(n_components))
        what = "n_components, unless it is None or a share between 0 and 1,"
        return cls(number=check_count(n_components, what))

    @property
    def keeps_all(self) -> bool:
        """Whether neither a number nor a share was given."""
        return self.number is None and self.share is None

    def among(self, values: FloatArray, total: float) -> int:
        """Return how many of these decreasing eigenvalues to keep."""
        if self.share is None:
            return self.number or len(values)
        return min(len(values), 1 + int(np.searchsorted(np.cumsum(values), self.share * total)))


def identical_curves() -> ValueError:
    """Return the error for curves that do not vary."""
    return ValueError("The curves are all identical, so there is no variation to decompose.")


def as_curves(data: Any, weights: PerVariable[WeightsLike] | None = None) -> FunctionalData:
    """Return whole curves, with the quadrature weights that the user chose."""
    data = read_curves(held_curves(data))
    if isinstance(data, IrregularData | CombinedData):
        raise ValueError(
            "These subjects have their own times, and FPCA needs whole curves. Use SparseFPCA, or "
            "fdabridge.smooth first if every subject has many points."
        )
    if not isinstance(data, FunctionalData):
        raise ValueError(
            f"This needs FunctionalData, not {type(data).__name__}. Wrap values with "
            "FunctionalData(values, points)."
        )
    if not len(data):
        raise ValueError("There are no curves.")
    if weights is None:
        return data
    space = data.direct_sum
    if space is not data.space:
        return data.adopt(data.coefs, _with_quadrature(data, weights))
    each = enumerate(for_each_variable(weights, space.names, "weights"))
    parts = [_with_quadrature(data.variable(position), own) for position, own in each]
    return data.adopt(data.coefs, space.with_parts(parts))


def _with_quadrature(data: FunctionalData, weights: Any) -> Space:
    if weights is None:
        return data.space
    if not isinstance(data.space, Grid):
        raise ValueError(f"weights are a quadrature rule for a Grid, not for {data.space!r}.")
    return data.space.with_weights(data.along(weights))


def require_enough(count: int, size: int, truncation: Truncation, centering: bool) -> None:
    """Refuse more components than so many curves of this size can have."""
    if count - centering < 1:
        raise ValueError("FPCA needs at least 2 curves, but there is only 1 sample.")
    most = min(count - centering, size)
    if (truncation.number or 0) > most:
        raise ValueError(
            f"n_components is {truncation.number}, but {count} curves of size {size} have at most "
            f"{most} components."
        )

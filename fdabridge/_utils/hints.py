"""Types for what users pass in. Those that involve curves are in `fdabridge.data.hints`.

Optional libraries are described by protocols, so that no annotation has to import them.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from datetime import date, timedelta
from typing import Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fdabridge._utils.checks import FloatArray

Option = TypeVar("Option")


class TableLike(Protocol):
    """A table of pandas, polars or Arrow."""

    @property
    def columns(self) -> object:
        """The columns, or their names."""

    def __len__(self) -> int: ...


class LabelledArray(Protocol):
    """A ``DataArray`` or ``Dataset`` of xarray."""

    @property
    def dims(self) -> object:
        """The names of the dimensions."""


class Estimator(Protocol):
    """An estimator or a pipeline of scikit-learn's kind."""

    def get_params(self, deep: bool = True) -> Mapping[str, object]:
        """Return the parameters."""


#: A number, a date or a duration.
Point: TypeAlias = float | date | timedelta | np.generic
Points: TypeAlias = ArrayLike | Point | Sequence[Point]
#: The two ends of an interval.
Domain: TypeAlias = ArrayLike | Sequence[Point]
#: A name for each curve, as given and as kept.
Labels: TypeAlias = Collection[Hashable]
LabelArray: TypeAlias = NDArray[np.generic]
#: Curves by position, label, slice or mask.
CurveKey: TypeAlias = Hashable | slice | Labels
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
#: A lambda, or candidates to choose from.
LambdaLike: TypeAlias = float | Sequence[float] | FloatArray
#: One option for all variables, or one for each by name.
PerVariable: TypeAlias = Option | Mapping[str, Option]
#: Quadrature weights, or a function that gives them at points.
WeightsLike: TypeAlias = ArrayLike | Callable[[FloatArray], ArrayLike]
#: "auto", whether to give each variable unit variance, or a weight for each.
Scale: TypeAlias = str | bool | Sequence[float] | FloatArray | Mapping[str, float]

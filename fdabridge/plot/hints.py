"""Types for what plots take and return."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from fdabridge._utils.hints import Estimator, Labels
from fdabridge._utils.records import Record
from fdabridge.pca import Decomposition

#: One panel, or an array of them.
Drawn: TypeAlias = Axes | NDArray[np.object_]
#: Where to draw. None makes a new figure.
AxesLike: TypeAlias = Drawn | Sequence[Axes] | None
#: A decomposition, another result, or a fitted estimator.
FitLike: TypeAlias = Decomposition | Record | Estimator
#: Components by position.
Which: TypeAlias = int | Sequence[int] | NDArray[np.integer] | None
#: A group for each curve, in order or by label.
Grouping: TypeAlias = Labels | Mapping[Hashable, Hashable] | None

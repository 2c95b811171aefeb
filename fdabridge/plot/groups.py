"""From the groups that a user passes to a colour for each curve, and the key to those colours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.typing import ColorType
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import LabelArray
from fdabridge.plot.axes import add_colourbar
from fdabridge.plot.clocks import positions, shift
from fdabridge.plot.hints import Drawn, Grouping
from fdabridge.plot.style import MUTED, SEQUENTIAL, colours, literal
from fdabridge.spaces.axis import Clock, as_points, clock_of

# More distinct numbers or dates than this are a measurement, not the names of groups.
_MOST_NUMBERED = 12
_MOST_LISTED = 42
_SHADES = 64


@dataclass(frozen=True)
class Groups:
    """A colour for each curve: ``colours[codes]``."""

    codes: NDArray[np.intp]
    colours: FloatArray
    #: What the legend calls the first colours. Empty if there is no legend.
    names: tuple[Any, ...] = ()
    title: str | None = None
    #: For a measurement, what the colours stand for.
    scale: ScalarMappable | None = None
    clock: Clock | None = None

    def add_scale(self, axes: Drawn) -> None:
        """Add the colour bar, if the colours stand for a measurement."""
        if self.scale is not None:
            bar = add_colourbar(self.scale, axes, self.title)
            positions(bar.ax.yaxis, self.clock, [self.scale.norm.vmin, self.scale.norm.vmax])


def one_group(count: int, colour: ColorType) -> Groups:
    """Give all curves one colour."""
    return Groups(np.zeros(count, np.intp), to_rgba_array([colour]))


def as_groups(groups: Grouping, count: int, labels: LabelArray | None) -> Groups:
    """Colour curves by a category, or on a scale by a measurement. Missing values are grey."""
    series = _one_a_curve(groups, count, labels)
    title = None if series.name is None else literal(series.name)
    if series.dtype.kind in "iufmM" and series.nunique() > _MOST_NUMBERED:
        return _on_a_scale(series, title)
    categories = pd.Categorical(series).remove_unused_categories()
    names = tuple(categories.categories.astype(str))
    if series.dtype.kind == "f":
        names = tuple(name.removesuffix(".0") for name in names)
    palette = colours(len(names))
    codes = categories.codes.astype(np.intp)
    if (codes < 0).any():
        codes[codes < 0] = len(names)
        names, palette = (*names, "missing"), [*palette, MUTED]
    return Groups(codes, to_rgba_array(palette), names if len(names) <= _MOST_LISTED else (), title)


def _one_a_curve(groups: Any, count: int, labels: LabelArray | None) -> "pd.Series":
    if isinstance(groups, pd.DataFrame) and groups.shape[1] == 1:
        groups = groups.iloc[:, 0]
    mapping = isinstance(groups, Mapping)
    if not mapping and np.ndim(groups) != 1:
        raise ValueError(
            f"groups must hold one value for each curve, but has shape {np.shape(groups)}."
        )
    series = pd.Series(groups).infer_objects()
    # A table of covariates is rarely in the order of the curves, so its index decides if it can.
    indexed = labels is not None and not isinstance(series.index, pd.RangeIndex)
    if (indexed or mapping) and labels is not None and series.index.is_unique:
        places = series.index.get_indexer(labels)
        if (places >= 0).all():
            return series.iloc[places]
        if mapping or ((places >= 0).any() and series.index.dtype.kind == "O"):
            raise ValueError(f"groups has no entry for the curve {labels[places.argmin()]!r}.")
    elif mapping:
        raise ValueError("These curves have no labels, so give groups as one value for each curve.")
    if len(series) != count:
        raise ValueError(f"There are {count} curves, but groups has {len(series)} values.")
    return series


def _on_a_scale(series: "pd.Series", title: str | None) -> Groups:
    known = series.notna().to_numpy()
    clock = clock_of(series[known])
    numbers = as_points(series[known], "values of groups") + shift(clock)
    scale = ScalarMappable(Normalize(numbers.min(), numbers.max()), SEQUENTIAL)
    codes = np.full(len(series), _SHADES)
    codes[known] = np.rint(np.asarray(scale.norm(numbers)) * (_SHADES - 1))
    palette = to_rgba_array([*scale.cmap(np.linspace(0, 1, _SHADES)), MUTED])
    return Groups(codes, palette, (), title, scale, clock)

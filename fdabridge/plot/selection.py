"""Which components of a fit a plot shows, and what they are called."""

from numbers import Real

import numpy as np

from fdabridge._utils.checks import check_count
from fdabridge.pca import Decomposition
from fdabridge.plot.hints import AxesLike, Which


def chosen_components(fit: Decomposition, which: Which, default: int) -> list[int]:
    """Return positions, from a count or from components' numbers, which start at 1."""
    if which is None:
        return list(range(min(default, fit.n_components)))
    if isinstance(which, Real):
        numbers = list(range(1, check_count(which, "The number of components") + 1))
    else:
        numbers = [
            check_count(n, "A component's number (PC1 is 1)") for n in np.ravel(which).tolist()
        ]
    if not numbers or max(numbers) > fit.n_components:
        raise ValueError(
            f"The fit has components 1 to {fit.n_components}, but which is {which!r}. "
            "Choose among those, or fit more."
        )
    return [number - 1 for number in numbers]


def component_name(fit: Decomposition, position: int) -> str:
    """Name a component, with its share of the variance."""
    share = 100 * fit.variance_ratio[position]
    name = f"{'' if fit.rotation is None else 'Rotated '}PC{position + 1}"
    if not np.isfinite(share):
        return name
    return f"{name} ({share:.1f}%)" if share >= 0.1 else f"{name} ({share:.1g}%)"


def room_for(ax: AxesLike, panels_each: int, default: int) -> int:
    """Return how many components to show: as many as the user's axes hold, if any are given."""
    return default if ax is None else max(1, np.size(ax) // panels_each)


def titled(level: str, text: str) -> str:
    """Put the name of a level, if the fit has several, above a panel's title."""
    return f"{level}\n{text}" if level else text

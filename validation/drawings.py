"""Plots against R's, by the lines and points that they draw."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.comparison.measures import difference


def undrawn(axes: Any, theirs: FloatArray) -> float:
    """Return how far the worst of R's lines, as rows of (line, x, y), is from our nearest one."""
    import matplotlib.pyplot as plt

    panels = np.ravel(axes)
    ours = [line.get_xydata().T for panel in panels for line in panel.lines]
    plt.close(panels[0].figure)
    lines = (theirs[theirs[:, 0] == number, 1:].T for number in np.unique(theirs[:, 0]))
    return max(min(difference(np.interp(x, *line), y) for line in ours) for x, y in lines)

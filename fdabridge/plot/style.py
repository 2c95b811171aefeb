"""The look that all plots share. It is set on each figure, never through ``rcParams``."""

from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
BLUE, RED = PALETTE[:2]
INK = "#222222"
MUTED = "#999999"
# A second cue beside colour, for print in grey.
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", ":")
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
LINE_WIDTH = 1.6
BAND_ALPHA = 0.22
SMALL = "small"
_LATEX = {ord(sign): rf"\{sign}" for sign in "#$%&_{}"} | {
    ord(sign): rf"\text{name}{{}}"
    for sign, name in zip(
        "\\^~<>|", ("backslash", "asciicircum", "asciitilde", "less", "greater", "bar"), strict=True
    )
}


def colours(count: int) -> list[ColorType]:
    """Return a different colour for each of several groups."""
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    return list(colormaps["turbo"](np.linspace(0.05, 0.95, count)))


def colour_scale(values: ArrayLike, signed: bool = False) -> dict[str, Any]:
    """Return ``cmap`` and ``norm`` for values. A signed scale is white at zero."""
    finite = np.asarray(values)[np.isfinite(values)]
    if not finite.size:
        raise ValueError("There is nothing to plot: every value is missing.")
    if signed:
        reach = np.abs(finite).max() or 1.0
        return {"cmap": colormaps[DIVERGING], "norm": Normalize(-reach, reach)}
    return {"cmap": colormaps[SEQUENTIAL], "norm": Normalize(finite.min(), finite.max())}


def label_text(label: object) -> str:
    """Return a label as text. R's ids come as floats, and are shown as R shows them."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def literal(text: object) -> str:
    """Return a name from the data in a form that matplotlib does not read as mathematics."""
    text = label_text(text)
    if rcParams["text.usetex"]:
        return text.translate(_LATEX)
    return text.replace("$", r"\$") if rcParams["text.parse_math"] else text


def tidy(ax: Axes) -> None:
    """Give axes that we made our look. Axes that the user passes keep theirs."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL, length=3)
    ax.title.set_fontsize("medium")


def set_title(ax: Axes, text: str) -> None:
    """Title one panel, if there is a text. Any of it that is the user's must be `literal`."""
    if text:
        ax.set_title(text, fontsize="medium")


def zero_line(ax: Axes) -> None:
    """Draw a faint line at height zero, behind the data."""
    ax.axhline(0, color=MUTED, linewidth=0.6, zorder=0.5)

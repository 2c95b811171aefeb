"""How far two results are apart."""

from collections.abc import Sequence

import numpy as np

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data import Bivariate, FunctionalData
from fdabridge.spaces import Basis

#: For each of R's fields that holds components, the axis that counts them.
COMPONENT_AXES = dict.fromkeys(["components", "rotation", "basis"], 0) | dict.fromkeys(
    ["harmonics", "loadings", "scores", "coefs", "x", "u"], 1
)


def as_r_array(value: object) -> FloatArray:
    """Return the numbers of a result as R holds them: an ``fd`` has a column for each curve."""
    if isinstance(value, FunctionalData) and isinstance(value.space, Basis):
        return value.coefs.swapaxes(0, 1)
    plain = value.coefs if isinstance(value, FunctionalData | Bivariate) else value
    return as_float_array(plain, "A result")


def difference(ours: object, theirs: object, field: str = "", flip: bool = False) -> float:
    """Return the largest difference over R's largest entry; infinity if the shapes differ.

    In a ``field`` that holds components, each is measured on its own scale, and with ``flip`` under
    the sign that suits it.
    """
    axis = COMPONENT_AXES.get(field)
    found, expected = as_r_array(ours), as_r_array(theirs)
    if field == "x":
        # fdata2pc's x runs on to components that are rounding error, so R sends the first few.
        found = found[:, : expected.shape[1]]
    if np.squeeze(found).shape != np.squeeze(expected).shape:
        return np.inf
    found, expected = (
        side.reshape(1, -1)
        if axis is None
        else np.moveaxis(side, axis, 0).reshape(side.shape[axis], -1)
        for side in (found.reshape(expected.shape), expected)
    )
    if flip and axis is not None:
        found = found * np.where(np.vecdot(found, expected) < 0, -1, 1)[:, None]
    sizes = np.abs(expected).max(axis=1)
    worst = (np.abs(found - expected).max(axis=1) / np.where(sizes > 0, sizes, 1)).max()
    return np.inf if np.isnan(worst) else float(worst)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return an aligned table that is also Markdown."""
    cells = [
        [f"{c:.0e}" if isinstance(c, float) else str(c) for c in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)

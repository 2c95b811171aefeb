"""``fdSmooth``: what ``smooth.basis`` returns."""

from typing import Any

import numpy as np

from fdabridge.data import FunctionalData
from fdabridge.r.mapping.fd import read_fd, write_fd
from fdabridge.r.mapping.fields import Fields, optional
from fdabridge.r.mapping.notes import noted, noted_numbers
from fdabridge.r.mapping.dispatch import reads, writes
from fdabridge.r.origins import origin_as
from fdabridge.r.tree import Value, Vector, named_list, numeric
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, Grid


@reads("fdSmooth")
def read_smooth(value: Value) -> SmoothResult:
    """Turn an ``fdSmooth`` into ours. R does not store its lambda, which is then NaN."""
    fields = Fields(value, "fdSmooth")
    curves, df, source = read_fd(fields["fd"]), fields.vector("df"), None
    if fields.has("y") and fields.has("argvals"):
        points, values = fields.vector("argvals"), fields.array("y")
        values = values[None] if values.ndim == 1 else values.swapaxes(0, 1)
        if values.shape[:2] == (len(curves), len(points)):
            source = FunctionalData(values, points, curves.labels, names=curves.names)
    lam = noted_numbers(fields.value, "lambda")
    return SmoothResult(
        curves,
        (np.nan if fields.has("penmat") else 0.0) if lam is None else lam.item(),
        df.item() if len(df) == 1 else df,
        fields.array("gcv") if fields.has("gcv") else np.full(len(curves), np.nan),
        float(fields.vector("SSE").sum()),
        penalty=fields.array("penmat") if fields.has("penmat") else None,
        source=source,
    )


@writes(SmoothResult)
def write_smooth(result: SmoothResult) -> Any:
    """Turn ours into an ``fdSmooth``."""
    if not isinstance(result.data.space, Basis | Grid):
        return NotImplemented
    source: Any = result.source
    on_grid = isinstance(source, FunctionalData) and isinstance(source.space, Grid)
    fields: dict[str, Value] = {
        "fd": write_fd(result.data),
        "df": numeric(result.df),
        "gcv": numeric(result.gcv),
        "beta": None,
        "SSE": numeric(result.sse),
        "penmat": optional(result.penalty_matrix()),
        "y2cMap": optional(result.coefficient_map()),
        "argvals": numeric(source.space.points[:, None]) if on_grid else None,
        "y": numeric(source.array("conversion to R").swapaxes(0, 1)) if on_grid else None,
    }
    return noted(named_list(fields, ["fdSmooth"]), **{"lambda": numeric(result.lam)})

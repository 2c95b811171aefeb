"""``fdSmooth``: what ``smooth.basis`` returns."""

import numpy as np

from fdabridge.data import FunctionalData
from fdabridge.r.mapping.constrained import write_constrained
from fdabridge.r.mapping.dispatch import reads, writes
from fdabridge.r.mapping.fd import read_fd, write_fd
from fdabridge.r.mapping.fields import Fields, optional
from fdabridge.r.mapping.notes import noted_numbers
from fdabridge.r.results import FdSmooth
from fdabridge.r.tree import Value, Vector, named_list, numeric
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, Grid
from fdabridge.spaces.axis import as_points

_ARRAYS = ("argvals", "y", "beta", "y2cMap")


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
    # Format 1 noted lambda. Since then it is in the state, which an edit in R makes void.
    lam = noted_numbers(fields.value, "lambda")
    result = SmoothResult(
        curves,
        (np.nan if fields.has("penmat") else 0.0) if lam is None else lam.item(),
        df.item() if len(df) == 1 else df,
        fields.array("gcv") if fields.has("gcv") else np.full(len(curves), np.nan),
        float(fields.vector("SSE").sum()),
        penalty=fields.array("penmat") if fields.has("penmat") else None,
        source=source,
    )
    return FdSmooth.of(result, **{name: fields.array(name) for name in _ARRAYS if fields.has(name)})


@writes(SmoothResult)
def write_smooth(result: SmoothResult) -> Vector:
    """Turn ours into an ``fdSmooth``, or decline if the curves are not in one basis."""
    if result.constraint:
        return write_constrained(result)
    if not isinstance(result.data.space, Basis | Grid):
        return NotImplemented
    smooth = FdSmooth.of(result)
    points = None if smooth.argvals is None else as_points(smooth.argvals)
    fields: dict[str, Value] = {
        "fd": write_fd(smooth.data),
        "df": numeric(smooth.df),
        "gcv": numeric(smooth.gcv),
        "beta": optional(smooth.beta),
        "SSE": numeric(smooth.sse),
        "penmat": optional(smooth.penmat),
        "y2cMap": optional(smooth.y2cMap),
        "argvals": None if points is None else numeric(points.reshape(len(points), -1)),
        "y": optional(smooth.y),
    }
    return named_list(fields, ["fdSmooth"])

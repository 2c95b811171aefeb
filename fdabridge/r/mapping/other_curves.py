"""The curves of rainbow and ftsa (``fds``), roahd (``fData``) and tf (``tfd``)."""

import warnings
from typing import Any

import numpy as np

from fdabridge._utils.checks import as_float_array, brief
from fdabridge.data import FunctionalData, Names
from fdabridge.data.irregular import IrregularData
from fdabridge.r.mapping.dispatch import reads
from fdabridge.r.mapping.fdata import read_axis
from fdabridge.r.mapping.fields import Fields, as_floats, element, elements, string, text
from fdabridge.r.mapping.irregular import read_subjects
from fdabridge.r.mapping.naming import numbered
from fdabridge.r.mapping.variables import join, stacked
from fdabridge.r.tree import (
    NA_REAL,
    NUMBERS,
    Value,
    Vector,
    describe,
    label_texts,
    named_list,
    numeric,
)
from fdabridge.spaces import Grid

# A first step that differs from the mean one by more than this share is not rounding.
_UNEVEN = 0.05


@reads("fds", "fts", "sfts")
def read_fds(value: Value) -> FunctionalData:
    """Read rainbow's curves, which are the columns of ``y``."""
    fields = Fields(value, "fds")
    values = fields.array("y", (1, 2))
    values = values.reshape(len(values), -1).T
    grid = read_axis(fields, fields["x"], values.shape[1])
    names = Names(string(fields["xname"]) or None, string(fields["yname"]) or None)
    return FunctionalData(values, grid, fields.dimnames("y", 1), names=names, copy=False)


def as_fts(curves: FunctionalData, start: float = 1, frequency: float = 1) -> Vector:
    """Mark curves to go to R as a functional time series, which rainbow and ftsa take.

    Parameters
    ----------
    curves : FunctionalData
        One variable on a grid, in order of time. Their labels name the columns.
    start : float
        The time of the first curve.
    frequency : float
        How many curves there are in a unit of time.

    Returns
    -------
    R value
        An ``fts``, which is also an ``fds``, for `write_rds` or `to_r`.
    """
    one = isinstance(curves, FunctionalData) and curves.coefs.ndim == 2 and len(curves)
    if not (one and isinstance(curves.space, Grid)):
        raise ValueError(
            f"An fts holds one variable on a grid, not {brief(curves)}. Use .variable(name) and "
            ".to(points), and read a table with from_pandas."
        )
    start, frequency = as_float_array([start, frequency], "start and frequency")
    if not (np.isfinite(start) and 0 < frequency < np.inf):
        raise ValueError(f"start must be finite and frequency positive, not {start}, {frequency}.")
    times = start + np.arange(len(curves)) / frequency
    time = numeric(times)
    time.attributes |= {"tsp": numeric([start, times[-1], frequency]), "class": text("ts")}
    # ftsa reads the times from the names of the columns, so there must be some.
    labels = label_texts(curves.labels) or [f"{one:.15g}" for one in times]
    rows = [f"{point:.15g}" for point in curves.points]
    fields: dict[str, Value] = {
        "x": numeric(curves.points),
        "y": numeric(curves.array("conversion to R").T, dimnames=[rows, labels]),
        "time": time,
        "xname": text(curves.names.argument or ""),
        "yname": text(curves.names.value or ""),
    }
    return named_list(fields, ["fts", "fds"])


@reads("fData")
def read_roahd(value: Value) -> FunctionalData:
    """Read roahd's curves. It keeps only the ends of their grid, which it takes to be even."""
    fields = Fields(value, "fData")
    values = np.atleast_2d(fields.array("values", (1, 2)))
    points = np.linspace(fields.number("t0"), fields.number("tP"), values.shape[1])
    if len(points) > 1 and fields.has("h"):
        step = points[1] - points[0]
        if abs(fields.number("h") - step) > _UNEVEN * abs(step):
            warnings.warn(
                "This fData was made from an uneven grid, which roahd did not keep. As in roahd, "
                "its points are even. Give the true ones: .with_coefs(curves.coefs, points).",
                stacklevel=2,
            )
    labels = fields.dimnames("values", 0) if len(values) > 1 else None
    return FunctionalData(values, points, labels, copy=False)


@reads("mfData")
def read_roahd_variables(value: Value) -> Any:
    """Read roahd's several variables, which share one grid."""
    listed = Fields(Fields(value, "mfData")["fDList"], "mfData's $fDList").value
    parts, names = [read_roahd(part) for part in elements(listed)], listed.names
    joined = join(parts, names)
    if joined is NotImplemented or any(part.space != parts[0].space for part in parts):
        return joined
    chosen = names and all(names) and names != numbered("", len(parts))
    return stacked(joined, Names(variables=joined.names.variables if chosen else None))


@reads("tfd_reg")
def read_tfd(value: Value) -> FunctionalData | IrregularData:
    """Read tf's curves on one grid. A missing curve is NULL, and becomes a row of NA."""
    source = Fields(value, "tfd").value
    about, curves = Fields(named_list(source.attributes), "tfd"), elements(source)
    points = (*elements(about["arg"]), about["arg"])[0]
    if not (curves and isinstance(points, Vector)):
        return NotImplemented
    values = np.full((len(curves), len(points.values)), NA_REAL)
    for row, curve in zip(values, curves, strict=True):
        if isinstance(curve, Vector) and curve.kind in NUMBERS and curve.shape in (row.shape, (1,)):
            row[:] = as_floats(curve)
        elif curve is not None:
            raise about.error(f"it has {len(row)} points, but a curve is {describe(curve)}")
    grid = read_axis(about, points, values.shape[1], about["domain"])
    return FunctionalData(values, grid, _tf_labels(source), copy=False)


@reads("tfd_irreg")
def read_irregular_tfd(value: Value) -> IrregularData:
    """Read tf's curves at their own points. Older versions call the values ``data``."""
    source = Fields(value, "tfd").value
    curves, about = elements(source), Fields(named_list(source.attributes), "tfd")
    times = Vector("list", [element(curve, "arg") for curve in curves])
    values = Vector("list", [element(own, "value") or element(own, "data") for own in curves])
    return read_subjects(values, times, _tf_labels(source), about.vector("domain"))


def _tf_labels(source: Vector) -> list[str | None] | None:
    return source.names if any(source.names or ()) else None

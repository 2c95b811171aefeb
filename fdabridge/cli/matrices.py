"""Curves from an R matrix, which does not say which way round it is."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

import fdabridge as fb
from fdabridge._utils.checks import FloatArray
from fdabridge.cli.paths import Entry, children
from fdabridge.interop.advice import Choice, Remedy, UnclearTable, describe_sample
from fdabridge.interop.points import is_monotonic
from fdabridge.r.mapping import from_tree
from fdabridge.r.tree import NUMBERS, Vector


def read_matrix(entry: Entry, options: Choice) -> fb.FunctionalData:
    """Read it as a table of its dimnames. A third axis holds variables, as in fda."""
    if entry.parent and entry.parent.is_frame:
        options = options | {"layout": options["layout"] or "rows"}
        return _read(entry, options)
    beside = [] if options["points"] is not None else _points_beside(entry, options)
    try:
        data = _read(entry, options)
    except UnclearTable as error:
        error.reason = (
            f"It is unclear where the curves and points of {entry.path or 'this matrix'} are."
        )
        error.remedies[:0] = beside
        raise
    if (
        beside
        and not options["layout"]
        and np.array_equal(data.points, np.arange(data.shape[1]) + 1)
    ):
        layout = "rows" if len(data) == entry.value.shape[0] else "columns"  # type: ignore[union-attr]
        remedies = [*beside, Remedy({"layout": layout}, describe_sample(data))]
        raise UnclearTable(f"The points of {entry.path} may lie beside it.", remedies=remedies)
    return data


def _read(entry: Entry, options: Choice) -> fb.FunctionalData:
    value = entry.value
    assert isinstance(value, Vector)
    flat: FloatArray = np.ma.asarray(from_tree(Vector(value.kind, value.values)), float)
    values = np.asarray(np.ma.filled(flat, np.nan), np.float64)
    values = np.atleast_3d(values.reshape(value.shape, order="F"))
    rows, columns, *variables = value.dimnames
    index = pd.Index(rows or range(1, len(values) + 1))
    header = columns or [f"V{at + 1}" for at in range(values.shape[1])]
    if columns is None and options["layout"] == "rows":
        header = list(map(str, range(1, values.shape[1] + 1)))
    first, *rest = (
        fb.from_pandas(pd.DataFrame(values[..., at], index, header), **options)
        for at in range(values.shape[2])
    )
    if not rest:
        return first
    names = first.names._replace(variables=tuple(variables[0]) if variables[0] else None)
    coefs = np.stack([one.coefs for one in (first, *rest)], axis=-1)
    return fb.FunctionalData(coefs, first.space, first.labels, names=names, copy=False)


def _points_beside(entry: Entry, options: Choice) -> list[Remedy]:
    """Return the readings in which a sorted vector of the same list holds the points."""
    remedies = []
    for other in children(entry.parent) if entry.parent else ():
        value = other.value
        if not (isinstance(value, Vector) and value.kind in NUMBERS and not other.is_array):
            continue
        for layout, count in zip(("columns", "rows"), entry.value.shape, strict=False):  # type: ignore[union-attr]
            if len(value.values) == count and is_monotonic(value.values):
                points: Any = np.ravel(from_tree(value))
                with suppress(ValueError):
                    data = _read(entry, options | {"layout": layout, "points": points})
                    chosen = {"layout": layout, "points": other.path}
                    remedies.append(Remedy(chosen, describe_sample(data)))
    return remedies[:2]

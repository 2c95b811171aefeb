"""``fdata`` and ``fdata2d``: values on a grid. Both sides have a row for each curve."""

from typing import Any

from fdabridge._utils.checks import brief
from fdabridge.data import FunctionalData
from fdabridge.r.mapping.dispatch import reads
from fdabridge.r.mapping.fields import Fields, as_floats, elements, text
from fdabridge.r.mapping.naming import (
    note_labels,
    note_names,
    noted_labels,
    numbered,
    read_fdata_names,
)
from fdabridge.r.mapping.notes import grid_note, note, noted, read_grid
from fdabridge.r.origins import origin_as
from fdabridge.r.tree import (
    NUMBERS,
    Value,
    Vector,
    character,
    describe,
    label_texts,
    named_list,
    numeric,
)
from fdabridge.spaces import Grid, ProductGrid


@reads("fdata")
def read_fdata(value: Value) -> FunctionalData:
    """Turn an ``fdata`` into curves, or an ``fdata2d`` into surfaces."""
    fields = Fields(value, "fdata")
    values, labels = _read_values(fields)
    space: Grid | ProductGrid
    if values.ndim == 2:
        space = read_axis(fields, fields["argvals"], values.shape[1], fields["rangeval"])
    else:
        points, limits = ([*elements(fields[name]), None, None] for name in ("argvals", "rangeval"))
        space = ProductGrid(
            read_axis(fields, points[0], values.shape[1], limits[0]),
            read_axis(fields, points[1], values.shape[2], limits[1], "second_grid"),
        )
    labels, names = noted_labels(fields.value, labels), read_fdata_names(fields)
    return FunctionalData(values, space, labels, names=names, copy=False)


def _read_values(fields: Fields) -> tuple[Any, list[Any] | None]:
    values = fields.array("data", (1, 2, 3))
    return (values[None], None) if values.ndim == 1 else (values, fields.dimnames("data", 0))


def read_axis(
    fields: Fields, points: Value, size: int, limits: Value = None, noted_as: str = "grid"
) -> Grid:
    """Read the points of one axis, which must be ``size`` numbers or dates."""
    if not (isinstance(points, Vector) and points.kind in NUMBERS and len(points.values) == size):
        raise fields.error(f"its curves have {size} values, at the points {describe(points)}")
    ends = None
    if isinstance(limits, Vector) and limits.kind in NUMBERS and limits.shape == (2,):
        ends = as_floats(limits)
    return read_grid(as_floats(points).ravel(), note(fields.value, noted_as), ends, points)


def write_fdata(curves: FunctionalData) -> Vector:
    """Turn one variable on a grid into an ``fdata``, or on a product grid into an ``fdata2d``."""
    if origin := origin_as(curves, "fdata"):
        return origin
    space, names = curves.space, curves.names
    values, labels = curves.array("conversion to R"), label_texts(curves.labels)
    main, ylab = text(names.title or "fdataobj"), text(names.value or "X(t)")
    if isinstance(space, ProductGrid):
        axes = {"s": space.first, "t": space.second}
        xlab = text(names.argument) if names.argument else character(numbered("argvals ", 2))
        fields: dict[str, Value] = {
            "data": numeric(values.reshape(-1, *space.shape), dimnames=[labels, None, None]),
            "argvals": named_list({name: numeric(axis.points) for name, axis in axes.items()}),
            "rangeval": named_list({name: numeric(axis.limits) for name, axis in axes.items()}),
            "names": named_list({"xlab": xlab, "ylab": ylab, "main": main}),
        }
        result = named_list(fields, ["fdata", "fdata2d"])
        noted(result, grid=grid_note(space.first), second_grid=grid_note(space.second))
    elif isinstance(space, Grid):
        fields = {
            "data": numeric(values, dimnames=[labels, None]),
            "argvals": numeric(space.points),
            "rangeval": numeric(space.limits),
            "names": named_list({"main": main, "xlab": text(names.argument or "t"), "ylab": ylab}),
        }
        result = noted(named_list(fields, ["fdata"]), grid=grid_note(space))
    else:
        raise ValueError(f"An fdata holds values on a grid, not {brief(curves)}. Use .to(points).")
    return note_names(note_labels(result, curves.labels), names, read_fdata_names)

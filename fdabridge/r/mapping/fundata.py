"""The S4 classes of the package funData. Their slots are the tree's attributes."""

from fdabridge._utils.checks import brief
from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData
from fdabridge.data.hints import Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.r.mapping.dispatch import reads
from fdabridge.r.mapping.fdata import read_axis
from fdabridge.r.mapping.fields import Fields, elements, text
from fdabridge.r.mapping.irregular import by_subject, read_subjects
from fdabridge.r.mapping.variables import join
from fdabridge.r.serialize import format as f
from fdabridge.r.tree import Opaque, Value, Vector, character, label_texts, named_list, numeric
from fdabridge.spaces import Grid, ProductGrid


def _slots(value: Value, kind: str) -> Fields:
    return Fields(named_list({} if value is None else value.attributes), kind)


@reads("funData")
def read_fundata(value: Value) -> FunctionalData | IrregularData:
    """Read curves or images, and decline functions of three or more arguments."""
    slots = _slots(value, "funData")
    axes = elements(slots["argvals"])
    if len(axes) > 2:
        return NotImplemented
    values = slots.array("X", (len(axes) + 1,))
    grids = [
        read_axis(slots, axis, size) for axis, size in zip(axes, values.shape[1:], strict=True)
    ]
    if not grids:
        raise slots.error("it has no argvals")
    space = grids[0] if len(grids) == 1 else ProductGrid(*grids)
    return FunctionalData(values, space, slots.dimnames("X", 0), copy=False)


@reads("irregFunData")
def read_irregular_fundata(value: Value) -> IrregularData:
    """Read subjects at their own times."""
    slots = _slots(value, "irregFunData")
    return read_subjects(slots["X"], slots["argvals"])


@reads("multiFunData")
def read_multi_fundata(value: Value) -> Sample:
    """Read several variables as combined data."""
    names = Fields(value, "multiFunData").value.names
    parts = [read_fundata(part) for part in elements(value)]
    return NotImplemented if any(part is NotImplemented for part in parts) else join(parts, names)


def _class(name: str) -> Vector:
    return Vector("character", [name], {"package": text("funData")})


def _instance(name: str, argvals: Vector, values: Vector) -> Opaque:
    flags = f.S4 | f.IS_OBJECT | f.HAS_ATTRIBUTES | f.IS_S4
    return Opaque("S4", [], {"argvals": argvals, "X": values, "class": _class(name)}, flags)


def as_fundata(curves: FunctionalData | IrregularData | CombinedData) -> Vector | Opaque:
    """Mark curves to go to R as an object of the package funData, which MFPCA takes.

    Parameters
    ----------
    curves : FunctionalData or IrregularData
        Curves or images on a grid, several variables of those, or one irregular variable.

    Returns
    -------
    R value
        A ``funData``, ``multiFunData`` or ``irregFunData``, for `write_rds` or `to_r`.
    """
    if isinstance(curves, IrregularData):
        times, values = (by_subject(curves, flat) for flat in (curves.points, curves.values))
        return _instance("irregFunData", times, values)
    if not isinstance(curves, FunctionalData):
        raise ValueError(
            f"funData has no class for {brief(curves)}: it takes curves on grids, or one irregular "
            "variable. Pass the variables one at a time, and read a table with from_pandas."
        )
    if curves.n_variables > 1 or curves.coefs.ndim == 3 or curves.names.variables:
        parts = [as_fundata(curves.variable(index)) for index in range(curves.n_variables)]
        names = {"names": character(curves.names.variables)} if curves.names.variables else {}
        return Vector("list", parts, {**names, "class": _class("multiFunData")}, s4=True)
    space = curves.space
    if not isinstance(space, Grid | ProductGrid):
        raise ValueError(f"A funData holds values on a grid, not {brief(curves)}. Use .to(points).")
    axes = [space] if isinstance(space, Grid) else [space.first, space.second]
    array = curves.array("conversion to R").reshape(len(curves), *space.value_shape)
    values = numeric(array, dimnames=[label_texts(curves.labels), *[None] * len(axes)])
    return _instance("funData", Vector("list", [numeric(axis.points) for axis in axes]), values)

"""The R class for curves in each kind of space, and our own for those that R has none for."""

from typing import Any

import numpy as np

from fdabridge.data import FunctionalData, Names
from fdabridge.data.irregular import IrregularData
from fdabridge.r.mapping.fd import read_fd, write_fd
from fdabridge.r.mapping.fdata import read_fdata, read_mfdata, write_fdata, write_mfdata
from fdabridge.r.mapping.fields import Fields, as_floats, elements, flag
from fdabridge.r.mapping.naming import note_names, with_noted_names
from fdabridge.r.mapping.notes import clock_note, note, noted, read_clock
from fdabridge.r.tree import Value, Vector, character, label_texts, named_list, numeric
from fdabridge.spaces import Basis, Grid, ProductGrid

MESH, IRREGULAR = "fdabridge.mesh", "fdabridge.irregular"


def write_curves(curves: FunctionalData) -> Vector:
    """Turn curves into an ``fd``, ``fdata``, ``mfdata``, or a list for functions on a mesh."""
    space: Any = curves.space
    if isinstance(space, Basis):
        return write_fd(curves)
    if isinstance(space, Grid | ProductGrid):
        return write_mfdata(curves) if curves.coefs.ndim == 3 else write_fdata(curves)
    axes = [label_texts(curves.labels), *[None] * (curves.coefs.ndim - 1)]
    fields: dict[str, Value] = {
        "data": numeric(curves.array("conversion to R"), dimnames=axes),
        "nodes": numeric(space.vertices),
        "triangles": numeric(space.triangles + 1, "integer"),
        "lumped": flag(space.lumped),
    }
    return note_names(named_list(fields, [MESH, "list"]), curves.names, lambda _: Names())


def read_curves(value: Value) -> FunctionalData:
    """Read whatever `write_curves` writes."""
    classes = () if value is None else value.classes
    readers = {"fdata": read_fdata, "mfdata": read_mfdata, MESH: read_mesh_data}
    return next((readers[name] for name in classes if name in readers), read_fd)(value)


def read_mesh_data(value: Value) -> FunctionalData:
    """Read functions on a mesh."""
    from fdabridge.spaces.mesh import Mesh

    fields = Fields(value, MESH)
    mesh = Mesh(fields.array("nodes"), fields.array("triangles") - 1, bool(fields.number("lumped")))
    names = with_noted_names(Names(), fields.value)
    return FunctionalData(fields.array("data"), mesh, fields.dimnames("data", 0), names=names)


def write_irregular(data: IrregularData) -> Vector:
    """Turn irregular data into the lists ``Ly`` and ``Lt`` that fdapace takes."""
    ids: dict[str, Value] = {"names": character(label_texts(data.labels) or ())}
    fields: dict[str, Value] = {
        name: Vector("list", [numeric(own) for own in np.split(flat, data.offsets[1:-1])], ids)
        for name, flat in (("Ly", data.values), ("Lt", data.points))
    }
    result = named_list(fields | {"rangeval": numeric(data.domain)}, [IRREGULAR, "list"])
    return note_names(noted(result, clock=clock_note(data.clock)), data.names, lambda _: Names())


def read_irregular(value: Value) -> IrregularData:
    """Read what `write_irregular` writes."""
    fields = Fields(value, IRREGULAR)
    subjects = Fields(fields["Ly"], "Ly").value
    values: list[Any]
    times: list[Any]
    values, times = (
        [as_floats(own) if isinstance(own, Vector) else [] for own in elements(fields[name])]
        for name in ("Ly", "Lt")
    )
    ends = fields.vector("rangeval")
    domain = ends if len(ends) == 2 and ends[0] < ends[1] else None
    data = IrregularData.from_lists(values, times, subjects.names, domain=domain)
    data = data.replace(names=with_noted_names(Names(), fields.value))
    return data.with_clock(read_clock(note(fields.value, "clock")))

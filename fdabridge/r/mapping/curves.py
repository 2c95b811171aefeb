"""The R class for curves in each kind of space, and our own for those that R has none for."""

from fdabridge.data import FunctionalData, Names
from fdabridge.r.mapping.dispatch import READERS, reads, writes
from fdabridge.r.mapping.fd import read_fd, write_fd
from fdabridge.r.mapping.fdata import write_fdata
from fdabridge.r.mapping.fields import Fields, flag
from fdabridge.r.mapping.naming import note_labels, note_names, noted_labels, with_noted_names
from fdabridge.r.mapping.variables import write_combined, write_mfdata
from fdabridge.r.tree import Value, Vector, label_texts, named_list, numeric
from fdabridge.spaces import Basis, DirectSum, Grid, ProductGrid
from fdabridge.spaces.mesh import Mesh

MESH = "fdabridge.mesh"


@writes(FunctionalData)
def write_curves(curves: FunctionalData) -> Vector:
    """Turn curves into an ``fd``, ``fdata`` or ``mfdata``, or a list of our own."""
    match curves.space:
        case Basis():
            return write_fd(curves)
        case Grid() | ProductGrid():
            return write_mfdata(curves) if curves.coefs.ndim == 3 else write_fdata(curves)
        case DirectSum():
            return write_combined(curves)
        case Mesh() as mesh:
            return _write_mesh_data(curves, mesh)
    return NotImplemented


def read_curves(value: Value) -> FunctionalData:
    """Read a field that must be whole curves."""
    classes = () if value is None else value.classes
    curves = next((READERS[name] for name in classes if name in READERS), read_fd)(value)
    if not isinstance(curves, FunctionalData):
        raise ValueError(f"An R {classes[0]} stands where curves must be.")
    return curves


def _write_mesh_data(curves: FunctionalData, mesh: Mesh) -> Vector:
    axes = [label_texts(curves.labels), *[None] * (curves.coefs.ndim - 1)]
    fields: dict[str, Value] = {
        "data": numeric(curves.array("conversion to R"), dimnames=axes),
        "nodes": numeric(mesh.vertices),
        "triangles": numeric(mesh.triangles + 1, "integer"),
        "lumped": flag(mesh.lumped),
    }
    if curves.coefs.ndim == 3 and curves.names.variables:
        fields["data"] = numeric(curves.coefs, dimnames=[*axes[:2], curves.names.variables])
    result = note_labels(named_list(fields, [MESH, "list"]), curves.labels)
    return note_names(result, curves.names, lambda _: Names())


@reads(MESH)
def read_mesh_data(value: Value) -> FunctionalData:
    """Read functions on a mesh."""
    fields = Fields(value, MESH)
    mesh = Mesh(fields.array("nodes"), fields.array("triangles") - 1, bool(fields.number("lumped")))
    variables = tuple(map(str, fields.dimnames("data", 2) or ())) or None
    names = with_noted_names(Names(variables=variables), fields.value)
    labels = noted_labels(fields.value, fields.dimnames("data", 0))
    return FunctionalData(fields.array("data"), mesh, labels, names=names, copy=False)

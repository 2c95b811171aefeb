"""``fd``: curves in a basis. R has a column for each curve, where we have a row."""

import numpy as np

from fdabridge.data import FunctionalData
from fdabridge.r.mapping.bases import carrier, read_basis, write_basis
from fdabridge.r.mapping.dispatch import reads
from fdabridge.r.mapping.fields import Fields
from fdabridge.r.mapping.naming import (
    note_labels,
    note_names,
    noted_labels,
    numbered,
    read_fdnames,
    variable_texts,
    write_fdnames,
)
from fdabridge.r.origins import origin_as
from fdabridge.r.tree import Value, Vector, label_texts, named_list, numeric


@reads("fd")
def read_fd(value: Value) -> FunctionalData:
    """Turn an ``fd`` into curves."""
    fields = Fields(value, "fd")
    basis = read_basis(fields["basis"])
    coefs = fields.array("coefs", (1, 2, 3))
    if len(coefs) != basis.size:
        raise fields.error(f"$coefs has {len(coefs)} rows, but {basis!r} has size {basis.size}")
    coefs = coefs[None] if coefs.ndim == 1 else np.swapaxes(coefs, 0, 1)
    labels, names = read_fdnames(fields, coefs.shape)
    labels = noted_labels(fields.value, labels)
    return FunctionalData(coefs, basis, labels, names=names, copy=False)


def write_fd(curves: FunctionalData) -> Vector:
    """Turn curves into an ``fd``. Those on a grid get a polygonal basis."""
    if origin := origin_as(curves, "fd"):
        return origin
    basis = write_basis(carrier(curves.space))
    coefs = curves.array("conversion to R")
    labels = label_texts(curves.labels) or numbered("reps ", len(coefs))
    variables = coefs.shape[2] if coefs.ndim == 3 else None
    axes = [None, labels, *([] if variables is None else [variable_texts(curves.names, variables)])]
    fields: dict[str, Value] = {
        "coefs": numeric(np.swapaxes(coefs, 0, 1), dimnames=axes),
        "basis": basis,
        "fdnames": write_fdnames(labels, curves.names, variables),
    }
    result = note_labels(named_list(fields, ["fd"]), curves.labels)
    return note_names(result, curves.names, lambda new: read_fdnames(new, coefs.shape)[1])

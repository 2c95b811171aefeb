"""``bifd``: functions of two arguments."""

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import Bivariate, Names
from fdabridge.r.mapping.bases import carrier, read_basis, write_basis
from fdabridge.r.mapping.dispatch import reads, writes
from fdabridge.r.mapping.fields import Fields, flag, text
from fdabridge.r.mapping.naming import note_names, with_noted_names
from fdabridge.r.mapping.notes import note, noted
from fdabridge.r.tree import Value, Vector, named_list, numeric
from fdabridge.spaces import Basis, Grid


@reads("bifd")
def read_bifd(value: Value) -> Bivariate:
    """Turn a ``bifd`` into a function of two arguments. Further axes stay as R has them."""
    fields = Fields(value, "bifd")
    coefs = fields.array("coefs", (2, 3, 4))
    count = int(np.sqrt(2 * coefs.shape[-1]))
    if note(fields.value, "pairs") and coefs.shape[2:] == (1, count * (count + 1) // 2):
        rows, columns = np.tril_indices(count)
        pairs, coefs = coefs[:, :, 0], np.empty((*coefs.shape[:2], count, count))
        coefs[:, :, columns, rows] = pairs.swapaxes(0, 1)
        coefs[:, :, rows, columns] = pairs
    bases = read_basis(fields["sbasis"]), read_basis(fields["tbasis"])
    return Bivariate(coefs, *bases, with_noted_names(Names(), fields.value))


def by_pairs(coefs: FloatArray) -> FloatArray:
    """Lay out the covariances of several variables as ``var.fd`` does."""
    return coefs[:, :, *np.tril_indices(coefs.shape[2])][:, :, None]


@writes(Bivariate)
def write_bifd(surface: Bivariate) -> Vector:
    """Build a ``bifd``. The covariances of several variables go by pairs, as from ``var.fd``."""
    if not all(isinstance(space, Basis | Grid) for space in (surface.first, surface.second)):
        return NotImplemented
    coefs, names = surface.coefs, surface.names
    paired = coefs.ndim == 4 and np.array_equal(coefs, coefs.transpose(1, 0, 3, 2))
    argument = text(names.argument or "time")
    fields: dict[str, Value] = {
        "coefs": numeric(by_pairs(coefs) if paired else coefs),
        "sbasis": write_basis(carrier(surface.first)),
        "tbasis": write_basis(carrier(surface.second)),
        "bifdnames": Vector(
            "list", [argument, argument, text("reps"), text(names.value or "values")]
        ),
    }
    result = noted(named_list(fields, ["bifd"]), pairs=flag(True) if paired else None)
    return note_names(result, names, lambda _: Names())

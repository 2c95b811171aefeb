"""Which reader takes each R class, and which writer each of our types."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from fdabridge.data import Bivariate, FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.pca import Decomposition
from fdabridge.r.mapping import bases, bifd, curves, fd, fdata, fdata_comp, operators, pca_fd
from fdabridge.r.mapping.smooths import read_smooth, write_smooth
from fdabridge.r.objects import FdPar, RBacked
from fdabridge.r.plain import read_plain, write_plain
from fdabridge.r.tree import Opaque, Value, Vector
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, DifferentialOperator

# Lists that nest deeper than this stay opaque, so that Python's stack is never the limit.
DEEPEST_CONVERTED = 100

READERS: dict[str, Callable[[Value], Any]] = {
    "basisfd": bases.read_basis,
    "fd": fd.read_fd,
    "Lfd": operators.read_operator,
    "fdPar": operators.read_parameter,
    "bifd": bifd.read_bifd,
    "fdSmooth": read_smooth,
    "pca.fd": pca_fd.read_pca,
    "fdata": fdata.read_fdata,
    "mfdata": fdata.read_mfdata,
    "fdata.comp": fdata_comp.read_comp,
    pca_fd.OTHER_FIT: pca_fd.read_pca,
    curves.MESH: curves.read_mesh_data,
    curves.IRREGULAR: curves.read_irregular,
}


def _write_fit(fit: Decomposition) -> Vector:
    return fdata_comp.restored_comp(fit) or pca_fd.write_pca(fit)


_WRITERS: dict[type, Callable[[Any], Value]] = {
    RBacked: lambda obj: obj.r_tree(),
    Basis: bases.write_basis,
    FunctionalData: curves.write_curves,
    IrregularData: curves.write_irregular,
    DifferentialOperator: operators.write_operator,
    FdPar: operators.write_parameter,
    Bivariate: bifd.write_bifd,
    SmoothResult: write_smooth,
    Decomposition: _write_fit,
}
OUR_TYPES = tuple(_WRITERS)


def from_tree(value: Value, nested: bool = False, depth: int = 0) -> Any:
    """Return the Python object for an R value.

    A malformed object is an error, unless it is ``nested`` among others that it must not hold up.
    """
    if isinstance(value, Vector) and value.kind == "list":
        if depth > DEEPEST_CONVERTED:
            return Opaque("list", value, value.attributes)
        read = next((READERS[name] for name in value.classes if name in READERS), None)
        try:
            if read and (result := read(value)) is not NotImplemented:
                return result
        except ValueError as error:
            if not nested:
                raise
            warnings.warn(f"An R {value.classes[0]} stays a plain list: {error}", stacklevel=2)
    return read_plain(value, partial(from_tree, nested=True, depth=depth + 1))


def to_tree(obj: Any) -> Value:
    """Return the R value for one of our objects, a fitted estimator, or plain data."""
    if not isinstance(obj, RBacked | fdata_comp.FdataComp) and hasattr(type(obj), "decomposition_"):
        obj = obj.decomposition_
    for kind, write in _WRITERS.items():
        if isinstance(obj, kind):
            return write(obj)
    return write_plain(obj, to_tree)

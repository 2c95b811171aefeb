"""The checks of observations, masks and forward operators."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import BoolArray, FloatArray, Matrix, as_float_array
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge._utils.hints import LabelArray
from fdabridge.data import FunctionalData
from fdabridge.data.labels import Names, as_labels
from fdabridge.spaces.mesh import Mesh

#: None for observation at the nodes, one matrix, or a list of one for each subject.
Operators: TypeAlias = Any


class Observations(NamedTuple):
    """What was measured."""

    #: (subjects, sensors).
    values: FloatArray
    labels: LabelArray | None
    names: Names


def as_observations(data: Any, mesh: Mesh) -> Observations:
    """Read an array, a table, or functions on the mesh."""
    data, names = as_pandas(data), Names()
    labels = data.index if is_table(data) else None
    if hasattr(data, "dims") and data.dims:
        labels = data.indexes.get(data.dims[0])
    if isinstance(data, FunctionalData):
        if not mesh.matches(data.space):
            raise ValueError(
                f"The functions are on {data.space!r}, and the fit on another, {mesh!r}."
            )
        data, labels, names = data.array("MeshFPCA"), data.labels, data.names
    if is_lazy(data):
        raise ValueError("MeshFPCA cannot run lazily. If the array fits in memory, .compute() it.")
    values = as_float_array(data, "The observations")
    if values.ndim != 2 or not values.size:
        raise ValueError(f"The observations must be (subjects, sensors), not {values.shape}.")
    return Observations(values, as_labels(labels, len(values)), names)


def as_mask(mask: ArrayLike | None, mesh: Mesh) -> BoolArray:
    """Return whether each node is left out, from booleans or from the nodes' indices."""
    given, masked = np.asarray([] if mask is None else mask), np.zeros(mesh.size, bool)
    if given.dtype == bool and given.shape == masked.shape:
        return given.copy()
    indices = given.dtype.kind in "iu" and given.ndim == 1 and len(np.unique(given)) == len(given)
    if given.size and not (indices and given.min() >= 0 and given.max() < mesh.size):
        raise ValueError(
            f"mask must be {mesh.size} booleans, True for the nodes to leave out, or those nodes' "
            "distinct indices."
        )
    masked[given.astype(np.intp)] = True
    return masked


def without_masked(values: FloatArray, masked: BoolArray | None) -> FloatArray:
    """Put 0 at masked nodes, and refuse NaN and infinity anywhere else."""
    if masked is not None and masked.any():
        values = np.where(masked, 0.0, values)
    if not np.isfinite(values).all():
        subject, sensor = np.argwhere(~np.isfinite(values))[0]
        remedy = "" if masked is None else " Leave that node out for all subjects, with mask=."
        raise ValueError(f"Subject {subject} has NaN or infinity at sensor {sensor}.{remedy}")
    return values


def as_operators(
    forward: Matrix | Sequence[Matrix], shape: tuple[int, ...], mesh: Mesh
) -> Operators:
    """Return None for direct observation, one matrix, or a list of one for each subject."""
    if forward is None:
        if shape[1] != mesh.size:
            raise ValueError(
                f"The observations have shape {shape}, but {mesh!r} needs (subjects, {mesh.size}). "
                "If the columns are sensors, give the forward operator."
            )
        return None
    listed = isinstance(forward, Sequence) and len(forward) and len(np.shape(forward[0])) == 2
    if not (listed or getattr(forward, "ndim", 2) == 3):
        return _operator(forward, (shape[1], mesh.size), "The forward operator")
    if len(forward) != shape[0]:
        raise ValueError(f"There are {shape[0]} subjects, but {len(forward)} forward operators.")
    return [
        _operator(one, (shape[1], mesh.size), f"The forward operator of subject {subject}")
        for subject, one in enumerate(forward)
    ]


def _operator(matrix: Matrix, shape: tuple[int, int], name: str) -> Matrix:
    matrix = (
        sparse.csr_array(matrix, dtype=float)
        if sparse.issparse(matrix)
        else as_float_array(matrix, name)
    )
    if matrix.shape != shape:
        raise ValueError(f"{name} has shape {matrix.shape}, but (sensors, nodes) is {shape}.")
    with np.errstate(invalid="ignore", over="ignore"):
        finite = np.isfinite(matrix @ np.ones(shape[1]))
    if not finite.all():
        raise ValueError(f"{name} has NaN or infinity at sensor {finite.argmin()}.")
    return matrix


def power(matrix: Matrix) -> float:
    """Return the sum of a sparse or dense matrix's squares."""
    entries = matrix.data if sparse.issparse(matrix) else matrix.ravel("K")
    return float(entries @ entries)

"""Forward operators and observations: their checks, and what the sensors can see."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data import FunctionalData
from fdabridge.linalg.roots import dense
from fdabridge.pca.mesh.laplace import Laplacian
from fdabridge.spaces.mesh import Mesh

# Sensors barely see a constant whose signal has less than this share of a smooth function's power.
FAINT = 0.5
_PROBES = 16


def as_observations(data: Any, mesh: Mesh) -> tuple[FloatArray, Any]:
    """Return the finite (subjects, sensors) array, and the subjects' labels."""
    labels = data.index if hasattr(data, "columns") else getattr(data, "labels", None)
    if isinstance(data, FunctionalData):
        if not mesh.matches(data.space):
            raise ValueError(
                f"The functions are on {data.space!r}, and the fit on another, {mesh!r}."
            )
        data = data.array("MeshFPCA")
    if is_lazy(data):
        raise ValueError("MeshFPCA cannot run lazily. If the array fits in memory, .compute() it.")
    values = as_float_array(data, "The observations")
    if values.ndim != 2 or not values.size:
        raise ValueError(f"The observations must be (subjects, sensors), not {values.shape}.")
    if not np.isfinite(values).all():
        subject, sensor = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(f"Subject {subject} has NaN or infinity at sensor {sensor}.")
    return values, labels


def as_operators(forward: Any, shape: tuple[int, ...], mesh: Mesh) -> Any:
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


def _operator(matrix: Any, shape: tuple[int, int], name: str) -> Any:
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


def power(matrix: Any) -> float:
    """Return the sum of a sparse or dense matrix's squares."""
    entries = matrix.data if sparse.issparse(matrix) else matrix.ravel("K")
    return float(entries @ entries)


def hides_constants(operator: Any, laplacian: Laplacian) -> bool:
    """Tell whether some function that is constant on each part gives only a faint signal."""
    mesh = laplacian.mesh
    noise = np.random.default_rng(0).normal(size=(_PROBES, mesh.size)) * np.sqrt(mesh.areas)
    smooth = laplacian.inverse(noise)
    typical = power(operator @ smooth.T) / np.vdot(smooth * mesh.areas, smooth)
    signals = dense(operator @ laplacian.constants.T) / np.sqrt(laplacian.part_areas)
    return bool(np.linalg.eigvalsh(signals.T @ signals)[0] < FAINT * typical)

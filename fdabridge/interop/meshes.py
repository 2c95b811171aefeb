"""Mesh files: GIFTI and FreeSurfer through nibabel, and the rest through meshio."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from fdabridge._utils.atomic import atomic_path
from fdabridge.data import FunctionalData
from fdabridge.spaces.mesh import Mesh

File = str | os.PathLike[str]

_FREESURFER_MAGIC = b"\xff\xff\xfe"
#: meshio's formats that keep values at the vertices.
_WITH_VALUES = (".vtu", ".vtk", ".ply")


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"This mesh format needs {name}: pip install {name}") from error


def _is_gifti(path: Path) -> bool:
    return path.name.lower().endswith((".gii", ".gii.gz"))


def read_mesh(*paths: File, lumped: bool = True) -> Mesh:
    """Read a triangulated surface.

    Parameters
    ----------
    *paths : str or path
        GIFTI or FreeSurfer files, or any that meshio reads. Several, such as two hemispheres, are
        joined in order.
    lumped : bool
        As for `Mesh`.

    Returns
    -------
    Mesh
        The vertices and triangles.

    Examples
    --------
    >>> import fdabridge as fb
    >>> cortex = fb.read_mesh("lh.white", "rh.white")  # doctest: +SKIP
    """
    vertices, triangles, count = [], [], 0
    for path in paths:
        points, faces = _geometry(Path(path).expanduser())
        vertices.append(points)
        triangles.append(np.asarray(faces, dtype=np.intp) + count)
        count += len(points)
    return Mesh(np.vstack(vertices), np.vstack(triangles), lumped)


def _geometry(path: Path) -> tuple[Any, Any]:
    with path.open("rb") as file:
        freesurfer = file.read(3) == _FREESURFER_MAGIC
    library = _library("nibabel" if freesurfer or _is_gifti(path) else "meshio")
    try:
        if freesurfer:
            return library.freesurfer.read_geometry(path)
        if _is_gifti(path):
            points, faces = library.load(path).agg_data(("pointset", "triangle"))
            kinds = {"triangle"} if len(faces) else set()
        else:
            mesh = library.read(path)
            points, faces = mesh.points, mesh.cells_dict.get("triangle")
            kinds = set(mesh.cells_dict) - {"vertex", "line"}
    # These readers raise errors of every kind, and meshio exits.
    except (Exception, SystemExit) as error:
        raise ValueError(f"Cannot read {path} as a mesh: {error!r}.") from error
    if kinds != {"triangle"}:
        raise ValueError(f"{path} must hold triangles alone, but holds {sorted(kinds) or 'none'}.")
    return points, faces


def write_mesh(path: File, obj: Any, *, nodes: Any = None) -> None:
    """Write a mesh, functions on one, or the components of a fit, for a viewer.

    ``.vtu``, ``.vtk`` and ``.ply`` files hold the mesh with the functions. A GIFTI file holds the
    functions alone, as its viewers expect.

    Parameters
    ----------
    path : str or path
        Its ending chooses the format.
    obj : Mesh, FunctionalData, Decomposition or fitted estimator
        What to write. Labels name the functions.
    nodes : slice or array, optional
        For a GIFTI file, the nodes to write, such as those of one hemisphere.

    Examples
    --------
    >>> import fdabridge as fb
    >>> triangle = fb.Mesh([[0, 0], [1, 0], [0, 1]], [[0, 1, 2]])
    >>> fb.write_mesh("heat.vtu", fb.FunctionalData([[1, 2, 4]], triangle))  # doctest: +SKIP
    """
    data = getattr(getattr(obj, "decomposition_", obj), "components", obj)
    mesh, path = getattr(data, "space", data), Path(path).expanduser()
    if not isinstance(mesh, Mesh):
        raise ValueError(f"write_mesh needs functions on a mesh, not {obj!r}.")
    functions = {}
    if isinstance(data, FunctionalData):
        labels = range(1, len(data) + 1) if data.labels is None else data.labels
        # These formats end a name at a space.
        names = ["".join(c if c.isalnum() else "_" for c in str(label)) for label in labels]
        functions = dict(zip(names, data.array("a mesh file"), strict=True))
        if len(functions) < len(data):
            raise ValueError("The functions need distinct labels, which name them in the file.")
    if not _is_gifti(path) and (
        nodes is not None or (functions and path.suffix.lower() not in _WITH_VALUES)
    ):
        raise ValueError(f"Functions go in .gii or {_WITH_VALUES} files, and nodes= in .gii alone.")
    points = np.pad(mesh.vertices, ((0, 0), (0, 3 - mesh.vertices.shape[1])))
    with atomic_path(path) as temporary:
        if not _is_gifti(path):
            cells = [("triangle", mesh.triangles.astype(np.int32))]
            _library("meshio").write_points_cells(temporary, points, cells, functions)
            return
        gifti = _library("nibabel").gifti
        arrays = [
            gifti.GiftiDataArray(
                values[slice(None) if nodes is None else nodes].astype("f4"), meta={"Name": name}
            )
            for name, values in functions.items()
        ] or [
            gifti.GiftiDataArray(points.astype("f4"), "pointset"),
            gifti.GiftiDataArray(mesh.triangles.astype("i4"), "triangle"),
        ]
        gifti.GiftiImage(darrays=arrays).to_filename(temporary)

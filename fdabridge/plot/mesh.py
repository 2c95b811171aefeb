"""Functions on a mesh."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.hints import CurvesLike
from fdabridge.plot.axes import add_colourbar, panels, returned
from fdabridge.plot.hints import AxesLike, Drawn, FitLike, Which
from fdabridge.plot.inputs import fit_of
from fdabridge.plot.selection import chosen_components, component_name, room_for
from fdabridge.plot.style import MUTED, colour_scale, literal, set_title
from fdabridge.spaces.mesh import Mesh

#: Elevation and azimuth in degrees, for a head whose x runs to its right and whose y runs forward.
VIEWS = {
    "top": (90, -90),
    "bottom": (-90, 90),
    "left": (0, 180),
    "right": (0, 0),
    "front": (0, 90),
    "back": (0, -90),
}


def surface(
    obj: FitLike | CurvesLike,
    which: Which = None,
    *,
    view: str | tuple[float, float] = "top",
    ax: AxesLike = None,
) -> Drawn:
    """Draw the components of a fit, or functions, on their mesh: one a panel, on plain 2-D axes.

    Parameters
    ----------
    obj : MeshFPCA, Decomposition or FunctionalData
        A fit, or functions of one variable on a mesh.
    which : int or sequence of int, optional
        How many components, or their numbers from 1. The first three by default.
    view : {"top", "bottom", "left", "right", "front", "back"} or pair of float
        From where to look, or the elevation and azimuth in degrees.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes or array of Axes
        The panels.
    """
    if isinstance(obj, FunctionalData):
        data, titles = obj, list(range(len(obj)) if obj.labels is None else obj.labels)
    else:
        fit = fit_of(obj)
        chosen = chosen_components(fit, which, room_for(ax, 1, 3))
        data, titles = fit.components[chosen], [component_name(fit, at) for at in chosen]
    if not isinstance(data.space, Mesh) or data.n_variables > 1:
        raise ValueError(f"plot.surface needs functions of one variable on a mesh, not {data!r}.")
    axes = panels(ax, len(data))
    draw_on_mesh(axes, data, titles, view, signed=data is not obj)
    return returned(axes)


def draw_on_mesh(
    axes: Drawn,
    data: FunctionalData,
    titles: Sequence[object],
    view: str | tuple[float, float],
    signed: bool,
) -> None:
    """Draw functions of one variable, each on its own colour scale."""
    assert isinstance(data.space, Mesh)
    triangles, outlines, light = _projected(data.space, view)
    for panel, values, title in zip(axes, data.variable(0).array("a plot"), titles, strict=True):
        look = colour_scale(values, signed or bool(np.nanmin(values) < 0))
        # A masked node, such as one of a medial wall, is grey.
        scale = ScalarMappable(look["norm"], look["cmap"].with_extremes(bad=MUTED))
        faces = scale.to_rgba(values[triangles].mean(axis=1))
        faces[:, :3] *= light[:, None]
        panel.add_collection(
            PolyCollection(
                outlines, facecolors=faces, edgecolors=faces, linewidths=0.2, rasterized=True
            )
        )
        panel.autoscale_view()
        panel.set_aspect("equal")
        panel.set_axis_off()
        set_title(panel, literal(title))
        add_colourbar(scale, panel)


def _projected(mesh: Mesh, view: str | tuple[float, float]) -> tuple[Any, FloatArray, FloatArray]:
    """Return the triangles from the farthest to the nearest, their outlines, and their light."""
    if mesh.vertices.shape[1] == 2:
        return mesh.triangles, mesh.vertices[mesh.triangles], np.ones(len(mesh.triangles))
    if isinstance(view, str) and view not in VIEWS:
        raise ValueError(f"view must be one of {list(VIEWS)} or two angles, not {view!r}.")
    up, around = np.radians(VIEWS[view] if isinstance(view, str) else view)
    towards = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    right = np.array([-np.sin(around), np.cos(around), 0])
    seen = mesh.vertices @ np.array([right, np.cross(towards, right), towards]).T
    triangles = mesh.triangles[np.argsort(seen[mesh.triangles, 2].sum(axis=1))]
    corners = seen[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return (
        triangles,
        corners[:, :, :2],
        0.55 + 0.45 * np.abs(normals[:, 2]) / np.linalg.norm(normals, axis=1),
    )

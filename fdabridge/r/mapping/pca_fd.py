"""``pca.fd``. Fits that fda cannot hold have its fields under a class of our own."""

from typing import Any, cast

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.labels import as_labels
from fdabridge.pca import Decomposition, as_decomposition
from fdabridge.pca.scoring import Projection, Unscorable
from fdabridge.r.mapping import format1
from fdabridge.r.mapping.curves import read_curves
from fdabridge.r.mapping.dispatch import r_view, reads, writes
from fdabridge.r.mapping.fd import write_fd
from fdabridge.r.mapping.fields import Fields, flag
from fdabridge.r.mapping.naming import note_labels, noted_labels
from fdabridge.r.mapping.notes import (
    describes,
    grid_note,
    note,
    note_format,
    noted,
    noted_numbers,
    read_grid,
)
from fdabridge.r.mapping.state import State
from fdabridge.r.results import PcaFd
from fdabridge.r.results.pca_fd import in_r_layout
from fdabridge.r.tree import Value, Vector, label_texts, named_list, numeric
from fdabridge.spaces import Basis, Grid, Polygonal, Space

OTHER_FIT = "fdabridge.pca"
_CURVES = ("harmonics", "meanfd")


@reads("pca.fd", OTHER_FIT)
def read_pca(value: Value) -> Decomposition:
    """Turn a ``pca.fd`` that R made or edited into a decomposition."""
    fields = Fields(value, "pca.fd")
    components, mean = (_curves(fields, name) for name in _CURVES)
    values, count = fields.vector("values"), len(components)
    shares = fields.vector("varprop") if fields.has("varprop") else values / values.sum()
    if min(len(values), len(shares)) < count or len(mean) != 1:
        raise fields.error(f"its {count} harmonics need as many $values, and one mean")
    scores = parts = None
    if fields.has("scores"):
        scores = fields.array("scores", (1, 2, 3))
        scores = scores[:, None] if scores.ndim == 1 else scores
        if scores.shape[1] != count:
            raise fields.error(f"it has {count} harmonics, but $scores has shape {scores.shape}")
        scores, parts = (scores.sum(axis=2), scores) if scores.ndim == 3 else (scores, None)
    centered = noted_numbers(fields.value, "centered")
    rotation = _rotation(fields.array("rotmat"), count) if fields.has("rotmat") else None
    labels = None if scores is None else noted_labels(fields.value, fields.dimnames("scores", 0))
    fit = Decomposition(
        mean,
        components,
        values[:count],
        shares[:count],
        scores,
        labels=None if scores is None else as_labels(labels, len(scores)),
        centered=_was_centred(mean, components, scores)
        if centered is None
        else bool(centered.all()),
        spectrum=values[~np.isnan(values)],
        score_parts=parts,
        rotation=rotation,
        **_model(fields.value, mean, components, rotation),
    )
    if "pca.fd" not in fields.value.classes:
        return fit
    # What format 1 stored was a native fit, whose scores are summed over the variables.
    native = centered is not None and note_format(fields.value) == 1
    return PcaFd.of(fit) if native else in_r_layout(fit)


def _rotation(rotmat: FloatArray, count: int) -> FloatArray:
    """Give ``rotmat`` a column for each harmonic, though R rotated only some, or dropped some."""
    rotmat = np.atleast_2d(rotmat)
    if rotmat.shape[1] == count:
        return rotmat
    rotation = np.eye(count)
    if max(rotmat.shape) < count:
        rotation[: len(rotmat), : rotmat.shape[1]] = rotmat
    return rotation


def _model(
    source: Vector, mean: FunctionalData, components: FunctionalData, rotation: FloatArray | None
) -> dict[str, Any]:
    """Return the scoring model and lambda, as far as the notes still describe the fields."""
    marked = any(_is_marked(part) for part in (source, *map(source.get, _CURVES)))
    if note_format(source) == 1 and not marked:
        lam = noted_numbers(source, "lambda")
        return {
            "lam": np.nan if lam is None else lam.item() if lam.size == 1 else lam,
            "scoring": format1.scoring(source, mean, components, rotation),
        }
    state = State.of(source)
    coefficients = note(source, "scores_are_coefficients") is not None
    described = (*_CURVES, "values") if marked else _CURVES
    changed = [name for name in described if state and name in state.edited]
    if state and not changed:
        kept = ["lam", "penalty", "search", "variable_weights", "scoring"]
        if not {"values", "rotmat"}.intersection(state.edited):
            kept.append("unrotated_eigenvalues")
        return state.fields(kept)
    if not marked:
        return {"lam": np.nan, "scoring": Projection(None, coefficients)}
    cause = (
        f"${changed[0]} was changed in R, and the stored scoring model no longer describes it"
        if changed
        else "in R it was taken out of the object that held its scoring model"
    )
    reason = f"{cause}. Read the original file, and make the change in Python."
    return {"lam": np.nan, "scoring": Unscorable(reason, coefficients)}


def _is_marked(value: Value) -> bool:
    return isinstance(value, Vector) and note(value, "own_scoring") is not None


def _marked(curves: Any, **notes: Value) -> Vector:
    """Put notes on the curves of a fit too: R drops the fit's own attributes in ``fit[names]``."""
    copy = Vector("list", curves.values, {**curves.attributes})
    return noted(copy, **notes)


def _curves(fields: Fields, name: str) -> FunctionalData:
    """Read curves, and put back on their grid those that a polygonal basis only carried."""
    curves, grid = read_curves(fields[name]), note(fields.value, name)
    if grid is None:
        grid = note(cast(Vector, fields[name]), "grid")
    if isinstance(curves.space, Polygonal) and describes(grid, curves.space.nodes):
        return curves.adopt(curves.coefs, read_grid(curves.space.nodes, grid))
    return curves


def _was_centred(
    mean: FunctionalData, components: FunctionalData, scores: FloatArray | None
) -> bool:
    """Tell from the mean score, which is 0 if so, and otherwise that of the mean curve."""
    if scores is None or not np.isfinite(mean.coefs).all():
        return True
    found, uncentred = scores.mean(axis=0), mean.inner(components)[0]
    return bool(np.linalg.norm(found) <= np.linalg.norm(found - uncentred))


def _fda_holds(space: Space) -> bool:
    return isinstance(space, Basis) or (isinstance(space, Grid) and space.size > 1)


@writes(Decomposition)
def write_pca(fit: Decomposition) -> Vector:
    """Turn a decomposition into a ``pca.fd``. Curves on a grid get a polygonal basis."""
    fit = as_decomposition(fit)
    for_fda = _fda_holds(fit.components.space) and _fda_holds(fit.mean.space)
    write = write_fd if for_fda else r_view
    scores = fit.scores if fit.score_parts is None else fit.score_parts
    if scores is not None:
        scores = numeric(scores, dimnames=[label_texts(fit.labels), *[None] * (scores.ndim - 1)])
    fields: dict[str, Value] = {
        "harmonics": write(fit.components),
        "values": numeric(PcaFd.of(fit).values if for_fda else fit.eigenvalues),
        "scores": scores,
        "varprop": numeric(fit.variance_ratio),
        "meanfd": write(fit.mean),
    }
    if fit.rotation is not None:
        fields["rotmat"] = numeric(fit.rotation)
    if own := not _scores_by_inner_products(fit):
        fields |= {name: _marked(fields[name], own_scoring=flag(True)) for name in _CURVES}
    grids = {}
    for name, curves in zip(_CURVES, (fit.components, fit.mean), strict=True):
        if isinstance(curves.space, Grid):
            grids[name] = grid_note(curves.space, always=True)
            if for_fda and not curves.space.trapezoid:
                # Scores depend on the weights, which a polygonal basis does not hold.
                fields[name] = _marked(fields[name], grid=grids[name])
    view = named_list(fields, ["pca.fd"] if for_fda else [OTHER_FIT, "list"])
    return noted(
        note_labels(view, fit.labels),
        centered=numeric(fit.centered),
        scores_are_coefficients=flag(True) if fit.scoring.gives_coefficients else None,
        own_scoring=flag(True) if own else None,
        **grids,
    )


def _scores_by_inner_products(fit: Decomposition) -> bool:
    """Tell whether scores are what a reader would assume from the harmonics alone."""
    plain = isinstance(fit.scoring, Projection) and fit.variable_weights is None
    return plain and cast(Projection, fit.scoring).is_inner_product(fit)

"""``pca.fd``. Fits on surfaces, which fda cannot hold, have its fields under a class of our own."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition
from fdabridge.pca.scoring import Projection
from fdabridge.r.mapping.curves import read_curves, write_curves
from fdabridge.r.mapping.fd import write_fd
from fdabridge.r.mapping.fields import Fields, flag, optional
from fdabridge.r.mapping.notes import describes, grid_note, note, noted, noted_numbers, read_grid
from fdabridge.r.mapping.origins import intact_origin, remembering
from fdabridge.r.tree import NA_REAL, Value, Vector, label_texts, named_list, numeric
from fdabridge.spaces import Grid, IntervalSpace, Polygonal

OTHER_FIT = "fdabridge.pca"


@remembering
def read_pca(value: Value) -> Decomposition:
    """Turn a ``pca.fd`` into a decomposition that scores new curves."""
    fields = Fields(value, "pca.fd")
    components, mean = (_curves(fields, name) for name in ("harmonics", "meanfd"))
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
    centered, lam = (noted_numbers(fields.value, name) for name in ("centered", "lambda"))
    loadings = noted_numbers(fields.value, "loadings")
    return Decomposition(
        mean,
        components,
        values[:count],
        shares[:count],
        scores,
        labels=_labels(fields.dimnames("scores", 0)),
        centered=_was_centred(mean, components, scores)
        if centered is None
        else bool(centered.all()),
        spectrum=values[~np.isnan(values)],
        score_parts=parts,
        lam=np.nan if lam is None else lam.item() if lam.size == 1 else lam,
        rotation=fields.array("rotmat") if fields.has("rotmat") else None,
        scoring=Projection(
            loadings if np.shape(loadings) == (count, mean.coefs.size) else None,
            note(fields.value, "scores_are_coefficients") is not None,
        ),
    )


def _labels(texts: list[Any] | None) -> Any:
    return None if texts is None else np.array(texts, dtype=object)


def _curves(fields: Fields, name: str) -> FunctionalData:
    """Read curves, and put back on their grid those that a polygonal basis only carried."""
    curves, grid = read_curves(fields[name]), note(fields.value, name)
    if isinstance(curves.space, Polygonal) and describes(grid, curves.space.nodes):
        return curves.adopt(curves.coefs, read_grid(curves.space.nodes, grid))
    return curves


def _was_centred(mean: FunctionalData, components: FunctionalData, scores: Any) -> bool:
    """Tell from the mean score, which is 0 if so, and otherwise that of the mean curve."""
    if scores is None or not np.isfinite(mean.coefs).all():
        return True
    found, uncentred = scores.mean(axis=0), mean.inner(components)[0]
    return bool(np.linalg.norm(found) <= np.linalg.norm(found - uncentred))


def write_pca(fit: Decomposition) -> Vector:
    """Turn a decomposition into a ``pca.fd``. Curves on a grid get a polygonal basis."""
    if origin := intact_origin(fit, "pca.fd", read_pca):
        return origin
    on_interval = isinstance(fit.components.space, IntervalSpace)
    write = write_fd if on_interval else write_curves
    scores = fit.scores if fit.score_parts is None else fit.score_parts
    if scores is not None:
        scores = numeric(scores, dimnames=[label_texts(fit.labels), *[None] * (scores.ndim - 1)])
    fields: dict[str, Value] = {
        "harmonics": write(fit.components),
        "values": numeric(all_values(fit) if on_interval else fit.eigenvalues),
        "scores": scores,
        "varprop": numeric(fit.variance_ratio),
        "meanfd": write(fit.mean),
    }
    if fit.rotation is not None:
        fields["rotmat"] = numeric(fit.rotation)
    grids = {
        name: grid_note(curves.space, always=True)
        for name, curves in (("harmonics", fit.components), ("meanfd", fit.mean))
        if isinstance(curves.space, Grid)
    }
    return noted(
        named_list(fields, ["pca.fd"] if on_interval else [OTHER_FIT, "list"]),
        centered=numeric(fit.centered),
        scores_are_coefficients=flag(True) if fit.scoring.gives_coefficients else None,
        loadings=optional(_own_loadings(fit)),
        **grids,
        **{"lambda": numeric(fit.lam)},
    )


def all_values(fit: Decomposition) -> FloatArray:
    """Return R's one value for each basis function: NA if it was not computed, unless it is 0."""
    if fit.spectrum is None or fit.rotation is not None:
        return fit.eigenvalues
    explained = fit.spectrum.sum() * fit.variance_ratio[0] / fit.eigenvalues[0]
    missing = max(0, fit.components.coefs[0].size - len(fit.spectrum))
    return np.append(fit.spectrum, np.full(missing, 0.0 if explained > 1 - 1e-12 else NA_REAL))


def _own_loadings(fit: Decomposition) -> FloatArray | None:
    """Return the loadings, if scores are not the inner products that a reader would assume."""
    if not isinstance(fit.scoring, Projection) or fit.scoring.loadings is None:
        return None
    plain = fit.components.dual(fit.mean.space)
    differ = np.abs(plain - fit.scoring.loadings).max(axis=1) > 1e-7 * np.abs(plain).max(axis=1)
    return fit.scoring.loadings if differ.any() else None

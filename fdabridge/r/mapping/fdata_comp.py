"""``fdata.comp``: what fda.usc's ``fdata2pc`` and ``create.pc.basis`` return."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition
from fdabridge.pca.decomposition import component_labels
from fdabridge.pca.scoring import Projection
from fdabridge.r.mapping.dispatch import reads, writes
from fdabridge.r.mapping.fdata import read_fdata, write_fdata
from fdabridge.r.mapping.fields import Fields, flag, string, strings, text
from fdabridge.r.results.fdata_comp import R_FIELDS, FdataComp
from fdabridge.r.results.usc import usc_step
from fdabridge.r.tree import Opaque, Value, Vector, character, label_texts, named_list, numeric
from fdabridge.spaces import Grid

_CURVES = ("mean", "basis", "rotation", "fdataobj", "fdataobj.cen", "fdata.est")


@reads("fdata.comp")
def read_comp(value: Value) -> Decomposition:
    """Turn principal components into a decomposition, and decline partial least squares."""
    fields = Fields(value, "fdata.comp")
    if string(fields["type"]) not in (None, "pc"):
        return NotImplemented
    found: dict[str, Any] = {name: read_fdata(fields[name]) for name in _CURVES if fields.has(name)}
    found |= {name: fields.array(name) for name in ("d", "P", "u") if fields.has(name)}
    for name in ("coefs", "x"):
        if fields.has(name):
            scores = fields.array(name, (1, 2))
            found[name] = scores.reshape(len(scores), -1)
    # Older versions have only one of each pair.
    for name, other in (("basis", "rotation"), ("rotation", "basis")):
        found.setdefault(name, found.get(other))
    if found["basis"] is None or "mean" not in found or not {"coefs", "x"} & found.keys():
        raise fields.error("it needs $mean, $basis and scores")
    if not isinstance(found["mean"].space, Grid):
        return NotImplemented
    # fdata2pc builds its components anew, so only the mean still says that the points are dates.
    grid = found["mean"].space
    for name in found.keys() & _CURVES:
        if grid.clock and found[name].space == grid.with_clock(None):
            found[name] = found[name].with_coefs(found[name].coefs, grid)
    count = len(found["basis"])
    numbers = tuple(strings(fields["l"])) or fields.vector("l").astype(int)
    found["l"] = numbers if len(numbers) == count else np.arange(1, count + 1)
    found["lambda"] = fields.number("lambda") if fields.has("lambda") else 0.0
    found["norm"] = not fields.has("norm") or bool(fields.number("norm"))
    found["call"] = string(fields["call"]) or fields["call"] or "fdata2pc"
    if "coefs" not in found:
        found["coefs"] = _chosen_scores(found["x"], found["l"])
    if "d" not in found:
        found["d"] = _singular_values(fields, found)
    labels = fields.dimnames("coefs", 0) or fields.dimnames("x", 0)
    return FdataComp.of(found, None if labels is None else np.array(labels, dtype=object))


def _chosen_scores(scores: Any, numbers: FloatArray) -> FloatArray:
    """Return the chosen columns of ``x``, unless it has no others."""
    if isinstance(numbers, tuple) or scores.shape[1] == len(numbers):
        return scores
    return scores[:, numbers[numbers <= scores.shape[1]] - 1]


def _singular_values(fields: Fields, found: dict[str, Any]) -> FloatArray:
    """Return the ``d`` that ``create.pc.basis`` did not keep before fda.usc 2.1."""
    if "fdataobj.cen" not in found:
        raise fields.error("it has neither $d nor $fdataobj.cen")
    centred = found["fdataobj.cen"]
    singular = np.linalg.svd(centred.finite_array("an fdata.comp"), compute_uv=False)
    return singular * (usc_step(centred.space) if found["norm"] else 1.0)


@writes(FdataComp)
def write_fdata_comp(fit: FdataComp) -> Vector:
    """Lay out an ``fdata.comp`` from its fields."""
    present = (name for name in R_FIELDS if fit[name] is not None)
    return named_list({name: _write_field(fit, name) for name in present}, ["fdata.comp"])


def _write_field(fit: FdataComp, name: str) -> Value:
    field = fit[name]
    if isinstance(field, Vector | Opaque):
        return field
    if isinstance(field, FunctionalData):
        return write_fdata(field)
    if name in ("x", "coefs"):
        own = name == "coefs" and field.shape[1] == fit.n_components
        columns = fit.names if own else component_labels(field.shape[1])
        return numeric(field, dimnames=[label_texts(fit.labels), columns])
    if name == "l":
        return character(field) if isinstance(field[0], str) else numeric(field, "integer")
    if name == "norm":
        return flag(field)
    return text(field) if isinstance(field, str) else numeric(field)


def write_comp(fit: Decomposition, data: FunctionalData) -> Vector:
    """Turn one of our own fits on a grid, and its curves, into an ``fdata.comp``."""
    if (
        not isinstance(fit.mean.space, Grid)
        or fit.mean.coefs.ndim != 2
        or not isinstance(fit.scoring, Projection)
    ):
        raise ValueError("An fdata.comp holds a fit to whole curves of one variable on a grid.")
    if not fit.centered:
        raise ValueError("fda.usc centres new curves, so an fdata.comp needs a centred fit.")
    scores, basis = fit.transform(data), fit.components.to(fit.mean.space)
    if fit.scores is not None and len(scores) != len(fit.scores):
        raise ValueError(f"The fit is to {len(fit.scores)} curves, and these are {len(scores)}.")
    # summary() divides by the sum of all squares, so one more value stands for the rest.
    rest = fit.eigenvalues[0] / fit.variance_ratio[0] - fit.eigenvalues.sum()
    singular = np.sqrt(len(scores) * np.append(fit.eigenvalues, max(rest, 0)))
    fields = {
        "d": singular,
        "basis": basis,
        "rotation": basis,
        "coefs": scores,
        "x": scores,
        "lambda": 0.0,
        "P": np.array([0.0, 0.0, 1.0]),
        "fdataobj.cen": data - fit.mean,
        "mean": fit.mean,
        "fdataobj": data,
        "l": np.arange(1, fit.n_components + 1),
        "u": scores / singular[:-1],
    }
    return write_fdata_comp(FdataComp.of(fields, fit.labels))

"""``fdata.comp``: what fda.usc's ``fdata2pc`` and ``create.pc.basis`` return."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition
from fdabridge.pca.decomposition import component_labels
from fdabridge.pca.scoring import Projection
from fdabridge.r.mapping.fdata import read_fdata, write_fdata
from fdabridge.r.mapping.fields import Fields, flag, string, strings, text
from fdabridge.r.mapping.origins import intact_origin, remembering
from fdabridge.r.tree import Value, Vector, label_texts, named_list, numeric
from fdabridge.spaces import Grid

# fda.usc takes steps that differ by less than this share of their mean as equal.
EVEN_STEPS = 1e-3


def usc_weights(grid: Grid) -> FloatArray:
    """Return the quadrature weights of fda.usc."""
    steps = np.diff(grid.points)
    if grid.trapezoid and steps.size and np.abs(steps / steps.mean() - 1).max() < EVEN_STEPS:
        return Grid(np.arange(grid.size)).weights * steps.mean()
    return grid.diagonal_gram


def presmoothed(rows: FloatArray, lam: float, penalty: FloatArray) -> FloatArray:
    """Return rows times (I + λP)⁻¹."""
    return np.linalg.solve(np.eye(len(penalty)) + lam * penalty, rows.T).T


def comp_decomposition(
    mean: FunctionalData,
    basis: FunctionalData,
    singular: FloatArray,
    chosen: Any,
    scores: FloatArray,
    smoothing: tuple[float, Any],
    **options: Any,
) -> Decomposition:
    """Return the decomposition that scores curves as fda.usc does: smoothed first if λ > 0."""
    assert isinstance(mean.space, Grid)
    loadings, squares = basis.coefs * usc_weights(mean.space), singular**2
    leading = np.array_equal(chosen, np.arange(len(chosen)))
    return Decomposition(
        mean,
        basis,
        squares[chosen] / len(scores),
        squares[chosen] / squares.sum(),
        scores,
        spectrum=squares / len(scores) if leading else None,
        lam=smoothing[0],
        scoring=Projection(presmoothed(loadings, *smoothing) if smoothing[0] else loadings),
        **options,
    )


@remembering
def read_comp(value: Value) -> Any:
    """Turn principal components into a decomposition, and decline partial least squares."""
    fields = Fields(value, "fdata.comp")
    if string(fields["type"]) not in (None, "pc"):
        return NotImplemented
    mean = read_fdata(fields["mean"])
    basis = read_fdata(fields["basis"] or fields["rotation"])
    singular, count, size = fields.vector("d"), len(basis), basis.space.size
    names = strings(fields["l"])
    numbers = [int(str(name).removeprefix("PC")) for name in names] or fields.vector("l")
    chosen = np.asarray(numbers if len(numbers) == count else range(1, count + 1), dtype=int) - 1
    scores = fields.array("coefs" if fields.has("coefs") else "x", (1, 2))
    scores = scores.reshape(len(scores), -1)[:, :count]
    lam = fields.number("lambda") if fields.has("lambda") else 0.0
    penalty = fields.array("P") if lam else None
    sound = chosen.min() >= 0 and chosen.max() < len(singular) and scores.shape[1] == count
    if not sound or mean.space.size != size or (lam and np.shape(penalty) != (size, size)):
        raise fields.error("its $basis, $coefs, $d, $l and $P do not fit together")
    if not isinstance(mean.space, Grid):
        return NotImplemented
    labels = fields.dimnames("coefs", 0) or fields.dimnames("x", 0)
    return comp_decomposition(
        mean,
        basis,
        singular,
        chosen,
        scores,
        (lam, penalty),
        labels=None if labels is None else np.array(labels, dtype=object),
    )


def restored_comp(fit: Decomposition) -> Vector | None:
    """Return the ``fdata.comp`` that a decomposition came from, if it is unchanged."""
    return intact_origin(fit, "fdata.comp", read_comp)


def comp_tree(fit: Decomposition, fields: Mapping[str, Any]) -> Vector:
    """Lay out an ``fdata.comp`` from fda.usc's fields."""

    def write(name: str, field: Any) -> Value:
        if isinstance(field, FunctionalData):
            return write_fdata(field)
        if name in ("x", "coefs"):
            own = name == "coefs" and field.shape[1] == fit.n_components
            columns = fit.names if own else component_labels(field.shape[1])
            return numeric(field, dimnames=[label_texts(fit.labels), columns])
        if name == "l":
            return (
                Vector("character", field) if isinstance(field, list) else numeric(field, "integer")
            )
        return (
            flag(field)
            if name == "norm"
            else text(field)
            if isinstance(field, str)
            else numeric(field)
        )

    return named_list({name: write(name, field) for name, field in fields.items()}, ["fdata.comp"])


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
        "call": "fdata2pc",
        "d": singular,
        "basis": basis,
        "rotation": basis,
        "coefs": scores,
        "x": scores,
        "lambda": 0.0,
        "P": [0.0, 0.0, 1.0],
        "fdataobj.cen": data - fit.mean,
        "norm": True,
        "type": "pc",
        "mean": fit.mean,
        "fdataobj": data,
        "l": np.arange(1, fit.n_components + 1),
        "u": scores / singular[:-1],
    }
    return comp_tree(fit, fields)

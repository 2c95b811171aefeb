"""Fits by fdapace, refund and MFPCA. Each keeps its package's own numbers and scaling."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.labels import as_labels
from fdabridge.pca import Decomposition
from fdabridge.pca.decomposition import component_labels
from fdabridge.pca.scoring import Projection, Scoring, Unscorable
from fdabridge.r.mapping.curves import read_curves
from fdabridge.r.mapping.dispatch import reads
from fdabridge.r.mapping.fields import Fields, element, string
from fdabridge.r.results.fdapace import PaceScoring
from fdabridge.r.results.mfpca import ProjectionByPosition
from fdabridge.r.results.refund import RefundScoring, implied_noise
from fdabridge.r.tree import Value, Vector
from fdabridge.spaces import Grid

# How far from the identity the Gram matrix of components that count as orthonormal may be.
_ORTHONORMAL = 1e-3


def _matrix(fields: Fields, name: str, columns: int) -> FloatArray:
    """Read a column for each component. R drops the axes of a single row or column."""
    array = fields.array(name, (1, 2))
    if array.shape[1:] not in ((), (columns,)) or array.size % columns:
        raise fields.error(f"it has {columns} eigenvalues, but ${name} has shape {array.shape}")
    return array.reshape(-1, columns)


def _variances(fields: Fields, name: str) -> FloatArray:
    variances = fields.vector(name)
    if not (variances.size and np.isfinite(variances).all() and variances.min() >= 0):
        raise fields.error(f"${name} must hold the variances of its components")
    return variances


def _fit(
    mean: FunctionalData,
    functions: FloatArray,
    variances: FloatArray,
    share: float,
    scores: FloatArray | None,
    labels: Any,
    scoring: Scoring,
    **more: Any,
) -> Decomposition:
    fitting = scores is not None and labels is not None and len(labels) == len(scores)
    return Decomposition(
        mean.replace(labels=["mean"]),
        mean.adopt(functions, labels=component_labels(len(variances))),
        variances,
        variances / variances.sum() * share,
        scores,
        labels=as_labels(labels, len(labels)) if fitting else None,
        lam=np.nan,
        scoring=scoring,
        **more,
    )


@reads("FPCA")
def read_pace_fit(value: Value) -> Decomposition:
    """Read fdapace's ``FPCA``, and decline another package's class of that name."""
    fields = Fields(value, "FPCA")
    if not all(map(fields.has, ("lambda", "phi", "mu", "workGrid", "obsGrid", "fittedCov"))):
        return NotImplemented
    variances, options = _variances(fields, "lambda"), Fields(fields["optns"], "FPCA's $optns")
    mean = FunctionalData(fields.vector("mu"), fields.vector("workGrid"))
    functions = _matrix(fields, "phi", len(variances)).T
    regularised = fields.has("rho") and string(options["methodRho"]) != "vanilla"
    noise = fields.vector("rho" if regularised else "sigma2").sum()
    covariance = fields.array("fittedCov", (2,))
    if covariance.shape != (mean.space.size,) * 2:
        raise fields.error("$fittedCov is not on $workGrid")
    shrink = bool(options.vector("shrink").any())
    observed = fields.vector("obsGrid")
    scoring = PaceScoring(functions, variances, float(noise), covariance, observed, shrink)
    explained, subjects = fields.vector("cumFVE"), element(fields["inputData"], "Ly")
    share = explained[len(variances) - 1] if len(explained) >= len(variances) else 1.0
    scores = _matrix(fields, "xiEst", len(variances)) if fields.has("xiEst") else None
    labels = fields.dimnames("xiEst", 0) or (
        subjects.names if isinstance(subjects, Vector) else None
    )
    # Older versions give a percentage.
    share = share / 100 if explained.max(initial=0) > 1.5 else share
    return _fit(mean, functions, variances, share, scores, labels, scoring)


@reads("fpca")
def read_refund_fit(value: Value) -> Decomposition:
    """Read refund's ``fpca``, and decline another package's class of that name."""
    fields = Fields(value, "fpca")
    if not all(map(fields.has, ("efunctions", "evalues", "mu", "scores"))):
        return NotImplemented
    variances, centre = _variances(fields, "evalues"), fields.vector("mu")
    functions, scores = (_matrix(fields, name, len(variances)) for name in ("efunctions", "scores"))
    functions, size, by_position = functions.T, len(centre), not fields.has("argvals")
    if functions.shape[1] != size:
        raise fields.error(f"$mu has {size} points, and $efunctions {functions.shape[1]}")
    # fpca.face keeps no points, and its components are orthonormal as plain vectors.
    points = (np.arange(size) + 0.5) / size if by_position else fields.vector("argvals")
    plain = np.allclose(functions @ functions.T, np.eye(len(variances)), 0, 1e-8)
    mean = FunctionalData(centre, Grid(points, np.ones(size) if plain else None))
    if mean.reordered:
        return NotImplemented
    noise = fields.number("sigma2") if fields.has("sigma2") else None
    # fpca.face keeps its curves less their mean, and fpca.sc keeps them as they were.
    for offset in (centre, 0.0):
        if noise is None and fields.has("Y") and (curves := fields.array("Y")).shape[1:] == (size,):
            noise = implied_noise(curves - offset, scores, functions, variances)
    scoring: Scoring = (
        Unscorable(
            "refund did not keep its noise variance, and its $scores are not those of its $Y, "
            "from which that would follow. In R, use fpca.sc or fpca.face with var = TRUE."
        )
        if noise is None
        else RefundScoring(functions, variances, noise, by_position)
    )
    share = fields.number("pve") if fields.has("pve") else 1.0
    labels = fields.dimnames("scores", 0) or fields.dimnames("Yhat", 0)
    return _fit(mean, functions, variances, share, scores, labels, scoring)


@reads("MFPCAfit")
def read_mfpca_fit(value: Value) -> Decomposition:
    """Read MFPCA's fit. New curves are scored by inner products, for which R has no function."""
    fields = Fields(value, "MFPCAfit")
    components, mean = (read_curves(fields[name]) for name in ("functions", "meanFunction"))
    variances = _variances(fields, "values")
    if len(components) != len(variances) or mean.shape != (1, *components.shape[1:]):
        raise fields.error("its $functions, $values and $meanFunction do not fit together")
    named = components.names.variables != tuple(str(n + 1) for n in range(mean.n_variables))
    mean = components.adopt(mean.coefs, labels=None)
    weights = _variable_weights(components)
    scoring: Scoring = (Projection if named else ProjectionByPosition)(coefficients=True)
    if weights is None:
        scoring = Unscorable(
            "MFPCA does not keep its weights, and its functions do not imply them."
        )
    return _fit(
        mean,
        components.coefs,
        variances,
        1.0,
        _matrix(fields, "scores", len(variances)),
        fields.dimnames("scores", 0),
        scoring,
        variable_weights=None if weights is None or (weights == 1).all() else weights,
    )


def _variable_weights(components: FunctionalData) -> FloatArray | None:
    """Return the weights under which the components are orthonormal, or None if unclear."""
    count, identity = components.n_variables, np.eye(len(components)).ravel()
    grams = np.column_stack([components.variable(v).inner().ravel() for v in range(count)])
    if not np.isfinite(grams).all():
        return None
    sizes = np.linalg.norm(grams, axis=0) + np.finfo(float).tiny
    scaled, _, rank, _ = np.linalg.lstsq(grams / sizes, identity, rcond=_ORTHONORMAL)
    for weights in (np.ones(count), scaled / sizes if rank == count else np.zeros(count)):
        if weights.min() > 0 and np.abs(grams @ weights - identity).max() < _ORTHONORMAL:
            return weights
    return None

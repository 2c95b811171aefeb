"""fda.usc's principal components: an unweighted SVD of curves that a penalty smooths first."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import EPSILON, FloatArray, as_float_array, check_count, check_lambda
from fdabridge.compat.results import FitResult
from fdabridge.compat.usc_data import as_fdata
from fdabridge.linalg.roots import triangular_root
from fdabridge.pca.decomposition import component_labels
from fdabridge.pca.dense.metric import signs
from fdabridge.r.mapping.fdata_comp import comp_decomposition, comp_tree, presmoothed, usc_weights
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.penalties import matrix_root


def P_penalty(tt: Any, P: Any = (0, 0, 1)) -> FloatArray:
    """Return the sum over m of ``P[m]`` times the squared m-th scaled differences."""
    steps, weights = np.diff(as_points(tt)), [check_lambda(one) for one in np.ravel(P).tolist()]
    if (steps <= 0).any() or len(weights) > len(steps) + 1:
        raise ValueError(f"P_penalty needs at least {len(weights)} increasing points.")
    scales = 1 / (steps * np.mean(1 / steps))
    first = sparse.diags_array(
        [-scales, scales], offsets=[0, 1], shape=(len(steps), len(steps) + 1)
    )
    differences = sparse.eye_array(len(steps) + 1, format="csr")
    total = weights[0] * differences
    for weight in weights[1:]:
        rows = differences.shape[0]
        differences = first.tocsr()[: rows - 1, :rows] @ differences
        total = total + weight * (differences.T @ differences)
    return total.toarray()


def fdata2pc(
    fdataobj: Any, ncomp: int = 2, norm: bool = True, lambda_: float = 0, P: Any = (0, 0, 1)
) -> FitResult:
    """Return ``d``, ``rotation``, ``x``, ``mean`` and the other fields of an ``fdata.comp``."""
    chosen = np.arange(check_count(ncomp, "ncomp"))
    return _components(fdataobj, chosen, norm, lambda_, P, as_basis=False)


def create_pc_basis(
    fdataobj: Any,
    l: Any = (1, 2, 3, 4, 5),  # noqa: E741
    norm: bool = True,
    *,
    lambda_: float = 0,
    P: Any = (0, 0, 1),
) -> FitResult:
    """Return the components numbered ``l`` as ``basis``, and their curves as ``fdata_est``."""
    chosen = np.array([check_count(one, "An entry of l") - 1 for one in np.ravel(l).tolist()])
    return _components(fdataobj, chosen, norm, lambda_, P, as_basis=True)


def _components(
    fdataobj: Any, chosen: Any, norm: bool, lam: float, penalty: Any, as_basis: bool
) -> FitResult:
    curves, grid = as_fdata(fdataobj)
    count, lam, weights = int(chosen.max()) + 1, check_lambda(lam), usc_weights(grid)
    values, mean = curves.finite_array("fdata2pc"), curves.mean()
    centred, penalty = values - mean.coefs, as_float_array(penalty, "P")
    if lam:
        if penalty.ndim == 2:
            matrix_root(penalty, grid.size)
        else:
            penalty = P_penalty(grid.points, penalty)
        centred = presmoothed(centred, lam, penalty)
    tall = len(centred) > grid.size
    directions, singular, _ = np.linalg.svd(
        (triangular_root(centred) if tall else centred).T, False
    )
    noise = 4 * EPSILON * np.sqrt(max(values.shape)) * (singular[0] + np.linalg.norm(mean.coefs))
    if count > (rank := np.count_nonzero(singular > noise)):
        raise ValueError(f"{count} components were asked for, but the curves have rank {rank}.")
    directions = directions * signs(directions.T)
    step = np.sqrt(np.ptp(grid.limits) / max(1, grid.size - 1)) if norm else 1.0
    rotation = curves.adopt(directions.T[:count] / step, labels=component_labels(count))
    scores = np.zeros(values.shape)
    np.matmul(centred, directions * weights[:, None] / step, out=scores[:, : len(singular)])
    basis, own = rotation[chosen], scores[:, chosen]
    fit = comp_decomposition(
        mean, basis, step * singular, chosen, own, (lam, penalty), labels=curves.labels
    )
    fields = {
        "call": "fdata2pc",
        "d": step * singular,
        "basis": basis,
        "rotation": rotation,
        "coefs": own if as_basis else scores,
        "x": scores,
        "lambda": lam,
        "P": penalty,
        "fdataobj.cen": curves.adopt(centred),
        "norm": bool(norm),
        "type": "pc",
        "mean": mean,
        "fdataobj": curves,
        "l": fit.names if as_basis else chosen + 1,
        "u": centred @ directions[:, :count] / singular[:count],
    }
    if as_basis:
        fields["fdata.est"] = curves.adopt(
            mean.coefs + step**2 * centred @ basis.coefs.T @ basis.coefs
        )
    return FitResult(fit, "fdata.comp", fields, partial(comp_tree, fit, fields))

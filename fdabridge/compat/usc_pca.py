"""fda.usc's principal components: an unweighted SVD of curves that a penalty smooths first."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.checks import (
    EPSILON,
    FloatArray,
    IntArray,
    as_float_array,
    check_count,
    check_lambda,
)
from fdabridge.compat.usc_data import FdataLike, as_fdata
from fdabridge.linalg.roots import triangular_root
from fdabridge.pca.decomposition import component_labels
from fdabridge.pca.rotation import component_signs
from fdabridge.r.results import FdataComp
from fdabridge.r.results.usc import presmoothed, usc_step, usc_weights
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.penalties import matrix_root


def P_penalty(tt: ArrayLike, P: ArrayLike = (0, 0, 1)) -> FloatArray:
    """Return fda.usc's penalty on the differences of values at some points.

    Parameters
    ----------
    tt : array of shape (points,)
        Increasing points.
    P : array
        The weight of the squared values, first differences, second differences and so on. Each
        difference is scaled by the harmonic mean of the steps over its own step.

    Returns
    -------
    ndarray of shape (points, points)
        The penalty matrix, which has no units.
    """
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
    return as_float_array(total.toarray(), "P")


def fdata2pc(
    fdataobj: FdataLike,
    ncomp: int = 2,
    norm: bool = True,
    lambda_: float = 0,
    P: ArrayLike = (0, 0, 1),
) -> FdataComp:
    """Find fda.usc's principal components: a singular value decomposition of the centred values.

    It ignores the spacing of the points. `fdabridge.FPCA` is the L2 analysis.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    ncomp : int
        How many components.
    norm : bool
        Whether to scale the components to about unit L2 norm, and not to unit length as vectors.
    lambda_ : float
        If positive, the curves are first smoothed by (I + λP)⁻¹.
    P : array
        The weights for `P_penalty`, or a (points, points) matrix.

    Returns
    -------
    FdataComp
        ``rotation`` has the components, ``d`` all the singular values, ``x`` the (n, points)
        scores on all components, and ``mean`` the mean. It is also a `Decomposition`.
    """
    chosen = np.arange(check_count(ncomp, "ncomp"))
    return _components(fdataobj, chosen, norm, lambda_, P, as_basis=False)


def create_pc_basis(
    fdataobj: FdataLike,
    l: ArrayLike = (1, 2, 3, 4, 5),  # noqa: E741
    norm: bool = True,
    *,
    lambda_: float = 0,
    P: ArrayLike = (0, 0, 1),
) -> FdataComp:
    """Choose some of the components of `fdata2pc` as a basis.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    l : array of int
        The numbers of the components, from 1.
    norm : bool
        Whether to scale the components to about unit L2 norm, and not to unit length as vectors.
    lambda_ : float
        If positive, the curves are first smoothed by (I + λP)⁻¹.
    P : array
        The weights for `P_penalty`, or a (points, points) matrix.

    Returns
    -------
    FdataComp
        ``basis`` has those components, ``coefs`` the (n, len(l)) scores on them, and ``fdata_est``
        the curves that they give. It is also a `Decomposition`.
    """
    chosen = np.array([check_count(one, "An entry of l") - 1 for one in np.ravel(l).tolist()])
    return _components(fdataobj, chosen, norm, lambda_, P, as_basis=True)


def _components(
    fdataobj: FdataLike, chosen: IntArray, norm: bool, lam: float, P: ArrayLike, as_basis: bool
) -> FdataComp:
    curves, grid = as_fdata(fdataobj)
    count, lam, weights = int(chosen.max()) + 1, check_lambda(lam), usc_weights(grid)
    values, mean = curves.finite_array("fdata2pc"), curves.mean()
    centred, penalty = values - mean.coefs, np.array(as_float_array(P, "P"), ndmin=1)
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
    if singular[0] <= noise:
        raise ValueError("The curves are identical, so they have rank 0 and no components.")
    if count > len(singular):
        raise ValueError(
            f"{count} components were asked for, but {len(values)} curves at {grid.size} points "
            f"have rank at most {len(singular)}."
        )
    directions = directions * component_signs(directions.T)
    step = usc_step(grid) if norm else 1.0
    rotation = curves.adopt(directions.T[:count] / step, labels=component_labels(count))
    scores = np.zeros(values.shape)
    np.matmul(centred, directions * weights[:, None] / step, out=scores[:, : len(singular)])
    basis, divisors = rotation[chosen], np.where(singular > noise, singular, np.inf)
    fields = {
        "d": step * singular,
        "basis": basis,
        "rotation": rotation,
        "coefs": scores[:, chosen] if as_basis else scores,
        "x": scores,
        "lambda": lam,
        "P": penalty,
        "fdataobj.cen": curves.adopt(centred),
        "norm": bool(norm),
        "mean": mean,
        "fdataobj": curves,
        "l": tuple(f"PC{one + 1}" for one in chosen) if as_basis else chosen + 1,
        "u": centred @ directions[:, :count] / divisors[:count],
    }
    if as_basis:
        fields["fdata.est"] = curves.adopt(
            mean.coefs + step**2 * centred @ basis.coefs.T @ basis.coefs
        )
    return FdataComp.of(fields, curves.labels)

"""The five depths, for curves in any space."""

from numbers import Real

import numpy as np

from fdabridge._utils.checks import FloatArray, check_count
from fdabridge._utils.hints import Seed
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.depths import ranks
from fdabridge.depths.band import band_depth
from fdabridge.depths.modal import distance_quantile, modal_depth
from fdabridge.depths.sampling import (
    distinct_rows,
    joint_values,
    keeping_ties,
    l2_coordinates,
    point_weights,
    standardised,
)
from fdabridge.interop.inputs import read_curves
from fdabridge.spaces import DirectSum

METHODS = ("modified_band", "band", "fraiman_muniz", "modal", "random_projection")
# Cuevas, Febrero and Fraiman's choice of bandwidth, among the distances between curves.
BANDWIDTH_QUANTILE = 0.15
N_PROJECTIONS = 200


def depth(
    data: FunctionalData,
    method: str = "modified_band",
    *,
    reference: FunctionalData | None = None,
    bandwidth: float | None = None,
    n_projections: int | None = None,
    random_state: Seed = 0,
) -> FloatArray:
    """Return how central each curve is: a number from 0 to 1, largest for the most central.

    Parameters
    ----------
    data : FunctionalData
        Curves or images, of one variable or several. No depth depends on the units of variables
        joined by `combine`: distances give each unit integrated variance, as `FPCA` does.
    method : str
        ``"modified_band"``: the mean share of the domain on which a pair of curves encloses the
        curve. ``"band"``: the share of pairs that enclose all of it. ``"fraiman_muniz"``: the mean
        over the domain of 1 − abs(1/2 − F), with F the share of curves at or below it. ``"modal"``:
        the mean of a Gaussian kernel of its L2 distances to the curves. ``"random_projection"``:
        its mean halfspace depth along random directions.
    reference : FunctionalData, optional
        The sample to judge the curves against, in the same space. ``data`` itself by default.
    bandwidth : float, optional
        For modal depth. By default the 15 % quantile of the distances between distinct reference
        curves.
    n_projections : int, optional
        For random-projection depth: how many directions, 200 by default.
    random_state : int, Generator or None
        The seed of those directions.

    Returns
    -------
    ndarray of shape (curves,)
        The depths.

    References
    ----------
    López-Pintado and Romo (2009). On the concept of depth for functional data. Journal of the
    American Statistical Association 104(486).

    Fraiman and Muniz (2001). Trimmed means for functional data. Test 10(2).

    Cuevas, Febrero and Fraiman (2007). Robust estimation and classification for functional data
    via projection-based depth notions. Computational Statistics 22(3).

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.depth(fb.FunctionalData([[0, 0], [1, 1], [2, 2]], [0, 1])).round(2)
    array([0.67, 1.  , 0.67])
    """
    _check_options(method, bandwidth, n_projections)
    data, reference = read_curves(data), read_curves(reference)
    coefs = _checked_curves(data)
    if reference is not None:
        others = _checked_curves(reference)
        require_same_space(reference, data)
        coefs = np.concatenate([others, coefs])
    sample = data if reference is None else reference
    space, n = sample.direct_sum, len(sample)
    if n < 2:
        raise ValueError(
            f"Depth needs a sample of at least 2 curves, not {n}. To judge a curve against "
            "others, pass them as reference."
        )
    if reference is not None and not len(data):
        return np.empty(0)

    if isinstance(sample.space, DirectSum) and method in ("modal", "random_projection"):
        coefs = standardised(space, coefs, n)
    if method == "modal":
        return _modal(space, coefs, n, bandwidth)
    if method == "random_projection":
        count = check_count(
            N_PROJECTIONS if n_projections is None else n_projections, "n_projections"
        )
        values, weights = _projections(space, coefs, n, count, random_state), np.ones(count)
        pointwise = ranks.halfspace
    else:
        values = joint_values(space, coefs, n)
        weights = point_weights(space)
        pointwise = ranks.fraiman_muniz if method == "fraiman_muniz" else ranks.share_of_bands
    judged, against = (values, None) if reference is None else (values[n:], values[:n])
    if method == "band":
        return band_depth(judged, against)
    return ranks.integrated_depth(judged, weights, pointwise, against)


def _check_options(method: str, bandwidth: float | None, n_projections: int | None) -> None:
    if method not in METHODS:
        raise ValueError(f"The method must be one of {', '.join(METHODS)}, not {method!r}.")
    if bandwidth is not None and method != "modal":
        raise ValueError(f'Only method="modal" has a bandwidth, not {method!r}.')
    if bandwidth is not None and not (isinstance(bandwidth, Real) and 0 < bandwidth < np.inf):
        raise ValueError(f"The bandwidth must be a positive number, not {bandwidth!r}.")
    if n_projections is not None and method != "random_projection":
        raise ValueError(f'Only method="random_projection" has n_projections, not {method!r}.')


def _checked_curves(data: FunctionalData) -> FloatArray:
    if not isinstance(data, FunctionalData):
        raise ValueError(
            f"Depth needs FunctionalData, not {type(data).__name__}. Wrap values with "
            "FunctionalData(values, points), or smooth irregular curves first."
        )
    return data.finite_array("depth").reshape(data.rows.shape)


def _modal(space: DirectSum, coefs: FloatArray, n: int, bandwidth: float | None) -> FloatArray:
    rows = keeping_ties(lambda centred: l2_coordinates(space, centred), coefs, n)
    scale = np.abs(rows[:n]).max() or np.abs(rows).max() or 1.0
    rows /= scale
    judged = rows[n:] if len(rows) > n else rows
    if bandwidth is not None:
        return modal_depth(judged, rows[:n], bandwidth / scale)
    distinct = rows[distinct_rows(rows[:n])[0]]
    if len(distinct) == 1:
        # The limit of a vanishing bandwidth.
        return (judged == distinct).all(axis=1).astype(np.float64)
    return modal_depth(judged, rows[:n], distance_quantile(distinct, BANDWIDTH_QUANTILE))


def _projections(space: DirectSum, coefs: FloatArray, n: int, count: int, seed: Seed) -> FloatArray:
    """Project on directions that are uniform in L2, which have no length scale to choose."""
    directions = np.random.default_rng(seed).standard_normal((coefs[0].size, count))
    return keeping_ties(lambda centred: l2_coordinates(space, centred) @ directions, coefs, n)

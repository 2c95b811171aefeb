"""fda.usc's depths, with its conventions: see the page on differences from R."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.compat.usc_data import FdataLike, as_fdata
from fdabridge.data import FunctionalData
from fdabridge.data.functional import concatenate, require_same_space
from fdabridge.depths import ranks
from fdabridge.depths.centres import TIE
from fdabridge.depths.methods import BANDWIDTH_QUANTILE
from fdabridge.depths.modal import distance_quantile, modal_depth
from fdabridge.r.results import Depth
from fdabridge.r.results.usc import usc_weights


def _samples(
    fdataobj: FdataLike, fdataori: FdataLike | None
) -> tuple[FunctionalData, FunctionalData]:
    curves = as_fdata(fdataobj)[0]
    reference = curves if fdataori is None else as_fdata(fdataori)[0]
    require_same_space(reference, curves)
    for sample in (curves, reference):
        sample.require_finite("depth")
    return curves, reference


def _result(
    curves: FunctionalData,
    reference: FunctionalData,
    depths: FloatArray,
    trim: ArrayLike,
    bandwidth: float | None = None,
) -> Depth:
    shares = as_float_array(trim, "trim").ravel()
    if not (shares.size and ((shares >= 0) & (shares < 1)).all()):
        raise ValueError(f"trim is the share of curves to drop, in [0, 1), not {trim!r}.")
    deepest = int(np.argmax(depths >= depths.max() * (1 - TIE)))
    kept = [np.flatnonzero(depths >= least * (1 - TIE)) for least in np.quantile(depths, shares)]
    return Depth(
        median=curves[deepest],
        lmed=deepest + 1,
        mtrim=concatenate([curves[positions].mean() for positions in kept]),
        ltrim=kept[0] + 1 if len(kept) == 1 else tuple(positions + 1 for positions in kept),
        dep=depths,
        hq=bandwidth,
        fdataobj=curves,
        fdataori=reference,
        others={"trim": shares.copy()},
    )


def depth_FM(
    fdataobj: FdataLike,
    fdataori: FdataLike | None = None,
    trim: ArrayLike = 0.25,
    scale: bool = False,
) -> Depth:
    """Compute Fraiman-Muniz depths: the mean over the points of 1 − abs(2F(x) − 1).

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    fdataori : FunctionalData, optional
        The curves whose distribution at each point is F. By default, ``fdataobj``.
    trim : float or array
        The share of the least deep curves that each trimmed mean leaves out.
    scale : bool
        Whether to divide the depths by the greatest.

    Returns
    -------
    Depth
        ``dep`` has the depths, ``median`` the deepest curve and ``mtrim`` the trimmed means.
        ``lmed`` and ``ltrim`` number the curves in them, from 1.
    """
    curves, reference = _samples(fdataobj, fdataori)
    values, even = curves.array("depth"), np.ones(curves.space.size)
    against = None if curves is reference else reference.array("depth")
    depths = 2 * ranks.integrated_depth(values, even, ranks.fraiman_muniz, against) - 1
    return _result(curves, reference, depths / (depths.max() or 1.0) if scale else depths, trim)


def depth_mode(
    fdataobj: FdataLike,
    fdataori: FdataLike | None = None,
    trim: ArrayLike = 0.25,
    *,
    h: float | None = None,
    scale: bool = False,
) -> Depth:
    """Compute modal depths: the sum of a normal kernel at each curve's L2 distances to the others.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    fdataori : FunctionalData, optional
        The curves to measure the distances to. By default, ``fdataobj``.
    trim : float or array
        The share of the least deep curves that each trimmed mean leaves out.
    h : float, optional
        The bandwidth: by default, the 15 % quantile of all the distances within ``fdataori``.
    scale : bool
        Whether to divide the depths by the greatest in ``fdataori``.

    Returns
    -------
    Depth
        The fields of `depth_FM`, and the bandwidth as ``hq``. With several ``trim``s, ``mtrim`` has
        a curve and ``ltrim`` an array for each.
    """
    curves, reference = _samples(fdataobj, fdataori)
    centre, roots = reference.mean().coefs, np.sqrt(usc_weights(as_fdata(reference)[1]))
    others = (reference.array("depth") - centre) * roots
    bandwidth = _bandwidth(others) if h is None else h
    if not bandwidth > 0:
        raise ValueError(
            "The bandwidth is 0, as there are too few distinct curves. Give a positive h."
        )

    def depth_of(sample: FunctionalData) -> FloatArray:
        rows = (sample.array("depth") - centre) * roots
        return modal_depth(rows, others, bandwidth) * len(others) / np.sqrt(2 * np.pi)

    depths = depth_of(curves) / (depth_of(reference).max() if scale else 1.0)
    return _result(curves, reference, depths, trim, bandwidth)


def _bandwidth(rows: FloatArray) -> float:
    """Return the quantile of all n² distances: n zeros, and then each pair's twice."""
    count = len(rows)
    whole, part = divmod(BANDWIDTH_QUANTILE * (count**2 - 1) - count, 1)
    if whole < -1 or count < 3:
        return 0.0
    if whole == -1:
        return part * distance_quantile(rows, 0.0)
    return distance_quantile(rows, (whole // 2 + whole % 2 * part) / (count * (count - 1) / 2 - 1))


def func_med_FM(fdataobj: FdataLike, **options: Any) -> FunctionalData:
    """Find the curve of greatest Fraiman-Muniz depth.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    **options
        For `depth_FM`.

    Returns
    -------
    FunctionalData
        One of the curves.
    """
    return depth_FM(fdataobj, **options).median


def func_trim_FM(fdataobj: FdataLike, **options: Any) -> FunctionalData:
    """Average the curves whose Fraiman-Muniz depth reaches its ``trim`` quantile.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    **options
        For `depth_FM`.

    Returns
    -------
    FunctionalData
        A curve for each ``trim``.
    """
    return depth_FM(fdataobj, **options).mtrim


def func_med_mode(fdataobj: FdataLike, **options: Any) -> FunctionalData:
    """Find the curve of greatest modal depth.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    **options
        For `depth_mode`.

    Returns
    -------
    FunctionalData
        One of the curves.
    """
    return depth_mode(fdataobj, **options).median


def func_trim_mode(fdataobj: FdataLike, **options: Any) -> FunctionalData:
    """Average the curves whose modal depth reaches its ``trim`` quantile.

    Parameters
    ----------
    fdataobj : FunctionalData or array of shape (n, points)
        Curves on a grid.
    **options
        For `depth_mode`.

    Returns
    -------
    FunctionalData
        A curve for each ``trim``.
    """
    return depth_mode(fdataobj, **options).mtrim

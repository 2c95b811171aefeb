"""fda.usc's depths, with its conventions: see the page on differences from R."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.compat.results import Result
from fdabridge.compat.usc_data import as_fdata
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.depths import ranks
from fdabridge.depths.centres import TIE
from fdabridge.depths.methods import BANDWIDTH_QUANTILE
from fdabridge.depths.modal import distance_quantile, modal_depth
from fdabridge.r.results.usc import usc_weights


def _samples(fdataobj: Any, fdataori: Any) -> tuple[FunctionalData, FunctionalData]:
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
    trim: float,
    **more: Any,
) -> Result:
    if not 0 <= trim < 1:
        raise ValueError(f"trim is the share of curves to drop, in [0, 1), not {trim!r}.")
    deepest = int(np.argmax(depths >= depths.max() * (1 - TIE)))
    kept = np.flatnonzero(depths >= np.quantile(depths, trim) * (1 - TIE))
    fields = {
        "median": curves[deepest],
        "lmed": deepest + 1,
        "mtrim": curves[kept].mean(),
        "ltrim": kept + 1,
        "dep": depths,
    }
    return Result("depth", fields | more | {"fdataobj": curves, "fdataori": reference})


def depth_FM(
    fdataobj: Any, fdataori: Any = None, trim: float = 0.25, scale: bool = False
) -> Result:
    """Return Fraiman-Muniz ``dep``, with ``median``, ``lmed``, ``mtrim`` and ``ltrim``."""
    curves, reference = _samples(fdataobj, fdataori)
    values, even = curves.array("depth"), np.ones(curves.space.size)
    against = None if curves is reference else reference.array("depth")
    depths = 2 * ranks.integrated_depth(values, even, ranks.fraiman_muniz, against) - 1
    return _result(curves, reference, depths / (depths.max() or 1.0) if scale else depths, trim)


def depth_mode(
    fdataobj: Any,
    fdataori: Any = None,
    trim: float = 0.25,
    *,
    h: float | None = None,
    scale: bool = False,
) -> Result:
    """Return modal depths, in the fields of `depth_FM`, and the bandwidth as ``hq``."""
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
    return _result(curves, reference, depths, trim, hq=bandwidth)


def _bandwidth(rows: FloatArray) -> float:
    """Return the quantile of all n² distances: n zeros, and then each pair's twice."""
    count = len(rows)
    whole, part = divmod(BANDWIDTH_QUANTILE * (count**2 - 1) - count, 1)
    if whole < -1 or count < 3:
        return 0.0
    if whole == -1:
        return part * distance_quantile(rows, 0.0)
    return distance_quantile(rows, (whole // 2 + whole % 2 * part) / (count * (count - 1) / 2 - 1))


def func_med_FM(fdataobj: Any, **options: Any) -> FunctionalData:
    """Return the curve of greatest Fraiman-Muniz depth."""
    return depth_FM(fdataobj, **options).median


def func_trim_FM(fdataobj: Any, **options: Any) -> FunctionalData:
    """Return the mean of the curves whose Fraiman-Muniz depth reaches the ``trim`` quantile."""
    return depth_FM(fdataobj, **options).mtrim

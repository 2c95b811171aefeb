"""Our registrations, as the list that R's ``register.fd`` returns."""

from typing import Any

import numpy as np

from fdabridge.data import FunctionalData
from fdabridge.r.mapping.dispatch import r_view, writes
from fdabridge.r.results.registration import RegisterFd
from fdabridge.r.tree import Value
from fdabridge.registration import RegistrationResult, Warps
from fdabridge.registration.resampling import axis_of
from fdabridge.spaces import BSpline, Grid


def _as_fd(curves: FunctionalData) -> FunctionalData:
    """Return curves on a grid as the same broken lines in B-splines, which fda's functions take."""
    grid = curves.space
    if not isinstance(grid, Grid):
        return curves
    splines = BSpline(grid.domain, order=2, knots=grid.points).with_clock(grid.clock)
    return curves.adopt(curves.coefs, splines)


def _cubic(curves: FunctionalData) -> FunctionalData:
    """Return the cubic splines through curves on a grid."""
    from scipy.interpolate import make_interp_spline

    grid = axis_of(curves)
    spline = make_interp_spline(curves.points, curves.coefs.T, min(3, grid.size - 1))
    splines = BSpline(grid.domain, order=spline.k + 1, knots=np.unique(spline.t))
    return curves.adopt(spline.c.T, splines.with_clock(grid.clock))


def _warp_fields(warps: Warps) -> dict[str, Any]:
    curves, logs = warps.curves(), warps.log_slopes()
    return {"warpfd": _cubic(curves), "Wfd": _cubic(logs), "shift": warps.shifts}


@writes(Warps)
def write_warps(warps: Warps) -> Value:
    """Turn warps into a list of R's ``warpfd``, ``Wfd`` and ``shift``."""
    return r_view(_warp_fields(warps))


@writes(RegistrationResult)
def write_registration(result: RegistrationResult) -> Value:
    """Turn a registration into a list of ``fd`` objects."""
    source = None if result.source is None else _as_fd(result.source)
    registered, template = _as_fd(result.data), _as_fd(result.template)
    return r_view(RegisterFd(registered, y0fd=template, yfd=source, **_warp_fields(result.warps)))

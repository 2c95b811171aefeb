"""From a command's options to a basis, a penalty and smoothed curves."""

from argparse import Namespace
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.sources import as_curves, load

MOST_FUNCTIONS = 65


def prepared(options: Namespace) -> tuple[Any, Any]:
    """Return the curves, or the result of smoothing them if that was asked for, and the penalty."""
    data = as_curves(load(options), options)
    space = getattr(data, "space", data)
    if not (options.basis or options.n_basis is not None or options.smooth is not None):
        return data, _penalty(options, space)
    if not isinstance(space, fb.Grid | fb.IrregularData):
        raise ValueError(f"Only values at points can be smoothed, and these are {data!r}.")
    limits = getattr(space, "limits", space.domain)
    ends = min(limits[0], space.domain[0]), max(limits[1], space.domain[1])
    count = options.n_basis
    if count is None:
        count = min(MOST_FUNCTIONS, max(options.order, len(np.unique(space.points)) * 2 // 3))
    basis = (
        fb.Fourier(ends, count, options.period)
        if options.basis == "fourier"
        else fb.BSpline(ends, count, options.order)
    )
    basis = basis.with_clock(space.clock)
    penalty = _penalty(options, basis)
    return fb.smooth(
        data, basis, "gcv" if options.smooth is None else options.smooth, penalty
    ), penalty


def _penalty(options: Namespace, space: Any) -> Any:
    if options.penalty != "harmonic":
        return fb.DifferentialOperator(options.penalty)
    if not hasattr(space, "domain"):
        raise ValueError(f"Harmonic acceleration is for curves of one argument, not for {space!r}.")
    period = options.period or getattr(space, "period", space.domain[1] - space.domain[0])
    return fb.DifferentialOperator.harmonic(period)

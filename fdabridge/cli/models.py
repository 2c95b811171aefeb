"""From a command's options to the steps of an analysis."""

from argparse import Namespace
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.sources import Study

MOST_FUNCTIONS = 65
DEFAULT_SHARE = 0.95


def smoothing_options(options: Namespace, data: Any) -> dict[str, Any] | None:
    """Return the basis, lambda and penalty with which to smooth, if that was asked for."""
    if not (options.basis or options.n_basis is not None or options.smooth is not None):
        return None
    space = getattr(data, "space", data)
    if not isinstance(space, fb.Grid | fb.IrregularData):
        raise ValueError(f"Only values at shared points can be smoothed, and these are {data!r}.")
    limits = getattr(space, "limits", space.domain)
    ends = min(limits[0], space.domain[0]), max(limits[1], space.domain[1])
    count = options.n_basis
    if count is None:
        count = min(MOST_FUNCTIONS, max(options.order, len(np.unique(space.points)) * 2 // 3))
    basis = (
        fb.Fourier(ends, count, options.period)
        if options.basis == "fourier"
        else fb.BSpline(ends, count, options.order)
    ).with_clock(space.clock)
    lam = "reml" if options.smooth is None else options.smooth
    return {"basis": basis, "lam": lam, "penalty": penalty(options, basis)}


def penalty(options: Namespace, space: Any) -> fb.DifferentialOperator:
    """Return what counts as rough."""
    if options.penalty != "harmonic":
        return fb.DifferentialOperator(options.penalty)
    if not hasattr(space, "domain"):
        raise ValueError(f"Harmonic acceleration is for curves of one argument, not for {space!r}.")
    period = options.period or getattr(space, "period", space.domain[1] - space.domain[0])
    return fb.DifferentialOperator.harmonic(period)


def is_whole(data: Any) -> bool:
    """Tell whether every curve has a value at every point."""
    return isinstance(data, fb.FunctionalData) and not np.isnan(data.coefs).any()


def estimator(options: Namespace, study: Study) -> Any:
    """Return the kind of FPCA that suits the curves, not yet fitted."""
    count, scale = options.components, "auto" if options.scale is None else options.scale
    if study.groups is None and is_whole(study.data) and not options.sparse:
        return fb.FPCA(
            DEFAULT_SHARE if count is None else count,
            centering=not options.no_centering,
            lam=options.lam,
            penalty=penalty(options, study.data.space),
            scale=scale,
        )
    smoothed = isinstance(getattr(study.data, "space", None), fb.Basis)
    if options.lam or options.no_centering or (smoothed and (options.basis or options.n_basis)):
        raise ValueError(
            "The FPCA of visits, gaps or repeated curves centres, and chooses its own smoothing: "
            "drop --lam, --no-centering, --basis and --n-basis."
        )
    if study.groups is None:
        return fb.SparseFPCA(count, scale=scale)
    if options.varimax:
        raise ValueError("--varimax is for one level of components: drop it, or --groups.")
    return fb.MultilevelFPCA(tuple(count) if isinstance(count, list) else count, scale=scale)

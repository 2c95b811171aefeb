"""exp W and its integral as ordinary splines that are surely positive, and surely increasing."""

import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.sparse.linalg import splu

from fdabridge._utils.blocks import map_rows
from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.smoothing.exp_integral import cell_ends, safe_exp
from fdabridge.spaces import BSpline, IntervalSpace
from fdabridge.spaces.integrals import gauss_legendre

# The splines that stand for exp W: their order, and their error as a share of its largest value.
SPLINE_ORDER, SPLINE_ERROR = 6, 3e-6
MOST_BISECTIONS = 12
# As a share of the greatest, the least slope: enough that rounding never turns it round.
LEAST_SLOPE = 1e-9


def _first_space(basis: IntervalSpace) -> BSpline:
    """Return splines on finer knots, which have kinks wherever the basis has."""
    inner = cell_ends(basis, 6)[1:-1]
    order = SPLINE_ORDER
    if basis.degree is not None and len(basis.breaks()) > 2:
        order = max(order, basis.degree + 1)
        knots, repeats = np.unique(basis.breaks()[1:-1], return_counts=True)
        inner = np.concatenate([inner, np.repeat(knots, repeats + order - basis.degree - 2)])
    return BSpline(basis.domain, order=order, knots=inner).with_clock(basis.clock)


def _knot_windows(space: BSpline) -> FloatArray:
    """Return the knots under each B-spline."""
    return sliding_window_view(np.pad(space.breaks(), space.order - 1, "edge"), space.order + 1)


def _positive_splines(latent: FunctionalData, space: BSpline) -> tuple[FloatArray, FloatArray]:
    """Return the rows of positive coefficients for exp W, and the relative error in each cell."""
    ends = np.unique(space.breaks())
    nodes, weights = gauss_legendre(ends, space.order)
    design = sparse.csr_array(space.design(nodes))
    weighted = sparse.csr_array(design.T * weights)
    gram = splu(sparse.csc_array(weighted @ design))
    at_nodes = latent.space.design(nodes)
    at_centres = latent.space.design(_knot_windows(space)[:, 1:-1].mean(axis=1))
    errors = [np.zeros(len(ends) - 1)]

    def project(block: FloatArray) -> FloatArray:
        exact, rough = safe_exp(at_nodes @ block.T), safe_exp(at_centres @ block.T)
        coefs, largest = gram.solve(weighted @ exact), exact.max(axis=0)
        # Where exp W is smaller than the projection's error, its own values are better.
        coefs = np.where((coefs > 0) & (rough > SPLINE_ERROR**2 * largest), coefs, rough)
        misses = np.abs(design @ coefs - exact) / largest
        errors.append(misses.reshape(len(ends) - 1, -1).max(axis=1))
        return coefs.T

    variables = latent.direct_sum.split(latent.rows)
    rows = latent.direct_sum.with_parts([space] * len(variables)).join(
        [map_rows(project, own, (space.size,)) for own in variables]
    )
    return rows, np.max(errors, axis=0)


def exp_curves(latent: FunctionalData, space: BSpline | None = None) -> FunctionalData:
    """Return exp W as splines whose coefficients are positive, so that they are so everywhere.

    The knots depend only on W's basis, unless a curve is so steep that it needs more.
    """
    assert isinstance(latent.space, IntervalSpace)
    bisections = MOST_BISECTIONS if space is None else 0
    space = space or _first_space(latent.space)
    rows, errors = _positive_splines(latent, space)
    while errors.max() > SPLINE_ERROR and bisections:
        ends = np.unique(space.breaks())
        middles = ((ends[1:] + ends[:-1]) / 2)[errors > SPLINE_ERROR]
        finer = BSpline(space.domain, order=space.order, knots=np.append(space.knots, middles))
        space, bisections = finer.with_clock(space.clock), bisections - 1
        rows, errors = _positive_splines(latent, space)
    if errors.max() > SPLINE_ERROR**0.5:
        warnings.warn(
            f"A curve is so steep that its splines are off by {errors.max():.1%} of its greatest "
            "value or slope. Use a larger lambda.",
            RuntimeWarning,
            stacklevel=2,
        )
    return latent.with_rows(rows, latent.direct_sum.with_parts([space] * latent.n_variables))


def exp_integral_curves(latent: FunctionalData, space: BSpline | None = None) -> FunctionalData:
    """Return ∫exp W as splines whose coefficients increase, so that they do so everywhere."""
    rates = exp_curves(latent, space and space.derivative_space(1))
    lower = rates.space
    assert isinstance(lower, BSpline)
    windows = _knot_windows(lower)
    areas = (windows[:, -1] - windows[:, 0]) / lower.order
    coefs = np.zeros((len(rates), lower.size + 1, *rates.shape[2:]))
    slopes = np.maximum(rates.coefs, LEAST_SLOPE * rates.coefs.max(axis=1, keepdims=True))
    np.cumsum(np.einsum("ij...,j->ij...", slopes, areas), axis=1, out=coefs[:, 1:])
    higher = BSpline(lower.domain, order=lower.order + 1, knots=lower.knots)
    return latent.adopt(coefs, higher.with_clock(lower.clock))

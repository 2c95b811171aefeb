"""Positive curves, exp W, and monotone ones, β₀ + β₁∫exp W, with a penalty on W.

Lambda is judged at real fits, whose hat matrix is that of the model linearised there. For REML this
is Laplace's approximation. Each fit starts from the one at the nearest lambda.
"""

import warnings
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge._utils.hints import LabelArray
from fdabridge.data import FunctionalData
from fdabridge.data.labels import describe_curve
from fdabridge.smoothing.exp_splines import exp_curves, exp_integral_curves
from fdabridge.smoothing.gaps import GapRule
from fdabridge.smoothing.linear import Request, gcv_of, require_no_infinity, require_sound
from fdabridge.smoothing.result import SmoothResult
from fdabridge.smoothing.search import (
    STEPS_A_DECADE,
    LambdaSearch,
    criterion_values,
    spanning,
)
from fdabridge.smoothing.shaped_sample import DIRECTIONS, ShapedSample
from fdabridge.spaces import BSpline

# The relative tolerances of the last fit, and of those on the way to it.
TOLERANCE, ROUGH_TOLERANCE = 1e-10, 1e-4
# A search goes no further for a smaller relative gain than this.
LEAST_GAIN = 1e-5
# Each fit starts from one whose lambda was at most this many times larger or smaller.
LARGEST_MOVE = 100.0


def shaped_curves(
    latent: FunctionalData,
    intercepts: FloatArray | None,
    slopes: FloatArray | None,
    space: BSpline | None = None,
) -> FunctionalData:
    """Return β₀ + β₁∫exp W as splines, or exp W if there is no β."""
    if intercepts is None or slopes is None:
        return exp_curves(latent, space)
    integrals = exp_integral_curves(latent, space)
    return integrals.adopt(intercepts[:, None] + slopes[:, None] * integrals.coefs)


class Path:
    """The fits of a sample at several lambdas, and the criterion at each."""

    def __init__(self, sample: ShapedSample) -> None:
        lams = sample.critical_lambdas()
        self.sample = sample
        self.candidates = spanning(lams.min(), lams.max()) if lams.size else np.zeros(1)
        self.errors: dict[float, float] = {}
        self._parameters = {self.candidates[len(self.candidates) // 2]: sample.parameters}

    def fit(self, lam: float, tolerance: float) -> None:
        """Fit at a lambda. Rough fits are approached through smoother ones, past poor minima."""
        goal = max(lam, self.candidates[0])
        known = min(self._parameters, key=lambda other: max(other, goal) / (min(other, goal) or 1))
        self.sample.parameters = self._parameters[known]
        while known > 10 * goal:
            self.sample.refit(known, ROUGH_TOLERANCE)
            known /= LARGEST_MOVE
        self.sample.refit(lam, tolerance)
        self._parameters[lam] = self.sample.parameters

    def error(self, lam: float) -> float:
        """Return the criterion at a lambda."""
        if lam not in self.errors:
            self.fit(lam, ROUGH_TOLERANCE)
            criterion = self.sample.request.criterion
            self.errors[lam] = criterion_values(criterion, [self.sample.terms(lam)])[0]
        return self.errors[lam]

    def explore(self) -> None:
        """Go out from the middle by decades, until two bring no gain; then close in on the best."""
        lams = self.candidates
        best = middle = len(lams) // 2
        self.error(lams[best])
        for direction in (-STEPS_A_DECADE, STEPS_A_DECADE):
            at = middle + direction
            while 0 <= at < len(lams) and abs(at - best) <= 2 * STEPS_A_DECADE:
                if self.error(lams[at]) < self.error(lams[best]) * (1 - LEAST_GAIN):
                    best = at
                at += direction
        for stride in (STEPS_A_DECADE // 2, STEPS_A_DECADE // 4):
            near = [best, max(best - stride, 0), min(best + stride, len(lams) - 1)]
            best = near[int(np.argmin([self.error(lam) for lam in lams[near]]))]


def _settle(sample: ShapedSample) -> tuple[float, LambdaSearch | None]:
    """Fit at the lambda that was asked for, or at the best one."""
    asked, path, search = sample.request.lams, Path(sample), None
    if not isinstance(asked, float):
        if asked is None:
            path.explore()
        lams = np.array(sorted(path.errors)) if asked is None else asked
        errors = {lam: path.error(lam) for lam in sorted(lams, reverse=True)}
        search = LambdaSearch(
            lams, np.array([errors[lam] for lam in lams]), sample.request.criterion
        )
        asked = search.best
    path.fit(asked, TOLERANCE)
    return asked, search


class ShapedFit(NamedTuple):
    """A result, and the (curves, covariates) coefficients of which its intercepts are the first."""

    result: SmoothResult
    beta: FloatArray
    gap_rule: GapRule


def fit_shaped(request: Request, constraint: str, covariates: FloatArray | None) -> ShapedFit:
    """Smooth one variable under a constraint."""
    data = request.data
    if not (isinstance(constraint, str) and constraint in (*DIRECTIONS, "positive")):
        raise ValueError(
            'constraint must be None, "monotone", "increasing", "decreasing" or "positive", not '
            f"{constraint!r}."
        )
    if data.n_variables > 1:
        raise ValueError(
            "Under a constraint, lambda has the units of the values, so each variable needs its "
            "own. Smooth each data.variable(name) and combine the results, as "
            "Smoother(basis, constraint=...).fit_transform(data) does."
        )
    if isinstance(data, FunctionalData):
        data = data.variable(0)
        require_no_infinity(data)
    sample = ShapedSample(request, constraint, covariates)
    lam, search = _settle(sample)
    found = _read_off(sample)
    agrees = sample.agrees_with(found.curves)
    # Values that jump make a spike of W, which needs a finer quadrature.
    while not agrees.all() and sample.refine():
        sample.refit(lam, TOLERANCE)
        found = _read_off(sample)
        agrees = sample.agrees_with(found.curves)
    fits, converged = sample.fits(lam), sample.converged & agrees
    rule = require_sound(fits, int(np.count_nonzero(sample.roughness == 0)), request, 0, lam)
    _name_unconverged(converged, data.labels)
    result = SmoothResult(
        found.curves,
        float(lam),
        fits.df,
        gcv_of(fits.errors, fits.counts, fits.df),
        fits.errors.sum(),
        search,
        constraint="monotone" if sample.monotone else "positive",
        latent=found.latent,
        intercepts=found.intercepts,
        slopes=found.slopes,
        converged=converged,
    )
    return ShapedFit(result, found.beta, rule)


class _Curves(NamedTuple):
    curves: FunctionalData
    latent: FunctionalData
    beta: FloatArray
    intercepts: FloatArray | None
    slopes: FloatArray | None


def _read_off(sample: ShapedSample) -> _Curves:
    """Turn the parameters into curves in the user's units."""
    data, basis, one = sample.request.data, sample.request.basis, sample.coordinates.constant
    ends = [sample.n_linear, sample.n_linear + sample.own_scale]
    beta, scale, theta = np.hsplit(sample.parameters, ends)
    beta = sample.start.beta + sample.start.signs[:, None] * beta
    coefs, intercepts, slopes = theta @ sample.coordinates.functions.T, None, None
    if sample.monotone:
        logs = scale.sum(axis=1) / np.sqrt(sample.width)
        if one is not None:
            # With 0 as the highest value of W, β₁ is the steepest slope.
            logs = (coefs @ basis.design(basis.sample_points()).T).max(axis=1)
            coefs -= np.outer(logs, one)
        slopes = sample.start.signs * np.exp(logs)
        intercepts = beta[:, 0] if sample.covariates is None else np.zeros(len(data))
    latent = FunctionalData(coefs, basis, data.labels, names=data.names._replace(value="W"))
    curves = shaped_curves(latent, intercepts, slopes).replace(names=data.names)
    return _Curves(curves, latent, beta, intercepts, slopes)


def _name_unconverged(converged: BoolArray, labels: LabelArray | None) -> None:
    failed = np.flatnonzero(~converged)
    if failed.size:
        named = ", ".join(describe_curve(at, labels) for at in failed[:5])
        others = f" and {len(failed) - 5} more" if len(failed) > 5 else ""
        warnings.warn(
            f"The fit has not converged for {named}{others}; see .converged. The constraint holds "
            "all the same. Use a larger lambda, or fewer basis functions.",
            RuntimeWarning,
            stacklevel=5,
        )

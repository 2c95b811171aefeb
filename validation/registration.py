"""Registration against R: evaluation at R's solutions, and R's criteria at ours.

R's optimisers stop early, so the solutions differ. The criteria below are first checked against
R's values at R's solutions, and then show that ours are no worse.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fdabridge as fb
from fdabridge._utils.checks import FloatArray
from fdabridge.comparison.measures import difference
from validation.replay import Check

RECORDING = Path(__file__).parents[1] / "r_reference" / "registration.rds"
# R integrates exp W to about this accuracy, and its criteria inherit the error.
INTEGRAL, CRITERION = 1e-4, 3e-4


class _Sampled(NamedTuple):
    """A warped curve at registered times, with their weights."""

    times: FloatArray
    weights: FloatArray
    values: FloatArray


def _penalties(result: Any, par: Any) -> FloatArray:
    coefs = result.Wfd.coefs
    return par.lambda_ * np.vecdot(coefs @ par.basis.penalty(par.Lfd), coefs)


def _criterion(result: Any, case: Any, samples: Iterator[_Sampled]) -> FloatArray:
    """Fit the basis to each warped curve, with R's small ridge, and compare it with the target."""
    basis, points = result.yfd.space, _points(result)
    targets = np.broadcast_to(result.y0fd.variable(0)(points), (len(result.yfd), len(points)))
    gram, values = basis.gram(), []
    for (times, weights, x), target in zip(samples, targets, strict=True):
        design = basis(times)
        normal = design.T * weights @ design
        ridge = 1e-4 * np.trace(normal) / np.trace(gram) * gram
        y = basis(points) @ np.linalg.solve(normal + ridge, design.T @ (weights * x))
        both = np.stack([target, y])
        least = 2 * np.linalg.eigvalsh(both @ both.T / len(points))[0]
        values.append(np.mean((y - target) ** 2) if case["crit"] == 1 else least)
    return np.array(values) + _penalties(result, case["par"])


def _points(result: Any) -> FloatArray:
    basis = result.yfd.space
    start, end = basis.domain
    return np.linspace(start, end, max(201, 10 * basis.n_basis + 1))


def continuous_criterion(result: Any, case: Any) -> FloatArray:
    """Return what ``register.fd`` minimises, for each curve, with R's own approximations."""
    points = _points(result)
    warps, period = fb.Warps.from_log_slopes(result.Wfd)(points), np.ptp(points)
    samples = (
        _Sampled(
            np.interp(points, h, points),
            np.ones(len(points)),
            np.interp(points + shift, points, x, period=period) if shift else x,
        )
        for x, h, shift in zip(result.yfd.variable(0)(points), warps, result.shift, strict=True)
    )
    return _criterion(result, case, samples)


def exact_criterion(result: Any, case: Any) -> FloatArray:
    """Return the same with the shifted curves evaluated, and Gauss's rule for R's sums.

    R shifts by linear interpolation, which flattens a curve most when the shift falls between its
    points. Its sum over the warped points is an integral with the weight h′, and half of each end.
    """
    points, warps = _points(result), fb.Warps.from_log_slopes(result.Wfd)
    start, end = points[[0, -1]]
    nodes, masses = np.polynomial.legendre.leggauss(4)
    inner = points[:-1, None] + (points[1] - start) * (nodes + 1) / 2
    times = np.concatenate([[start], inner.ravel(), [end]])
    weights = warps(times, 1) * np.pad(np.tile(masses / 2, len(inner)), 1)
    weights[:, [0, -1]] = 0.5
    own = warps(times) + np.reshape(result.shift, (-1, 1))
    own = np.where((own < start) | (own > end), start + (own - start) % (end - start), own)
    pairs = zip(weights, result.yfd.variable(0)(own), strict=True)
    return _criterion(result, case, (_Sampled(times, *pair) for pair in pairs))


def landmark_criterion(result: Any, case: Any) -> FloatArray:
    """Return what ``landmarkreg`` minimises, for each curve."""
    targets = np.atleast_1d(case["targets"])
    residuals = result.warps(targets) - np.asarray(case["marks"])
    return (residuals**2).sum(axis=1) / (len(targets) + 2) + _penalties(result, case["par"])


def excess(ours: FloatArray, theirs: FloatArray) -> float:
    """Return by what share our criterion is worse on the worst curve, or 0."""
    return max(float(((ours - theirs) / theirs).max()), 0.0)


def _warp_error(result: Any, basis: Any, count: int) -> float:
    """Compare R's ``warpfd`` with our warps from R's ``Wfd``, fitted as R fits them."""
    points = np.linspace(basis.domain[0], basis.domain[1], count)
    fitted = fb.smooth(fb.FunctionalData(result.warps(points), points), basis, 0).data
    return difference(fitted(points), result.warpfd(points))


def checks() -> Iterator[Check]:
    """Yield the checks of ``register.fd``, ``landmarkreg`` and ``AmpPhaseDecomp``."""
    recording = fb.read_rds(RECORDING)
    for case in recording["continuous"]:
        theirs, par = case["result"], case["par"]
        periodic, crit = bool(case["periodic"]), int(case["crit"])
        ours: Any = fb.compat.register_fd(
            theirs.y0fd, theirs.yfd, par, periodic=periodic, crit=crit
        )
        reached = continuous_criterion(theirs, case)
        count, exact = len(_points(theirs)), exact_criterion(theirs, case)
        errors = {
            "warpfd from R's W": (_warp_error(theirs, par.basis, count), INTEGRAL),
            "criterion at R's W": (difference(reached, case["criterion"]), CRITERION),
            "excess over R's criterion": (excess(continuous_criterion(ours, case), reached), 0.0),
            "excess, both integrated exactly": (excess(exact_criterion(ours, case), exact), 0.0),
        }
        yield from (Check("register.fd", case["name"], name, *e) for name, e in errors.items())
    for case in recording["landmarks"]:
        theirs, curves = case["result"], case["curves"]
        ours = fb.compat.landmarkreg(curves, case["marks"], case["targets"], WfdPar=case["par"])
        reached = landmark_criterion(theirs, case)
        errors = {
            "warpfd from R's W": (_warp_error(theirs, curves.space, 101), INTEGRAL),
            "criterion at R's W": (float(np.abs(reached - case["criterion"]).max()), INTEGRAL),
            "excess over R's criterion": (excess(landmark_criterion(ours, case), reached), 0.0),
        }
        yield from (Check("landmarkreg", case["name"], name, *e) for name, e in errors.items())
    first = recording["continuous"][0]["result"]
    for case in recording["decompositions"]:
        ours = fb.compat.AmpPhaseDecomp(first.yfd, first.regfd, first.warpfd, case["rng"])
        name = "ages {:g} to {:g}".format(*case["rng"])
        for field in ("MS.amp", "MS.pha", "RSQR", "C"):
            error = difference(ours[field], case["result"][field])
            yield Check("AmpPhaseDecomp", name, field, error, 1e-9)

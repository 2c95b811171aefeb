"""Registration against R: evaluation at R's solutions, and R's criteria at ours.

R's optimisers stop early, so the solutions differ. The criteria below are first checked against
R's values at R's solutions, and then show that ours are no worse.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge._utils.checks import FloatArray
from fdabridge.comparison.measures import difference
from validation.replay import Check

RECORDING = Path(__file__).parents[1] / "r_reference" / "registration.rds"
# R integrates exp W to about this accuracy, and its criteria inherit the error.
INTEGRAL, CRITERION = 1e-4, 3e-4


def _penalties(result: Any, par: Any) -> FloatArray:
    coefs = result.Wfd.coefs
    return par.lambda_ * np.vecdot(coefs @ par.basis.penalty(par.Lfd), coefs)


def continuous_criterion(result: Any, case: Any) -> FloatArray:
    """Return what ``register.fd`` minimises, for each curve."""
    curves, basis = result.yfd.variable(0), result.yfd.space
    (start, end), count = basis.domain, max(201, 10 * basis.n_basis + 1)
    points = np.linspace(start, end, count)
    warps = fb.Warps.from_log_slopes(result.Wfd)(points)
    targets = np.broadcast_to(result.y0fd.variable(0)(points), warps.shape)
    values = []
    for x, h, shift, target in zip(curves(points), warps, result.shift, targets, strict=True):
        x = np.interp(points + shift, points, x, period=end - start) if shift else x
        # R fits the basis, with a small ridge, to the values at their registered times.
        design, gram = basis(np.interp(points, h, points)), basis.gram()
        ridge = 1e-4 * np.sum(design**2) / np.trace(gram) * gram
        y = basis(points) @ np.linalg.solve(design.T @ design + ridge, design.T @ x)
        both = np.stack([target, y])
        least = 2 * np.linalg.eigvalsh(both @ both.T / count)[0]
        values.append(np.mean((y - target) ** 2) if case["crit"] == 1 else least)
    return np.array(values) + _penalties(result, case["par"])


def landmark_criterion(result: Any, case: Any) -> FloatArray:
    """Return what ``landmarkreg`` minimises, for each curve."""
    targets = np.atleast_1d(case["targets"])
    residuals = result.warps(targets) - np.asarray(case["marks"])
    return (residuals**2).sum(axis=1) / (len(targets) + 2) + _penalties(result, case["par"])


def _excess(ours: FloatArray, theirs: FloatArray, floor: float = 0.0) -> float:
    """Return by what share our criterion is worse on the worst curve, or 0."""
    return max(float(((ours - theirs) / (theirs + floor)).max()), 0.0)


def _warp_error(result: Any, basis: Any, count: int) -> float:
    """Compare R's ``warpfd`` with our warps from R's ``Wfd``, fitted as R fits them."""
    points = np.linspace(*basis.domain, count)
    fitted = fb.smooth(fb.FunctionalData(result.warps(points), points), basis, 0).data
    return difference(fitted(points), result.warpfd(points))


def checks() -> Iterator[Check]:
    """Yield the checks of ``register.fd``, ``landmarkreg`` and ``AmpPhaseDecomp``."""
    recording = fb.read_rds(RECORDING)
    for case in recording["continuous"]:
        theirs, par = case["result"], case["par"]
        options = {"periodic": bool(case["periodic"]), "crit": int(case["crit"])}
        ours = fb.compat.register_fd(theirs.y0fd, theirs.yfd, par, **options)
        reached = continuous_criterion(theirs, case)
        count = max(201, 10 * theirs.yfd.space.n_basis + 1)
        errors = {
            "warpfd from R's W": (_warp_error(theirs, par.basis, count), INTEGRAL),
            "criterion at R's W": (difference(reached, case["criterion"]), CRITERION),
            "excess over R's criterion": (_excess(continuous_criterion(ours, case), reached), 0.0),
        }
        yield from (Check("register.fd", case["name"], name, *e) for name, e in errors.items())
    for case in recording["landmarks"]:
        theirs, curves = case["result"], case["curves"]
        ours = fb.compat.landmarkreg(curves, case["marks"], case["targets"], WfdPar=case["par"])
        reached = landmark_criterion(theirs, case)
        errors = {
            "warpfd from R's W": (_warp_error(theirs, curves.space, 101), INTEGRAL),
            "criterion at R's W": (float(np.abs(reached - case["criterion"]).max()), INTEGRAL),
            "excess over R's criterion": (_excess(landmark_criterion(ours, case), reached), 0.0),
        }
        yield from (Check("landmarkreg", case["name"], name, *e) for name, e in errors.items())
    first = recording["continuous"][0]["result"]
    for case in recording["decompositions"]:
        ours = fb.compat.AmpPhaseDecomp(first.yfd, first.regfd, first.warpfd, case["rng"])
        name = "ages {:g} to {:g}".format(*case["rng"])
        for field in ("MS.amp", "MS.pha", "RSQR", "C"):
            error = difference(ours[field], case["result"][field])
            yield Check("AmpPhaseDecomp", name, field, error, 1e-9)

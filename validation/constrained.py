"""Monotone and positive smoothing against fda's recorded fits.

R stops early, so its fits are not compared with ours. Both are put into R's criterion instead.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.comparison.measures import difference
from fdabridge.r.results.base import python_name
from validation.replay import Check

RECORDING = Path(__file__).parents[1] / "r_reference" / "constrained.rds"
# R integrates exp W by the trapezoid rule, and interpolates the result linearly.
INTEGRAL_TOLERANCE = 2e-5
# R also integrates a penalty numerically, unless it is a plain derivative.
PENALTY_TOLERANCE = 1e-6


def criterion(fit: Any, arguments: Mapping[str, Any]) -> np.ndarray:
    """Return each curve's mean weighted squared error, plus lambda times the roughness of W."""
    points, parameter, coefs = arguments["argvals"], arguments["WfdParobj"], fit.Wfdobj.coefs
    if fit.constraint == "positive":
        fitted = fb.compat.eval_posfd(points, fit.Wfdobj)
    else:
        linear = arguments.get("zmat", np.ones((len(points), 1)))
        fitted = linear @ fit.beta[:-1] + fit.beta[-1] * fb.compat.eval_monfd(points, fit.Wfdobj)
    squares = (np.reshape(arguments["y"], fitted.shape) - fitted) ** 2
    roughness = np.vecdot(coefs @ parameter.basis.penalty(parameter.Lfd), coefs)
    weights = arguments.get("wtvec", np.ones(len(points)))
    return weights @ squares / len(points) + parameter.lambda_ * roughness


def reported(fit: Any) -> np.ndarray:
    """Return the criterion that a fit gives for each curve."""
    entries = [fit.Flist] if isinstance(fit.Flist, Mapping) else fit.Flist
    return np.ravel([entry["f"] for entry in entries])


def checks() -> Iterator[Check]:
    """Compare evaluations with R's, and our minima with those at which R stopped."""
    for case in fb.read_rds(RECORDING)["cases"]:
        call, name, theirs, arguments = (case[k] for k in ("call", "name", "result", "arguments"))
        evaluate = "eval.posfd" if call == "smooth.pos" else "eval.monfd"
        for order, expected in enumerate(case["values"]):
            ours = getattr(fb.compat, python_name(evaluate))(case["points"], theirs.Wfdobj, order)
            tolerance = INTEGRAL_TOLERANCE if (evaluate, order) == ("eval.monfd", 0) else 1e-9
            yield Check(
                evaluate, name, f"derivative {order}", difference(ours, expected), tolerance
            )
        fit = getattr(fb.compat, python_name(call))(**arguments)
        ours, at_theirs = criterion(fit, arguments), criterion(theirs, arguments)
        # R's own value shows that the criterion above is R's, as far as its integral is right.
        tolerance = PENALTY_TOLERANCE if call == "smooth.pos" else 10 * INTEGRAL_TOLERANCE
        yield Check(call, name, "R's criterion", difference(at_theirs, reported(theirs)), tolerance)
        yield Check(call, name, "Flist$f", difference(reported(fit), ours), 1e-7)
        yield Check(call, name, "excess over R's minimum", max(0, *(ours / at_theirs - 1)), 1e-9)

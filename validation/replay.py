"""Repeat in Python the calls that the scripts in ``r_reference`` made in R."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

import fdabridge as fb
from fdabridge.comparison.measures import difference
from fdabridge.r.results.base import python_name
from validation.drawings import undrawn

# Where fda.R applies operators, to splines of order 6 with knots at the children's ages.
OPERATOR_POINTS = [1, 4.5, 17]


class Check(NamedTuple):
    """One quantity of one case."""

    function: str
    case: str
    quantity: str
    error: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance


class _UnitDraws(np.random.Generator):
    """Random numbers that are the rows of an identity matrix, as in ``fda_usc.R``."""

    def standard_normal(self, size: Any = None, *_: Any, **__: Any) -> Any:
        return np.eye(*size)


def _run(case: Mapping[str, Any]) -> Any:
    name, arguments = python_name(case["call"]), list(case["positional"])
    if name == "FPCA":
        values, points, count = arguments
        return fb.FPCA(int(count)).fit(fb.FunctionalData(values, points)).decomposition_
    named = {python_name(key): value for key, value in dict(case["named"]).items()}
    function = getattr(fb.compat, name)
    if name in ("rproc2fdata", "r_ou"):
        drawn = function(*arguments, **named, random_state=_UnitDraws(np.random.PCG64(0))).coefs
        return drawn.T @ drawn
    if name == "fields":
        # A copy has forgotten the R object that it came from, so its fields are derived.
        return function(copy.deepcopy(arguments[0]))
    result = function(*arguments, **named)
    if "rangeval" in case["tolerance"]:
        shown = fb.compat.fields(result)
        return {"coefs": shown.coefs, "rangeval": shown.basis.rangeval}
    return result


def _observable(result: Any) -> Any:
    """Return the numbers by which the scripts recorded a basis, an operator or an fdPar."""
    if isinstance(result, fb.Basis):
        return result(np.linspace(*result.domain, 41))
    if isinstance(result, fb.DifferentialOperator):
        ages = fb.datasets.load_growth().height.points
        return fb.BSpline((1, 18), order=6, knots=ages)(OPERATOR_POINTS, result)
    if isinstance(result, fb.r.FdPar):
        return result.lambda_ * result.basis(OPERATOR_POINTS, result.Lfd)
    return result


def _field(result: Any, name: str) -> Any:
    if name == "value":
        return _observable(result)
    return result[name] if isinstance(result, Mapping) else getattr(result, python_name(name))


def replay(recording: Mapping[str, Any]) -> Iterator[Check]:
    """Yield a check for each quantity of each case. To refuse a call that R took is a miss."""
    for case in recording["cases"]:
        try:
            result = _run(case)
        except ValueError as refusal:
            yield Check(case["call"], case["name"], f"refused: {refusal}", np.inf, 0.0)
            continue
        if case["call"].startswith("plot"):
            error = undrawn(result, case["result"]["value"])
            yield Check(case["call"], case["name"], "lines", error, case["tolerance"]["value"])
            continue
        for name, tolerance in case["tolerance"].items():
            error = difference(_field(result, name), case["result"][name], name, not case["signs"])
            yield Check(case["call"], case["name"], name, error, tolerance)

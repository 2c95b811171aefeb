"""Repeat in Python the calls that the scripts in ``r_reference`` made in R."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

import fdabridge as fb
from fdabridge.comparison.measures import difference
from fdabridge.r.results.base import python_name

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


def _run(case: Mapping[str, Any]) -> Any:
    if case["call"] == "FPCA":
        values, points, count = case["positional"]
        return fb.FPCA(int(count)).fit(fb.FunctionalData(values, points)).decomposition_
    named = {python_name(name): value for name, value in dict(case["named"]).items()}
    return getattr(fb.compat, python_name(case["call"]))(*case["positional"], **named)


def _observable(result: Any) -> Any:
    """Return the numbers by which the scripts recorded a basis, an operator or an fdPar."""
    if isinstance(result, fb.Basis):
        return result(np.linspace(*result.domain, 41))
    if isinstance(result, fb.DifferentialOperator):
        ages = fb.datasets.load_growth().height.space.points
        return fb.BSpline((1, 18), order=6, knots=ages)(OPERATOR_POINTS, result)
    if isinstance(result, fb.r.FdPar):
        return result.lambda_ * result.basis(OPERATOR_POINTS, result.Lfd)
    return result


def replay(recording: Mapping[str, Any]) -> Iterator[Check]:
    """Yield a check for each quantity of each case."""
    for case in recording["cases"]:
        result = _run(case)
        for name, tolerance in case["tolerance"].items():
            ours = _observable(result) if name == "value" else getattr(result, python_name(name))
            error = difference(ours, case["result"][name], name, flip=not case["signs"])
            yield Check(case["call"], case["name"], name, error, tolerance)

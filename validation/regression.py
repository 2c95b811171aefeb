"""Replay ``r_reference/regression.R``, in which a list of coefficient functions is one vector."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.comparison.measures import difference
from fdabridge.r.results.base import python_name
from fdabridge.r.results.fregress import entries
from validation.replay import Check


def _field(result: Any, name: str) -> Any:
    if name == "value":
        return result
    if name in ("betaestlist", "betastderrlist"):
        return np.hstack([getattr(one, "fd", one).coefs[0] for one in entries(result[name])])
    return result["errfd.cv" if name == "errors" else name]


def checks(recording: Mapping[str, Any]) -> Iterator[Check]:
    """Yield a check for each quantity of each case."""
    for case in recording["cases"]:
        named = {python_name(key): value for key, value in dict(case["named"]).items()}
        result = getattr(fb.compat, python_name(case["call"]))(*case["positional"], **named)
        for name, tolerance in case["tolerance"].items():
            error = difference(_field(result, name), case["result"][name])
            yield Check(case["call"], case["name"], name, error, tolerance)

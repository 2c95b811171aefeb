"""``Lfd`` and ``fdPar``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge.data import FunctionalData
from fdabridge.r.mapping.dispatch import reads, writes
from fdabridge.r.mapping.fd import read_fd, write_fd
from fdabridge.r.mapping.fields import Fields, elements, flag, optional
from fdabridge.r.objects import FdPar
from fdabridge.r.origins import origin_as
from fdabridge.r.tree import NUMBERS, Value, Vector, named_list, numeric
from fdabridge.spaces import Constant, DifferentialOperator

# fda evaluates an operator's weights only on their own range, and a number holds on any.
_ANY_RANGE = (-1e300, 1e300)


@reads("Lfd")
def read_operator(value: Value) -> DifferentialOperator:
    """Turn an ``Lfd``, or the order of a derivative, into an operator."""
    if isinstance(value, Vector) and value.kind in NUMBERS and value.shape == (1,):
        return DifferentialOperator(value.values.item())
    fields = Fields(value, "Lfd")
    order = fields.count("nderiv", minimum=0)
    weights = [read_fd(weight) for weight in elements(fields["bwtlist"])[:order]]
    if any(len(weight) != 1 for weight in weights):
        raise fields.error("each entry of $bwtlist must be one curve")
    return DifferentialOperator(
        order, [w.coefs.item() if isinstance(w.space, Constant) else w for w in weights] or None
    )


@writes(DifferentialOperator)
def write_operator(operator: DifferentialOperator, domain: ArrayLike | None = None) -> Vector:
    """Turn an operator into an ``Lfd``."""
    if origin := origin_as(operator, "Lfd"):
        return origin
    if not all(isinstance(weight, FunctionalData) for weight in operator.functions):
        raise ValueError("R cannot run a Python function: give an operator's weights as curves.")
    # fda wants all the weights of an operator on one range.
    domain = next((weight.space.domain for weight in operator.functions), domain or _ANY_RANGE)
    curves: list[Any] = [
        weight if callable(weight) else FunctionalData(np.array([weight]), Constant(domain))
        for weight in operator.weights
    ]
    weights = Vector("list", [write_fd(curve) for curve in curves])
    return named_list(
        {"call": None, "nderiv": numeric(operator.order), "bwtlist": weights}, ["Lfd"]
    )


@reads("fdPar")
def read_parameter(value: Value) -> FdPar:
    """Turn an ``fdPar`` into ours."""
    fields = Fields(value, "fdPar")
    return FdPar(
        read_fd(fields["fd"]),
        read_operator(fields["Lfd"]),
        fields.number("lambda"),
        bool(fields.number("estimate")) if fields.has("estimate") else True,
        fields.array("penmat") if fields.has("penmat") else None,
    )


@writes(FdPar)
def write_parameter(parameter: FdPar) -> Vector:
    """Turn ours into an ``fdPar``."""
    fields: dict[str, Value] = {
        "fd": write_fd(parameter.fd),
        "Lfd": write_operator(parameter.Lfd, parameter.basis.domain),
        "lambda": numeric(parameter.lambda_),
        "estimate": flag(parameter.estimate),
        "penmat": optional(parameter.penmat),
    }
    return named_list(fields, ["fdPar"])

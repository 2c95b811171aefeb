"""R's ``lm``, with what its ``summary``, ``predict`` and ``plot`` methods read."""

from collections.abc import Sequence

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.r.language import call, symbol
from fdabridge.r.serialize.format import HAS_ATTRIBUTES, IS_OBJECT
from fdabridge.r.tree import Opaque, Value, Vector, character, named_list, numeric


def _formula(names: Sequence[str]) -> Opaque:
    right = symbol(names[0])
    for name in names[1:]:
        right = call("+", right, symbol(name))
    return call("~", symbol("y"), right)


def _terms(names: Sequence[str]) -> Opaque:
    terms, variables = _formula(names), ["y", *names]
    terms.attributes.update(
        {
            "variables": call("list", *map(symbol, variables)),
            "factors": numeric(np.eye(len(variables))[:, 1:], "integer", [variables, names]),
            "term.labels": character(names),
            "order": numeric(np.ones(len(names)), "integer"),
            "intercept": numeric(1, "integer"),
            "response": numeric(1, "integer"),
            "class": character(["terms", "formula"]),
        }
    )
    # A call holds its attributes in its first cell, which must say that it has some.
    first = terms.parts.cells[0]
    terms.flags = first.flags | HAS_ATTRIBUTES | IS_OBJECT
    terms.parts.cells[0] = first._replace(flags=terms.flags)
    return terms


def lm_tree(design: FloatArray, names: Sequence[str], y: FloatArray, weights: FloatArray) -> Vector:
    """Fit y on a column of ones and the named columns, and lay the fit out as R does."""
    count, size = design.shape
    rows, columns = [str(number + 1) for number in range(count)], ["(Intercept)", *names]
    kept = weights > 0
    root = np.sqrt(weights[kept])
    packed, factors = np.linalg.qr(design[kept] * root[:, None], mode="raw")
    # LINPACK, which R uses, scales each of LAPACK's reflections by its factor.
    reflections, upper = np.tril(packed.T, -1), np.triu(packed.T)
    effects = y[kept] * root
    for vector, factor in zip((reflections + np.eye(*upper.shape)).T, factors, strict=True):
        effects -= factor * (vector @ effects) * vector
    coefficients = np.linalg.solve(upper[:size], effects[:size])
    qr: dict[str, Value] = {
        "qr": numeric(upper + reflections * factors, dimnames=[None, columns]),
        "qraux": numeric(factors),
        "pivot": numeric(np.arange(size) + 1, "integer"),
        "tol": numeric(1e-7),
        "rank": numeric(size, "integer"),
    }
    variables = {"y": y, **dict(zip(names, design.T[1:], strict=True)), "(weights)": weights}
    model = named_list({name: numeric(one) for name, one in variables.items()}, ["data.frame"])
    model.attributes |= {"row.names": character(rows), "terms": _terms(names)}
    fields: dict[str, Value] = {
        "coefficients": numeric(coefficients, dimnames=[columns]),
        "residuals": numeric(y - design @ coefficients, dimnames=[rows]),
        "fitted.values": numeric(design @ coefficients, dimnames=[rows]),
        "effects": numeric(effects),
        "weights": numeric(weights),
        "rank": numeric(size, "integer"),
        "assign": numeric(np.arange(size), "integer"),
        "qr": named_list(qr, ["qr"]),
        "df.residual": numeric(kept.sum() - size, "integer"),
        "xlevels": named_list({}),
        "call": call("lm", formula=_formula(names)),
        "terms": _terms(names),
        "model": model,
        "x": numeric(design, dimnames=[rows, columns]),
        "y": numeric(y, dimnames=[rows]),
    }
    return named_list(fields, ["lm"])

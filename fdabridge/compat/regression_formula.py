"""The formula of ``fRegress``, written as text: ``"rain ~ temperature + region"``."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fdabridge.compat.objects import fd, fdPar
from fdabridge.data import FunctionalData
from fdabridge.data.results import unwrap_result
from fdabridge.r.objects import FdPar
from fdabridge.regression.coding import as_column, learn_coding
from fdabridge.spaces import Constant


def formula_model(formula: str, data: Any, sep: str) -> dict[str, Any]:
    """Return ``y``, ``xfdlist`` and the default ``betalist``, in dicts that can be edited."""
    left, tilde, right = formula.partition("~")
    names = [name.strip() for name in (left, *right.split("+"))]
    if not tilde or data is None or any(name not in data for name in names):
        raise ValueError(
            f'A formula is "y ~ a + b", in which each name is a key of data, not {formula!r}.'
        )
    y = unwrap_result(data[names[0]])
    curves = y.fd if isinstance(y, FdPar) else y
    xfdlist = {"const": np.ones(len(curves))}
    for name in names[1:]:
        xfdlist |= dict(_columns(name, unwrap_result(data[name]), sep))
    numbers = curves if isinstance(curves, FunctionalData) else fd(basisobj=Constant((0, 1)))
    betalist = {}
    for name, x in xfdlist.items():
        like = x if isinstance(x, FunctionalData | FdPar) else y if y is not curves else numbers
        if isinstance(like, FdPar):
            betalist[name] = fdPar(fd(basisobj=like.basis), like.Lfd, like.lambda_)
        else:
            betalist[name] = fdPar(fd(basisobj=like.space))  # type: ignore[arg-type]
    return {"y": y, "xfdlist": xfdlist, "betalist": betalist}


def _columns(name: str, given: Any, sep: str) -> Iterator[tuple[str, Any]]:
    if isinstance(given, FunctionalData) and given.n_variables > 1:
        yield from ((name + sep + one, given.variable(one)) for one in given.direct_sum.names)
    elif isinstance(given, FunctionalData | FdPar):
        yield name, given
    elif np.ndim(given) == 2:
        labels = getattr(given, "columns", range(1, np.shape(given)[1] + 1))
        yield from zip((f"{name}{sep}{one}" for one in labels), np.asarray(given).T, strict=True)
    else:
        column = as_column(name, given)
        (coding,) = learn_coding({name: column})
        for label, values in zip(coding.columns, coding.encode(column).T, strict=True):
            yield name + sep * (label != name) + label.removeprefix(name), values

"""``monfd`` and ``posfd``: what ``smooth.monotone`` and ``smooth.pos`` return."""

from typing import Any

import numpy as np

from fdabridge.data import FunctionalData
from fdabridge.r.mapping.dispatch import from_tree, r_view, reads
from fdabridge.r.mapping.fd import read_fd, write_fd
from fdabridge.r.mapping.fields import Fields, optional
from fdabridge.r.results.constrained import MonFd, PosFd
from fdabridge.r.tree import Value, Vector, named_list
from fdabridge.smoothing import SmoothResult
from fdabridge.smoothing.constrained import shaped_curves


def _shared_fields(
    fields: Fields, latent: FunctionalData, curves: FunctionalData
) -> dict[str, Any]:
    """Return what both classes hold. R keeps no lambda, df or GCV, which are then NaN."""
    points = fields.vector("argvals") if fields.has("argvals") else None
    y = fields.array("y") if fields.has("y") else None
    source, sse = None, np.nan
    if points is not None and y is not None:
        values = y[None] if y.ndim == 1 else y.swapaxes(0, 1)
        if values.shape == (len(latent), len(points), *latent.shape[2:]):
            source = FunctionalData(values, points, latent.labels)
            sse = float(np.nansum((values - curves(points)) ** 2))
    unknown = np.full((len(latent), *latent.shape[2:]), np.nan)
    return {
        "data": curves,
        "lam": np.nan,
        "df": unknown,
        "gcv": unknown,
        "sse": sse,
        "source": source,
        "latent": latent,
        "Flist": from_tree(fields["Flist"], nested=True),
        "argvals": points,
        "y": y,
    }


def _latent(fields: Fields) -> FunctionalData:
    latent = read_fd(fields["Wfdobj"])
    if not np.isfinite(latent.coefs).all():
        raise fields.error("$Wfdobj has a coefficient that is not finite")
    return latent


@reads("posfd")
def read_positive(value: Value) -> PosFd:
    """Turn a ``posfd`` into a smooth whose ``data`` are exp W."""
    fields = Fields(value, "posfd")
    latent = _latent(fields)
    curves = shaped_curves(latent, None, None)
    return PosFd(constraint="positive", **_shared_fields(fields, latent, curves))


@reads("monfd")
def read_monotone(value: Value) -> MonFd:
    """Turn a ``monfd`` into a smooth whose ``data`` are β₀ + β₁∫exp W."""
    fields = Fields(value, "monfd")
    latent, beta = _latent(fields), fields.array("beta")
    beta = beta[:, None] if beta.ndim == 1 else beta
    if len(beta) < 2 or beta.shape[1:] != (len(latent), *latent.shape[2:]):
        raise fields.error(f"$beta has shape {beta.shape}, but $Wfdobj is {latent!r}")
    # R leaves yhatfd NULL just where covariates stand in place of the intercept.
    covariates = len(beta) > 2 or (
        "yhatfd" in (fields.value.names or ()) and not fields.has("yhatfd")
    )
    intercepts = np.zeros(beta.shape[1:]) if covariates else beta[0]
    shared = _shared_fields(fields, latent, shaped_curves(latent, intercepts, beta[-1]))
    if covariates:
        shared["sse"] = np.nan
    return MonFd(
        constraint="monotone",
        intercepts=intercepts,
        slopes=beta[-1],
        y2cMap=from_tree(fields["y2cMap"], nested=True),
        zmat_coefs=beta[:-1] if covariates else None,
        projection=read_fd(fields["yhatfd"]) if fields.has("yhatfd") else None,
        **shared,
    )


def write_constrained(result: SmoothResult) -> Vector:
    """Turn a smooth that has a constraint into a ``monfd`` or ``posfd``."""
    smooth = (PosFd if result.constraint == "positive" else MonFd).of(result)
    fields: dict[str, Value] = {"Wfdobj": write_fd(smooth.Wfdobj)}
    if isinstance(smooth, MonFd):
        fields["beta"] = optional(smooth.beta)
        fields["yhatfd"] = None if smooth.yhatfd is None else write_fd(smooth.yhatfd)
    fields["Flist"] = r_view(smooth.Flist)
    if isinstance(smooth, MonFd):
        fields["y2cMap"] = r_view(smooth.y2cMap)
    fields |= {"argvals": optional(smooth.argvals), "y": optional(smooth.y)}
    return named_list(fields, ["monfd" if isinstance(smooth, MonFd) else "posfd"])

"""R's ``predict`` and ``cca.fd``, and the regression functions of fda and fda.usc."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray
from fdabridge.compat.evaluation import eval_basis, eval_fd
from fdabridge.compat.objects import (
    BasisLike,
    FdLike,
    LfdLike,
    as_basis,
    as_fd,
    as_parameter,
    fdPar,
)
from fdabridge.compat.regression_fda import fRegress, fRegress_CV, fRegress_stderr
from fdabridge.compat.regression_usc import fregre_pc, fregre_pc_cv
from fdabridge.data import FunctionalData
from fdabridge.r.objects import FdPar
from fdabridge.r.results import CcaFd
from fdabridge.regression import cca
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, BSpline

__all__ = [
    "cca_fd",
    "fRegress",
    "fRegress_CV",
    "fRegress_stderr",
    "fregre_pc",
    "fregre_pc_cv",
    "predict",
]


def predict(object: Any, *arguments: Any, **options: Any) -> Any:
    """Predict from a fit, as R's generic function does.

    Parameters
    ----------
    object : FRegress, FregreFd, FunctionalData, FdSmooth or Basis
        The result of `fRegress` or `fregre_pc`, from here or from R; or functions to evaluate.
    *arguments, **options
        The new data, and the rest of the arguments of the fit's ``predict`` method. For curves
        or a basis, the points ``newdata`` and the operator ``Lfdobj``.

    Returns
    -------
    object
        What that method returns, or the (points, n) values of curves or basis functions.
    """
    if isinstance(object, FunctionalData | SmoothResult | FdPar | Basis):
        return _evaluated(object, *arguments, **options)
    if not callable(getattr(object, "predict", None)):
        raise ValueError(
            f"predict takes the result of fRegress or fregre_pc, not {type(object).__name__}. From "
            "fregre_pc_cv take .fregre_pc; for R's other models, use R's predict by fb.r.importr."
        )
    return object.predict(*arguments, **options)


def _evaluated(curves: Any, newdata: ArrayLike | None = None, Lfdobj: LfdLike = 0) -> FloatArray:
    if newdata is None:
        basis = as_basis(curves)
        knots = basis.breaks() if isinstance(basis, BSpline) else np.array(basis.domain)
        newdata = getattr(curves, "argvals", knots)
    if isinstance(curves, Basis):
        return eval_basis(np.ravel(newdata), curves, Lfdobj)
    return eval_fd(np.ravel(newdata), as_fd(curves), Lfdobj)


def cca_fd(
    fdobj1: FdLike,
    fdobj2: FdLike | None = None,
    ncan: int = 2,
    ccafdPar1: BasisLike | None = None,
    ccafdPar2: BasisLike | None = None,
    centerfns: bool = True,
) -> CcaFd:
    """Find the canonical correlations of two samples of curves.

    Parameters
    ----------
    fdobj1, fdobj2 : FunctionalData
        Curves in a basis, of the same subjects.
    ncan : int
        How many pairs of weight functions.
    ccafdPar1, ccafdPar2 : FdPar, optional
        Each side's penalty and lambda. The first is D² with 1e-10 by default, and the second is
        the first.
    centerfns : bool
        Whether to subtract the mean curves.

    Returns
    -------
    CcaFd
        ``ccawtfd1``, ``ccawtfd2``, ``ccacorr``, ``ccavar1`` and ``ccavar2``.
    """
    x, y = as_fd(fdobj1), as_fd(fdobj1 if fdobj2 is None else fdobj2)
    if x.n_variables > 1 or y.n_variables > 1:
        raise ValueError("cca_fd takes one variable on each side; fdabridge.cca takes several.")
    first = fdPar(x, 2, 1e-10) if ccafdPar1 is None else as_parameter(ccafdPar1)
    second = first if ccafdPar2 is None else as_parameter(ccafdPar2)
    penalties = {"penalty": first.Lfd if first.lambda_ else 0}
    penalties["y_penalty"] = second.Lfd if second.lambda_ else 0
    found = cca(x, y, ncan, (first.lambda_, second.lambda_), centering=centerfns, **penalties)

    def lengths(weights: FunctionalData) -> FloatArray:
        return np.linalg.norm(weights.rows, axis=1)

    missing = min(x.space.size, y.space.size) - len(found.all_correlations)
    return CcaFd(
        found.x_weights / lengths(found.x_weights),
        found.y_weights / lengths(found.y_weights),
        np.pad(found.all_correlations, (0, missing)),
        found.x_scores / lengths(found.x_weights),
        found.y_scores / lengths(found.y_weights),
    )

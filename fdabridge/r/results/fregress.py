"""What fda's ``fRegress``, ``fRegress.CV`` and ``cca.fd`` return, and prediction from a fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data import FunctionalData
from fdabridge.data.results import unwrap_result
from fdabridge.r.objects import FdPar
from fdabridge.r.results.base import RResult
from fdabridge.regression.concurrent import expected_values, values_at
from fdabridge.spaces import Basis, Constant
from fdabridge.spaces.integrals import inner_products

# R gives the standard errors of predicted curves at this many even points.
PREDICTION_POINTS = 101


def entries(listed: Any) -> list[Any]:
    """Return the elements of an R list, named or not. Anything else stands for a list of one."""
    if isinstance(listed, Mapping):
        return list(listed.values())
    several = isinstance(listed, list | tuple) and not all(map(np.isscalar, listed))
    return list(listed) if several else [listed]


def basis_of(curves: FunctionalData) -> Basis:
    """Return the basis of an ``fd`` of one variable."""
    if not isinstance(curves.space, Basis) or curves.n_variables > 1:
        raise ValueError(f"fRegress needs curves of one variable in a basis, not {curves!r}.")
    return curves.space


def as_covariates(xfdlist: Any, response: Basis | None) -> list[FunctionalData]:
    """Return covariates as curves. Numbers become constants, on [0, 1] for a scalar response."""
    covariates = []
    for number, given in enumerate(entries(xfdlist), start=1):
        curves = given.fd if isinstance(given, FdPar) else unwrap_result(given)
        if not isinstance(curves, FunctionalData):
            numbers = as_float_array(curves, f"Covariate {number}")
            if numbers.ndim == 0 or numbers.size != len(numbers):
                raise ValueError(f"Covariate {number} must be an fd, or a number for each subject.")
            constant = Constant(response.domain if response else (0, 1))
            curves = FunctionalData(numbers.reshape(-1, 1), constant)
        basis_of(curves)
        curves.require_finite(f"covariate {number}")
        covariates.append(curves.variable(0) if curves.coefs.ndim == 3 else curves)
    if len(counts := {len(curves) for curves in covariates}) != 1:
        raise ValueError(f"The covariates must have one number of subjects, not {sorted(counts)}.")
    return covariates


def scalar_design(curves: FunctionalData, basis: Basis) -> FloatArray:
    """Return the integrals of curves times each function of a basis, over the curves' range."""
    own = basis_of(curves)
    if isinstance(own, Constant) and isinstance(basis, Constant):
        return curves.coefs * np.ptp(own.domain)
    return curves.coefs @ inner_products(own, basis, domain=own.domain)


def covariate_values(curves: FunctionalData, points: FloatArray) -> FloatArray:
    """Return a covariate at some points, or its one column if it is a scalar."""
    scalar = isinstance(curves.space, Constant)
    return curves.coefs if scalar else values_at(curves.coefs, curves.space, points)


def fine_points(basis: Basis, fewest: int = 501) -> FloatArray:
    """Return the even points at which R evaluates what it then fits in a basis."""
    return np.linspace(*basis.domain, max(fewest, 10 * basis.n_basis + 1))


def fitted_in(basis: Basis, points: FloatArray, values: FloatArray) -> FunctionalData:
    """Return the least-squares curves through rows of values."""
    return FunctionalData(values @ np.linalg.pinv(basis(points)).T, basis, copy=False)


def expected(
    covariates: Sequence[FunctionalData], betas: Sequence[FunctionalData], response: Basis | None
) -> FloatArray | FunctionalData:
    """Return fitted values as a column, or as curves in the response's basis."""
    if len(covariates) != len(betas):
        raise ValueError(f"The model has {len(betas)} covariates, not {len(covariates)}.")
    if response is None:
        pairs = zip(covariates, betas, strict=True)
        return np.sum([scalar_design(x, basis_of(b)) @ b.coefs[:1].T for x, b in pairs], axis=0)
    points = fine_points(response)
    values = [covariate_values(curves, points) for curves in covariates]
    return fitted_in(
        response, points, expected_values(values, np.array([b(points)[0] for b in betas]))
    )


def fitted_errors(
    covariates: Sequence[FunctionalData],
    parameters: Sequence[FdPar],
    covariance: FloatArray,
    points: FloatArray | None,
) -> FloatArray:
    """Return standard errors of fitted values: (subjects, 1), or (points, subjects) for curves."""
    free = [(x, par.basis) for x, par in zip(covariates, parameters, strict=True) if par.estimate]
    if points is None:
        design = np.hstack([scalar_design(curves, basis) for curves, basis in free])
        return np.sqrt(np.maximum(np.vecdot(design @ covariance, design), 0))[:, None]
    parts = [(curves(points).T, basis(points)) for curves, basis in free]
    variances = []
    for at in range(len(points)):
        design = np.hstack([np.outer(values[at], functions[at]) for values, functions in parts])
        variances.append(np.vecdot(design @ covariance, design))
    return np.sqrt(np.maximum(variances, 0))


class FRegressPrediction(RResult):
    """Predictions of an ``fRegress`` with their standard errors.

    Parameters
    ----------
    pred : ndarray of shape (n, 1) or FunctionalData
        The predictions.
    YhatStderr : ndarray of shape (n, 1) or (101, n)
        Their standard errors, for curves at even points.
    """

    pred: Any
    YhatStderr: FloatArray


class FRegress(RResult):
    """R's ``fRegress``, whether R or ``compat`` computed it.

    Parameters
    ----------
    xfdlist, betalist, betaestlist : tuple or mapping
        The covariates as curves, and each one's ``fdPar`` before and after the fit.
    yhatfdobj : ndarray of shape (n, 1) or FunctionalData
        The fitted values.
    yfdobj, yvec : FunctionalData and ndarray, or None
        The response: curves or numbers.
    Cmat, Dmat, Cmatinv : ndarray
        The penalised normal equations, and the inverse of their matrix.
    wt : ndarray of shape (n,)
        The weights.
    df, GCV, OCV : float
        For a scalar response, the trace of the hat matrix and two cross-validation criteria.
    y2cMap, SigmaE : ndarray or None
        What standard errors were computed from.
    betastderrlist : tuple of FunctionalData or None
        The standard error of each coefficient function.
    bvar, Bvar : ndarray or None
        The covariance of all coefficients, from ``fRegress`` and from ``fRegress_stderr``.
    c2bMap : ndarray or None
        The map from the response's coefficients to the estimates.
    YhatStderr : ndarray or None
        The standard errors of the fitted values.
    """

    r_class = ("fRegress",)
    r_signature = ("xfdlist", "betalist", "betaestlist", "yhatfdobj")

    xfdlist: Any
    betalist: Any
    betaestlist: Any
    yhatfdobj: Any
    yfdobj: Any = None
    yvec: FloatArray | None = None
    Cmat: FloatArray | None = None
    Dmat: FloatArray | None = None
    Cmatinv: FloatArray | None = None
    wt: FloatArray | None = None
    df: float = np.nan
    GCV: float | None = None
    OCV: float | None = None
    y2cMap: FloatArray | None = None
    SigmaE: FloatArray | None = None
    betastderrlist: Any = None
    bvar: FloatArray | None = None
    Bvar: FloatArray | None = None
    c2bMap: FloatArray | None = None
    YhatStderr: FloatArray | None = None

    @property
    def yhatfd(self) -> Any:
        """The fitted values, under the name that R completes to ``yhatfdobj``."""
        return self.yhatfdobj

    @property
    def response_basis(self) -> Basis | None:
        """The basis of the response, if that is a curve."""
        return basis_of(self.yhatfdobj) if isinstance(self.yhatfdobj, FunctionalData) else None

    def predict(
        self,
        newdata: ArrayLike | None = None,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        """Predict the responses of new subjects, as ``predict.fRegress`` does.

        Parameters
        ----------
        newdata : list or dict, optional
            The covariates in the order of ``xfdlist``, or by its names. By default, the fit's own.
        se_fit : bool
            Whether to give standard errors too, which needs `fRegress_stderr` first.
        interval : "none", "confidence" or "prediction"
            As in R, anything but "none" only asks for the standard errors.
        level : float
            Not used, as in R.

        Returns
        -------
        ndarray of shape (n, 1), FunctionalData, or FRegressPrediction
            The predictions, or ``pred`` and ``YhatStderr``.
        """
        if interval not in ("none", "confidence", "prediction"):
            raise ValueError(f'interval is "none", "confidence" or "prediction", not {interval!r}.')
        own, basis, parameters = self.xfdlist, self.response_basis, entries(self.betaestlist)
        if isinstance(newdata, Mapping) and isinstance(own, Mapping) and set(newdata) == set(own):
            newdata = [newdata[name] for name in own]
        covariates = as_covariates(own if newdata is None else newdata, basis)
        pred = self.yhatfdobj
        if newdata is not None:
            # Numbers stand for constants on the range that they had in the fit.
            covariates = [
                new.adopt(new.coefs, old.space)
                if isinstance(new.space, Constant) and isinstance(old.space, Constant)
                else new
                for new, old in zip(covariates, as_covariates(own, basis), strict=False)
            ] + covariates[len(parameters) :]
            pred = expected(covariates, [par.fd for par in parameters], basis)
        if not se_fit and interval == "none":
            return pred
        covariance = self.bvar if self.Bvar is None else self.Bvar
        if covariance is None:
            raise ValueError("Standard errors need the result of fRegress_stderr.")
        points = np.linspace(*basis.domain, PREDICTION_POINTS) if basis else None
        return FRegressPrediction(pred, fitted_errors(covariates, parameters, covariance, points))


class FRegressCV(RResult):
    """What ``fRegress.CV`` returns.

    Parameters
    ----------
    SSE_CV : float
        The sum of the squared errors, integrated for curves.
    errfd_cv : ndarray or FunctionalData
        Each subject's error when it is left out.
    """

    r_signature = r_dotted = ("SSE.CV", "errfd.cv")

    SSE_CV: float
    errfd_cv: Any


class CcaFd(RResult):
    """R's ``cca.fd``, whether R or ``compat`` computed it.

    Parameters
    ----------
    ccawtfd1, ccawtfd2 : FunctionalData
        The weight functions, whose coefficients have length 1.
    ccacorr : ndarray
        All the regularised canonical correlations.
    ccavar1, ccavar2 : ndarray of shape (n, ncan)
        The scores.
    """

    r_class = ("cca.fd",)

    ccawtfd1: FunctionalData
    ccawtfd2: FunctionalData
    ccacorr: FloatArray
    ccavar1: FloatArray
    ccavar2: FloatArray

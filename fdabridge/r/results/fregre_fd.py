"""What fda.usc's ``fregre.pc`` and ``fregre.pc.cv`` return, and prediction from a fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.r.results.base import RResult
from fdabridge.r.results.fdata_comp import FdataComp
from fdabridge.r.results.usc import usc_weights
from fdabridge.regression.bands import t_quantile, two_sided_p
from fdabridge.regression.summary import Summary
from fdabridge.spaces import Grid


def design_of(comp: FdataComp, numbers: Any, rows: FloatArray) -> FloatArray:
    """Return ones and the scores of new curves, which fda.usc does not smooth first."""
    grid = comp.mean.space
    assert isinstance(grid, Grid)
    loadings = comp.rotation.coefs[np.asarray(numbers, int) - 1] * usc_weights(grid)
    return np.column_stack([np.ones(len(rows)), (rows - comp.mean.coefs) @ loadings.T])


def coefficient_table(
    estimates: FloatArray, covariance: FloatArray, df: float, names: Sequence[str]
) -> Any:
    """Return the DataFrame that R's ``summary.lm`` calls its coefficients."""
    import pandas as pd

    errors = np.sqrt(np.diagonal(covariance))
    table = {"Estimate": estimates, "Std. Error": errors, "t value": estimates / errors}
    return pd.DataFrame(table | {"Pr(>|t|)": two_sided_p(estimates / errors, df)}, names)


class LmPrediction(RResult):
    """Predictions with their standard errors, as ``predict.lm`` lists them.

    Parameters
    ----------
    fit : ndarray of shape (n,) or DataFrame
        The predictions, with ``lwr`` and ``upr`` if an interval was asked for.
    se_fit : ndarray of shape (n,)
        Their standard errors.
    df, residual_scale : float
        The residuals' degrees of freedom and standard deviation.
    """

    r_dotted = ("se.fit", "residual.scale")

    fit: Any
    se_fit: FloatArray
    df: float
    residual_scale: float


class FregreFd(RResult):
    """R's ``fregre.fd`` on principal components, whether R or ``compat`` computed it.

    Parameters
    ----------
    call : object
        R's call, by which its methods know the kind of fit.
    coefficients : pandas.Series
        The intercept, and the slope of each score.
    residuals, fitted_values : ndarray of shape (n,)
        They add up to ``y``.
    beta_est : FunctionalData
        The coefficient function.
    df_residual, r2, sr2 : float
        The residuals' degrees of freedom, R², and the residuals' variance.
    Vp, H : ndarray
        The covariance of the coefficients, and the (n, n) hat matrix.
    l : ndarray
        The numbers of the components, from 1.
    lambda_ : float
        The weight of the penalty.
    fdata_comp : FdataComp
        The components.
    lm : mapping
        R's ``lm`` on the scores.
    fdataobj : FunctionalData
        The curves.
    y : ndarray of shape (n,)
        The response.
    weights, P, XX : ndarray or None
        Without a penalty: the weights, the argument ``P``, and the design matrix.
    scoefs : DataFrame or None
        With a penalty: the coefficients with their standard errors and tests.
    """

    r_class = ("fregre.fd",)
    r_dotted = ("fitted.values", "beta.est", "df.residual", "fdata.comp")

    call: Any
    coefficients: Any
    residuals: FloatArray
    fitted_values: FloatArray
    beta_est: FunctionalData
    df_residual: float
    r2: float
    sr2: float
    Vp: FloatArray
    H: FloatArray
    l: FloatArray  # noqa: E741
    lambda_: float
    fdata_comp: Any
    lm: Any
    fdataobj: FunctionalData
    y: FloatArray
    weights: FloatArray | None = None
    P: FloatArray | None = None
    XX: FloatArray | None = None
    scoefs: Any = None

    @property
    def _noise_variance(self) -> float:
        """The variance by which ``lm`` scales. It weights the residuals, which ``sr2`` does not."""
        if self.weights is None:
            return self.sr2
        return float(self.weights @ self.residuals**2 / self.df_residual)

    @property
    def _covariance(self) -> FloatArray:
        return self.Vp * (self._noise_variance / self.sr2 if self.sr2 else 0)

    def _require_components(self) -> None:
        if not (isinstance(self.fdata_comp, FdataComp) and self.fdata_comp.type == "pc"):
            raise ValueError("This fit is not from fregre.pc. Use it in R, with fb.r.importr.")

    def summary(self) -> Summary:
        """Describe the fit, as ``summary.fregre.fd`` does.

        Returns
        -------
        Summary
            The tests of the coefficients, and the share of the curves' variance in each component.
        """
        import pandas as pd

        self._require_components()
        names, variances = self.coefficients.index, self.fdata_comp.x.var(axis=0)
        shares = 100 * variances[self.l.astype(int) - 1] / variances.sum()
        return Summary(
            "Regression on principal components",
            {"n": len(self.y), "R²": self.r2, "residual variance": self.sr2},
            pd.DataFrame({"% of variance": shares}, names[1:]),
            coefficient_table(
                np.asarray(self.coefficients), self._covariance, self.df_residual, names
            ),
        )

    def predict(
        self,
        new_fdataobj: FunctionalData | ArrayLike | None = None,
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        weights: ArrayLike = 1,
        pred_var: ArrayLike | None = None,
    ) -> Any:
        """Predict the responses of new curves, as ``predict.fregre.fd`` does.

        Parameters
        ----------
        new_fdataobj : FunctionalData or array of shape (n, points), optional
            Curves on the fit's points. Without them, the fitted values are all that is returned.
        se_fit : bool
            Whether to give standard errors too.
        interval : "none", "confidence" or "prediction"
            The kind of interval.
        level : float
            Its coverage.
        weights : float or array of shape (n,)
            The weights of the new responses.
        pred_var : float or array of shape (n,), optional
            Their variances: by default ``sr2 / weights``.

        Returns
        -------
        ndarray of shape (n,), DataFrame, or LmPrediction
            The predictions; with an interval, the columns ``fit``, ``lwr`` and ``upr``.
        """
        if interval not in ("none", "confidence", "prediction"):
            raise ValueError(f'interval is "none", "confidence" or "prediction", not {interval!r}.')
        if new_fdataobj is None:
            return self.fitted_values
        self._require_components()
        curves = new_fdataobj
        if not isinstance(curves, FunctionalData):
            curves = FunctionalData(np.atleast_2d(curves), self.fdataobj.space)
        require_same_space(self.fdataobj, curves)
        design = design_of(self.fdata_comp, self.l, curves.finite_array("a prediction"))
        fit = design @ as_float_array(self.coefficients, "The coefficients")
        variance = self._noise_variance
        spread = np.vecdot(design @ self._covariance, design)
        if interval != "none":
            import pandas as pd

            noise = self.sr2 / np.asarray(weights) if pred_var is None else np.asarray(pred_var)
            total = spread + (noise if interval == "prediction" else 0)
            reach = t_quantile(level, self.df_residual) * np.sqrt(total)
            fit = pd.DataFrame({"fit": fit, "lwr": fit - reach, "upr": fit + reach}, curves.labels)
        return (
            LmPrediction(fit, np.sqrt(spread), self.df_residual, variance**0.5) if se_fit else fit
        )


class FregrePcCv(RResult):
    """What ``fregre.pc.cv`` returns.

    Parameters
    ----------
    fregre_pc : FregreFd
        The chosen model.
    pc_opt : ndarray
        Its components, from 1.
    lambda_opt : float
        Its lambda.
    PC_order, MSC_order : ndarray of shape (lambdas, kmax)
        The order in which components entered, and the criterion after each.
    """

    r_signature = r_dotted = ("fregre.pc", "pc.opt", "lambda.opt", "PC.order", "MSC.order")

    fregre_pc: FregreFd
    pc_opt: FloatArray
    lambda_opt: float
    PC_order: FloatArray
    MSC_order: FloatArray

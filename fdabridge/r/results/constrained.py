"""fda's ``monfd`` and ``posfd``: a constrained `SmoothResult` that also has R's names."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import read_only
from fdabridge.data import FunctionalData
from fdabridge.r.results.base import RFields
from fdabridge.smoothing import SmoothResult
from fdabridge.smoothing.exp_integral import exp_derivative, exp_integral


class PosFd(RFields, SmoothResult):
    """R's ``posfd``, whether R or ``compat`` computed it. Its ``data`` are the positive curves.

    Attributes
    ----------
    Wfdobj : FunctionalData
        The latent functions W.
    Flist : mapping, or tuple of them
        For each curve, the criterion ``f``, its gradient ``grad``, and the gradient's ``norm``.
    argvals, y : ndarray
        The points, and the values with a column for each curve.
    """

    _: dataclasses.KW_ONLY
    Flist: Any = None
    argvals: FloatArray | None = None
    y: FloatArray | None = None

    @classmethod
    def of(cls, result: SmoothResult, **more: Any) -> Self:
        """Return a constrained smooth under R's names, with those of R's fields that are given.

        :meta private:
        """
        fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        if isinstance(result.source, FunctionalData) and fields.get("y") is None:
            fields |= {"argvals": result.source.points, "y": result.source.coefs.swapaxes(0, 1)}
        return cls(**fields | more)

    @property
    def Wfdobj(self) -> FunctionalData:
        """The latent functions W."""
        assert self.latent is not None
        return self.latent


class MonFd(PosFd):
    """R's ``monfd``, whether R or ``compat`` computed it. Its ``data`` are the monotone curves.

    It has the fields of a ``posfd``, and these.

    Attributes
    ----------
    beta : ndarray of shape (2, curves)
        β₀ and β₁. With ``zmat``, its coefficients stand in place of β₀, and ``data`` lacks them.
    yhatfd : FunctionalData or None
        The fitted curves. R's are a projection on the basis of W, which need not be monotone.
    y2cMap : ndarray of shape (nbasis, points), or tuple of them
        For each curve, how the coefficients of W change with the values.
    """

    _: dataclasses.KW_ONLY
    y2cMap: Any = None
    #: The coefficients of ``zmat``, with a column for each curve.
    zmat_coefs: FloatArray | None = None
    #: R's own ``yhatfd``.
    projection: FunctionalData | None = None

    @property
    def beta(self) -> FloatArray:
        """β₀, or the coefficients of ``zmat``, and then β₁, with a column for each curve."""
        assert self.intercepts is not None and self.slopes is not None
        linear = self.intercepts[None] if self.zmat_coefs is None else self.zmat_coefs
        return read_only(np.concatenate([linear, self.slopes[None]]))

    @property
    def yhatfd(self) -> FunctionalData | None:
        """The fitted curves, or None if there were covariates."""
        if self.zmat_coefs is not None:
            return None
        return self.data if self.projection is None else self.projection

    def predict(self, newdata: ArrayLike | None = None, Lfdobj: int = 0) -> FloatArray:
        """Evaluate the monotone curves, as R's ``predict.monfd`` does.

        Parameters
        ----------
        newdata : array of shape (points,), optional
            By default, ``argvals``.
        Lfdobj : int
            The order of a derivative.

        Returns
        -------
        ndarray of shape (points, curves) or (points, curves, variables)
            The values.
        """
        assert self.intercepts is not None and self.slopes is not None
        points = self.argvals if newdata is None else newdata
        if points is None:
            raise ValueError("These curves had no common points, so give newdata.")
        if Lfdobj:
            return self.slopes * exp_derivative(self.Wfdobj, points, Lfdobj - 1).swapaxes(0, 1)
        return self.intercepts + self.slopes * exp_integral(self.Wfdobj, points).swapaxes(0, 1)

"""What smoothing returns."""

from typing import Any

import numpy as np

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.linalg.roots import dense
from fdabridge.smoothing.search import LambdaSearch
from fdabridge.smoothing.shared_points import SharedPoints
from fdabridge.spaces import IntervalSpace


class SmoothResult(Record):
    """Smoothed curves and how well they fit: R's ``fdSmooth``, ``monfd`` and ``posfd``.

    Parameters
    ----------
    data : FunctionalData
        The curves.
    lam : float
        The smoothing parameter.
    df : float or array of shape (curves,) or (curves, variables)
        The trace of the hat matrix; one for each curve if their points or weights differ.
    gcv : array of shape (curves,) or (curves, variables)
        Points × squared error / (points − df)². As in R, this and ``sse`` ignore the weights.
    sse : float
        The total squared error.
    search : LambdaSearch, optional
        The lambdas that were tried.
    penalty : int, DifferentialOperator, matrix, or tuple of (weight, penalty), optional
        What counted as rough.
    source : FunctionalData or IrregularData, optional
        What was smoothed.
    weights : ndarray, optional
        The weights of its observations.
    constraint : {"monotone", "positive"}, optional
        The shape that the curves keep.
    latent : FunctionalData, optional
        Under a constraint, W. A positive curve is exp W, and a monotone one β₀ + β₁∫exp W.
    intercepts, slopes : ndarray of shape (curves,), optional
        The β₀ and β₁ of monotone curves. The integral starts where the domain does.
    converged : ndarray of shape (curves,), optional
        Under a constraint, whether each curve's fit converged.

    Examples
    --------
    >>> import fdabridge as fb
    >>> result = fb.smooth(fb.datasets.load_growth().height, fb.BSpline((1, 18), 12), lam=0)
    >>> result.data.shape, result.df
    ((93, 12), 12.0)
    """

    data: FunctionalData
    lam: float
    # These three are Dask arrays if the values were.
    df: Any
    gcv: Any
    sse: Any
    search: LambdaSearch | None = None
    penalty: Any = None
    source: FunctionalData | IrregularData | None = None
    weights: FloatArray | None = None
    constraint: str | None = None
    latent: FunctionalData | None = None
    intercepts: FloatArray | None = None
    slopes: FloatArray | None = None
    converged: BoolArray | None = None

    def penalty_matrix(self) -> FloatArray | None:
        """Return R's ``penmat``.

        Returns
        -------
        ndarray of shape (size, size) or None
            None if nothing was penalised. Under a constraint, it is the penalty of ``latent``.
        """
        penalised = self.data if self.latent is None else self.latent
        return dense(penalised.space.penalty(self.penalty)) if self.lam else None

    def coefficient_map(self) -> FloatArray | None:
        """Return R's ``y2cMap``, which takes values to coefficients.

        Returns
        -------
        ndarray of shape (size, points) or None
            None unless all curves share one linear map.
        """
        basis, source = self.data.space, self.source
        if np.ndim(self.df) or np.isnan(self.lam) or self.constraint:
            return None
        if not (isinstance(source, FunctionalData) and isinstance(basis, IntervalSpace)):
            return None
        solver = SharedPoints(
            source.points, basis, self.penalty if self.lam else None, self.weights
        )
        return solver.coefficient_map(self.lam)

    def __repr__(self) -> str:
        df = "" if is_lazy(self.df) else f", df={np.mean(self.df):.4g}"
        constraint = f", {self.constraint}" if self.constraint else ""
        return f"SmoothResult({self.data!r}, lam={self.lam:.4g}{df}{constraint})"

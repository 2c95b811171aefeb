"""The lists without a class that fda.usc's ``fdata.cen`` and ``optim.basis`` return."""

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.r.results.base import RResult
from fdabridge.spaces import Basis


class CentredFdata(RResult):
    """What ``fdata.cen`` returns.

    Attributes
    ----------
    Xcen : FunctionalData
        The curves less ``meanX``.
    meanX : FunctionalData
        One curve.
    """

    r_signature = ("Xcen", "meanX")

    Xcen: FunctionalData
    meanX: FunctionalData

    @property
    def data(self) -> FunctionalData:
        """The centred curves, which is what a plot of this draws."""
        return self.Xcen


class OptimBasis(RResult):
    """What ``optim.basis`` returns.

    Attributes
    ----------
    gcv : ndarray of shape (len(numbasis), len(lambda_))
        The criterion of each candidate.
    numbasis, lambda_ : ndarray
        The candidates.
    fdataobj, fdata_est : FunctionalData
        The curves, and their best smooth on the same grid.
    gcv_opt, numbasis_opt, lambda_opt : float, int, float
        The least criterion, and the candidate that has it.
    S_opt : ndarray of shape (points, points)
        Its hat matrix.
    base_opt : Basis
        Its basis.
    """

    r_signature = ("fdata.est", "numbasis.opt", "base.opt")
    r_dotted = ("fdata.est", "gcv.opt", "numbasis.opt", "lambda.opt", "S.opt", "base.opt")

    gcv: FloatArray
    numbasis: FloatArray
    lambda_: FloatArray
    fdataobj: FunctionalData
    fdata_est: FunctionalData
    gcv_opt: float
    numbasis_opt: int
    lambda_opt: float
    S_opt: FloatArray
    base_opt: Basis

    @property
    def data(self) -> FunctionalData:
        """The smooth curves, which is what a plot of this draws."""
        return self.fdata_est

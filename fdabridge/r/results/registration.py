"""What fda's registration functions return."""

from functools import cached_property

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.r.results.base import RResult
from fdabridge.registration import RegistrationResult, Warps
from fdabridge.registration.result import result_of


class _Registered:
    """The fields of a `RegistrationResult`, found from R's."""

    regfd: FunctionalData
    result_: RegistrationResult

    @property
    def data(self) -> FunctionalData:
        """The registered curves."""
        return self.regfd

    @property
    def template(self) -> FunctionalData:
        """The target, or else the mean of the registered curves."""
        return self.result_.template

    @property
    def warps(self) -> Warps:
        """The warps that ``Wfd`` defines, of which ``warpfd`` is an approximation."""
        return self.result_.warps

    @property
    def phase_share(self) -> float:
        """The share of the variation that lies in the curves' timing."""
        return self.result_.phase_share

    @property
    def amplitude_share(self) -> float:
        """The share of the variation that lies in the curves' heights."""
        return self.result_.amplitude_share


class RegisterFd(_Registered, RResult):
    """The list that R's ``register.fd`` returns. Plots and FPCA take it as a registration.

    Parameters
    ----------
    regfd : FunctionalData
        The registered curves, in the basis of ``yfd``.
    warpfd : FunctionalData
        The warps, fitted in the basis of ``Wfd``.
    Wfd : FunctionalData
        The logarithms of the warps' slopes, up to a constant.
    shift : ndarray of shape (n,)
        The shifts of a periodic registration.
    y0fd, yfd : FunctionalData
        The target, and the curves as they were given.
    """

    r_signature = ("regfd", "warpfd", "Wfd", "shift")

    regfd: FunctionalData
    warpfd: FunctionalData
    Wfd: FunctionalData
    shift: FloatArray
    y0fd: FunctionalData | None = None
    yfd: FunctionalData | None = None

    @cached_property
    def result_(self) -> RegistrationResult:  # type: ignore[override]
        """The same registration in this package's terms."""
        warps = Warps.from_log_slopes(self.Wfd, self.shift)
        if np.any(self.shift):
            warps = warps.replace(period=warps.domain[1] - warps.domain[0])
        return result_of(self.regfd, warps, "continuous", self.yfd, self.y0fd)


class LandmarkReg(_Registered, RResult):
    """The list that R's ``landmarkreg`` returns. Plots and FPCA take it as a registration.

    Parameters
    ----------
    regfd : FunctionalData
        The registered curves.
    warpfd, warpinvfd : FunctionalData
        The warps and their inverses, fitted in bases.
    Wfd : FunctionalData
        The logarithms of the warps' slopes, up to a constant.
    """

    r_signature = ("regfd", "warpfd", "warpinvfd", "Wfd")

    regfd: FunctionalData
    warpfd: FunctionalData
    warpinvfd: FunctionalData
    Wfd: FunctionalData

    @cached_property
    def result_(self) -> RegistrationResult:  # type: ignore[override]
        """The same registration in this package's terms."""
        return result_of(self.regfd, Warps.from_log_slopes(self.Wfd), "landmark")


class AmpPhase(RResult):
    """The list that R's ``AmpPhaseDecomp`` returns.

    Parameters
    ----------
    MS_amp, MS_pha : float
        The mean squares of amplitude and of phase.
    RSQR : float
        The share of phase in their sum.
    C : float
        1 if the warps' slopes are uncorrelated with the squared registered curves.
    """

    r_signature = ("MS.amp", "MS.pha", "RSQR", "C")
    r_dotted = ("MS.amp", "MS.pha")

    MS_amp: float
    MS_pha: float
    RSQR: float
    C: float

"""Registered curves, and how their variation divides between amplitude and phase.

A curve x with warp h is the template in its own time, μ(h⁻¹), plus a remainder. The phase variance
is the integrated variance of the first, and the amplitude variance the mean integrated square of
the second. Neither can be negative or depends on the zero of the values, unlike those of Kneip and
Ramsay (2008), which ``compat.AmpPhaseDecomp`` gives.
"""

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.registration.model import RegistrationModel, Samples
from fdabridge.registration.resampling import BLOCK_CURVES, in_blocks
from fdabridge.registration.sample import prepare
from fdabridge.registration.tables import look_up
from fdabridge.registration.warps import Warps


class RegistrationResult(Record):
    """Registered curves, their warps, and the shares of amplitude and phase.

    Parameters
    ----------
    data : FunctionalData
        The registered curves: ``data(t)`` is ``source(warps(t))``.
    template : FunctionalData
        The mean of the registered curves, or the target.
    warps : Warps
        The maps from registered time to each curve's own.
    source : FunctionalData or None
        The curves as they were given. R's ``landmarkreg`` does not keep them.
    method : str
        The method that was used.
    phase_share : float
        The share of the smoothed curves' variation that lies in their timing.
    converged : array of shape (curves,)
        Whether the search for each warp converged.
    model : RegistrationModel or None
        What `Registration` aligns new curves with. Results from R have none.

    References
    ----------
    Kneip, A. and Ramsay, J. O. (2008). Combining registration and fitting for functional models.
    JASA 103, 1155–1165.

    Examples
    --------
    >>> import fdabridge as fb
    >>> result = fb.register(fb.datasets.load_gait().angles)
    >>> result.warps([0.25, 0.5]).shape, result.amplitude_share > result.phase_share
    ((39, 2), True)
    """

    data: FunctionalData
    template: FunctionalData
    warps: Warps
    source: FunctionalData | None
    method: str
    phase_share: float
    converged: NDArray[np.bool_]
    model: RegistrationModel | None = None

    @property
    def amplitude_share(self) -> float:
        """The share of the smoothed curves' variation that lies in their heights."""
        return 1 - self.phase_share

    def __repr__(self) -> str:
        shares = f"amplitude {self.amplitude_share:.0%}, phase {self.phase_share:.0%}"
        return f"RegistrationResult({self.data!r}, method={self.method!r}, {shares})"


def as_registration(result: object) -> RegistrationResult:
    """Return the result that an estimator, or a result of ``compat``, holds."""
    result = getattr(result, "result_", result)
    if not isinstance(result, RegistrationResult):
        raise ValueError(
            f"This needs what fdabridge.register returns, or a fitted Registration, not "
            f"{type(result).__name__}."
        )
    return result


def warped_tables(tables: FloatArray, warps: Warps) -> FloatArray:
    """Return tables of curves on the warps' domain at the warped times."""
    (start, end), period = warps.domain, warps.period
    times = warps(np.linspace(start, end, tables.shape[2])) - start
    if period is not None:
        times = np.where((times < 0) | (times > end - start), times % period, times)
    return look_up(tables, times / (end - start))


def phase_share(warps: Warps, template: FloatArray, samples: Samples) -> float:
    """Return the share of phase, given the table of the registered curves' mean."""
    amplitude, squares, total = 0.0, 0.0, np.zeros(template.shape[1:])
    for rows in in_blocks(len(warps)):
        timed = warped_tables(template, warps[rows].inverse())
        amplitude += np.sum((samples(rows).tables - timed) ** 2)
        squares += np.sum((timed - template) ** 2)
        total += (timed - template).sum(axis=0)
    phase = max(squares - np.sum(total**2) / len(warps), 0.0)
    return float(phase / (phase + amplitude + 1e-20 * template.size))


def result_of(
    registered: FunctionalData,
    warps: Warps,
    method: str,
    source: FunctionalData | None = None,
    target: FunctionalData | None = None,
) -> RegistrationResult:
    """Return the result of a registration that was done elsewhere."""
    if len(warps) != len(registered):
        raise ValueError(f"There are {len(registered)} registered curves, but {len(warps)} warps.")
    warps, mean = warps.replace(labels=registered.labels), registered.mean()
    before = source or warps.inverse().apply(registered)
    preparation = prepare(before[:BLOCK_CURVES])[0]
    table = preparation.sample(mean).tables
    share = phase_share(warps, table, lambda rows: preparation.sample(before[rows]))
    template = target if target is not None and len(target) == 1 else mean
    converged = np.ones(len(warps), dtype=bool)
    return RegistrationResult(registered, template, warps, source, method, share, converged)

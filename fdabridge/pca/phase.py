"""Principal components of amplitude, of phase, or of both.

Amplitude is the registered curves. Phase is W = log h′ less its mean over time: warps themselves do
not form a linear space, but any W gives one back as ∫exp W. A shift δ is carried by W's otherwise
unused constant, as δ over the length of the domain.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge._utils.hints import Estimator
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.combined import combine
from fdabridge.pca.decomposition import Decomposition
from fdabridge.pca.dense.fit import fpca
from fdabridge.registration import Warps
from fdabridge.registration.resampling import axis_of
from fdabridge.registration.result import RegistrationResult, as_registration
from fdabridge.registration.warps import even_grid

PARTS = ("both", "amplitude", "phase")


class AmplitudePhase(Record):
    """Principal components of registered curves and their warps. `amplitude_phase_fpca` makes it.

    Parameters
    ----------
    decomposition : Decomposition
        The components, variances and scores. For ``"both"`` its last variable is ``"phase"``, and
        ``decomposition.variable_shares`` tells how much of each component is timing.
    part : {"both", "amplitude", "phase"}
        What was analysed.
    template : FunctionalData
        The mean of the registered curves.
    shifted : bool
        Whether the warps move the ends of the domain.
    period : float or None
        The length of a cycle, if time is periodic.
    """

    decomposition: Decomposition
    part: str
    template: FunctionalData
    shifted: bool
    period: float | None

    @property
    def decomposition_(self) -> Decomposition:
        """The decomposition, under the name by which ``plot.scores`` and others find it."""
        return self.decomposition

    def transform(self, data: FunctionalData, warps: Warps) -> FloatArray:
        """Return the scores of further curves.

        Parameters
        ----------
        data : FunctionalData
            The registered curves, as from ``Registration.transform``.
        warps : Warps
            Their warps, as from ``Registration.find_warps``.

        Returns
        -------
        array of shape (curves, components)
            The scores.
        """
        return self.decomposition.transform(_analysed(data, warps, self.part, self.shifted))

    def warps(self, scores: ArrayLike | None = None) -> Warps:
        """Return the warps that have some scores. Any scores give strictly increasing warps.

        Parameters
        ----------
        scores : array of shape (curves, components), optional
            By default those of the training curves.

        Returns
        -------
        Warps
            The identity, if only amplitude was analysed.
        """
        rebuilt = self.decomposition.inverse_transform(scores)
        if self.part == "amplitude":
            grid = even_grid(axis_of(self.template), 2)
            logs = FunctionalData(np.zeros((len(rebuilt), 2)), grid, rebuilt.labels)
        else:
            logs = rebuilt.variable(rebuilt.n_variables - 1)
        shifts = logs.rows @ logs.space.gram().diagonal() if self.shifted else 0.0
        return Warps.from_log_slopes(logs, shifts, self.period)

    def registered(self, scores: ArrayLike | None = None) -> FunctionalData:
        """Return the curves that have some scores, in registered time.

        Parameters
        ----------
        scores : array of shape (curves, components), optional
            By default those of the training curves.

        Returns
        -------
        FunctionalData
            Copies of the template, if only phase was analysed.
        """
        rebuilt = self.decomposition.inverse_transform(scores)
        if self.part == "amplitude":
            return rebuilt
        if self.part == "phase":
            rows = np.repeat(self.template.rows, len(rebuilt), axis=0)
        else:
            rows = self.template.direct_sum.join(rebuilt.direct_sum.split(rebuilt.rows)[:-1])
        return self.template.with_rows(rows, labels=rebuilt.labels)

    def inverse_transform(self, scores: ArrayLike | None = None) -> FunctionalData:
        """Return the curves that have some scores, in their own, original time.

        Parameters
        ----------
        scores : array of shape (curves, components), optional
            By default those of the training curves.

        Returns
        -------
        FunctionalData
            The registered curves, with their warps undone.
        """
        return self.warps(scores).inverse().apply(self.registered(scores))

    def mode(self, component: int, multiples: ArrayLike = (-2, 0, 2)) -> FunctionalData:
        """Return a mode of variation in the original time.

        Parameters
        ----------
        component : int
            Its number: PC1 is 1.
        multiples : array of shape (curves,)
            How many standard deviations from the mean each curve lies.

        Returns
        -------
        FunctionalData
            One curve for each multiple.
        """
        variances = self.decomposition.eigenvalues
        if check_count(component, "A component's number (PC1 is 1)") > len(variances):
            raise ValueError(f"The fit has components 1 to {len(variances)}, not {component}.")
        step = np.diag(np.sqrt(variances))[int(component) - 1]
        return self.inverse_transform(np.outer(as_float_array(multiples, "multiples"), step))

    def __repr__(self) -> str:
        return f"AmplitudePhase({self.part!r}, {self.decomposition!r})"


def _analysed(data: FunctionalData, warps: Warps, part: str, shifted: bool) -> FunctionalData:
    if part == "amplitude":
        return data
    phase = warps.log_slopes()
    if shifted:
        phase = phase + warps.shifts / (warps.domain[1] - warps.domain[0])
    if part == "phase":
        return phase
    names = data.direct_sum.names if data.n_variables > 1 else ("amplitude",)
    if "phase" in names:
        raise ValueError('A variable is called "phase". Rename it with .replace(names=...).')
    variables = {name: data.variable(number) for number, name in enumerate(names)}
    return combine(variables | {"phase": phase})  # type: ignore[return-value]


def amplitude_phase_fpca(
    result: RegistrationResult | Estimator,
    n_components: float | None = None,
    part: str = "both",
    **options: Any,
) -> AmplitudePhase:
    """Return the principal components of registered curves, of their warps, or of both.

    Parameters
    ----------
    result : RegistrationResult or Registration
        What `register` returned, or a fitted estimator.
    n_components : int or float, optional
        How many components to keep, or the share of the variance that they must reach.
    part : {"both", "amplitude", "phase"}
        For ``"both"`` the variables are joined by `combine`, and by default each has unit variance.
    **options
        Passed to `fpca`, such as ``lam`` and ``scale``.

    Returns
    -------
    AmplitudePhase
        The decomposition, and the means to turn any scores into warps and curves.

    References
    ----------
    Tucker, J. D., Wu, W. and Srivastava, A. (2013). Generative models for functional data using
    phase and amplitude separation. Computational Statistics & Data Analysis 61, 50–66.

    Examples
    --------
    >>> import fdabridge as fb
    >>> result = fb.register(fb.datasets.load_gait().angles)
    >>> fit = fb.amplitude_phase_fpca(result, 3)
    >>> fit.decomposition.scores.shape, len(fit.mode(1)), len(fit.warps())
    ((39, 3), 3, 39)
    """
    result = as_registration(result)
    if part not in PARTS:
        raise ValueError(f"part must be one of {PARTS}, not {part!r}.")
    warps = result.warps
    if part != "amplitude" and np.ptp(warps.values, axis=0).max() <= 1e3 * warps.grid.rounding:
        raise ValueError(
            'The warps are all alike, so there is no phase to analyse. Use part="amplitude".'
        )
    shifted = part != "amplitude" and not warps.keeps_ends
    fit = fpca(_analysed(result.data, warps, part, shifted), n_components, **options)
    return AmplitudePhase(fit, part, result.data.mean(), shifted, warps.period)

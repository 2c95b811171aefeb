"""`register`: learn a method's template from the sample, then warp every curve to it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray, check_count, check_lambda
from fdabridge._utils.hints import Points, TableLike
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.hints import CurvesLike
from fdabridge.data.results import unwrap_result
from fdabridge.interop.inputs import read_curves
from fdabridge.registration.aligner import Aligner
from fdabridge.registration.continuous import CRITERIA, fit_continuous
from fdabridge.registration.elastic import fit_elastic
from fdabridge.registration.landmark import as_landmarks, as_target_marks
from fdabridge.registration.mixed_fit import fit_mixed
from fdabridge.registration.model import RegistrationModel, Samples, require_variables
from fdabridge.registration.resampling import BLOCK_CURVES, axis_of, require_same_domain
from fdabridge.registration.result import RegistrationResult, phase_share, warped_tables
from fdabridge.registration.sample import Preparation, Sample, prepare, require_features
from fdabridge.registration.shift import fit_shift, period_of
from fdabridge.registration.warps import even_grid

METHODS = ("auto", "elastic", "continuous", "landmark", "shift")
#: The methods that take each option.
OPTIONS = {
    "landmarks": ("landmark",),
    "periodic": ("shift",),
    "criterion": ("continuous",),
    "lam": ("elastic", "continuous"),
}


def register(
    data: CurvesLike,
    method: str = "auto",
    target: FunctionalData | Points | None = None,
    landmarks: Points | TableLike | None = None,
    *,
    periodic: bool | float | None = None,
    criterion: str | None = None,
    lam: float | None = None,
    max_iter: int = 200,
) -> RegistrationResult:
    """Align the timing of curves, so that their peaks and valleys coincide.

    Parameters
    ----------
    data : FunctionalData or SmoothResult
        Noisy or smooth curves, on a grid (where NaN is missing) or in a basis. Several variables
        share one warp, whatever their units.
    method : {"auto", "elastic", "continuous", "landmark", "shift"}
        ``"auto"`` models heights, timing and noise together, and gives the identity to a sample
        that differs only in height. With ``landmarks`` it means ``"landmark"``. ``"elastic"``
        minimises the Fisher–Rao distance, and ``"continuous"`` a criterion of R's ``register.fd``.
    target : FunctionalData or array of shape (landmarks,), optional
        One curve to align to, or the times to move the landmarks to. By default the template is
        found from the sample, and the mean warp is the identity.
    landmarks : array of shape (curves, landmarks), optional
        The increasing times of features that all curves have, strictly inside the domain.
    periodic : bool, float or duration, optional
        For ``"shift"``: whether time is a cycle, or its period. By default it is for curves in a
        Fourier basis.
    criterion : {"eigenvalue", "squares"}, optional
        For ``"continuous"``: R's ``crit=2``, the default, or ``crit=1``.
    lam : float, optional
        For ``"elastic"`` (0.001) and ``"continuous"`` (0.01): the weight of the warp's roughness,
        with the domain and the curves scaled to unit size.
    max_iter : int
        The most steps for one curve. A warning names the curves that need more.

    Returns
    -------
    RegistrationResult
        With the registered ``data``, the ``template``, the ``warps``, and the shares of variation.

    References
    ----------
    Ramsay, J. O. and Li, X. (1998). Curve registration. JRSS B 60, 351–363.

    Kneip, A. and Ramsay, J. O. (2008). Combining registration and fitting for functional models.
    JASA 103, 1155–1165.

    Srivastava, A., Wu, W., Kurtek, S., Klassen, E. and Marron, J. S. (2011). Registration of
    functional data using Fisher–Rao metric. arXiv:1103.3817.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import numpy as np
    >>> t = np.linspace(0, 1, 101)
    >>> peaks = fb.FunctionalData([np.exp(-200 * (t - at) ** 2) for at in (0.4, 0.5, 0.6)], t)
    >>> result = fb.register(peaks)
    >>> result.warps([0.5]).round(2).ravel()
    array([0.4, 0.5, 0.6])
    """
    data = read_curves(unwrap_result(data))
    method = "landmark" if method == "auto" and landmarks is not None else method
    _check_options(method, landmarks=landmarks, periodic=periodic, criterion=criterion, lam=lam)
    lam, max_iter = None if lam is None else check_lambda(lam), check_count(max_iter, "max_iter")
    axis = axis_of(data)
    require_features(data)
    if len(data) == 1 and target is None:
        raise ValueError("One curve has nothing to be aligned with. Give more, or a target.")
    with single_threaded():
        training = _training_rows(len(data))
        preparation, sample = prepare(data[training])
        samples = _samples(data, preparation, sample)
        aligner = marks = period = None
        if method == "landmark":
            times = as_landmarks(landmarks, data)
            mean = times.mean(axis=0)
            marks = mean if target is None else as_target_marks(target, len(mean), axis)
        else:
            target = read_curves(unwrap_result(target))
            table = None if target is None else _target_table(target, data, preparation)
            period = period_of(data, sample, periodic) if method == "shift" else None
            cycle = period and period / (axis.domain[1] - axis.domain[0])
            fits: dict[str, Callable[[], Aligner]] = {
                "auto": lambda: fit_mixed(sample, table),
                "elastic": lambda: fit_elastic(sample, table, lam),
                "continuous": lambda: fit_continuous(sample, table, criterion or CRITERIA[0], lam),
                "shift": lambda: fit_shift(sample, table, cycle),
            }
            aligner = fits[method]()
        names = data.direct_sum.names
        model = RegistrationModel(
            even_grid(axis, 2), names, preparation, aligner, marks, period, max_iter
        )
        warps, converged = model.uncentred_warps(data, landmarks, samples)
        if target is None:
            model = model.replace(centring=warps.mean().inverse())
        warps = model.centred(warps)
        average = warped_tables(sample.tables, warps[training]).mean(axis=0, keepdims=True)
        share = phase_share(warps, average, samples)
    registered = warps.apply(data)
    template = target if isinstance(target, FunctionalData) else registered.mean(skipna=True)
    return RegistrationResult(registered, template, warps, data, method, share, converged, model)


def _check_options(method: str, **options: Any) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}.")
    for name, value in options.items():
        unused = value is None or (name == "periodic" and value is False)
        if not unused and method not in OPTIONS[name]:
            takers = " or ".join(f'method="{taker}"' for taker in OPTIONS[name])
            raise ValueError(f'{name} has no meaning for method="{method}". It is for {takers}.')
    if options["criterion"] not in (None, *CRITERIA):
        raise ValueError(f"criterion must be one of {CRITERIA}, not {options['criterion']!r}.")


def _training_rows(count: int) -> IntArray:
    """Return at most one block of curves, from all over the sample, to learn the template from."""
    return np.sort(np.random.default_rng(0).permutation(count)[:BLOCK_CURVES])


def _samples(data: FunctionalData, preparation: Preparation, training: Sample) -> Samples:
    if len(data) <= BLOCK_CURVES:
        return lambda rows: training
    return lambda rows: preparation.sample(data[rows])


def _target_table(
    target: FunctionalData | Points, data: FunctionalData, preparation: Preparation
) -> FloatArray:
    if not (isinstance(target, FunctionalData) and len(target) == 1):
        raise ValueError(f"The target must be FunctionalData of one curve, not {target!r:.80}.")
    require_same_domain(axis_of(data), axis_of(target), "The target's values")
    require_variables(data.direct_sum.names, target, "The target")
    require_features(target, "the target")
    # A target is often a mean, with less noise than the curves, so its smoothing is its own.
    return preparation.replace(lams=np.full_like(preparation.lams, np.nan)).sample(target).tables

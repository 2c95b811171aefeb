"""fda's ``register.fd``, ``landmarkreg`` and ``AmpPhaseDecomp``.

The first two minimise R's criteria, at R's points and in the user's basis for W, but to
convergence. So their results differ from R's by as much as R stops short. ``register_fd`` also
leaves out R's linear interpolation of shifted curves, and integrates where R sums over warped
points, which an extreme warp spreads too thin.
"""

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, IntArray, as_float_array, check_count
from fdabridge.compat.objects import BasisLike, FdLike, as_basis, as_fd, as_parameter, fdPar
from fdabridge.data import FunctionalData
from fdabridge.r.objects import FdPar
from fdabridge.r.results.registration import AmpPhase, LandmarkReg, RegisterFd
from fdabridge.registration import Warps
from fdabridge.registration.continuous import misfit
from fdabridge.registration.descent import (
    Criterion,
    Quadratic,
    WarpFamily,
    best_start,
    cosines,
    minimise,
)
from fdabridge.registration.landmark import as_landmarks, as_target_marks
from fdabridge.registration.lattice import lattice_size
from fdabridge.registration.model import require_variables, warn_unless
from fdabridge.registration.resampling import in_blocks, require_same_domain, values_at
from fdabridge.registration.shift import ShiftAligner
from fdabridge.registration.start import ElasticStart
from fdabridge.registration.tables import look_up_with_slope, unit_nodes
from fdabridge.smoothing import smooth
from fdabridge.spaces import Basis, BSpline, Fourier

STEPS_AN_ITERATION = 10
BLOCK_NUMBERS = 2**20
#: That of R's ``project.basis``.
RIDGE = 1e-4
#: With no penalty a warp can gain for ever by collapsing on one point. This range of W stops it.
WIDEST_W = 16.0
#: Curves are tabulated this many times more finely than R's points.
TABLE_REFINEMENT = 4


class _LogSlopes:
    """W in the basis of an ``fdPar``, on [0, 1]. ``free`` spans the coefficients that may vary."""

    def __init__(self, par: FdPar, curves: FunctionalData, free: FloatArray, times: FloatArray):
        self.basis, self.free = par.basis, free
        require_same_domain(as_basis(curves), self.basis, "The functions W")
        nodes = np.linspace(*self.basis.domain, max(65, 8 * self.basis.size + 1))
        self.family = WarpFamily(free @ self.basis(nodes).T, times)
        self.penalty = np.zeros((len(free), len(free)))
        if par.lambda_:
            self.penalty = par.lambda_ * free @ self.basis.penalty(par.Lfd) @ free.T

    def curves(self, coefs: FloatArray, like: FunctionalData) -> FunctionalData:
        return FunctionalData(coefs @ self.free, self.basis, like.labels)


def _spline_parameter(par: BasisLike, what: str) -> FdPar:
    par = as_parameter(par)
    if not (isinstance(par.basis, BSpline) and par.basis.size > 1 and not par.basis.drop):
        raise ValueError(f"{what} needs a basis of two or more B-splines, not {par.basis!r}.")
    return par


def _fitted(
    values: FloatArray, points: FloatArray, basis: Basis, like: FunctionalData, lam: float = 0.0
) -> FunctionalData:
    return smooth(like.adopt(values, points), basis, lam).data


def _registered(
    curves: FunctionalData, warps: Warps, points: FloatArray, lam: float = 0.0
) -> FunctionalData:
    """Return the warped curves in their own basis, as R keeps them."""
    times = warps(points)
    each = [values_at(curves.variable(v), times, warps.period) for v in range(curves.n_variables)]
    values = np.stack(each, axis=-1) if curves.coefs.ndim == 3 else each[0]
    return _fitted(values, points, as_basis(curves), curves, lam)


def register_fd(
    y0fd: FdLike | None = None,
    yfd: FdLike | None = None,
    WfdParobj: BasisLike | None = None,
    conv: float = 1e-4,
    iterlim: int = 20,
    dbglev: int = 1,
    periodic: bool = False,
    crit: int = 2,
) -> RegisterFd:
    """Register curves to a target by warping their time continuously.

    As in R, only the first of several variables enters the criterion, and all get its warp.

    Parameters
    ----------
    y0fd : FunctionalData, optional
        The target: one curve, or one for each. By default the mean. Given alone, it is ``yfd``.
    yfd : FunctionalData
        The curves, in a basis.
    WfdParobj : FdPar, optional
        The B-spline basis of W = log h′, its penalty, and its start. By default W is a line.
    conv : float
        Steps end once they gain less than ``conv / 100`` of the criterion, or a millionth if less.
    iterlim : int
        Ten times as many steps are allowed.
    dbglev : int
        Ignored: nothing is printed.
    periodic : bool
        Whether curves in a Fourier basis are also shifted around their cycle.
    crit : {1, 2}
        Least squares, or the smaller eigenvalue, which ignores differences in size.

    Returns
    -------
    RegisterFd
        With ``regfd``, ``warpfd``, ``Wfd``, ``shift``, ``y0fd`` and ``yfd``.
    """
    yfd, y0fd = (as_fd(y0fd), None) if yfd is None else (as_fd(yfd), y0fd)
    y0fd = yfd.mean() if y0fd is None else as_fd(y0fd)
    basis, count = as_basis(yfd), len(yfd)
    _check_register_fd(y0fd, yfd, periodic, crit)
    default = BSpline(basis.domain, 2, 2).with_clock(basis.clock)
    par = _spline_parameter(default if WfdParobj is None else WfdParobj, "WfdParobj")
    points = np.linspace(*basis.domain, max(201, 10 * basis.n_basis + 1))
    logs = _LogSlopes(par, yfd, np.eye(par.basis.size)[1:], unit_nodes(len(points)))
    given = np.broadcast_to(_given_start(par, count), (count, par.basis.size))
    coefs = np.pad(given[:, 1:] - given[:, :1], ((0, 0), (0, int(periodic))))
    converged = np.ones(count, dtype=bool)
    steps = STEPS_AN_ITERATION * check_count(iterlim, "iterlim", minimum=0)
    for rows in in_blocks(count, BLOCK_NUMBERS // (basis.size * len(points)) + 1) if steps else ():
        curves, target = yfd[rows].variable(0), (y0fd if len(y0fd) == 1 else y0fd[rows]).variable(0)
        criterion = _continuous_criterion(curves, target, logs, periodic, crit)
        starts = [coefs[rows], *_further_starts(curves, target, logs, periodic)]
        start = best_start(criterion, starts, steps)
        found = minimise(criterion, start, steps, 1e-12, min(conv / 100, 1e-6))
        coefs[rows], converged[rows] = found.coefs, found.converged
    warn_unless(converged, yfd.labels, "Raise iterlim")
    length = basis.domain[1] - basis.domain[0]
    shift = coefs[:, -1] * length if periodic else np.zeros(count)
    Wfd = logs.curves(coefs[:, : logs.family.size], yfd)
    warps = Warps.from_log_slopes(Wfd, shift, length if periodic else None)
    warpfd = _fitted(warps(points), points, par.basis, Wfd)
    return RegisterFd(_registered(yfd, warps, points), warpfd, Wfd, shift, y0fd, yfd)


def _check_register_fd(
    y0fd: FunctionalData, yfd: FunctionalData, periodic: bool, crit: int
) -> None:
    require_same_domain(as_basis(yfd), as_basis(y0fd), "The values of the target y0fd")
    require_variables(yfd.direct_sum.names, y0fd, "The target y0fd")
    for curves in (yfd, y0fd):
        curves.require_finite("registration")
    if len(y0fd) not in (1, len(yfd)):
        raise ValueError(f"y0fd must hold 1 curve or {len(yfd)}, not {len(y0fd)}.")
    if periodic and not isinstance(yfd.space, Fourier):
        raise ValueError(f"periodic=True needs curves in a Fourier basis, not {yfd.space!r}.")
    if crit not in (1, 2):
        raise ValueError(f"crit must be 1 (least squares) or 2 (eigenvalue), not {crit!r}.")


def _given_start(par: FdPar, count: int) -> FloatArray:
    """Return the coefficients of W. An ``fdPar`` of a bare basis holds any number of zeros."""
    given = as_fd(par).finite_array("the start of W")
    if given.any() and (given.ndim != 2 or len(given) not in (1, count)):
        raise ValueError(f"WfdParobj must hold 1 curve or {count}, not {given.shape}.")
    return given if given.any() else np.zeros((1, par.basis.size))


def _continuous_criterion(
    curves: FunctionalData, target: FunctionalData, logs: _LogSlopes, periodic: bool, crit: int
) -> Criterion:
    """Return R's criterion, of the coefficients of W and then, if periodic, the shift."""
    basis, family = as_basis(curves), logs.family
    count, size = len(family.times), family.size
    points = np.linspace(*basis.domain, count)
    tables = curves(np.linspace(*basis.domain, TABLE_REFINEMENT * (count - 1) + 1))[:, None]
    # R fits the basis to the warped curve, with a small ridge, at points that are even in the
    # curve's own time: so with the weights h′. Orthonormal coordinates, and one more for what the
    # target has outside the basis, keep the sums of products and make them short.
    design = basis(points)
    frame, upper = np.linalg.qr(design)
    undo = np.linalg.inv(upper)
    ridge = RIDGE * np.sum(design**2) / np.trace(basis.gram()) * undo.T @ basis.gram() @ undo
    inside = target(points) @ frame
    outside = np.linalg.norm(target(points) - inside @ frame.T, axis=1)
    unit = np.sqrt((basis.size + 1) / count)
    wanted = unit * np.column_stack([inside, outside])
    wanted = np.broadcast_to(wanted, (len(curves), basis.size + 1))[:, None]
    functions, penalty = logs.free @ logs.basis(points).T, np.pad(logs.penalty, (0, int(periodic)))

    def criterion(coefs: FloatArray, rows: IntArray) -> Quadratic:
        own = coefs[:, :size]
        times, changes = family.values(own), family.jacobian(own)
        weights = np.exp(own @ functions - family.log_total(own)[:, None])
        weights[:, [0, -1]] /= 2
        reweighted = (functions - family.log_slope_means(own)[:, :, None]) * weights[:, None]
        weights[:, [0, -1]] += 0.5
        if periodic:
            times = (times + coefs[:, size:]) % 1
            changes = np.pad(changes, ((0, 0), (0, 1), (0, 0)), constant_values=1)
        values, slopes = look_up_with_slope(tables[rows], times)
        fit = np.linalg.inv((frame.T * weights[:, None]) @ frame + ridge)
        fitted = (values * weights[:, None]) @ frame @ fit
        changes *= slopes * weights[:, None]
        changes[:, :size] += reweighted * (values - fitted @ frame.T)
        both = np.concatenate([fitted, changes @ frame @ fit], axis=1)
        both = unit * np.pad(both, ((0, 0), (0, 0), (0, 1)))
        name = "squares" if crit == 1 else "eigenvalue"
        found = misfit(both[:, :1], both[:, 1:, None], wanted[rows], name).penalised(coefs, penalty)
        found.value[np.ptp(own @ functions, axis=1) > WIDEST_W] = np.inf
        return found

    return criterion


def _further_starts(
    curves: FunctionalData, target: FunctionalData, logs: _LogSlopes, periodic: bool
) -> list[FloatArray]:
    """Return a start that is free of local optima, where there is one target for all."""
    points = np.linspace(*logs.basis.domain, logs.family.functions.shape[1] * 4 - 3)
    tables, template = curves(points)[:, None], target(points)[:, None]
    if len(target) > 1 or not (np.ptp(template) and np.ptp(tables, axis=2).all()):
        return []
    if periodic:
        shifts = ShiftAligner(template, 1.0).search(tables)[0]
        return [np.pad(shifts[:, None], ((0, 0), (logs.family.size, 0)))]
    coefs = ElasticStart(0.0, lattice_size(tables)).coefs(tables, template, inverse=False)
    functions = logs.family.functions - logs.family.functions.mean(axis=1, keepdims=True)
    values = coefs @ cosines(unit_nodes(functions.shape[1]), coefs.shape[1])
    # A start beyond the allowed range of W could never take a step.
    return [np.clip(values, -WIDEST_W / 4, WIDEST_W / 4) @ np.linalg.pinv(functions)]


def landmarkreg(
    unregfd: FdLike,
    ximarks: ArrayLike,
    x0marks: ArrayLike,
    x0lim: ArrayLike | None = None,
    WfdPar: BasisLike | None = None,
    WfdPar0: BasisLike | None = None,
    ylambda: float = 1e-10,
) -> LandmarkReg:
    """Register curves by smooth warps that take target times close to their landmarks.

    Parameters
    ----------
    unregfd : FunctionalData
        The curves, in a basis.
    ximarks : array of shape (curves, landmarks)
        The increasing times of each curve's features, strictly inside the domain.
    x0marks : array of shape (landmarks,)
        The times to move them to.
    x0lim : pair, optional
        The registered domain, which must be that of the curves.
    WfdPar : FdPar, optional
        The B-spline basis of W = log h′, and its penalty. By default there are two more functions
        than landmarks.
    WfdPar0 : FdPar, optional
        Ignored: the warps are inverted exactly.
    ylambda : float
        The smoothing of the registered curves.

    Returns
    -------
    LandmarkReg
        With ``regfd``, ``warpfd``, ``warpinvfd`` and ``Wfd``.
    """
    from scipy.linalg import helmert

    curves, basis = as_fd(unregfd), as_basis(unregfd)
    start, end = basis.domain
    if x0lim is not None and tuple(as_float_array(x0lim, "x0lim").tolist()) != basis.domain:
        raise ValueError(f"x0lim must be the curves' own domain {basis.domain}, not {x0lim}.")
    landmarks = as_landmarks(ximarks, curves)
    count = landmarks.shape[1] + 2
    marks = as_target_marks(x0marks, count - 2, basis)
    default = BSpline(basis.domain, count, min(count, 4)).with_clock(basis.clock)
    par = _spline_parameter(fdPar(default, 2, 1e-10) if WfdPar is None else WfdPar, "WfdPar")
    # As in R, the coefficients of each W sum to zero, and the ends count among the residuals.
    logs = _LogSlopes(par, curves, helmert(par.basis.size), (marks - start) / (end - start))
    wanted, family = (landmarks - start) / (end - start), logs.family

    def criterion(coefs: FloatArray, rows: IntArray) -> Quadratic:
        residuals, weight = family.values(coefs) - wanted[rows], (end - start) ** 2 / count
        squares = Quadratic.of_squares(residuals, family.jacobian(coefs), weight)
        return squares.penalised(coefs, logs.penalty)

    tolerance = 1e-16 * (end - start) ** 2
    found = minimise(criterion, np.zeros((len(curves), family.size)), 500, tolerance, 1e-8)
    warn_unless(found.converged, curves.labels, "Raise the lambda of WfdPar")
    Wfd = logs.curves(found.coefs, curves)
    warps = Warps.from_log_slopes(Wfd)
    points = np.linspace(start, end, max(101, 4 * basis.size))
    splines = BSpline(basis.domain, max(basis.n_basis, 4)).with_clock(basis.clock)
    return LandmarkReg(
        _registered(curves, warps, points, ylambda),
        _fitted(warps(points), points, basis, Wfd),
        _fitted(warps.inverse()(points), points, splines, Wfd),
        Wfd,
    )


def AmpPhaseDecomp(
    xfd: FdLike, yfd: FdLike, hfd: FdLike | Warps, rng: ArrayLike | None = None
) -> AmpPhase:
    """Divide the variation of curves into amplitude and phase (Kneip and Ramsay, 2008).

    Parameters
    ----------
    xfd, yfd : FunctionalData
        Curves of one variable in a basis, before and after registration.
    hfd : FunctionalData or Warps
        Their warps.
    rng : pair, optional
        The interval to integrate over. By default the whole domain.

    Returns
    -------
    AmpPhase
        With ``MS_amp``, ``MS_pha``, ``RSQR`` and ``C``.
    """
    before, after, basis = as_fd(xfd), as_fd(yfd), as_basis(xfd)
    warps = hfd if isinstance(hfd, Warps) else as_fd(hfd)
    ends = as_float_array(basis.domain if rng is None else rng, "rng")
    if ends.shape != (2,) or not basis.domain[0] <= ends[0] < ends[1] <= basis.domain[1]:
        raise ValueError(f"rng must be two increasing points within {basis.domain}, not {rng!s}.")
    if not 1 < len(before) == len(after) == len(warps) or 3 in (
        before.coefs.ndim,
        after.coefs.ndim,
    ):
        raise ValueError(
            "xfd, yfd and hfd must hold the same two or more curves, of one variable, not "
            f"{before!r}, {after!r} and {warps!r}."
        )
    points = np.linspace(ends[0], ends[1], max(201, 10 * basis.n_basis))
    x, y, slopes = before(points), after(points), warps(points, 1)

    def integral(values: FloatArray) -> float:
        return float(np.mean(np.trapezoid(values, points)))

    covariance = ((slopes - slopes.mean(axis=0)) * y**2).sum(axis=0) / (len(y) - 1)
    constant = 1 + integral(covariance) / integral(y**2)
    amplitude = constant * integral(y.var(axis=0))
    phase = constant * integral(y.mean(axis=0) ** 2) - integral(x.mean(axis=0) ** 2)
    return AmpPhase(amplitude, phase, phase / (amplitude + phase), constant)

import numpy as np
import pytest
from scipy.integrate import quad, simpson
from scipy.optimize import least_squares
from sklearn.pipeline import make_pipeline

import fdabridge as fb
from fdabridge.smoothing import exp_splines, newton
from fdabridge.smoothing.exp_integral import Exp, ExpIntegral, exp_derivative, exp_integral
from tests.oracles import assert_close

RNG = np.random.default_rng(0)
T, FINE = np.linspace(0, 2, 31), np.linspace(0, 2, 3001)
BASIS = fb.BSpline((0, 2), 8)
NOISE = RNG.normal(0, 0.05, (4, 31))
RISING = 3 + np.tanh(4 * (T - 1)) + T / 4 + NOISE
BUMP = 2 * np.exp(-6 * (T - 1) ** 2) + NOISE
VALUES = {"monotone": RISING, "positive": BUMP}
W = fb.FunctionalData(RNG.normal(size=(3, 8)), BASIS)


def model(parameters, constraint):
    """Return values at T by Simpson's rule. Monotone parameters begin with β₀ and β₁."""
    rate = np.exp(BASIS(FINE) @ parameters[-8:])
    if constraint == "positive":
        return rate[::100]
    cells = simpson(np.lib.stride_tricks.sliding_window_view(rate, 101)[::100], dx=FINE[1])
    return parameters[0] + parameters[1] * np.r_[0, cells.cumsum()]


def parameters_of(fit, curve):
    beta = [] if fit.slopes is None else [fit.intercepts[curve], fit.slopes[curve]]
    return np.r_[beta, fit.latent.coefs[curve]]


def polished(fit, curve, values, weights, penalty=2):
    """Return SciPy's minimum, from a start near ours."""
    root = np.sqrt(fit.lam) * BASIS.penalty_root(penalty)

    def residuals(parameters):
        errors = np.sqrt(weights) * np.nan_to_num(values - model(parameters, fit.constraint))
        return np.r_[errors, root @ parameters[-8:]]

    start = parameters_of(fit, curve)
    found = least_squares(residuals, start + 0.05, xtol=1e-12, ftol=1e-12)
    return found, np.sum(residuals(start) ** 2)


@pytest.mark.parametrize("penalty", [2, 0])
@pytest.mark.parametrize("constraint", VALUES)
def test_fits_are_minima_with_weights_and_gaps(constraint, penalty):
    values, weights = VALUES[constraint].copy(), 1 + T
    values[1, [4, 20]] = np.nan
    fit = fb.smooth(fb.FunctionalData(values, T), BASIS, 1e-3, penalty, weights, constraint)
    found, ours = polished(fit, 1, values[1], weights, penalty)
    assert ours == pytest.approx(2 * found.cost, rel=1e-7)
    assert_close(fit.data(T)[1], model(found.x, constraint), 1e-4)
    assert fit.sse == pytest.approx(np.nansum((values - fit.data(T)) ** 2), rel=1e-4)
    assert fit.converged.all()


@pytest.mark.parametrize("lam", ["reml", "gcv", [1e-2, 1e-6, 1e-4]])
@pytest.mark.parametrize("constraint", VALUES)
def test_the_criterion_is_that_of_the_linearised_fit(constraint, lam):
    values = VALUES[constraint][:1]
    fit = fb.smooth(fb.FunctionalData(values, T), BASIS, lam, constraint=constraint)
    found, penalised = polished(fit, 0, values[0], 1.0)
    left, singular, _ = np.linalg.svd(found.jac, full_matrices=False)
    frame = left[:31, singular > 1e-6 * singular[0]]
    shrinkage = np.linalg.eigvalsh(np.eye(31) - frame @ frame.T)
    assert fit.df[0] == pytest.approx(31 - shrinkage.sum(), rel=1e-4)
    free = 2 + (constraint == "monotone")
    expected = 31 * fit.sse / shrinkage.sum() ** 2
    assert fit.gcv[0] == pytest.approx(expected, rel=1e-4)
    if lam == "reml":
        expected = penalised / (31 - free) * np.exp(-np.log(shrinkage[free:]).mean())
        assert 0 < fit.search.errors.argmin() < len(fit.search.lams) - 1
    assert fit.search.errors.min() == pytest.approx(expected, rel=2e-3)
    assert fit.lam == fit.search.best


@pytest.mark.parametrize("constraint", VALUES)
def test_no_lambda_in_a_wide_scan_beats_the_one_found(constraint):
    data = fb.FunctionalData(VALUES[constraint], T)
    scan = fb.smooth(data, BASIS, np.logspace(-9, 2, 34), constraint=constraint).search
    found = fb.smooth(data, BASIS, "gcv", constraint=constraint).search
    assert found.errors.min() < 1.002 * scan.errors.min()


def test_curves_rise_or_fall_as_their_values_do_or_as_asked():
    data = fb.FunctionalData(
        RISING * [[1], [-1], [1], [-1]], T, list("abcd"), names=fb.Names("t", "y")
    )
    fit = fb.smooth(data, BASIS, constraint="monotone")
    assert (np.sign(fit.data(FINE, 1)) == [[1], [-1], [1], [-1]]).all()
    assert np.abs(fit.data(T) - data.coefs).max() < 0.15
    assert (fit.data.names, fit.data.labels[1], fit.latent.labels[1]) == (data.names, "b", "b")
    assert "monotone" in repr(fit)
    forced = fb.smooth(data, BASIS, 1e-3, constraint="decreasing")
    assert np.diff(forced.data.coefs).max() <= 0
    assert_close(forced.data(T)[0], np.full(31, RISING[0].mean()), 1e-5)


@pytest.mark.parametrize("constraint", VALUES)
def test_units_and_irregular_times_change_nothing(constraint):
    values = np.where(np.random.default_rng(1).random((4, 31)) < 0.15, np.nan, VALUES[constraint])
    plain = fb.smooth(fb.FunctionalData(values, T), BASIS, constraint=constraint)
    shift = 1e9 * (constraint == "monotone")
    long = fb.IrregularData.from_matrix(1e4 * values + shift, 500 + 100 * T)
    other = fb.smooth(long, fb.BSpline((500, 700), 8), constraint=constraint)
    assert other.lam == pytest.approx(plain.lam * 1e8 * 100**3, rel=1e-4)
    assert_close((other.data(500 + 100 * T) - shift) / 1e4, plain.data(T), 1e-4)


def test_constraints_hold_on_values_that_contradict_them():
    step = fb.FunctionalData((T > 1) + NOISE, T)
    rising = fb.smooth(step, fb.BSpline((0, 2), 20), constraint="monotone").data
    assert rising(FINE, 1).min() > 0
    assert np.abs(rising(T) - (T > 1)).max() < 0.15
    wave = np.sin(4 * T)
    positive = fb.smooth(fb.FunctionalData(wave + NOISE, T), BASIS, constraint="positive").data
    assert positive.coefs.min() > 0
    assert np.sqrt(np.mean((positive(T) - wave.clip(0)) ** 2)) < 0.1
    level = fb.smooth(fb.FunctionalData(np.full((2, 31), 7.0), T), BASIS, constraint="monotone")
    assert_close(level.data(T), np.full((2, 31), 7.0))


@pytest.mark.parametrize(
    "basis",
    [BASIS, fb.Fourier((0, 2), 5), fb.BSpline((0, 2), 4, order=1), fb.Constant((0, 2))],
    ids=repr,
)
def test_integrals_and_splines_match_adaptive_quadrature(basis):
    latent = fb.FunctionalData(np.linspace(-1, 2, basis.size)[None] ** 2, basis)
    points = [1.3, 0.2, 2.0]
    integrals = [
        [
            quad(
                lambda t: np.exp(latent(t)[0, 0]),
                0,
                end,
                points=[0.5, 1, 1.5][: int(2 * end)],
                epsabs=1e-12,
            )[0]
            for end in points
        ]
    ]
    assert_close(exp_integral(latent, points), integrals, 1e-10)
    assert_close(exp_splines.exp_integral_curves(latent)(points), integrals, 1e-7)
    assert_close(exp_splines.exp_curves(latent)(FINE), np.exp(latent(FINE)), 1e-5)


def test_derivatives_of_the_splines_are_accurate():
    rate, first, second = np.exp(W(FINE)), W(FINE, 1), W(FINE, 2)
    curves = exp_splines.exp_integral_curves(W)
    for order, expected in enumerate([rate, first * rate, (second + first**2) * rate]):
        assert_close(exp_derivative(W, FINE, order), expected)
        assert_close(curves(FINE, order + 1), expected, 10.0 ** (order - 5))
    assert_close(exp_derivative(W, FINE, 3), (W(FINE, 3) + 3 * first * second + first**3) * rate)


def test_steep_curves_get_more_knots_or_a_warning():
    steep, space = 60 * W, exp_splines.exp_curves(W / 10).space
    curves = exp_splines.exp_curves(steep)
    assert curves.space.size > space.size and curves.coefs.min() > 0
    largest = np.exp(steep(FINE)).max(axis=1, keepdims=True)
    assert_close(curves(FINE) / largest, np.exp(steep(FINE)) / largest, 2e-5)
    with pytest.warns(RuntimeWarning, match="steep"):
        exp_splines.exp_curves(steep, space)


@pytest.mark.parametrize("own_points", [False, True])
@pytest.mark.parametrize("integral", [False, True])
def test_jacobians_and_curvatures_match_differences(integral, own_points):
    points = np.random.default_rng(2).uniform(0, 2, (3, 5) if own_points else 5)
    found = (
        ExpIntegral(BASIS, points)
        if integral
        else Exp(points, lambda t: np.stack([BASIS(row) for row in t]) if t.ndim == 2 else BASIS(t))
    )
    values, jacobian = found.linearise(W.coefs)
    assert_close(
        values, exp_splines.exp_integral_curves(W)(points) if integral else np.exp(W(points)), 1e-7
    )
    factors, step = RISING[:3, :5], 1e-6 * W.coefs[::-1]
    after, before = found.linearise(W.coefs + step), found.linearise(W.coefs - step)
    assert_close(2 * np.vecdot(jacobian, step[:, None]), after[0] - before[0], 1e-7)
    change = np.einsum("ij,ijk->ik", factors, after[1] - before[1])
    curvature = found.curvature(W.coefs, factors, slice(None))
    assert_close(2 * np.vecdot(curvature, step[:, None]), change, 1e-7)


def test_a_binding_constraint_converges_in_few_steps_and_failures_are_named(monkeypatch):
    data = fb.FunctionalData(np.sin(4 * T) + NOISE, T, list("abcd"))
    monkeypatch.setattr(newton, "MOST_STEPS", 15)
    assert fb.smooth(data, BASIS, 1e-5, constraint="positive").converged.all()
    monkeypatch.setattr(newton, "MOST_STEPS", 1)
    with pytest.warns(RuntimeWarning, match=r"not converged for curve 0 \(a\)"):
        fit = fb.smooth(data, BASIS, 1e-5, constraint="positive")
    assert not fit.converged.any() and fit.data.coefs.min() > 0


def test_bad_input():
    data = fb.FunctionalData(RISING, T)
    with pytest.raises(ValueError, match="constraint must be"):
        fb.smooth(data, BASIS, constraint="convex")
    with pytest.raises(ValueError, match="each variable"):
        fb.smooth(fb.FunctionalData(np.dstack([RISING, BUMP]), T), BASIS, constraint="positive")
    for left in (0, 2):
        few = RISING.copy()
        few[2, left:] = np.nan
        with pytest.raises(ValueError, match=r"underdetermined.*curve 2"):
            fb.smooth(data.with_coefs(few), BASIS, constraint="monotone")
    with pytest.raises(ValueError, match=r"underdetermined.*positive lambda"):
        fb.smooth(data, fb.BSpline((0, 2), 40), 0, constraint="positive")


def test_a_stored_smoother_keeps_one_space_for_a_pipeline(tmp_path):
    data, steep = (
        fb.FunctionalData(RISING, T),
        fb.FunctionalData(np.tanh(25 * (T - 1)) + NOISE / 10, T),
    )
    smoother = fb.Smoother(BASIS, 1e-7, constraint="monotone")
    pipeline = make_pipeline(smoother, fb.FPCA(2)).fit(steep)
    direct = fb.smooth(data, BASIS, 1e-7, constraint="monotone").data
    assert direct.space != smoother.space_
    assert pipeline.transform(data).shape == (4, 2)
    fb.write_rds(tmp_path / "smoother.rds", smoother)
    assert_close(fb.read_model(tmp_path / "smoother.rds").transform(data)(T), direct(T), 1e-6)

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb
from tests.simulations import fourier, warp_error, warped
from tests.warped_designs import Design, bump

T = np.linspace(0, 1, 101)


def curves(kind="peaks", **options):
    sample = warped(kind, **options)
    return fb.FunctionalData(sample.values, sample.points), sample.warps


def error(result, truth, t=T):
    return warp_error(result.warps(t), truth, t)


@pytest.fixture(scope="module")
def peaks():
    return curves(n=20, noise=0.02)


@pytest.mark.parametrize(
    ("kind", "clean", "noisy"),
    [("peaks", 0.0026, 0.0172), ("waves", 0.0067, 0.0110), ("three", 0.0093, 0.0157)],
)
def test_the_default_beats_the_best_peer(kind, clean, noisy):
    """The figures are the least errors of scikit-fda, fdasrsf and fdars on these samples."""
    for noise, most in [(0, clean), (0.08, 0.7 * noisy)]:
        data, truth = curves(kind, noise=noise)
        assert error(fb.register(data), truth) < most


@pytest.mark.parametrize(
    "design",
    [
        Design("heartbeat", "broken line", 0.02, 15, 120),
        Design("cycles", "two groups", 0.1, 6),
        Design("spectrum", "power", 0.3, 30, 150, seed=4),
        Design("heartbeat", "two groups", 0.06, 20, 150, correlation=0.6, seed=3),
        Design("ringing", "power", 0.06, 20, 45, uneven=True),
        Design("spectrum", "random walk", 0.06, 15, 150, correlation=0.6),
    ],
    ids=lambda design: design.shape,
)
def test_other_shapes_and_warps(design):
    t, values, truth = design.sample()
    unregistered = warp_error(0 * truth + t, truth, t)
    assert error(fb.register(fb.FunctionalData(values, t)), truth, t) < 0.2 * unregistered


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("shape", ["heartbeat", "doses", "steps", "components"])
def test_no_phase_is_invented(shape, noise):
    if shape == "components":
        rng = np.random.default_rng(1)
        values = 2 * bump(T, 0.4, 0.1) + 0.5 * rng.standard_normal((40, 5)) @ fourier(T, 5)
        values += noise * rng.standard_normal(values.shape)
    else:
        values = Design(shape, "none", noise).sample()[1]
    result = fb.register(fb.FunctionalData(values, T))
    assert_allclose(result.data.coefs, values, atol=1e-8)
    assert result.phase_share < 1e-9


@pytest.mark.parametrize(("count", "waves", "noise"), [(20, 1, 0.03), (30, 3, 0.1), (50, 2, 0.1)])
def test_components_that_only_resemble_timing_are_not_phase(count, waves, noise):
    """On a rising mean, any slow wave is what a warp would cause."""
    rng, angles = np.random.default_rng(0), 2 * np.pi * np.arange(1, waves + 1)[:, None] * T
    shapes = np.vstack([np.sin(angles), np.cos(angles)])
    values = 5 * T + 0.5 * rng.standard_normal((count, 2 * waves)) @ shapes
    values += noise * rng.standard_normal(values.shape)
    assert error(fb.register(fb.FunctionalData(values, T)), np.tile(T, (count, 1))) < 1e-9


def test_slight_timing_of_one_kind_is_still_phase():
    rng = np.random.default_rng(0)
    delays, heights = rng.normal(0, 0.03, (40, 1)), rng.normal(1, 0.25, (2, 40, 1))
    times = T - delays * T * (1 - T)
    values = heights[0] * bump(times, 0.3, 0.07) + heights[1] * bump(times, 0.7, 0.07)
    result = fb.register(fb.FunctionalData(values + rng.normal(0, 0.005, times.shape), T))
    assert np.corrcoef(result.warps([0.3])[:, 0], delays[:, 0])[0, 1] > 0.99


def test_a_missing_value_does_not_take_its_neighbours():
    values = np.vstack([3 * T, np.full(len(T), np.nan)])
    values[0, 1::2] = np.nan
    warps = fb.Warps.from_curves(fb.FunctionalData([T + 0.002, T], T))
    expected = np.where(np.isnan(values), np.nan, np.minimum(3 * (T + 0.002), 3))
    assert_allclose(warps.apply(fb.FunctionalData(values, T)).coefs, expected, atol=1e-12)


@pytest.mark.parametrize("period", [np.int64(101), pd.Timedelta(days=101)])
def test_a_period_is_any_number_or_duration(peaks, period):
    data = fb.FunctionalData(peaks[0].coefs, pd.date_range("2020-01-01", periods=101))
    assert fb.register(data, "shift", periodic=period).warps.period == 101


def test_a_shift_that_finds_no_best_does_not_ask_for_more_steps():
    target = fb.FunctionalData([bump(T, 0.15, 0.15)], T)
    with pytest.warns(RuntimeWarning, match="curve 0. No shift of up to half"):
        fb.register(fb.FunctionalData([bump(T, 0.75, 0.15)], T), "shift", target)


def test_a_curve_that_starts_on_the_wrong_peak_is_tried_again():
    data, truth = curves(n=250, m=61, noise=0.05, seed=3)
    assert np.abs(fb.register(data).warps(data.points) - truth).max() < 0.12


def test_correlated_noise_is_not_matched():
    t, values, truth = Design("steps", "none", 0.15, 15, 45, correlation=0.6).sample()
    assert error(fb.register(fb.FunctionalData(values, t)), truth, t) < 0.02


def test_slight_phase_and_that_of_a_sine_are_found():
    rng = np.random.default_rng(0)
    moves, heights = rng.standard_normal((2, 30, 1))
    noise = 0.03 * rng.standard_normal((30, 101))
    slight = (1 + 0.2 * heights) * bump(T, 0.5 + 0.01 * moves, 0.08) + noise
    for values in (slight, np.sin(2 * np.pi * (T - 0.05 * moves)) + noise):
        found = fb.register(fb.FunctionalData(values, T)).warps([0.5])
        assert np.corrcoef(found.T, moves.T)[0, 1] > 0.95


def test_peaks_are_not_pinched():
    heights, centres = (
        np.geomspace(0.3, 3, 12)[:, None],
        0.5 + 0.05 * np.sin(np.arange(12))[:, None],
    )
    result = fb.register(fb.FunctionalData(heights * bump(T, centres, 0.07), T))
    assert_allclose(result.data.coefs / heights, np.tile(bump(T, 0.5, 0.07), (12, 1)), atol=0.04)


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({}, 0.005),
        ({"method": "elastic"}, 0.008),
        ({"method": "continuous"}, 0.013),
        ({"method": "continuous", "criterion": "squares", "lam": 0.1}, 0.02),
    ],
)
def test_each_method_keeps_the_contract(peaks, options, most):
    data, truth = peaks
    result = fb.register(data, **options)
    warps = result.warps(T)
    assert error(result, truth) < most
    assert (np.diff(warps) > 0).all() and result.converged.all()
    assert_allclose(warps.mean(axis=0), T, atol=1e-6)
    assert_allclose(result.data(T), data(warps), atol=1e-12)
    assert_allclose(result.template.coefs[0], result.data.coefs.mean(axis=0))


@pytest.mark.parametrize(("method", "lam"), [("auto", None), ("elastic", 0), ("continuous", 0)])
def test_one_curve_is_aligned_to_a_target(method, lam):
    h = T + 0.4 * T * (1 - T)

    def shape(s):
        return np.sin(9 * s) + s

    late = fb.FunctionalData([3 * shape(np.interp(T, h, T))], T)
    target = fb.FunctionalData([shape(T)], T).to(fb.BSpline((0, 1), 30))
    result = fb.register(late, method, target, lam=lam)
    assert_allclose(result.warps(T)[0], h, atol=0.003)
    assert result.template is target


def test_units_do_not_matter(peaks):
    data = peaks[0]
    other = fb.register(fb.FunctionalData(1e6 + 1e-2 * data.coefs, 500 + 40 * T))
    assert_allclose((other.warps(500 + 40 * T) - 500) / 40, fb.register(data).warps(T), atol=1e-4)


def test_variables_share_a_warp_whatever_their_spaces():
    truth = warped(n=20).warps
    s = np.array([np.interp(T, row, T) for row in truth])
    early, late = (fb.FunctionalData(bump(s, at, 0.08), T) for at in (0.25, 0.75))
    level = fb.FunctionalData(np.ones((20, 6)), np.linspace(0, 1, 6))
    both = fb.combine({"early": early, "late": 1e5 * late.to(fb.BSpline((0, 1), 40)), "one": level})
    result = fb.register(both)
    assert error(result, truth) < 0.3 * error(fb.register(early), truth)
    assert result.data.names.variables == ("early", "late", "one")
    stacked = fb.FunctionalData(np.stack([early.coefs, late.coefs], axis=2), T)
    for method in ("elastic", "continuous"):
        assert error(fb.register(stacked, method), truth) < 0.012


def test_gaps_smooth_results_and_tables(peaks):
    data, truth = peaks
    values = np.where(np.random.default_rng(0).random(data.shape) < 0.05, np.nan, data.coefs)
    table = pd.DataFrame(data.coefs, columns=T)
    for given in (data.with_coefs(values), fb.smooth(data, fb.BSpline((0, 1), 40)), table):
        assert error(fb.register(given), truth) < 0.006


def test_shares_follow_their_definition():
    rng = np.random.default_rng(0)
    moves, levels = 0.04 * rng.standard_normal((30, 1)), 0.1 * rng.standard_normal((30, 1))
    timed = bump(T, 0.5 + moves, 0.07)
    result = fb.register(fb.FunctionalData(timed + levels, T), "shift")
    phase = timed.var(axis=0).mean()
    assert result.phase_share == pytest.approx(phase / (phase + levels.var()), abs=0.005)
    assert result.amplitude_share == pytest.approx(1 - result.phase_share)
    assert "method='shift'" in repr(result)


def test_shifts_on_a_line():
    moves = np.linspace(-0.2, 0.2, 9)[:, None] + [[0.0013]] * np.sin(np.arange(9))[:, None]
    heights = np.linspace(1, 3, 9)[:, None]
    data = fb.FunctionalData(heights * np.sin(5 * (T - moves)) + heights, 10 * T)
    assert_allclose(
        fb.register(data, "shift").warps.shifts, 10 * (moves - moves.mean())[:, 0], 0, 0.01
    )
    result = fb.register(data, "shift", fb.FunctionalData([np.sin(5 * T)], 10 * T))
    assert_allclose(result.warps.shifts, 10 * moves[:, 0], atol=0.002)


@pytest.mark.parametrize(
    ("space", "periodic"),
    [
        (fb.Grid(np.linspace(0, 24, 49)), True),
        (fb.Grid(np.arange(48) / 2), True),
        (fb.Grid(np.arange(48) / 2), 24),
        (fb.Grid(np.arange(48) / 2 + 0.25, limits=(0, 24)), True),
        (fb.Fourier((0, 24), 21), None),
    ],
)
def test_shifts_around_a_cycle(space, periodic):
    hours, moves = np.linspace(0, 24, 2401), np.array([[-11], [-4.3], [0.2], [3], [5.1], [9]])
    data = fb.FunctionalData(np.exp(2 * np.sin((hours - moves) * np.pi / 12)), hours).to(space)
    result = fb.register(data, "shift", periodic=periodic)
    assert result.warps.period == 24 and result.data.space == space
    assert_allclose((np.diff(result.warps.shifts - moves[:, 0]) + 12) % 24, 12, atol=0.01)
    assert result.phase_share > 0.999 and np.ptp(result.data.coefs, axis=0).max() < 0.05


def test_landmarks_are_met_exactly():
    marks = np.array([[0.2, 0.61], [0.33, 0.7], [0.4, 0.85]])
    data = fb.FunctionalData(
        bump(T, marks[:, :1], 0.05) + bump(T, marks[:, 1:], 0.05), T, list("abc")
    )
    result = fb.register(data, landmarks=pd.DataFrame(marks, list("abc"))[::-1])
    assert result.method == "landmark"
    assert_allclose(result.warps(marks.mean(axis=0)), marks, atol=1e-12)
    assert_allclose(result.warps(T).mean(axis=0), T, atol=1e-6)
    moved = fb.register(data, "landmark", 0.5, marks[:, 0])
    assert_allclose(moved.warps([0.5]), marks[:, :1], atol=1e-12)


def test_growth_spurts_are_aligned_at_their_full_height():
    heights = fb.datasets.load_growth().height
    basis = fb.BSpline((1, 18), order=6, knots=heights.points)
    velocity = fb.smooth(heights, basis, 0.1, 4).data.derivative()
    result, ages = fb.register(velocity), np.linspace(9, 17, 161)
    assert ages[result.data(ages).argmax(axis=1)].std() < 0.25
    assert result.template(ages).max() > 0.99 * velocity(ages).max(axis=1).mean()
    assert_allclose(result.data(ages), velocity(result.warps(ages)), atol=0.01)


def test_working_memory_does_not_grow_with_the_curves():
    spare = []
    for count in (400, 1200):
        data, truth = curves(n=count, m=41, noise=0.02)
        tracemalloc.start()
        result = fb.register(data)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        spare.append(peak - kept)
        # At 41 points the rare curve that squeezes a peak between two of them is beyond help.
        errors = np.abs(result.warps(data.points) - truth).max(axis=1)
        assert np.quantile(errors, 0.98) < 0.05
    assert spare[1] < 1.2 * spare[0]


def test_curves_that_do_not_converge_are_named(peaks):
    data = peaks[0].replace(labels=[f"s{number}" for number in range(20)])
    with pytest.warns(RuntimeWarning, match=r"curve \d+ \(s\d+\).* more. Raise max_iter"):
        assert not fb.register(data, "elastic", max_iter=1).converged.all()


def changed(data, row, value):
    values = data.coefs.copy()
    values[row] = value
    return fb.FunctionalData(values, T, list("abc"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: fb.register(x.coefs), "needs FunctionalData"),
        (lambda x: fb.register(x[:0]), "no curves"),
        (lambda x: fb.register(x[:1]), "One curve"),
        (lambda x: fb.register(x.to([0, 0.5, 1])), "at least 5 points"),
        (lambda x: fb.register(changed(x, 1, 4.0)), r"curve 1 \(b\): it is flat"),
        (lambda x: fb.register(changed(x, 1, 4.0).to(fb.BSpline((0, 1), 9))), "flat"),
        (lambda x: fb.register(changed(x, (2, 5), np.inf)), r"infinite.*\(c\)"),
        (lambda x: fb.register(x, "dtw"), "method must be"),
        (lambda x: fb.register(x, periodic=True), 'for method="shift"'),
        (lambda x: fb.register(x, "shift", periodic=0.5), "period of at least"),
        (lambda x: fb.register(x, "continuous", criterion="2"), "criterion must be"),
        (lambda x: fb.register(x, "elastic", lam=-1), "not negative"),
        (lambda x: fb.register(x, target=x), "of one curve"),
        (lambda x: fb.register(x, target=0 * x[0]), "the target: it is flat"),
        (lambda x: fb.register(x, target=x[0].restrict((0, 0.5))), "another domain"),
        (lambda x: fb.register(fb.combine({"a": x, "b": x}), target=x[0]), "have the variables"),
        (lambda x: fb.register(fb.combine({"a": x, "b": x.restrict((0, 0.5))})), "share one warp"),
        (lambda x: fb.register(x, "landmark"), "needs landmarks"),
        (lambda x: fb.register(x, landmarks=[0.5, 0.5]), "one row for each"),
        (
            lambda x: fb.register(x, landmarks=[[0.1, 0.2], [0.4, 0.3], [0.1, 0.2]]),
            "1.*out of order",
        ),
        (lambda x: fb.register(x, landmarks=[0.5, 0.5, 1.0]), "curve 2.*outside the domain"),
        (lambda x: fb.register(x, target=[0.2, 0.3], landmarks=[0.5] * 3), "target has 2"),
        (lambda x: fb.register(x, target=[2], landmarks=[0.5] * 3), "target landmarks.*outside"),
        (lambda x: fb.register(x, target=x[0], landmarks=[0.5] * 3), "not a curve"),
    ],
)
def test_bad_input(peaks, call, message):
    with pytest.raises(ValueError, match=message):
        call(peaks[0][:3])

import re

import numpy as np
import pytest

import fdabridge as fb

HEIGHTS = fb.datasets.load_growth().height
AGES = HEIGHTS.points
BASIS = fb.BSpline((1, 18), 15)


def cut_short(count):
    values = HEIGHTS.coefs[:count].copy()
    values[3, AGES > 9] = np.nan
    return HEIGHTS[:count].with_coefs(values)


@pytest.mark.parametrize("lam", [0.01, 1.0])
@pytest.mark.parametrize("irregular", [False, True])
@pytest.mark.parametrize("count", [12, 60])
def test_the_refusal_states_the_error_of_the_fit_and_the_spread(count, irregular, lam):
    data, penalty = cut_short(count), BASIS.penalty(2)
    given = fb.IrregularData.from_matrix(data) if irregular else data
    with pytest.raises(ValueError, match=r"curve 3 \(boy04\).*SparseFPCA") as refusal:
        fb.smooth(given, BASIS, lam)
    error, spread = map(
        float, re.findall(r"(?:error of|spread is) (\d+\.?\d*)", str(refusal.value))
    )
    fit = fb.smooth(given, BASIS, lam, fill_long_gaps=True)
    noise = fit.sse / (np.isfinite(data.coefs).sum() - fit.df.sum())
    prior = np.vdot(fit.data.coefs @ penalty, fit.data.coefs) / (fit.df - 2).sum()
    design = BASIS(AGES[AGES <= 9])
    last = np.linalg.solve(design.T @ design + lam * penalty, BASIS([18])[0])
    variance = noise * np.sum((design @ last) ** 2) + prior * lam**2 * last @ penalty @ last
    assert error == pytest.approx(variance**0.5, rel=0.01)
    seen = np.isfinite(data.coefs)
    means = (BASIS(AGES) if irregular else np.eye(len(AGES)))[seen.nonzero()[1]]
    squares = np.linalg.lstsq(means, data.coefs[seen])[1].item()
    assert spread == pytest.approx(np.sqrt(squares / (seen.sum() - means.shape[1])), abs=0.005)


def test_the_rule_holds_for_variables_constraints_and_the_estimator():
    data = cut_short(12)
    two = fb.FunctionalData(np.dstack([1e6 * HEIGHTS.coefs[:12], data.coefs]), AGES)
    for smooth in (
        lambda: fb.smooth(two, BASIS),
        lambda: fb.smooth(data, BASIS, constraint="monotone"),
        lambda: fb.Smoother(BASIS).fit(HEIGHTS).transform(data),
        lambda: fb.smooth(HEIGHTS[:12], BASIS, weights=np.isfinite(data.coefs)),
    ):
        with pytest.raises(ValueError, match="gap in curve 3"):
            smooth()
    assert len(fb.Smoother(BASIS, fill_long_gaps=True).fit_transform(data)) == 12


def test_a_lone_curve_is_judged_by_its_own_course():
    t = np.linspace(0, 1, 100)
    y = np.sin(20 * t) + np.random.default_rng(0).normal(0, 0.05, 100)
    basis = fb.BSpline((0, 1), 30)
    fb.smooth(fb.FunctionalData([np.where(abs(t - 0.5) < 0.05, np.nan, y)], t), basis)
    with pytest.raises(ValueError, match=r"spread is 0\.7"):
        fb.smooth(fb.FunctionalData([np.where(t > 0.7, np.nan, y)], t), basis)


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_gaps_are_filled_well(seed):
    rng = np.random.default_rng(seed)
    weather = fb.datasets.load_canadian_weather()
    for data, basis, tolerance in [
        (HEIGHTS, BASIS, 1.5),
        (HEIGHTS[:1], BASIS, 1.5),
        (weather.temperature, fb.Fourier((0, 365), 21), 1.0),
        (weather.precipitation, fb.BSpline((0, 365), 20), 1.2),
    ]:
        missing = rng.random(data.shape) < 0.2
        fit = fb.smooth(data.with_coefs(np.where(missing, np.nan, data.coefs)), basis)
        assert np.sqrt(np.mean((fit.data(data.points) - data.coefs)[missing] ** 2)) < tolerance
    times = rng.random((50, 40))
    alike = fb.IrregularData.from_lists(np.sin(6 * times) + rng.normal(0, 0.1, times.shape), times)
    assert 5 < fb.smooth(alike, fb.BSpline((0, 1), 15)).df.mean() < 12


def test_tracts_that_start_late_are_refused_and_short_gaps_are_not(shared_file):
    tracts = fb.read_rdata(shared_file("DTI.RData"))["DTI"]
    late, short = (np.asarray(tracts[name], float) for name in ("rcst", "cca"))
    with pytest.raises(ValueError, match="SparseFPCA"):
        fb.smooth(fb.FunctionalData(late, range(55)), fb.BSpline((0, 54), 25))
    values = fb.smooth(fb.FunctionalData(short, range(93)), fb.BSpline((0, 92), 25)).data(range(93))
    assert 0.15 < values.min() < values.max() < 0.9


@pytest.mark.parametrize("weight", [1e-6, 1e6])
def test_a_fit_as_certain_as_a_few_measurements_is_kept_whatever_the_weights(weight):
    t, basis = np.linspace(0, 1, 12), fb.BSpline((0, 1), 6)
    noise = np.random.default_rng(0).normal(size=(40, 12))

    def smooth(seen):
        weights = np.full(noise.shape, weight)
        weights[7, seen:] = 0
        return fb.smooth(fb.FunctionalData(noise, t), basis, 1e6 * weight, weights=weights)

    # A line through the first n of 12 points has a standard error of 1.5 at the end, or of 7.1.
    assert smooth(7).df[7] == pytest.approx(2)
    with pytest.raises(ValueError, match=r"curve 7.*standard error of [67]\."):
        smooth(3)


def test_a_positive_curve_that_dives_in_a_gap_is_not_taken_for_certain():
    random, t = np.random.default_rng(0), np.linspace(0, 1, 50)
    logs = 0.1 * random.normal(size=(20, 8)) @ np.cos(np.pi * np.outer(np.arange(8), t))
    logs[3] = -100 * np.maximum(t - 0.6, 0) ** 2
    values = np.exp(logs) + 0.005 * random.normal(size=logs.shape)
    values[3, t > 0.7] = np.nan
    data, basis = fb.FunctionalData(values, t), fb.BSpline((0, 1), 15)
    with pytest.raises(ValueError, match="gap in curve 3"):
        fb.smooth(data, basis, constraint="positive")
    # Curves that were seen to die away have nothing left to invent.
    values = np.exp(-8 * t + logs[:, :1]) + 0.005 * random.normal(size=logs.shape)
    values[3, t > 0.7] = np.nan
    fit = fb.smooth(fb.FunctionalData(values, t), basis, constraint="positive")
    assert fit.data[3](t[t > 0.7]).max() < 0.01

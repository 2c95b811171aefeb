import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import fdabridge as fb
from fdabridge.regression import sandwich
from fdabridge.regression.bands import ErrorField
from fdabridge.regression.expansion import expand
from fdabridge.regression.risk import System, choose_lambdas

T = np.linspace(0, 1, 20)
GRID = fb.Grid(T)


def test_without_a_penalty_it_is_welchs_comparison_at_each_point(walks):
    y = walks(30, T) * np.repeat([1, 3], [20, 10])
    table = pd.DataFrame({"arm": np.repeat(["a", "b"], [20, 10])})
    model = fb.FunctionalRegression(lam=0).fit(table, y)
    a, b = y.coefs[:20], y.coefs[20:]
    assert_allclose(model.coef_.coefs, [a.mean(0), b.mean(0) - a.mean(0)], atol=1e-10)
    df = (1 / 20 + 1 / 10) ** 2 / (1 / 20**2 / 19 + 1 / 10**2 / 9)
    error = np.sqrt(a.var(0, ddof=1) / 20 + b.var(0, ddof=1) / 10)
    lower, upper = model.bands(T, 0.9, term="armb")
    assert_allclose((upper - lower)[0] / 2, stats.t.ppf(0.95, df) * error)
    assert_allclose(model.intercept_.coefs[0], a.mean(0), atol=1e-10)
    summary = model.summary().functions
    assert summary["largest |t|"]["armb"] == pytest.approx(abs(model.coef_.coefs[1] / error).max())
    assert_allclose(summary["edf"], 20)
    pooled = (19 * a.var(0, ddof=1) + 9 * b.var(0, ddof=1)) / 28
    lower, upper = model.predict_interval(table[:1])
    reach = stats.t.ppf(0.975, 28) * np.sqrt(pooled + a.var(0, ddof=1) / 20)
    assert_allclose([lower[0], upper[0]], [a.mean(0) - reach, a.mean(0) + reach])
    assert model.score(table, y) == pytest.approx(model.result_.r_squared)
    assert model.result_.r_squared == pytest.approx(
        1 - 28 * pooled @ GRID.weights / (30 * y.coefs.var(0) @ GRID.weights)
    )


@pytest.mark.parametrize(("size", "own", "most"), [(1, 0, 1000), (3, 0.4, 1000), (3, 0.4, 5)])
def test_a_small_group_borrows_from_the_pooled_variance(size, own, most, walks, monkeypatch):
    y, group = walks(40, T), np.arange(40) < size
    if most < 1000:
        monkeypatch.setattr(sandwich, "MOST_BORROWED", 59)
    model = fb.FunctionalRegression(lam=0).fit({"g": group}, y)
    small, rest = y.coefs[group], y.coefs[~group]
    pooled = (size * small.var(0) + len(rest) * rest.var(0)) / 38
    variance = own * size * small.var(0) / max(size - 1, 1) + (1 - own) * pooled
    expected = variance / size + rest.var(0, ddof=1) / len(rest)
    found = np.sum(model.result_.errors[:, 1] ** 2, axis=0)
    assert_allclose(found, expected, 1e-8 if most == 1000 else 0.4)
    assert model.result_.error_df[1] > (30 if size == 1 else 10)


@pytest.mark.parametrize("concurrent", [False, True])
@pytest.mark.parametrize("space", [GRID, fb.BSpline((0, 1), 7), fb.Fourier((0, 1), 7)])
def test_a_fixed_lambda_is_penalised_least_squares(concurrent, space, walks, random):
    y, x, w = walks(12, space), walks(12, fb.BSpline((0, 1), 5)), random.uniform(1, 2, 12)
    z = random.normal(5, 1, 12)
    grid = GRID if space is GRID else fb.Grid(np.linspace(0, 1, 1501))
    values = x(grid.points) if concurrent else np.outer(z, grid.points**0)
    X, lams = {"x": x if concurrent else z}, {"(Intercept)": 1e-4, "x": 1e-2}
    model = fb.FunctionalRegression(lam=lams).fit(X, y, w)
    mean, functions = np.average(values @ grid.weights, weights=w), space(grid.points)
    design = np.hstack([np.tile(functions, (12, 1)), np.tile(functions, (12, 1))])
    design[:, space.size :] *= (values - mean).reshape(-1, 1)
    weighted = design.T * np.outer(w, grid.weights).ravel()
    penalty = np.kron(np.diag([1e-4, 1e-2]), space.penalty(2) @ np.eye(space.size))
    inverse = np.linalg.inv(weighted @ design + penalty)
    coefs = (inverse @ weighted @ y(grid.points).ravel()).reshape(2, -1)
    assert_allclose(model.coef_.coefs, [coefs[0] - mean * coefs[1], coefs[1]], atol=3e-5)
    edf = np.diagonal(inverse @ weighted @ design).reshape(2, -1).sum(1)
    assert_allclose(model.result_.edf, edf, 1e-4)
    fitted = fb.FunctionalData((design @ coefs.ravel()).reshape(12, -1), grid).to(space)
    assert_allclose(model.predict(X).coefs, fitted.coefs, atol=1e-4)


@pytest.mark.parametrize("separable", [True, False])
def test_lambdas_minimise_the_risk(separable, random):
    roughness, matrix = np.arange(10.0) ** 4, np.array([[40.0, 5], [5, 9]])
    whole = np.kron(matrix, np.eye(10))
    truth = random.normal(size=(2, 10)) / (1 + np.arange(10) ** 2) * [[5], [2]]
    scores = random.normal(size=(30, 20)) @ np.linalg.cholesky(whole).T / 30**0.5
    right = whole @ truth.ravel() + scores.sum(0)
    matrices = np.tile(matrix, (10, 1, 1)) if separable else whole[None]
    lams = choose_lambdas(System(matrices, right.reshape(2, 10), roughness), scores)

    def risk(lams):
        inverse = np.linalg.inv(whole + np.diag(np.outer(lams, roughness).ravel()))
        coefs = inverse @ right
        return coefs @ whole @ coefs - 2 * coefs @ right + 2 * np.vdot(inverse, scores.T @ scores)

    others = np.geomspace(1e-5, 1e3, 25)
    assert risk(lams) < min(risk([a, b]) for a in others for b in others) + 1e-3


def test_smoothing_beats_pointwise_least_squares_whatever_the_units(walks, random):
    x, z = walks(40, T), random.normal(size=40)
    y = fb.FunctionalData(np.sin(9 * T) + x.coefs * T + random.normal(0, 0.5, x.shape), T)
    auto, plain = (fb.FunctionalRegression(lam=lam).fit({"x": x, "z": z}, y) for lam in ("auto", 0))
    truth = np.array([np.sin(9 * T), 0 * T, T])
    assert np.std(auto.coef_.coefs - truth) < 0.5 * np.std(plain.coef_.coefs - truth)
    X = {"x": fb.FunctionalData(1e5 * x.coefs + 1e6, 60 * T), "z": 1e-4 * z + 1}
    moved = fb.FunctionalRegression().fit(X, fb.FunctionalData(1e-7 * y.coefs + 1e-4, 60 * T))
    expected = auto.predict({"x": x, "z": z}).coefs
    assert_allclose(1e7 * moved.predict(X).coefs - 1e3, expected, atol=1e-3)


def test_a_covariate_may_be_the_same_for_all_at_some_point(walks, random):
    x = walks(50, T)
    x = x.with_coefs(x.coefs - x.coefs[:, :1])
    y = x.with_coefs(2 * x.coefs + random.normal(0, 0.1, x.shape))
    assert_allclose(fb.FunctionalRegression().fit(x, y).coef_.coefs[1], 2, atol=0.15)
    with pytest.raises(ValueError, match="do not determine"):
        fb.FunctionalRegression(lam=0).fit(x, y)


def test_splines_on_a_fine_grid_are_orthonormal_and_grow_with_the_signal(random):
    t = np.linspace(0, 1, 300) ** 1.2
    grid = fb.Grid(t)
    _, functions, roughness = expand(grid, 2, 12)
    assert_allclose(grid.apply_gram(functions) @ functions.T, np.eye(12), atol=1e-12)
    scaled = functions[2:] / np.sqrt(roughness[2:, None])
    assert_allclose(scaled @ grid.penalty(2) @ scaled.T, np.eye(10), atol=0.02)
    assert roughness[:3] == pytest.approx([0, 0, 4.73**4], rel=0.01)
    x = fb.FunctionalData(random.normal(size=(30, 300)), t)
    for beta in (np.sin(60 * np.pi * t), np.exp(-(((t - 0.5) / 0.006) ** 2))):
        y = x.with_coefs(x.coefs * beta + random.normal(0, 0.1, x.shape))
        assert abs(fb.FunctionalRegression().fit(x, y).coef_.coefs[1] - beta).max() < 0.15


def test_simultaneous_bands_cover_under_correlated_errors(walks, random):
    group, beta, hits = np.arange(30) < 12, 0.6 * np.exp(-(((T - 0.5) / 0.1) ** 2)), []
    for _ in range(100):
        y = fb.FunctionalData(walks(30, T).coefs + np.outer(group, beta), T)
        model = fb.FunctionalRegression().fit({"g": group}, y)
        (lower, upper), whole = (model.bands(T, 0.8, simultaneous=s, term=1) for s in (False, True))
        inside = (whole.lower < beta) & (beta < whole.upper)
        hits.append([np.mean((lower < beta) & (beta < upper)), inside.all()])
    assert_allclose(np.mean(hits, axis=0), [0.83, 0.86], atol=0.09)


def test_the_critical_value_matches_simulation(random):
    basis = fb.Fourier((0, 1), 7)
    field = ErrorField(fb.FunctionalData(np.eye(7), basis), df=1e6)
    paths = random.normal(size=(20_000, 7)) @ basis(np.linspace(0, 1, 101)).T / 7**0.5
    assert field.quantile(0.95) == pytest.approx(np.quantile(abs(paths).max(1), 0.95), abs=0.04)
    draws = paths[:12_000].reshape(-1, 10, 101)
    heights = abs(draws.mean(1) / draws.std(1, ddof=1) * 10**0.5).max(1)
    small = ErrorField(fb.FunctionalData(np.eye(7), basis), df=9)
    assert np.mean(heights > small.quantile(0.9)) == pytest.approx(0.095, abs=0.025)
    independent = ErrorField(fb.FunctionalData(np.eye(20), T), df=1e6)
    assert independent.quantile(0.95) <= stats.norm.isf(0.025 / 20) + 1e-4


def test_regions_differ_in_temperature(weather):
    model = fb.FunctionalRegression().fit({"region": weather.region}, weather.temperature)
    assert (model.summary().functions["p"] < 0.01).all()
    assert model.predict({"region": ["Arctic"]}).space == weather.temperature.space
    assert "regionPacific" in repr(model.result_) and "<table" in model.result_._repr_html_()
    assert not hasattr(model, "covariate_coef_")


def test_arrays_and_series_are_scalar_covariates(walks, random):
    y, z = walks(20, T), random.normal(size=(20, 2))
    fit = fb.FunctionalRegression().fit
    assert fit(z, y).coef_.labels.tolist() == ["(Intercept)", "x1", "x2"]
    assert fit(pd.Series(z[:, 0], name="age"), y).coef_.labels[1] == "age"
    assert fit(list("ab" * 10), y).coef_.labels[1] == "x1b"
    assert_allclose(fit(z, y.with_coefs(np.outer(z[:, 1], T))).coef_.coefs[2], T, atol=1e-6)


def test_bad_input_is_refused(walks, random):
    y, z, fit = walks(20, T), random.normal(size=20), fb.FunctionalRegression().fit
    images = fb.FunctionalData(np.ones((20, 2, 2)), fb.ProductGrid([0, 1], [0, 1]))
    for X, response, message in [
        ({"z": z[1:]}, y, "19 subjects, but 20"),
        ({"z": z}, fb.combine({"a": y, "b": y}), "several variables"),
        (y.restrict((0, 0.5)), y, "does not cover"),
        ({"a": y, "b": 2 * y}, y, "'b' is constant, or a sum"),
        ({"z": z}, images, "one argument"),
        ({"z": z[:2]}, y[:2], "need more"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(X, response)
    with pytest.raises(ValueError, match="lam must be"):
        fb.FunctionalRegression(lam="reml").fit({"z": z}, y)


def test_weighted_errors_are_those_of_hc2(walks, random):
    y, w, z = walks(60, T), random.uniform(1, 3, 60), random.uniform(size=60)
    model = fb.FunctionalRegression(lam=0).fit({"z": z}, y, w)
    design = np.column_stack([z**0, z])
    solver = np.linalg.solve((design.T * w) @ design, design.T * w)
    hat = design @ solver
    squares = (y.coefs - hat @ y.coefs) ** 2 / (1 - np.diagonal(hat))[:, None]
    # Our residuals come from a pilot fit, which shrinks the roughest function by a thousandth.
    assert_allclose(np.sum(model.result_.errors**2, axis=0), solver**2 @ squares, 1e-4)


def test_bands_reach_what_a_large_lambda_flattens(random):
    group, beta = np.arange(60) < 30, np.sin(4 * np.pi * T)
    y = fb.FunctionalData(np.outer(group, beta) + random.normal(0, 0.1, (60, 20)), T)
    model = fb.FunctionalRegression(lam=1e6).fit({"g": group}, y)
    lower, upper = model.bands(T, simultaneous=True, term=1)
    assert abs(model.coef_.coefs[1] - beta).max() > 0.8
    assert ((lower < beta) & (beta < upper)).all()
    assert model.result_.r_squared == pytest.approx(model.score({"g": group}, y))

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import block_diag

import fdabridge as fb
from fdabridge.regression import reml
from fdabridge.regression.expansion import expand

T = np.linspace(0, 1, 30)
SPLINES = fb.BSpline((0, 2), 8)


def integral(curves, values):
    return curves.coefs @ (curves.space.weights * values)


@pytest.fixture
def sample(walks, random):
    x = walks(60, T)
    return x, 3 + integral(x, np.sin(2 * np.pi * T)) + random.normal(0, 0.03, 60)


@pytest.mark.parametrize("count", [25, 1500])
def test_a_fixed_lambda_is_penalised_least_squares_with_its_posterior(count, walks, random):
    a, b, z = walks(count, T), walks(count, SPLINES), random.normal(size=count)
    y, w = random.normal(size=count) + z + a.coefs[:, 5], random.uniform(0.5, 2, count)
    X = fb.Predictors({"a": a, "z": z, "b": b})
    model = fb.FunctionalRegression(lam={"a": 1e-3, "b": 0.1}, penalty={"a": 2, "b": 1})
    model.fit(X, y, sample_weight=w)
    design = np.column_stack([z**0, z, a.coefs * a.space.weights, b.coefs @ SPLINES.gram()])
    penalty = block_diag(0, 0, 1e-3 * a.space.penalty(2).toarray(), 0.1 * SPLINES.penalty(1))
    inverse = np.linalg.inv((design.T * w) @ design + penalty)
    coefs = inverse @ (w * y @ design)
    found = [model.intercept_, model.covariate_coef_["z"], *model.coef_.rows[0]]
    assert_allclose(found, coefs, 1e-6, 1e-7)
    assert_allclose(model.predict(X), design @ coefs, atol=1e-7)
    df = count - np.trace(inverse @ (design.T * w) @ design)
    variance = w @ (y - design @ coefs) ** 2 / df
    result, factor = model.result_, stats.t.ppf(0.95, df)
    assert_allclose([result.residual_df, result.noise_variance], [df, variance], 1e-6)
    total = w @ (y - np.average(y, weights=w)) ** 2
    assert result.r_squared == pytest.approx(1 - variance * df / total)
    errors = np.sqrt(variance * np.diagonal(inverse))
    assert_allclose(model.bands(T, 0.9, term="a").upper[0], (coefs + factor * errors)[2:32], 1e-5)
    spread = variance * np.vecdot(design @ inverse, design)
    for noise in (True, False):
        lower, upper = model.predict_interval(X, 0.9, noise=noise)
        assert_allclose(upper - lower, 2 * factor * np.sqrt(spread + noise * variance), 1e-5)
    table = model.summary().coefficients
    assert_allclose(table["std. error"], errors[:2], 1e-5)
    assert_allclose(table["p"], 2 * stats.t.sf(abs(coefs / errors)[:2], df), 1e-2)
    assert model.bands(T).lower.shape == model.coef_(T).shape == (1, 30, 2)
    assert model.lam_ == {"a": 1e-3, "b": 0.1}


def restricted_deviance(y, samples, lams, ridges):
    covariance = np.eye(len(y))
    for x, lam, ridge in zip(samples, lams, ridges, strict=True):
        design, gram = x.space.apply_gram(x.coefs), x.space.gram()
        prior = lam * (x.space.penalty(2) + ridge * gram)
        covariance += design @ np.linalg.solve(prior, design.T)
    contrasts = np.linalg.svd(np.ones((len(y), 1)))[0][:, 1:]
    covariance, y = contrasts.T @ covariance @ contrasts, y @ contrasts
    return len(y) * np.log(y @ np.linalg.solve(covariance, y)) + np.linalg.slogdet(covariance)[1]


@pytest.mark.parametrize("count", [15, 80])
def test_lambdas_maximise_the_restricted_likelihood(count, walks, random):
    samples = [walks(count, SPLINES), walks(count, fb.Fourier((0, 5), 9))]
    y = sum(x.inner(walks(1, x.space))[:, 0] for x in samples) + random.normal(0, 0.05, count)
    fit = fb.FunctionalRegression().fit(dict(zip("ab", samples, strict=True)), y).result_
    best = restricted_deviance(y, samples, fit.lam, fit.ridge)
    for change in ([1.3, 1], [0.77, 1], [1, 1.3], [1, 0.77]):
        assert best < restricted_deviance(y, samples, fit.lam * change, fit.ridge) + 0.02


def test_the_reported_penalty_gives_the_same_fit(sample):
    fit = fb.FunctionalRegression().fit(*sample)
    penalty = [(1, 2), (fit.result_.ridge[0], 0)]
    again = fb.FunctionalRegression(lam=fit.lam_, penalty=penalty).fit(*sample)
    assert_allclose(again.coef_.coefs, fit.coef_.coefs, atol=1e-7)
    wide, narrow = (np.subtract(*one.bands(T)[::-1]) for one in (fit, again))
    assert (wide > 1.02 * narrow).all()


def test_a_profile_is_followed_to_its_first_rise():
    profile = reml._Profile(0, np.array([1, 0.1, 0.01, 0.001]), np.array([0.0, 2, 6, 1]))
    assert profile.least_lam(4) == pytest.approx(10**-1.5)


@pytest.mark.parametrize("method", ["penalized", "pca"])
def test_units_and_origins_do_not_matter(method, sample, walks):
    (x, y), other = sample, walks(60, SPLINES)
    first = fb.FunctionalRegression(method).fit({"x": x, "other": other}, y)
    moved = {"x": fb.FunctionalData(1e-6 * x.coefs + 1e-3, 1e4 * T + 5), "other": other * 1e5}
    second = fb.FunctionalRegression(method).fit(moved, 1e8 * y + 1e10)
    assert_allclose((second.result_.fitted - 1e10) / 1e8, first.result_.fitted, atol=1e-6)
    ours, theirs = first.bands(T, term=0).upper, second.bands(1e4 * T + 5, term=0).upper
    assert_allclose(theirs / 1e10, ours, 1e-4, 1e-5)


def test_rounding_error_in_smooth_curves_is_not_fitted(random):
    smooth = np.exp(-(((T[:, None] - T) / 0.3) ** 2))
    x = fb.FunctionalData(random.normal(size=(300, 30)) @ smooth, T)
    signal = integral(x, T)
    model = fb.FunctionalRegression().fit(x[:200], signal[:200] + random.normal(0, 0.1, 200))
    assert np.std(model.predict(x[200:]) - signal[200:]) < 0.04


@pytest.mark.parametrize("count", [20, 100])
def test_an_exact_relation_is_recovered(count, walks):
    x = walks(count, SPLINES)
    beta = walks(1, SPLINES)
    model = fb.FunctionalRegression().fit(x, 2 + x.inner(beta)[:, 0])
    assert_allclose(model.coef_.coefs, beta.coefs, atol=1e-5)


def test_many_rough_predictors_of_few_subjects_leave_a_residual(random):
    for _ in range(5):
        X = {name: fb.FunctionalData(random.normal(size=(9, 30)), T) for name in "abcd"}
        assert fb.FunctionalRegression().fit(X, X["a"].coefs[:, 3]).result_.residual_df > 0.5


@pytest.mark.parametrize("penalty", [2, [(1.0, 1), (0.5, 0)]])
def test_an_image_is_fitted_under_its_own_penalty(penalty, random):
    space = fb.ProductGrid(np.linspace(0, 1, 6) ** 2, np.linspace(0, 3, 7))
    x, y = fb.FunctionalData(random.normal(size=(30, 6, 7)), space), random.normal(size=30)
    design = (x.coefs - x.coefs.mean(axis=0)) * space.weights
    expected = np.linalg.solve(design.T @ design + 1e-3 * space.penalty(penalty), y @ design)
    found = fb.FunctionalRegression(lam=1e-3, penalty=penalty).fit(x, y).coef_
    assert_allclose(found.coefs[0], np.ravel(expected), atol=1e-9)


def test_a_large_image_gets_the_functions_that_it_needs(random, monkeypatch):
    t = np.linspace(0, 1, 14)
    x = fb.FunctionalData(random.normal(size=(300, 14, 14)), fb.ProductGrid(t, t))
    beta = np.exp(-np.add.outer((t - 0.3) ** 2, (t - 0.6) ** 2) / 0.02).ravel()
    y = x.coefs @ beta + random.normal(0, 0.1, 300)
    whole = fb.FunctionalRegression().fit(x, y).coef_.coefs
    monkeypatch.setattr("fdabridge.regression.penalised.FIRST_SPLINES", 8)
    assert_allclose(fb.FunctionalRegression().fit(x, y).coef_.coefs, whole)


def test_a_fine_grid_gets_the_splines_that_it_needs(random, monkeypatch):
    monkeypatch.setattr("fdabridge.regression.penalised.FIRST_SPLINES", 12)
    t = np.linspace(0, 1, 200)
    x = fb.FunctionalData(random.normal(size=(300, 200)), t)
    for beta in (t**2, np.sin(2 * np.pi * t) + np.sin(20 * np.pi * t)):
        y = integral(x, beta) + random.normal(0, 0.002, 300)
        assert np.std(fb.FunctionalRegression().fit(x, y).coef_.coefs - beta) < 0.03


def test_bands_and_intervals_cover(walks, random):
    beta, hits = np.sin(2 * np.pi * T), []
    for _ in range(40):
        x = walks(150, T)
        y = integral(x, beta) + random.normal(0, 0.05, 150)
        model = fb.FunctionalRegression().fit(x[:100], y[:100])
        (lower, upper), whole = model.bands(T), model.bands(T, simultaneous=True)
        assert (whole.lower < lower).all() and (upper < whole.upper).all()
        least, most = model.predict_interval(x[100:])
        inside = (lower < beta) & (beta < upper), (least < y[100:]) & (y[100:] < most)
        hits.append([*map(np.mean, inside), np.all((whole.lower < beta) & (beta < whole.upper))])
    pointwise, predictions, simultaneous = np.mean(hits, axis=0)
    assert pointwise > 0.92 and simultaneous >= 0.9 and 0.935 < predictions < 0.97


def test_principal_components_are_least_squares_on_scores(sample, random):
    (x, y), z, w = sample, random.normal(size=60), random.uniform(1, 2, 60)
    model = fb.FunctionalRegression(n_components=3).fit({"x": x, "z": z}, y, w)
    design = np.column_stack([z**0, z, fb.fpca(x, 3).scores])
    coefs = np.linalg.lstsq(design * w[:, None] ** 0.5, y * w**0.5)[0]
    assert_allclose(model.predict({"x": x, "z": z}), design @ coefs)
    assert (model.n_components_, model.result_.residual_df) == (3, 55)
    assert "principal components" in repr(model.summary())


def test_the_count_of_components_minimises_corrected_bic(walks, random):
    for noise in (0.003, 0.02, 0.1):
        x = walks(30, T)
        y = integral(x, np.sin(9 * T)) + random.normal(0, noise, 30)
        design = np.column_stack([y**0, fb.fpca(x, 20).scores])
        criteria = [
            np.log(np.linalg.lstsq(design[:, :k], y)[1][0]) + np.log(30) * k / (28 - k)
            for k in range(2, 22)
        ]
        assert fb.FunctionalRegression("pca").fit(x, y).n_components_ == np.argmin(criteria) + 1


def test_a_basis_for_the_coefficient_uses_the_grids_quadrature(sample):
    x, y = sample
    basis = fb.BSpline((0, 1), 6)
    model = fb.FunctionalRegression(lam=0, basis=basis).fit(x, y)
    design = np.column_stack([y**0, x.coefs * x.space.weights @ basis(T)])
    assert_allclose(model.coef_.coefs[0], np.linalg.lstsq(design, y)[0][1:], 1e-7)
    with pytest.raises(ValueError, match="different domains"):
        model.predict(x.restrict((0, 0.5)))


def test_images_are_predictors_too(random):
    space = fb.ProductGrid(np.arange(6), np.arange(7))
    x = fb.FunctionalData(random.normal(size=(200, 6, 7)), space)
    model = fb.FunctionalRegression().fit(
        x, x.coefs @ space.diagonal_gram + random.normal(size=200)
    )
    lower, upper = model.bands([[2, 3], [1, 1]], simultaneous=True)
    assert (lower < 1).all() and (upper > 1).all() and (upper - lower < 1).all()


def five_fold_error(x, y):
    test = np.arange(len(y)) % 5
    fits = [fb.FunctionalRegression().fit(x[test != k], y[test != k]) for k in range(5)]
    errors = [y[test == k] - fit.predict(x[test == k]) for k, fit in enumerate(fits)]
    return np.sqrt(np.mean(np.hstack(errors) ** 2))


def test_real_data_are_within_one_percent_of_the_better_of_pfr_and_fregre_pc_cv(shared_file):
    meat = fb.read_rdata(shared_file("tecator.rda"))["tecator"]
    assert five_fold_error(meat["absorp.fdata"], meat["y"]["Fat"].to_numpy()) < 1.01 * 2.52
    fuel = fb.read_rdata(shared_file("gasoline.RData"))["gasoline"]
    assert five_fold_error(np.asarray(fuel["NIR"]), fuel["octane"]) < 1.01 * 0.230
    scans = fb.read_rdata(shared_file("DTI.RData"))["DTI"]
    tracts, score = np.asarray(scans["cca"]), np.ma.filled(scans["pasat"] * 1.0, np.nan)
    kept = (scans["visit"] == 1) & np.isfinite(score + tracts.sum(axis=1))
    assert five_fold_error(tracts[kept], score[kept]) < 1.01 * 12.55


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x, y: (x, y[:-1]), {}, "response has shape"),
        (lambda x, y: (x, np.where(y > 3, np.nan, y)), {}, "NaN or infinite in row"),
        (lambda x, y: (x.with_coefs(np.where(x.coefs > 1, np.nan, 0)), y), {}, "SparseFPCA"),
        (lambda x, y: (x.with_coefs(0 * x.coefs + np.pi * T), y), {}, "all the same"),
        (lambda x, y: ({"z": y}, y), {}, "no curves"),
        (lambda x, y: ({"x": x, "a": y, "b": 2 * y + 1}, y), {}, "'b' is constant, or a sum"),
        (lambda x, y: (x[:20], y[:20]), {"lam": 0}, "do not determine"),
        (lambda x, y: (x - integral(x, T**0), y), {"lam": 1}, "do not determine"),
        (lambda x, y: (x[:3], y[:3]), {"lam": 1}, "fits every response"),
        (lambda x, y: (x, y), {"lam": "gcv"}, "lam must be"),
        (lambda x, y: (x, y), {"lam": -1}, "not negative"),
        (lambda x, y: (x, y), {"method": "pls"}, "method must be"),
        (lambda x, y: (x, y), {"method": "pca", "lam": 1}, "no lam or basis"),
        (lambda x, y: (x[:5], y[:5]), {"n_components": 4}, "at most 3 components"),
        (lambda x, y: (x, y), {"covariates": [0]}, "Predictors"),
        (lambda x, y: (pd.DataFrame(x.coefs), y), {"covariates": ["age"]}, "no columns"),
        (
            lambda x, y: ({"x": x, "z": fb.fpca(x, 1).scores[:, 0]}, y),
            {"n_components": 2},
            "determine component 1",
        ),
    ],
)
def test_bad_input_is_refused(change, options, message, sample):
    with pytest.raises(ValueError, match=message):
        fb.FunctionalRegression(**options).fit(*change(*sample))


def test_new_curves_must_be_like_the_old(sample):
    x, y = sample
    model = fb.FunctionalRegression().fit({"a": x, "b": x**2}, y)
    with pytest.raises(ValueError, match=r"needs the curves \['b'\]"):
        model.predict({"a": x})
    with pytest.raises(ValueError, match="other points"):
        model.predict({"a": x, "b": x.to(T[::2])})
    assert_allclose(model.predict({"b": x**2, "a": x}), model.result_.fitted)
    assert_allclose(model.predict(fb.combine({"b": x**2, "a": x})), model.result_.fitted)


def test_the_ridge_follows_the_prior_that_drew_the_coefficient(random):
    expansion = expand(fb.BSpline((0, 1), 40), 2)
    for ridge in expansion.roughness[[3, 11]]:
        design = random.normal(size=(200, 40))
        y = design @ (1e4 / np.sqrt(expansion.roughness + ridge)) + random.normal(0, 0.1, 200)
        (found,), _ = reml.choose_smoothing([design], y, [expansion], 200)
        assert 0.4 < found.ridge / ridge < 2.5


def test_a_band_of_too_few_components_reaches_what_they_miss(walks, random):
    x, beta = walks(400, SPLINES), fb.FunctionalData([[0, 5, -5, 5, -5, 5, -5, 0]], SPLINES)
    y = x.inner(beta)[:, 0] + random.normal(0, 0.001, 400)
    model = fb.FunctionalRegression(n_components=1).fit(x, y)
    lower, upper = model.bands(2 * T)
    assert np.mean((lower < beta(2 * T)) & (beta(2 * T) < upper)) > 0.95

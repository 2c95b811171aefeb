import numpy as np
import pytest
from scipy import stats

import fdabridge as fb
from fdabridge.pca.latent.level_bands import level_bands
from tests import simulations
from tests.oracles import assert_close

SAMPLE = simulations.multilevel(300, 60)
T = SAMPLE.points
DATA = fb.FunctionalData(SAMPLE.values, T)


@pytest.fixture(scope="module")
def fit():
    return fb.MultilevelFPCA().fit(DATA, groups=SAMPLE.groups)


def test_both_levels_are_recovered(fit):
    for level in (fit.between_, fit.within_):
        np.testing.assert_allclose(level.eigenvalues, simulations.VARIANCES, rtol=0.3)
        assert_close(level.components.inner(), np.eye(4))
    assert fit.noise_variance_ == pytest.approx(1, rel=0.03)
    between, within = fit.between_.eigenvalues.sum(), fit.within_.eigenvalues.sum()
    assert fit.intraclass_correlation_ == pytest.approx(between / (between + within))
    assert fit.converged_


def test_new_subjects_are_scored_by_gaussian_conditioning(fit):
    values = np.where(np.random.default_rng(0).random((3, 60)) < 0.5, np.nan, SAMPLE.values[:3])
    data, groups = fb.FunctionalData(values, T), ["z", "a", "z"]
    shared, own = fit.between_.components(T).T, fit.within_.components(T).T
    loadings = np.hstack([np.tile(shared, (2, 1)), np.kron(np.eye(2), own)])
    variances = np.concatenate([fit.between_.eigenvalues, *[fit.within_.eigenvalues] * 2])
    centred = (values[[0, 2]] - fit.mean_(T)).ravel()
    seen = ~np.isnan(centred)
    covariance = loadings[seen] * variances @ loadings[seen].T + fit.noise_variance_ * np.eye(
        seen.sum()
    )
    expected = variances * (np.linalg.solve(covariance, centred[seen]) @ loadings[seen])
    scores = fit.transform(data, groups=groups)
    assert_close(np.append(scores[0], scores[2, 4:]), expected)
    assert_close(fit.between_.transform(data, groups=groups), scores[:2, :4])
    assert_close(fit.transform(data)[1], scores[1])
    subjects = fit.trajectories(data, groups, level="subject")
    assert list(subjects.labels) == ["z", "a"]
    assert_close(subjects(T)[0], fit.mean_(T)[0] + shared @ expected[:4])
    assert_close(fit.trajectories(data, groups)(T)[2], subjects(T)[0] + own @ expected[8:])
    turned = fit.within_.varimax()
    assert_close(turned.transform(data, groups=groups), scores[:, 4:] @ turned.rotation)


def test_shifts_by_visit():
    visits = np.arange(len(DATA)) - np.searchsorted(SAMPLE.groups, SAMPLE.groups)
    shifts = np.outer(visits - visits.mean(), np.sin(3 * T))
    data, options = (
        DATA.with_coefs(DATA.coefs + shifts),
        {"groups": SAMPLE.groups, "visits": visits},
    )
    fit = fb.MultilevelFPCA((3, 0.999)).set_output(transform="pandas")
    scores = fit.fit_transform(data, **options)
    assert list(scores.columns[2:4]) == ["between_PC3", "within_PC1"]
    assert_close(scores.to_numpy(), fit.transform(data, **options).to_numpy())
    assert np.sqrt(np.mean((fit.visit_shifts_(T)[visits] - shifts) ** 2)) < 0.12
    assert np.abs(fit.visit_shifts_(T)[visits].mean(axis=0)).max() < 1e-10
    assert np.mean((fit.trajectories()(T) - SAMPLE.truth - shifts) ** 2) < 0.25
    with pytest.raises(ValueError, match="only if"):
        fit.transform(data)
    with pytest.raises(ValueError, match="no shift for the visit 9"):
        fit.transform(data[:1], visits=[9])


def test_sparse_visits():
    hidden = np.random.default_rng(0).random(DATA.shape) > 0.2
    data = fb.IrregularData.from_matrix(np.where(hidden, np.nan, SAMPLE.values), T)
    fit = fb.MultilevelFPCA().fit(data, groups=SAMPLE.groups)
    assert fit.intraclass_correlation_ == pytest.approx(0.5, abs=0.07)
    assert np.mean((fit.trajectories(level="subject")(T) - SAMPLE.subjects) ** 2) < 0.4


@pytest.mark.parametrize(("repeats", "correlation"), [(1, 0), (2, 1)])
def test_all_variation_at_one_level(repeats, correlation):
    rng = np.random.default_rng(0)
    curves = rng.normal(size=(60, 3)) * [2, 1, 0.3] @ np.sin(np.pi * np.outer([1, 2, 3], T))
    values = curves[np.arange(60) // repeats] + rng.normal(0, 0.1, curves.shape)
    fit = fb.MultilevelFPCA().fit(fb.FunctionalData(values, T), groups=np.arange(60) // 2)
    assert fit.intraclass_correlation_ == pytest.approx(correlation, abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "groups=ids"),
        ({"groups": [1, 1]}, "each of the 6 curves"),
        ({"groups": range(6)}, "No subject has two curves"),
        ({"groups": [1] * 6}, "one subject"),
        ({"groups": [1, 1, 2, 2, 3, None]}, "missing for curve 5"),
        ({"groups": [1, 1, 2, 2, 3, 3], "visits": range(6)}, "occasions that subjects share"),
    ],
)
def test_bad_groups_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fb.MultilevelFPCA().fit(DATA[:6], **options)


def test_bad_options_are_refused(fit):
    with pytest.raises(ValueError, match="between, within"):
        fb.MultilevelFPCA((1, 2, 3)).fit(DATA, groups=SAMPLE.groups)
    with pytest.raises(ValueError, match="at most 2 between"):
        fb.MultilevelFPCA(3).fit(DATA[:6], groups=[1, 1, 2, 2, 3, 3])
    with pytest.raises(ValueError, match="level must be"):
        fit.trajectories(level="visit")
    with pytest.raises(ValueError, match="none were given"):
        fit.trajectories(groups=SAMPLE.groups)


@pytest.mark.parametrize("noise", [0.03, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_levels_that_have_the_same_shapes(seed, noise):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(40), 3)
    scores = (rng.normal(size=(40, 2))[groups] + rng.normal(size=(120, 2))) * [2, 1]
    curves = scores @ np.sin(np.pi * np.outer([1, 2], T))
    data = fb.FunctionalData(curves + rng.normal(0, noise, curves.shape), T)
    fit = fb.MultilevelFPCA().fit(data, groups=groups)
    # In a balanced design, maximum likelihood agrees with the analysis of variance.
    within = curves.reshape(40, 3, -1).var(axis=1, ddof=1).mean()
    expected = 1 - within / curves.var(axis=0).mean()
    assert fit.intraclass_correlation_ == pytest.approx(expected, abs=0.03)
    assert (fit.between_.n_components, fit.within_.n_components) == (2, 2)


@pytest.mark.parametrize(("of", "truth"), [("curve", SAMPLE.truth), ("subject", SAMPLE.subjects)])
def test_bands_cover(fit, of, truth):
    lower, upper = fit.bands(DATA, T, 0.9, of=of, groups=SAMPLE.groups)
    assert_close((lower + upper) / 2, fit.trajectories(level=of)(T))
    assert np.mean((lower < truth) & (truth < upper)) == pytest.approx(0.9, abs=0.025)


def test_bands_are_those_of_gaussian_conditioning_if_the_functions_are_known(fit):
    scoring, t = fit.between_.scoring, T[::10]
    exact = scoring.model.replace(covariance=tuple(0 * one for one in scoring.model.covariance))
    result = fit.result_.replace(between=fit.between_.replace(scoring=scoring.replace(model=exact)))
    shared, own = exact.subject_factors(t).T, exact.factors(t).T
    loadings = np.hstack([np.tile(shared, (2, 1)), np.kron(np.eye(2), own)])
    covariance = np.linalg.inv(np.eye(12) + loadings.T @ loadings / fit.noise_variance_)
    data = fb.FunctionalData(SAMPLE.values[:2, ::10], t)
    subject = np.hstack([shared, np.zeros((len(t), 8))])
    for of, rows, noise in ("curve", loadings, 0), ("curve", loadings, 1), ("subject", subject, 0):
        options = {"groups": [1, 1], "visits": None, "noise": bool(noise), "variable": None}
        lower, upper = level_bands(result, data, t, 0.9, of=of, **options)
        variances = np.vecdot(rows @ covariance, rows) + noise * fit.noise_variance_
        assert_close((upper - lower).ravel() / 2, stats.t.ppf(0.95, 299) * np.sqrt(variances))


def test_bands_allow_for_a_small_sample_and_for_components_left_out():
    sample = simulations.multilevel(12, 200)
    visits = np.arange(len(sample.groups)) % 2
    data, options = fb.FunctionalData(sample.values, sample.points), {"groups": sample.groups}
    for count in (None, 1):
        fit = fb.MultilevelFPCA(count).fit(data, visits=visits, **options)
        lower, upper = fit.bands(data, sample.points, visits=visits, **options)
        assert np.mean((lower < sample.truth) & (sample.truth < upper)) > 0.92
    with pytest.raises(ValueError, match="of must be"):
        fit.bands(data, [0.5], of="visit")
    with pytest.raises(ValueError, match="belongs to a curve"):
        fit.bands(data, [0.5], of="subject", noise=True)


def test_the_band_of_an_unseen_subject_holds_the_error_of_the_mean(fit):
    model, data = fit.between_.scoring.model, fb.FunctionalData(np.full((1, 60), np.nan), T)
    lower, upper = fit.bands(data, T, of="subject")
    variances = ((upper - lower)[0] / 2 / stats.t.ppf(0.975, 299)) ** 2
    added, design = variances - (model.subject_factors(T) ** 2).sum(axis=0), model.mean.space(T)
    expected = np.vecdot(design @ model.covariance[0], design)
    assert added == pytest.approx(expected, rel=1e-4)


def test_one_shared_shape_is_one_component_at_each_level():
    groups = np.repeat(np.arange(30), 3)
    for rng in map(np.random.default_rng, range(4)):
        heights = rng.normal(size=(30, 1))[groups] + rng.normal(size=(90, 1))
        values = heights * np.sin(9 * T) + rng.normal(0, 0.01, (90, 60))
        fit = fb.MultilevelFPCA().fit(fb.FunctionalData(values, T), groups=groups)
        assert (fit.between_.n_components, fit.within_.n_components) == (1, 1)
        within = heights.reshape(30, 3).var(axis=1, ddof=1).mean()
        assert fit.intraclass_correlation_ == pytest.approx(1 - within / heights.var(), abs=0.05)

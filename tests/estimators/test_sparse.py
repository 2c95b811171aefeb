import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score, train_test_split

import fdabridge as fb
from fdabridge.pca.latent import as_subjects, refit
from tests import simulations
from tests.latent.accuracy import marker_data
from tests.latent.designs import STANDARD
from tests.oracles import assert_close

SAMPLE = STANDARD.sample(0)
DATA = fb.IrregularData(SAMPLE.ids, SAMPLE.points, SAMPLE.values)


@pytest.mark.parametrize("count", [2, 3, None])
def test_dense_noiseless_curves_agree_with_fpca(count):
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 50)
    values = points**2 + rng.normal(size=(60, 3)) * [2, 1, 0.3] @ np.sin(
        np.pi * np.outer([1, 2, 3], points)
    )
    data = fb.FunctionalData(values + rng.normal(0, 1e-3, values.shape), points)
    sparse, dense = fb.SparseFPCA(count).fit(data), fb.FPCA(count or 3).fit(data)
    np.testing.assert_allclose(sparse.explained_variance_, dense.explained_variance_, rtol=1e-3)
    assert_close(sparse.explained_variance_ratio_, dense.explained_variance_ratio_, 1e-3)
    assert_close(np.abs(sparse.transform(data)), np.abs(dense.transform(data)), 1e-3)


def test_scores_of_new_subjects_are_conditional_expectations():
    train, test = train_test_split(DATA, random_state=0)
    pca = fb.SparseFPCA().fit(train)
    assert (pca.n_components_, round(pca.noise_variance_ * 4)) == (2, 1)
    for subject, found in zip(test[:5], pca.transform(test[:5]), strict=True):
        shapes = pca.components_(subject.points).T
        covariance = shapes * pca.explained_variance_ @ shapes.T + pca.noise_variance_ * np.eye(
            len(shapes)
        )
        centred = subject.values - pca.mean_(subject.points)[0]
        assert_close(
            found, pca.explained_variance_ * (np.linalg.solve(covariance, centred) @ shapes)
        )
    turned = pca.decomposition_.varimax()
    assert_close(
        turned.inverse_transform(turned.transform(test)).coefs, pca.trajectories(test).coefs
    )


def test_units_order_and_tables_change_nothing():
    fit = fb.SparseFPCA(2).fit(DATA)
    start = pd.Timestamp("2024-01-01")
    frame = pd.DataFrame(
        {
            "id": [f"s{number}" for number in SAMPLE.ids],
            "date": start + pd.to_timedelta(30 * SAMPLE.points, "D"),
            "value": 1e-6 * SAMPLE.values + 1,
        }
    ).sample(frac=1, random_state=0)
    other = fb.SparseFPCA(2).set_output(transform="pandas")
    scores = other.fit_transform(frame).loc[[f"s{number}" for number in range(200)]]
    assert_close(scores / 1e-6 / np.sqrt(30), fit.decomposition_.scores, 1e-6)
    assert other.noise_variance_ == pytest.approx(1e-12 * fit.noise_variance_)


def test_noise_that_grows_with_time_widens_the_bands():
    rng = np.random.default_rng(0)
    mean, shapes = STANDARD.terms(SAMPLE.points)
    noise = np.exp(0.25 * SAMPLE.points - 2) * rng.normal(size=len(mean))
    data = fb.IrregularData(
        SAMPLE.ids, SAMPLE.points, mean + np.vecdot(shapes, SAMPLE.scores[SAMPLE.ids]) + noise
    )
    fit = fb.SparseFPCA(2).fit(data)
    lower, upper = fit.bands(data, SAMPLE.grid)
    wide, narrow = (np.subtract(*fit.bands(data, [4, 8], noise=flag)) for flag in (True, False))
    added = np.sqrt(np.mean(wide**2 - narrow**2, axis=0)) / 2 / 1.96
    np.testing.assert_allclose(added, np.exp([-1, 0]), rtol=0.25)
    assert fit.noise_variance_ == pytest.approx(np.mean(noise**2), rel=0.15)
    covered = ((lower < SAMPLE.curves()) & (SAMPLE.curves() < upper)).mean(axis=0)
    assert covered.min() > 0.85


def test_a_fit_that_has_not_converged_says_so():
    with pytest.warns(ConvergenceWarning):
        assert not fb.SparseFPCA(2, max_iter=1).fit(DATA).converged_


@pytest.mark.parametrize(
    ("ids", "points", "message"),
    [(range(20), range(20), "more than one time"), ([0, 1] * 10, [3] * 20, "at one time")],
)
def test_designs_that_identify_no_covariance(ids, points, message):
    with pytest.raises(ValueError, match=message):
        fb.SparseFPCA().fit(fb.IrregularData(ids, points, np.cos(range(20))))


def test_fpca_points_to_it():
    with pytest.raises(ValueError, match="SparseFPCA"):
        fb.FPCA().fit(DATA)


def test_a_mostly_empty_domain_is_refused_and_doubled_rows_are_not():
    columns = SAMPLE.ids, SAMPLE.points, SAMPLE.values
    with pytest.raises(ValueError, match="Narrow the domain"):
        fb.SparseFPCA().fit(fb.IrregularData(*columns, domain=(0, 100)))
    doubled = fb.IrregularData(*(np.tile(one, 2) for one in columns))
    assert_close(
        fb.SparseFPCA().fit(doubled).transform(doubled), fb.SparseFPCA().fit_transform(DATA)
    )


@pytest.fixture(scope="module")
def fit():
    return fb.SparseFPCA().fit(DATA)


@pytest.mark.parametrize("count", [1, None, 4])
def test_trajectories_are_the_centre_of_their_bands(count):
    fit = fb.SparseFPCA(count).fit(DATA)
    lower, upper = fit.bands(DATA, SAMPLE.grid)
    assert fit.n_components_ == (count or 2)
    assert_close((lower + upper) / 2, fit.trajectories(DATA)(SAMPLE.grid))
    assert_close(fit.trajectories().coefs, fit.trajectories(DATA).coefs)
    assert np.mean((lower < SAMPLE.curves()) & (SAMPLE.curves() < upper)) > 0.92


def test_prediction_at_each_subjects_own_times(fit):
    ids, times = [7, 3, 7], [9.0, 2.0, 1.0]
    shared = fit.trajectories()(times)
    assert_close(fit.predict(DATA, times), shared)
    assert_close(fit.predict(DATA[2:9], times, ids=ids), shared[ids, range(3)])
    assert_close(
        fit.predict(DATA, fb.IrregularData(ids, times, [0, 0, 0])), shared[[7, 7, 3], [2, 0, 1]]
    )
    assert_close(
        fit.predict(DATA), fit.trajectories()(DATA.points)[DATA.subjects, range(len(DATA.points))]
    )
    for own, every in zip(fit.bands(DATA, times, ids=ids), fit.bands(DATA, times), strict=True):
        assert_close(own, every[ids, range(3)])
    with pytest.raises(ValueError, match="subject 999 is not among"):
        fit.predict(DATA, [1.0], ids=[999])
    with pytest.raises(ValueError, match="one subject for each point"):
        fit.predict(DATA, [1.0], ids=ids)
    with pytest.raises(ValueError, match="simultaneous or noise"):
        fit.bands(DATA, times, noise=True, simultaneous=True)


def test_score_is_the_log_likelihood_and_ranks_models(fit):
    subject = DATA[5]
    shapes = fit.components_(subject.points).T
    covariance = shapes * fit.explained_variance_ @ shapes.T + fit.noise_variance_ * np.eye(
        len(shapes)
    )
    density = stats.multivariate_normal(fit.mean_(subject.points)[0], covariance)
    assert fit.score(DATA[[5, 5]]) == pytest.approx(density.logpdf(subject.values))
    precision = np.diag(1 / fit.explained_variance_) + shapes.T @ shapes / fit.noise_variance_
    assert_close(fit.score_errors(subject)[0] ** 2, np.linalg.inv(precision).diagonal())
    one, two = (cross_val_score(fb.SparseFPCA(count), DATA, cv=2).mean() for count in (1, 2))
    assert two - 0.5 < one < two


def test_forecasts_widen_if_last_visits_surprise():
    rng, t = np.random.default_rng(0), np.arange(30.0)
    ends = rng.integers(5, 30, (300, 1))
    values = rng.normal(size=(300, 1)) + rng.normal(0, 0.2, (300, 30)) * np.where(t == ends, 3, 1)
    data = fb.FunctionalData(np.where(t <= ends, values, np.nan), t)
    short = np.flatnonzero(ends == 10)[:1]
    before, after = np.subtract(
        *fb.SparseFPCA().fit(data).bands(data[short], [9.5, 10.5], noise=True)
    )[0]
    assert after / before > 1.8


def test_a_visit_outside_the_domain_is_refused_by_name(fit):
    with pytest.raises(ValueError, match=r"Subject ann has a visit at 12.*domain \(0.*domain="):
        fit.transform(fb.IrregularData(["bo", "ann"], [1, 12], [0, 0]))
    with pytest.raises(ValueError, match="dates"):
        fit.transform(fb.IrregularData([1], pd.to_datetime(["1970-01-03"]), [0]))
    # Columns of a grid that hold nothing are no visits.
    padded = fb.FunctionalData([[2.0, np.nan]], [1, 12])
    assert_close(fit.transform(padded), fit.transform(fb.IrregularData([0], [1], [2.0])))


def test_a_refit_starts_warm_and_ends_where_a_fit_does(fit):
    again = refit(fit.decomposition_, DATA)
    assert_close(again.eigenvalues, fit.explained_variance_, 0.01)
    half, fresh = refit(fit.decomposition_, DATA[:100]), fb.SparseFPCA(2).fit(DATA[:100])
    assert_close(half.eigenvalues, fresh.explained_variance_, 0.03)
    assert_close(half.mean(SAMPLE.grid), fresh.mean_(SAMPLE.grid), 0.02)
    with pytest.raises(ValueError, match="Only a fit of SparseFPCA"):
        refit(fb.fpca(fit.trajectories(), 1), DATA)


@pytest.fixture(scope="module")
def markers():
    sample = simulations.markers()
    return sample, marker_data(sample), fb.SparseFPCA().fit(marker_data(sample))


def test_several_variables_do_not_depend_on_units(markers):
    sample, data, fit = markers
    variables = dict(data.variables)
    variables["b"] = variables["b"].replace(values=1e3 * variables["b"].values)
    other = fb.SparseFPCA().fit(fb.combine(variables))
    assert_close(other.decomposition_.scores, fit.decomposition_.scores, 1e-5)
    assert_close(other.noise_variance_ / [1, 1e6, 1], fit.noise_variance_, 1e-5)
    assert_close(fit.noise_variance_, np.full(3, 0.25), 0.2)
    assert fit.explained_variance_.sum() == pytest.approx(3)
    plain = fb.SparseFPCA(scale=False).fit(data)
    assert_close(plain.components_.inner(), np.eye(4))
    assert_close(plain.predict(data, sample.grid), fit.predict(data, sample.grid))
    doubled = fb.SparseFPCA(scale=[2, 2, 2]).fit(data)
    assert_close(doubled.explained_variance_, 2 * plain.explained_variance_)


def test_a_variable_that_subjects_lack_is_predicted_with_honest_bands(markers):
    sample, data, fit = markers
    others = fb.combine({"c": data.variable("c"), "a": data.variable("a")})
    (lower, upper), truth = fit.bands(others, sample.grid, variable="b"), sample.truth[:, 1]
    assert 0.91 < np.mean((lower < truth) & (truth < upper)) < 0.98
    assert np.mean(((lower + upper) / 2 - truth) ** 2) < 0.6 * truth.var(axis=0).mean()
    assert_close(fit.bands(others, sample.grid)[0][:, :, 1], lower)
    assert len(fit.predict(data, variable="b")) == len(data.variable("b").points)
    with pytest.raises(ValueError, match="variable="):
        fit.predict(data)
    with pytest.raises(ValueError, match="has the variables"):
        fit.transform(data.variable("a"))
    with pytest.raises(ValueError, match="one variable"):
        as_subjects(data)


def test_a_3d_array_with_gaps_is_left_unscaled():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 30)
    whole = rng.normal(size=(50, 1, 1)) * np.stack([t, 5 * np.cos(t)], axis=1)
    values = np.where(
        rng.random(whole.shape) < 0.3, np.nan, whole + rng.normal(size=whole.shape) * [0.01, 0.1]
    )
    fit = fb.SparseFPCA().fit(fb.FunctionalData(values, t))
    assert_close(fit.explained_variance_, fb.fpca(fb.FunctionalData(whole, t), 1).eigenvalues, 0.01)
    np.testing.assert_allclose(fit.noise_variance_, [1e-4, 1e-2], rtol=0.15)
    assert_close(fit.trajectories()(t), whole, 0.01)


T = np.linspace(0, 1, 5)
NOISE = np.random.default_rng(0).normal(size=(6, 5))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (fb.FunctionalData(np.tile(T, (6, 1)), T), "identical"),
        (
            fb.IrregularData(np.arange(40) // 4, np.arange(40) // 2 % 5, np.arange(40) // 2 % 5),
            "identical",
        ),
        (fb.FunctionalData(NOISE[:, :2], T[:2]), "Two distinct times"),
        (fb.FunctionalData(np.where(NOISE > 1, np.inf, NOISE), T), "infinite"),
        (fb.FunctionalData(NOISE * np.nan, T), "all missing"),
        (fb.FunctionalData(NOISE, fb.BSpline((0, 1), 5)), "before they were smoothed"),
        (
            fb.combine({"x": fb.FunctionalData(NOISE, T), "y": fb.FunctionalData(0 * NOISE, T)}),
            "variable 'y'.*no variance",
        ),
    ],
)
def test_bad_input_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        fb.SparseFPCA().fit(data)


def test_options_are_checked_and_honoured():
    with pytest.raises(ValueError, match="at most 5"):
        fb.SparseFPCA(6).fit(fb.FunctionalData(NOISE, T))
    fit = fb.SparseFPCA(0.5, n_basis=7).fit(DATA)
    assert fit.components_.shape == (1, 7)
    assert np.isnan([fit.lam_, fit.decomposition_.lam]).all()


def test_a_large_sample_is_checked_on_some_of_its_subjects():
    sample = STANDARD.sample(0, 3200)
    fit = fb.SparseFPCA(2).fit(fb.IrregularData(sample.ids, sample.points, sample.values))
    assert_close(fit.explained_variance_, np.array([4.0, 1.0]), 0.05)
    assert fit.noise_variance_ == pytest.approx(0.25, rel=0.05)


def test_the_case_study(shared_file, tmp_path, monkeypatch):
    monkeypatch.setenv("FDABRIDGE_DATA", str(shared_file("DTI.RData").parent))
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tracts.py"))
    plt.close("all")
    assert 0.6 < found["pca"].intraclass_correlation_ < 0.9
    assert Path("tracts.png").exists()

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

import fdabridge as fb
from benchmarks.sparse_accuracy import design_figures, medfly_errors, standard_figures
from tests.latent.designs import DESIGNS, STANDARD
from tests.oracles import assert_close

SAMPLE = STANDARD.sample(0)
DATA = fb.IrregularData(SAMPLE.ids, SAMPLE.points, SAMPLE.values)


def test_accuracy_and_coverage_on_the_standard_simulation():
    error, pointwise, simultaneous = standard_figures()
    assert error <= 0.137
    assert 0.92 <= pointwise <= 0.97
    assert 0.92 <= simultaneous <= 0.97


@pytest.mark.parametrize("name", DESIGNS)
def test_at_most_half_of_fdapaces_excess_error(name):
    limit, ours, fdapace, coverage = design_figures(name)
    assert ours - limit <= (fdapace - limit) / 2
    assert 0.92 <= coverage <= 0.97


def test_held_out_days_of_medflies(shared_file):
    ours, fdapace = medfly_errors(shared_file("medfly25.RData"), seeds=2).mean(axis=0)
    assert ours <= fdapace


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
    lower, upper = fb.SparseFPCA(2).fit(data).bands(data, SAMPLE.grid)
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
    assert fb.SparseFPCA(1).fit(fb.IrregularData(*(np.tile(one, 2) for one in columns))).converged_

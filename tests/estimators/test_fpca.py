import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fdabridge as fb
from tests.oracles import assert_close, rough_curves, textbook_fpca


@parametrize_with_checks([fb.FPCA(), fb.FPCA(1, lam=0.1, penalty=0)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search_keep_the_space():
    growth = fb.datasets.load_growth()
    train, test, y_train, y_test = train_test_split(growth.height, growth.sex, random_state=0)
    assert train.space == growth.height.space
    steps = fb.Smoother(fb.BSpline((1, 18), 12)), fb.FPCA(), LogisticRegression(max_iter=500)
    pipeline = make_pipeline(*steps).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"fpca__n_components": [1, 3]}, cv=3).fit(train, y_train)
    assert search.best_params_ == {"fpca__n_components": 3}
    assert search.score(test, y_test) > 0.85


def test_tables_and_arrays():
    values, points = rough_curves(20, 9)
    frame = pd.DataFrame(values, index=list("abcdefghijklmnopqrst"), columns=points)
    pca = fb.FPCA(3).set_output(transform="pandas")
    scores = pca.fit_transform(frame)
    assert_close(scores, textbook_fpca(values, fb.Grid(points).gram())[2])
    assert (list(scores.columns), list(scores.index)) == (["PC1", "PC2", "PC3"], list(frame.index))
    assert list(pca.transform(fb.from_pandas(frame, "rows")).index) == list(frame.index)
    assert list(pca.inverse_transform(scores).labels) == list(frame.index)
    assert_close(
        fb.FPCA(3).fit_transform(values), textbook_fpca(values, fb.Grid(range(9)).gram())[2]
    )
    with pytest.raises(ValueError, match="another space"):
        pca.transform(values)


def test_clone_and_pickle():
    data = fb.FunctionalData(rough_curves(20, 9)[0], fb.BSpline((0, 1), 9))
    pca = fb.FPCA(2, lam=1e-3, penalty=fb.DifferentialOperator.harmonic(1)).fit(data)
    assert np.array_equal(pickle.loads(pickle.dumps(pca)).transform(data), pca.transform(data))
    with pytest.raises(NotFittedError):
        clone(pca).transform(data)


@pytest.mark.parametrize("lam", [0, 1e-5])
@pytest.mark.parametrize("cuts", [[1, 2, 3], [100], [7, 50, 51, 160]])
def test_partial_fit_is_exact_under_a_huge_mean(cuts, lam):
    signal, points = rough_curves(200, 25)
    values = signal + 1e9
    pca, grid = fb.FPCA(3, lam=lam), fb.Grid(points)
    for chunk in np.split(values, cuts):
        pca.partial_fit(fb.FunctionalData(chunk, grid))
    eigenvalues, components, _, _ = textbook_fpca(values - 1e9, grid.gram(), lam * grid.penalty(2))
    assert_close(pca.explained_variance_, eigenvalues)
    assert_close(pca.components_.coefs, components)


def test_partial_fit_continues_a_fit_and_survives_a_bad_chunk():
    data = fb.FunctionalData(*rough_curves(60, 10))
    pca = fb.FPCA(2).fit(data[:40])
    with pytest.raises(ValueError, match="another space"):
        pca.partial_fit(fb.FunctionalData(data.coefs, np.arange(10)))
    assert_close(pca.partial_fit(data[40:]).transform(data), fb.fpca(data, 2).scores)


def test_partial_fit_solves_with_the_options_that_it_had():
    data = fb.FunctionalData(*rough_curves(8, 10))
    pca = fb.FPCA(2).partial_fit(data).partial_fit(data[:0]).set_params(n_components=5)
    assert (pca.n_components_, pca.solver_) == (2, "gram")
    with pytest.raises(ValueError, match="one lambda"):
        fb.FPCA(lam="loo").partial_fit(data)
    with pytest.raises(ValueError, match="at most 2"):
        pca.fit(data[:3])
    with pytest.raises(NotFittedError):
        pca.transform(data)


def test_a_fitted_estimator_shows_its_table_in_a_notebook():
    pca = fb.FPCA(2)
    assert "eigenvalue" not in pca._repr_mimebundle_()["text/html"]
    pca.fit(rough_curves(20, 9)[0])
    assert f"{pca.explained_variance_[1]:.6g}" in pca._repr_mimebundle_()["text/html"]
    assert_close(pca.mean_.coefs[0], rough_curves(20, 9)[0].mean(axis=0))

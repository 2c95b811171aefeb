import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import fdabridge as fb
from fdabridge.regression.coding import column_names, design_matrix, learn_coding

T = np.linspace(0, 1, 15)


# Copies of a subject look free of noise, and would draw the choice of lambda to interpolation.
NOT_COUNTS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "Weights are inverse variances."
    # scikit-learn 1.6 also runs the second on estimators that refuse sparse matrices.
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [fb.FunctionalRegression(), fb.FunctionalRegression("pca")],
    expected_failed_checks=lambda _: NOT_COUNTS,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("options", "most"), [({}, 1), ({"method": "pca"}, 1), ({"lam": 1e-4}, 3)])
def test_weight_0_drops_a_subject_and_at_a_given_lambda_weights_are_copies(
    options, most, study, random
):
    x, y, counts = study[0].replace(labels=None), study[2].values, random.integers(0, most + 1, 60)
    model, copies = fb.FunctionalRegression(**options), np.repeat(np.arange(60), counts)
    weighted = model.fit(x, y, sample_weight=counts).predict(x)
    assert_allclose(weighted, model.fit(x[copies], y[copies]).predict(x), rtol=1e-6)


@pytest.fixture
def study(walks, random):
    x = walks(60, T).replace(labels=[f"s{number}" for number in range(60)])
    table = pd.DataFrame({"age": random.normal(size=60), "arm": list("abc") * 20}, x.labels)
    y = x.coefs.mean(1) + 2 * table.age + (table.arm == "c") + random.normal(0, 0.05, 60)
    return x, table, y


def test_covariates_survive_cross_validation_in_either_form(study):
    x, table, y = study
    folds, model = KFold(3, shuffle=True, random_state=0), fb.FunctionalRegression()
    predicted = cross_val_predict(model, fb.Predictors(x, table), y, cv=folds)
    assert np.std(predicted - y) < 0.07
    wide = pd.concat([table, pd.DataFrame(x.coefs, x.labels, T.astype(str))], axis=1)
    pipeline = make_pipeline(
        FunctionTransformer(lambda frame: frame), fb.FunctionalRegression(covariates=["age", "arm"])
    )
    assert_allclose(cross_val_predict(pipeline, wide, y, cv=folds), predicted, atol=1e-8)
    array = np.column_stack([x.coefs, table.age])
    fit = fb.FunctionalRegression(covariates=[15]).fit(array, y)
    assert fit.covariate_coef_["x15"] == pytest.approx(2, abs=0.2)
    search = GridSearchCV(model, {"lam": [1e-3, 1.0]}, cv=3).fit(fb.Predictors(x, table), y)
    assert_allclose(search.best_estimator_.covariate_coef_, [2, 0, 1], atol=0.05)


def test_a_curve_response_is_cross_validated(study):
    x, table, _ = study
    assert cross_val_score(fb.FunctionalRegression(), table, x + 5 * table.age, cv=3).min() > 0.9


def test_other_tables_and_results_stand_for_their_contents(study):
    polars = pytest.importorskip("polars")
    x, table, y = study
    smooth = fb.smooth(x, fb.BSpline((0, 1), 6))
    ours = fb.FunctionalRegression().fit(fb.Predictors(smooth.data, table), y)
    X = fb.Predictors(smooth, polars.from_pandas(table))
    theirs = fb.FunctionalRegression().fit(X, y.to_frame())
    assert_allclose(theirs.covariate_coef_, ours.covariate_coef_)
    both = fb.Predictors({"v": fb.combine({"a": x, "b": x})}, table.age)
    assert repr(both["s3"]) == "Predictors(1 subjects; curves: v.a, v.b; covariates: age)"


def test_subjects_in_another_order_are_refused(study):
    x, table, y = study
    with pytest.raises(ValueError, match="another order"):
        fb.Predictors(x, table[::-1])
    with pytest.raises(ValueError, match="another order"):
        fb.FunctionalRegression().fit(x, y[::-1])


@pytest.mark.parametrize("response", ["number", "curve"])
def test_a_fit_is_stored_whole(response, study, tmp_path):
    x, table, y = study
    X, y = fb.Predictors(x, table), y if response == "number" else np.sin(x) + y.to_numpy()
    model = fb.FunctionalRegression().fit(X, y)
    fb.write_rds(tmp_path / "fit.rds", model)
    stored = fb.read_model(tmp_path / "fit.rds")
    assert_allclose(stored.predict_interval(X), model.predict_interval(X), 1e-12)
    assert_allclose(stored.bands(T, simultaneous=True), model.bands(T, simultaneous=True), 1e-12)
    assert repr(stored.summary()) == repr(model.summary())


def test_a_notebook_shows_the_summary_with_names_as_text(study):
    x, table, y = study
    model = fb.FunctionalRegression()
    assert "std. error" not in model._repr_mimebundle_()["text/html"]
    page = model.fit({"x": x, "<i>": table.age}, y)._repr_mimebundle_()["text/html"]
    assert "std. error" in page and "&lt;i&gt;" in model.result_._repr_html_()
    assert repr(model.result_) == "ScalarRegression(on x, <i>)"


def test_factors_are_coded_as_in_r():
    table = pd.DataFrame(
        {
            "text": ["b", "A", "a", "b"],
            "flag": [True, False, True, True],
            "kind": pd.Categorical([3, 1, 3, 1], [9, 3, 1]),
            "dose": pd.Categorical(list("lmhl"), list("lmh"), ordered=True),
        }
    )
    covariates = fb.Predictors(table).covariates
    codings = learn_coding(covariates)
    # From model.matrix(~ text + flag + kind + dose, droplevels(table)).
    names = ["(Intercept)", "textA", "textb", "flagTRUE", "kind1", "dose.L", "dose.Q"]
    linear, square = 0.7071068, 0.4082483
    rows = [[1, 0, 1, 1, 0, -linear, square], [1, 1, 0, 0, 1, 0, -2 * square]]
    assert column_names(codings) == names
    assert_allclose(design_matrix(codings, covariates, 4)[:2], rows, atol=1e-7)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([{"a": [1, 2], "b": [1]}], "one number of subjects"),
        ([{"a": [1]}, {"a": [2]}], "Two predictors"),
        ([{"a": ["x", np.nan]}], "missing in row 1"),
        ([{"a": np.ma.array([1, 2], mask=[0, 1])}], "missing in row 1"),
        ([{"a": [1, np.inf]}], "infinite"),
        ([{"a": np.eye(2)}], "must be a vector"),
        ([fb.IrregularData([1], [1], [1])], "trajectories"),
    ],
)
def test_bad_predictors_are_refused(parts, message):
    with pytest.raises(ValueError, match=message):
        fb.Predictors(*parts)


def test_new_covariates_must_be_like_the_old(study):
    x, table, y = study
    model = fb.FunctionalRegression().fit(fb.Predictors(x, table), y)
    for changed, message in [
        (table.assign(arm="d"), r"new levels \['d'\]"),
        (table.assign(arm=1), "must be a factor"),
        (table[["arm"]], r"needs the covariates \['age'\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(fb.Predictors(x, changed))
    with pytest.raises(ValueError, match="only the level"):
        model.fit(fb.Predictors(x, table.assign(arm="a")), y)
    assert not hasattr(model, "coef_")
    with pytest.raises(ValueError, match="none of them negative"):
        model.fit(x, y, -np.ones(60))
    with pytest.raises(ValueError, match="not a matrix"):
        np.asarray(fb.Predictors(x, table))

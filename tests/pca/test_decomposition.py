"""Edits, rotation, tables and coefficient functions of a fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import special_ortho_group
from sklearn.linear_model import LogisticRegression

import fdabridge as fb
from fdabridge.pca.scoring import Projection, Unscorable
from tests.oracles import assert_close, rough_curves

DATA = fb.FunctionalData(*rough_curves(40, 15))
FIT = fb.fpca(DATA, 3, lam=1e-4)
ROTATION = special_ortho_group.rvs(3, random_state=0)


def own_loadings():
    """A fit that scores as fda.usc's penalised one does, by more than its components."""
    loadings = FIT.scoring.loadings * np.linspace(1, 2, 15)
    scores = (DATA - DATA.mean()).coefs @ loadings.T
    return FIT.replace(scoring=Projection(loadings), scores=scores)


@pytest.fixture(scope="module")
def sparse():
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 20)
    values = rng.normal(size=(60, 2)) * [2, 1] @ np.cos(np.pi * np.outer([1, 2], points))
    values += rng.normal(0, 0.2, values.shape)
    data = fb.FunctionalData(np.where(rng.random(values.shape) < 0.5, np.nan, values), points)
    return fb.SparseFPCA(2).fit(data).decomposition_, data


def test_a_fit_is_immutable():
    with pytest.raises(AttributeError, match="replace"):
        FIT.eigenvalues = np.ones(3)
    with pytest.raises(ValueError, match="read-only"):
        FIT.scores[0] = 0


@pytest.mark.parametrize("fit", [FIT, own_loadings()])
def test_scores_follow_flipped_and_chosen_components(fit):
    edited = fit.replace(components=-fit.components[[2, 0]])
    assert_close(edited.scores, -fit.scores[:, [2, 0]])
    assert_close(edited.transform(DATA), edited.scores)
    assert np.array_equal(edited.eigenvalues, fit.eigenvalues[[2, 0]])
    assert np.array_equal(edited.variance_ratio, fit.variance_ratio[[2, 0]])
    assert (edited.rotation, edited.spectrum, edited.names) == (None, None, ["PC3", "PC1"])
    assert np.array_equal(fit.replace(components=fit.components[:2]).spectrum, fit.spectrum)


def test_scores_follow_rotated_components():
    edited = FIT.replace(components=DATA.with_coefs(ROTATION.T @ FIT.components.coefs, labels=None))
    assert_close(edited.transform(DATA), FIT.scores @ ROTATION)
    assert_close(edited.eigenvalues, np.mean(edited.scores**2, axis=0))
    assert_close(edited.variance_ratio / edited.eigenvalues, FIT.variance_ratio / FIT.eigenvalues)
    assert_close(edited.rotation, ROTATION)


def test_new_names_change_nothing_else():
    edited = own_loadings().replace(components=FIT.components.replace(labels=["a", "b", "c"]))
    assert_close(edited.transform(DATA), edited.scores)


def test_a_projection_scores_on_its_new_mean_and_components():
    centred = DATA - DATA.mean()
    for changes, expected in [
        ({"components": 2 * FIT.components}, 2 * FIT.scores),
        ({"components": DATA[:3]}, centred.inner(DATA[:3])),
        ({"mean": DATA[0]}, (DATA - DATA[0]).inner(FIT.components)),
        ({"centered": False}, DATA.inner(FIT.components)),
        ({"variable_weights": np.array([3.0])}, 3 * FIT.scores),
    ]:
        edited = FIT.replace(**changes)
        assert edited.scores is None
        assert_close(edited.transform(DATA), expected)
    grid = DATA.space.with_weights(np.ones(15))
    edited = FIT.replace(mean=FIT.mean.to(grid))
    assert_close(edited.transform(DATA), centred.coefs @ FIT.components.coefs.T)


def test_any_other_model_refuses_after_an_edit(sparse):
    for fit, data in (sparse, (own_loadings(), DATA)):
        for changes in ({"components": 2 * fit.components}, {"mean": fit.mean + 1}):
            edited = fit.replace(**changes)
            with pytest.raises(ValueError, match="replaced"):
                edited.varimax().replace(mean=fit.mean).transform(data)
    fit, data = sparse
    assert_close(fit.replace(components=-fit.components[1]).transform(data), -fit.scores[:, 1:])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: FIT.replace(components=DATA[:2]), "eigenvalues="),
        (lambda: FIT.replace(mean=DATA.coefs[0]), "FunctionalData"),
        (lambda: FIT.rotated(2 * np.eye(3)), "orthogonal"),
        (lambda: FIT.varimax(4), "3 components"),
        (lambda: FIT.coefficient_function([1, 2, 3, 4]), "intercept"),
        (lambda: FIT.coefficient_function([1, 2, np.nan]), "finite"),
        (lambda: FIT.inverse_transform(np.ones((2, 4))), "shape"),
        (lambda: FIT.inverse_transform([np.nan]), "NaN"),
        (lambda: FIT.replace(scores=None).inverse_transform(), "no scores"),
        (lambda: FIT.replace(scoring=Unscorable("it is old")).transform(DATA), "it is old"),
    ],
)
def test_misuse(use, message):
    with pytest.raises(ValueError, match=message):
        use()


@pytest.mark.parametrize("dropped", ["scores", "unrotated_eigenvalues"])
def test_a_second_rotation_knows_that_the_scores_are_correlated(dropped):
    back = FIT.rotated(ROTATION).replace(**{dropped: None}).rotated(ROTATION.T)
    assert_close(back.eigenvalues, FIT.eigenvalues)
    assert_close(back.rotation, np.eye(3))


def test_the_penalty_is_kept_unless_it_holds_a_function():
    matrix = np.eye(15)
    fit = fb.fpca(DATA, 2, lam=1, penalty=[(2, matrix), (3, 1)])
    matrix[0, 0] = 5
    assert np.array_equal(fit.penalty[0][1], np.eye(15))
    assert fit.penalty[1] == (3, fb.DifferentialOperator(1))
    assert (FIT.penalty, FIT.varimax().lam, fb.fpca(DATA, 2).penalty) == (2, 1e-4, None)
    by_curve, by_function = (fb.DifferentialOperator(1, [w]) for w in (DATA[0], np.cos))
    assert fb.fpca(DATA, 2, lam=1, penalty=by_curve).penalty == by_curve
    assert fb.fpca(DATA, 2, lam=1, penalty=by_function).penalty is None


def test_tables_show_the_numbers_and_keep_text_as_text():
    fit = fb.fpca(fb.combine({"<b>x": DATA, "y": DATA[::-1]}), 2)
    fit = fit.replace(components=fit.components.replace(labels=["<script>", "b"]))
    page = fit._repr_html_()
    assert "<script>" not in page
    assert "<b>" not in page
    for shown in (page, str(fit)):
        assert f"{fit.eigenvalues[1]:.6g}" in shown
        assert f"{fit.variance_ratio.sum():.2%}" in shown
    assert list(fit.summary()) == ["eigenvalue", "share", "cumulative", "from <b>x", "from y"]


@pytest.mark.parametrize(
    "options",
    [{}, {"lam": 1e-3}, {"components_basis": fb.BSpline((0, 1), 6)}, {"centering": False}],
)
@pytest.mark.parametrize("kind", ["one", "array", "combined"])
def test_a_coefficient_function_gives_the_linear_predictor(kind, options):
    data = {
        "one": DATA,
        "array": DATA.with_coefs(np.dstack([DATA.coefs, 50 * DATA.coefs[::-1]])),
        "combined": fb.combine({"a": DATA, "b": 50 * DATA[::-1].to(fb.Fourier((0, 1), 5))}),
    }[kind]
    fit, weights = fb.fpca(data, 3, scale=True, **options).varimax(), np.array([[1, -2, 0.5]])
    centred = data - data.mean() if fit.centered else data
    assert_close(centred.inner(fit.coefficient_function(weights)), fit.scores @ weights.T, 1e-8)


def test_coefficient_functions_under_other_scoring_models(sparse):
    fit = own_loadings()
    assert_close((DATA - fit.mean).inner(fit.coefficient_function(np.eye(3))), fit.scores)
    # Here scores are coefficients on components that are not orthonormal, as on a mesh.
    skewed = FIT.replace(scoring=Unscorable("a stand-in"))
    for fit in (skewed, sparse[0].varimax()):
        beta = fit.coefficient_function(np.eye(fit.n_components))
        assert_close((fit.inverse_transform() - fit.mean).inner(beta), fit.scores)


def test_coefficients_come_from_a_model_or_by_name():
    model = LogisticRegression().fit(FIT.scores, DATA.coefs[:, -1] > 2)
    beta = FIT.coefficient_function(model)
    predictor = (DATA - FIT.mean).inner(beta)[:, 0] + model.intercept_
    assert_close(predictor, model.decision_function(FIT.scores))
    named = pd.Series([9, *model.coef_[0, ::-1]], ["const", "PC3", "PC2", "PC1"])
    assert_close(FIT.coefficient_function(named).coefs, beta.coefs)

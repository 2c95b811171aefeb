import numpy as np
import pytest

import fdabridge as fb
from tests.oracles import aligned, assert_close, dense, rough_curves, textbook_fpca

SPLINES = fb.BSpline((0, 1), 12)


def check(fit, expected, tolerance=1e-9):
    values, components, scores, total = expected
    assert_close(fit.eigenvalues, values, tolerance)
    assert_close(fit.components.coefs, components, tolerance)
    assert_close(fit.scores, scores, tolerance)
    assert_close(fit.variance_ratio, values / total, tolerance)


@pytest.mark.parametrize("centering", [True, False])
@pytest.mark.parametrize("lam", [0, 1e-7])
@pytest.mark.parametrize("shape", [(60, 15), (12, 70), (700, 420), (410, 500)])
def test_every_route_solves_the_eigenproblem_on_a_grid(shape, lam, centering):
    values, points = rough_curves(*shape)
    grid = fb.Grid(points)
    fit = fb.fpca(fb.FunctionalData(values, grid), 3, lam=lam, centering=centering)
    check(fit, textbook_fpca(values, grid.gram(), lam * grid.penalty(2), 3, centering), 1e-8)


@pytest.mark.parametrize("lam", [0, 1e-4])
@pytest.mark.parametrize("count", [8, 50])
@pytest.mark.parametrize(
    "basis", [SPLINES, fb.Fourier((0, 1), 7, period=1.3), fb.Monomial((-1, 1), 4)], ids=repr
)
def test_bases(basis, count, lam):
    coefs = rough_curves(count, basis.size)[0]
    fit = fb.fpca(fb.FunctionalData(coefs, basis), 3, lam=lam)
    check(fit, textbook_fpca(coefs, basis.gram(), lam * basis.penalty(2)))


def test_components_in_their_own_basis():
    coefs, target = rough_curves(30, 12)[0], fb.Fourier((0, 1), 7)
    data = fb.FunctionalData(coefs, SPLINES)
    fit = fb.fpca(data, 3, lam=1e-4, components_basis=target)
    cross = SPLINES.cross_gram(target)
    check(fit, textbook_fpca(coefs, target.gram(), 1e-4 * target.penalty(2), cross=cross))
    assert_close(fit.transform(data), fit.scores)
    assert fit.inverse_transform().space == SPLINES


@pytest.mark.parametrize("space", [SPLINES, fb.Grid(np.linspace(0, 1, 12) ** 2)], ids=repr)
def test_variables_are_stacked(space):
    stacked = rough_curves(40, 24)[0]
    data = fb.FunctionalData(stacked.reshape(40, 2, 12).transpose(0, 2, 1), space)
    gram, penalty = (np.kron(np.eye(2), dense(m)) for m in (space.gram(), space.penalty(2)))
    values, components, scores, _ = textbook_fpca(stacked, gram, 1e-5 * penalty)
    fit = fb.fpca(data, 3, lam=1e-5)
    assert_close(fit.eigenvalues, values)
    assert_close(fit.components.coefs.transpose(0, 2, 1).reshape(3, -1), components)
    assert_close(fit.scores, scores)
    assert_close(fit.transform(data), scores)


@pytest.mark.parametrize("lam", [0, 1e-3])
def test_surfaces(lam):
    space = fb.ProductGrid([0, 0.2, 0.3, 0.7, 1], np.arange(6.0))
    values = rough_curves(40, 30)[0]
    fit = fb.fpca(fb.FunctionalData(values.reshape(40, 5, 6), space), 3, lam=lam)
    eigenvalues, components, _, _ = textbook_fpca(values, space.gram(), lam * space.penalty(2))
    assert_close(fit.eigenvalues, eigenvalues)
    assert_close(aligned(fit.components.coefs, components), components)


def test_weights_sums_of_penalties_and_matrices():
    values, points = rough_curves(30, 20)
    weights = np.linspace(1, 3, 20)
    grid, penalty = fb.Grid(points, weights), [(2.0, 1), (0.01, 2)]
    expected = textbook_fpca(values, np.diag(weights), 0.1 * grid.penalty(penalty))
    for given in (penalty, dense(grid.penalty(penalty))):
        data = fb.FunctionalData(values, points)
        check(fb.fpca(data, 3, lam=0.1, penalty=given, weights=weights), expected)


@pytest.mark.parametrize("shape", [(50, 20), (600, 450)])
def test_a_share_of_variance_takes_the_fewest_components_that_reach_it(shape):
    data = fb.FunctionalData(*rough_curves(*shape))
    reached = np.cumsum(fb.fpca(data, 0.98).variance_ratio)
    assert reached[-2] < 0.98 <= reached[-1]


def test_a_flat_spectrum_is_solved_exactly_and_repeatably():
    values = np.random.default_rng(0).normal(size=(450, 600))
    data = fb.FunctionalData(values, fb.Grid(np.arange(600), np.ones(600)))
    singular = np.linalg.svd(values - values.mean(axis=0), compute_uv=False)
    fit = fb.fpca(data, 4)
    assert_close(fit.eigenvalues, singular[:4] ** 2 / 450, 1e-12)
    assert np.array_equal(fit.scores, fb.fpca(data, 4).scores)


@pytest.mark.parametrize("shape", [(40, 20), (15, 60), (500, 420)])
def test_tiny_eigenvalues_keep_their_digits(shape):
    rng = np.random.default_rng(1)
    left = rng.normal(size=(shape[0], 4))
    left = np.linalg.qr(left - left.mean(axis=0))[0]
    right = np.linalg.qr(rng.normal(size=(shape[1], 4)))[0]
    singular = np.array([1, 1e-2, 1e-5, 1e-8])
    data = fb.FunctionalData(left * singular @ right.T, fb.Grid(range(shape[1]), [1] * shape[1]))
    np.testing.assert_allclose(fb.fpca(data, 4).eigenvalues, singular**2 / shape[0], rtol=1e-6)
    assert fb.fpca(data).n_components == 4


def test_a_penalised_fit_on_20000_points_matches_the_fit_in_a_basis():
    basis, points = fb.BSpline((0, 1), 120, order=6), np.linspace(0, 1, 20_000)
    waves = np.random.default_rng(0).normal(size=(30, 7)) / np.arange(1, 8)
    curves = fb.FunctionalData(waves, fb.Fourier((0, 1), 7, period=1.5))
    exact, fit = fb.fpca(curves.to(basis), 3, lam=1e-3), fb.fpca(curves.to(points), 3, lam=1e-3)
    np.testing.assert_allclose(fit.eigenvalues, exact.eigenvalues, rtol=1e-6)


def test_penalised_reconstruction_is_the_projection_on_the_components():
    data = fb.FunctionalData(rough_curves(30, 12)[0], SPLINES, labels=[f"c{i}" for i in range(30)])
    fit = fb.fpca(data, 3, lam=1e-2)
    rebuilt = fit.inverse_transform()
    assert np.abs((data - rebuilt).inner(fit.components)).max() < 1e-12
    assert list(rebuilt.labels) == list(data.labels)


def test_a_rotated_fit_scores_and_reconstructs():
    data = fb.FunctionalData(rough_curves(30, 12)[0], SPLINES)
    fit = fb.fpca(data, 3, lam=1e-3)
    turned = fit.varimax()
    assert_close(turned.transform(data), (data - data.mean()).inner(turned.components))
    assert_close(turned.inverse_transform().coefs, fit.inverse_transform().coefs)
    assert_close(turned.eigenvalues, np.mean(turned.scores**2, axis=0))
    assert turned.variance_ratio.sum() == pytest.approx(fit.variance_ratio.sum())
    assert list(turned.summary().index) == ["PC1", "PC2", "PC3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 10}, "at most 9"),
        ({"n_components": 0}, "n_components"),
        ({"n_components": 2.5}, "n_components"),
        ({"lam": -1}, "not negative"),
        ({"lam": "gcv"}, '"loo"'),
        ({"weights": [1, 2]}, "20 points"),
        ({"lam": 1, "penalty": np.eye(3)}, "20 x 20"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fb.fpca(fb.FunctionalData(*rough_curves(10, 20)), **options)


@pytest.mark.parametrize("shape", [(10, 20), (50, 8), (450, 420)])
@pytest.mark.parametrize(("bad", "message"), [(np.nan, "NaN.*curve 7.*Sparse"), (np.inf, "inf.*7")])
def test_the_curve_that_is_not_finite_is_named(shape, bad, message):
    values, points = rough_curves(*shape)
    fit = fb.fpca(fb.FunctionalData(values, points), 2)
    values[7, 3] = bad
    for use in (lambda data: fb.fpca(data, 2), fit.transform):
        with pytest.raises(ValueError, match=message):
            use(fb.FunctionalData(values, points))


def test_a_penalty_matrix_is_refused_for_points_that_have_been_sorted():
    values, points = rough_curves(20, 9)
    data, matrix = fb.FunctionalData(values, points), np.diag(np.arange(9.0))
    backwards = fb.FunctionalData(values[:, ::-1], points[::-1])
    for curves, basis in [(backwards, None), (data, fb.Grid(points[::-1]))]:
        with pytest.raises(ValueError, match="out of order"):
            fb.fpca(curves, 2, lam=1, penalty=matrix, components_basis=basis)
        assert_close(fb.fpca(curves, 2, components_basis=basis).scores, fb.fpca(data, 2).scores)
    options = {"lam": 1, "penalty": matrix, "components_basis": fb.BSpline((0, 1), 9)}
    assert_close(fb.fpca(backwards, 2, **options).scores, fb.fpca(data, 2, **options).scores)


@pytest.mark.parametrize(
    ("data", "n_components", "message"),
    [
        (fb.IrregularData([1, 2], [0, 1], [3, 4]), 1, "SparseFPCA"),
        (np.eye(3), 1, "needs FunctionalData"),
        (fb.FunctionalData(np.empty((0, 3)), range(3)), 1, "no curves"),
        (fb.FunctionalData(np.eye(3), range(3)), 1.0, "unclear"),
        (fb.FunctionalData(np.ones((3, 3)), range(3)), 1, "identical"),
        (fb.FunctionalData(np.outer(range(4), [1, 2, 3]), range(3)), 2, "rank 1"),
        (fb.FunctionalData(1e200 * np.eye(3), range(3)), 1, "Rescale"),
    ],
)
def test_curves_without_such_components(data, n_components, message):
    with pytest.raises(ValueError, match=message):
        fb.fpca(data, n_components)

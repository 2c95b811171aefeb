"""FPCA of several variables, each in its own space and units."""

import numpy as np
import pytest
from scipy.linalg import block_diag

import fdabridge as fb
from tests.oracles import aligned, assert_close, dense, rough_curves, textbook_fpca

SPACES = {
    "curve": fb.Grid(rough_curves(1, 14)[1]),
    "spline": fb.BSpline((0, 30), 8),
    "image": fb.ProductGrid([0, 1, 3, 4], np.arange(5.0)),
}
LAMS = {"curve": 1e-5, "spline": 3.0, "image": 0.1}
PENALTIES = {"curve": 2, "spline": 1, "image": 2}


def sample(count=40, units=(1, 1e3, 1e-3)):
    pieces = np.hsplit(rough_curves(count, 42)[0], [14, 22])
    triples = zip(SPACES.items(), pieces, units, strict=True)
    return fb.combine(
        {name: fb.FunctionalData(unit * own, space) for (name, space), own, unit in triples}
    )


def unit_weights(data):
    parts = [data.variable(name) for name in SPACES]
    return [1 / np.trace(dense(x.space.gram()) @ np.cov(x.coefs.T, ddof=0)) for x in parts]


def blocks(weights, matrices):
    return block_diag(*(w * dense(matrix) for w, matrix in zip(weights, matrices, strict=True)))


@pytest.mark.parametrize("solver", ["covariance", "gram", "lanczos", "svd"])
def test_against_a_plain_weighted_svd(solver):
    data = sample(60)
    weights = unit_weights(data)
    root = np.linalg.cholesky(blocks(weights, [space.gram() for space in SPACES.values()]))
    left, singular, right = np.linalg.svd((data.coefs - data.coefs.mean(axis=0)) @ root)
    pca = fb.FPCA(3, solver=solver).fit(data)
    fit, scores = pca.decomposition_, left[:, :3] * singular[:3]
    assert pca.solver_ == solver
    assert_close(fit.variable_weights / weights, np.ones(3))
    assert_close(fit.eigenvalues, singular[:3] ** 2 / 60)
    assert_close(fit.variance_ratio, fit.eigenvalues / 3)
    assert_close(aligned(fit.components.coefs @ root, right[:3]), right[:3])
    assert_close(aligned(fit.scores.T, scores.T), scores.T)
    assert_close(fit.variable_shares, np.add.reduceat(right[:3] ** 2, [0, 14, 22], axis=1))
    own = (data - data.mean()).variable("spline").inner(fit.components.variable("spline"))
    assert_close(fit.score_parts[:, :, 1], weights[1] * own)


@pytest.mark.parametrize("solver", ["auto", "lanczos"])
@pytest.mark.parametrize("scale", [True, False, [2, 0.5, 7]])
def test_each_variable_has_its_own_penalty(scale, solver):
    data = sample(units=(1, 0.2, 0.3))
    weights = unit_weights(data) if scale is True else scale or np.ones(3)
    gram = blocks(weights, [space.gram() for space in SPACES.values()])
    penalty = blocks(weights, [LAMS[n] * SPACES[n].penalty(PENALTIES[n]) for n in SPACES])
    values, components, _, total = textbook_fpca(data.coefs, gram, penalty)
    fit = fb.fpca(data, 3, lam=LAMS, penalty=PENALTIES, scale=scale, solver=solver)
    assert_close(fit.eigenvalues, values)
    assert_close(fit.variance_ratio, values / total)
    assert_close(aligned(fit.components.coefs, components), components)
    assert_close(fit.transform(data), fit.scores)
    assert np.abs((data - fit.inverse_transform()).coefs @ gram @ components.T).max() < 1e-10
    assert (dict(fit.lam), dict(fit.penalty)) == (LAMS, PENALTIES)


def test_units_of_value_and_time_do_not_matter():
    data, other = sample(), sample(units=(1e-8, 5, 1e9))
    parts = {name: other.variable(name) for name in SPACES}
    parts["spline"] = fb.FunctionalData(parts["spline"].coefs, fb.BSpline((0, 3e4), 8))
    for lam in (0, "loo"):
        ours, theirs = (fb.fpca(x, 3, lam=lam) for x in (data, fb.combine(parts)))
        assert_close(ours.scores, theirs.scores, 1e-7)
        assert_close(ours.varimax().scores, theirs.varimax().scores, 1e-7)


def test_varimax_weighs_variables_not_their_points():
    data = sample()
    fit = fb.fpca(data, 2)
    angles = np.exp(1j * np.linspace(0, np.pi / 2, 3000))

    def criterion(curves, angles):
        values = [
            curves.variable("curve")(np.linspace(0, 1, 501)),
            curves.variable("spline")(np.linspace(0, 30, 501)) * np.sqrt(30),
            curves.variable("image").coefs * 4,
        ]
        pairs = [
            np.outer(angles, a + 1j * b) * np.sqrt(weight)
            for (a, b), weight in zip(values, fit.variable_weights, strict=True)
        ]
        moments = [
            [np.mean([(part(z) ** power).mean(axis=1) for z in pairs], axis=0) for power in (2, 4)]
            for part in (np.real, np.imag)
        ]
        return sum(fourth - second**2 for second, fourth in moments)

    best = criterion(fit.components, angles).max()
    assert criterion(fit.varimax().components, [1])[0] == pytest.approx(best, rel=1e-5)


def test_auto_leaves_an_array_of_variables_as_it_is():
    first, second = np.hsplit(rough_curves(30, 16)[0] * np.repeat([1, 100], 8), 2)
    array = fb.FunctionalData(np.dstack([first, second]), SPACES["spline"])
    combined = fb.combine({"1": array.variable(0), "2": array.variable(1)})
    lams = {"1": 5.0, "2": 0.0}
    assert_close(fb.fpca(array, 2).scores, fb.fpca(combined, 2, scale=False).scores)
    assert_close(
        fb.fpca(array, 2, lam=lams, scale=True).scores, fb.fpca(combined, 2, lam=lams).scores
    )
    by_name = fb.fpca(combined, 2, scale={"2": 3, "1": 5})
    assert list(by_name.variable_weights) == [5, 3]


def test_a_basis_and_quadrature_for_one_variable():
    data, basis = sample(), fb.BSpline((0, 1), 5)
    none = dict.fromkeys(SPACES)
    fit = fb.fpca(data, 2, components_basis=none | {"curve": basis}, scale=[1, 1e-6, 1e5])
    moved = data.to(data.space.with_parts([basis, *data.space.parts[1:]]))
    assert fit.components.space == moved.space
    assert_close(fit.scores, fb.fpca(moved, 2, scale=[1, 1e-6, 1e5]).scores)
    weighted = fb.fpca(data, 2, weights=none | {"curve": np.ones(14)})
    assert weighted.variable_weights[0] == pytest.approx(1 / data.coefs[:, :14].var(axis=0).sum())


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_partial_fit_learns_the_scales_from_all_chunks(start, tmp_path):
    data = sample(100, (1, 1e7, 1e-7))
    pca = getattr(fb.FPCA(3, lam=LAMS, penalty=PENALTIES), start)(data[:60])
    fb.write_rds(tmp_path / "model.rds", pca)
    pca = fb.read_model(tmp_path / "model.rds").partial_fit(data[60:61]).partial_fit(data[61:])
    assert_close(pca.transform(data), fb.fpca(data, 3, lam=LAMS, penalty=PENALTIES).scores, 1e-8)
    assert pca.solver_ == "covariance"


@pytest.mark.parametrize("solver", ["covariance", "gram", "lanczos"])
@pytest.mark.parametrize("level", [0, 0.1, 1e9 / 3])
def test_a_variable_with_no_variance_is_named(level, solver):
    flat = fb.FunctionalData(np.full((300, 8), level), SPACES["spline"])
    data = fb.combine({"curve": sample(300).variable("curve"), "flat": flat})
    with pytest.raises(ValueError, match="'flat' has no variance"):
        fb.fpca(data, 2, solver=solver)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": {"curve": 1}}, "one for each"),
        ({"penalty": {"other": 1}}, "one for each"),
        ({"scale": [1, 2]}, "positive weight"),
        ({"scale": [1, 0, 2]}, "positive weight"),
        ({"scale": "yes"}, "positive weight"),
        ({"components_basis": 5}, "basis or grid"),
        ({"weights": np.ones(14)}, "for a Grid"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fb.fpca(sample(), 2, **options)


def test_the_recorded_result_of_mfpca(shared_file):
    data, theirs = (
        fb.read_rds(shared_file(f"r-classes/{name}.rds")) for name in ("multiFunData", "MFPCAfit")
    )

    def expanded(curves, size):
        """MFPCA first fits mgcv's cubic splines, whose knots reach 0.1 % beyond the points."""
        margin = np.ptp(curves.points) / 1000
        basis = fb.BSpline((curves.points[0] - margin, curves.points[-1] + margin), size)
        return fb.smooth(curves, basis, 0).data.to(curves.space)

    smooth = fb.combine({"1": expanded(data.variable(0), 8), "2": expanded(data.variable(1), 5)})
    fit = fb.fpca(smooth, 2, scale=False)
    assert_close(fit.eigenvalues * 30 / 29, theirs.eigenvalues)
    assert_close(aligned(fit.components.coefs, theirs.components.coefs), theirs.components.coefs)
    assert_close(aligned(fit.scores.T, theirs.scores.T), theirs.scores.T)

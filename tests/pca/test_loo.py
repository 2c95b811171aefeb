import numpy as np
import pytest

import fdabridge as fb
from fdabridge.pca.dense.selection import default_lambdas
from tests.oracles import assert_close, dense, rough_curves, textbook_fpca

LAMS = [0, 1e-6, 1e-3, 1.0]


def refitted(coefs, gram, penalty, count, centering=True):
    errors = np.zeros((len(LAMS), count))
    for row, lam in enumerate(LAMS):
        for left_out in range(len(coefs)):
            others = np.delete(coefs, left_out, axis=0)
            components = textbook_fpca(others, gram, lam * penalty, count, centering)[1]
            curve = coefs[left_out] - centering * others.mean(axis=0)
            for k in range(count):
                used = components[: k + 1]
                rest = curve - np.linalg.solve(used @ gram @ used.T, used @ gram @ curve) @ used
                errors[row, k] += rest @ gram @ rest / len(coefs)
    return errors


@pytest.mark.parametrize("centering", [True, False])
@pytest.mark.parametrize("kind", ["basis", "grid", "wide", "duplicates"])
def test_downdates_equal_refitting(kind, centering):
    coefs, points = rough_curves(*((8, 30) if kind == "wide" else (18, 9)))
    if kind == "duplicates":
        coefs[5:9] = coefs[0]
    space = fb.BSpline((0, 1), 9) if kind == "basis" else fb.Grid(points)
    found = fb.loo_error(fb.FunctionalData(coefs, space), LAMS, 4, centering=centering)
    expected = refitted(coefs, dense(space.gram()), dense(space.penalty(2)), 4, centering)
    assert_close(found, expected, 1e-8)


def test_repeated_eigenvalues():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20, 5))
    coefs = np.linalg.qr(scores - scores.mean(axis=0))[0] * [3, 2, 2, 1, 1]
    basis = fb.Fourier((0, 1), 5)
    found = fb.loo_error(fb.FunctionalData(coefs, basis), LAMS, 4)
    assert_close(found, refitted(coefs, basis.gram(), basis.penalty(2), 4), 1e-8)


def test_multivariate():
    stacked, basis = rough_curves(15, 12)[0], fb.BSpline((0, 1), 6)
    data = fb.FunctionalData(stacked.reshape(15, 2, 6).transpose(0, 2, 1), basis)
    gram, penalty = (np.kron(np.eye(2), matrix) for matrix in (basis.gram(), basis.penalty(2)))
    assert_close(fb.loo_error(data, LAMS, 3), refitted(stacked, gram, penalty, 3), 1e-8)


def test_the_choice_is_the_least_error_and_follows_the_units():
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 40)
    waves = np.sin(np.pi * np.outer([1, 2], points))
    values = rng.normal(size=(25, 2)) @ waves + rng.normal(0, 0.7, (25, 40))
    fit = fb.fpca(fb.FunctionalData(values, points), 2, lam="loo")
    assert fit.search.lams[0] < fit.lam < fit.search.lams[-1]
    assert_close(
        fit.search.errors,
        fb.loo_error(fb.FunctionalData(values, points), fit.search.lams, 2).sum(axis=1),
    )
    stretched = fb.fpca(fb.FunctionalData(values, 1e3 * points), 2, lam="loo")
    assert stretched.lam == pytest.approx(fit.lam * 1e12)
    assert fb.fpca(fb.FunctionalData(values, points), 2, lam=[1e3, fit.lam]).lam == fit.lam


def test_scaled_variables_and_a_basis_for_the_components():
    coefs, basis = rough_curves(15, 12)[0], fb.BSpline((0, 1), 6)
    parts = {
        "a": fb.FunctionalData(coefs[:, :6], basis),
        "b": fb.FunctionalData(coefs[:, 6:], basis),
    }
    gram, penalty = (np.kron(np.diag([2, 5]), m) for m in (basis.gram(), basis.penalty(2)))
    found = fb.loo_error(fb.combine(parts), LAMS, 3, scale=[2, 5])
    assert_close(found, refitted(coefs, gram, penalty, 3), 1e-8)
    data = fb.FunctionalData(coefs, fb.BSpline((0, 1), 12))
    outside = (data - data.mean()).norm() ** 2 - (data - data.mean()).to(basis).norm() ** 2
    expected = fb.loo_error(data.to(basis), LAMS, 3) + outside.mean() * (15 / 14) ** 2
    assert_close(fb.loo_error(data, LAMS, 3, components_basis=basis), expected)


def test_tiny_errors_keep_their_digits():
    coefs, basis = rough_curves(12, 5)[0] * [1, 1, 1e-5, 1e-5, 1e-5], fb.Fourier((0, 1), 5)
    expected = refitted(coefs, basis.gram(), basis.penalty(2), 2)[0]
    found = fb.loo_error(fb.FunctionalData(coefs, basis), 0, 2)[0]
    np.testing.assert_allclose(found, expected, rtol=1e-7)


def design(name, count=60, size=50):
    """Return noisy curves, the true ones, and their rank."""
    rng, points = np.random.default_rng(5), np.linspace(0, 1, size) ** (1 + 2 * (name == "uneven"))
    functions = np.sqrt(2) * np.sin(np.pi * np.outer(np.arange(1, 13), points))
    functions = {
        "twelve": functions,
        "cycles": np.array([np.sin(16 * np.pi * points), np.cos(16 * np.pi * points), 2 * points]),
        "steps": 2.0 * np.array([points > 0.3, points > 0.6, points < 0.1]),
    }.get(name, functions[:4] * [[2], [1.4], [1], [0.8]])
    noise = {"quiet": 1e-3, "growing": 0.05 + 1.5 * points**4}.get(name, 0.5)
    truth = fb.FunctionalData(rng.normal(size=(count, len(functions))) @ functions, points)
    return (
        truth.with_coefs(truth.coefs + noise * rng.normal(size=truth.shape)),
        truth,
        len(functions),
    )


@pytest.mark.parametrize(
    ("name", "shape"),
    [(name, ()) for name in ("plain", "uneven", "twelve", "cycles", "steps", "quiet", "growing")]
    + [("plain", (200, 200)), ("twelve", (150, 300))],
)
def test_the_count_is_that_of_the_signal(name, shape):
    data, truth, rank = design(name, *shape)
    fit = fb.fpca(data, lam="loo")
    assert fit.n_components == fb.fpca(data, 0.9999, lam="loo").n_components == rank
    assert fit.lam == fit.search.best
    ours, plain = (f.inverse_transform() - truth for f in (fit, fb.fpca(data, rank)))
    assert np.mean(ours.norm() ** 2) < 1.01 * np.mean(plain.norm() ** 2)


def test_the_criterion_is_that_of_the_formula():
    data, _, _ = design("growing", 20, 16)
    roots, centred = np.sqrt(data.space.weights), (data - data.mean()).coefs
    errors, expected = fb.loo_error(data, 1e-6, 8)[0], []
    components = fb.fpca(data, 8, lam=1e-6).components.coefs * roots
    for count, error in enumerate(errors, 1):
        hat = np.linalg.pinv(components[:count]) @ components[:count]
        rest = centred * roots @ (np.eye(16) - hat)
        expected.append(error * np.sum((rest / (1 - hat.diagonal())) ** 2) / np.sum(rest**2))
    fit = fb.fpca(data, lam=[1e-6])
    assert fit.search.errors[0] == pytest.approx(min(expected))
    assert fit.n_components == 1 + np.argmin(expected)


def test_a_share_is_not_reached_by_smoothing_the_signal_away():
    assert fb.fpca(design("cycles")[0], 0.9, lam="loo").n_components == 3
    fit = fb.fpca(design("plain")[0], 0.6, lam="loo")
    assert fit.variance_ratio[:-1].sum() < 0.6 <= fit.variance_ratio.sum()


def test_many_components_do_not_flatten_the_leading_ones():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 200)).cumsum(axis=1) + rng.normal(0, 1.4, (200, 200))
    data = fb.FunctionalData(values, np.arange(200))
    fit = fb.fpca(data, lam="loo")
    assert fit.n_components > 20
    assert "capped" in fit.search.criterion
    np.testing.assert_allclose(fit.eigenvalues[:3], fb.fpca(data, 3).eigenvalues, rtol=0.1)


def test_noise_is_found_in_a_large_basis_but_not_assumed_in_a_small_one():
    coefs = np.random.default_rng(0).normal(size=(80, 31))
    assert (
        fb.fpca(fb.FunctionalData(coefs[:, :7], fb.Fourier((0, 1), 7)), lam="loo").n_components == 7
    )
    coefs[:, :3] *= 20
    assert fb.fpca(fb.FunctionalData(coefs, fb.Fourier((0, 1), 31)), lam="loo").n_components == 3


def test_an_early_minimum_does_not_end_the_search():
    coefs = np.random.default_rng(0).normal(size=(200, 41)) * np.repeat([1, 0.01], [30, 11])
    assert fb.fpca(fb.FunctionalData(coefs, fb.Fourier((0, 1), 41)), lam=[0]).n_components == 30


def test_a_large_search_finds_the_minimum_of_all_candidates():
    data = design("plain", 300, 220)[0]
    fit, lams = fb.fpca(data, 4, lam="loo"), default_lambdas(data.space, 2)
    assert len(fit.search.lams) < len(lams)
    assert fit.lam == lams[fb.loo_error(data, lams, 4).sum(axis=1).argmin()]


def test_each_variable_gets_its_own_lambda():
    smooth, rough = design("plain")[0], design("cycles")[0]
    data = fb.combine({"smooth": smooth, "rough": rough})
    fit = fb.fpca(data, lam="loo")
    assert fit.lam["smooth"] > 10 * fit.lam["rough"]
    assert {name: search.best for name, search in fit.search.items()} == fit.lam
    # Each was last searched with the other at its best.
    assert fit.search["smooth"].errors.min() == pytest.approx(fit.search["rough"].errors.min())
    mixed = fb.fpca(data, 3, lam={"smooth": [1e-6, 1e3], "rough": 0})
    assert (dict(mixed.lam), list(mixed.search)) == ({"smooth": 1e-6, "rough": 0}, ["smooth"])


@pytest.mark.parametrize(
    ("values", "message"), [(np.eye(2, 5), "at least 3"), (np.ones((6, 5)), "identical")]
)
def test_curves_that_cannot_be_left_out(values, message):
    with pytest.raises(ValueError, match=message):
        fb.fpca(fb.FunctionalData(values, np.arange(5)), 1, lam="loo")

from contextlib import nullcontext

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.pca.dense.noise import signal_ranks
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
    with nullcontext() if name == "quiet" else pytest.warns(match="not the share of 0.9999"):
        assert fit.n_components == fb.fpca(data, 0.9999, lam="loo").n_components == rank
    assert fit.lam == fit.search.best
    ours, plain = (f.inverse_transform() - truth for f in (fit, fb.fpca(data, rank)))
    assert np.mean(ours.norm() ** 2) < 1.01 * np.mean(plain.norm() ** 2)


def test_the_criterion_is_that_of_the_formula():
    data, _, _ = design("growing", 20, 40)
    roots, centred = np.sqrt(data.space.weights), (data - data.mean()).coefs
    errors, expected = fb.loo_error(data, 1e-6, 8)[0], []
    components = fb.fpca(data, 8, lam=1e-6).components.coefs * roots
    for count, error in enumerate(errors, 1):
        hat = np.linalg.pinv(components[:count]) @ components[:count]
        rest = centred * roots @ (np.eye(40) - hat)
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
    assert fit.lam <= fb.fpca(data, 3, lam="loo").lam
    np.testing.assert_allclose(fit.eigenvalues[:3], fb.fpca(data, 3).eigenvalues, rtol=0.1)


def lost_share(fit, data):
    """Return the share of the variance that the rebuilt curves lack."""
    rests = fit.inverse_transform() - data, data - data.mean()
    return np.divide(*(np.sum(rest.norm() ** 2) for rest in rests))


def cosines(count, size, rank, noise=0.0):
    rng, points = np.random.default_rng(1), np.linspace(0, 1, size)
    functions = np.cos(np.pi * np.outer(np.arange(rank), points)) / np.arange(1, rank + 1)[:, None]
    values = rng.normal(size=(count, rank)) @ functions + noise * rng.normal(size=(count, size))
    return fb.FunctionalData(values, points)


@pytest.mark.parametrize("name", ["narrow", "even narrow", "walk", "months", "rank 30", "fine"])
def test_curves_that_show_no_noise_keep_their_variance(name):
    rng = np.random.default_rng(2)
    heat = fb.datasets.load_canadian_weather().temperature.coefs
    values = {
        "narrow": rng.normal(size=(100, 15)) * np.geomspace(1, 0.1, 15),
        "even narrow": rng.normal(size=(100, 14)) @ np.linalg.qr(rng.normal(size=(15, 14)))[0].T,
        "fine": rng.normal(size=(200, 50)) @ np.linalg.qr(rng.normal(size=(60, 50)))[0].T,
        "walk": rng.normal(size=(100, 8)).cumsum(axis=1),
        "months": heat[:, :360].reshape(35, 12, 30).mean(axis=2),
        "rank 30": cosines(80, 100, 30).coefs,
    }[name]
    data = fb.FunctionalData(values, np.arange(values.shape[1]))
    assert fb.fpca(data, lam="loo").n_components == fb.fpca(data).n_components
    assert lost_share(fb.fpca(data, 0.99, lam="loo"), data) < 0.015


@pytest.mark.parametrize(("size", "rank", "noise"), [(6, 2, 0.1), (25, 4, 0.3), (120, 30, 0.01)])
def test_white_noise_is_dropped_on_a_coarse_grid_and_after_many_components(size, rank, noise):
    assert fb.fpca(cosines(100, size, rank, noise), lam="loo").n_components == rank


def test_narrow_features_that_stand_clear_of_the_noise_are_kept():
    data = cosines(100, 100, 3, 0.05)
    spikes = np.zeros(data.shape)
    spikes[:, 5::10] = np.random.default_rng(0).normal(0, 0.4, (100, 10))
    assert fb.fpca(data.with_coefs(data.coefs + spikes), lam="loo").n_components == 13


def test_real_spectra_are_not_cut_at_an_early_minimum(shared_file):
    spectra = fb.read_rdata(shared_file("gasoline.RData"))["gasoline"]["NIR"]
    data = fb.FunctionalData(np.asarray(spectra), np.arange(401))
    assert lost_share(fb.fpca(data, lam="loo"), data) < 1e-3


def test_noise_is_flat_and_either_most_of_the_spectrum_or_behind_a_gap():
    def ranks(sizes):
        values = np.random.default_rng(0).normal(size=(2000, len(sizes))) * sizes
        return signal_ranks(fb.FunctionalData(values, np.arange(len(sizes))), True, 99)

    assert ranks([1.3] * 2 + [1] * 10) == (2, 2)
    assert ranks([5] * 8 + [1] * 4) == (8, 8)
    assert ranks([1.3] * 7 + [1] * 5) == (99, 99)
    assert ranks([1] * 40 + [1e-12] * 5) == (40, 40)


def test_curves_without_noise_are_hardly_smoothed():
    data = cosines(80, 20, 12)
    assert lost_share(fb.fpca(data, lam="loo"), data) < 1e-6


def test_repeated_curves_do_not_pass_for_a_lack_of_noise():
    data = cosines(40, 100, 3, 0.1)
    assert signal_ranks(data[np.arange(50) % 40], True, 39).certain == 3


def test_calling_most_of_the_variance_noise_is_reported():
    noise = fb.FunctionalData(np.random.default_rng(0).normal(size=(60, 40)), np.arange(40))
    with pytest.warns(match="the rest looks like noise"):
        assert fb.fpca(noise, lam=[0]).n_components == 1


def test_the_limits_of_white_noise():
    values = np.random.default_rng(0).normal(size=(400, 100))
    assert signal_ranks(fb.FunctionalData(values, np.arange(100)), True, 99) == (0, 0)
    # The top of the noise is (1 + √(100/400))² = 2.25, so 7 is not four times above it.
    values[:, 20::30] *= np.sqrt([30, 12, 7])
    noisy = fb.FunctionalData(values + 50, np.arange(100))
    assert signal_ranks(noisy, True, 99) == (2, 3)
    assert signal_ranks(noisy, False, 99) == (3, 4)
    both = fb.combine({"noisy": noisy, "small": cosines(400, 8, 1, 0.1) * 1e-6, "flat": noisy * 0})
    assert signal_ranks(both, True, 99) == (2, 3)


def test_a_share_of_noisy_curves_holds_without_the_penalty():
    data, truth = cosines(100, 60, 10, 0.02), cosines(100, 60, 10)
    assert fb.fpca(data, 0.95, lam=[1e-2]).n_components >= fb.fpca(truth, 0.95).n_components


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

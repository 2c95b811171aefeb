import numpy as np
import pytest

import fdabridge as fb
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

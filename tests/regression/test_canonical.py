import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag, eigh

import fdabridge as fb

T = np.linspace(0, 1, 25)
SPLINES = fb.BSpline((0, 3), 7)


@pytest.fixture
def linked(random):
    """Draw noisy curves that share one wiggly mode."""

    def draw(count):
        shared = random.normal(size=(count, 1))
        return [
            fb.FunctionalData(5 + shared * shape + random.normal(size=(count, 25)), T)
            for shape in (np.sin(4 * np.pi * T), np.cos(2 * np.pi * T))
        ]

    return draw


@pytest.mark.parametrize("count", [12, 90])
@pytest.mark.parametrize("centering", [True, False])
def test_it_solves_the_generalised_eigenproblem(count, centering, walks):
    x, y = walks(count, T) + 1, walks(count, SPLINES)
    found = fb.cca(x, y, 3, (1e-4, 1e-2), y_penalty=1, centering=centering)
    a, b = (one.space.apply_gram(one.coefs - centering * one.coefs.mean(0)) for one in (x, y))
    cross = np.block([[np.zeros((25, 25)), a.T @ b], [b.T @ a, np.zeros((7, 7))]]) / count
    penalty = block_diag(1e-4 * x.space.penalty(2).toarray(), 1e-2 * SPLINES.penalty(1))
    values, vectors = eigh(cross, block_diag(a.T @ a, b.T @ b) / count + penalty)
    assert_allclose(found.correlations, values[:-4:-1], 1e-8)
    first = found.x_weights.coefs[0]
    assert_allclose(first / first[0], vectors[:25, -1] / vectors[0, -1], 1e-5)
    assert_allclose([found.x_weights.norm(), found.y_weights.norm()], 1)
    assert_allclose(found.y_scores, b @ found.y_weights.coefs.T, atol=1e-12)
    assert (np.sum(found.x_scores * found.y_scores, axis=0) > 0).all()
    assert_allclose(found.transform(x, y), [found.x_scores, found.y_scores], atol=1e-12)


def test_cross_validation_finds_weights_that_hold_on_new_subjects(linked):
    (x, y), new = linked(40), linked(1000)

    def held_out(fit):
        return np.corrcoef(*(scores[:, 0] for scores in fit.transform(*new)))[0, 1]

    chosen = fb.cca(x, y, 1)
    best = max(held_out(fb.cca(x, y, 1, lam)) for lam in np.geomspace(1e-9, 1, 10))
    assert held_out(chosen) > best - 0.02 > held_out(fb.cca(x, y, 1, 1e-12)) + 0.2
    assert chosen.held_out_correlations[0] == pytest.approx(held_out(chosen), abs=0.07)
    assert repr(chosen).startswith("CanonicalCorrelation(correlations [0.")


def test_units_do_not_matter(linked, walks):
    (x, y), other = linked(30), walks(30, SPLINES)
    first = fb.cca(fb.combine({"a": x, "b": other}), y)
    moved = fb.FunctionalData(other.coefs * 1e6, fb.BSpline((0, 300), 7))
    second = fb.cca(fb.combine({"a": x * 1e-3, "b": moved}), fb.FunctionalData(y.coefs, 50 * T))
    assert_allclose(second.correlations, first.correlations, 1e-6)
    assert_allclose(second.held_out_correlations, first.held_out_correlations, 1e-6)


def test_a_direction_in_which_curves_never_vary_gets_no_weight(linked):
    x, y = linked(200)
    x = x - x.coefs @ x.space.weights
    assert abs(fb.cca(x, y, 1).x_weights.coefs[0] @ x.space.weights) < 0.2


def test_it_is_stored_whole(linked, tmp_path):
    x, y = linked(20)
    found = fb.cca(x, y, lam=1e-3)
    fb.write_rds(tmp_path / "cca.rds", found)
    assert_allclose(fb.read_rds(tmp_path / "cca.rds").transform(x, y), found.transform(x, y))


def test_bad_input_is_refused(linked):
    x, y = linked(10)
    for arguments, message in [
        ((x, y[1:]), "same two or more"),
        ((x.coefs, y), "whole curves"),
        ((x, y, 10), "rank 9"),
        ((x, y, 1, "gcv"), "lam must be"),
        ((x[:5], y[:5]), "needs 8 subjects"),
        ((x * np.nan, y), "missing value"),
        ((fb.combine({"a": x, "b": 0 * x}), y), "'b' does not vary"),
    ]:
        with pytest.raises(ValueError, match=message):
            fb.cca(*arguments)


def test_held_out_correlations_are_those_of_refitting(linked):
    x, y = linked(30)
    chosen, folds, scores = fb.cca(x, y, 1), np.arange(30) % 10, []
    for fold in range(10):
        fit = fb.cca(x[folds != fold], y[folds != fold], 1, chosen.lam)
        held = np.hstack(fit.transform(x[folds == fold], y[folds == fold]))
        scores.append(held / [fit.x_scores.std(), fit.y_scores.std()])
    a, b = np.vstack(scores).T
    expected = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
    assert chosen.held_out_correlations[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("lam", ["cv", 1e-9])
def test_a_fine_grid_gets_the_splines_that_it_needs(lam, random, monkeypatch):
    t, shared = np.linspace(0, 1, 100), random.normal(size=(150, 1))
    wave = shared * np.sin(20 * np.pi * t)
    x, y = (fb.FunctionalData(wave + random.normal(size=(150, 100)), t) for _ in range(2))
    whole = fb.cca(x, y, 1, lam)
    monkeypatch.setattr("fdabridge.regression.canonical.FIRST_SPLINES", 8)
    assert fb.cca(x, y, 1, lam).correlations == pytest.approx(whole.correlations, abs=0.005)

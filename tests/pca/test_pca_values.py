"""Signs, ranks and counts of components, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb
from fdabridge.pca.dense import selection
from fdabridge.pca.rotation import component_signs
from tests.oracles import rough_curves


def test_the_sign_of_a_component_that_sums_to_zero_ignores_its_small_entries():
    row = np.array([0.0, -1e-12, -0.1, 1.0, 0.1, -1.0])
    assert component_signs(np.array([row, -row])).tolist() == [1, -1]


@pytest.mark.parametrize("centering", [True, False])
def test_the_spectrum_of_few_curves_ends_at_their_rank(centering):
    values, points = rough_curves(6, 20)
    curves = fb.FunctionalData(values, points)
    rows = (values - centering * values.mean(axis=0)) * np.sqrt(curves.space.weights)
    expected = np.linalg.svd(rows, compute_uv=False)[: 6 - centering] ** 2 / 6
    assert_allclose(fb.fpca(curves, 2, centering=centering).spectrum, expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_guess_of_the_count_minimises_gcv(seed, monkeypatch):
    values, points = rough_curves(16, 40, seed)
    curves = fb.FunctionalData(values, fb.Grid(points, np.ones(40)))
    guesses, guess = [], selection._pilot_count

    def recorded(left_out):
        guesses.append((guess(left_out), left_out.most))
        return guesses[-1][0]

    monkeypatch.setattr(selection, "_pilot_count", recorded)
    fb.fpca(curves, lam="loo")
    found, most = guesses[0]
    squares = np.linalg.svd(values - values.mean(axis=0), compute_uv=False) ** 2
    # A mean and k components of n curves at p points spend p + k(n - 1 + p - k) numbers.
    gcv = [squares[k:].sum() / (16 * 40 - 40 - k * (15 + 40 - k)) ** 2 for k in range(most)]
    assert found == np.argmin(gcv)


def test_the_lambdas_of_combined_variables_are_chosen_in_turn_in_two_sweeps(monkeypatch):
    turns, path = [], selection._Path
    monkeypatch.setattr(selection, "_Path", lambda *given: turns.append(given[-1]) or path(*given))
    values, points = rough_curves(12, 8)
    data = fb.combine({n: fb.FunctionalData(values**k, points) for k, n in enumerate("abc", 1)})
    fb.fpca(data, 1, lam="loo")
    assert turns == list("abcabc")

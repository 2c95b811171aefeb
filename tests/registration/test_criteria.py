"""Each criterion's gradient against differences of its value, and paths against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb
from fdabridge.registration import continuous, elastic, lattice, mixed_fit
from fdabridge.registration.descent import WarpFamily
from fdabridge.registration.sample import prepare
from tests.simulations import warped


@pytest.fixture(scope="module")
def sample():
    made = warped("waves", n=10, noise=0.05)
    return prepare(fb.FunctionalData(made.values, made.points))[1]


def check_gradient(criterion, coefs):
    rows = np.arange(len(coefs))
    direction = np.random.default_rng(0).standard_normal(coefs.shape)
    above, below = (criterion(coefs + step * direction, rows).value for step in (1e-7, -1e-7))
    slope = 2 * np.vecdot(criterion(coefs, rows).gradient, direction)
    assert_allclose(slope, (above - below) / 2e-7, atol=2e-3 * np.abs(slope).max())


def some_coefs(size):
    return 0.2 * np.random.default_rng(1).standard_normal((10, size)) / np.arange(1, size + 1)


def test_mixed_model(sample):
    model = mixed_fit.fit_mixed(sample, None)
    family = WarpFamily.of_cosines(model.start.size, sample.times)
    check_gradient(model.criterion(family, sample), some_coefs(len(model.mean)))


def test_elastic(sample):
    model = elastic.fit_elastic(sample, None, None)
    check_gradient(model.criterion(lattice.root_slopes(sample.tables)), some_coefs(model.size))


@pytest.mark.parametrize("name", continuous.CRITERIA)
def test_continuous(sample, name):
    model = continuous.fit_continuous(sample, 2 * sample.tables[:1], name, None)
    check_gradient(model.objective(sample.tables), some_coefs(model.start.size))


def test_the_eigenvalue_criterion_is_rs():
    target, values = np.random.default_rng(0).standard_normal((2, 1, 1, 30))
    both = np.vstack([target[0], values[0]])
    found = continuous.misfit(values, np.ones((1, 1, 1, 30)), target, "eigenvalue").value
    assert_allclose(found, 2 * np.linalg.eigvalsh(both @ both.T / 30)[0])


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_redundancy_is_that_of_an_autoregression(correlation):
    from scipy.signal import lfilter

    noise = lfilter([1], [1, -correlation], np.random.default_rng(0).standard_normal((200, 400)))
    expected = (1 + correlation) / (1 - correlation)
    assert mixed_fit.redundancy_of(noise) == pytest.approx(expected, rel=0.1)


def test_the_lattice_finds_a_warp_that_lies_on_it():
    t = np.linspace(0, 1, 1001)
    corners = [0, 1 / 3, 1], [0, 2 / 3, 1]
    shapes = np.sin(14 * np.array([np.interp(t, *corners[::-1]), t]))[:, None]
    roots = lattice.root_slopes(shapes)
    path = lattice.best_paths(roots[:1], roots[1:], 30, 0.0)
    assert_allclose(path[0], np.interp(np.linspace(0, 1, 31), *corners), atol=1e-12)
    assert np.abs(lattice.warped_roots(roots[:1], path) - roots[1:]).mean() < 0.03

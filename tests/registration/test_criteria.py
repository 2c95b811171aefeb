"""Each criterion's gradient against differences of its value, and paths against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import multivariate_normal

import fdabridge as fb
from fdabridge.registration import amplitude, continuous, elastic, lattice, mixed_fit
from fdabridge.registration.descent import Quadratic, WarpFamily, best_start, cosines, roughness
from fdabridge.registration.sample import Sample, prepare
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


def test_roughness_is_the_integral_of_the_squared_slope():
    t, coefs = np.linspace(0, 1, 2001), np.array([0.3, -1.0, 0.5])
    expected = np.trapezoid(np.gradient(coefs @ cosines(t, 3), t) ** 2, t)
    assert coefs @ roughness(3) @ coefs == pytest.approx(expected, rel=1e-4)


def test_each_curve_keeps_its_best_start():
    tilts = np.array([0.5, -0.5])

    def two_wells(x, rows):
        value = (x[:, 0] ** 2 - 1) ** 2 + tilts[rows] * x[:, 0] + 2
        return Quadratic(value, 2 * x * (x**2 - 1) + tilts[rows, None] / 2, 4 * x[:, None] ** 2)

    found = best_start(two_wells, [np.full((2, 1), 2.0), np.full((2, 1), -2.0)], 30)
    assert_allclose(found[:, 0], [-1.0575, 1.0575], atol=0.01)


def test_the_mixed_criterion_is_the_posterior_of_its_model(sample):
    """With no warp, the model is linear, and the criterion can be written down directly."""
    model = mixed_fit.fit_mixed(sample, None)
    model = model.replace(redundancy=2.5, mean=model.mean + 0.05)
    size, nodes = model.start.size, np.linspace(0, 1, model.functions.shape[2])
    coefs = np.pad(some_coefs(len(model.mean) - size), ((0, 0), (size, 0)))
    functions = np.array([np.interp(sample.times, nodes, row[0]) for row in model.functions])
    residuals = sample.values - functions[0] - coefs[:, size:] @ functions[1:]
    squares = (residuals**2).sum(axis=1) / (2.5 * model.noise)
    prior = multivariate_normal(model.mean, model.covariance)
    expected = (101 / 2.5 + 4) * np.log(1 + squares / 4)
    expected += 2 * (prior.logpdf(model.mean) - prior.logpdf(coefs))
    criterion = model.criterion(WarpFamily.of_cosines(size, sample.times), sample)
    assert_allclose(criterion(coefs, np.arange(10)).value, expected, rtol=1e-8)


def test_the_largest_component_of_white_noise():
    noise = np.random.default_rng(0).standard_normal((60, 200))
    t = np.linspace(0, 1, 200)
    sample = Sample(t, np.zeros(200, int), noise, noise < 99, np.zeros((60, 1, 200)))
    largest = np.linalg.svd(noise, compute_uv=False)[0] ** 2 / noise.size
    assert amplitude.largest_noise_component(sample) == pytest.approx(largest, rel=0.1)


def test_curves_that_say_nothing_leave_the_prior_as_it_is():
    prior = 0.2 * np.diag(np.arange(1.0, 7) ** -2)
    assert_allclose(mixed_fit._warp_covariance(np.zeros((9, 6)), 9 * prior), prior, atol=1e-7)

"""The criteria of registration and their derivatives, against definitions and differences."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import multivariate_normal, multivariate_t

from fdabridge.registration import rational
from fdabridge.registration.continuous import misfit
from fdabridge.registration.descent import WarpFamily
from fdabridge.registration.mixed import NOISE_FREEDOM, MixedAligner
from tests.oracles import assert_close


def differences(function, at, step=1e-6):
    moves = step * np.eye(len(at))
    return np.array([function(at + move) - function(at - move) for move in moves]) / (2 * step)


@pytest.mark.parametrize("criterion", ["squares", "eigenvalue"])
def test_continuous_criteria_and_their_gradients_follow_the_definitions(criterion):
    rng = np.random.default_rng(0)
    target, jacobian = rng.normal(size=(1, 2, 9)), rng.normal(size=(1, 3, 2, 9))
    values = 2 * target + rng.normal(size=target.shape)

    def defined(coefs):
        moved = values[0] + np.tensordot(coefs, jacobian[0], 1)
        if criterion == "squares":
            return np.mean((moved - target[0]) ** 2, axis=1).sum()
        pairs = np.stack([target[0], moved], axis=1)
        return 2 * np.linalg.eigvalsh(pairs @ pairs.mT / 9)[:, 0].sum()

    found = misfit(values, jacobian, target, criterion)
    assert_close(found.value, [defined(np.zeros(3))])
    assert_close(2 * found.gradient[0], differences(defined, np.zeros(3)), 1e-7)


def test_a_warp_is_the_normalised_integral_of_its_exponential():
    times, coefs = np.array([0, 0.13, 0.5, 0.9, 1]), np.append([0.4, -0.3], np.zeros(10))
    family = WarpFamily.of_cosines(12, times)

    def slope(t):
        return np.exp(np.sqrt(2) * (0.4 * np.cos(np.pi * t) - 0.3 * np.cos(2 * np.pi * t)))

    integrals = np.array([quad(slope, 0, t)[0] for t in times])
    assert_close(family.values(coefs[None])[0], integrals / integrals[-1], 1e-5)
    assert_close(family.log_total(coefs[None]), np.log(integrals[-1:]), 1e-4)
    expected = differences(lambda c: family.values(c[None])[0], coefs)
    assert_close(family.jacobian(coefs[None])[0], expected, 1e-7)


def test_the_mixed_criterion_is_the_posterior_of_students_noise_and_a_gaussian_prior():
    rng, times, nodes = np.random.default_rng(0), np.linspace(0.05, 0.95, 11), np.linspace(0, 1, 21)
    functions, root = rng.normal(size=(3, 1, 21)), rng.normal(size=(4, 9))
    model = SimpleNamespace(
        functions=functions,
        mean=rng.normal(size=4),
        covariance=root @ root.T,
        noise=np.array([0.3]),
        redundancy=1.0,
    )
    values, family = rng.normal(size=(1, 11)), WarpFamily.of_cosines(2, times)
    sample = SimpleNamespace(
        values=values, seen=np.ones((1, 11)), variable=np.zeros(11, int), times=times
    )

    def deviance(coefs):
        curve = np.append(1, coefs[2:]) @ functions[:, 0]
        fitted = np.interp(family.values(coefs[None, :2])[0], nodes, curve)
        fit = multivariate_t.logpdf(values[0], fitted, 0.3 * np.eye(11), NOISE_FREEDOM)
        return -2 * (fit + multivariate_normal.logpdf(coefs, model.mean, model.covariance))

    coefs = rng.normal(0, 0.3, (2, 4))
    found = MixedAligner.criterion(model, family, sample)(coefs, np.zeros(2, int))
    assert_close(np.diff(found.value), [deviance(coefs[1]) - deviance(coefs[0])])
    assert_close(2 * found.gradient[0], differences(deviance, coefs[0]), 1e-6)


def test_rational_interpolants_and_their_inverses_reproduce_a_moebius_map():
    nodes, points = np.array([0, 0.2, 0.7, 1]), np.linspace(0, 1, 14)[None]

    def moebius(t):
        return 3 * t / (1 + 2 * t), 3 / (1 + 2 * t) ** 2

    values, slopes = moebius(points)
    assert_close(rational.interpolate(nodes, *moebius(nodes[None]), points), (values, slopes))
    assert_close(rational.solve(nodes, *moebius(nodes[None]), values), (points, 1 / slopes))

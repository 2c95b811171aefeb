"""Varimax against its criterion, and against R's order and signs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import special_ortho_group

from fdabridge.pca.rotation import varimax_rotation

POINTS = np.linspace(0, 1, 501)


def random_components(k, seed):
    orders = np.arange(12)
    mixing = np.random.default_rng(seed).normal(size=(12, k)) / (1 + orders[:, None])
    return np.linalg.qr(np.cos(np.pi * np.outer(POINTS, orders)) @ mixing)[0] * np.sqrt(501)


def criterion(values):
    return np.var(values**2, axis=0).sum()


@pytest.mark.parametrize("seed", range(8))
def test_two_components_reach_the_best_of_all_angles(seed):
    values = random_components(2, seed)
    turns = np.exp(1j * np.linspace(0, np.pi / 2, 2000))
    turned = (values[:, :1] + 1j * values[:, 1:]) * turns
    best = (np.var(turned.real**2, axis=0) + np.var(turned.imag**2, axis=0)).max()
    assert_allclose(criterion(values @ varimax_rotation(values)), best, rtol=1e-5)


@pytest.mark.parametrize("k", [2, 3, 6])
def test_separate_bumps_are_found_again(k):
    bumps = np.kron(np.eye(k), np.hanning(40)[:, None])
    mixing = special_ortho_group.rvs(k, random_state=k)
    rotation = varimax_rotation(bumps @ mixing)
    assert_allclose(rotation.T @ rotation, np.eye(k), atol=1e-13)
    assert_allclose(np.abs(mixing @ rotation).max(axis=0), 1, atol=1e-6)


@pytest.mark.parametrize("scale", [1e-150, 1e-6, 1e150])
def test_units_do_not_matter(scale):
    values = random_components(4, 0)
    assert_allclose(varimax_rotation(values * scale), varimax_rotation(values), atol=1e-10)


def test_nothing_turns_where_nothing_is_gained():
    angles = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    for values in [np.c_[np.sin(angles), np.cos(angles)], np.zeros((9, 3)), angles[:, None]]:
        assert_array_equal(varimax_rotation(values), np.eye(values.shape[1]))


def test_the_least_gain_is_in_the_units_of_the_criterion():
    values = 3 * random_components(5, 1)
    once = varimax_rotation(values, max_sweeps=1)
    first, second = (np.var(v**2, axis=0, ddof=1).sum() for v in (values, values @ once))
    assert second - first < first
    assert_array_equal(varimax_rotation(values, min_gain=1.001 * (second - first)), once)
    assert not np.allclose(varimax_rotation(values, min_gain=0.999 * (second - first)), once)


@pytest.mark.live_r
def test_order_and_signs_are_those_of_varmx(rscript, tmp_path):
    samples = [random_components(2 + seed % 6, seed) for seed in range(60)]
    for number, values in enumerate(samples):
        values.tofile(tmp_path / f"{number}.bin")
    printed = rscript(
        """
        for (number in 0:59) {
          values <- readBin(file.path(commandArgs(TRUE), paste0(number, ".bin")), "double", 1e4)
          cat(format(t(fda::varmx(matrix(values, 501, byrow = TRUE))), digits = 17), "\n")
        }
        """,
        tmp_path,
    )
    for values, line in zip(samples, printed.splitlines(), strict=True):
        expected = np.array(line.split(), dtype=float)
        assert_allclose(varimax_rotation(values).ravel(), expected, atol=1e-3)
        assert_allclose(varimax_rotation(values, min_gain=1e-7).ravel(), expected, atol=1e-5)

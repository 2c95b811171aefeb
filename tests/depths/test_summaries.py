"""The median, the trimmed mean and the functional boxplot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fdabridge as fb
from fdabridge.depths.methods import METHODS

POINTS = np.linspace(0, 1, 21)


def parallel(heights, **options):
    return fb.FunctionalData(np.array(heights)[:, None] + np.sin(POINTS), POINTS, **options)


def brownian(n=40):
    steps = np.random.default_rng(3).normal(size=(n, 21))
    steps[:, 0] = 0
    return steps.cumsum(axis=1)


@pytest.mark.parametrize("method", ["modified_band", "band", "random_projection"])
def test_median_and_trimmed_mean_of_parallel_curves(method):
    data = parallel([100, 1, 4, 2, -50], labels=list("abcde"))
    assert list(fb.median(data, method).labels) == ["d"]
    assert_allclose(fb.trimmed_mean(data, 0.4, method).coefs[0], 7 / 3 + np.sin(POINTS))
    assert_allclose(fb.trimmed_mean(data, 0.19, method).coefs[0], 57 / 5 + np.sin(POINTS))


def test_the_number_trimmed_survives_rounding():
    data = fb.FunctionalData(brownian(100), POINTS**2)
    kept = np.argsort(-fb.depth(data))[:71]
    assert_allclose(fb.trimmed_mean(data, 0.29).coefs[0], data.coefs[kept].mean(axis=0))


@pytest.mark.parametrize("method", METHODS)
def test_ties_in_depth_do_not_depend_on_the_order_of_the_curves(method):
    noise = fb.FunctionalData(np.random.default_rng(0).normal(size=(12, 21)), POINTS)
    for data in (noise, parallel([0, 1, 2.5, 3, 7, 9])):
        assert_array_equal(fb.median(data, method).coefs, fb.median(data[::-1], method).coefs)
        forward, backward = (fb.trimmed_mean(d, 0.3, method).coefs for d in (data, data[::-1]))
        assert_allclose(forward, backward, atol=1e-14)


def test_the_band_median_of_rough_curves_is_not_a_wild_one():
    values = np.random.default_rng(0).normal(size=(10, 200))
    values[0] *= 50
    data = fb.FunctionalData(values, np.arange(200), labels=range(10))
    assert np.ptp(fb.depth(data, "band")) == 0
    assert fb.median(data, "band").labels[0] != 0


def test_one_curve_is_its_own_median():
    data = parallel([3])
    assert_array_equal(fb.median(data).coefs, data.coefs)
    assert_array_equal(fb.trimmed_mean(data, 0.9, "modal", bandwidth=1).coefs, data.coefs)
    assert_array_equal(fb.outliers(data), [False])


def test_boxplot_parts():
    # The central region is [-1, 1], so the fences are at -4 and 4.
    heights = np.array([-4.01, -2, -1, -0.5, 0, 0.5, 1, 4, 9])
    box = fb.functional_boxplot(parallel(heights))
    assert_array_equal(box.points, POINTS)
    assert_array_equal(box.outliers, np.abs(heights) > 4)
    parts = np.array([box.median, *box.central, *box.whiskers]) - np.sin(POINTS)
    assert_allclose(parts, np.tile([[0], [-1], [1], [-2], [4]], 21), atol=1e-14)
    assert_array_equal(fb.outliers(parallel(heights), factor=3), heights == 9)


@pytest.mark.parametrize("offset", [0, 3, 1e9])
def test_a_shared_point_flags_nothing(offset):
    rng = np.random.default_rng(0)
    values = np.linspace(1, 2, 30)[:, None] * np.sin(np.pi * POINTS) + offset
    values[:, -1] += 1e-16 * max(offset, 1) * rng.standard_cauchy(30).clip(-4, 4)
    values[7, 10] += 20
    assert_array_equal(np.flatnonzero(fb.outliers(fb.FunctionalData(values, POINTS))), [7])


def test_boxplot_in_a_basis_and_with_two_variables():
    coefs = np.linspace(-1, 1, 21)[:, None, None] * np.ones((8, 2)) * [1, 1e-14]
    coefs[:, 0] = 0
    coefs[4, 5, 1] = 1e-12
    data = fb.FunctionalData(coefs, fb.BSpline((0, 1), 8))
    box = fb.functional_boxplot(data)
    assert_array_equal(np.flatnonzero(box.outliers), [4])
    assert_allclose(box.whiskers[1], data[-1](box.points)[0])


def test_surfaces_have_outliers_but_no_boxplot():
    values = np.linspace(-1, 1, 11)[:, None, None] * np.ones((3, 4))
    values[2, 1, 1] = 30
    data = fb.FunctionalData(values, fb.ProductGrid(np.arange(3), np.arange(4)))
    assert_array_equal(np.flatnonzero(fb.outliers(data)), [2])
    with pytest.raises(ValueError, match="one argument"):
        fb.functional_boxplot(data)


@pytest.mark.live_r
def test_outliers_and_depths_agree_with_fbplot_without_ties(rscript, tmp_path):
    values = brownian()[:, 1:]
    values[:3] *= 5
    np.savetxt(tmp_path / "x", values)
    code = """b <- fda::fbplot(t(read.table(commandArgs(TRUE))), plot = FALSE)
        cat(sprintf("%.17g", c(b$depth, b$outpoint)))"""
    from_r = np.array(rscript(code, tmp_path / "x").split(), dtype=float)
    data = fb.FunctionalData(values, fb.Grid(POINTS[1:], np.ones(20)))
    assert_allclose(fb.depth(data), from_r[:40], 1e-12)
    assert len(from_r) > 40
    assert_array_equal(np.flatnonzero(fb.outliers(data)) + 1, from_r[40:])


def test_bad_options_are_refused():
    data = parallel([1, 2, 3])
    for trim in (1, -0.1, 25, np.nan, "modal"):
        with pytest.raises(ValueError, match="trim"):
            fb.trimmed_mean(data, trim)
    with pytest.raises(ValueError, match="factor"):
        fb.outliers(data, factor=-1)
    with pytest.raises(ValueError, match="own sample"):
        fb.outliers(data, reference=data)

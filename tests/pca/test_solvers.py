"""The named solvers, the choice among them, and the passes and threads that they run on."""

import threading
import tracemalloc

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fdabridge as fb
from fdabridge._utils import threads
from fdabridge._utils.threads import parallel_map, single_threaded, usable_cores
from fdabridge.data.moments import Moments, mean_of_present
from fdabridge.linalg.krylov import leading_eigenvectors
from fdabridge.linalg.roots import scaled_condition, solve_upper
from fdabridge.pca.dense.fit import SOLVERS, choose_solvers
from fdabridge.pca.inputs import Truncation
from tests.oracles import assert_close, rough_curves, textbook_fpca


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [(530, 30), (21, 90)])
@pytest.mark.parametrize(("centering", "level"), [(True, 0), (False, 0), (True, 1e8)])
def test_every_solver_gives_the_same_fit(solver, shape, centering, level):
    values, points = rough_curves(*shape)
    values, grid = values + level, fb.Grid(points)
    pca = fb.FPCA(3, solver=solver, centering=centering).fit(fb.FunctionalData(values, grid))
    eigenvalues, components, scores, total = textbook_fpca(
        values - level, grid.gram(), centering=centering
    )
    assert pca.solver_ == solver
    assert_close(pca.explained_variance_ratio_, eigenvalues / total)
    assert_close(pca.components_.coefs, components)
    assert_close(pca.decomposition_.scores, scores, 1e-7 if level else 1e-9)


@pytest.mark.parametrize(
    ("shape", "n_components", "lazy", "first"),
    [
        ((60_000, 288), 4, False, "covariance"),
        ((4000, 1800), 4, False, "lanczos"),
        ((4000, 1800), 500, False, "covariance"),
        ((4000, 1800), None, False, "covariance"),
        ((4000, 1800), 4, True, "covariance"),
        ((4000, 3000), 4, True, "lanczos"),
        ((35, 365), 4, False, "gram"),
        ((300, 4000), 0.9, False, "lanczos"),
        ((100, 50_000), 4, False, "blocked_gram"),
    ],
)
def test_the_choice(shape, n_components, lazy, first):
    assert choose_solvers(*shape, Truncation.of(n_components), lazy, False)[0] == first


def test_a_solver_that_cannot_serve_gives_way():
    data = fb.FunctionalData(*rough_curves(30, 12))
    assert fb.FPCA(2, lam=1, solver="blocked_gram").fit(data).solver_ == "covariance"
    assert fb.FPCA(solver="lanczos").fit(data).solver_ == "covariance"
    assert fb.FPCA(0.999, solver="lanczos").fit(data).solver_ == "covariance"
    tiny = data.with_coefs(data.coefs * 0.1 ** np.arange(12))
    for solver in ("lanczos", "blocked_gram"):
        assert fb.FPCA(6, solver=solver).fit(tiny).solver_ == "svd"
    with pytest.raises(ValueError, match="solver must be"):
        fb.fpca(data, solver="arpack")


def test_a_component_in_curves_that_the_start_skips_is_found():
    values = np.zeros((640, 200))
    values[3:, :190], values[1:3, 190:] = rough_curves(637, 190)[0], [[100], [-100]]
    data = fb.FunctionalData(values, np.arange(200))
    assert_close(fb.fpca(data, 2, solver="lanczos").scores, fb.fpca(data, 2, solver="svd").scores)


def test_lanczos_restarts_and_gives_up():
    values, start = np.linspace(2, 1, 300), np.random.default_rng(0).normal(size=(8, 300))
    found = leading_eigenvectors(lambda rows: rows * values, start, 3, 100)
    assert_close(found.values, values[:3], 1e-13)
    assert_close(np.abs(found.vectors), np.eye(3, 300), 1e-7)
    assert leading_eigenvectors(lambda rows: rows * values, start, 3, 12) is None


@pytest.mark.parametrize("shape", [(1200, 1200), (300, 4000), (40, 100_000), (20_000, 200)])
def test_a_few_components_need_a_quarter_of_the_input(shape):
    values = np.random.default_rng(0).normal(size=shape).cumsum(axis=1)
    # The components themselves are much of so few curves.
    pca, allowed = fb.FPCA(2), values.nbytes / 4 + 12 * values[:2].nbytes
    tracemalloc.start()
    with threadpool_limits(1):
        pca.fit(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < allowed
    if shape[1] > 400:
        with pytest.raises(ValueError, match="no summary"):
            pca.partial_fit(values)


@pytest.mark.parametrize("level", [0, 1e3, 1e9])
def test_moments_keep_their_digits_under_any_mean(level):
    values = np.random.default_rng(0).normal(size=(3000, 50)) + level
    scatter = 3000 * np.cov((values - level).T, ddof=0)
    assert_close(Moments.of(values, "scatter").spread, scatter, 1e-12)
    assert_close(Moments.of(values, "diagonal").spread, scatter.diagonal(), 1e-12)
    assert_close(Moments.of(values, "mean").mean, level + (values - level).mean(axis=0), 1e-12)
    values[1:, 0] = np.nan
    assert_close(mean_of_present(values), np.nanmean(values, axis=0), 1e-12)


@pytest.mark.parametrize("size", [5, 150])
def test_triangular_solves(size):
    upper = np.eye(size) + np.triu(np.random.default_rng(0).random((size, size))) / size
    right = np.arange(2.0 * size).reshape(size, 2)
    assert_close(upper @ solve_upper(upper, right), right)
    assert_close(upper.T @ solve_upper(upper, right, transposed=True), right)
    inverse = np.linalg.inv(upper / np.linalg.norm(upper, axis=0))
    assert scaled_condition(upper) == pytest.approx(np.linalg.norm(inverse, 1))
    upper[2, 2] = 0
    assert scaled_condition(upper) == np.inf


def test_threads_take_the_cores_from_blas_and_give_them_back():
    # Other tests may have loaded R's BLAS since the libraries were listed.
    threads._blas_libraries.cache_clear()

    def blas_threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    with threadpool_limits(2):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads")
        both = threading.Barrier(2, timeout=30)
        with single_threaded():
            assert (usable_cores(), blas_threads()) == (2, {1})
            assert parallel_map(lambda _: (both.wait(), usable_cores())[1], "ab") == [1, 1]
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda number: 1 / number, [1, 0])
        assert blas_threads() == {2}
        data = fb.FunctionalData(*rough_curves(1200, 450))
        found = fb.fpca(data, 2).scores
    with threadpool_limits(1):
        assert_close(found, fb.fpca(data, 2).scores)

"""Memory maps and Dask arrays."""

import os
import tracemalloc

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import fdabridge as fb
from tests.oracles import assert_close, rough_curves

VALUES, POINTS = rough_curves(300, 40)
BASIS = fb.BSpline((0, 1), 12)


def lazy(values, points=POINTS, chunks=(70, 25)):
    return fb.FunctionalData(da.from_array(values, chunks=chunks), points)


def refuse_to_compute(*args, **kwargs):
    raise AssertionError("something was computed")


@pytest.mark.parametrize(
    ("shape", "lam"), [((60_000, 100), 0), ((3000, 2000), 1e-6), ((300, 30_000), 0)]
)
def test_a_float32_memory_map_is_not_copied(tmp_path, shape, lam):
    rng, points = np.random.default_rng(0), np.linspace(0, 1, shape[1])
    values = rng.normal(size=(shape[0], 3)) * [5, 3, 1] @ np.cos(np.outer([1, 4, 7], points))
    np.save(tmp_path / "curves.npy", values.astype(np.float32))
    mapped = np.load(tmp_path / "curves.npy", mmap_mode="r")
    expected = fb.fpca(fb.FunctionalData(np.array(mapped, float), points), 2, lam=lam)
    tracemalloc.start()
    fit = fb.fpca(fb.FunctionalData(mapped, points), 2, lam=lam)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes
    assert_close(fit.scores, expected.scores)


@pytest.mark.parametrize("gaps", [False, True])
def test_smoothing_and_fpca_stay_lazy(gaps):
    values = np.where(gaps & (np.random.default_rng(0).random(VALUES.shape) < 0.1), np.nan, VALUES)
    expected, found = (
        fb.smooth(fb.FunctionalData(values, POINTS), BASIS),
        fb.smooth(lazy(values), BASIS),
    )
    assert found.lam == expected.lam
    pca = fb.FPCA(3, lam=1e-5).fit(found.data)
    with dask.config.set(scheduler=refuse_to_compute):
        rebuilt = pca.inverse_transform(pca.transform(found.data))
        assert "lazy" in repr(rebuilt)
    assert_close(found.gcv.compute(), expected.gcv)
    assert_close(
        rebuilt.compute().coefs, fb.fpca(expected.data, 3, lam=1e-5).inverse_transform().coefs
    )


@pytest.mark.parametrize("lam", [0, 1e-6])
def test_a_wide_grid_needs_no_square_summary(lam):
    values, points = rough_curves(80, 2500)
    expected = fb.fpca(fb.FunctionalData(values, points), 3, lam=lam)
    pca = fb.FPCA(3, lam=lam).fit(lazy(values, points, (30, -1)))
    assert pca.solver_ == "lanczos"
    assert_close(pca.decomposition_.scores.compute(), expected.scores, 1e-8)
    with pytest.raises(ValueError, match="smaller n_components"):
        fb.fpca(lazy(values, points, (30, -1)))


@pytest.mark.parametrize(
    "use",
    [fb.depth, fb.bootstrap, fb.to_pandas, fb.SparseFPCA().fit, fb.FPCA(lam="loo").fit, np.asarray],
)
def test_what_cannot_run_lazily_says_so(use):
    with dask.config.set(scheduler=refuse_to_compute), pytest.raises(ValueError, match="lazily"):
        use(lazy(VALUES))


def test_a_missing_value_is_found_in_a_lazy_array():
    values = VALUES.copy()
    values[222, 3] = np.nan
    with pytest.raises(ValueError, match="curve 222"):
        fb.fpca(lazy(values), 2)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_losing_a_worker_in_the_middle_of_a_fit_changes_nothing(tmp_path):
    def die_once(marker, block, block_id=None):
        if block_id[0] == 7 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    array, marker = da.from_array(VALUES, chunks=(20, -1)), tmp_path / "died"
    expected = fb.FPCA(3, lam=1e-5).fit(fb.FunctionalData(array, POINTS))
    doomed = array.map_blocks(
        lambda block, block_id=None: die_once(marker, block, block_id), meta=array
    )
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        pca = fb.FPCA(3, lam=1e-5).fit(fb.FunctionalData(doomed, POINTS))
        scores = pca.transform(fb.FunctionalData(doomed, POINTS)).compute()
        lam = fb.smooth(fb.FunctionalData(doomed, POINTS), BASIS).lam
    assert marker.exists()
    assert np.array_equal(pca.components_.coefs, expected.components_.coefs)
    assert_close(scores, fb.fpca(fb.FunctionalData(VALUES, POINTS), 3, lam=1e-5).scores)
    assert lam == fb.smooth(fb.FunctionalData(VALUES, POINTS), BASIS).lam
